package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func isFileName(e *expr.Expr) bool { return e.Is("input_file_name") }

// withFileNames turns input_file_name into a column of the scan. Spark asks
// which file the task has open, which is the row's only straight after a scan.
func withFileNames(node *plan.Node) *plan.Node {
	node = node.MapInputs(withFileNames)
	if !slices.ContainsFunc(node.Exprs, func(e *expr.Expr) bool { return e.Any(isFileName) }) {
		return node
	}
	if len(node.Inputs) != 1 || !plan.Is[plan.Project](node) && !plan.Is[plan.Filter](node) && !plan.Is[plan.Aggregate](node) {
		panic(fault.Declined("input_file_name in this kind of step"))
	}
	input, name := node.Input(), expr.Literal("", types.String)
	if input.Any(plan.Is[plan.Scan]) || input.Any(plan.Is[plan.Cached]) {
		input, name = exposeFileName(input)
	}
	exprs := plan.Map(node.Exprs, func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(e *expr.Expr) *expr.Expr {
			if isFileName(e) {
				return name
			}
			return nil
		})
	})
	return plan.Select(plan.New(node.Op, exprs, node.Defines, input), node.Columns)
}

// exposeFileName returns a plan that also has the column of its scan's file names.
func exposeFileName(node *plan.Node) (_ *plan.Node, name *expr.Expr) {
	including := func(list []*expr.Expr) []*expr.Expr {
		if slices.ContainsFunc(node.Defines, name.Equal) {
			return list
		}
		return append(slices.Clip(list), name)
	}
	var input *plan.Node
	switch op := node.Op.(type) {
	case plan.Scan:
		name = op.Source.FileName()
		return plan.New(op, nil, including(node.Defines)), name
	case plan.Filter:
		input, name = exposeFileName(node.Input())
		return node.WithInputs(input), name
	case plan.Project:
		input, name = exposeFileName(node.Input())
		return plan.New(op, including(node.Exprs), including(node.Defines), input), name
	}
	panic(fault.Declined("input_file_name, after more than filters and projections"))
}
