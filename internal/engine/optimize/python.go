package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

func callsPython(node *plan.Node) bool { return udf.In(node.Exprs...) }

// withPythonSteps moves the calls of scalar Python functions into steps of their
// own, as Spark does last of all. So a function runs on every row that reaches
// the step that calls it, whatever branch of an expression it stands in.
func withPythonSteps(written, optimized *plan.Node) *plan.Node {
	if !optimized.Any(callsPython) {
		return optimized
	}
	if written.Any(func(n *plan.Node) bool {
		return n.HasSubquery() || slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool { return e.Any(isFileName) })
	}) {
		panic(fault.Declined("a Python function in a plan with a subquery or input_file_name"))
	}
	root := collapse(keepOnly(extractAll(optimized), optimized.Columns))
	if plan.Is[plan.Show](root) {
		return root.WithInputs(limitPython(root.Input(), plan.Python{}, true))
	}
	return limitPython(root, plan.Python{}, true)
}

func extractAll(node *plan.Node) *plan.Node {
	checkPython(node)
	node = node.MapInputs(extractAll)
	if join, ok := node.Op.(plan.Join); ok {
		onOneSide := func(call *expr.Expr) bool {
			return plan.LayoutOf(node.Inputs[0].Columns).Covers(call) != plan.LayoutOf(node.Inputs[1].Columns).Covers(call)
		}
		after, on := plan.Split(node.Exprs, func(e *expr.Expr) bool {
			return e.Any(func(part *expr.Expr) bool { return udf.Is(part) && !onOneSide(part) })
		})
		if len(after) > 0 && join.Kind != plan.Inner {
			panic(fault.Declined("a Python function of both sides of this kind of join"))
		}
		joined := plan.Select(extract(node.WithExprs(on)), node.Columns)
		return plan.Select(extract(plan.Where(joined, after...)), node.Columns)
	}
	return plan.Select(extract(node), node.Columns)
}

// checkPython declines a step whose functions might see other rows, or other values, on Spark.
func checkPython(node *plan.Node) {
	if plan.Is[plan.Filter](node) && !node.Deterministic() && node.Input().Any(callsPython) {
		panic(fault.Declined("a nondeterministic filter after a Python function"))
	}
	op, isAggregate := node.Op.(plan.Aggregate)
	for _, e := range node.Exprs {
		e.Any(func(call *expr.Expr) bool {
			switch kind := udf.KindOf(call); {
			case kind.Aggregates() && (!isAggregate || slices.ContainsFunc(node.Exprs[op.Keys:], func(other *expr.Expr) bool {
				return udf.KindOf(other) != kind || other.Filter || other.Distinct
			})):
				panic(fault.Declined("a Python aggregate in a window, or beside another kind"))
			case kind.Scalar() && len(call.Args) == 1 && plan.Is[plan.Project](node) && madeBy(node.Input(), call.Args[0], kind):
				panic(fault.Declined("a Python function of another's result, several steps later"))
			}
			return false
		})
	}
}

// madeBy reports whether projections compute a column by a deterministic function of this kind.
func madeBy(node *plan.Node, column *expr.Expr, kind udf.Kind) bool {
	for ; column.Kind == expr.ColumnKind && plan.Is[plan.Project](node); node = node.Input() {
		column = definitionsOf(node.Defines, node.Exprs).inline(column)
		if udf.KindOf(column) == kind {
			return column.Deterministic()
		}
	}
	return false
}

// mergesWithPython reports whether Spark moves a value into the projection
// above it, however often that uses it, for the sake of a Python function.
func mergesWithPython(upper *plan.Node, value *expr.Expr) bool {
	return udf.In(value) && value.Deterministic() && (cheapPython(value) || value.Any(func(call *expr.Expr) bool {
		return udf.Is(call) && slices.ContainsFunc(upper.Exprs, func(e *expr.Expr) bool {
			return e.Any(func(other *expr.Expr) bool { return udf.KindOf(other) == udf.KindOf(call) })
		})
	}))
}

func cheapPython(e *expr.Expr) bool {
	return cheap(e) || udf.Is(e) && !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !cheapPython(arg) })
}

// extract returns node over steps that compute its calls. It may have gained their columns.
func extract(node *plan.Node) *plan.Node {
	calls := nextCalls(node.Exprs)
	if len(calls) == 0 {
		return node
	}
	columns := plan.Map(calls, func(call *expr.Expr) *expr.Expr {
		return plan.NewColumn(types.Field{Type: call.Type, Nullable: true})
	})
	exprs := node.Exprs
	var early []*expr.Expr
	if plan.Is[plan.Filter](node) && !slices.ContainsFunc(calls, func(call *expr.Expr) bool { return !call.Deterministic() }) {
		// The conditions that need no Python go first, wherever they were written.
		early, exprs = plan.Split(exprs, func(e *expr.Expr) bool { return !udf.In(e) && e.Deterministic() })
	}
	inputs := plan.Map(node.Inputs, func(input *plan.Node) *plan.Node {
		layout := plan.LayoutOf(input.Columns)
		own := func(i int) bool { return layout.Covers(calls[i]) }
		if len(pick(calls, own)) == 0 {
			return input
		}
		return plan.New(plan.Python{}, pick(calls, own), pick(columns, own), plan.Where(input, early...))
	})
	return extract(plan.New(node.Op, plan.Map(exprs, func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(part *expr.Expr) *expr.Expr {
			if i := slices.IndexFunc(calls, part.Equal); i >= 0 {
				return columns[i]
			}
			return nil
		})
	}), node.Defines, inputs...))
}

// nextCalls returns the calls that one worker computes next: those whose
// arguments are ready, of the same kind as the first. An iterator works alone.
func nextCalls(exprs []*expr.Expr) (calls []*expr.Expr) {
	var visit func(e *expr.Expr)
	visit = func(e *expr.Expr) {
		if kind := udf.KindOf(e); kind.Scalar() {
			_, args := udf.Unchain(e)
			switch repeated := slices.ContainsFunc(calls, e.Equal); {
			case repeated && !e.Deterministic(): // it is one value if both are one Column object, which a plan does not show
				panic(fault.Declined("the same call of a nondeterministic Python function twice in a step"))
			case repeated:
				return
			case !udf.In(args...) && (len(calls) == 0 || kind == udf.KindOf(calls[0]) && !kind.Iterates()):
				calls = append(calls, e)
				return
			}
		}
		for _, arg := range e.Args {
			visit(arg)
		}
	}
	for _, e := range exprs {
		visit(e)
	}
	return calls
}

// limitPython tells Python steps of the limit that Spark moves beneath them.
func limitPython(node *plan.Node, above plan.Python, isLast bool) *plan.Node {
	switch op := node.Op.(type) {
	case plan.Limit:
		if op.Count < plan.Unlimited/2 {
			above = plan.Python{Limit: op.Offset + op.Count, Action: isLast}
		}
	case plan.Python:
		node = plan.New(above, node.Exprs, node.Defines, node.Input())
	case plan.Project:
	case plan.Union, plan.Join, plan.Window:
		above.Doubtful, above.Action = true, false
	default:
		above = plan.Python{}
	}
	return node.MapInputs(func(input *plan.Node) *plan.Node { return limitPython(input, above, false) })
}
