package analyze

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file holds what may follow FROM, other than views and plain joins.

// constants resolves expressions that Spark evaluates as it analyzes them.
func (s *scope) constants(place string, messages []*pb.Expression) []*expr.Expr {
	values := orDecline(place, func() []*expr.Expr { return s.values(messages...) })
	if slices.ContainsFunc(values, func(e *expr.Expr) bool { return !e.Foldable() || e.Any(readsClock) }) {
		panic(fault.Declined("what is not a constant in %s", place))
	}
	return values
}

func readsClock(e *expr.Expr) bool {
	return slices.ContainsFunc([]string{"current_date", "current_timestamp", "localtimestamp"}, e.Is)
}

func (a *Analyzer) inlineTable(messages [][]*pb.Expression) *Frame {
	const place = "VALUES"
	s, width := a.over(oneRow()), len(messages[0])
	cells := plan.Map(messages, func(row []*pb.Expression) []*expr.Expr {
		if len(row) != width {
			panic(fault.Declined("VALUES with rows of different lengths"))
		}
		return s.constants(place, row)
	})
	fields := make([]types.Field, width)
	rows := plan.Map(cells, func([]*expr.Expr) types.Row { return make(types.Row, width) })
	for i := range fields {
		field := &fields[i]
		field.Name = "col" + strconv.Itoa(i+1)
		// Spark widens these by its older rules, even in ANSI mode.
		field.Type = functions.CommonTypeWithoutStrings(false, plan.Map(cells, func(row []*expr.Expr) *types.Type { return row[i].Type })...)
		if field.Type == nil {
			panic(fault.Declined("VALUES without a common type"))
		}
		for j, row := range cells {
			rows[j][i] = orDecline(place, func() any { return functions.Coerce(a.settings, row[i], field.Type).Fold() })
			if field.Nullable = field.Nullable || row[i].Nullable; rows[j][i] == nil && !row[i].Nullable {
				panic(fault.Declined("VALUES that do not fit their common type"))
			}
		}
	}
	return newFrame(plan.New(plan.Local{Rows: rows}, nil, plan.Columns(types.StructOf(fields...))))
}

func (a *Analyzer) tableFunction(message *pb.UnresolvedTableValuedFunction) *Frame {
	s, name := a.over(oneRow()), strings.ToLower(message.GetFunctionName())
	if name == "range" {
		return a.numbers(rangeOf(s.constants("range", message.GetArguments())))
	}
	generator := s.generator(&pb.Expression_UnresolvedFunction{FunctionName: name, Arguments: message.GetArguments()})
	return s.frame.opaque(computing(s.frame.Node, []item{renamed(generator)}))
}

func rangeOf(args []*expr.Expr) *pb.Range {
	numbers := plan.Map(args, func(e *expr.Expr) int64 {
		n, ok := orDecline("range", e.Fold).(int64)
		if !ok || !e.Type.IsIntegral() {
			panic(fault.Declined("a range with what is not a whole number"))
		}
		return n
	})
	switch {
	case len(args) == 1:
		return &pb.Range{End: numbers[0], Step: 1}
	case len(args) == 2:
		return &pb.Range{Start: &numbers[0], End: numbers[1], Step: 1}
	case len(args) == 3:
		return &pb.Range{Start: &numbers[0], End: numbers[1], Step: numbers[2]}
	case len(args) == 4 && args[3].Type == types.Integer:
		return &pb.Range{Start: &numbers[0], End: numbers[1], Step: numbers[2], NumPartitions: new(int32(numbers[3]))}
	}
	panic(fault.Declined("a range with odd arguments"))
}

func (s *scope) generator(call *pb.Expression_UnresolvedFunction) *expr.Expr {
	e := orDecline("a table function", func() *expr.Expr { return s.function(call) })
	if !e.IsGenerator() {
		panic(fault.Declined("the table function %s", call.GetFunctionName()))
	}
	return e
}

func (a *Analyzer) lateralView(view *parse.LateralView) *Frame {
	input, call := a.Relation(view.Input), view.Generator.GetUnresolvedFunction()
	if name := call.GetFunctionName(); view.Outer && !strings.HasSuffix(name, "_outer") {
		call = &pb.Expression_UnresolvedFunction{FunctionName: name + "_outer", Arguments: call.GetArguments()}
	}
	made := renamed(a.over(input).generator(call), view.Names...)
	frame := input.then(computing(supplying(input.Node, made.value), append(plan.Map(input.Node.Columns, kept), made)))
	for i := len(input.fields); i < len(frame.fields); i++ {
		frame.fields[i].table = view.Table
	}
	return frame
}

func (a *Analyzer) naturalJoin(join *pb.Join) *Frame {
	sides := each([]*pb.Relation{join.GetLeft(), join.GetRight()}, a.Relation)
	var shared []string
	for _, name := range namesOf(sides[0].Node.Columns) {
		switch found := sides[1].named(name); {
		case len(found) == 0:
		case len(found) > 1 || found[0].Name != name || len(sides[0].named(name)) > 1:
			panic(fault.Declined("a natural join on names that repeat or differ in case"))
		default:
			shared = append(shared, name)
		}
	}
	return a.joinUsing(pair(sides[0], sides[1]), joinKinds[join.GetJoinType()], shared)
}

// unread returns the frame's columns that none of the expressions reads.
func (f *Frame) unread(exprs []*expr.Expr) []item {
	read := plan.Layout{}
	for _, e := range exprs {
		e.Columns(func(column *expr.Expr) { read[column.ID] = 0 })
	}
	_, rest := plan.Split(f.Node.Columns, read.Has)
	return plan.Map(rest, kept)
}

func (a *Analyzer) pivotClause(clause *parse.Pivot) *Frame {
	s := a.over(a.Relation(clause.Input))
	values := orDecline("PIVOT", func() []*expr.Expr { return s.values(append(slices.Clip(clause.Aggregates), clause.Column)...) })
	aggregates, column := values[:len(values)-1], values[len(values)-1]
	if column.Type.Has(types.FloatKind, types.DoubleKind, types.BinaryKind, types.ArrayKind, types.MapKind, types.CalendarKind, types.NullKind) {
		panic(fault.Declined("a pivot on %s", column.Type.Name()))
	}
	suffixes := plan.Map(aggregates, func(e *expr.Expr) string {
		switch {
		case !hasAggregate(e) || e.Any(func(node *expr.Expr) bool { return node.Filter || node.Kind == expr.WindowKind }) || readsOutsideAggregates(e):
			panic(fault.Declined("a pivot of what is not a plain aggregate"))
		case len(aggregates) == 1:
			return ""
		case e.Named:
			return "_" + e.Name
		}
		return "_" + functions.Text(e)
	})
	return s.pivoting(s.frame.unread(values), column, s.constants("PIVOT", clause.Values), aggregates, suffixes)
}

func readsOutsideAggregates(e *expr.Expr) bool {
	return e.Kind == expr.ColumnKind || !e.IsAggregate() && slices.ContainsFunc(e.Args, readsOutsideAggregates)
}

func (a *Analyzer) unpivotClause(clause *parse.Unpivot) *Frame {
	s := a.over(a.Relation(clause.Input))
	labels, sources := make([]string, len(clause.Groups)), make([][]*expr.Expr, len(clause.Values))
	for i, group := range clause.Groups {
		if len(group) != len(sources) {
			panic(fault.Declined("UNPIVOT with groups of the wrong size"))
		}
		columns := orDecline("UNPIVOT", func() []*expr.Expr { return s.values(group...) })
		labels[i] = cmp.Or(clause.Labels[i], strings.Join(namesOf(columns), "_"))
		for j, column := range columns {
			sources[j] = append(sources[j], column)
		}
	}
	return s.unpivoting(s.frame.unread(slices.Concat(sources...)), labels, sources, clause.NameColumn, clause.Values...)
}

// qualify filters by windows. Its condition sees the select list's input as well as its output.
func (a *Analyzer) qualify(clause *parse.Qualify) *Frame {
	input := a.Relation(clause.Input)
	source := input.below
	if input.grouping != nil {
		source = input.grouping.input
	}
	s := a.over(input)
	s.names = func(parts []string) *expr.Expr {
		selected, original := input.lookup(a.settings, parts), source.lookup(a.settings, parts)
		if original != nil && (selected != nil && !selected.Equal(original) || selected == nil && input.grouping != nil) {
			panic(fault.Declined("QUALIFY by a name that the select list redefines or aggregates"))
		}
		return cmp.Or(selected, original)
	}
	condition := orDecline("QUALIFY", func() *expr.Expr { return uncast(s.value(clause.Condition)) })
	if hasAggregate(condition) || !condition.Any(isWindow) && !endsInWindow(input.Node, source.Node) {
		panic(fault.Declined("QUALIFY by an aggregate, or without a window"))
	}
	node, conditions := windowing(supplying(input.Node, condition), []*expr.Expr{condition}, []*expr.Expr{plan.ColumnFor(condition, "")})
	plain("QUALIFY", conditions...)
	return input.then(plan.Select(plan.Where(node, conditions...), input.Node.Columns))
}

func isWindow(e *expr.Expr) bool { return e.Kind == expr.WindowKind }

// endsInWindow reports whether a select list over source computes a window.
func endsInWindow(n, source *plan.Node) bool {
	for n != source && plan.Is[plan.Project](n) {
		n = n.Input()
	}
	return n != source && plan.Is[plan.Window](n)
}

// uncast removes the parser's cast of a condition that is a boolean already.
func uncast(condition *expr.Expr) *expr.Expr {
	if condition.Is("cast") && condition.Args[0].Type == types.Boolean {
		return condition.Args[0]
	}
	return condition
}
