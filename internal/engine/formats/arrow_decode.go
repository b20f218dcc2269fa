package formats

import (
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// DecodeArrow returns the schema and rows of an Arrow IPC stream. It declines
// a stream that is malformed or has more than maxCells values in its rows.
func DecodeArrow(stream []byte, maxCells int) (*types.Type, []types.Row) {
	reader, err := connect.ReadArrow(stream)
	if err != nil {
		panic(fault.Declined("malformed Arrow data"))
	}
	defer reader.Release()
	schema := structType(reader.Schema().Fields())
	var rows []types.Row
	cells := 0
	for reader.Next() {
		batch := reader.RecordBatch()
		if batch.NumRows() < 0 || batch.NumRows() > int64(maxCells-len(rows)) {
			panic(fault.Declined("inline data of more than %d values", maxCells))
		}
		for _, column := range batch.Columns() {
			if !wellFormed(column) || int64(column.Len()) != batch.NumRows() {
				panic(fault.Declined("malformed Arrow data"))
			}
			if cells += countValues(column.Data()); cells > maxCells {
				panic(fault.Declined("inline data of more than %d values", maxCells))
			}
		}
		rows = appendRows(rows, batch)
	}
	if reader.Err() != nil {
		panic(fault.Declined("malformed Arrow data"))
	}
	return schema, rows
}

func wellFormed(column arrow.Array) (ok bool) {
	defer func() { _ = recover() }() // the validator itself trips on some offsets
	padNullColumns(column.Data())
	return array.ValidateFull(column) == nil
}

// padNullColumns gives each column of type null the empty buffer that the validator wants and the reader leaves out.
func padNullColumns(data arrow.ArrayData) {
	if data.DataType().ID() == arrow.NULL && len(data.Buffers()) == 0 {
		data.Reset(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), data.Offset())
	}
	for _, child := range data.Children() {
		padNullColumns(child)
	}
}

func countValues(data arrow.ArrayData) int {
	count := min(data.Len(), math.MaxInt32)
	for _, child := range data.Children() {
		count += countValues(child)
	}
	return count
}

func appendRows(rows []types.Row, batch arrow.RecordBatch) []types.Row {
	columns := batch.Columns()
	cells := make([]any, int(batch.NumRows())*len(columns))
	for i := range int(batch.NumRows()) {
		row := cells[i*len(columns) : (i+1)*len(columns) : (i+1)*len(columns)]
		for j, column := range columns {
			row[j] = valueAt(column, i)
		}
		rows = append(rows, row)
	}
	return rows
}

func structType(fields []arrow.Field) *types.Type {
	converted := make([]types.Field, len(fields))
	for i, field := range fields {
		converted[i] = types.Field{Name: field.Name, Type: sparkType(field.Type), Nullable: field.Nullable}
		if metadata, ok := field.Metadata.GetValue("SPARK::metadata::json"); ok {
			converted[i].Metadata = types.ParseMetadata(metadata)
		}
	}
	return types.StructOf(converted...)
}

var sparkTypes = map[arrow.Type]*types.Type{
	arrow.NULL: types.Null, arrow.BOOL: types.Boolean,
	arrow.INT8: types.Byte, arrow.INT16: types.Short, arrow.INT32: types.Integer, arrow.INT64: types.Long,
	arrow.FLOAT32: types.Float, arrow.FLOAT64: types.Double,
	arrow.LARGE_STRING: types.String, arrow.LARGE_BINARY: types.Binary,
	arrow.STRING: types.String, arrow.BINARY: types.Binary, arrow.DATE32: types.Date,
	arrow.INTERVAL_MONTHS: types.YearMonthOf(types.Year, types.Month), arrow.INTERVAL_MONTH_DAY_NANO: types.Calendar,
}

func sparkType(t arrow.DataType) *types.Type {
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		if t.Scale >= 0 && t.Scale <= t.Precision && t.Precision <= types.MaxPrecision {
			return types.DecimalOf(int(t.Precision), int(t.Scale))
		}
	case *arrow.TimestampType:
		if t.Unit == arrow.Microsecond && t.TimeZone == "" {
			return types.TimestampNTZ
		} else if t.Unit == arrow.Microsecond {
			return types.Timestamp
		}
	case *arrow.DurationType:
		if t.Unit == arrow.Microsecond {
			return types.DayTimeOf(types.Day, types.Second)
		}
	case *arrow.ListType:
		return types.ArrayOf(sparkType(t.Elem()), t.ElemField().Nullable)
	case *arrow.MapType:
		return types.MapOf(sparkType(t.KeyType()), sparkType(t.ItemType()), t.ItemField().Nullable)
	case *arrow.StructType:
		return structType(t.Fields())
	}
	if known := sparkTypes[t.ID()]; known != nil {
		return known
	}
	panic(fault.Declined("Arrow data of type %s", t))
}

func valueAt(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch a := column.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Int64:
		return a.Value(i)
	case *array.Float32:
		return javaFloat(float64(a.Value(i)))
	case *array.Float64:
		return javaFloat(a.Value(i))
	case *array.Decimal128:
		return decimal.NewFromBigInt(a.Value(i).BigInt(), -a.DataType().(*arrow.Decimal128Type).Scale)
	case *array.String:
		return strings.Clone(a.Value(i))
	case *array.LargeString:
		return strings.Clone(a.Value(i))
	case *array.LargeBinary:
		return string(a.Value(i))
	case *array.Binary:
		return string(a.Value(i))
	case *array.Date32:
		return int64(a.Value(i))
	case *array.Timestamp:
		return int64(a.Value(i))
	case *array.Duration:
		return int64(a.Value(i))
	case *array.MonthInterval:
		return int64(a.Value(i))
	case *array.MonthDayNanoInterval:
		v := a.Value(i)
		return types.Interval{Months: int64(v.Months), Days: int64(v.Days), Micros: v.Nanoseconds / 1000}
	case *array.Map:
		return types.Map{Keys: elementsAt(a, a.Keys(), i), Values: elementsAt(a, a.Items(), i)}
	case *array.List:
		return elementsAt(a, a.ListValues(), i)
	case *array.Struct:
		fields := make([]any, a.NumField())
		for j := range fields {
			fields[j] = valueAt(a.Field(j), i)
		}
		return fields
	}
	return nil // a column of type null has no validity bits
}

func javaFloat(x float64) float64 {
	if math.IsNaN(x) {
		return types.NaN
	}
	return x
}

func elementsAt(list array.ListLike, values arrow.Array, i int) []any {
	start, end := list.ValueOffsets(i)
	if start < 0 || end < start || end > int64(values.Len()) {
		panic(fault.Declined("malformed Arrow data"))
	}
	elements := make([]any, end-start)
	for j := range elements {
		elements[j] = valueAt(values, int(start)+j)
	}
	return elements
}
