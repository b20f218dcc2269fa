package types

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Hasher is a hash function over the three shapes to which Spark reduces values.
type Hasher interface {
	Int(n int32, seed int64) int64
	Long(n, seed int64) int64
	Bytes(data []byte, seed int64) int64
}

// HashSeed is the seed of hash(), xxhash64() and hash partitioning.
const HashSeed = 42

// maxLongDigits is the largest precision at which Spark stores a decimal as a long.
const maxLongDigits = 18

// Hash hashes a value as Spark does. A NULL leaves the seed as it is.
func Hash(h Hasher, value any, t *Type, seed int64) int64 {
	switch v := value.(type) {
	case bool:
		return h.Int(int32(compareBools(v, false)), seed)
	case int64:
		if t.Size() <= 4 {
			return h.Int(int32(v), seed)
		}
		return h.Long(v, seed)
	case float64:
		v = Normalize(v).(float64)
		if t == Float {
			return h.Int(int32(math.Float32bits(float32(v))), seed)
		}
		return h.Long(int64(math.Float64bits(v)), seed)
	case Decimal:
		if t.Precision <= maxLongDigits {
			return h.Long(v.CoefficientInt64(), seed)
		}
		return h.Bytes(TwosComplement(v.Coefficient()), seed)
	case string:
		return h.Bytes([]byte(v), seed)
	case Interval:
		return h.Int(int32(v.Months), h.Long(v.Micros, seed))
	case Map:
		for i, key := range v.Keys {
			seed = Hash(h, v.Values[i], t.Elem, Hash(h, key, t.Key, seed))
		}
	case []any:
		for i, element := range v {
			seed = Hash(h, element, t.At(i), seed)
		}
	}
	return seed
}

// At returns the type of an array's or struct's i-th element.
func (t *Type) At(i int) *Type {
	if t.Kind == StructKind {
		return t.Fields[i].Type
	}
	return t.Elem
}

// Size returns the bytes that Spark's planner assumes for a value.
func (t *Type) Size() int {
	switch t.Kind {
	case NullKind, BooleanKind, ByteKind:
		return 1
	case ShortKind:
		return 2
	case IntegerKind, FloatKind, DateKind, YearMonthKind:
		return 4
	case DecimalKind:
		if t.Precision > maxLongDigits {
			return 16
		}
	case CalendarKind:
		return 16
	case StringKind:
		return 20
	case BinaryKind:
		return 100
	case ArrayKind:
		return t.Elem.Size()
	case MapKind:
		return t.Key.Size() + t.Elem.Size()
	case StructKind:
		size := 0
		for _, field := range t.Fields {
			size += field.Type.Size()
		}
		return size
	}
	return 8
}

// Murmur3 is Spark's 32-bit Murmur3. No library has it, because it mixes each
// trailing byte as a whole signed word, which the standard one does not.
type Murmur3 struct{}

// Int implements [Hasher].
func (Murmur3) Int(n int32, seed int64) int64 { return finish(mix(uint32(seed), uint32(n)), 4) }

// Long implements [Hasher].
func (Murmur3) Long(n, seed int64) int64 {
	return finish(mix(mix(uint32(seed), uint32(n)), uint32(n>>32)), 8)
}

// Bytes implements [Hasher].
func (Murmur3) Bytes(data []byte, seed int64) int64 {
	h, rest := uint32(seed), data
	for ; len(rest) >= 4; rest = rest[4:] {
		h = mix(h, binary.LittleEndian.Uint32(rest))
	}
	for _, b := range rest {
		h = mix(h, uint32(int8(b)))
	}
	return finish(h, len(data))
}

func mix(h, word uint32) uint32 {
	word = bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h^word, 13)*5 + 0xe6546b64
}

func finish(h uint32, length int) int64 {
	h ^= uint32(length)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int64(int32(h ^ h>>16))
}
