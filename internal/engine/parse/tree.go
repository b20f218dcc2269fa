package parse

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
)

// Tree holds the parts of parsed queries that Connect's messages cannot carry.
// Its zero value is ready for use, and it may serve many texts.
type Tree struct {
	nodes      map[*pb.Relation]Node
	subqueries map[*pb.SubqueryExpression]*pb.Relation
}

// Node returns what a relation without a type stands for, or nil.
func (t *Tree) Node(r *pb.Relation) Node { return t.nodes[r] }

// Subquery returns the query of a subquery expression that was read from text, or nil.
func (t *Tree) Subquery(e *pb.SubqueryExpression) *pb.Relation { return t.subqueries[e] }

// Expression reads an expression, which may hold subqueries.
func (t *Tree) Expression(settings *conf.Settings, text string) *pb.Expression {
	return whole(t.parser(settings, text), (*parser).namedExpression)
}

func (t *Tree) parser(settings *conf.Settings, text string) *parser {
	if t.nodes == nil {
		t.nodes, t.subqueries = map[*pb.Relation]Node{}, map[*pb.SubqueryExpression]*pb.Relation{}
	}
	p := newParser(settings, text)
	p.tree = t
	return p
}

// Node is one of the pointer types below.
type Node interface{ node() }

type (
	// With is a query with common table expressions, each of which sees those before it.
	With struct {
		Tables []*pb.SubqueryAlias
		Body   *pb.Relation
	}
	// Grouped is a select list with GROUP BY, HAVING or both.
	Grouped struct {
		Input  *pb.Relation
		Select []*pb.Expression
		Keys   []*pb.Expression
		Sets   [][]int // the grouping sets, if there are any, as indexes of Keys
		Listed int     // how many of Keys stand before GROUPING SETS, which may then use no others
		Having *pb.Expression
	}
	// Qualify filters a select list by its window functions.
	Qualify struct {
		Input     *pb.Relation
		Condition *pb.Expression
	}
	// Distinct drops repeated rows.
	Distinct struct{ Input *pb.Relation }
	// Values is a table written out in the text.
	Values struct{ Rows [][]*pb.Expression }
	// Renamed gives new names to all of a table's columns.
	Renamed struct {
		Input *pb.Relation
		Names []string
	}
	// Natural is a join on the names that both sides have.
	Natural struct{ Join *pb.Join }
	// LateralView adds the rows that a generator gives for each of the input's.
	LateralView struct {
		Input     *pb.Relation
		Generator *pb.Expression
		Outer     bool
		Table     string
		Names     []string
	}
	// Pivot has a column for each value and aggregate, and groups by the columns that it does not read.
	Pivot struct {
		Input              *pb.Relation
		Column             *pb.Expression
		Values, Aggregates []*pb.Expression
	}
	// Unpivot turns each group of columns into a row, and keeps the other columns.
	Unpivot struct {
		Input      *pb.Relation
		Groups     [][]*pb.Expression
		Labels     []string // for each group; empty where the text gives none
		NameColumn string
		Values     []string
	}
)

func (*With) node()        {}
func (*Grouped) node()     {}
func (*Qualify) node()     {}
func (*Distinct) node()    {}
func (*Values) node()      {}
func (*Renamed) node()     {}
func (*Natural) node()     {}
func (*LateralView) node() {}
func (*Pivot) node()       {}
func (*Unpivot) node()     {}

// own returns a relation that stands for a node.
func (p *parser) own(node Node) *pb.Relation {
	r := &pb.Relation{}
	p.tree.nodes[r] = node
	return r
}
