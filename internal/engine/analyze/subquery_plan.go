package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

func readsOuter(e *expr.Expr) bool { return e.Any(plan.IsOuter) }

func hostsOuter(n *plan.Node) bool { return slices.ContainsFunc(n.Exprs, readsOuter) }

// decorrelate splits a subquery's plan into the part that is the same for every
// outer row and the steps above it. The results are over the plan's columns.
func decorrelate(kind plan.SubqueryKind, node *plan.Node, results, outer []*expr.Expr) *plan.Subquery {
	s := &plan.Subquery{Kind: kind, Outer: len(outer)}
	node = plan.New(plan.Project{}, results, plan.Map(results, func(e *expr.Expr) *expr.Expr { return plan.ColumnFor(e, "") }), node)
	if !node.Any(hostsOuter) {
		s.Base = node
		return s
	}
	for slices.ContainsFunc(node.Inputs, func(input *plan.Node) bool { return input.Any(hostsOuter) }) {
		if len(node.Inputs) > 1 {
			panic(oddShape())
		}
		s.Steps, node = append(s.Steps, node), node.Input()
	}
	slices.Reverse(s.Steps)

	correlated, local := plan.Split(slices.Concat(plan.Map(node.Exprs, plan.Conjuncts)...), readsOuter)
	switch join, isJoin := node.Op.(plan.Join); {
	case isJoin && join.Kind == plan.Inner:
		s.Base = plan.New(join, local, nil, node.Inputs...)
	case plan.Is[plan.Filter](node):
		s.Base = plan.Where(node.Input(), local...)
	default:
		s.Base, s.Steps, correlated = node.Input(), slices.Insert(s.Steps, 0, node), nil
	}
	for _, condition := range correlated {
		addCondition(s, condition)
	}
	checkSteps(s, outer)
	prune(s)
	return s
}

// addCondition makes a key of an equality between the inner row and the outer one.
func addCondition(s *plan.Subquery, condition *expr.Expr) {
	for i, key := range condition.Args {
		if condition.Is("=") && !readsOuter(key) && (plan.Layout{}).Covers(condition.Args[1-i]) {
			s.Keys, s.Probes = append(s.Keys, key), append(s.Probes, condition.Args[1-i])
			return
		}
	}
	s.Residual = append(s.Residual, condition)
}

func oddShape() *fault.Decline { return fault.Declined("a correlated subquery of this shape") }

// checkSteps declines the shapes that Spark rejects, or may answer in a way of its own.
func checkSteps(s *plan.Subquery, outer []*expr.Expr) {
	// Spark fails on a subquery inside a correlated condition.
	if slices.ContainsFunc(slices.Concat(s.Keys, s.Probes, s.Residual), plan.HasSubquery) {
		panic(oddShape())
	}
	aggregated, total := false, false // total: an aggregation gives a row even for no input
	for _, step := range s.Steps {
		var fine bool
		switch op := step.Op.(type) {
		case plan.Project:
			fine = !hostsOuter(step) || !aggregated && !step.HasSubquery()
		case plan.Filter:
			fine = !total && (!hostsOuter(step) || !step.HasSubquery())
		case plan.Sort:
			fine = !total && !hostsOuter(step)
		case plan.Limit:
			fine = !total && op.Offset == 0 && op.Count > 0 && pairsColumns(s, outer)
		case plan.Generate:
			fine = s.Kind == plan.Lateral && !aggregated && (!hostsOuter(step) || len(step.Input().Columns) == 0)
		case plan.Aggregate:
			fine = !total && !hostsOuter(step) && (op.Keys > 0 || s.Kind == plan.Scalar || s.Kind == plan.Lateral)
			aggregated, total = true, op.Keys == 0
		}
		if !fine {
			panic(oddShape())
		}
	}
}

// pairsColumns reports whether a subquery is correlated only by equalities, each between two
// columns of its own. Spark applies a LIMIT to the wrong groups of rows otherwise.
func pairsColumns(s *plan.Subquery, outer []*expr.Expr) bool {
	return len(s.Keys) == len(outer) && len(plan.LayoutOf(s.Keys)) == len(outer) && len(plan.LayoutOf(outer)) == len(outer) &&
		!slices.ContainsFunc(slices.Concat(s.Keys, outer), func(e *expr.Expr) bool { return e.Kind != expr.ColumnKind }) &&
		!slices.ContainsFunc(s.Probes, func(e *expr.Expr) bool { return !plan.IsOuter(e) })
}

// prune drops the projected values and the columns of Base that nothing above reads.
func prune(s *plan.Subquery) {
	needed := plan.LayoutOf(s.Steps[len(s.Steps)-1].Columns)
	note := func(exprs []*expr.Expr) {
		for _, e := range exprs {
			e.Columns(func(column *expr.Expr) { needed[column.ID] = 0 })
		}
	}
	for i, step := range slices.Backward(s.Steps) {
		if plan.Is[plan.Project](step) {
			var exprs, defines []*expr.Expr
			for j, column := range step.Defines {
				if needed.Has(column) {
					exprs, defines = append(exprs, step.Exprs[j]), append(defines, column)
				}
			}
			s.Steps[i] = plan.New(step.Op, exprs, defines, step.Inputs...)
		}
		note(s.Steps[i].Exprs)
	}
	note(slices.Concat(s.Keys, s.Residual))
	columns, _ := plan.Split(s.Base.Columns, needed.Has)
	s.Base = plan.Select(s.Base, columns)
}
