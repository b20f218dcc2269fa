package functions

import (
	"math"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	divideByZero    = fault.Condition{Class: fault.Arithmetic, Name: "DIVIDE_BY_ZERO", SQLState: "22012"}
	remainderByZero = fault.Condition{Class: fault.Arithmetic, Name: "REMAINDER_BY_ZERO", SQLState: "22012"}
)

func init() {
	numbers := all(promoteStrings, func(c *call) { operands(c, numeric) })
	declare([]function{
		{Name: "/", Args: args(anyType, anyType), Rewrite: resolveDivision, Result: operatorResult(quotientType), Null: always,
			Display: infix("/"), NullIntolerant: true, Compile: dividing(divideByZero, quotient)},
		{Name: "div", Args: wholeOperands, Result: is(types.Long), Null: always,
			Display: infix("div"), NullIntolerant: true, Compile: dividing(divideByZero, wholeQuotient)},
		{Name: "%", Aliases: []string{"mod"}, Args: numbers, Result: operatorResult(remainderType), Null: always,
			Display: displayOperatorOrCall("%"), NullIntolerant: true, Compile: dividing(remainderByZero, remainder)},
		{Name: "pmod", Args: numbers, Result: operatorResult(remainderType), Null: always,
			NullIntolerant: true, Compile: dividing(remainderByZero, positiveRemainder)},
	})
}

// resolveDivision divides as decimals if a decimal meets no float, and otherwise as doubles.
func resolveDivision(c *call) *expr.Expr {
	if rewritten := resolveTemporal(c); rewritten != nil {
		return rewritten
	}
	promoteStrings(c)
	left, right := c.Args[0].Type, c.Args[1].Type
	number := func(t *types.Type) bool { return t.IsNumeric() || t == types.Null }
	if number(left) && number(right) && !left.IsDecimal() && (!left.IsIntegral() || !right.IsDecimal()) {
		unifyTo(c, c.Args, types.Double)
	}
	operands(c, oneOf(types.Double, anyDecimal))
	return nil
}

func wholeOperands(c *call) {
	promoteStrings(c)
	for i, arg := range c.Args {
		if arg.Type.IsIntegral() && !c.Args[1-i].Type.IsDecimal() {
			c.Args[i] = Coerce(c.Settings, arg, types.Long)
		}
	}
	operands(c, oneOf(types.Long, anyDecimal, yearMonth, dayTime))
}

// displayOperatorOrCall is for a function that has both a symbol and a name.
func displayOperatorOrCall(symbol string) func(*call) string {
	return func(c *call) string {
		if c.Name == symbol {
			return infix(symbol)(c)
		}
		return shownAs(c.Name)(c)
	}
}

func quotientType(a, b *types.Type) (whole, scale int) {
	return wholeDigits(a) + b.Scale, max(minAdjustedScale, a.Scale+b.Precision+1)
}

func remainderType(a, b *types.Type) (whole, scale int) {
	return min(wholeDigits(a), wholeDigits(b)), max(a.Scale, b.Scale)
}

// dividing compiles a division, which evaluates its divisor first.
func dividing(byZero fault.Condition, divide func(c *call, a, b any) any) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		dividend, divisor, mode := compiler.Compile(c.Args[0]), compiler.Compile(c.Args[1]), operatorMode(c)
		return func(row types.Row) any {
			b := divisor(row)
			if b == nil || mode != ANSICast && isZeroNumber(b) {
				return nil
			}
			switch a := dividend(row); {
			case a == nil:
				return nil
			case isZeroNumber(b):
				panic(byZero.New("Division of %v by zero. try_divide and try_mod give NULL for it.", a))
			default:
				return divide(c, a, b)
			}
		}
	}
}

func quotient(c *call, a, b any) any {
	if x, ok := a.(float64); ok {
		return x / b.(float64)
	}
	return divideDecimals(a.(types.Decimal), b.(types.Decimal), c.Type, operatorMode(c))
}

func divideDecimals(a, b types.Decimal, t *types.Type, mode CastMode) any {
	return fitDecimal(a.DivRound(b, int32(t.Scale)), t, mode)
}

func wholeQuotient(c *call, a, b any) any {
	if d, ok := a.(types.Decimal); ok {
		whole, _ := splitDecimal(d, b.(types.Decimal))
		if fitDecimal(whole, types.DecimalOf(types.MaxPrecision, 0), operatorMode(c)) == nil {
			return nil
		}
		return lowBits(whole.BigInt())
	}
	switch t := c.Args[0].Type; {
	case b != int64(-1):
	case t == types.Long && a == int64(math.MinInt64) && c.Settings.ANSI:
		panic(arithmeticOverflow.New("%d div -1 overflows bigint.", a))
	case t.Kind == types.YearMonthKind:
		return types.Integer.Wrap(-a.(int64))
	}
	return a.(int64) / b.(int64)
}

// splitDecimal returns a whole quotient and what remains.
func splitDecimal(a, b types.Decimal) (whole, rest types.Decimal) {
	whole, rest = a.QuoRem(b, 0)
	if whole.NumDigits() > types.MaxPrecision+1 { // Java raises an error that has no condition
		panic(fault.Declined("a division of decimals whose whole quotient has 40 digits or more"))
	}
	return whole, rest
}

func remainder(c *call, a, b any) any { return fitRemainder(c, exactRemainder(a, b)) }

func exactRemainder(a, b any) any {
	switch a := a.(type) {
	case int64:
		return a % b.(int64)
	case float64:
		return math.Mod(a, b.(float64))
	}
	_, rest := splitDecimal(a.(types.Decimal), b.(types.Decimal))
	return rest
}

func fitRemainder(c *call, rest any) any {
	if d, ok := rest.(types.Decimal); ok {
		return fitDecimal(d, c.Type, operatorMode(c))
	}
	return rest
}

// positiveRemainder adds the divisor to a negative remainder, and divides again.
func positiveRemainder(c *call, a, b any) any {
	rest := exactRemainder(a, b)
	switch r := rest.(type) {
	case int64:
		if r < 0 && c.Type == types.Integer {
			rest = exactRemainder(c.Type.Wrap(r+b.(int64)), b)
		} else if r < 0 { // the JVM adds narrower types as ints
			rest = exactRemainder(r+b.(int64), b)
		}
	case float64:
		if r < 0 {
			rest = exactRemainder(c.Type.Round(r+b.(float64)), b)
		}
	case types.Decimal:
		if r.IsNegative() {
			rest = exactRemainder(r.Add(b.(types.Decimal)), b)
		}
	}
	return fitRemainder(c, rest)
}
