package functions

import (
	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// operands applies the casts that every binary operator shares, and checks
// that the result is of the kind that the operator takes. Two decimals keep
// their own precisions. Outside ANSI mode, each operator must first deal with
// a string in its own way.
func operands(c *call, takes param) {
	if len(c.Args) != 2 {
		panic(declineArity(c))
	}
	for i, arg := range c.Args {
		other := c.Args[1-i].Type
		if t := withString(true, other); c.Settings.ANSI && arg.Type == types.String && t != nil {
			unifyTo(c, c.Args, t)
		}
	}
	for i, arg := range c.Args {
		switch other := c.Args[1-i]; {
		case arg.Type.IsDecimal() && other.Type.IsFloating():
			c.Args[i] = Coerce(c.Settings, arg, types.Double)
		case arg.Type.IsIntegral() && other.Type.IsDecimal():
			c.Args[i] = Coerce(c.Settings, arg, narrowestDecimal(arg))
		}
	}
	left, right := c.Args[0].Type, c.Args[1].Type
	if !left.IsDecimal() || !right.IsDecimal() {
		if common := tightest(c.Settings.ANSI)(left, right); common != nil && accepts(takes, common) {
			c.Args[0], c.Args[1] = Coerce(c.Settings, c.Args[0], common), Coerce(c.Settings, c.Args[1], common)
		} else if !left.Same(right) && (takes != anyType || !left.SameShape(right)) {
			panic(mismatch("BINARY_OP_DIFF_TYPES", "The two sides of %s have no common type: %s and %s.", Text(c), left, right))
		}
	}
	if c.Args[0].Type == types.Null && takes != anyType {
		unifyTo(c, c.Args, concrete(takes))
	}
	if t := c.Args[0].Type; !accepts(takes, t) {
		panic(mismatch("BINARY_OP_WRONG_TYPE", "Each side of %s must be %s, not %s.", Text(c), takes, t))
	}
}

// narrowestDecimal returns the decimal type of an integral operand. A literal
// gets only the digits that it has.
func narrowestDecimal(e *expr.Expr) *types.Type {
	if n, ok := e.Value.(int64); ok && e.Type != types.Byte {
		return types.DecimalOf(decimal.NewFromInt(n).NumDigits(), 0)
	}
	return types.DecimalFor(e.Type)
}
