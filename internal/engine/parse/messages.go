package parse

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// SQL has forms for which Connect has no message, or which differ from the
// nearest function in the column name that they generate. Each is a call of one of
// these names, which no function has.
const (
	Negation    = "the operator -"         // of one value
	Row         = "a row in parentheses"   // of its values
	IsUnknown   = "IS UNKNOWN"             // of a value
	IsKnown     = "IS NOT UNKNOWN"         // of a value
	LikeAny     = "LIKE ANY"               // of a value and its patterns, as are the next three
	LikeAll     = "LIKE ALL"               //
	NotLikeAny  = "NOT LIKE ANY"           //
	NotLikeAll  = "NOT LIKE ALL"           //
	Filtered    = "FILTER on an aggregate" // of the call and the condition
	WithinGroup = "WITHIN GROUP"           // of the call and its sort keys
	StarExcept  = "* EXCEPT"               // of the star and the columns to leave out
)

// spanned records that e was read from a token up to the last one taken.
func (p *parser) spanned(first token, e *pb.Expression) *pb.Expression {
	p.count(1)
	origin := &pb.JvmOrigin{StartIndex: new(int32(first.start)), StopIndex: new(int32(p.tokens[p.at-1].end - 1))}
	e.Common = &pb.ExpressionCommon{Origin: &pb.Origin{Function: &pb.Origin_JvmOrigin{JvmOrigin: origin}}}
	return e
}

func (p *parser) count(nodes int) {
	if p.nodes += nodes; p.nodes > maxNodes {
		panic(fault.Declined("SQL with more than %d terms", maxNodes))
	}
}

// call returns a call that was read from a token up to the last one taken.
func (p *parser) call(first token, name string, args ...*pb.Expression) *pb.Expression {
	function := &pb.Expression_UnresolvedFunction{FunctionName: name, Arguments: args}
	return p.spanned(first, &pb.Expression{ExprType: &pb.Expression_UnresolvedFunction_{UnresolvedFunction: function}})
}

// unparsed writes a name's parts as Connect carries them.
func unparsed(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = types.QuoteIfNeeded(part)
	}
	return strings.Join(quoted, ".")
}

func attribute(parts ...string) *pb.Expression {
	name := &pb.Expression_UnresolvedAttribute{UnparsedIdentifier: unparsed(parts...)}
	return &pb.Expression{ExprType: &pb.Expression_UnresolvedAttribute_{UnresolvedAttribute: name}}
}

func alias(e *pb.Expression, names ...string) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_Alias_{Alias: &pb.Expression_Alias{Expr: e, Name: names}}}
}

func extraction(base, key *pb.Expression) *pb.Expression {
	part := &pb.Expression_UnresolvedExtractValue{Child: base, Extraction: key}
	return &pb.Expression{ExprType: &pb.Expression_UnresolvedExtractValue_{UnresolvedExtractValue: part}}
}

func cast(e *pb.Expression, to *pb.DataType, mode pb.Expression_Cast_EvalMode) *pb.Expression {
	c := &pb.Expression_Cast{Expr: e, CastToType: &pb.Expression_Cast_Type{Type: to}, EvalMode: mode}
	return &pb.Expression{ExprType: &pb.Expression_Cast_{Cast: c}}
}

// literal returns a constant, given as the engine holds it.
func literal(value any, t *types.Type) *pb.Expression {
	l := &pb.Expression_Literal{}
	n, _ := value.(int64)
	switch t.Kind {
	case types.BooleanKind:
		l.LiteralType = &pb.Expression_Literal_Boolean{Boolean: value.(bool)}
	case types.ByteKind:
		l.LiteralType = &pb.Expression_Literal_Byte{Byte: int32(n)}
	case types.ShortKind:
		l.LiteralType = &pb.Expression_Literal_Short{Short: int32(n)}
	case types.IntegerKind:
		l.LiteralType = &pb.Expression_Literal_Integer{Integer: int32(n)}
	case types.LongKind:
		l.LiteralType = &pb.Expression_Literal_Long{Long: n}
	case types.FloatKind:
		l.LiteralType = &pb.Expression_Literal_Float{Float: float32(value.(float64))}
	case types.DoubleKind:
		l.LiteralType = &pb.Expression_Literal_Double{Double: value.(float64)}
	case types.DecimalKind:
		l.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: &pb.Expression_Literal_Decimal{
			Value:     value.(types.Decimal).StringFixed(int32(t.Scale)),
			Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale)),
		}}
	case types.StringKind:
		l.LiteralType = &pb.Expression_Literal_String_{String_: value.(string)}
	case types.BinaryKind:
		l.LiteralType = &pb.Expression_Literal_Binary{Binary: []byte(value.(string))}
	case types.DateKind:
		l.LiteralType = &pb.Expression_Literal_Date{Date: int32(n)}
	case types.TimestampKind:
		l.LiteralType = &pb.Expression_Literal_Timestamp{Timestamp: n}
	case types.TimestampNTZKind:
		l.LiteralType = &pb.Expression_Literal_TimestampNtz{TimestampNtz: n}
	case types.YearMonthKind:
		l.LiteralType, l.DataType = &pb.Expression_Literal_YearMonthInterval{YearMonthInterval: int32(n)}, t.Proto()
	case types.DayTimeKind:
		l.LiteralType, l.DataType = &pb.Expression_Literal_DayTimeInterval{DayTimeInterval: n}, t.Proto()
	default:
		l.LiteralType = &pb.Expression_Literal_Null{Null: t.Proto()}
	}
	return &pb.Expression{ExprType: &pb.Expression_Literal_{Literal: l}}
}

func stringLiteral(text string) *pb.Expression { return literal(text, types.String) }
