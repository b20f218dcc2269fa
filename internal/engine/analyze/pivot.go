package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// maxPivotValues is the most values that Spark finds for a pivot by itself.
const maxPivotValues = 10_000

func (s *scope) pivot(keys, aggregates []item, message *pb.Aggregate) *Frame {
	pivot := s.value(message.GetPivot().GetCol())
	deterministic("a pivot", pivot)
	s.checkAmbiguity(false)
	if !pivot.Type.IsAtomic() || pivot.Type.IsFloating() || pivot.Type == types.Binary {
		panic(fault.Declined("a pivot on %s", pivot.Type.Name()))
	}
	labels := plan.Map(message.GetPivot().GetValues(), s.literal)
	if len(labels) == 0 {
		labels = s.distinctValues(pivot)
	}
	suffixes := make([]string, len(aggregates))
	for i, aggregate := range aggregates {
		if !hasAggregate(aggregate.value) || s.countsStar || len(aggregates) != len(message.GetAggregateExpressions()) {
			panic(fault.Declined("a pivot of count(*), or of what is not an aggregate"))
		}
		if len(aggregates) > 1 {
			suffixes[i] = "_" + aggregate.columns[0].Name
		}
	}
	return s.pivoting(keys, pivot, labels, valuesOf(aggregates), suffixes)
}

// pivoting makes a column for each aggregate and label, named by the label and the aggregate's suffix.
func (s *scope) pivoting(keys []item, pivot *expr.Expr, labels, aggregates []*expr.Expr, suffixes []string) *Frame {
	if udf.In(aggregates...) {
		panic(fault.Declined("a pivot of a Python function"))
	}
	outer := &grouping{input: s.frame, keys: valuesOf(keys), items: slices.Clone(keys)}
	cell := s.filteredCell
	// Spark aggregates twice where it can. Then a cell without rows is NULL, even for a count.
	if !slices.ContainsFunc(aggregates, func(e *expr.Expr) bool { return !e.Type.IsNumeric() && e.Type != types.Boolean }) {
		items := append(slices.Clone(keys), renamed(pivot, ""))
		inner := &grouping{input: s.frame, keys: valuesOf(items), items: items}
		for _, aggregate := range aggregates {
			inner.items = append(inner.items, renamed(aggregate, ""))
		}
		outer.input = s.frame.opaque(s.aggregate(inner))
		columns := outer.input.Node.Columns
		outer.keys, pivot, aggregates = columns[:len(keys)], columns[len(keys)], columns[len(keys)+1:]
		outer.items = plan.Map(outer.keys, kept)
		cell = func(value, matches *expr.Expr) *expr.Expr { return s.call(functions.PivotCell, value, matches) }
	}
	seen := map[string]bool{}
	for _, label := range labels {
		name, value := "null", label
		if fault.Try(func() { value = expr.Literal(functions.Coerce(s.settings, label, pivot.Type).Fold(), pivot.Type) }) != nil || seen[types.Key(value.Value)] {
			panic(fault.Declined("pivot values that repeat or do not suit the column"))
		}
		seen[types.Key(value.Value)] = true
		if label.Named {
			name = label.Name
		} else if constant := label.Fold(); constant != nil {
			name = functions.Format(s.settings, constant, label.Type)
		}
		for i, aggregate := range aggregates {
			outer.items = append(outer.items, renamed(cell(aggregate, s.call("<=>", pivot, value)), name+suffixes[i]))
		}
	}
	return s.frame.opaque(s.aggregate(outer))
}

// filteredCell aggregates only the rows that match, by giving the others as NULL.
func (a *Analyzer) filteredCell(aggregate, matches *expr.Expr) *expr.Expr {
	return aggregate.Replace(func(e *expr.Expr) *expr.Expr {
		if !e.IsAggregate() {
			return nil
		}
		masked := a.call("if", matches, e.Args[0], expr.Literal(nil, types.Null))
		if e.Is("first") && e.Name != "any_value" || e.Is("last") {
			return a.call(e.Function.Name, masked, expr.Literal(true, types.Boolean))
		}
		if len(e.Args) > 1 {
			panic(fault.Declined("the function %s in a pivot", e.Name))
		}
		call := functions.Bind(&expr.Expr{Name: e.Function.Name, Settings: a.settings, Args: []*expr.Expr{masked}, Distinct: e.Distinct})
		if !call.Type.Equal(e.Type) {
			panic(fault.Declined("the function %s in a pivot", e.Name))
		}
		return call
	})
}

// distinctValues runs a query, as Spark does when a pivot lists no values.
func (s *scope) distinctValues(e *expr.Expr) []*expr.Expr {
	node := s.aggregate(&grouping{input: s.frame, keys: []*expr.Expr{e}, items: []item{renamed(e, "")}})
	rows := s.session.Rows(plan.New(plan.Sort{Directions: []expr.Direction{expr.Ascending}, Global: true}, node.Columns, nil, node))
	if len(rows) > maxPivotValues || len(rows) == 0 || e.Type.IsDecimal() {
		panic(fault.Declined("a pivot on decimals, on no values or on very many"))
	}
	return plan.Map(rows, func(row types.Row) *expr.Expr { return expr.Literal(row[0], e.Type) })
}

func (a *Analyzer) unpivot(message *pb.Unpivot) *Frame {
	s := a.over(a.Relation(message.GetInput()))
	var ids, values []item
	err := fault.Try(func() {
		ids, values = s.items(message.GetIds(), asSelect), s.items(message.GetValues().GetValues(), asSelect)
	})
	if err != nil || slices.ContainsFunc(slices.Concat(ids, values), func(i item) bool { return !i.value.Named && i.columns[0].Name == functions.Text(i.value) }) {
		panic(fault.Declined("an unpivot of unnamed or unresolved expressions"))
	}
	if message.GetValues() == nil {
		others, _ := plan.Split(s.frame.Node.Columns, func(column *expr.Expr) bool { return !slices.ContainsFunc(valuesOf(ids), column.Equal) })
		values = plan.Map(others, kept)
	}
	s.checkAmbiguity(false)
	labels := plan.Map(values, func(i item) string { return i.columns[0].Name })
	return s.unpivoting(ids, labels, [][]*expr.Expr{valuesOf(values)}, message.GetVariableColumnName(), message.GetValueColumnName())
}

// unpivoting makes a row for each label. For each of the value columns, sources has a value for each label.
func (s *scope) unpivoting(ids []item, labels []string, sources [][]*expr.Expr, variableName string, valueNames ...string) *Frame {
	all := slices.Concat(valuesOf(ids), slices.Concat(sources...))
	deterministic("an unpivot", all...)
	columns := append(plan.Map(ids, func(i item) *expr.Expr { return i.columns[0] }), plan.NewColumn(types.Field{Name: variableName, Type: types.String}))
	rows := plan.Map(labels, func(label string) []*expr.Expr { return append(valuesOf(ids), expr.Literal(label, types.String)) })
	for i, values := range sources {
		// An unpivot widens as outside ANSI mode, whatever the session says.
		common := functions.CommonTypeWithoutStrings(false, plan.Map(values, func(e *expr.Expr) *types.Type { return e.Type })...)
		if common == nil || len(values) == 0 {
			panic(fault.Declined("an unpivot of no values, or of values without a common type"))
		}
		result := plan.NewColumn(types.Field{Name: valueNames[i], Type: common})
		for j, value := range values {
			cast := functions.Coerce(s.settings, value, common)
			result.Nullable, rows[j] = result.Nullable || cast.Nullable, append(rows[j], cast)
		}
		columns = append(columns, result)
	}
	return s.frame.opaque(plan.New(plan.Expand{}, slices.Concat(rows...), columns, supplying(s.frame.Node, all...)))
}
