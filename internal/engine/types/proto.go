package types

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const defaultCollation = "UTF8_BINARY"

var plainMessages = map[*Type]*pb.DataType{
	Null:         {Kind: &pb.DataType_Null{Null: &pb.DataType_NULL{}}},
	Boolean:      {Kind: &pb.DataType_Boolean_{Boolean: &pb.DataType_Boolean{}}},
	Byte:         {Kind: &pb.DataType_Byte_{Byte: &pb.DataType_Byte{}}},
	Short:        {Kind: &pb.DataType_Short_{Short: &pb.DataType_Short{}}},
	Integer:      {Kind: &pb.DataType_Integer_{Integer: &pb.DataType_Integer{}}},
	Long:         {Kind: &pb.DataType_Long_{Long: &pb.DataType_Long{}}},
	Float:        {Kind: &pb.DataType_Float_{Float: &pb.DataType_Float{}}},
	Double:       {Kind: &pb.DataType_Double_{Double: &pb.DataType_Double{}}},
	String:       {Kind: &pb.DataType_String_{String_: &pb.DataType_String{Collation: defaultCollation}}},
	Binary:       {Kind: &pb.DataType_Binary_{Binary: &pb.DataType_Binary{}}},
	Date:         {Kind: &pb.DataType_Date_{Date: &pb.DataType_Date{}}},
	Timestamp:    {Kind: &pb.DataType_Timestamp_{Timestamp: &pb.DataType_Timestamp{}}},
	TimestampNTZ: {Kind: &pb.DataType_TimestampNtz{TimestampNtz: &pb.DataType_TimestampNTZ{}}},
	Calendar:     {Kind: &pb.DataType_CalendarInterval_{CalendarInterval: &pb.DataType_CalendarInterval{}}},
}

// Proto returns the type as a message, which the caller must not change.
func (t *Type) Proto() *pb.DataType {
	start, end := new(int32(t.Start)), new(int32(t.End))
	switch t.Kind {
	case DecimalKind:
		decimal := &pb.DataType_Decimal{Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}
		return &pb.DataType{Kind: &pb.DataType_Decimal_{Decimal: decimal}}
	case YearMonthKind:
		interval := &pb.DataType_YearMonthInterval{StartField: start, EndField: end}
		return &pb.DataType{Kind: &pb.DataType_YearMonthInterval_{YearMonthInterval: interval}}
	case DayTimeKind:
		interval := &pb.DataType_DayTimeInterval{StartField: start, EndField: end}
		return &pb.DataType{Kind: &pb.DataType_DayTimeInterval_{DayTimeInterval: interval}}
	case ArrayKind:
		array := &pb.DataType_Array{ElementType: t.Elem.Proto(), ContainsNull: t.ContainsNull}
		return &pb.DataType{Kind: &pb.DataType_Array_{Array: array}}
	case MapKind:
		entries := &pb.DataType_Map{KeyType: t.Key.Proto(), ValueType: t.Elem.Proto(), ValueContainsNull: t.ContainsNull}
		return &pb.DataType{Kind: &pb.DataType_Map_{Map: entries}}
	case StructKind:
		fields := make([]*pb.DataType_StructField, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = &pb.DataType_StructField{Name: field.Name, DataType: field.Type.Proto(), Nullable: field.Nullable}
			if field.Metadata != "" {
				fields[i].Metadata = new(field.Metadata)
			}
		}
		return &pb.DataType{Kind: &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: fields}}}
	}
	return plainMessages[t]
}

// FromProto returns a message's type. It declines types that the engine lacks.
func FromProto(message *pb.DataType) *Type {
	switch kind := message.GetKind().(type) {
	case *pb.DataType_String_:
		if collation := kind.String_.GetCollation(); collation != "" && collation != defaultCollation {
			panic(fault.Declined("collations"))
		}
		return String
	case *pb.DataType_Decimal_:
		precision := 10
		if kind.Decimal.Precision != nil {
			precision = int(kind.Decimal.GetPrecision())
		}
		return checkedDecimal(precision, int(kind.Decimal.GetScale()))
	case *pb.DataType_YearMonthInterval_:
		return checkedInterval(YearMonthKind, kind.YearMonthInterval.StartField, kind.YearMonthInterval.EndField)
	case *pb.DataType_DayTimeInterval_:
		return checkedInterval(DayTimeKind, kind.DayTimeInterval.StartField, kind.DayTimeInterval.EndField)
	case *pb.DataType_Array_:
		return ArrayOf(FromProto(kind.Array.GetElementType()), kind.Array.GetContainsNull())
	case *pb.DataType_Map_:
		return MapOf(FromProto(kind.Map.GetKeyType()), FromProto(kind.Map.GetValueType()), kind.Map.GetValueContainsNull())
	case *pb.DataType_Struct_:
		fields := make([]Field, len(kind.Struct.GetFields()))
		for i, field := range kind.Struct.GetFields() {
			fields[i] = Field{field.GetName(), FromProto(field.GetDataType()), field.GetNullable(), ParseMetadata(field.GetMetadata())}
		}
		return StructOf(fields...)
	}
	reflected := message.ProtoReflect()
	field := reflected.WhichOneof(reflected.Descriptor().Oneofs().ByName("kind"))
	if field == nil {
		panic(fault.Declined("a type of an unknown kind"))
	}
	for t, known := range plainMessages {
		if known.ProtoReflect().Has(field) {
			return t
		}
	}
	panic(fault.Declined("the type %s", field.Name()))
}

func checkedDecimal(precision, scale int) *Type {
	if precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
		panic(fault.Declined("the type decimal(%d,%d)", precision, scale))
	}
	return DecimalOf(precision, scale)
}

func checkedInterval(kind Kind, start, end *int32) *Type {
	last := len(intervalFields[kind]) - 1
	t := &Type{Kind: kind, End: last}
	if start != nil {
		t.Start, t.End = int(*start), int(*start)
	}
	if end != nil {
		t.End = int(*end)
	}
	if start == nil && end != nil || t.Start < 0 || t.Start > t.End || t.End > last {
		panic(fault.Declined("an interval type with odd fields"))
	}
	return t
}
