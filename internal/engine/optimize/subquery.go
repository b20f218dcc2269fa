package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// optimizeSubqueries optimizes the plans inside expressions. Calls that shared a subquery still do.
func (o *optimizer) optimizeSubqueries(node *plan.Node) *plan.Node {
	node = node.MapInputs(o.optimizeSubqueries)
	return node.WithExprs(plan.Map(node.Exprs, o.inExpression))
}

func (o *optimizer) inExpression(e *expr.Expr) *expr.Expr {
	e = e.MapArgs(o.inExpression)
	s := plan.SubqueryOf(e)
	if s == nil {
		return e
	}
	if o.subqueries[s] == nil {
		optimized := *s
		optimized.Base = optimize(s.Base, o.Query, o.subqueries)
		optimized.Keys, optimized.Residual = plan.Map(s.Keys, o.inExpression), plan.Map(s.Residual, o.inExpression)
		optimized.Probes, optimized.Steps = plan.Map(s.Probes, o.inExpression), slices.Clone(s.Steps)
		for i, step := range s.Steps {
			optimized.Steps[i] = step.WithExprs(plan.Map(step.Exprs, o.inExpression))
		}
		o.subqueries[s] = &optimized
	}
	call := *e
	call.Option = o.subqueries[s]
	return &call
}
