package parse

import (
	"encoding/hex"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	outOfRange      = fault.Condition{Class: fault.Parse, Name: "INVALID_NUMERIC_LITERAL_RANGE", SQLState: "22003"}
	badTypedLiteral = fault.Condition{Class: fault.Parse, Name: "INVALID_TYPED_LITERAL", SQLState: "42604"}
)

var suffixTypes = map[string]*types.Type{"Y": types.Byte, "S": types.Short, "L": types.Long, "F": types.Float, "D": types.Double}

const maxDigits = 1000

func (p *parser) number() *pb.Expression {
	first := p.peek(0)
	text := choose(p.accept("-"), "-", "") + strings.ToUpper(p.take().text)
	digits := strings.TrimRight(text, "YSLFBD")
	suffix := text[len(digits):]
	if len(digits) > maxDigits {
		panic(fault.Declined("a number of more than %d digits", maxDigits))
	}
	t := suffixTypes[suffix]
	switch n, err := strconv.ParseInt(digits, 10, 64); {
	case suffix == "" && err == nil:
		return literal(n, choose(n == types.Integer.Wrap(n), types.Integer, types.Long))
	case suffix == "" && strings.Contains(digits, "E"):
		t = types.Double
	case t == nil:
		return decimalLiteral(digits)
	case t.IsIntegral() && err == nil && n == t.Wrap(n):
		return literal(n, t)
	}
	if t.IsFloating() {
		x, err := strconv.ParseFloat(digits, choose(t == types.Float, 32, 64))
		if size := math.Abs(x); size == math.MaxFloat32 || size == math.MaxFloat64 || hugeExponent.MatchString(digits) {
			return extremeLiteral(digits, x, t)
		}
		if err == nil {
			return literal(x, t)
		}
	}
	p.object(outOfRange, first, "The number %s does not fit the type %s", digits, t)
	return literal(nil, types.Null)
}

var hugeExponent = regexp.MustCompile(`E[+-]?\d{5}`)

// extremeLiteral takes a number that rounds to the largest of its type only if it is not beyond that.
func extremeLiteral(digits string, x float64, t *types.Type) *pb.Expression {
	if hugeExponent.MatchString(digits) || decimal.RequireFromString(digits).Abs().GreaterThan(decimal.NewFromFloat(math.Abs(x))) {
		panic(fault.Declined("a number at the limit of its type"))
	}
	return literal(x, t)
}

func decimalLiteral(digits string) *pb.Expression {
	d, err := decimal.NewFromString(digits)
	scale, length := -int(d.Exponent()), len(d.Abs().Coefficient().String())
	precision := max(length, scale, length-scale)
	if err != nil || precision > types.MaxPrecision || scale < 0 && d.IsZero() {
		panic(fault.Declined("a decimal literal of more than %d digits", types.MaxPrecision))
	}
	return literal(d, types.DecimalOf(precision, max(scale, 0)))
}

// stringValue reads strings that stand side by side, as one.
func (p *parser) stringValue() string {
	var text strings.Builder
	for {
		if p.sees(":") || p.sees("?") {
			panic(fault.Declined("a parameter marker as part of a string"))
		}
		if p.peek(0).kind != stringToken {
			panic(p.unexpected())
		}
		if text.WriteString(unquote(p.take().text)); p.peek(0).kind != stringToken {
			return text.String()
		}
	}
}

// escapes holds the characters that a backslash changes. It stays before % and _, for LIKE.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

var codeEscape = regexp.MustCompile(`^\\(?:u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[01][0-7]{2})`)

func unquote(quoted string) string {
	if !isQuote(quoted[0]) {
		return quoted[2 : len(quoted)-1] // a raw string
	}
	var text strings.Builder
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		piece, length := rest[:1], 1
		switch rest[0] {
		case quoted[0]:
			length = 2
		case '\\':
			piece, length = unescape(rest)
		}
		text.WriteString(piece)
		rest = rest[length:]
	}
	return text.String()
}

// unescape returns what the escape at the start of text stands for, and its length.
func unescape(text string) (string, int) {
	code, length := escapedCode(text)
	if length == 0 {
		if meaning, ok := escapes[text[1]]; ok {
			return meaning, 2
		}
		return text[1:2], 2
	}
	if low, more := escapedCode(text[length:]); utf16.DecodeRune(code, low) != utf8.RuneError {
		code, length = utf16.DecodeRune(code, low), length+more
	}
	if !utf8.ValidRune(code) {
		panic(fault.Declined("an escape that is not a character"))
	}
	return string(code), length
}

func escapedCode(text string) (rune, int) {
	escape := codeEscape.FindString(text)
	if escape == "" {
		return 0, 0
	}
	code, _ := strconv.ParseUint(strings.TrimLeft(escape, `\uU`), choose(isDigit(escape[1]), 8, 16), 32) // the pattern has checked it
	return rune(code), len(escape)
}

// typedLiteral reads a type's name and a string, such as DATE '2020-01-01'.
func (p *parser) typedLiteral() *pb.Expression {
	name, text := p.take(), unquote(p.take().text)
	var e *pb.Expression
	switch name.key {
	case "X":
		if bytes, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text); err == nil {
			e = literal(string(bytes), types.Binary)
		}
	case "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ":
		e = p.datetimeLiteral(text, plainTypes[name.key])
	case "INTERVAL":
		e = intervalOfUnits(text)
	default:
		panic(fault.Declined("a literal of an unknown type"))
	}
	if e == nil {
		p.object(badTypedLiteral, name, "%q is not a valid %s", text, name.key)
		return literal(nil, types.Null)
	}
	return e
}
