package parse

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// clientOnly holds the functions that a DataFrame can call and SQL cannot.
var clientOnly = setOf(`
	PRODUCT BLOOM_FILTER_AGG COLLECT_TOP_K TIMESTAMPADD TIMESTAMPDIFF BUCKET YEARS MONTHS DAYS HOURS UNWRAP_UDT DISTRIBUTED_ID
	DISTRIBUTED_SEQUENCE_ID PANDAS_PRODUCT PANDAS_STDDEV PANDAS_VAR PANDAS_SKEW PANDAS_KURT PANDAS_COVAR PANDAS_MODE EWM
	NULL_INDEX TIMESTAMP_NTZ_TO_LONG ARRAY_BINARY_SEARCH`)

var timestampUnits = setOf("YEAR QUARTER MONTH WEEK DAY DAYOFYEAR HOUR MINUTE SECOND MILLISECOND MICROSECOND")

// function reads a call with the clauses that may follow it.
func (p *parser) function(first token) *pb.Expression {
	name := strings.ToLower(p.identifier())
	if types.QuoteIfNeeded(name) != name {
		panic(fault.Declined("a function with an odd name"))
	}
	p.expect("(")
	if e := p.specialCall(first); e != nil {
		p.expect(")")
		return e
	}
	if clientOnly[strings.ToUpper(name)] {
		panic(fault.Declined("the function %s in SQL", name))
	}
	distinct := !noOperand[p.peek(1).key] && p.acceptOne("DISTINCT", "ALL") == "DISTINCT"
	var args []*pb.Expression
	if !p.sees(")") {
		args = list(p, choose(first.key == "STRUCT", p.namedExpression, p.argument))
	}
	if name, args = p.wordedArguments(name, args); len(args) == 1 && name == "count" && !distinct {
		if star := args[0].GetUnresolvedStar(); star != nil && star.UnparsedTarget == nil {
			args[0] = literal(int64(1), types.Integer)
		}
	}
	p.expect(")")
	e := p.call(first, name, args...)
	e.GetUnresolvedFunction().IsDistinct = distinct
	return p.callClauses(first, e)
}

func (p *parser) argument() *pb.Expression {
	if p.peek(1).key == "=>" {
		panic(fault.Declined("named arguments"))
	}
	return p.expression()
}

// specialCall reads the inside of a call that does not begin with an ordinary argument, or returns nil.
func (p *parser) specialCall(first token) *pb.Expression {
	switch first.key {
	case "CAST", "TRY_CAST":
		e := p.expression()
		p.expect("AS")
		return cast(e, p.castType(), choose(first.key == "CAST", pb.Expression_Cast_EVAL_MODE_UNSPECIFIED, pb.Expression_Cast_EVAL_MODE_TRY))
	case "EXTRACT":
		if p.peek(1).key == "FROM" {
			field := p.identifier()
			p.take()
			return p.call(first, "extract", stringLiteral(field), p.value())
		}
	case "TIMESTAMPADD", "DATEADD", "DATE_ADD":
		return p.unitCall(first, "timestampadd")
	case "TIMESTAMPDIFF", "DATEDIFF", "DATE_DIFF", "TIMEDIFF":
		return p.unitCall(first, "timestampdiff")
	case "TRIM":
		if p.ahead("FROM") > 0 {
			return p.trim(first)
		}
	case "POSITION":
		if p.ahead("IN") > 0 && p.ahead(",") == 0 {
			sought := p.value()
			p.expect("IN")
			return p.call(first, "locate", sought, p.value())
		}
	}
	return nil
}

// ahead counts a word or symbol in the rest of the current brackets, outside those within them.
func (p *parser) ahead(key string) (n int) {
	for i := p.at; i < len(p.tokens) && p.tokens[i].partner >= 0; i = max(i, p.tokens[i].partner) + 1 {
		if p.tokens[i].key == key {
			n++
		}
	}
	return n
}

func (p *parser) unitCall(first token, function string) *pb.Expression {
	if p.ahead(",") != 2 {
		return nil
	}
	if !timestampUnits[p.peek(0).key] {
		panic(fault.Declined("%s with an unknown unit", first.key))
	}
	unit := stringLiteral(p.take().text)
	p.expect(",")
	return p.call(first, function, append([]*pb.Expression{unit}, list(p, p.value)...)...)
}

func (p *parser) trim(first token) *pb.Expression {
	function := map[string]string{"": "trim", "BOTH": "trim", "LEADING": "ltrim", "TRAILING": "rtrim"}[p.acceptOne("BOTH", "LEADING", "TRAILING")]
	var args []*pb.Expression
	if !p.sees("FROM") {
		args = append(args, p.value())
	}
	p.expect("FROM")
	return p.call(first, function, append(args, p.value())...)
}

// wordedArguments reads the arguments that words introduce after a first one.
func (p *parser) wordedArguments(name string, args []*pb.Expression) (string, []*pb.Expression) {
	switch {
	case len(args) != 1:
		return name, args
	case slices.Contains([]string{"first", "last", "any_value"}, name) && p.accept("IGNORE", "NULLS"):
		return name, append(args, literal(true, types.Boolean))
	case name == "overlay" && p.accept("PLACING"):
		args = append(args, p.value())
		p.expect("FROM")
	case (name == "substr" || name == "substring") && p.accept("FROM"):
		name = "substring"
	default:
		return name, args
	}
	if args = append(args, p.value()); p.accept("FOR") {
		args = append(args, p.value())
	}
	return name, args
}

func (p *parser) callClauses(first token, e *pb.Expression) *pb.Expression {
	function := e.GetUnresolvedFunction()
	if p.accept("WITHIN", "GROUP", "(", "ORDER", "BY") {
		args := []*pb.Expression{e}
		for _, key := range list(p, p.sortKey) {
			args = append(args, &pb.Expression{ExprType: &pb.Expression_SortOrder_{SortOrder: key}})
		}
		p.expect(")")
		if e = p.call(first, WithinGroup, args...); p.sees("OVER") {
			panic(fault.Declined("%s in a window", WithinGroup))
		}
	}
	if p.accept("FILTER", "(", "WHERE") {
		condition := p.expression()
		p.expect(")")
		e = p.call(first, Filtered, e, condition)
	}
	if ignore := p.accept("IGNORE", "NULLS"); ignore || p.accept("RESPECT", "NULLS") {
		treatNulls(function, ignore)
	}
	if p.sees("OVER") && (p.peek(1).key == "(" || p.peek(1).isName()) {
		p.take()
		return p.over(e)
	}
	return e
}

// treatNulls turns IGNORE NULLS or RESPECT NULLS into the argument that the DataFrame API passes.
func treatNulls(f *pb.Expression_UnresolvedFunction, ignore bool) {
	position := 0
	switch f.GetFunctionName() {
	case "first", "first_value", "last", "last_value", "any_value":
		position = 1
		if f.GetFunctionName() != "any_value" { // Spark then forgets the name that it was called by
			f.FunctionName = strings.TrimSuffix(f.GetFunctionName(), "_value")
		}
	case "nth_value":
		position = 2
	case "lag", "lead":
		position = 3
		if n := len(f.GetArguments()); n > 0 && n < position {
			f.Arguments = append(f.Arguments, []*pb.Expression{literal(int64(1), types.Integer), literal(nil, types.Null)}[n-1:]...)
		}
	}
	if position == 0 || len(f.GetArguments()) != position {
		panic(fault.Declined("IGNORE NULLS or RESPECT NULLS on %s", f.GetFunctionName()))
	}
	f.Arguments = append(f.Arguments, literal(ignore, types.Boolean))
}
