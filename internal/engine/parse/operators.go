package parse

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// namedExpression reads an expression and its alias, if it has one.
func (p *parser) namedExpression() *pb.Expression { return p.aliased(nil) }

// aliased is namedExpression where some words begin a clause rather than give an alias.
func (p *parser) aliased(clauses set) *pb.Expression {
	first := p.peek(0)
	e := p.expression()
	explicit := p.accept("AS")
	switch next := p.peek(0); {
	case next.key == "(":
		return p.spanned(first, alias(e, p.multipleAliases()...))
	case explicit, next.isName() && !clauses[next.key]:
		return p.spanned(first, alias(e, p.declaredName()))
	}
	return e
}

func (p *parser) multipleAliases() []string {
	names := enclosed(p, p.declaredName)
	if len(names) == 1 { // only a generator takes it, but the message would lose the parentheses
		panic(fault.Declined("a single alias in parentheses"))
	}
	return names
}

func (p *parser) expression() *pb.Expression {
	return p.chain("OR", func() *pb.Expression { return p.chain("AND", p.negation) })
}

// chain reads operands joined by AND or by OR. Spark balances the tree, which shows in a generated name.
func (p *parser) chain(operator string, operand func() *pb.Expression) *pb.Expression {
	operands := []*pb.Expression{operand()}
	for p.accept(operator) {
		operands = append(operands, operand())
	}
	return p.balanced(strings.ToLower(operator), operands)
}

func (p *parser) balanced(function string, operands []*pb.Expression) *pb.Expression {
	if len(operands) == 1 {
		return operands[0]
	}
	half := (len(operands) + 1) / 2
	left, right := p.balanced(function, operands[:half]), p.balanced(function, operands[half:])
	start, _ := Span(left)
	e := p.call(token{start: start}, function, left, right)
	e.GetCommon().GetOrigin().GetJvmOrigin().StopIndex = right.GetCommon().GetOrigin().GetJvmOrigin().StopIndex
	return e
}

func (p *parser) negation() *pb.Expression {
	defer p.restore(p.depth)
	first := p.peek(0)
	switch {
	case p.acceptOne("NOT", "!") != "":
		p.deeper()
		return p.call(first, "not", p.negation())
	case p.sees("EXISTS", "(") && p.opensQuery(p.at+1):
		p.take()
		return p.subquery(first, pb.SubqueryExpression_SUBQUERY_TYPE_EXISTS)
	}
	return p.predicate(first, p.value())
}

// predicate reads the test that may follow a value. Only one may.
func (p *parser) predicate(first token, value *pb.Expression) *pb.Expression {
	if p.accept("IS") {
		return p.isTest(first, value)
	}
	mark := p.at
	negated := p.accept("NOT")
	var test *pb.Expression
	switch word := p.acceptOne("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"); word {
	case "":
		p.at = mark
		return value
	case "BETWEEN":
		lower := p.value()
		p.expect("AND")
		test = p.call(first, "between", value, lower, p.value())
	case "IN":
		test = p.membership(first, value)
	case "RLIKE", "REGEXP":
		test = p.call(first, "rlike", value, p.value())
	default:
		if p.peek(1).key == "(" && slices.Contains([]string{"ANY", "SOME", "ALL"}, p.peek(0).key) {
			return p.likeSeveral(first, value, word == "ILIKE", negated)
		}
		test = p.like(first, strings.ToLower(word), value)
	}
	return p.negatedIf(negated, first, test)
}

func (p *parser) negatedIf(negated bool, first token, e *pb.Expression) *pb.Expression {
	if negated {
		return p.call(first, "not", e)
	}
	return e
}

func (p *parser) isTest(first token, value *pb.Expression) *pb.Expression {
	negated := p.accept("NOT")
	switch word := p.acceptOne("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT"); word {
	case "NULL":
		return p.call(first, choose(negated, "isnotnull", "isnull"), value)
	case "UNKNOWN":
		return p.call(first, choose(negated, IsKnown, IsUnknown), value)
	case "TRUE", "FALSE":
		return p.negatedIf(negated, first, p.call(first, "<=>", value, literal(word == "TRUE", types.Boolean)))
	case "DISTINCT":
		p.expect("FROM")
		return p.negatedIf(!negated, first, p.call(first, "<=>", value, p.value()))
	}
	panic(p.unexpected())
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (p *parser) membership(first token, value *pb.Expression) *pb.Expression {
	if p.opensQuery(p.at) {
		return p.subquery(first, pb.SubqueryExpression_SUBQUERY_TYPE_IN, rowValues(value)...)
	}
	return p.call(first, "in", append([]*pb.Expression{value}, enclosed(p, p.expression)...)...)
}

// rowValues returns the values of (a, b) or struct(a, b), and otherwise e alone.
func rowValues(e *pb.Expression) []*pb.Expression {
	if f := e.GetUnresolvedFunction(); f.GetFunctionName() == Row || f.GetFunctionName() == "struct" {
		return f.GetArguments()
	}
	return []*pb.Expression{e}
}

func (p *parser) like(first token, function string, value *pb.Expression) *pb.Expression {
	args := []*pb.Expression{value, p.value()}
	if p.sees("ESCAPE") && p.peek(1).kind == stringToken {
		p.take()
		escape := p.stringValue()
		if len(escape) != 1 || escape[0] >= utf8.RuneSelf {
			panic(fault.Declined("an ESCAPE that is not one ASCII character"))
		}
		args = append(args, stringLiteral(escape))
	}
	return p.call(first, function, args...)
}

func (p *parser) likeSeveral(first token, value *pb.Expression, folded, negated bool) *pb.Expression {
	form := choose(negated, NotLikeAny, LikeAny)
	if p.take().key == "ALL" {
		form = choose(negated, NotLikeAll, LikeAll)
	}
	patterns := enclosed(p, p.expression)
	for _, pattern := range patterns {
		text, ok := pattern.GetLiteral().GetLiteralType().(*pb.Expression_Literal_String_)
		if !ok || folded && utf8.RuneCountInString(text.String_) != len(text.String_) {
			panic(fault.Declined("%s with a pattern that is not a plain string", form))
		}
		if folded {
			text.String_ = strings.ToLower(text.String_)
		}
	}
	if folded {
		value = p.call(first, "lower", value)
	}
	return p.call(first, form, append([]*pb.Expression{value}, patterns...)...)
}

// infixes gives each operator between values its rank, of which the highest binds first, and its function.
var infixes = map[string]struct {
	rank     int
	function string
}{
	"*": {7, "*"}, "/": {7, "/"}, "%": {7, "%"}, "DIV": {7, "div"},
	"+": {6, "+"}, "-": {6, "-"}, "||": {6, "concat"},
	"<<": {5, "<<"}, ">>": {5, ">>"}, ">>>": {5, ">>>"},
	"&": {4, "&"},
	"^": {3, "^"},
	"|": {2, "|"},
	"=": {1, "="}, "==": {1, "="}, "!=": {1, "="}, "<>": {1, "="}, "<=>": {1, "<=>"},
	"<": {1, "<"}, "<=": {1, "<="}, "!>": {1, "<="}, ">": {1, ">"}, ">=": {1, ">="}, "!<": {1, ">="},
}

// value reads an expression that has no predicate or logic outside brackets.
func (p *parser) value() *pb.Expression { return p.infix(1) }

func (p *parser) infix(lowest int) *pb.Expression {
	defer p.restore(p.depth)
	first := p.peek(0)
	left := p.prefixed()
	for {
		key := p.peek(0).key
		operator := infixes[key]
		if operator.rank < lowest {
			return left
		}
		if key == "|" && keywords[p.peek(1).key] {
			panic(fault.Declined("SQL's pipe syntax"))
		}
		p.take()
		p.deeper()
		left = p.negatedIf(key == "!=" || key == "<>", first, p.call(first, operator.function, left, p.infix(operator.rank+1)))
	}
}

var prefixes = map[string]string{"-": Negation, "+": "positive", "~": "~"}

func (p *parser) prefixed() *pb.Expression {
	defer p.restore(p.depth)
	p.deeper()
	first := p.peek(0)
	function := prefixes[first.key]
	if function == "" || first.key == "-" && p.peek(1).kind == numberToken { // the sign is part of a number
		return p.suffixed()
	}
	p.take()
	return p.call(first, function, p.prefixed())
}

// suffixed reads a term with its subscripts, fields and casts.
func (p *parser) suffixed() *pb.Expression {
	first := p.peek(0)
	e := p.term()
	for {
		switch {
		case p.accept("["):
			e = extraction(e, p.value())
			p.expect("]")
		case p.accept("."):
			if name := e.GetUnresolvedAttribute(); name != nil { // as in (a).b
				name.UnparsedIdentifier += "." + unparsed(p.identifier())
			} else {
				e = extraction(e, stringLiteral(p.identifier()))
			}
		case p.accept("::"):
			e = cast(e, p.castType(), pb.Expression_Cast_EVAL_MODE_UNSPECIFIED)
		case p.sees("COLLATE"):
			panic(fault.Declined("collations"))
		case p.sees(":"):
			panic(fault.Declined("a path into a variant"))
		default:
			return e
		}
		p.deeper()
		p.spanned(first, e)
	}
}
