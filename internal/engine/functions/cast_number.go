package functions

import (
	"math"
	"math/big"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	castOverflow      = fault.Condition{Class: fault.Arithmetic, Name: "CAST_OVERFLOW", SQLState: "22003"}
	decimalOutOfRange = fault.Condition{Class: fault.Arithmetic, Name: "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", SQLState: "22003"}
)

// numberConversion casts among numbers and booleans.
func numberConversion(from, to *types.Type, mode CastMode) conversion {
	switch {
	case from == types.Boolean:
		convert := numberConversion(types.Byte, to, mode)
		return func(value any) any { return convert(int64(types.Compare(value, false))) }
	case to == types.Boolean:
		return func(value any) any { return !isZeroNumber(value) }
	case to.IsFloating():
		return func(value any) any { return toFloating(value, to) }
	case to.IsDecimal():
		return func(value any) any { return toDecimal(value, to, mode) }
	case from.IsIntegral() && from.Kind <= to.Kind:
		return unchanged
	}
	return func(value any) any {
		n, fits := toIntegral(value, to, mode)
		if fits || mode == LegacyCast {
			return n
		}
		return mode.fail(castOverflow, "The %s %v does not fit in %s. try_cast gives NULL for such a value.", from, value, to)
	}
}

func isZeroNumber(value any) bool {
	if d, ok := value.(types.Decimal); ok {
		return d.IsZero()
	}
	return value == int64(0) || value == 0.0
}

// toFloating returns the float or double nearest to a number, rounding once.
func toFloating(value any, to *types.Type) float64 {
	switch v := value.(type) {
	case int64:
		if to == types.Float {
			return float64(float32(v))
		}
		return float64(v)
	case types.Decimal:
		x, _ := strconv.ParseFloat(v.String(), to.Size()*8) // out of range, it gives the infinity that Java does
		return x
	}
	return to.Round(value.(float64))
}

func toDecimal(value any, to *types.Type, mode CastMode) any {
	switch v := value.(type) {
	case int64:
		return fitDecimal(decimal.NewFromInt(v), to, mode)
	case float64:
		if !isFinite(v) {
			return nil // even in ANSI mode
		}
		if math.Abs(v) > math.Pow10(wholeDigits(to)+1) { // it overflows, whichever digits Java chooses
			return fitDecimal(shortestDecimal(v, types.Double), to, mode)
		}
		return fitDecimal(roundDouble(v, func(d types.Decimal) types.Decimal { return d.Round(int32(to.Scale)) }), to, mode)
	}
	return fitDecimal(value.(types.Decimal), to, mode)
}

// fitDecimal rounds d to a decimal type, and fails if it has too many digits.
func fitDecimal(d types.Decimal, t *types.Type, mode CastMode) any {
	if fitted, ok := t.Fit(d); ok {
		return fitted
	}
	return mode.fail(decimalOutOfRange, "%s has too many digits before the point for %s.", d, t)
}

// toIntegral drops a number's fraction. Where it does not fit, the result is the JVM's.
func toIntegral(value any, to *types.Type, mode CastMode) (n int64, fits bool) {
	switch v := value.(type) {
	case float64:
		limit := math.Ldexp(1, to.Bits()-1)
		if to == types.Long { // the greatest bigint rounds up to the limit when Spark compares them
			return doubleToLong(v), math.Abs(v) <= limit
		}
		return to.Wrap(min(max(doubleToLong(v), math.MinInt32), math.MaxInt32)), v < limit && v > -limit-1
	case types.Decimal:
		whole := v.BigInt()
		n = lowBits(whole)
		fits = whole.IsInt64() && to.Wrap(n) == n
		// Spark takes some decimals through a double, depending on how it holds them.
		if fits && mode != LegacyCast && to != types.Long && doubleToLong(toFloating(v, types.Double)) != n {
			panic(fault.Declined("a cast to %s of a decimal that a double rounds up to a whole number", to))
		}
		return to.Wrap(n), fits
	}
	n = to.Wrap(value.(int64))
	return n, n == value
}

// doubleToLong converts as the JVM does: NaN is 0, and what is out of range is the nearest limit.
func doubleToLong(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(x, math.MinInt64))
}

func lowBits(n *big.Int) int64 {
	return int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}
