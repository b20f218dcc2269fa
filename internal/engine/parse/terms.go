package parse

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// term reads an expression that has no operator outside brackets.
func (p *parser) term() *pb.Expression {
	first := p.peek(0)
	return p.spanned(first, p.bareTerm(first))
}

func (p *parser) bareTerm(first token) *pb.Expression {
	switch next := p.peek(1); {
	case first.kind == numberToken, first.key == "-":
		return p.number()
	case first.kind == stringToken:
		return stringLiteral(p.stringValue())
	case first.key == "?", first.key == ":":
		panic(fault.Declined("a parameter marker without a value"))
	case first.key == "*":
		return p.star(first, nil)
	case first.key == "(":
		return p.parenthesized(first)
	case !first.isName():
		panic(p.unexpected())
	case next.key == "->":
		return p.lambda([]string{p.identifier()})
	case first.key == "CASE" && !noOperand[next.key] && next.kind != endToken:
		return p.caseExpression(first)
	case first.key == "INTERVAL" && p.seesIntervalPart(1):
		return p.interval()
	case next.key == "(":
		if parts := p.nameInString(); len(parts) == 1 && p.variables == nil {
			return attribute(parts...)
		} else if parts != nil {
			panic(fault.Declined("the IDENTIFIER clause"))
		}
		return p.function(first)
	case next.kind == stringToken:
		return p.typedLiteral()
	case p.accept("NULL"):
		return literal(nil, types.Null)
	case first.key == "TRUE", first.key == "FALSE":
		return literal(p.take().key == "TRUE", types.Boolean)
	case first.key == "FROM" && next.isName() && !keywords[next.key], first.key == "CURRENT_PATH":
		panic(p.unexpected())
	}
	return p.reference(first)
}

// reference reads a column, a lambda's variable, a field of either, or a qualified star.
func (p *parser) reference(first token) *pb.Expression {
	parts := []string{p.identifier()}
	for p.accept(".") {
		if p.sees("*") {
			return p.star(first, parts)
		}
		p.deeper()
		parts = append(parts, p.identifier())
	}
	if p.sees("(") {
		panic(fault.Declined("a function with a qualified name"))
	}
	for _, name := range slices.Backward(p.variables) {
		if strings.EqualFold(name, parts[0]) {
			e := &pb.Expression{ExprType: &pb.Expression_UnresolvedNamedLambdaVariable_{UnresolvedNamedLambdaVariable: variable(name)}}
			for _, field := range parts[1:] {
				e = extraction(e, stringLiteral(field))
			}
			return e
		}
	}
	return attribute(parts...)
}

func variable(name string) *pb.Expression_UnresolvedNamedLambdaVariable {
	return &pb.Expression_UnresolvedNamedLambdaVariable{NameParts: []string{name}}
}

var beforeStar = setOf("( , SELECT DISTINCT ALL */")

// star reads a star, which must be a whole item or argument: Spark expands none under an operator.
func (p *parser) star(first token, target []string) *pb.Expression {
	start := p.at - 2*len(target)
	if p.expect("*"); start > 0 && !beforeStar[p.tokens[start-1].key] || continuesValue(p.peek(0)) {
		panic(fault.Declined("a star under an operator"))
	}
	star := &pb.Expression_UnresolvedStar{}
	if target != nil {
		star.UnparsedTarget = new(unparsed(target...) + ".*")
	}
	e := &pb.Expression{ExprType: &pb.Expression_UnresolvedStar_{UnresolvedStar: star}}
	if !p.sees("EXCEPT", "(") || p.opensQuery(p.at+1) {
		return e
	}
	p.take()
	dropped := enclosed(p, func() *pb.Expression { return attribute(p.qualifiedName()...) })
	return p.call(first, StarExcept, append([]*pb.Expression{e}, dropped...)...)
}

func (p *parser) parenthesized(first token) *pb.Expression {
	switch {
	case p.opensQuery(p.at):
		return p.subquery(first, pb.SubqueryExpression_SUBQUERY_TYPE_SCALAR)
	case first.partner > 0 && p.tokens[first.partner+1].key == "->" && p.peek(2).key == ",":
		return p.lambda(enclosed(p, p.identifier))
	}
	values := enclosed(p, p.namedExpression)
	if len(values) > 1 {
		return p.call(first, Row, values...)
	}
	if values[0].GetAlias() != nil || values[0].GetUnresolvedStar() != nil {
		panic(fault.Declined("an alias or a star inside parentheses"))
	}
	return values[0]
}

func (p *parser) lambda(names []string) *pb.Expression {
	p.expect("->")
	lambda := &pb.Expression_LambdaFunction{}
	for i, name := range names {
		if i > 3 || slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			panic(fault.Declined("a lambda with odd variables"))
		}
		lambda.Arguments = append(lambda.Arguments, variable(name))
	}
	outer := p.variables
	p.variables = slices.Concat(outer, names)
	lambda.Function = p.expression()
	p.variables = outer
	return &pb.Expression{ExprType: &pb.Expression_LambdaFunction_{LambdaFunction: lambda}}
}

func (p *parser) caseExpression(first token) *pb.Expression {
	p.expect("CASE")
	var subject *pb.Expression
	size := p.nodes
	if !p.sees("WHEN") {
		subject = p.expression()
	}
	size = p.nodes - size
	var args []*pb.Expression
	for p.accept("WHEN") {
		start := p.peek(0)
		condition := p.expression()
		if subject != nil {
			p.count(size)
			condition = p.call(start, "=", subject, condition)
		}
		p.expect("THEN")
		args = append(args, condition, p.expression())
	}
	if args == nil {
		panic(p.unexpected())
	}
	if p.accept("ELSE") {
		args = append(args, p.expression())
	}
	p.expect("END")
	return p.call(first, "when", args...)
}
