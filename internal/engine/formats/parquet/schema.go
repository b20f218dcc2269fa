// Package parquet reads and writes Parquet files as Spark does. It works on
// column chunks rather than through Arrow's types, because Spark's choices of
// physical type and its reading of other writers' types are its own.
package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The keys of Spark's entries in a file's footer.
const (
	schemaKey      = "org.apache.spark.sql.parquet.row.metadata"
	versionKey     = "org.apache.spark.version"
	legacyDateKey  = "org.apache.spark.legacyDateTime"
	legacyInt96Key = "org.apache.spark.legacyINT96"
	zoneKey        = "org.apache.spark.timeZone"
)

// node is a field of a file's schema, without the groups that only wrap a
// list's elements or a map's entries.
type node struct {
	name     string
	t        *types.Type // as Spark infers it; nil if Spark cannot
	optional bool
	defined  int16 // the least definition level at which it is not NULL
	repeats  int16 // the repetition level that starts a list's or map's next entry
	children []*node

	leaf   *schema.PrimitiveNode // nil for a nested field
	column int                   // the leaf's index in the file
}

// describe returns the tree of a file's fields.
func describe(root *schema.GroupNode) *node {
	columns := 0
	var visit func(field schema.Node, defined, repeats int16) *node
	visit = func(field schema.Node, defined, repeats int16) *node {
		n := &node{name: field.Name(), defined: defined, repeats: repeats}
		if field != root && field.RepetitionType() == parquet.Repetitions.Repeated {
			panic(fault.Declined("a Parquet list in an old layout"))
		}
		if n.optional = field != root && field.RepetitionType() == parquet.Repetitions.Optional; n.optional {
			n.defined++
		}
		group, nested := field.(*schema.GroupNode)
		if !nested {
			n.leaf, n.column = field.(*schema.PrimitiveNode), columns
			n.t = leafType(n.leaf)
			columns++
			return n
		}
		kind, members := members(group)
		inner := n.defined
		if kind != types.StructKind {
			inner++
			n.repeats++
		}
		for i := range members.NumFields() {
			n.children = append(n.children, visit(members.Field(i), inner, n.repeats))
		}
		n.t = nestedType(kind, n.children)
		return n
	}
	return visit(root, 0, 0)
}

// members returns what a group stands for, and the group that holds its parts.
func members(group *schema.GroupNode) (types.Kind, *schema.GroupNode) {
	var entry *schema.GroupNode
	if group.NumFields() == 1 && group.Field(0).RepetitionType() == parquet.Repetitions.Repeated {
		entry, _ = group.Field(0).(*schema.GroupNode)
	}
	switch group.LogicalType().(type) {
	case schema.NoLogicalType:
		return types.StructKind, group
	case schema.ListLogicalType:
		if entry != nil && entry.NumFields() == 1 && entry.Name() != "array" && entry.Name() != group.Name()+"_tuple" {
			return types.ArrayKind, entry
		}
	case schema.MapLogicalType:
		if entry != nil && entry.NumFields() == 2 {
			return types.MapKind, entry
		}
	}
	panic(fault.Declined("a Parquet group of type %s in this layout", group.LogicalType()))
}

func nestedType(kind types.Kind, parts []*node) *types.Type {
	fields := make([]types.Field, len(parts))
	for i, part := range parts {
		if part.t == nil {
			return nil
		}
		fields[i] = types.Field{Name: part.name, Type: part.t, Nullable: true}
	}
	switch kind {
	case types.ArrayKind:
		return types.ArrayOf(parts[0].t, true)
	case types.MapKind:
		return types.MapOf(parts[0].t, parts[1].t, true)
	}
	return types.StructOf(fields...)
}

var (
	physicalTypes = map[parquet.Type]*types.Type{
		parquet.Types.Boolean: types.Boolean, parquet.Types.Int32: types.Integer, parquet.Types.Int64: types.Long,
		parquet.Types.Int96: types.Timestamp, parquet.Types.Float: types.Float, parquet.Types.Double: types.Double,
		parquet.Types.ByteArray: types.Binary, parquet.Types.FixedLenByteArray: types.Binary,
	}
	integersByWidth = map[int]*types.Type{8: types.Byte, 16: types.Short, 32: types.Integer, 64: types.Long, 128: types.DecimalOf(20, 0)}
)

func leafType(leaf *schema.PrimitiveNode) *types.Type {
	switch logical := leaf.LogicalType().(type) {
	case schema.NoLogicalType, schema.NullLogicalType, schema.BSONLogicalType:
		return physicalTypes[leaf.PhysicalType()]
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return types.String
	case schema.DateLogicalType:
		return types.Date
	case schema.IntLogicalType:
		if logical.IsSigned() {
			return integersByWidth[int(logical.BitWidth())]
		}
		return integersByWidth[2*int(logical.BitWidth())]
	case schema.DecimalLogicalType:
		if logical.Precision() <= types.MaxPrecision {
			return types.DecimalOf(int(logical.Precision()), int(logical.Scale()))
		}
	case schema.TimestampLogicalType:
		switch {
		case logical.TimeUnit() == schema.TimeUnitNanos:
		case logical.IsAdjustedToUTC():
			return types.Timestamp
		default:
			return types.TimestampNTZ
		}
	}
	return nil
}

// child returns the struct's field of this name, or nil.
func (n *node) child(name string) *node {
	var found *node
	for _, child := range n.children {
		if strings.EqualFold(child.name, name) {
			if found != nil {
				panic(fault.Declined("Parquet columns whose names differ only in case"))
			}
			found = child
		}
	}
	return found
}

// Merge returns the schema that the option mergeSchema makes of two.
func Merge(a, b *types.Type) *types.Type {
	switch {
	case a.Kind != b.Kind:
	case a.Kind == types.ArrayKind:
		return types.ArrayOf(Merge(a.Elem, b.Elem), true)
	case a.Kind == types.MapKind:
		return types.MapOf(Merge(a.Key, b.Key), Merge(a.Elem, b.Elem), true)
	case a.Kind == types.StructKind:
		fields, places := slices.Clone(a.Fields), map[string]int{}
		for i, field := range fields {
			places[strings.ToLower(field.Name)] = i
		}
		for _, field := range b.Fields {
			if i, ok := places[strings.ToLower(field.Name)]; ok {
				fields[i].Type = Merge(fields[i].Type, field.Type)
			} else {
				fields = append(fields, field)
			}
		}
		return types.StructOf(fields...)
	case a.IsDecimal() && a.Scale == b.Scale:
		return types.DecimalOf(max(a.Precision, b.Precision), a.Scale)
	case a.Equal(b):
		return a
	}
	panic(fault.Declined("Parquet files whose types conflict"))
}

// layout returns the field in which Spark stores a type.
func (w *Writer) layout(name string, t *types.Type, nullable bool) schema.Node {
	repetition := parquet.Repetitions.Required
	if nullable || t == types.Null {
		repetition = parquet.Repetitions.Optional
	}
	wrap := func(logical schema.LogicalType, entry string, parts ...schema.Node) schema.Node {
		inner := schema.Must(schema.NewGroupNode(entry, parquet.Repetitions.Repeated, parts, -1))
		return schema.Must(schema.NewGroupNodeLogical(name, repetition, schema.FieldList{inner}, logical, -1))
	}
	switch t.Kind {
	case types.ArrayKind:
		return wrap(schema.ListLogicalType{}, "list", w.layout("element", t.Elem, t.ContainsNull))
	case types.MapKind:
		return wrap(schema.MapLogicalType{}, "key_value", w.layout("key", t.Key, false), w.layout("value", t.Elem, t.ContainsNull))
	case types.StructKind:
		parts := make(schema.FieldList, len(t.Fields))
		for i, field := range t.Fields {
			if strings.Contains(field.Metadata, "parquet.field.id") {
				panic(fault.Declined("Parquet field ids"))
			}
			parts[i] = w.layout(field.Name, field.Type, field.Nullable)
		}
		return schema.Must(schema.NewGroupNode(name, repetition, parts, -1))
	}
	physical, logical := w.storage(t)
	length := -1
	if physical == parquet.Types.FixedLenByteArray {
		length = decimalLength(t.Precision)
	}
	return schema.Must(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, length, -1))
}

func (w *Writer) storage(t *types.Type) (parquet.Type, schema.LogicalType) {
	physical, none := parquet.Types, schema.NoLogicalType{}
	switch t.Kind {
	case types.NullKind:
		return physical.Boolean, schema.NullLogicalType{}
	case types.BooleanKind:
		return physical.Boolean, none
	case types.ByteKind, types.ShortKind:
		return physical.Int32, schema.NewIntLogicalType(int8(t.Bits()), true)
	case types.IntegerKind, types.YearMonthKind:
		return physical.Int32, none
	case types.LongKind, types.DayTimeKind:
		return physical.Int64, none
	case types.FloatKind:
		return physical.Float, none
	case types.DoubleKind:
		return physical.Double, none
	case types.StringKind:
		return physical.ByteArray, schema.StringLogicalType{}
	case types.BinaryKind:
		return physical.ByteArray, none
	case types.DateKind:
		return physical.Int32, schema.DateLogicalType{}
	case types.TimestampNTZKind:
		return physical.Int64, schema.NewTimestampLogicalTypeForce(false, schema.TimeUnitMicros)
	case types.TimestampKind:
		if unit, ok := timestampUnits[w.settings.Files.TimestampType]; ok {
			return physical.Int64, schema.NewTimestampLogicalType(true, unit)
		}
		return physical.Int96, none
	case types.DecimalKind:
		logical := schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		switch {
		case t.Precision <= 9:
			return physical.Int32, logical
		case t.Precision <= 18:
			return physical.Int64, logical
		}
		return physical.FixedLenByteArray, logical
	}
	panic(fault.Declined("%s in a Parquet file", t))
}

var timestampUnits = map[string]schema.TimeUnitType{"TIMESTAMP_MICROS": schema.TimeUnitMicros, "TIMESTAMP_MILLIS": schema.TimeUnitMillis}
