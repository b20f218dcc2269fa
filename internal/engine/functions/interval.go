package functions

import (
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var intervalByZero = fault.Condition{Class: fault.Arithmetic, Name: "INTERVAL_DIVIDED_BY_ZERO", SQLState: "22012"}

func init() {
	count := withDefault(types.Integer, int64(0))
	seconds := withDefault(types.DecimalOf(18, 6), decimal.New(0, -6))
	declare([]function{
		{Name: "make_interval", Args: args(count, count, count, count, count, count, seconds), Result: is(types.Calendar),
			Null: unlessStrict, Eval: makeInterval},
		{Name: "try_make_interval", Args: all(overruled(TryCast), args(types.Integer, count, count, count, count, count, seconds)),
			Result: is(types.Calendar), Null: always, Eval: makeInterval},
		{Name: "make_dt_interval", Args: args(count, count, count, seconds), Result: is(dayTime.concrete), Eval: makeDayTime},
		{Name: "make_ym_interval", Args: args(count, count), Result: is(yearMonth.concrete), Eval: makeYearMonth},

		{Name: "interval_times", Internal: true, Args: args(anyType, numeric), Result: widestInterval, Display: infix("*"), Eval: multiplyInterval},
		{Name: "interval_over", Internal: true, Args: args(anyType, numeric), Result: widestInterval, Display: infix("/"), Eval: divideInterval},
		{Name: "multiply_interval", Internal: true, Args: args(types.Calendar, types.Double), Result: is(types.Calendar), Null: always,
			Eval: binary(func(interval types.Interval, by float64) types.Interval {
				return scaleCalendar(interval, func(part float64) float64 { return part * by })
			})},
		{Name: "divide_interval", Internal: true, Args: args(types.Calendar, types.Double), Result: is(types.Calendar), Null: always,
			Eval: func(c *call, v []any) any {
				if v[1] == 0.0 && operatorMode(c) == ANSICast {
					panic(intervalByZero.New("An interval was divided by zero."))
				}
				return scaleCalendar(v[0].(types.Interval), func(part float64) float64 { return part / v[1].(float64) })
			}},
	})
}

// asCalendar splits any interval into months, days and microseconds.
func asCalendar(value any, t *types.Type) types.Interval {
	switch t.Kind {
	case types.YearMonthKind:
		return types.Interval{Months: value.(int64)}
	case types.DayTimeKind:
		return types.Interval{Days: value.(int64) / temporal.Day, Micros: value.(int64) % temporal.Day}
	}
	return value.(types.Interval)
}

// sumOfUnits adds up a count of each unit, starting from the seconds if a decimal ends the list.
func sumOfUnits(counts []any, units ...types.Interval) (sum types.Interval, fits bool) {
	if seconds, ok := counts[len(counts)-1].(types.Decimal); ok {
		sum.Micros = seconds.Shift(6).IntPart()
	}
	for i, unit := range units {
		// Each product must fit by itself, too.
		_, termFits := temporal.AddUnits(types.Interval{}, counts[i].(int64), unit)
		if sum, fits = temporal.AddUnits(sum, counts[i].(int64), unit); !fits || !termFits {
			return sum, false
		}
	}
	return sum, true
}

func makeInterval(c *call, v []any) any {
	u := temporal.Units
	if sum, fits := sumOfUnits(v, u["year"], u["month"], u["week"], u["day"], u["hour"], u["minute"]); fits {
		return sum
	}
	return operatorMode(c).fail(arithmeticOverflow, "The fields %v overflow an interval.", v)
}

func makeDayTime(c *call, v []any) any {
	sum, fits := sumOfUnits(v, types.Interval{Micros: temporal.Day}, temporal.Units["hour"], temporal.Units["minute"])
	if !fits {
		panic(intervalSignOverflow.New("The fields %v overflow %s.", v, c.Type))
	}
	return sum.Micros
}

func makeYearMonth(c *call, v []any) any {
	sum, fits := sumOfUnits(v, temporal.Units["year"], temporal.Units["month"])
	if !fits {
		panic(intervalSignOverflow.New("The fields %v overflow %s.", v, c.Type))
	}
	return sum.Months
}

// scaledInterval binds a call of * or / on the first of the pairs of operands
// that begins with an interval, or returns nil.
func scaledInterval(c *call, pairs ...*expr.Expr) *expr.Expr {
	for pair := range slices.Chunk(pairs, 2) {
		var names map[string]string
		switch t := pair[0].Type; {
		case t == types.Calendar:
			names = map[string]string{"*": "multiply_interval", "/": "divide_interval"}
		case t.IsInterval():
			names = map[string]string{"*": "interval_times", "/": "interval_over"}
		default:
			continue
		}
		return Bind(&call{Name: names[c.Name], Settings: c.Settings, Args: pair, Option: c.Option})
	}
	return nil
}

func widestInterval(c *call) *types.Type {
	if c.Args[0].Type.Kind == types.YearMonthKind {
		return yearMonth.concrete
	}
	return dayTime.concrete
}

func multiplyInterval(c *call, v []any) any {
	if by, ok := v[1].(float64); ok {
		return roundInterval(float64(v[0].(int64))*by, c.Type)
	}
	return fitInterval(exactNumber(v[0]).Mul(exactNumber(v[1])).Round(0), c.Type)
}

func divideInterval(c *call, v []any) any {
	if isZeroNumber(v[1]) {
		panic(intervalByZero.New("An interval was divided by zero. try_divide gives NULL for that."))
	}
	if by, ok := v[1].(float64); ok {
		return roundInterval(float64(v[0].(int64))/by, c.Type)
	}
	return fitInterval(exactNumber(v[0]).DivRound(exactNumber(v[1]), 0), c.Type)
}

func exactNumber(value any) types.Decimal {
	if n, ok := value.(int64); ok {
		return decimal.NewFromInt(n)
	}
	return value.(types.Decimal)
}

func intervalOverflows() *fault.Decline { return fault.Declined("an interval that overflows") }

func roundInterval(x float64, t *types.Type) int64 {
	if !(math.Abs(x) < math.MaxInt64) {
		panic(intervalOverflows())
	}
	return fitInterval(decimal.NewFromInt(int64(math.Round(x))), t)
}

func fitInterval(whole types.Decimal, t *types.Type) int64 {
	if n := whole.BigInt(); n.IsInt64() && (t.Kind == types.DayTimeKind || types.Integer.Wrap(n.Int64()) == n.Int64()) {
		return n.Int64()
	}
	panic(intervalOverflows())
}

// scaleCalendar drops any fraction of a month, but turns that of a day into time.
func scaleCalendar(interval types.Interval, scale func(float64) float64) types.Interval {
	months, days := scale(float64(interval.Months)), float64(scale(float64(interval.Days)))
	if !(math.Abs(months) <= math.MaxInt32 && math.Abs(days) <= math.MaxInt32) {
		panic(intervalOverflows())
	}
	micros := float64(scale(float64(interval.Micros))) + float64(temporal.Day*(days-math.Trunc(days)))
	return types.Interval{Months: int64(months), Days: int64(days), Micros: roundHalfCeiling(micros)}
}
