package functions

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// floatText writes a float or double as Java does. It declines the rare value
// whose digits depend on the version of Java.
func floatText(x float64, t *types.Type) string {
	if !printsShortest(x, t) {
		panic(declineDigits(t))
	}
	return shortestFloatText(x, t)
}

// shortestFloatText writes a number in Java's layout, with the fewest digits that identify it.
func shortestFloatText(x float64, t *types.Type) string {
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 0):
		return strings.TrimPrefix(strconv.FormatFloat(x, 'f', -1, 64), "+") + "inity"
	}
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	bits := t.Size() * 8
	if size := math.Abs(x); size == 0 || size >= 1e-3 && size < 1e7 {
		return withPoint(strconv.FormatFloat(x, 'f', -1, bits))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent)
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

// roundDouble rounds the decimal that Java reads from a finite double's text.
func roundDouble(x float64, round func(types.Decimal) types.Decimal) types.Decimal {
	rounded := round(shortestDecimal(x, types.Double))
	// Whichever digits Java chooses, they lie between the neighbours of x.
	moot := func(direction int) bool {
		neighbour := math.Nextafter(x, math.Inf(direction))
		return isFinite(neighbour) && round(exactDecimal(neighbour)).Equal(rounded)
	}
	if !printsShortest(x, types.Double) && (!moot(-1) || !moot(1)) {
		panic(declineDigits(types.Double))
	}
	return rounded
}

func shortestDecimal(x float64, t *types.Type) types.Decimal {
	return decimal.RequireFromString(strconv.FormatFloat(x, 'e', -1, t.Size()*8))
}

func declineDigits(t *types.Type) *fault.Decline {
	return fault.Declined("the digits of a %s that Java 17 and Java 21 write differently", t)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// printsShortest reports whether Java 17 gives a number its shortest
// digits, as later versions do.
func printsShortest(x float64, t *types.Type) bool {
	if x = math.Abs(x); x == 0 || !isFinite(x) {
		return true
	}
	precision, minExponent := 53, -1021
	if t == types.Float {
		precision, minExponent = 24, -125
	}
	fraction, exponent := math.Frexp(x)
	spacing := max(exponent, minExponent) - precision // neighbours are 2^spacing apart
	switch {
	case exponent < minExponent-precision/2:
		return false // so few bits are left that Java's minimum of two digits shows
	case spacing > 0 && exponent <= 63:
		// It writes out a whole number that fits a long, less the digits below a quarter of the spacing.
		dropped := len(strconv.FormatInt(1<<spacing/4, 10)) - 1
		return decimal.NewFromInt(int64(x)).Round(-int32(dropped)).Equal(shortestDecimal(x, t))
	case exponent >= 83 && exponent <= 87 && shortestDecimal(x, t).Cmp(exactDecimal(x)) > 0:
		return false // its 64-bit test for rounding the last digit up can overflow here
	case fraction == 0.5:
		if shortest := shortestDecimal(x, t); !exactDecimal(x).RoundBank(-shortest.Exponent()).Equal(shortest) {
			return false
		}
		spacing-- // at a power of two it takes the narrower gap for both sides
	case spacing <= 0:
		return true
	}
	// It never takes digits that lie just halfway to a neighbour, as those of 1e23 do.
	return shortestDecimal(x, t).Sub(exactDecimal(x)).Abs().Mul(decimal.NewFromInt(2)).Cmp(exactDecimal(math.Ldexp(1, spacing))) < 0
}

// exactDecimal returns every digit of a finite number.
func exactDecimal(x float64) types.Decimal {
	ratio := new(big.Rat).SetFloat64(x)
	return decimal.NewFromBigRat(ratio, int32(ratio.Denom().BitLen()))
}
