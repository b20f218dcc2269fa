package execute

import (
	"encoding/binary"
	"math"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// unsafeRow lays out a row as Spark holds it in memory: a word of NULL bits for
// each 64 fields, a word for each field, then the values that are longer. It
// leaves nested values and calendar intervals as zeros.
func unsafeRow(row types.Row, schema *types.Type) []byte {
	header := (len(row) + 63) / 64 * 8
	bytes := make([]byte, header+8*len(row))
	long := func(data []byte, reserve int) uint64 {
		place := uint64(len(bytes))<<32 | uint64(len(data))
		bytes = append(append(bytes, data...), make([]byte, (reserve+7)/8*8-len(data))...)
		return place
	}
	for i, value := range row {
		t := schema.Fields[i].Type
		wide := t.IsDecimal() && t.Size() > 8
		var word uint64
		switch v := value.(type) {
		case nil:
			if bytes[i/8] |= 1 << (i % 8); wide {
				word = long(nil, t.Size())
			}
		case bool:
			word = uint64(types.Compare(v, false))
		case int64:
			word = uint64(v) & (math.MaxUint64 >> (64 - 8*t.Size()))
		case float64:
			if word = math.Float64bits(v); t == types.Float {
				word = uint64(math.Float32bits(float32(v)))
			}
		case string:
			word = long([]byte(v), len(v))
		case types.Decimal:
			if word = uint64(v.CoefficientInt64()); wide {
				word = long(types.TwosComplement(v.Coefficient()), t.Size())
			}
		}
		binary.LittleEndian.PutUint64(bytes[header+8*i:], word)
	}
	return bytes
}
