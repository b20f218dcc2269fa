package functions

import (
	"math"
	"math/bits"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	arithmeticOverflow   = fault.Condition{Class: fault.Arithmetic, Name: "ARITHMETIC_OVERFLOW", SQLState: "22003"}
	narrowOverflow       = fault.Condition{Class: fault.Arithmetic, Name: "BINARY_ARITHMETIC_OVERFLOW", SQLState: "22003"}
	intervalSumOverflow  = fault.Condition{Class: fault.Arithmetic, Name: "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", SQLState: "22015"}
	intervalSignOverflow = fault.Condition{Class: fault.Arithmetic, Name: "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", SQLState: "22015"}
)

func init() {
	signed := oneOf(numeric, dayTime, yearMonth, types.Calendar)
	declare([]function{
		{Name: "+", Args: args(anyType, anyType), Rewrite: resolveOperator(signed), Result: operatorResult(sumType),
			Null: operatorNullable, Display: infix("+"), Eval: addition.eval},
		{Name: "-", Args: args(anyType, anyType), Rewrite: resolveOperator(signed), Result: operatorResult(sumType),
			Null: operatorNullable, Display: infix("-"), Eval: subtraction.eval},
		{Name: "*", Args: args(anyType, anyType), Rewrite: resolveOperator(numeric), Result: operatorResult(productType),
			Null: operatorNullable, Display: infix("*"), Eval: multiplication.eval},

		{Name: "negative", Args: args(signed), Result: likeArg(0), Eval: negate},
		{Name: "positive", Args: args(signed), Display: pattern("(+ %s)"), Rewrite: func(c *call) *expr.Expr { return c.Args[0] }},
		{Name: "abs", Args: args(oneOf(numeric, dayTime, yearMonth)), Result: likeArg(0), Eval: absolute},

		tryOperator("try_add", "+"),
		tryOperator("try_subtract", "-"),
		tryOperator("try_multiply", "*"),
		tryOperator("try_divide", "/"),
		tryOperator("try_mod", "%"),
		{Name: "try", Internal: true, Args: args(anyType), Result: likeArg(0), Null: always, NullIntolerant: true,
			Compile: func(c *call, compiler *expr.Compiler) expr.Evaluator {
				evaluate := compiler.Compile(c.Args[0])
				return func(row types.Row) (value any) {
					_ = fault.Try(func() { value = evaluate(row) })
					return value
				}
			}},
	})
}

// operatorMode says what a call does on overflow. Its Option may overrule the session.
func operatorMode(c *call) CastMode {
	if mode, ok := c.Option.(CastMode); ok {
		return mode
	}
	return sessionMode(c.Settings)
}

// tryOperator declares an operator's try_ form. On two numbers it forgives
// only its own errors; on anything else, those of its operands too.
func tryOperator(name, operator string) function {
	return function{Name: name, Args: args(anyType, anyType), Rewrite: func(c *call) *expr.Expr {
		in := func(mode CastMode) *expr.Expr {
			return Bind(&call{Name: operator, Settings: c.Settings, Args: c.Args, Option: mode})
		}
		switch left, right := c.Args[0].Type, c.Args[1].Type; {
		case left.IsNumeric() && right.IsNumeric():
			return in(TryCast)
		case !c.Settings.ANSI && (left == types.Calendar || right == types.Calendar):
			panic(declineTypes(c))
		}
		return sibling(c, "try", in(ANSICast))
	}}
}

// resolveOperator hands dates and times to their own functions, and coerces any other operands.
func resolveOperator(takes param) func(*call) *expr.Expr {
	return func(c *call) *expr.Expr {
		if rewritten := resolveTemporal(c); rewritten != nil {
			return rewritten
		}
		promoteStrings(c)
		operands(c, takes)
		return nil
	}
}

// resolveTemporal also gives c the name of what it is rewritten to.
func resolveTemporal(c *call) *expr.Expr {
	written := *c
	written.Text = func() string { return display(&written) }
	rewritten := temporalArithmetic(&written)
	if rewritten != nil {
		c.Text = func() string { return Text(rewritten) }
	}
	c.Args = written.Args
	return rewritten
}

// promoteStrings casts a string operand as arithmetic does.
func promoteStrings(c *call) {
	args(anyType, anyType)(c)
	for i, arg := range c.Args {
		switch other := c.Args[1-i].Type; {
		case arg.Type != types.String, other.IsInterval(), other == types.Calendar:
		case !c.Settings.ANSI:
			c.Args[i] = Coerce(c.Settings, arg, types.Double)
		case other == types.Null:
			unifyTo(c, c.Args, types.String)
		default:
			unifyTo(c, c.Args, withString(true, other))
		}
	}
}

// operatorResult is the operands' type, or for decimals the one with the digits that the rule asks for.
func operatorResult(rule func(a, b *types.Type) (whole, scale int)) func(*call) *types.Type {
	return func(c *call) *types.Type {
		if !c.Args[0].Type.IsDecimal() {
			return c.Args[0].Type
		}
		return adjustedDecimal(rule(c.Args[0].Type, c.Args[1].Type))
	}
}

// minAdjustedScale is how many digits after the point survive when a result needs too many in all.
const minAdjustedScale = 6

func adjustedDecimal(whole, scale int) *types.Type {
	if whole+scale <= types.MaxPrecision {
		return types.DecimalOf(whole+scale, scale)
	}
	return types.DecimalOf(types.MaxPrecision, max(types.MaxPrecision-whole, min(scale, minAdjustedScale)))
}

func boundedDecimal(precision, scale int) *types.Type {
	return types.DecimalOf(min(precision, types.MaxPrecision), min(scale, types.MaxPrecision))
}

func wholeDigits(t *types.Type) int { return t.Precision - t.Scale }

func sumType(a, b *types.Type) (whole, scale int) {
	return max(wholeDigits(a), wholeDigits(b)) + 1, max(a.Scale, b.Scale)
}

func productType(a, b *types.Type) (whole, scale int) {
	return wholeDigits(a) + wholeDigits(b) + 1, a.Scale + b.Scale
}

func operatorNullable(c *call) bool {
	mode := operatorMode(c)
	return anyNullable(c.Args) || mode == TryCast || mode == LegacyCast && c.Args[0].Type.IsDecimal()
}

// operator is +, - or * over each kind of number.
type operator struct {
	symbol   string
	integers func(a, b int64) (wrapped int64, exact bool)
	floats   func(a, b float64) float64
	decimals func(a, b types.Decimal) types.Decimal
}

var (
	addition       = operator{"+", addLongs, func(a, b float64) float64 { return a + b }, types.Decimal.Add}
	subtraction    = operator{"-", subtractLongs, func(a, b float64) float64 { return a - b }, types.Decimal.Sub}
	multiplication = operator{"*", multiplyLongs, func(a, b float64) float64 { return a * b }, types.Decimal.Mul}
)

func (o operator) eval(c *call, v []any) any { return o.apply(v[0], v[1], c.Type, operatorMode(c)) }

// apply computes a result of type t.
func (o operator) apply(left, right any, t *types.Type, mode CastMode) any {
	switch a := left.(type) {
	case float64:
		return t.Round(o.floats(a, right.(float64)))
	case types.Decimal:
		return fitDecimal(o.decimals(a, right.(types.Decimal)), t, mode)
	case types.Interval:
		b := right.(types.Interval)
		part := func(a, b int64, t *types.Type) int64 {
			n, exact := o.within(a, b, t)
			if !exact {
				panic(fault.Declined("a calendar interval that overflows"))
			}
			return n
		}
		return types.Interval{Months: part(a.Months, b.Months, types.Integer), Days: part(a.Days, b.Days, types.Integer),
			Micros: part(a.Micros, b.Micros, types.Long)}
	}
	n, exact := o.within(left.(int64), right.(int64), t)
	overflow := arithmeticOverflow
	switch {
	case exact, mode == LegacyCast && t.IsIntegral():
		return n
	case t.IsInterval():
		panic(intervalSumOverflow.New("The result of %s on two intervals is too large for %s.", o.symbol, t))
	case t.Kind < types.IntegerKind:
		overflow = narrowOverflow
	}
	return mode.fail(overflow, "%d %s %d overflows %s.", left, o.symbol, right, t)
}

// within computes in the width of an integral or interval type.
func (o operator) within(a, b int64, t *types.Type) (wrapped int64, exact bool) {
	n, exact := o.integers(a, b)
	spare := 64 - 8*t.Size()
	wrapped = n << spare >> spare
	return wrapped, exact && wrapped == n
}

func addLongs(a, b int64) (wrapped int64, exact bool) { return a + b, (a+b > a) == (b > 0) }

func subtractLongs(a, b int64) (wrapped int64, exact bool) { return a - b, (a-b < a) == (b > 0) }

func multiplyLongs(a, b int64) (wrapped int64, exact bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-(a>>63&b)-(b>>63&a) == int64(low)>>63
}

func negate(c *call, v []any) any {
	switch value := v[0].(type) {
	case float64:
		return -value
	case types.Decimal:
		// Scala negates to 34 digits, or to more, depending on how the value was made.
		if !value.Round(int32(34-value.NumDigits()) - value.Exponent()).Equal(value) {
			panic(fault.Declined("the negation of a decimal of more than 34 digits"))
		}
		return value.Neg()
	case types.Interval:
		return subtraction.apply(types.Interval{}, value, c.Type, ANSICast)
	}
	n, exact := subtraction.within(0, v[0].(int64), c.Type)
	switch {
	case exact, c.Type.IsIntegral() && !c.Settings.ANSI:
		return n
	case c.Type.IsInterval() && !c.Is("abs"):
		panic(intervalSignOverflow.New("The least value of %s has no negative.", c.Type))
	}
	panic(arithmeticOverflow.New("The negative of %d overflows %s.", v[0], c.Type))
}

func absolute(c *call, v []any) any {
	switch value := v[0].(type) {
	case float64:
		return math.Abs(value)
	case types.Decimal:
		if !value.IsNegative() {
			return value
		}
	case int64:
		if value >= 0 {
			return value
		}
	}
	return negate(c, v)
}
