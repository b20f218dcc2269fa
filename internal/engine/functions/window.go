package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	shifted := all(args(anyType, withDefault(types.Integer, int64(1)), optional(anyType), optional(types.Boolean)), shiftArgs)
	declare([]function{
		{Name: "row_number", Args: args(), Result: is(types.Integer),
			Window: func(_ *call, at *expr.Position) any { return int64(at.Index + 1) }},
		{Name: "rank", Args: args(), Result: is(types.Integer), Display: pattern("RANK()"),
			Window: func(_ *call, at *expr.Position) any { return int64(at.PeerStart + 1) }},
		{Name: "dense_rank", Args: args(), Result: is(types.Integer), Display: pattern("DENSE_RANK()"),
			Window: func(_ *call, at *expr.Position) any { return int64(at.PeerGroup + 1) }},
		{Name: "percent_rank", Args: args(), Result: is(types.Double), Display: pattern("PERCENT_RANK()"),
			Window: func(_ *call, at *expr.Position) any { return float64(at.PeerStart) / float64(max(1, len(at.Rows)-1)) }},
		{Name: "cume_dist", Args: args(), Result: is(types.Double),
			Window: func(_ *call, at *expr.Position) any { return float64(at.PeerEnd) / float64(len(at.Rows)) }},
		{Name: "ntile", Args: all(args(anyType), positive(0)), Result: is(types.Integer), Window: tile},

		{Name: "lag", Args: shifted, Result: likeArg(0), Null: shiftNullable, Display: displayShift, Window: shift(-1)},
		{Name: "lead", Args: shifted, Result: likeArg(0), Null: shiftNullable, Display: displayShift, Window: shift(1)},
		{Name: "nth_value", Args: all(args(anyType, anyType, withDefault(types.Boolean, false)), positive(1), constant(2)),
			Result: likeArg(0), Null: always, Display: displayNth, Window: nthValue},
	})
}

// positive declines a call whose i-th argument is not a constant int above zero.
func positive(i int) func(*call) {
	return func(c *call) {
		if n := c.Args[i]; n.Type != types.Integer || !n.Foldable() || types.Compare(n.Fold(), int64(0)) <= 0 {
			panic(fault.Declined("the function %s without a positive constant", c.Name))
		}
	}
}

// tile deals rows into buckets, the larger ones first.
func tile(_ *call, at *expr.Position) any {
	buckets := int(at.Rows[0][0].(int64))
	size, larger := len(at.Rows)/buckets, len(at.Rows)%buckets
	if at.Index < larger*(size+1) {
		return int64(at.Index/(size+1) + 1)
	}
	return int64((at.Index-larger)/size + 1)
}

// shiftArgs completes the arguments of lag and lead: value, offset, default, whether to skip NULLs.
func shiftArgs(c *call) {
	fallbacks := []*expr.Expr{2: expr.Literal(nil, types.Null), 3: expr.Literal(false, types.Boolean)}
	c.Args = append(c.Args, fallbacks[len(c.Args):]...)
	fallback, t := c.Args[2], c.Args[0].Type
	if !fallback.Type.Same(t) && (t.IsNested() && fallback.Type != types.Null || implicitType(c.Settings.ANSI, fallback.Type, t) == nil) ||
		c.Args[1].Kind != expr.LiteralKind || c.Args[1].Value == nil || c.Args[3].Kind != expr.LiteralKind {
		panic(declineTypes(c))
	}
	if !fallback.Type.Same(t) {
		c.Args[2] = Coerce(c.Settings, fallback, t)
	}
}

func shiftNullable(c *call) bool { return c.Args[0].Nullable || c.Args[2].Nullable }

func displayShift(c *call) string { return shownAs(c.Name)(c.WithArgs(c.Args[:3]...)) }

func shift(sign int) func(*call, *expr.Position) any {
	return func(_ *call, at *expr.Position) any {
		current := at.Rows[at.Index]
		offset, i := sign*int(current[1].(int64)), at.Index
		if current[3] != true {
			i, offset = i+offset, 0
		}
		for step := max(-1, min(offset, 1)); offset != 0; {
			if i += step; i < 0 || i >= len(at.Rows) {
				break
			}
			if at.Rows[i][0] != nil {
				offset -= step
			}
		}
		if i < 0 || i >= len(at.Rows) {
			return current[2]
		}
		return at.Rows[i][0]
	}
}

func displayNth(c *call) string {
	text := shownAs(c.Name)(c.WithArgs(c.Args[:2]...))
	if c.Args[2].Fold() == true {
		return text + " ignore nulls"
	}
	return text
}

func nthValue(_ *call, at *expr.Position) any {
	remaining := at.Rows[0][1].(int64)
	for _, row := range at.Rows[at.FrameStart:at.FrameEnd] {
		if row[0] != nil || row[2] != true {
			if remaining--; remaining == 0 {
				return row[0]
			}
		}
	}
	return nil
}
