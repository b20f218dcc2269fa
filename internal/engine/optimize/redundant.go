package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// duplicateBlind are the aggregates that give the same for a repeated row as for one.
var duplicateBlind = []string{"min", "max", "first", "last", "bit_and", "bit_or", "collect_set", "bool_and", "bool_or"}

// mergeAggregate drops a removal of duplicates that is not needed, and with it a shuffle.
func mergeAggregate(node *plan.Node, op plan.Aggregate) *plan.Node {
	calls, lower := node.Exprs[op.Keys:], node.Input()
	if plan.Is[plan.Project](lower) && lower.Deterministic() {
		lower = lower.Input()
	}
	inner, _ := lower.Op.(plan.Aggregate)
	sensitive := slices.ContainsFunc(calls, func(call *expr.Expr) bool { return !call.Distinct && !slices.ContainsFunc(duplicateBlind, call.Is) })
	if !sensitive {
		if input := withoutPadding(node.Input()); input != nil {
			return merge(node.WithInputs(input))
		}
	}
	if inner.Keys > 0 && inner.Keys == len(lower.Exprs) && !sensitive {
		input := merge(plan.New(plan.Project{}, lower.Exprs, lower.Defines, lower.Input()))
		if lower != node.Input() {
			input = merge(node.Input().WithInputs(input))
		}
		return merge(node.WithInputs(input))
	}
	return node
}

// dropDistincts drops each removal of duplicates from rows that have none. Spark
// does not see one as such once it has merged a computed column from above into it.
func dropDistincts(node *plan.Node, computedAbove bool) *plan.Node {
	computes := plan.Is[plan.Project](node) && slices.ContainsFunc(node.Exprs, func(e *expr.Expr) bool { return e.Kind != expr.ColumnKind && !e.Foldable() })
	node = node.MapInputs(func(input *plan.Node) *plan.Node { return dropDistincts(input, computes) })
	if op, _ := node.Op.(plan.Aggregate); op.Keys > 0 && op.Keys == len(node.Exprs) && !computedAbove && distinctBy(node.Input(), node.Exprs) {
		return plan.New(plan.Project{}, node.Exprs, node.Defines, node.Input())
	}
	return node
}

// withoutPadding returns a projection of an outer join straight over the side
// whose rows the join keeps, if it reads no other; and otherwise nil.
func withoutPadding(project *plan.Node) *plan.Node {
	if !plan.Is[plan.Project](project) || !project.Deterministic() {
		return nil
	}
	join, _ := project.Input().Op.(plan.Join)
	side, isOuter := keptSides[join.Kind]
	if !isOuter {
		return nil
	}
	kept := project.Input().Inputs[side]
	if _, others := plan.Split(project.Exprs, plan.LayoutOf(kept.Columns).Covers); len(others) > 0 {
		return nil
	}
	return merge(project.WithInputs(kept))
}

var keptSides = map[plan.JoinKind]int{plan.LeftOuter: 0, plan.RightOuter: 1}

// matchesOnce reports whether Spark knows that a row matches at most one of a join's given side.
func matchesOnce(join *plan.Node, side int) bool {
	keys, _ := plan.Keys(join)
	keys = slices.DeleteFunc(keys, func(key plan.Key) bool { return key.NullSafe })
	return distinctBy(join.Inputs[side], plan.Map(keys, func(key plan.Key) *expr.Expr { return key.Sides[side] }))
}

// anyOneRow returns the input of a LIMIT 1 without a removal of duplicates, which cannot matter to it.
func anyOneRow(node *plan.Node) *plan.Node {
	if plan.Is[plan.Project](node) && plan.Is[plan.Aggregate](node.Input()) {
		return merge(node.WithInputs(anyOneRow(node.Input())))
	}
	if op, _ := node.Op.(plan.Aggregate); op.Keys > 0 && op.Keys == len(node.Exprs) {
		return merge(plan.New(plan.Project{}, node.Exprs, node.Defines, withoutSorts(node.Input(), true)))
	}
	return node
}

// distinctBy reports whether Spark knows that no two of a step's rows agree on all the values.
func distinctBy(node *plan.Node, values []*expr.Expr) bool {
	switch op := node.Op.(type) {
	case plan.Aggregate:
		return op.Keys > 0 && !slices.ContainsFunc(node.Defines[:op.Keys], func(key *expr.Expr) bool { return !slices.ContainsFunc(values, key.Equal) })
	case plan.Project:
		return distinctBy(node.Input(), slices.DeleteFunc(plan.Map(values, definitionsOf(node.Defines, node.Exprs).inline), func(e *expr.Expr) bool {
			return e.Kind != expr.ColumnKind
		}))
	case plan.Join:
		for side, keepsOther := range []bool{op.Kind.KeepsRight(), op.Kind.KeepsLeft()} {
			if op.Kind.LeftOnly() && side == 0 || !op.Kind.LeftOnly() && !keepsOther && matchesOnce(node, 1-side) {
				if own, _ := plan.Split(values, plan.LayoutOf(node.Inputs[side].Columns).Covers); distinctBy(node.Inputs[side], own) {
					return true
				}
			}
		}
	case plan.Filter, plan.Sort, plan.Limit, plan.Repartition, plan.Window:
		return distinctBy(node.Input(), values)
	}
	return false
}
