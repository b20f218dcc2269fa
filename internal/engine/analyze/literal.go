package analyze

import (
	"math"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func (a *Analyzer) literal(literal *pb.Expression_Literal) *expr.Expr {
	value, t := literalValue(literal)
	if declared := literal.GetDecimal(); declared != nil && !a.settings.Classic {
		value, t = declaredDecimal(value.(types.Decimal), t, declared)
	}
	if declared := literal.GetDataType(); declared != nil {
		// It says what the value's own field cannot: an interval's fields, an array's null flag.
		exact := types.FromProto(declared)
		if !exact.Same(t) && (!t.IsInterval() || exact.Kind != t.Kind) {
			panic(fault.Declined("a literal of %s declared as %s", t, exact))
		}
		t = exact
	}
	if x, ok := value.(float64); ok && math.IsNaN(x) {
		value = types.NaN
	}
	e := expr.Literal(value, t)
	e.Settings = a.settings
	return e
}

func literalValue(literal *pb.Expression_Literal) (any, *types.Type) {
	switch l := literal.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		return nil, types.FromProto(l.Null)
	case *pb.Expression_Literal_Boolean:
		return l.Boolean, types.Boolean
	case *pb.Expression_Literal_Byte:
		return int64(int8(l.Byte)), types.Byte
	case *pb.Expression_Literal_Short:
		return int64(int16(l.Short)), types.Short
	case *pb.Expression_Literal_Integer:
		return int64(l.Integer), types.Integer
	case *pb.Expression_Literal_Long:
		return l.Long, types.Long
	case *pb.Expression_Literal_Float:
		return float64(l.Float), types.Float
	case *pb.Expression_Literal_Double:
		return l.Double, types.Double
	case *pb.Expression_Literal_Decimal_:
		return decimalValue(l.Decimal)
	case *pb.Expression_Literal_String_:
		return l.String_, types.String
	case *pb.Expression_Literal_Binary:
		return string(l.Binary), types.Binary
	case *pb.Expression_Literal_Date:
		return int64(l.Date), types.Date
	case *pb.Expression_Literal_Timestamp:
		return l.Timestamp, types.Timestamp
	case *pb.Expression_Literal_TimestampNtz:
		return l.TimestampNtz, types.TimestampNTZ
	case *pb.Expression_Literal_YearMonthInterval:
		return int64(l.YearMonthInterval), types.YearMonthOf(types.Year, types.Month)
	case *pb.Expression_Literal_DayTimeInterval:
		return l.DayTimeInterval, types.DayTimeOf(types.Day, types.Second)
	case *pb.Expression_Literal_CalendarInterval_:
		v := l.CalendarInterval
		return types.Interval{Months: int64(v.GetMonths()), Days: int64(v.GetDays()), Micros: v.GetMicroseconds()}, types.Calendar
	case *pb.Expression_Literal_Array_:
		return arrayValue(literal)
	}
	panic(DeclineKind("the literal", literal))
}

// declaredDecimal widens a literal's type to the one that its message declares, as Spark's Connect server does.
func declaredDecimal(d types.Decimal, t *types.Type, declared *pb.Expression_Literal_Decimal) (any, *types.Type) {
	precision := max(t.Precision, int(declared.GetPrecision()))
	if precision > types.MaxPrecision || int(declared.GetScale()) > t.Scale {
		panic(fault.Declined("a decimal literal declared with more digits than it has"))
	}
	return d, types.DecimalOf(precision, t.Scale)
}

// decimalValue gives a decimal the digits that it was written with, as classic Spark does.
func decimalValue(literal *pb.Expression_Literal_Decimal) (any, *types.Type) {
	d, err := decimal.NewFromString(literal.GetValue())
	scale := max(0, -int(d.Exponent()))
	precision := max(d.NumDigits()+max(0, int(d.Exponent())), scale)
	if err != nil || precision > types.MaxPrecision {
		panic(fault.Declined("a decimal literal that no decimal type holds"))
	}
	t := types.DecimalOf(precision, scale)
	d, _ = t.Fit(d)
	return d, t
}

func arrayValue(literal *pb.Expression_Literal) (any, *types.Type) {
	var t *types.Type
	if literal.GetDataType().GetArray() != nil {
		t = types.FromProto(literal.GetDataType())
	} else {
		t = types.ArrayOf(types.FromProto(literal.GetArray().GetElementType()), true) //nolint:staticcheck // clients before 4.1 send it
	}
	elements := make([]any, len(literal.GetArray().GetElements()))
	for i, element := range literal.GetArray().GetElements() {
		value, elementType := literalValue(element)
		if value == nil && !t.ContainsNull || value != nil && !elementType.Same(t.Elem) {
			panic(fault.Declined("an array literal of mixed types"))
		}
		elements[i] = value
	}
	return elements, t
}
