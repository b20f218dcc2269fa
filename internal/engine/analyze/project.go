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
)

var wrongNameCount = fault.AnalysisCondition("ASSIGNMENT_ARITY_MISMATCH", "42802")

// item is an entry of a select list: a value, and the columns that it makes.
// Only a generator makes more than one.
type item struct {
	value   *expr.Expr
	columns []*expr.Expr
}

// naming says how an entry without an alias is named.
type naming uint8

const (
	// asSelect keeps the name of a column under any number of casts.
	asSelect naming = iota
	// asAggregate, which SQL uses too, looks through one cast only, and marks the names that it makes up.
	asAggregate
)

func kept(column *expr.Expr) item { return item{column, []*expr.Expr{column}} }

// renamed returns an item that makes new columns of these names.
func renamed(value *expr.Expr, names ...string) item {
	if !value.IsGenerator() && len(names) == 1 {
		return item{value, []*expr.Expr{plan.ColumnFor(value, names[0])}}
	}
	if !value.IsGenerator() || len(names) > 0 && len(names) != len(value.Type.Fields) {
		panic(fault.Declined("the wrong number of aliases"))
	}
	columns := plan.Columns(value.Type)
	for i, column := range columns {
		column.Nullable = column.Nullable || value.Function.Generator == expr.OuterRows
		if len(names) > 0 {
			column.Name = names[i]
		}
	}
	return item{value, columns}
}

// items resolves a select list.
func (s *scope) items(messages []*pb.Expression, style naming) []item {
	return slices.Concat(each(messages, func(message *pb.Expression) []item {
		message = s.parsed(message)
		if alias := message.GetAlias(); alias != nil {
			named := s.aliasedItem(alias)
			s.earlier = append(s.earlier, named)
			return []item{named}
		}
		return plan.Map(s.expanded([]*pb.Expression{message}, s.value), func(value *expr.Expr) item {
			return s.unnamedItem(message, value, style)
		})
	})...)
}

func (s *scope) aliasedItem(alias *pb.Expression_Alias) item {
	defer func() { s.aliases = append(s.aliases, alias.GetName()...) }()
	named := renamed(s.value(alias.GetExpr()), alias.GetName()...)
	if alias.GetMetadata() != "" {
		named.columns[0].Metadata = types.ParseMetadata(alias.GetMetadata())
	}
	return named
}

func (s *scope) unnamedItem(message *pb.Expression, value *expr.Expr, style naming) item {
	switch {
	case value.IsGenerator():
		return renamed(value)
	case isLateral(value):
		panic(fault.Declined("a lateral column alias on its own"))
	case value.Kind == expr.ColumnKind && value.Named && value.Text == nil:
		return kept(value)
	case value.Named && readsClock(value):
		return renamed(value, functions.Text(value))
	case value.Named:
		return renamed(value, value.Name)
	}
	inner, innermostCast := value, value
	for casts := 0; message.GetCast() != nil && inner.Is("cast") && (casts == 0 || style == asSelect); casts++ {
		message, innermostCast, inner = s.parsed(message.GetCast().GetExpr()), inner, inner.Args[0]
	}
	name, marked := functions.Text(value), style == asAggregate && !extractsOnly(value) && value.Kind != expr.LiteralKind
	switch attribute := message.GetUnresolvedAttribute(); {
	case inner.Named && inner.Kind != expr.ColumnKind && attribute != nil && attribute.PlanId == nil && !inner.Any(isLateral):
		// A field such as col("a.b") loses its name under a cast.
		name, marked = functions.Text(innermostCast), innermostCast == value
	case inner.Named:
		name, marked = inner.Name, false
	}
	named := renamed(value, name)
	if marked && !s.namedEarly(message) {
		named.columns[0].Metadata = types.AutoAlias
	}
	return named
}

func extractsOnly(e *expr.Expr) bool {
	parts := []string{functions.StructField, functions.ArrayFields, functions.ArrayItem, functions.MapValue}
	return e.Kind == expr.CallKind && !e.Any(func(node *expr.Expr) bool {
		return node.Kind != expr.ColumnKind && node.Kind != expr.LiteralKind && !slices.ContainsFunc(parts, node.Is)
	})
}

func (a *Analyzer) project(project *pb.Project) *Frame {
	input := oneRow()
	if project.GetInput() != nil {
		input = a.Relation(project.GetInput())
	}
	s := a.over(input)
	s.hosting = true
	if a.inText {
		return s.selecting(s.items(project.GetExpressions(), asAggregate))
	}
	return s.selecting(s.items(project.GetExpressions(), a.selectNaming()))
}

// selectNaming is how select names its entries. Spark's Connect server does so as SQL does.
func (a *Analyzer) selectNaming() naming {
	if a.settings.Classic {
		return asSelect
	}
	return asAggregate
}

// oneRow is the input of a SELECT without FROM.
func oneRow() *Frame {
	return newFrame(plan.New(plan.Range{Step: 1, Count: 1, Slices: 1}, nil, plan.Columns(types.StructOf(types.Field{Type: types.Long})))).selectColumns(nil)
}

// selecting builds a select list over the scope's frame, with whatever
// aggregation, generators and windows it needs beneath.
func (s *scope) selecting(items []item) *Frame {
	values := valuesOf(items)
	if slices.ContainsFunc(values, hasAggregate) {
		return s.aggregating(&grouping{input: s.frame, items: items})
	}
	s.checkAmbiguity(!slices.ContainsFunc(values, func(e *expr.Expr) bool { return e.Any(special) }))
	input, _, items := s.timeWindowing(supplying(s.frame.Node, values...), nil, items)
	return s.frame.then(computing(input, items))
}

func valuesOf(items []item) []*expr.Expr {
	return plan.Map(items, func(i item) *expr.Expr { return i.value })
}

// computing returns the node that computes items, which hold no aggregation, from input.
func computing(input *plan.Node, items []item) *plan.Node {
	input, items = layered(input, items)
	var values, columns []*expr.Expr
	for _, item := range items {
		columns = append(columns, item.columns...)
		if !item.value.IsGenerator() {
			values = append(values, item.value)
			continue
		}
		deterministic("a generator's arguments", item.value.Args...)
		input = plan.New(plan.Generate{}, []*expr.Expr{item.value}, item.columns, input)
		values = append(values, item.columns...)
	}
	input, values = windowing(input, values, columns)
	plain("a place that Spark may not allow", values...)
	return plan.New(plan.Project{}, values, columns, input)
}

func (f *Frame) selectColumns(columns []*expr.Expr) *Frame {
	return f.then(plan.New(plan.Project{}, columns, columns, f.Node))
}

func (a *Analyzer) withColumns(with *pb.WithColumns) *Frame {
	s := a.over(a.Relation(with.GetInput()))
	s.hosting = true
	checkDistinctNames(plan.Map(with.GetAliases(), func(alias *pb.Expression_Alias) string {
		if len(alias.GetName()) != 1 {
			panic(fault.Declined("the wrong number of aliases"))
		}
		return alias.GetName()[0]
	}))
	for _, alias := range with.GetAliases() { // any of them may come first in the output
		if len(with.GetAliases()) > 1 {
			s.aliases = append(s.aliases, alias.GetName()...)
		}
	}
	items := plan.Map(s.frame.Node.Columns, kept)
	for n, added := range each(with.GetAliases(), s.aliasedItem) {
		if !a.settings.Classic && with.GetAliases()[n].GetMetadata() == "" {
			added.columns[0].Metadata = "" // Spark's Connect server does not pass it on
		}
		replaced := 0
		for i, column := range s.frame.Node.Columns {
			if strings.EqualFold(column.Name, added.columns[0].Name) {
				items[i] = added
				if replaced++; replaced > 1 {
					items[i] = renamed(added.value, added.columns[0].Name)
				}
			}
		}
		if replaced == 0 {
			items = append(items, added)
		}
	}
	return s.selecting(items)
}

func (a *Analyzer) rename(with *pb.WithColumnsRenamed) *Frame {
	input := a.Relation(with.GetInput())
	items := plan.Map(input.Node.Columns, kept)
	for _, rename := range with.GetRenames() {
		for i, item := range items {
			if strings.EqualFold(item.columns[0].Name, rename.GetColName()) {
				items[i] = renamed(item.value, rename.GetNewColName())
			}
		}
	}
	return input.then(computing(input.Node, items))
}

// withNames renames every column, by position.
func (f *Frame) withNames(names []string) *Frame {
	if len(names) != len(f.fields) {
		panic(wrongNameCount.New("There are %d names for %d columns.", len(names), len(f.fields)))
	}
	items := make([]item, len(names))
	for i, name := range names {
		items[i] = renamed(f.Node.Columns[i], name)
	}
	return f.then(computing(f.Node, items))
}

func (a *Analyzer) drop(drop *pb.Drop) *Frame {
	s := a.over(a.Relation(drop.GetInput()))
	s.lenient = true
	var dropped []*expr.Expr
	for _, name := range drop.GetColumnNames() {
		dropped = append(dropped, s.frame.named(name)...)
	}
	for _, message := range drop.GetColumns() {
		attribute := message.GetUnresolvedAttribute()
		switch {
		case attribute == nil:
			panic(fault.Declined("dropping an expression"))
		case attribute.PlanId != nil:
			dropped = append(dropped, s.attribute(attribute))
		case len(drop.GetColumnNames()) > 0 && len(s.frame.named(attribute.GetUnparsedIdentifier())) > 1:
			panic(fault.Declined("dropping an ambiguous column"))
		default:
			if column := s.frame.lookup(s.settings, splitName(attribute.GetUnparsedIdentifier())); column != nil {
				dropped = append(dropped, column)
			}
		}
	}
	remaining, _ := plan.Split(s.frame.Node.Columns, func(column *expr.Expr) bool { return !slices.ContainsFunc(dropped, column.Equal) })
	return s.frame.selectColumns(remaining)
}
