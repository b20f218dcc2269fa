package functions

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	malformedNumber  = fault.Condition{Class: fault.NumberFormat, Name: "CAST_INVALID_INPUT", SQLState: "22018"}
	malformedBoolean = fault.Condition{Class: fault.Runtime, Name: "CAST_INVALID_INPUT", SQLState: "22018"}
	beyondDecimals   = fault.Condition{Class: fault.Arithmetic, Name: "NUMERIC_OUT_OF_SUPPORTED_RANGE", SQLState: "22003"}
)

// textConversion casts a string to a number or a boolean.
func textConversion(to *types.Type, mode CastMode) conversion {
	return func(value any) any {
		text, malformed := value.(string), malformedNumber
		switch {
		case to.IsIntegral():
			if n, ok := parseIntegral(text, to, mode == LegacyCast); ok {
				return n
			}
		case to.IsFloating():
			if x, ok := parseFloating(text, to); ok {
				return x
			}
		case to.IsDecimal():
			d, ok := ParseJavaDecimal(trimJavaBlanks(text))
			if ok && d.NumDigits()+int(d.Exponent()) > types.MaxPrecision {
				return mode.fail(beyondDecimals, "%q has more than the %d digits that a decimal holds.", text, types.MaxPrecision)
			}
			if ok {
				return fitDecimal(d, to, mode)
			}
		default:
			if b, ok := booleanWords[strings.ToLower(trimBlanksAndControls(text))]; ok {
				return b
			}
			malformed = malformedBoolean
		}
		return mode.fail(malformed, "The string %q cannot be cast to %s. try_cast gives NULL for such a value.", text, to)
	}
}

var booleanWords = map[string]bool{
	"t": true, "true": true, "y": true, "yes": true, "1": true,
	"f": false, "false": false, "n": false, "no": false, "0": false,
}

// trimJavaBlanks trims as Java's String.trim does.
func trimJavaBlanks(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

func trimBlanksAndControls(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || r == unicode.MaxASCII })
}

// parseIntegral reads a whole number. A lenient reading drops a fraction, and takes "." for 0.
func parseIntegral(text string, t *types.Type, lenient bool) (int64, bool) {
	whole, fraction, hasPoint := strings.Cut(trimBlanksAndControls(text), ".")
	switch {
	case !hasPoint:
	case !lenient || strings.Trim(fraction, "0123456789") != "":
		return 0, false
	case whole == "" || whole == "+" || whole == "-":
		return 0, true
	}
	n, err := strconv.ParseInt(whole, 10, t.Bits())
	return n, err == nil
}

// parseFloating also takes the names of NaN and infinity in any case.
func parseFloating(text string, t *types.Type) (float64, bool) {
	if x, ok := ParseJavaFloat(text, t); ok {
		return x, true
	}
	// ParseFloat knows just the names that Spark does.
	if name := trimJavaBlanks(text); !strings.ContainsAny(name, "0123456789") {
		x, err := strconv.ParseFloat(name, 64)
		return types.Normalize(x).(float64), err == nil
	}
	return 0, false
}

var (
	javaFloatSyntax = regexp.MustCompile(`^([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|` +
		`0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[fFdD]?$`)
	javaDecimalSyntax = regexp.MustCompile(`^([+-]?(?:\p{Nd}+\.?\p{Nd}*|\.\p{Nd}+))(?:[eE]([+-]?\p{Nd}+))?$`)
)

// ParseJavaFloat reads a float or double as Java's parseFloat and parseDouble do.
func ParseJavaFloat(text string, t *types.Type) (float64, bool) {
	switch text = trimJavaBlanks(text); text {
	case "NaN", "+NaN", "-NaN":
		return types.NaN, true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	match := javaFloatSyntax.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	x, _ := strconv.ParseFloat(match[1], t.Size()*8) // out of range, it gives the infinity that Java does
	return x, true
}

// ParseJavaDecimal reads a number as Java's BigDecimal does, keeping its scale.
func ParseJavaDecimal(text string) (types.Decimal, bool) {
	const maxExponent = 100_000
	match := javaDecimalSyntax.FindStringSubmatch(text)
	if match == nil {
		return types.Decimal{}, false
	}
	digits, fraction, _ := strings.Cut(match[1], ".")
	d, err := decimal.NewFromString(digits + fraction)
	exponent, exponentErr := strconv.Atoi(cmp.Or(match[2], "0"))
	if err != nil || exponentErr != nil || exponent > maxExponent || exponent < -maxExponent {
		panic(fault.Declined("a decimal written with a vast exponent or with digits that are not ASCII"))
	}
	return d.Shift(int32(exponent - len(fraction))), true
}
