package types

import (
	"encoding/binary"
	"math"
)

// UnsafeBytes lays out a struct, an array or a binary (as an array of bytes) as
// Spark's UnsafeRow and UnsafeArrayData do, whose hash codes are of these bytes.
// It reports false for maps, calendar intervals and decimals wider than a long.
func UnsafeBytes(value any, t *Type) (data []byte, ok bool) {
	if bytes, isBinary := value.(string); isBinary {
		return padded(append(unsafeHeader(len(bytes), true), bytes...)), true
	}
	parts, ok := value.([]any)
	isArray, width := t.Kind == ArrayKind, 8
	if isArray && !t.Elem.IsNested() {
		width = min(t.Elem.Size(), 8)
	}
	data = unsafeHeader(len(parts), isArray)
	slots := len(data)
	nullBits := slots - (len(parts)+63)/64*8
	data = padded(append(data, make([]byte, width*len(parts))...))
	for i, part := range parts {
		var word uint64
		store := func(content []byte) {
			word, data = uint64(len(data))<<32|uint64(len(content)), padded(append(data, content...))
		}
		inner := t.At(i)
		if inner.Has(MapKind, CalendarKind, NullKind) || inner.Precision > maxLongDigits {
			return nil, false
		}
		switch v := part.(type) {
		case nil:
			data[nullBits+i/8] |= 1 << (i % 8)
		case bool:
			word = uint64(compareBools(v, false))
		case int64:
			word = uint64(v) & (math.MaxUint64 >> (64 - 8*inner.Size()))
		case float64:
			if word = math.Float64bits(v); inner == Float {
				word = uint64(math.Float32bits(float32(v)))
			}
		case Decimal:
			word = uint64(v.CoefficientInt64())
		case string:
			store([]byte(v))
		default:
			content, known := UnsafeBytes(v, inner)
			ok = ok && known
			store(content)
		}
		copy(data[slots+i*width:], binary.LittleEndian.AppendUint64(nil, word)[:width])
	}
	return data, ok
}

// unsafeHeader is an array's length, and then a clear bit for each value.
func unsafeHeader(count int, isArray bool) (header []byte) {
	if isArray {
		header = binary.LittleEndian.AppendUint64(nil, uint64(count))
	}
	return append(header, make([]byte, (count+63)/64*8)...)
}

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&7)...) }
