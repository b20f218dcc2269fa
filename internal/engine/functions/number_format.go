package functions

import (
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var pictureMismatch = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_FORMAT.MISMATCH_INPUT", SQLState: "42601"}

// Numbers in the picture formats of Oracle and PostgreSQL, such as $9,999.00.
func init() {
	str := types.String
	pictured := func(c *call) *types.Type { return c.Option.(picture).decimalType() }
	declare([]function{
		{Name: "to_number", Args: all(args(str, str), readPicture), Result: pictured, Eval: toNumber},
		{Name: "try_to_number", Args: all(args(str, str), readPicture), Result: pictured, Null: always, Eval: toNumber},
		{Name: "to_char", Aliases: []string{"to_varchar"}, Args: toCharArgs, Rewrite: rewriteToChar, Result: is(str), Display: displayToChar,
			Eval: func(c *call, v []any) any { return c.Option.(picture).format(v[0].(types.Decimal)) }},
	})
}

// picture is a format with at most one sign.
type picture struct {
	signBefore, dollar, whole, point, fraction, signAfter string
}

var pictureSyntax = regexp.MustCompile(`^(S|MI)?(\$)?([09]+(?:,[09]+)*)(?:(\.)([09]+))?(S|MI|PR)?$`)

func readPicture(c *call) {
	text, _ := foldedArg(c, 1).(string)
	m := pictureSyntax.FindStringSubmatch(strings.NewReplacer("G", ",", "D", ".").Replace(strings.ToUpper(text)))
	if m == nil || !isASCII(text) || m[1] != "" && m[6] != "" {
		panic(fault.Declined("this number format"))
	}
	p := picture{m[1], m[2], m[3], m[4], m[5], m[6]}
	if c.Option = p; p.decimalType().Precision > types.MaxPrecision {
		panic(fault.Declined("a number format of more than %d digits", types.MaxPrecision))
	}
}

func (p picture) decimalType() *types.Type {
	return types.DecimalOf(len(p.whole)-strings.Count(p.whole, ",")+len(p.fraction), len(p.fraction))
}

func toNumber(c *call, v []any) any {
	if !isASCII(v[0].(string)) {
		panic(fault.Declined("%s beyond ASCII", c.Name))
	}
	number, ok := c.Option.(picture).parse(v[0].(string))
	if !ok && c.Name == "to_number" {
		panic(pictureMismatch.New("%q does not fit the format %q; try_to_number gives NULL instead.", v[0], v[1]))
	}
	return orNull(number, ok)
}

var (
	digitRun   = regexp.MustCompile(`^[\d,\t-\r\x1c- ]*`)
	whitespace = regexp.MustCompile(`[\t-\r\x1c- ]`)
)

func (p picture) parse(rest string) (number types.Decimal, ok bool) {
	take := func(prefix string) (found bool) {
		rest, found = strings.CutPrefix(rest, prefix)
		return found
	}
	takeSign := func(kind string) bool { return kind != "" && kind != "PR" && (kind != "S" || !take("+")) && take("-") }
	takeDigits := func() string {
		run := digitRun.FindString(rest)
		take(run)
		return whitespace.ReplaceAllString(run, "")
	}
	bracketed, negative := p.signAfter == "PR" && take("<"), takeSign(p.signBefore)
	ok = take(p.dollar)
	whole, fraction := takeDigits(), ""
	if p.point != "" && take(".") {
		fraction = takeDigits()
	}
	negative = takeSign(p.signAfter) || negative || bracketed
	ok = ok && (!bracketed || take(">")) && rest == "" && fitsGroups(whole, p.whole) && len(fraction) <= len(p.fraction) && !strings.Contains(fraction, ",")
	number, err := decimal.NewFromString(strings.ReplaceAll(whole, ",", "") + fraction)
	if !ok || err != nil {
		return number, false
	}
	if negative {
		number = number.Neg()
	}
	return p.decimalType().Fit(number.Shift(-int32(len(fraction))))
}

// fitsGroups compares from the right. A group that starts with 0 must be full.
func fitsGroups(digits, format string) bool {
	given, wanted := backwards(strings.Split(digits, ",")), backwards(strings.Split(format, ","))
	for i, group := range wanted {
		count := 0
		if i < len(given) {
			count = len(given[i])
		}
		if count > len(group) || group[0] == '0' && count < len(group) {
			return false
		}
	}
	return len(given) <= len(wanted)
}

func toCharArgs(c *call) {
	if args(anyType, anyType)(c); !c.Args[0].Type.IsDatetime() && c.Args[0].Type != types.Binary {
		all(args(anyDecimal, types.String), readPicture)(c)
	}
}

// rewriteToChar hands dates and binaries to the functions that write them.
func rewriteToChar(c *call) *expr.Expr {
	switch format, _ := c.Args[1].Value.(string); {
	case c.Option != nil:
		return nil
	case c.Args[0].Type.IsDatetime():
		return sibling(c, "date_format", c.Args...)
	case c.Args[1].Type == types.String && (strings.EqualFold(format, "hex") || strings.EqualFold(format, "base64")):
		return sibling(c, format, c.Args[0])
	case c.Args[1].Type == types.String && strings.EqualFold(format, "utf-8"):
		return sibling(c, "decode", c.Args...)
	}
	panic(declineTypes(c))
}

func displayToChar(c *call) string {
	if c.Name == "to_varchar" && c.Args[0].Type == types.Binary {
		panic(fault.Declined("a column named after to_varchar of a binary"))
	}
	if c.Option == nil {
		return Text(rewriteToChar(c))
	}
	return shownAs("to_char")(c)
}

// format writes # for each digit of a number that does not fit.
func (p picture) format(number types.Decimal) string {
	t := p.decimalType()
	whole, fraction, _ := strings.Cut(number.Abs().String(), ".")
	if whole = strings.TrimLeft(whole, "0"); len(whole) > t.Precision-t.Scale || len(fraction) > t.Scale {
		whole, fraction = strings.Repeat("#", t.Precision-t.Scale), strings.Repeat("#", t.Scale)
	}
	digits := p.formatWhole(strings.Repeat(" ", t.Precision-t.Scale-len(whole)) + whole)
	before, after := signsOf(p.signBefore+p.signAfter, number.IsNegative())
	if p.signBefore != "" {
		before, after = after, ""
	}
	// A sign floats up to the digits, unless a $ is in its way.
	text := before + p.dollar + digits
	if unpadded := strings.TrimLeft(digits, " "); p.dollar == "" {
		text = digits[:len(digits)-len(unpadded)] + before + unpadded
	}
	if p.point != "" {
		if shorter, lone := strings.CutSuffix(text, " "); lone {
			text = shorter + "0"
		}
		text += "." + fraction + strings.Repeat("0", t.Scale-len(fraction))
	}
	if after != "" && after[0] != ' ' && strings.HasSuffix(text, " ") || text+after == "+" {
		panic(fault.Declined("to_char of a zero that has no digits"))
	}
	return text + after
}

func (p picture) formatWhole(digits string) string {
	var out []byte
	for i, group := range strings.Split(p.whole, ",") {
		switch {
		case i == 0:
		case out[len(out)-1] >= '0':
			out = append(out, ',')
		default:
			out = append(out, ' ')
		}
		part := digits[:len(group)]
		if digits = digits[len(group):]; group[0] == '0' {
			part = strings.ReplaceAll(part, " ", "0")
		}
		out = append(out, part...)
	}
	return string(out)
}

func signsOf(kind string, negative bool) (before, after string) {
	switch {
	case kind == "":
		return "", ""
	case negative && kind == "PR":
		return "<", ">"
	case negative:
		return "", "-"
	}
	return "", map[string]string{"S": "+", "MI": " ", "PR": "  "}[kind]
}
