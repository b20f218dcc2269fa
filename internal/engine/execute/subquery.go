package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The engine does not plan subqueries as Spark does, so it cannot tell which
// rows Spark computes. It computes at least those, and declines on any error.

// maxComparisons bounds the rows that one subquery looks at without the help of an index.
const maxComparisons = 100_000_000

// subquery is a [plan.Subquery] whose base has run.
type subquery struct {
	*plan.Subquery
	x        *executor
	outer    []*expr.Expr           // a column for each outer value
	index    map[string][]types.Row // by Keys
	probe    func(outer types.Row) types.Row
	residual func(row types.Row) bool // over the base's columns and then the outer values
	answers  map[string]any           // by the outer values
	work     int                      // rows compared so far
	kept     int                      // rows behind the answers
}

// eachSubquery calls visit with each call of a subquery in a node's own expressions.
func eachSubquery(node *plan.Node, visit func(*expr.Expr, *plan.Subquery)) {
	for _, e := range node.Exprs {
		e.Any(func(call *expr.Expr) bool {
			if s := plan.SubqueryOf(call); s != nil {
				visit(call, s)
			}
			return false
		})
	}
}

// joinSubqueries returns a step's input as Spark's joins with its subqueries
// leave it: in an order that is not known, with each of them computed for every row.
func (x *executor) joinSubqueries(node *plan.Node, in *table) *table {
	eachSubquery(node, func(call *expr.Expr, s *plan.Subquery) {
		if !s.Joined() {
			// Spark inlines a subquery without FROM, and may then fold the step into inline data.
			if plan.Is[plan.Local](node.Input()) && !s.Base.Any(func(n *plan.Node) bool { return !plan.Is[plan.Project](n) && !plan.Is[plan.Range](n) }) {
				in = unordered(in)
			}
			return
		}
		in = unordered(eager(in))
		evaluate := x.compiler(in.columns).Compile(call)
		for _, row := range in.Rows() {
			x.tick()
			evaluate(row)
		}
	})
	return in
}

func unordered(in *table) *table {
	out := in.with(in.Partitions)
	out.Ordered, out.Placed, out.Promised, out.spread, out.origin = false, false, false, spread{doubtful: true}, obscure
	return out
}

// start runs a subquery's base, once. Spark does that even if no row needs it.
func (x *executor) start(call *expr.Expr) *subquery {
	planned := plan.SubqueryOf(call)
	if s := x.subqueries[planned]; s != nil {
		return s
	}
	s := &subquery{Subquery: planned, x: x, index: map[string][]types.Row{}, answers: map[string]any{}}
	outer := plan.Map(call.Args[:s.Outer], func(e *expr.Expr) *expr.Expr { return plan.ColumnFor(e, "") })
	s.outer = outer
	s.probe = x.compiler(outer).Row(bind(s.Probes, outer))
	s.residual = allTrue(x.compiler(slices.Concat(s.Base.Columns, outer)).All(bind(s.Residual, outer)))
	keys := x.compiler(s.Base.Columns).Row(s.Keys)
	var order []string
	for _, row := range x.inner(s.Base, nil) {
		x.tick()
		key := types.Key(keys(row)...)
		if s.index[key] == nil {
			order = append(order, key)
		}
		s.index[key] = append(s.index[key], row)
	}
	// Spark takes every group through the steps, wanted or not, and an empty one too.
	if slices.ContainsFunc(s.Steps, computes) {
		s.finish(nil, make(types.Row, s.Outer))
		for _, key := range order {
			s.finish(s.index[key], make(types.Row, s.Outer))
		}
	}
	if x.subqueries == nil {
		x.subqueries = map[*plan.Subquery]*subquery{}
	}
	if x.subqueries[planned] = s; !s.Joined() {
		s.answer(nil)
	}
	return s
}

func computes(step *plan.Node) bool {
	return slices.ContainsFunc(step.Exprs, func(e *expr.Expr) bool { return e.Kind == expr.CallKind })
}

// inner runs a part of a subquery. The rows are those of its [plan.Given], if it has one.
func (x *executor) inner(node *plan.Node, given []types.Row) []types.Row {
	root, before := x.root, x.given
	defer func() { x.root, x.given = root, before }()
	x.root, x.given = nil, given
	t := x.run(node)
	if t.failure != nil {
		panic(declineFailure())
	}
	return t.Rows()
}

// bind puts values in place of the outer references.
func bind(exprs, values []*expr.Expr) []*expr.Expr {
	return plan.Map(exprs, func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(node *expr.Expr) *expr.Expr {
			if plan.IsOuter(node) {
				return values[node.Option.(int)]
			}
			return nil
		})
	})
}

// finish takes the rows that match some outer values through the steps.
func (s *subquery) finish(rows []types.Row, outer types.Row) []types.Row {
	if len(s.Steps) == 0 {
		return rows
	}
	literals := make([]*expr.Expr, len(outer))
	for i, value := range outer {
		literals[i] = expr.Literal(value, s.outer[i].Type)
	}
	node := plan.New(plan.Given{}, nil, s.Base.Columns)
	for _, step := range s.Steps {
		node = plan.New(step.Op, bind(step.Exprs, literals), step.Defines, node)
	}
	return s.x.inner(node, rows)
}

func (s *subquery) matches(outer types.Row) (rows []types.Row) {
	probe := s.probe(outer)
	if slices.Contains(probe, nil) {
		return nil
	}
	// The first match settles an EXISTS that has only projections left to do.
	settled := s.Kind == plan.Exists && !slices.ContainsFunc(s.Steps, func(step *plan.Node) bool { return !plan.Is[plan.Project](step) })
	var both types.Row
	for _, row := range s.index[types.Key(probe...)] {
		s.count()
		if both = append(append(both[:0], row...), outer...); s.residual(both) {
			if rows = append(rows, row); settled {
				break
			}
		}
	}
	return rows
}

func (s *subquery) count() {
	if s.x.tick(); s.work >= maxComparisons {
		panic(fault.Declined("a subquery that compares more than %d rows", maxComparisons))
	}
	s.work++
}

// answer returns the subquery's value for some outer values; for IN, its candidates.
func (s *subquery) answer(outer types.Row) any {
	key := types.ExactKey(outer...)
	value, known := s.answers[key]
	if known {
		return value
	}
	rows := s.finish(s.matches(outer), outer)
	switch {
	case s.Kind == plan.Exists:
		value = len(rows) > 0
	case s.Kind == plan.Scalar && len(rows) > 1:
		panic(fault.Declined("a scalar subquery that gives more than one row"))
	case s.Kind == plan.Scalar && len(rows) == 1:
		value = rows[0][0]
	case s.Kind == plan.In:
		value = newCandidates(rows)
	case s.Kind == plan.Lateral:
		value = plan.Map(rows, func(row types.Row) any { return row })
	}
	s.kept += len(rows)
	checkSize(s.kept, 1)
	s.answers[key] = value
	return value
}

// candidates are the rows of IN's subquery.
type candidates struct {
	all, partial []types.Row // partial ones have a NULL
	whole        map[string]bool
}

func newCandidates(rows []types.Row) *candidates {
	c := &candidates{all: rows, whole: map[string]bool{}}
	for _, row := range rows {
		if slices.Contains(row, nil) {
			c.partial = append(c.partial, row)
		} else {
			c.whole[types.Key(row...)] = true
		}
	}
	return c
}

func (s *subquery) contains(c *candidates, tested types.Row) any {
	switch {
	case c.whole[types.Key(tested...)]:
		return true
	case s.NullAs == false:
		return false
	}
	doubtful := c.partial
	if slices.Contains(tested, nil) {
		doubtful = c.all
	}
	mayEqual := func(a, b any) bool { return a == nil || b == nil || types.Compare(a, b) == 0 }
	unknown := slices.ContainsFunc(doubtful, func(row types.Row) bool {
		s.count()
		return slices.EqualFunc(row, tested, mayEqual)
	})
	if unknown && s.NullAs == nil {
		panic(fault.Declined("IN with a subquery, where it is NULL outside a condition"))
	}
	return unknown
}

// compileSubquery is the executor's [expr.Compiler.Subquery].
func (x *executor) compileSubquery(call *expr.Expr, c *expr.Compiler) expr.Evaluator {
	s, args := x.start(call), c.Row(call.Args)
	return func(row types.Row) any {
		values := args(row)
		answer := s.answer(values[:s.Outer])
		if s.Kind == plan.In {
			return s.contains(answer.(*candidates), values[s.Outer:])
		}
		return answer
	}
}
