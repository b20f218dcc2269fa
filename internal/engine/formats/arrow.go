// Package formats turns rows into Arrow and files, and back.
package formats

import (
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var arrowTypes = map[types.Kind]arrow.DataType{
	types.NullKind:         arrow.Null,
	types.BooleanKind:      arrow.FixedWidthTypes.Boolean,
	types.ByteKind:         arrow.PrimitiveTypes.Int8,
	types.ShortKind:        arrow.PrimitiveTypes.Int16,
	types.IntegerKind:      arrow.PrimitiveTypes.Int32,
	types.LongKind:         arrow.PrimitiveTypes.Int64,
	types.FloatKind:        arrow.PrimitiveTypes.Float32,
	types.DoubleKind:       arrow.PrimitiveTypes.Float64,
	types.StringKind:       arrow.BinaryTypes.String,
	types.BinaryKind:       arrow.BinaryTypes.Binary,
	types.DateKind:         arrow.FixedWidthTypes.Date32,
	types.TimestampNTZKind: &arrow.TimestampType{Unit: arrow.Microsecond},
	types.YearMonthKind:    arrow.FixedWidthTypes.MonthInterval,
	types.DayTimeKind:      arrow.FixedWidthTypes.Duration_us,
	types.CalendarKind:     arrow.FixedWidthTypes.MonthDayNanoInterval,
}

func arrowType(t *types.Type, zone string) arrow.DataType {
	switch t.Kind {
	case types.DecimalKind:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.TimestampKind:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zone}
	case types.ArrayKind:
		return arrow.ListOfField(arrowField("element", t.Elem, t.ContainsNull, zone))
	case types.MapKind:
		if t.Key == types.Null {
			panic(fault.Declined("a result with a map whose keys have no type"))
		}
		return arrow.MapOfFields(arrowField("key", t.Key, false, zone), arrowField("value", t.Elem, t.ContainsNull, zone))
	case types.StructKind:
		return arrow.StructOf(arrowFields(t, zone, true)...)
	}
	return arrowTypes[t.Kind]
}

func arrowField(name string, t *types.Type, nullable bool, zone string) arrow.Field {
	return arrow.Field{Name: name, Type: arrowType(t, zone), Nullable: nullable || t == types.Null}
}

// arrowFields numbers repeated names if asked, as clients expect of a struct.
func arrowFields(t *types.Type, zone string, distinct bool) []arrow.Field {
	uses, seen := map[string]int{}, map[string]int{}
	for _, field := range t.Fields {
		uses[field.Name]++
	}
	fields := make([]arrow.Field, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = arrowField(field.Name, field.Type, field.Nullable, zone)
		if distinct && uses[field.Name] > 1 {
			fields[i].Name += "_" + strconv.Itoa(seen[field.Name])
			seen[field.Name]++
		}
	}
	return fields
}

// EncodeArrow returns rows as one Arrow IPC stream. Zone labels its timestamps.
func EncodeArrow(schema *types.Type, rows []types.Row, zone string) []byte {
	return encodeBatches(schema, [][]types.Row{rows}, zone)
}

func recordBatch(schema *types.Type, rows []types.Row, zone string) arrow.RecordBatch {
	fields := arrowFields(schema, zone, false)
	columns := make([]arrow.Array, len(fields))
	for i, field := range fields {
		builder := array.NewBuilder(memory.DefaultAllocator, field.Type)
		builder.Reserve(len(rows))
		for _, row := range rows {
			appendValue(builder, row[i], schema.Fields[i].Type, field.Nullable)
		}
		columns[i] = builder.NewArray()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(len(rows)))
}

func appendValue(builder array.Builder, value any, t *types.Type, nullable bool) {
	if value == nil {
		if !nullable && t != types.Null {
			// Spark's generated code would give a zero or crash.
			panic(fault.Declined("a NULL where the schema allows none"))
		}
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(value.(bool))
	case *array.Int8Builder:
		b.Append(int8(value.(int64)))
	case *array.Int16Builder:
		b.Append(int16(value.(int64)))
	case *array.Int32Builder:
		b.Append(int32(value.(int64)))
	case *array.Int64Builder:
		b.Append(value.(int64))
	case *array.Float32Builder:
		b.Append(float32(value.(float64)))
	case *array.Float64Builder:
		b.Append(value.(float64))
	case *array.Decimal128Builder:
		d := value.(types.Decimal)
		if int(d.Exponent()) != -t.Scale {
			panic("a decimal is not at its type's scale")
		}
		b.Append(decimal128.FromBigInt(d.Coefficient()))
	case *array.StringBuilder:
		if !utf8.ValidString(value.(string)) {
			panic(fault.Declined("a string that is not valid UTF-8"))
		}
		b.Append(value.(string))
	case *array.BinaryBuilder:
		b.AppendString(value.(string))
	case *array.Date32Builder:
		b.Append(arrow.Date32(value.(int64)))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(value.(int64)))
	case *array.DurationBuilder:
		b.Append(arrow.Duration(value.(int64)))
	case *array.MonthIntervalBuilder:
		b.Append(arrow.MonthInterval(value.(int64)))
	case *array.MonthDayNanoIntervalBuilder:
		v := value.(types.Interval)
		if v.Micros*1000/1000 != v.Micros {
			panic(fault.Declined("an interval too long for Arrow"))
		}
		b.Append(arrow.MonthDayNanoInterval{Months: int32(v.Months), Days: int32(v.Days), Nanoseconds: v.Micros * 1000})
	case *array.ListBuilder:
		b.Append(true)
		for _, element := range value.([]any) {
			appendValue(b.ValueBuilder(), element, t.Elem, t.ContainsNull)
		}
	case *array.MapBuilder:
		b.Append(true)
		entries := value.(types.Map)
		for i, key := range entries.Keys {
			appendValue(b.KeyBuilder(), key, t.Key, false)
			appendValue(b.ItemBuilder(), entries.Values[i], t.Elem, t.ContainsNull)
		}
	case *array.StructBuilder:
		b.Append(true)
		for i, field := range value.([]any) {
			appendValue(b.FieldBuilder(i), field, t.Fields[i].Type, t.Fields[i].Nullable)
		}
	default:
		panic("a value of " + t.String() + " is not NULL")
	}
}
