// Package types holds Spark's data types and the Go values that stand for them.
package types

import (
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Numeric ones are in Spark's order of widening.
const (
	NullKind Kind = iota
	BooleanKind
	ByteKind
	ShortKind
	IntegerKind
	LongKind
	FloatKind
	DoubleKind
	DecimalKind
	StringKind
	BinaryKind
	DateKind
	TimestampKind
	TimestampNTZKind
	YearMonthKind
	DayTimeKind
	CalendarKind
	ArrayKind
	MapKind
	StructKind
)

// Type is an immutable data type. A type without parameters has one instance,
// so t == types.Long is a sound test.
type Type struct {
	Kind             Kind
	Precision, Scale int     // of a decimal
	Start, End       int     // the fields of an interval
	Key              *Type   // of a map
	Elem             *Type   // an array's elements or a map's values
	ContainsNull     bool    // whether Elem may be NULL
	Fields           []Field // of a struct
}

// Field is a struct's field or a table's column.
type Field struct {
	Name     string
	Type     *Type
	Nullable bool
	Metadata string // a JSON object, or empty
}

// The types without parameters.
var (
	Null         = &Type{Kind: NullKind}
	Boolean      = &Type{Kind: BooleanKind}
	Byte         = &Type{Kind: ByteKind}
	Short        = &Type{Kind: ShortKind}
	Integer      = &Type{Kind: IntegerKind}
	Long         = &Type{Kind: LongKind}
	Float        = &Type{Kind: FloatKind}
	Double       = &Type{Kind: DoubleKind}
	String       = &Type{Kind: StringKind}
	Binary       = &Type{Kind: BinaryKind}
	Date         = &Type{Kind: DateKind}
	Timestamp    = &Type{Kind: TimestampKind}
	TimestampNTZ = &Type{Kind: TimestampNTZKind}
	Calendar     = &Type{Kind: CalendarKind}
)

// The fields of a year-month interval.
const (
	Year = iota
	Month
)

// The fields of a day-time interval.
const (
	Day = iota
	Hour
	Minute
	Second
)

// MaxPrecision is the most digits that a decimal has.
const MaxPrecision = 38

// DecimalOf returns a decimal type.
func DecimalOf(precision, scale int) *Type {
	return &Type{Kind: DecimalKind, Precision: precision, Scale: scale}
}

// DecimalFor returns the decimal type into which Spark puts a numeric type.
func DecimalFor(t *Type) *Type {
	switch t {
	case Byte:
		return DecimalOf(3, 0)
	case Short:
		return DecimalOf(5, 0)
	case Integer:
		return DecimalOf(10, 0)
	case Long:
		return DecimalOf(20, 0)
	case Float:
		return DecimalOf(14, 7)
	case Double:
		return DecimalOf(30, 15)
	}
	return t
}

// YearMonthOf returns a year-month interval type.
func YearMonthOf(start, end int) *Type { return &Type{Kind: YearMonthKind, Start: start, End: end} }

// DayTimeOf returns a day-time interval type.
func DayTimeOf(start, end int) *Type { return &Type{Kind: DayTimeKind, Start: start, End: end} }

// ArrayOf returns an array type.
func ArrayOf(elem *Type, containsNull bool) *Type {
	return &Type{Kind: ArrayKind, Elem: elem, ContainsNull: containsNull}
}

// MapOf returns a map type.
func MapOf(key, value *Type, containsNull bool) *Type {
	return &Type{Kind: MapKind, Key: key, Elem: value, ContainsNull: containsNull}
}

// StructOf returns a struct type.
func StructOf(fields ...Field) *Type { return &Type{Kind: StructKind, Fields: fields} }

// IsIntegral reports whether t is tinyint, smallint, int or bigint.
func (t *Type) IsIntegral() bool { return t.Kind >= ByteKind && t.Kind <= LongKind }

// IsFloating reports whether t is float or double.
func (t *Type) IsFloating() bool { return t == Float || t == Double }

// IsDecimal reports whether t is a decimal.
func (t *Type) IsDecimal() bool { return t.Kind == DecimalKind }

// IsNumeric reports whether t is integral, floating or decimal.
func (t *Type) IsNumeric() bool { return t.Kind >= ByteKind && t.Kind <= DecimalKind }

// IsTimestamp reports whether t is a timestamp, with or without a time zone.
func (t *Type) IsTimestamp() bool { return t == Timestamp || t == TimestampNTZ }

// IsDatetime reports whether t is a date or a timestamp.
func (t *Type) IsDatetime() bool { return t == Date || t.IsTimestamp() }

// IsInterval reports whether t is a year-month or day-time interval.
func (t *Type) IsInterval() bool { return t.Kind == YearMonthKind || t.Kind == DayTimeKind }

// IsAtomic reports whether Spark calls t atomic: void and calendar intervals are not.
func (t *Type) IsAtomic() bool { return t.Kind > NullKind && t.Kind < CalendarKind }

// IsNested reports whether t is an array, a map or a struct.
func (t *Type) IsNested() bool { return t.Kind >= ArrayKind }

// IsOrderable reports whether values of t can be compared and sorted.
func (t *Type) IsOrderable() bool { return !t.Has(MapKind, CalendarKind) }

// Has reports whether t, or any type inside it, is of one of the kinds.
func (t *Type) Has(kinds ...Kind) bool {
	return slices.Contains(kinds, t.Kind) ||
		t.Key != nil && t.Key.Has(kinds...) ||
		t.Elem != nil && t.Elem.Has(kinds...) ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Has(kinds...) })
}

// Bits returns the width of an integral type.
func (t *Type) Bits() int { return 8 << (t.Kind - ByteKind) }

// Equal reports whether the types are identical, to the last flag.
func (t *Type) Equal(u *Type) bool {
	return t.match(u, func(a, b Field) bool {
		return a.Name == b.Name && a.Nullable == b.Nullable && a.Metadata == b.Metadata
	})
}

// Same ignores nullability, metadata and the case of field names.
func (t *Type) Same(u *Type) bool {
	return t.match(u, func(a, b Field) bool { return strings.EqualFold(a.Name, b.Name) })
}

// SameShape ignores field names too.
func (t *Type) SameShape(u *Type) bool {
	return t.match(u, func(_, _ Field) bool { return true })
}

func (t *Type) match(u *Type, alike func(a, b Field) bool) bool {
	if t == u {
		return true
	}
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Start == u.Start && t.End == u.End &&
		(t.Key == nil || t.Key.match(u.Key, alike)) &&
		(t.Elem == nil || t.Elem.match(u.Elem, alike) && alike(Field{Nullable: t.ContainsNull}, Field{Nullable: u.ContainsNull})) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return alike(a, b) && a.Type.match(b.Type, alike) })
}

// AsNullable returns t with everything inside it nullable.
func (t *Type) AsNullable() *Type {
	switch t.Kind {
	case ArrayKind:
		return ArrayOf(t.Elem.AsNullable(), true)
	case MapKind:
		return MapOf(t.Key.AsNullable(), t.Elem.AsNullable(), true)
	case StructKind:
		fields := slices.Clone(t.Fields)
		for i, field := range fields {
			fields[i].Type, fields[i].Nullable = field.Type.AsNullable(), true
		}
		return StructOf(fields...)
	}
	return t
}
