package optimize

import (
	"maps"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// keepOnly returns a node that computes nothing but the columns, and has just those.
func keepOnly(node *plan.Node, columns []*expr.Expr) *plan.Node {
	return plan.Select(prune(node, plan.LayoutOf(columns)), columns)
}

// narrow is like prune, but drops the columns that are not needed.
func narrow(node *plan.Node, needed plan.Layout) *plan.Node {
	node = prune(node, needed)
	columns, _ := plan.Split(node.Columns, needed.Has)
	return plan.Select(node, columns)
}

// prune stops computing what is not needed. The result may still have other columns.
func prune(node *plan.Node, needed plan.Layout) *plan.Node {
	op, exprs, defines := node.Op, node.Exprs, node.Defines
	wanted := func(i int) bool { return needed.Has(node.Defines[i]) }
	passes, inputOf := true, narrow
	switch kind := op.(type) {
	case plan.Local, plan.Sliced, plan.Range, plan.Cached:
		return node
	case plan.Scan:
		return plan.New(op, nil, pick(defines, wanted))
	case plan.Show:
		return node.WithInputs(keepOnly(node.Input(), node.Input().Columns))
	case plan.Union:
		return plan.New(op, nil, pick(defines, wanted), plan.Map(node.Inputs, func(input *plan.Node) *plan.Node {
			return keepOnly(input, pick(input.Columns, wanted))
		})...)
	case plan.Project:
		exprs, defines, passes, inputOf = pick(exprs, wanted), pick(defines, wanted), false, prune
	case plan.Aggregate:
		keyOrWanted := func(i int) bool { return i < kind.Keys || wanted(i) }
		exprs, defines, passes = pick(exprs, keyOrWanted), pick(defines, keyOrWanted), false
	case plan.Expand:
		exprs, defines, passes = pick(exprs, func(i int) bool { return wanted(i % len(node.Defines)) }), pick(defines, wanted), false
		if len(defines) == 0 { // one column stays, to count the copies by
			first := func(i int) bool { return i%len(node.Defines) == 0 }
			exprs, defines = pick(node.Exprs, first), pick(node.Defines, first)
		}
	case plan.Window:
		if exprs, defines = pick(exprs, wanted), pick(defines, wanted); len(exprs) == 0 {
			return prune(node.Input(), needed)
		}
	case plan.Filter:
		inputOf = prune
	}
	below := plan.Layout{}
	if passes {
		below = maps.Clone(needed)
	}
	for _, e := range exprs {
		e.Columns(func(column *expr.Expr) { below[column.ID] = 0 })
	}
	return plan.New(op, exprs, defines, plan.Map(node.Inputs, func(input *plan.Node) *plan.Node { return inputOf(input, below) })...)
}

func pick(exprs []*expr.Expr, wanted func(int) bool) []*expr.Expr {
	picked := slices.Grow([]*expr.Expr(nil), len(exprs))
	for i, e := range exprs {
		if wanted(i) {
			picked = append(picked, e)
		}
	}
	return picked
}
