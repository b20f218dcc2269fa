package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// python resolves a call of a scalar or aggregate Python function.
func (s *scope) python(f *pb.CommonInlineUserDefinedFunction, arguments []*pb.Expression) *expr.Expr {
	switch kind := udf.Kind(f.GetPythonUdf().GetEvalType()); {
	case !kind.Scalar() && !kind.Aggregates():
		panic(unknownKind(kind))
	case len(s.variables) > 0:
		panic(fault.Declined("a Python function inside a lambda"))
	case kind.Aggregates() && (s.aggregated != nil || s.searchBelow):
		panic(fault.Declined("a Python aggregate in a filter or sort"))
	}
	if s.sorting || s.names != nil {
		return bindPython(f, s.values(arguments...))
	}
	return bindPython(f, s.expanded(arguments, s.value))
}

// registered resolves a call of one of the session's own functions, or returns nil.
func (s *scope) registered(call *pb.Expression_UnresolvedFunction) *expr.Expr {
	f := s.session.Function(call.GetFunctionName())
	if f == nil || call.GetIsDistinct() || call.GetIsInternal() {
		return nil
	}
	Understood(f)
	return s.python(f, call.GetArguments())
}

// namedEarly reports whether agg or groupBy names a call of a Python function
// before analysis, and so leaves the name without the mark of a generated one.
func (s *scope) namedEarly(e *pb.Expression) bool {
	f := e.GetCommonInlineUserDefinedFunction()
	return f != nil && (udf.Kind(f.GetPythonUdf().GetEvalType()).Aggregates() || !slices.ContainsFunc(f.GetArguments(), func(arg *pb.Expression) bool {
		ofFrame := arg.GetUnresolvedAttribute() != nil && arg.GetUnresolvedAttribute().PlanId != nil
		return arg.GetLiteral() == nil && (!ofFrame || !s.settings.Classic) && !s.namedEarly(arg)
	}))
}

func unknownKind(kind udf.Kind) *fault.Decline {
	return fault.Declined("a Python function of PySpark's type %d", kind)
}

func bindPython(f *pb.CommonInlineUserDefinedFunction, args []*expr.Expr) *expr.Expr {
	message := f.GetPythonUdf()
	code := udf.Code{Kind: udf.Kind(message.GetEvalType()), Pickle: string(message.GetCommand()), Version: message.GetPythonVer()}
	result := types.FromProto(message.GetOutputType())
	for _, t := range append(plan.Map(args, func(arg *expr.Expr) *types.Type { return arg.Type }), result) {
		checkPythonType(code.Kind, t)
	}
	call := udf.Bind(f.GetFunctionName(), code, result, f.GetDeterministic(), args)
	call.Text = func() string { return f.GetFunctionName() + "(" + strings.Join(plan.Map(args, debugText), ", ") + ")" }
	return call
}

// checkPythonType declines a type that does not reach Python, or come back, as it is.
func checkPythonType(kind udf.Kind, t *types.Type) {
	switch {
	case t.Kind == types.YearMonthKind, t.Kind == types.CalendarKind:
		panic(fault.Declined("%s in a Python function", t.Name()))
	case t.Kind == types.MapKind && kind == udf.Pickled: // its entries take the order of a Java HashMap
		panic(fault.Declined("a map in a Python function that does not use Arrow"))
	case repeats(plan.Map(t.Fields, func(f types.Field) string { return f.Name })):
		panic(fault.Declined("fields that share a name, in a Python function"))
	}
	for _, part := range append(plan.Map(t.Fields, func(f types.Field) *types.Type { return f.Type }), t.Key, t.Elem) {
		if part != nil {
			checkPythonType(kind, part)
		}
	}
}

func repeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}

// debugText shows an argument of a Python function. Spark names such a call by
// the text that it prints in plans, which is not the SQL that names other columns.
func debugText(e *expr.Expr) string {
	text := functions.Text(e)
	is := func(names ...string) bool { return slices.ContainsFunc(names, e.Is) }
	switch {
	case e.Kind == expr.ColumnKind && e.Text == nil,
		e.Kind == expr.LiteralKind && e.Text == nil && (e.Type.Kind <= types.StringKind && !e.Type.IsDecimal()),
		udf.Is(e) && !e.Named,
		e.Is(functions.StructField) && !strings.Contains(text, " AS "):
		return text
	case e.Named:
	case is("cast") && text == functions.Text(e.Args[0]): // the analyzer's own
		return text
	case is("cast") && e.Type.IsAtomic() && text == "CAST("+functions.Text(e.Args[0])+" AS "+e.Type.SQL()+")":
		return "cast(" + debugText(e.Args[0]) + " as " + e.Type.String() + ")"
	case is("+", "-", "*", "/", "%", "=", "<", "<=", ">", ">=") && text == "("+functions.Text(e.Args[0])+" "+e.Name+" "+functions.Text(e.Args[1])+")":
		return "(" + debugText(e.Args[0]) + " " + e.Name + " " + debugText(e.Args[1]) + ")"
	case is("upper", "lower", "length", "abs", "min", "max", "avg") && text == e.Function.Name+"("+functions.Text(e.Args[0])+")":
		return e.Function.Name + "(" + debugText(e.Args[0]) + ")"
	}
	panic(fault.Declined("a column named after a Python function of such arguments"))
}

func (a *Analyzer) mapPartitions(message *pb.MapPartitions) *Frame {
	if message.GetIsBarrier() {
		panic(fault.Declined("a Python function in barrier mode"))
	}
	return pythonRows(a.Relation(message.GetInput()), nil, message.GetFunc(), udf.Kind.Maps)
}

func (a *Analyzer) groupMap(message *pb.GroupMap) *Frame {
	s := a.over(a.Relation(message.GetInput()))
	keys := s.values(message.GetGroupingExpressions()...)
	s.checkAmbiguity(false)
	checkKeys("a grouping", keys)
	deterministic("a grouping", keys...)
	layout := plan.LayoutOf(s.frame.Node.Columns)
	if slices.ContainsFunc(keys, func(key *expr.Expr) bool { return key.Foldable() || !layout.Covers(key) }) {
		panic(fault.Declined("a constant or hidden key for applyInPandas"))
	}
	return pythonRows(s.frame, keys, message.GetFunc(), udf.Kind.Applies)
}

// pythonRows gives a function all of its input's columns, whichever the client lists.
func pythonRows(input *Frame, keys []*expr.Expr, f *pb.CommonInlineUserDefinedFunction, expected func(udf.Kind) bool) *Frame {
	columns := input.Node.Columns
	call := bindPython(f, columns)
	switch kind := udf.KindOf(call); {
	case !expected(kind) || call.Type.Kind != types.StructKind:
		panic(unknownKind(kind))
	case len(columns) == 0 || len(call.Type.Fields) == 0 || repeats(plan.Map(namesOf(columns), strings.ToLower)):
		panic(fault.Declined("a Python function of a frame with no columns, or with repeated ones"))
	default:
		for _, key := range keys {
			checkPythonType(kind, key.Type)
		}
	}
	return input.opaque(plan.New(plan.PythonRows{Names: namesOf(columns)}, append(keys, call), plan.Columns(call.Type), input.Node))
}
