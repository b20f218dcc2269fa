package plan

import "github.com/sparkproof/sparkproof/internal/engine/expr"

// Key is a join's condition that equates a value of each side.
type Key struct {
	Sides    [2]*expr.Expr
	NullSafe bool
}

// Keys splits a join's conditions into its keys and the rest.
func Keys(join *Node) (keys []Key, rest []*expr.Expr) {
	left, right := LayoutOf(join.Inputs[0].Columns), LayoutOf(join.Inputs[1].Columns)
	_, rest = Split(join.Exprs, func(condition *expr.Expr) bool {
		nullSafe := condition.Is("<=>")
		if !nullSafe && !condition.Is("=") {
			return false
		}
		for i, l := range condition.Args {
			// Spark takes a constant as a key only under <=>.
			if r := condition.Args[1-i]; left.Covers(l) && right.Covers(r) && (nullSafe || !left.Covers(r) && !right.Covers(l)) {
				keys = append(keys, Key{[2]*expr.Expr{l, r}, nullSafe})
				return true
			}
		}
		return false
	})
	return keys, rest
}
