package types

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// A Row holds one value for each column. Values are immutable, and are:
//
//	NULL                     nil
//	boolean                  bool
//	tinyint to bigint        int64
//	float, double            float64 (a float is already rounded to 32 bits)
//	decimal                  Decimal, whose exponent is minus the type's scale
//	string, binary           string (which need not be valid UTF-8)
//	date                     int64, days since 1970
//	timestamps               int64, microseconds since 1970
//	year-month interval      int64, months
//	day-time interval        int64, microseconds
//	calendar interval        Interval
//	array, struct            []any
//	map                      Map
type Row = []any

// Decimal is the value of a decimal.
type Decimal = decimal.Decimal

// Map is the value of a map. Its entries keep their order.
type Map struct{ Keys, Values []any }

// Interval is the value of a calendar interval.
type Interval struct{ Months, Days, Micros int64 }

var powersOfTen = func() (powers [MaxPrecision + 1]*big.Int) {
	for i := range powers {
		powers[i] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil)
	}
	return powers
}()

// Fit rounds d half up to a decimal type's scale, and reports whether it is
// then within the type's precision.
func (t *Type) Fit(d Decimal) (Decimal, bool) {
	// Rescaling 1e999999999 would never finish, so settle the extremes by magnitude.
	switch magnitude := d.NumDigits() + int(d.Exponent()); {
	case d.IsZero() || magnitude < -t.Scale-1:
		return decimal.New(0, -int32(t.Scale)), true
	case magnitude > 2*MaxPrecision:
		return d, false
	}
	d = d.Round(int32(t.Scale))
	return d, d.Coefficient().CmpAbs(powersOfTen[t.Precision]) < 0
}

// Zero returns the default value of an orderable type.
func (t *Type) Zero() any {
	switch {
	case t == Boolean:
		return false
	case t.IsFloating():
		return 0.0
	case t.IsDecimal():
		return decimal.New(0, -int32(t.Scale))
	case t == String, t == Binary:
		return ""
	case t.IsNested():
		fields := make([]any, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = field.Type.Zero()
		}
		return fields
	}
	return int64(0)
}

// Wrap keeps the low bits of n that an integral type holds, as the JVM does.
func (t *Type) Wrap(n int64) int64 {
	spare := 64 - t.Bits()
	return n << spare >> spare
}

// Round returns x as a floating type holds it.
func (t *Type) Round(x float64) float64 {
	if t == Float {
		return float64(float32(x))
	}
	return x
}

// Compare orders two values of one orderable type as Spark does: NULL is
// least, NaN is greatest and equals itself, and the two zeros are equal.
func Compare(a, b any) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case string:
		return strings.Compare(a, b.(string))
	case float64:
		return -cmp.Compare(-a, -b.(float64)) // cmp puts NaN first
	case bool:
		return compareBools(a, b.(bool))
	case Decimal:
		return a.Cmp(b.(Decimal))
	case []any:
		return slices.CompareFunc(a, b.([]any), Compare)
	}
	panic(fmt.Sprintf("%T has no order", a))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// Key encodes values so that those which Spark groups together, and only
// those, have the same key.
func Key(values ...any) string { return string(appendKey(nil, values, false)) }

// ExactKey is like [Key], but tells 0.0 from -0.0.
func ExactKey(values ...any) string { return string(appendKey(nil, values, true)) }

// Identical reports whether no one could tell two values of one type apart.
func Identical(a, b any) bool { return ExactKey(a) == ExactKey(b) }

func appendKey(key []byte, value any, exact bool) []byte {
	switch v := value.(type) {
	case nil:
		return append(key, 0)
	case bool:
		return append(key, byte(1+compareBools(v, false)))
	case int64:
		return binary.AppendVarint(append(key, 3), v)
	case float64:
		if math.IsNaN(v) || v == 0 && !exact {
			v = Normalize(v).(float64)
		}
		return binary.LittleEndian.AppendUint64(append(key, 4), math.Float64bits(v))
	case string:
		return append(binary.AppendUvarint(append(key, 5), uint64(len(v))), v...)
	case Decimal:
		return appendKey(key, v.String(), exact)
	case Interval:
		return appendKey(key, []any{v.Months, v.Days, v.Micros}, exact)
	case Map:
		return appendKey(appendKey(key, v.Keys, exact), v.Values, exact)
	case []any:
		key = binary.AppendUvarint(append(key, 6), uint64(len(v)))
		for _, element := range v {
			key = appendKey(key, element, exact)
		}
		return key
	}
	panic(fmt.Sprintf("%T is not a value", value))
}

// NaN is the JVM's NaN, whose bits differ from those of [math.NaN].
var NaN = math.Float64frombits(0x7ff8000000000000)

// Normalize turns -0.0 into 0.0 and every NaN into one, at any depth of
// arrays and structs, as Spark does to grouping and join keys.
func Normalize(value any) any {
	switch v := value.(type) {
	case float64:
		if math.IsNaN(v) {
			return NaN
		}
		if v == 0 {
			return 0.0
		}
	case []any:
		normal := make([]any, len(v))
		for i, element := range v {
			normal[i] = Normalize(element)
		}
		return normal
	}
	return value
}

// TwosComplement returns the shortest big-endian bytes of n, as Java's
// BigInteger gives them.
func TwosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	bytes := TwosComplement(new(big.Int).Not(n))
	for i := range bytes {
		bytes[i] = ^bytes[i]
	}
	return bytes
}
