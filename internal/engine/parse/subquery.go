package parse

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// opensQuery reports whether the i-th token is a parenthesis around a query.
func (p *parser) opensQuery(i int) bool {
	if p.tokens[i].key != "(" {
		return false
	}
	switch inside := p.tokens[i+1]; inside.key {
	case "SELECT", "WITH", "VALUES", "TABLE", "FROM":
		return !noOperand[p.tokens[i+2].key] && p.tokens[i+2].key != "[" // or else it is a column
	case "(":
		return inside.partner > 0 && afterQuery[p.tokens[inside.partner+1].key] && p.opensQuery(i+1)
	}
	return false
}

// afterQuery holds the words that continue a query in parentheses, and never a value.
var afterQuery = setOf("UNION INTERSECT EXCEPT MINUS ORDER SORT CLUSTER DISTRIBUTE LIMIT OFFSET")

func (p *parser) subquery(first token, kind pb.SubqueryExpression_SubqueryType, values ...*pb.Expression) *pb.Expression {
	if p.tree == nil || p.variables != nil {
		panic(fault.Declined("a subquery in this place"))
	}
	// Without FROM, Spark may take SELECT for a column, as in IN (SELECT - 1).
	p.expect("(")
	if next := p.peek(1); p.sees("SELECT") && kind == pb.SubqueryExpression_SUBQUERY_TYPE_IN && p.ahead("FROM") == 0 &&
		(next.kind == symbolToken || next.kind == stringToken) || p.sees("VALUES") {
		panic(fault.Declined("a subquery that could be read as a value"))
	}
	e := &pb.SubqueryExpression{SubqueryType: kind, InSubqueryValues: values}
	p.tree.subqueries[e] = p.query()
	p.expect(")")
	return p.spanned(first, &pb.Expression{ExprType: &pb.Expression_SubqueryExpression{SubqueryExpression: e}})
}
