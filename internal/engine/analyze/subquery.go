package analyze

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// correlation collects what a subquery takes from the step around it. Spark looks no further out.
type correlation struct {
	frame  *Frame
	values []*expr.Expr // one for each mention
}

// outerText begins an outer reference in a generated name, which is near to Spark's but must not be seen.
const outerText = "outer("

// outerValue resolves a name in the step around a subquery, or returns nil.
func (a *Analyzer) outerValue(parts []string) *expr.Expr {
	if a.outer == nil {
		return nil
	}
	e := a.outer.frame.lookup(a.settings, parts)
	if e == nil {
		return nil
	}
	a.outer.values = append(a.outer.values, e)
	return &expr.Expr{
		Kind: expr.CallKind, Function: plan.Outer, Option: len(a.outer.values) - 1, Type: e.Type, Nullable: e.Nullable,
		Name: e.Name, Named: true, Metadata: e.Metadata,
		Text: func() string { return outerText + e.Name + ")" },
	}
}

// withSubqueries resolves a step whose expressions name other frames by plan id.
func (a *Analyzer) withSubqueries(with *pb.WithRelations) *Frame {
	defer a.restore(a.surroundings)
	references := map[int64]*pb.Relation{}
	maps.Copy(references, a.references)
	for _, reference := range with.GetReferences() {
		references[reference.GetCommon().GetPlanId()] = reference
	}
	a.references = references
	return a.Relation(with.GetRoot())
}

// correlated resolves a relation that may take values from a frame, and returns those too.
func (a *Analyzer) correlated(relation *pb.Relation, outer *Frame, inText bool) (*Frame, []*expr.Expr) {
	defer a.restore(a.surroundings)
	// What a plan id resolves to in here may hold references that mean nothing outside.
	defer func(known map[int64]resolved) { a.byID = known }(a.byID)
	a.outer, a.inText, a.byID = &correlation{frame: outer}, inText, map[int64]resolved{}
	frame := orDecline("a subquery", func() *Frame { return a.Relation(relation) })
	if frame.Node.Any(func(n *plan.Node) bool { return !n.Deterministic() }) {
		panic(fault.Declined("a nondeterministic subquery"))
	}
	return frame, a.outer.values
}

var (
	subqueryValue = &expr.Function{Name: "subquery", Unfoldable: true, Compile: compileSubquery, Null: asBound}
	subqueryRows  = map[bool]*expr.Function{ // by whether a row without any is kept
		false: {Name: "lateral subquery", Generator: expr.Rows, Compile: compileSubquery, Null: asBound},
		true:  {Name: "lateral subquery", Generator: expr.OuterRows, Compile: compileSubquery, Null: asBound},
	}
)

func compileSubquery(call *expr.Expr, c *expr.Compiler) expr.Evaluator { return c.Subquery(call, c) }

func asBound(call *expr.Expr) bool {
	return call.Nullable || plan.SubqueryOf(call).Kind == plan.In && slices.ContainsFunc(call.Args[plan.SubqueryOf(call).Outer:], func(e *expr.Expr) bool { return e.Nullable })
}

func (s *scope) subquery(message *pb.SubqueryExpression) *expr.Expr {
	relation, inText := s.tree.Subquery(message), true
	if relation == nil {
		relation, inText = s.references[message.GetPlanId()], false
	}
	frame, outer := s.correlated(relation, s.frame, inText)
	call := &expr.Expr{Kind: expr.CallKind, Function: subqueryValue, Settings: s.settings, Args: outer, Type: types.Boolean}
	columns := frame.Node.Columns
	named := func(name string) string {
		if len(outer) > 1 || len(outer) == 1 && outer[0].Kind != expr.ColumnKind {
			panic(fault.Declined("a column named after a correlated subquery"))
		}
		return name + "(" + strings.Join(plan.Map(outer, functions.Text), ", ") + ")"
	}
	switch kind := message.GetSubqueryType(); {
	case kind == pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR && len(columns) == 1:
		call.Option, call.Type, call.Nullable = decorrelate(plan.Scalar, frame.Node, columns, outer), columns[0].Type, true
		call.Text = func() string { return named("scalarsubquery") }
	case kind == pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS:
		call.Option, call.Text = decorrelate(plan.Exists, frame.Node, nil, outer), func() string { return named("exists") }
	case kind == pb.SubqueryExpression_SUBQUERY_TYPE_IN && len(columns) == len(message.GetInSubqueryValues()) && len(columns) > 0:
		values := s.values(message.GetInSubqueryValues()...)
		tested, candidates := s.comparable(values, columns)
		call.Option, call.Args = decorrelate(plan.In, frame.Node, candidates, outer), slices.Concat(outer, tested)
		call.Nullable = slices.ContainsFunc(slices.Concat(tested, candidates), func(e *expr.Expr) bool { return e.Nullable })
		call.Text = func() string {
			if len(values) > 1 || !values[0].Type.Same(columns[0].Type) {
				panic(fault.Declined("a column named after IN with a subquery"))
			}
			return "(" + functions.Text(values[0]) + " IN (" + named("listquery") + "))"
		}
	default:
		panic(fault.Declined("a subquery of an odd kind or width"))
	}
	allowed := s.hosting || s.joining && len(outer) == 0 && s.sides.onOneSide(call) || !plan.SubqueryOf(call).Joined()
	if !allowed || len(s.variables) > 0 || !call.Deterministic() || call.Any(plan.IsOuter) || call.Any(isLateral) || call.Any(isWindow) {
		panic(fault.Declined("a subquery in this place"))
	}
	// Spark fails on some of these, as when it moves the select list into the union's inputs.
	if len(outer) > 0 && (!s.searchBelow && s.frame.Node.Any(plan.Is[plan.Union]) || s.frame.Node.Any(isLateralJoin)) {
		panic(fault.Declined("a correlated subquery over a lateral join, or in a select list over a union"))
	}
	return call
}

func isLateralJoin(n *plan.Node) bool {
	return plan.Is[plan.Generate](n) && plan.SubqueryOf(n.Exprs[0]) != nil
}

func (p pairing) onOneSide(e *expr.Expr) bool {
	return plan.LayoutOf(p.left.Node.Columns).Covers(e) || plan.LayoutOf(p.right.Node.Columns).Covers(e)
}

// comparable casts the two sides of IN, pair by pair, to the types that hold both.
func (a *Analyzer) comparable(left, right []*expr.Expr) (_, _ []*expr.Expr) {
	left, right = slices.Clone(left), slices.Clone(right)
	for i := range left {
		common := functions.CommonType(a.settings.ANSI, left[i].Type, right[i].Type)
		if common == nil || !common.IsAtomic() {
			panic(fault.Declined("IN between %s and a subquery of %s", left[i].Type.Name(), right[i].Type.Name()))
		}
		left[i], right[i] = functions.Coerce(a.settings, left[i], common), functions.Coerce(a.settings, right[i], common)
	}
	return left, right
}

func isCorrelated(e *expr.Expr) bool {
	subquery := plan.SubqueryOf(e)
	return subquery != nil && subquery.Outer > 0
}

// checkHosts declines a select list that has a subquery or a lateral alias where Spark may not allow it.
func checkHosts(g *grouping) {
	var outside func(e *expr.Expr) bool
	outside = func(e *expr.Expr) bool {
		return isCorrelated(e) || !e.IsAggregate() && slices.ContainsFunc(e.Args, outside)
	}
	if slices.ContainsFunc(valuesOf(g.items), outside) || slices.ContainsFunc(g.keys, plan.HasSubquery) ||
		slices.ContainsFunc(valuesOf(g.items), readsOuter) ||
		g.sets != nil && slices.ContainsFunc(g.items, usesLateral) {
		panic(fault.Declined("a subquery, outer reference or lateral alias in this part of an aggregation"))
	}
}

// failing tells each IN in the condition of a filter or CASE that it need not tell NULL from a failed test.
func failing(condition *expr.Expr) *expr.Expr {
	nullAs := func(in *expr.Expr, value bool) *expr.Expr {
		subquery := plan.SubqueryOf(in)
		if subquery == nil || subquery.Kind != plan.In {
			return in
		}
		changed, call := *subquery, *in
		changed.NullAs, call.Option = value, &changed
		return &call
	}
	switch {
	case condition.Is("and"), condition.Is("or"):
		return condition.MapArgs(failing)
	case condition.Is("not"):
		return condition.MapArgs(func(arg *expr.Expr) *expr.Expr { return nullAs(arg, true) })
	}
	return nullAs(condition, false)
}

// lateralJoin gives each left row the rows of a subquery that may read it.
func (a *Analyzer) lateralJoin(join *pb.LateralJoin) *Frame {
	left := a.Relation(join.GetLeft())
	right, outer := a.correlated(join.GetRight(), left, a.inText)
	kind, known := joinKinds[join.GetJoinType()]
	switch {
	case !known || kind != plan.Inner && kind != plan.LeftOuter:
		panic(fault.Declined("this kind of lateral join"))
	case kind == plan.LeftOuter && join.GetJoinCondition() != nil && !join.GetJoinCondition().GetLiteral().GetBoolean():
		panic(fault.Declined("a left lateral join with a condition"))
	case len(outer) > 0 && left.Node.Any(plan.Is[plan.Union]):
		panic(fault.Declined("a lateral join over a union"))
	case slices.ContainsFunc(right.fields, func(f field) bool { return strings.Contains(f.Name, outerText) }):
		panic(fault.Declined("a column named after an outer reference"))
	}
	made := renamed(&expr.Expr{
		Kind: expr.CallKind, Function: subqueryRows[kind == plan.LeftOuter], Settings: a.settings, Args: outer, Type: right.Node.Schema(),
		Option: decorrelate(plan.Lateral, right.Node, right.Node.Columns, outer),
	})
	frame := left.then(computing(supplying(left.Node, made.value), append(plan.Map(left.Node.Columns, kept), made)))
	for i, f := range right.fields {
		frame.fields[len(left.fields)+i].table = f.table
	}
	if kind == plan.LeftOuter || join.GetJoinCondition() == nil {
		return frame
	}
	on := orDecline("a lateral join", func() *expr.Expr { return a.over(frame).value(join.GetJoinCondition()) })
	if deterministic("a join's condition", on); on.Type != types.Boolean {
		panic(fault.Declined("an error in a lateral join"))
	}
	return frame.then(plan.Select(plan.Where(supplying(frame.Node, on), on), frame.Node.Columns))
}
