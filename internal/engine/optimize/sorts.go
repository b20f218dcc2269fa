package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// orderFree are the aggregates for which Spark drops a sort, unless they sum floats.
var orderFree = map[string]bool{
	"min": true, "max": true, "count": true, "bit_and": true, "bit_or": true, "bit_xor": true,
	"sum": false, "avg": false, "stddev": false, "stddev_samp": false, "stddev_pop": false,
	"variance": false, "var_samp": false, "var_pop": false, "skewness": false, "kurtosis": false,
}

// dropSorts removes the sorts whose order a later step does not keep.
func dropSorts(node *plan.Node) *plan.Node {
	node = node.MapInputs(dropSorts)
	switch op := node.Op.(type) {
	case plan.Sort:
		input := withoutSorts(node.Input(), op.Global)
		varies := func(i int) bool { return !node.Exprs[i].Foldable() }
		keys, directions := pick(node.Exprs, varies), []expr.Direction(nil)
		for i, d := range op.Directions {
			if varies(i) {
				directions = append(directions, d)
			}
		}
		if len(keys) == 0 {
			return node.Input()
		}
		if len(keys) == len(node.Exprs) {
			return node.WithInputs(input)
		}
		return plan.New(plan.Sort{Global: op.Global, Directions: directions}, keys, nil, input)
	case plan.Aggregate:
		if slices.ContainsFunc(node.Exprs[op.Keys:], func(call *expr.Expr) bool {
			evenFloats, free := orderFree[call.Function.Name]
			return !free || !evenFloats && call.Args[0].Type.IsFloating()
		}) {
			return node
		}
	case plan.Join:
	default:
		return node
	}
	return node.MapInputs(func(input *plan.Node) *plan.Node { return withoutSorts(input, true) })
}

func withoutSorts(node *plan.Node, global bool) *plan.Node {
	switch op := node.Op.(type) {
	case plan.Sort:
		if global || !op.Global {
			return withoutSorts(node.Input(), global)
		}
	case plan.Project, plan.Filter, plan.Repartition:
		if node.Deterministic() {
			return node.WithInputs(withoutSorts(node.Input(), global || plan.Is[plan.Repartition](node)))
		}
	}
	return node
}
