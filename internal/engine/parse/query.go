package parse

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// clauseWords holds the words that end a select item or a table, rather than give its alias.
var clauseWords = setOf(`
	FROM LATERAL WHERE GROUP HAVING WINDOW QUALIFY ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET UNION INTERSECT EXCEPT MINUS`)

func (p *parser) query() *pb.Relation {
	defer p.restore(p.depth)
	p.deeper()
	if !p.accept("WITH") {
		return p.organized()
	}
	if p.sees("RECURSIVE") {
		panic(fault.Declined("recursive queries"))
	}
	seen := set{}
	with := &With{Tables: list(p, func() *pb.SubqueryAlias {
		name := p.declaredName()
		if seen[strings.ToUpper(name)] {
			panic(fault.Declined("two common table expressions with one name"))
		}
		seen[strings.ToUpper(name)] = true
		var names []string
		if p.sees("(") && !p.opensQuery(p.at) {
			names = enclosed(p, p.declaredName)
		}
		p.accept("AS")
		return &pb.SubqueryAlias{Alias: name, Input: p.renamed(p.enclosedQuery(), names)}
	})}
	with.Body = p.organized()
	return p.own(with)
}

func (p *parser) enclosedQuery() *pb.Relation {
	p.expect("(")
	r := p.query()
	p.expect(")")
	return r
}

// organized reads a query with the clauses that order and cut its rows.
func (p *parser) organized() *pb.Relation {
	waiting := len(p.windows)
	r := p.ordered(p.setOperations(1))
	p.windowClause(waiting)
	var limit *pb.Limit
	if p.accept("LIMIT") && !p.accept("ALL") {
		limit = &pb.Limit{Limit: p.rowCount()}
	}
	if p.accept("OFFSET") {
		r = &pb.Relation{RelType: &pb.Relation_Offset{Offset: &pb.Offset{Input: r, Offset: p.rowCount()}}}
	}
	if limit != nil {
		limit.Input, r = r, &pb.Relation{RelType: &pb.Relation_Limit{Limit: limit}}
	}
	return r
}

func (p *parser) rowCount() int32 {
	n, ok := p.expression().GetLiteral().GetLiteralType().(*pb.Expression_Literal_Integer)
	if !ok {
		panic(fault.Declined("a LIMIT or OFFSET that is not a plain number"))
	}
	return n.Integer
}

func (p *parser) ordered(r *pb.Relation) *pb.Relation {
	switch {
	case p.accept("ORDER", "BY"):
		return sorted(r, list(p, p.sortKey), true)
	case p.accept("CLUSTER", "BY"):
		keys := list(p, p.expression)
		order := make([]*pb.Expression_SortOrder, len(keys))
		for i, key := range keys {
			order[i] = ascending(key)
		}
		return sorted(distributed(r, keys), order, false)
	case p.accept("DISTRIBUTE", "BY"):
		r = distributed(r, list(p, p.expression))
	}
	if p.accept("SORT", "BY") {
		return sorted(r, list(p, p.sortKey), false)
	}
	return r
}

func sorted(r *pb.Relation, order []*pb.Expression_SortOrder, global bool) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sort{Sort: &pb.Sort{Input: r, Order: order, IsGlobal: new(global)}}}
}

func distributed(r *pb.Relation, keys []*pb.Expression) *pb.Relation {
	if slices.ContainsFunc(keys, func(key *pb.Expression) bool { return key.GetLiteral() != nil }) {
		panic(fault.Declined("rows distributed by a literal"))
	}
	by := &pb.RepartitionByExpression{Input: r, PartitionExprs: keys}
	return &pb.Relation{RelType: &pb.Relation_RepartitionByExpression{RepartitionByExpression: by}}
}

var setOperators = map[string]struct {
	rank int
	kind pb.SetOperation_SetOpType
}{
	"INTERSECT": {2, pb.SetOperation_SET_OP_TYPE_INTERSECT},
	"UNION":     {1, pb.SetOperation_SET_OP_TYPE_UNION},
	"EXCEPT":    {1, pb.SetOperation_SET_OP_TYPE_EXCEPT},
	"MINUS":     {1, pb.SetOperation_SET_OP_TYPE_EXCEPT},
}

func (p *parser) setOperations(lowest int) *pb.Relation {
	defer p.restore(p.depth)
	left := p.simpleQuery()
	for {
		operator := setOperators[p.peek(0).key]
		if operator.rank < lowest {
			return left
		}
		union := p.take().key == "UNION"
		all := p.acceptOne("ALL", "DISTINCT") == "ALL"
		p.deeper()
		left = &pb.Relation{RelType: &pb.Relation_SetOp{SetOp: &pb.SetOperation{
			LeftInput: left, RightInput: p.setOperations(operator.rank + 1), SetOpType: operator.kind, IsAll: new(all || union),
		}}}
		if union && !all {
			left = p.own(&Distinct{left})
		}
	}
}

func (p *parser) simpleQuery() *pb.Relation {
	switch {
	case p.sees("("):
		return p.enclosedQuery()
	case p.accept("TABLE"):
		return p.table()
	case p.sees("VALUES"):
		return p.values()
	}
	return p.selection()
}

func (p *parser) selection() *pb.Relation {
	defer p.restore(p.depth)
	waiting, outer := len(p.windows), len(p.sources)
	p.expect("SELECT")
	hints := p.hints()
	distinct := p.acceptOne("DISTINCT", "ALL") == "DISTINCT"
	items := list(p, p.selectItem)
	var r *pb.Relation // none is the table of one row
	if p.accept("FROM") {
		r = p.from()
	} else if slices.ContainsFunc(items, func(e *pb.Expression) bool { return e.GetUnresolvedStar() != nil }) {
		panic(fault.Declined("a star without FROM"))
	}
	if p.accept("WHERE") {
		if r == nil {
			r = projected(nil, nil)
		}
		r = filtered(r, p.expression())
	}
	r = p.grouped(r, items)
	p.windowClause(waiting)
	if p.accept("QUALIFY") {
		r = p.own(&Qualify{r, p.condition()})
	}
	if distinct {
		r = p.own(&Distinct{r})
	}
	for _, hint := range slices.Backward(hints) {
		r = hinted(r, hint, p.sources[outer:])
	}
	p.sources = p.sources[:outer]
	return r
}

func (p *parser) selectItem() *pb.Expression {
	if p.sees("FROM") { // Spark may take it for a column, and then has errors of its own
		panic(fault.Declined("a select list that ends too soon"))
	}
	return p.aliased(clauseWords)
}

// condition reads that of HAVING or QUALIFY, which Spark casts to a boolean.
func (p *parser) condition() *pb.Expression {
	return cast(p.expression(), types.Boolean.Proto(), pb.Expression_Cast_EVAL_MODE_UNSPECIFIED)
}

func projected(r *pb.Relation, items []*pb.Expression) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{Input: r, Expressions: items}}}
}

func filtered(r *pb.Relation, condition *pb.Expression) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Filter{Filter: &pb.Filter{Input: r, Condition: condition}}}
}
