package functions

import (
	"math"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "sum", Args: summable, Result: totalType, Null: always, Aggregate: summing(false)},
		{Name: "try_sum", Args: all(summable, forgiving), Result: totalType, Null: always, Aggregate: summing(false)},
		{Name: "avg", Aliases: []string{"mean"}, Args: summable, Result: meanType, Null: always, Aggregate: summing(true)},
		{Name: "try_avg", Args: all(summable, forgiving), Result: meanType, Null: always, Aggregate: summing(true)},
		{Name: "product", Args: args(types.Double), Result: is(types.Double), Null: always,
			Aggregate: floatAggregate(func(_ *call, p floatProduct) any { return orNull(p.value, p.started) })},

		{Name: "bit_and", Args: exact(integral), Result: likeArg(0), Null: always, Aggregate: combiningBits(bitAnd)},
		{Name: "bit_or", Args: exact(integral), Result: likeArg(0), Null: always, Aggregate: combiningBits(bitOr)},
		{Name: "bit_xor", Args: exact(integral), Result: likeArg(0), Null: always, Aggregate: combiningBits(bitXor)},
	})
}

func summable(c *call) {
	if args(anyType)(c); c.Args[0].Type == types.Timestamp {
		c.Args[0] = Coerce(c.Settings, c.Args[0], types.Double)
	}
	args(oneOf(numeric, yearMonth, dayTime))(c)
}

func forgiving(c *call) { c.Option = TryCast }

func totalType(c *call) *types.Type {
	switch t := c.Args[0].Type; {
	case t.IsDecimal():
		return boundedDecimal(t.Precision+10, t.Scale)
	case t.IsIntegral():
		return types.Long
	case t.IsInterval():
		return t
	}
	return types.Double
}

func meanType(c *call) *types.Type {
	if t := c.Args[0].Type; t.IsDecimal() {
		return boundedDecimal(t.Precision+4, t.Scale+4)
	}
	return doubleOrInterval(c.Args[0].Type)
}

// doubleOrInterval is the type of a value that may lie between two of type t.
func doubleOrInterval(t *types.Type) *types.Type {
	switch t.Kind {
	case types.YearMonthKind:
		return yearMonth.concrete
	case types.DayTimeKind:
		return dayTime.concrete
	}
	return types.Double
}

// summing is a sum or a mean, kept as a double or exactly, as Spark keeps it for the argument's type.
func summing(mean bool) *expr.Aggregate {
	const maxDoubleDigits = 15 // the optimizer averages a decimal in doubles if the result has no more
	inDoubles := func(c *call) bool {
		t := c.Args[0].Type
		return t.IsFloating() || mean && (t.IsIntegral() || t.IsDecimal() && c.Type.Precision <= maxDoubleDigits)
	}
	doubles := floatAggregate(func(c *call, s floatSum) any {
		switch {
		case s.count == 0:
			return nil
		case !mean:
			return s.total
		case c.Type.IsDecimal():
			return toDecimal(s.total/s.count/math.Pow10(c.Args[0].Type.Scale), c.Type, sessionMode(c.Settings))
		}
		return s.total / s.count
	})
	return &expr.Aggregate{
		New: func(c *call) expr.Accumulator {
			if inDoubles(c) {
				return doubles.New(c)
			}
			return &exactSum{call: c, mean: mean, t: totalType(c)}
		},
		Steady: func(c *call, rows []types.Row) bool {
			if inDoubles(c) {
				return sumsExactly(rows) || doubles.Steady(c, rows)
			}
			return overflowIsSteady(c, rows)
		},
	}
}

type floatSum struct{ total, count float64 }

func (s floatSum) add(p point) floatSum { return floatSum{s.total + p[0], s.count + 1} }

func (s floatSum) merge(other floatSum) floatSum {
	return floatSum{s.total + other.total, s.count + other.count}
}

// sumsExactly reports whether no order of additions could round, or rounding cannot matter.
func sumsExactly(rows []types.Row) bool {
	var positive, negative float64
	finest, finite := math.MaxInt, true // every value is a multiple of 2^finest
	for _, row := range rows {
		switch p, _ := pointOf(row); {
		case math.IsNaN(p[0]):
			return true
		case math.IsInf(p[0], 0):
			finite = false
		case p[0] != 0:
			fraction, exponent := math.Frexp(math.Abs(p[0]))
			finest = min(finest, exponent-53+bits.TrailingZeros64(uint64(fraction*(1<<53))))
			positive, negative = positive+max(p[0], 0), negative-min(p[0], 0)
		}
	}
	reach := max(positive, negative)
	return reach == 0 || reach < math.MaxFloat64/2 && (!finite || reach < math.Ldexp(1, finest+53))
}

// exactSum adds integers, intervals or decimals.
type exactSum struct {
	call       *call
	mean       bool
	t          *types.Type
	whole      int64
	decimal    types.Decimal
	count      int64
	overflowed bool
}

func (s *exactSum) Add(row types.Row) {
	if row[0] != nil {
		s.add(row[0], 1)
	}
}

func (s *exactSum) Merge(other expr.Accumulator) {
	o := other.(*exactSum)
	if s.overflowed = s.overflowed || o.overflowed; s.t.IsDecimal() {
		s.add(o.decimal, o.count)
	} else {
		s.add(o.whole, o.count)
	}
}

func (s *exactSum) add(value any, count int64) {
	s.count += count
	if d, ok := value.(types.Decimal); ok {
		s.decimal = s.decimal.Add(d)
		s.overflowed = s.overflowed || !s.holds(s.decimal)
		return
	}
	total, exact := addition.within(s.whole, value.(int64), s.t)
	if mode := operatorMode(s.call); !exact && mode == TryCast {
		s.overflowed = true
	} else if !exact {
		addition.apply(s.whole, value, s.t, mode) // raises the error, if this mode has one
	}
	s.whole = total
}

func (s *exactSum) holds(d types.Decimal) bool { return d.NumDigits() <= s.t.Precision }

func (s *exactSum) Result() any {
	mode := operatorMode(s.call)
	switch {
	case s.count == 0:
		return nil
	case s.overflowed:
		// Whether Spark notices a decimal's overflow on the way, and which error it raises, depends on its operator.
		if s.t.IsDecimal() && (s.mean || mode == ANSICast || s.holds(s.decimal)) {
			panic(fault.Declined("a sum of decimals that overflows"))
		}
		return nil
	case s.mean && s.t.IsDecimal():
		return divideDecimals(s.decimal, decimal.NewFromInt(s.count), s.call.Type, mode)
	case s.mean:
		return decimal.NewFromInt(s.whole).DivRound(decimal.NewFromInt(s.count), 0).IntPart()
	case s.t.IsDecimal():
		return s.decimal
	}
	return s.whole
}

// overflowIsSteady reports whether an exact sum overflows in every order or in none.
func overflowIsSteady(c *call, rows []types.Row) bool {
	t := totalType(c)
	var positive, negative types.Decimal
	for _, row := range rows {
		d, _ := row[0].(types.Decimal)
		if n, ok := row[0].(int64); ok {
			d = decimal.NewFromInt(n)
		}
		if d.IsNegative() {
			negative = negative.Add(d)
		} else {
			positive = positive.Add(d)
		}
	}
	fits := func(d types.Decimal) (ok bool) {
		switch {
		case t.IsDecimal():
			_, ok = t.Fit(d)
		case t.Kind == types.YearMonthKind:
			_, ok = toIntegral(d, types.Integer, LegacyCast)
		default:
			ok = d.BigInt().IsInt64()
		}
		return ok
	}
	return t == types.Long && operatorMode(c) == LegacyCast || fits(positive) && fits(negative) || !fits(positive.Add(negative))
}

type floatProduct struct {
	value   float64
	started bool
}

func (p floatProduct) add(x point) floatProduct { return p.merge(floatProduct{x[0], true}) }

func (p floatProduct) merge(other floatProduct) floatProduct {
	switch {
	case !p.started:
		return other
	case !other.started:
		return p
	}
	return floatProduct{p.value * other.value, true}
}

func combiningBits(combine func(a, b int64) int64) *expr.Aggregate {
	return &expr.Aggregate{New: func(*call) expr.Accumulator { return &bitCombiner{combine: combine} }}
}

type bitCombiner struct {
	value   any
	combine func(a, b int64) int64
}

func (b *bitCombiner) Add(row types.Row) {
	if b.value == nil {
		b.value = row[0]
	} else if row[0] != nil {
		b.value = b.combine(b.value.(int64), row[0].(int64))
	}
}

func (b *bitCombiner) Merge(other expr.Accumulator) { b.Add(types.Row{other.Result()}) }

func (b *bitCombiner) Result() any { return b.value }
