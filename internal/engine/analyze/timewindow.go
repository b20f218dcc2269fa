package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// timeWindowing turns the function window, if keys or items call it, into a
// column of the input, which then has a row for each window that holds a row's time.
func (a *Analyzer) timeWindowing(input *plan.Node, keys []*expr.Expr, items []item) (*plan.Node, []*expr.Expr, []item) {
	var call, column *expr.Expr
	replace := func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(node *expr.Expr) *expr.Expr {
			switch {
			case !node.Is("window"):
				return nil
			case call == nil:
				call, column = node, plan.ColumnFor(node, "window")
			case !node.Equal(call):
				panic(fault.Declined("two different time windows in one step"))
			}
			return column
		})
	}
	keys = plan.Map(keys, replace)
	items = plan.Map(items, func(i item) item { return item{replace(i.value), i.columns} })
	if call == nil {
		return input, keys, items
	}
	at, window := call.Args[0], call.Option.(functions.TimeWindow)
	plain("a time window", at)
	if at.Any(func(e *expr.Expr) bool { return e.Kind == expr.VariableKind }) {
		panic(fault.Declined("a time window and a lambda together"))
	}
	input = plan.Where(input, a.call("isnotnull", at))
	var projections []*expr.Expr
	for n := range int(window.Overlap()) {
		projections = append(append(projections, functions.NthWindow(call, n)), input.Columns...)
	}
	var op plan.Operator = plan.Expand{}
	if window.Overlap() == 1 {
		op = plan.Project{}
	}
	input = plan.New(op, projections, slices.Concat([]*expr.Expr{column}, input.Columns), input)
	if window.Length%window.Slide != 0 { // then the earliest window may end too soon
		input = plan.Where(input, a.call("<", at, functions.Field(a.settings, column, 1)))
	}
	return input, keys, items
}
