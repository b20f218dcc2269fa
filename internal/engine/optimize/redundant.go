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
	keys, calls := node.Exprs[:op.Keys], node.Exprs[op.Keys:]
	lower := node.Input()
	if plan.Is[plan.Project](lower) && lower.Deterministic() {
		lower = lower.Input()
	}
	inner, _ := lower.Op.(plan.Aggregate)
	sensitive := slices.ContainsFunc(calls, func(call *expr.Expr) bool { return !call.Distinct && !slices.ContainsFunc(duplicateBlind, call.Is) })
	if inner.Keys > 0 && inner.Keys == len(lower.Exprs) && !sensitive {
		input := merge(plan.New(plan.Project{}, lower.Exprs, lower.Defines, lower.Input()))
		if lower != node.Input() {
			input = merge(node.Input().WithInputs(input))
		}
		return merge(node.WithInputs(input))
	}
	if len(calls) == 0 && len(keys) > 0 && distinctBy(node.Input(), keys) {
		return merge(plan.New(plan.Project{}, keys, node.Defines, node.Input()))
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
		return op.Kind.LeftOnly() && distinctBy(node.Inputs[0], values)
	case plan.Filter, plan.Sort, plan.Limit, plan.Repartition, plan.Window:
		return distinctBy(node.Input(), values)
	}
	return false
}
