package functions

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Java's Formatter and DecimalFormat. What Java rejects is declined, since Spark gives those errors no condition.
func init() {
	declare([]function{
		{Name: "format_string", Aliases: []string{"printf"}, Args: all(args(types.String, repeated(anyType)), checkArgumentZero),
			Result: is(types.String), Null: nullLikeArg(0), Compile: compileFormat},
		{Name: "format_number", Args: exact(numeric, oneOf(types.Integer, types.String)), Result: is(types.String), Null: always, Eval: formatNumber},
	})
}

func declineFormat() *fault.Decline { return fault.Declined("this format of format_string") }

func checkArgumentZero(c *call) {
	if format, _ := c.Args[0].Value.(string); strings.Contains(format, "%0$") {
		panic(declineFormat())
	}
}

// directive is one % of a format.
type directive struct {
	flags            string
	width, precision int // -1 if absent
	verb             byte
}

var directiveSyntax = regexp.MustCompile(`%(?:(?:([1-9]\d{0,3})\$)?([-+ 0,(]*)([1-9]\d{0,3})?(?:\.(\d{1,3}))?([sSbBdoxXfeE%n]))?`)

func compileFormat(c *call, compiler *expr.Compiler) expr.Evaluator {
	format, values := compiler.Compile(c.Args[0]), compiler.Row(c.Args[1:])
	return func(row types.Row) any {
		if text := format(row); text != nil {
			return onText(formatString)(c, append([]any{text}, values(row)...))
		}
		return nil
	}
}

func formatString(c *call, v []any) any {
	number := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return -1
	}
	next, length := 0, int64(0)
	return directiveSyntax.ReplaceAllStringFunc(v[0].(string), func(text string) string {
		match := directiveSyntax.FindStringSubmatch(text)
		switch {
		case text == "%%":
			return "%"
		case text == "%n":
			return "\n"
		case match[5] == "":
			panic(declineFormat())
		}
		i := number(match[1])
		if i < 0 {
			next++
			i = next
		}
		if i >= len(v) {
			panic(declineFormat())
		}
		text = directive{match[2], number(match[3]), number(match[4]), match[5][0]}.format(v[i], c.Args[i].Type)
		length += int64(len(text))
		checkLength(length)
		return text
	})
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) check() {
	allowed := map[byte]string{'s': "-", 'b': "-", 'd': "-+ 0,(", 'o': "-0", 'x': "-0", 'f': "-+ 0,(", 'e': "-+ 0("}[d.verb|' ']
	if allowed == "" || strings.Trim(d.flags, allowed) != "" ||
		strings.ContainsFunc(d.flags, func(flag rune) bool { return strings.Count(d.flags, string(flag)) > 1 }) ||
		d.has("-") && d.has("0") || d.has("+") && d.has(" ") || d.width < 0 && (d.has("-") || d.has("0")) ||
		d.precision >= 0 && strings.IndexByte("dox", d.verb|' ') >= 0 {
		panic(declineFormat())
	}
}

func (d directive) format(value any, t *types.Type) string {
	d.check()
	var text string
	switch verb := d.verb | ' '; {
	case verb == 'b':
		text = d.clip(strconv.FormatBool(value != nil && value != false))
	case value == nil:
		text = d.clip("null")
	case verb == 's':
		text = d.clip(javaText(value, t))
	case t.IsFloating() && (verb == 'f' || verb == 'e'):
		text = d.floating(value.(float64))
	case t.IsIntegral() && verb == 'd':
		digits, negative := strings.CutPrefix(strconv.FormatInt(value.(int64), 10), "-")
		text = d.signed(digits, negative)
	case t.IsIntegral() && (verb == 'o' || verb == 'x'):
		bits := uint64(value.(int64)) << (64 - t.Bits()) >> (64 - t.Bits())
		text = d.signed(strconv.FormatUint(bits, map[byte]int{'o': 8, 'x': 16}[verb]), false)
	default:
		panic(declineFormat())
	}
	if d.verb < 'a' {
		text = upperCase(text)
	}
	fill := repeatText(" ", int64(d.width-utf16Length(text)))
	if d.has("-") {
		return text + fill
	}
	return fill + text
}

func utf16Length(s string) int { return len(utf16.Encode([]rune(s))) }

// javaText is toString of Spark's own form of a value, in which a date is a number.
func javaText(value any, t *types.Type) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return floatText(v, t)
	case types.Decimal:
		return scientificText(v)
	}
	if t != types.String {
		panic(fault.Declined("format_string on %s", t.Name()))
	}
	return value.(string)
}

func (d directive) clip(text string) string {
	if d.precision < 0 {
		return text
	}
	clipped := inCharacters.substring(text, 1, int64(d.precision))
	if utf16Length(clipped) > d.precision {
		panic(declineFormat())
	}
	return clipped
}

// signed adds the sign, commas and leading zeros that the flags ask for.
func (d directive) signed(digits string, negative bool) string {
	if d.has(",") {
		digits = groupDigits(digits, 3)
	}
	var before, after string
	switch {
	case negative && d.has("("):
		before, after = "(", ")"
	case negative:
		before = "-"
	case d.has("+"):
		before = "+"
	case d.has(" "):
		before = " "
	}
	if d.has("0") {
		before += repeatText("0", int64(d.width-len(before+digits+after)))
	}
	return before + digits + after
}

// floating rounds the shortest decimal digits half up, not the exact binary value.
func (d directive) floating(x float64) string {
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 0):
		d.flags = strings.NewReplacer("0", "", ",", "").Replace(d.flags)
		return d.signed("Infinity", x < 0)
	case d.precision < 0:
		d.precision = 6
	}
	size, places := printedSize(x), int32(d.precision)
	if d.verb == 'f' {
		return d.signed(size.StringFixed(places), math.Signbit(x))
	}
	exponent := int32(0)
	if x != 0 {
		exponent = int32(len(size.Coefficient().String())) - 1 + size.Exponent()
		if size.Shift(-exponent).Round(places).IntPart() == 10 {
			exponent++
		}
	}
	suffix := directive{flags: "+0", width: 3}.signed(strconv.Itoa(int(max(exponent, -exponent))), exponent < 0)
	return d.signed(size.Shift(-exponent).StringFixed(places)+"e"+suffix, math.Signbit(x))
}

// printedSize returns the size of x in the digits that Java prints for it.
func printedSize(x float64) types.Decimal {
	return decimal.RequireFromString(floatText(math.Abs(x), types.Double))
}

// groupDigits puts commas in the whole part of a number.
func groupDigits(number string, size int) string {
	whole, _, _ := strings.Cut(number, ".")
	var groups []string
	end := len(whole)
	for ; end > size; end -= size {
		groups = append(groups, whole[end-size:end])
	}
	groups = append(groups, whole[:end])
	slices.Reverse(groups)
	return strings.Join(groups, ",") + number[len(whole):]
}

// numberLayout is a DecimalFormat pattern.
type numberLayout struct {
	prefix, suffix                   string
	group, whole, fewest, mostPlaces int
}

const maxPlaces = 300

var layoutSyntax = regexp.MustCompile(`^([$€£ ]*)((?:,?#)*(?:,?0)*)(?:\.(0*)(#*))?([$€£ ]*)$`)

func parseLayout(text string) numberLayout {
	if text == "" {
		return numberLayout{group: 3, whole: 1}
	}
	match := layoutSyntax.FindStringSubmatch(text)
	if match == nil || match[2] == "" || len(text) > maxPlaces || strings.Contains(text, ".") && match[3]+match[4] == "" {
		panic(fault.Declined("this pattern of format_number"))
	}
	layout := numberLayout{prefix: match[1], suffix: match[5],
		whole: strings.Count(match[2], "0"), fewest: len(match[3]), mostPlaces: len(match[3] + match[4])}
	if comma := strings.LastIndexByte(match[2], ','); comma >= 0 {
		layout.group = len(match[2]) - comma - 1
	}
	if layout.whole+layout.fewest == 0 && layout.mostPlaces > 0 { // Java reads #.## as 0.##
		layout.whole = 1
	}
	return layout
}

func formatNumber(_ *call, v []any) any {
	var layout numberLayout
	switch places, ok := v[1].(int64); {
	case !ok:
		layout = parseLayout(v[1].(string))
	case places < 0:
		return nil
	case places > maxPlaces:
		panic(fault.Declined("format_number with more than %d places", maxPlaces))
	default:
		layout = numberLayout{group: 3, whole: 1, fewest: int(places), mostPlaces: int(places)}
	}
	switch x := v[0].(type) {
	case int64:
		return layout.format(decimal.NewFromInt(x).Abs(), x < 0)
	case float64:
		return layout.formatFloat(x)
	}
	return layout.format(v[0].(types.Decimal).Abs(), v[0].(types.Decimal).IsNegative())
}

// formatFloat prints the shortest digits, but rounds by the exact binary value.
func (l numberLayout) formatFloat(x float64) string {
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 0):
		return l.wrap("∞", x < 0)
	}
	size := printedSize(x)
	if math.Abs(x) < 1e-3 && size.Equal(decimal.New(5, -int32(l.mostPlaces)-1)) {
		panic(fault.Declined("format_number on a tiny tie")) // which Java does not round by its exact value
	}
	if !size.Equal(size.Truncate(int32(l.mostPlaces))) {
		size = decimal.RequireFromString(strconv.FormatFloat(math.Abs(x), 'f', l.mostPlaces, 64))
	}
	return l.format(size, math.Signbit(x))
}

func (l numberLayout) format(size types.Decimal, negative bool) string {
	whole, fraction, _ := strings.Cut(size.StringFixedBank(int32(l.mostPlaces)), ".")
	whole = strings.TrimLeft(whole, "0")
	whole = repeatText("0", int64(l.whole-len(whole))) + whole
	if l.group > 0 {
		whole = groupDigits(whole, l.group)
	}
	switch fraction = fraction[:l.fewest] + strings.TrimRight(fraction[l.fewest:], "0"); {
	case fraction != "":
		whole += "." + fraction
	case whole == "":
		whole = "0"
	}
	return l.wrap(whole, negative)
}

func (l numberLayout) wrap(digits string, negative bool) string {
	if negative {
		return "-" + l.prefix + digits + l.suffix
	}
	return l.prefix + digits + l.suffix
}
