package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// surroundings is what a relation sees of the query around it.
type surroundings struct {
	inText     bool                   // it was read from SQL
	tables     *commonTable           // the latest that WITH has defined
	references map[int64]*pb.Relation // the frames for which subquery expressions stand
	outer      *correlation           // set inside a subquery
}

// commonTable is a table that WITH defines, or a frame passed to spark.sql.
type commonTable struct {
	name     string
	frame    *Frame
	uses     int
	previous *commonTable
}

// restore, when deferred, undoes changes to the surroundings.
func (a *Analyzer) restore(before surroundings) { a.surroundings = before }

func (a *Analyzer) define(name string, frame *Frame) {
	if a.outer != nil && frame.Node.Any(hostsOuter) {
		panic(fault.Declined("a common table that reads the query around it"))
	}
	a.tables = &commonTable{name: name, frame: frame, previous: a.tables}
}

// commonTable returns the table of a name that the query defines, or nil.
func (a *Analyzer) commonTable(name string) *Frame {
	for t := a.tables; t != nil; t = t.previous {
		if !strings.EqualFold(t.name, name) {
			continue
		}
		if t.uses++; t.uses == 2 && t.frame.Node.Any(func(n *plan.Node) bool { return !n.Deterministic() }) {
			panic(fault.Declined("a nondeterministic common table that is used twice"))
		}
		return t.frame
	}
	return nil
}

// sql resolves a query, with the frames that were passed to spark.sql beside it.
func (a *Analyzer) sql(query *pb.SQL, frames []*pb.Relation) *Frame {
	defer a.restore(a.surroundings)
	a.surroundings = surroundings{}
	for i, frame := range plan.Map(frames, a.Relation) {
		a.define(frames[i].GetSubqueryAlias().GetAlias(), frame)
	}
	root := a.tree.Query(a.settings, a.substituted(query))
	a.inText = true
	return a.Relation(root)
}

func (a *Analyzer) withRelations(with *pb.WithRelations) *Frame {
	if query := with.GetRoot().GetSql(); query != nil {
		Understood(with.GetRoot())
		return a.sql(query, with.GetReferences())
	}
	return a.withSubqueries(with)
}

// node resolves a part of a query that only the parser can express.
func (a *Analyzer) node(node parse.Node) *Frame {
	switch n := node.(type) {
	case *parse.With:
		defer a.restore(a.surroundings)
		for _, table := range n.Tables {
			a.define(table.GetAlias(), a.Relation(table.GetInput()))
		}
		return a.Relation(n.Body)
	case *parse.Grouped:
		return a.grouped(n)
	case *parse.Qualify:
		return a.qualify(n)
	case *parse.Distinct:
		input := a.Relation(n.Input)
		frame := input.opaque(a.distinct(input, input.Node.Columns))
		frame.hidden = input.hidden // Spark finds them, and the engine then declines
		return frame
	case *parse.Values:
		return a.inlineTable(n.Rows)
	case *parse.Renamed:
		input := a.Relation(n.Input)
		if len(n.Names) != len(input.fields) { // the error depends on the kind of table
			panic(fault.Declined("the wrong number of aliases"))
		}
		return input.withNames(n.Names)
	case *parse.Natural:
		return a.naturalJoin(n.Join)
	case *parse.LateralView:
		return a.lateralView(n)
	case *parse.Pivot:
		return a.pivotClause(n)
	case *parse.Unpivot:
		return a.unpivotClause(n)
	}
	panic(fault.Declined("the step of an unknown kind"))
}

// orDecline returns what resolve does, but declines in place of an error: where
// the engine resolves in another order than Spark, it may meet a different one.
func orDecline[T any](place string, resolve func() T) (result T) {
	if fault.Try(func() { result = resolve() }) != nil {
		panic(fault.Declined("an error in %s", place))
	}
	return result
}

// allKeys expands ORDER BY ALL, unless a column has that name.
func (a *Analyzer) allKeys(input *Frame, orders []*pb.Expression_SortOrder) []*pb.Expression_SortOrder {
	if !a.inText || len(orders) != 1 || !isAll(orders[0].GetChild()) {
		return orders
	}
	shadowed := false
	input.lineage(func(f *Frame) { shadowed = shadowed || len(f.named("all")) > 0 })
	if shadowed || len(input.fields) == 0 {
		return orders
	}
	expanded := slices.Repeat(orders, len(input.fields))
	for i := range expanded {
		ordinal := &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_Integer{Integer: int32(i + 1)}}
		expanded[i] = &pb.Expression_SortOrder{
			Child:     &pb.Expression{ExprType: &pb.Expression_Literal_{Literal: ordinal}},
			Direction: orders[0].GetDirection(), NullOrdering: orders[0].GetNullOrdering(),
		}
	}
	return expanded
}

func isAll(e *pb.Expression) bool {
	return strings.EqualFold(e.GetUnresolvedAttribute().GetUnparsedIdentifier(), "all")
}
