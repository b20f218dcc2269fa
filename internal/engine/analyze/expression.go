package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// scope resolves the expressions of one step against its input.
type scope struct {
	*Analyzer
	frame *Frame

	searchBelow bool // a filter or sort, which also sees columns that were dropped
	sorting     bool
	joining     bool // a join's condition
	sides       pairing
	lenient     bool // a drop, which ignores what it cannot find

	hosting bool // a filter or select list, in which any subquery may stand

	// names, if set, is asked about a name first.
	names func(parts []string) *expr.Expr
	// aggregated, if set, resolves calls of aggregate functions in place of this scope.
	aggregated func(*pb.Expression_UnresolvedFunction) *expr.Expr

	variables  []variable // of the enclosing lambdas, innermost last
	aliases    []string   // given so far in a list, which Spark lets later items use
	earlier    []item     // the aliased items so far of a select list
	countsStar bool       // it has resolved count(*)
	ambiguous  []string   // references to both sides of a self-join
}

type variable struct {
	name  string
	value *expr.Expr
}

func (a *Analyzer) over(frame *Frame) *scope { return &scope{Analyzer: a, frame: frame} }

func (a *Analyzer) call(name string, args ...*expr.Expr) *expr.Expr {
	return functions.Call(a.settings, name, args...)
}

// parsed returns the expression that an expression string holds, and any other as it is.
func (a *Analyzer) parsed(e *pb.Expression) *pb.Expression {
	if text := e.GetExpressionString(); text != nil {
		return a.tree.Expression(a.settings, text.GetExpression())
	}
	return e
}

// value resolves an expression that stands for one value.
func (s *scope) value(message *pb.Expression) *expr.Expr {
	switch e := s.parsed(message).GetExprType().(type) {
	case *pb.Expression_Literal_:
		return s.literal(e.Literal)
	case *pb.Expression_UnresolvedAttribute_:
		return s.attribute(e.UnresolvedAttribute)
	case *pb.Expression_UnresolvedNamedLambdaVariable_:
		return s.name(e.UnresolvedNamedLambdaVariable.GetNameParts())
	case *pb.Expression_UnresolvedFunction_:
		return s.function(e.UnresolvedFunction)
	case *pb.Expression_CallFunction:
		if parts := parse.Identifier(e.CallFunction.GetFunctionName()); len(parts) == 1 {
			return s.function(&pb.Expression_UnresolvedFunction{FunctionName: parts[0], Arguments: e.CallFunction.GetArguments()})
		}
	case *pb.Expression_CommonInlineUserDefinedFunction:
		return s.python(e.CommonInlineUserDefinedFunction, e.CommonInlineUserDefinedFunction.GetArguments())
	case *pb.Expression_Alias_:
		return s.alias(e.Alias)
	case *pb.Expression_Cast_:
		return s.cast(e.Cast)
	case *pb.Expression_UnresolvedExtractValue_:
		parts := s.values(e.UnresolvedExtractValue.GetChild(), e.UnresolvedExtractValue.GetExtraction())
		return functions.Extract(s.settings, parts[0], parts[1])
	case *pb.Expression_UpdateFields_:
		return s.updateFields(e.UpdateFields)
	case *pb.Expression_Window_:
		return s.window(e.Window)
	case *pb.Expression_SubqueryExpression:
		return s.subquery(e.SubqueryExpression)
	case nil:
		panic(fault.Declined("a plan with an expression missing"))
	}
	panic(DeclineKind("the expression", s.parsed(message)))
}

func (s *scope) values(messages ...*pb.Expression) []*expr.Expr { return each(messages, s.value) }

// expanded resolves a list in which a star stands for columns.
func (s *scope) expanded(messages []*pb.Expression, resolve func(*pb.Expression) *expr.Expr) []*expr.Expr {
	return slices.Concat(each(messages, func(message *pb.Expression) []*expr.Expr {
		if message = s.parsed(message); message.GetUnresolvedStar() != nil {
			return s.star(message.GetUnresolvedStar())
		}
		if f := message.GetUnresolvedFunction(); f.GetFunctionName() == parse.StarExcept {
			return s.starExcept(f.GetArguments())
		}
		return []*expr.Expr{resolve(message)}
	})...)
}

func (s *scope) attribute(attribute *pb.Expression_UnresolvedAttribute) *expr.Expr {
	switch {
	case attribute.GetIsMetadataColumn():
		panic(fault.Declined("metadata columns"))
	case attribute.PlanId == nil:
		return s.name(splitName(attribute.GetUnparsedIdentifier()))
	}
	owner := s.owner(attribute.GetPlanId())
	var e *expr.Expr
	if err := fault.Try(func() { e = owner.column(s.settings, attribute.GetUnparsedIdentifier()) }); err != nil {
		if s.settings.Classic {
			panic(err)
		}
		panic(fault.Declined("a column that its frame does not have"))
	}
	if e = s.rebind(owner, e); e.Kind != expr.ColumnKind {
		return withName(e, e.Name)
	}
	return e
}

func (s *scope) name(parts []string) *expr.Expr {
	if len(parts) == 0 {
		panic(fault.Declined("a plan with a name missing"))
	}
	for _, v := range slices.Backward(s.variables) {
		if strings.EqualFold(v.name, parts[0]) {
			value := *v.value
			value.Name, value.Named = v.name, true
			return descend(s.settings, &value, parts[1:])
		}
	}
	if s.names != nil {
		if e := s.names(parts); e != nil {
			return e
		}
	}
	for f := s.frame; f != nil; f = f.below {
		if e := s.lookIn(f, parts); e != nil {
			return e
		}
		if !s.searchBelow {
			break
		}
		if f.grouping != nil && f.grouping.input.lookup(s.settings, parts) != nil {
			panic(fault.Declined("a column from behind an aggregation"))
		}
	}
	if e := cmp.Or(s.bareFunction(parts), s.lateralAlias(parts)); e != nil {
		return e
	}
	if slices.ContainsFunc(s.aliases, func(alias string) bool { return strings.EqualFold(alias, parts[0]) }) {
		panic(fault.Declined("a lateral column alias"))
	}
	if e := s.outerValue(parts); e != nil {
		return e
	}
	panic(notFound(parts, s.frame.fields))
}

// lookIn looks a name up in a frame. Where a sort finds it ambiguous, or a
// filter does beneath its input, Spark ignores that and looks on.
func (s *scope) lookIn(f *Frame, parts []string) *expr.Expr {
	if f == s.frame && !s.sorting {
		return f.lookup(s.settings, parts)
	}
	return orDecline("a name that a sort or filter searches for", func() *expr.Expr { return f.lookup(s.settings, parts) })
}

func (s *scope) star(star *pb.Expression_UnresolvedStar) []*expr.Expr {
	switch {
	case star.PlanId != nil && star.UnparsedTarget == nil:
		owner, before := s.owner(star.GetPlanId()), len(s.ambiguous)
		columns := plan.Map(owner.Node.Columns, func(column *expr.Expr) *expr.Expr { return s.rebind(owner, column) })
		s.ambiguous = s.ambiguous[:before] // classic does not check df["*"]
		return columns
	case star.UnparsedTarget == nil:
		return s.frame.Node.Columns
	}
	target, ok := strings.CutSuffix(star.GetUnparsedTarget(), ".*")
	if !ok || star.PlanId != nil {
		panic(fault.Declined("a malformed star"))
	}
	parts := splitName(target)
	inTable := func(f field) bool { return len(parts) == 1 && f.table != "" && strings.EqualFold(f.table, parts[0]) }
	if fields, _ := plan.Split(slices.Concat(s.frame.hidden, s.frame.fields), inTable); len(fields) > 0 {
		if len(plan.LayoutOf(columnsOf(fields))) < len(fields) {
			panic(fault.Declined("a star over a repeated column"))
		}
		return columnsOf(fields)
	}
	parent := s.frame.lookup(s.settings, parts)
	if parent == nil || parent.Type.Kind != types.StructKind {
		panic(fault.Declined("a star on what is neither a table nor a struct"))
	}
	fields := make([]*expr.Expr, len(parent.Type.Fields))
	for i := range fields {
		fields[i] = withName(functions.Field(s.settings, parent, i), parent.Type.Fields[i].Name)
	}
	return fields
}

// withName returns e under an alias.
func withName(e *expr.Expr, name string) *expr.Expr {
	named := *e
	named.Name, named.Named = name, true
	named.Text = func() string { return functions.Text(e) + " AS " + types.QuoteIfNeeded(name) }
	return &named
}

func (s *scope) alias(alias *pb.Expression_Alias) *expr.Expr {
	if len(alias.GetName()) != 1 {
		panic(fault.Declined("several aliases inside an expression"))
	}
	named := withName(s.value(alias.GetExpr()), alias.GetName()[0])
	if alias.GetMetadata() != "" {
		named.Metadata = types.ParseMetadata(alias.GetMetadata())
	}
	return named
}

// updateFields resolves withField, or dropFields if there is no value.
func (s *scope) updateFields(update *pb.Expression_UpdateFields) *expr.Expr {
	base, path := s.value(update.GetStructExpression()), []string{""}
	if update.GetFieldName() != "" {
		path = parse.Identifier(update.GetFieldName())
	}
	if update.GetValueExpression() == nil {
		return functions.UpdateFields(s.settings, base, path, nil)
	}
	return functions.UpdateFields(s.settings, base, path, s.value(update.GetValueExpression()))
}

var castModes = map[pb.Expression_Cast_EvalMode]functions.CastMode{
	pb.Expression_Cast_EVAL_MODE_UNSPECIFIED: functions.SessionCast,
	pb.Expression_Cast_EVAL_MODE_LEGACY:      functions.LegacyCast,
	pb.Expression_Cast_EVAL_MODE_ANSI:        functions.ANSICast,
	pb.Expression_Cast_EVAL_MODE_TRY:         functions.TryCast,
}

func (s *scope) cast(cast *pb.Expression_Cast) *expr.Expr {
	mode, known := castModes[cast.GetEvalMode()]
	if !known {
		panic(fault.Declined("a cast in an unknown mode"))
	}
	target := cast.GetType()
	if target == nil {
		target = parse.CastType(cast.GetTypeStr())
	}
	to := types.String // which a cast to char or varchar is
	if target.GetChar() == nil && target.GetVarChar() == nil {
		to = types.FromProto(target)
	}
	return functions.Cast(s.settings, s.value(cast.GetExpr()), to, mode)
}

func (s *scope) function(f *pb.Expression_UnresolvedFunction) *expr.Expr {
	name, messages := strings.ToLower(f.GetFunctionName()), f.GetArguments()
	if e := cmp.Or(s.form(f), s.registered(f)); e != nil {
		return e
	}
	if name == "grouping" || name == "grouping_id" {
		return s.groupingMark(name, messages)
	}
	if f.GetIsUserDefinedFunction() || functions.Lookup(name) == nil {
		panic(fault.Declined("the function %s", name))
	}
	if s.aggregated != nil && functions.Lookup(name).Aggregate != nil {
		return s.aggregated(f)
	}
	var args []*expr.Expr
	ambiguousBefore := len(s.ambiguous)
	switch {
	case name == "count" && len(messages) == 1 && !f.GetIsDistinct() && isBareStar(s.parsed(messages[0])):
		args, s.countsStar = []*expr.Expr{expr.Literal(int64(1), types.Integer)}, true
	case name != "when" && name != "in" && (name != "count" || f.GetIsDistinct()) && !s.sorting && s.names == nil:
		// Spark expands a star in any other function of a select list or a filter.
		args = s.expanded(messages, s.argument)
	default:
		args = each(messages, s.argument)
	}
	call := functions.Bind(&expr.Expr{Name: name, Settings: s.settings, Args: args, Distinct: f.GetIsDistinct()})
	for i := 0; call.Is("when") && functions.IsCondition(call, i); i += 2 {
		call.Args[i] = failing(call.Args[i])
	}
	return cmp.Or(s.selfEquality(call, ambiguousBefore), call)
}

func isBareStar(e *pb.Expression) bool {
	star := e.GetUnresolvedStar()
	return star != nil && star.UnparsedTarget == nil && star.PlanId == nil
}

// argument resolves a function's argument, which may be a lambda.
func (s *scope) argument(message *pb.Expression) *expr.Expr {
	lambda := s.parsed(message).GetLambdaFunction()
	if lambda == nil {
		return s.value(message)
	}
	names := plan.Map(lambda.GetArguments(), func(v *pb.Expression_UnresolvedNamedLambdaVariable) string {
		return strings.ToLower(strings.Join(v.GetNameParts(), "."))
	})
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		panic(fault.Declined("a lambda with repeated variables"))
	}
	body := func(bound []*expr.Expr) *expr.Expr {
		defer func(outer []variable) { s.variables = outer }(s.variables)
		for i, value := range bound {
			s.variables = append(s.variables, variable{strings.Join(lambda.GetArguments()[i].GetNameParts(), "."), value})
		}
		return s.value(lambda.GetFunction())
	}
	return &expr.Expr{Kind: expr.LambdaKind, Type: types.Null, Open: &expr.OpenLambda{Arity: len(names), Body: body}}
}

// special reports whether a node needs an operator of its own.
func special(e *expr.Expr) bool {
	return e.Kind == expr.WindowKind || e.Kind == expr.CallKind && e.Function.Window != nil || e.IsAggregate() || e.IsGenerator() || isMark(e) || isLateral(e)
}

// plain declines expressions that a row alone cannot compute.
func plain(place string, exprs ...*expr.Expr) {
	for _, e := range exprs {
		if e.Any(special) {
			panic(fault.Declined("an aggregate, window or generator in %s", place))
		}
	}
}

// deterministic declines expressions that are not plain, or that depend on more than the row.
func deterministic(place string, exprs ...*expr.Expr) {
	plain(place, exprs...)
	for _, e := range exprs {
		if !e.Deterministic() {
			panic(fault.Declined("a nondeterministic value in %s", place))
		}
	}
}
