package plan

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
)

// SubqueryKind says what a subquery makes of its rows.
type SubqueryKind uint8

// The kinds of subquery.
const (
	Scalar  SubqueryKind = iota // the one value, or NULL
	Exists                      // whether there is a row
	In                          // whether a row equals the call's last arguments
	Lateral                     // the rows themselves, as a generator's
)

// Subquery is the Option of a call whose value comes from a plan. The call's
// first arguments are the values that the plan takes from the row around it.
//
// Spark turns most subqueries into joins. The engine instead runs Base once and
// indexes it by Keys. For each row around it, it finds the rows that match
// Probes, keeps those that pass Residual, and takes them through Steps.
type Subquery struct {
	Kind  SubqueryKind
	Outer int // how many values it takes

	Base     *Node        // which takes none of them
	Keys     []*expr.Expr // over Base
	Probes   []*expr.Expr // over the values taken
	Residual []*expr.Expr // over both
	Steps    []*Node      // lowest first; each has one input, which stands for the step before

	// NullAs is what IN gives in place of NULL. Spark's joins give true or false
	// there, so the engine answers only where a condition cannot tell. Nil declines.
	NullAs any
}

// Outer stands for a value that a subquery takes; its Option is the value's index.
var Outer = &expr.Function{Name: "outer reference", Unfoldable: true}

// IsOuter reports whether e stands for a value that a subquery takes.
func IsOuter(e *expr.Expr) bool { return e.Function == Outer }

// SubqueryOf returns the subquery that e calls, or nil.
func SubqueryOf(e *expr.Expr) *Subquery {
	s, _ := e.Option.(*Subquery)
	return s
}

// Joined reports whether Spark runs the subquery as a join, which moves the rows around it.
func (s *Subquery) Joined() bool { return s.Outer > 0 || s.Kind == In || s.Kind == Lateral }

// HasSubquery reports whether e or any node under it calls a subquery.
func HasSubquery(e *expr.Expr) bool {
	return e.Any(func(node *expr.Expr) bool { return SubqueryOf(node) != nil })
}

// HasJoinedSubquery is like [HasSubquery], for those that are [Subquery.Joined].
func HasJoinedSubquery(e *expr.Expr) bool {
	return e.Any(func(node *expr.Expr) bool { return SubqueryOf(node) != nil && SubqueryOf(node).Joined() })
}

// HasSubquery reports whether any of n's own expressions has one.
func (n *Node) HasSubquery() bool { return slices.ContainsFunc(n.Exprs, HasSubquery) }

// Given stands for the rows of a subquery's base that match an outer row.
type Given struct{ op }

// Anywhere is like [Node.Any], but looks at all that running n may run: its
// subqueries too, and the plans of caches that are still empty.
func (n *Node) Anywhere(test func(*Node) bool) bool {
	inSubquery := func(e *expr.Expr) bool {
		s := SubqueryOf(e)
		return s != nil && (s.Base.Anywhere(test) || slices.ContainsFunc(s.Steps, func(step *Node) bool { return step.Anywhere(test) }))
	}
	return n.Any(func(node *Node) bool {
		if op, ok := node.Op.(Cached); ok && op.Cache.Result.Load() == nil && op.Cache.Plan.Anywhere(test) {
			return true
		}
		return test(node) || slices.ContainsFunc(node.Exprs, func(e *expr.Expr) bool { return e.Any(inSubquery) })
	})
}
