package parquet

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

const (
	microsPerDay   = 86_400_000_000
	julianDayOfEra = 2_440_588 // 1970-01-01

	// From 1582-10-15 and 1900-01-01 on, the old and new calendars agree.
	firstModernDay    = -141_427
	firstModernMicros = -25_567 * microsPerDay
)

// rebasing says which ancient values a file holds in the calendar of Spark 2.
type rebasing struct{ dates, int96 bool }

func rebases(mode string) bool { return mode != "" && mode != "CORRECTED" }

// check declines a value that Spark would rebase, or refuse to.
func (r rebasing) check(n *node, t *types.Type, value any) {
	ancient := false
	switch {
	case n.t == types.Date:
		ancient = r.dates && value.(int64) < firstModernDay
	case t != types.Timestamp:
	case n.leaf.PhysicalType() == parquet.Types.Int96:
		ancient = r.int96 && value.(int64) < firstModernMicros
	default:
		ancient = r.dates && value.(int64) < firstModernMicros
	}
	if ancient {
		panic(fault.Declined("an ancient date in Parquet's old calendar"))
	}
}

func decimalLength(precision int) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}

func inMillis(leaf *schema.PrimitiveNode) bool {
	logical, ok := leaf.LogicalType().(schema.TimestampLogicalType)
	return ok && logical.TimeUnit() == schema.TimeUnitMillis
}

func toInt96(micros int64) (stored parquet.Int96) {
	day := temporal.FloorDiv(micros, microsPerDay)
	if day < -julianDayOfEra || day > maxInt96Day {
		panic(fault.Declined("a timestamp beyond INT96"))
	}
	binary.LittleEndian.PutUint64(stored[:], uint64(micros-day*microsPerDay)*1000)
	binary.LittleEndian.PutUint32(stored[8:], uint32(day+julianDayOfEra))
	return stored
}

// maxInt96Day is the last day that Spark converts without overflow.
const maxInt96Day = math.MaxInt64/microsPerDay - julianDayOfEra - 1

func fromInt96(stored parquet.Int96) any {
	day := int64(int32(binary.LittleEndian.Uint32(stored[8:]))) - julianDayOfEra
	return day*microsPerDay + int64(binary.LittleEndian.Uint64(stored[:]))/1000
}

// toFixed returns n in two's complement, big end first.
func toFixed(n *big.Int, length int) []byte {
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*length)))
	}
	return n.FillBytes(make([]byte, length))
}

func fromFixed(stored string) *big.Int {
	n := new(big.Int).SetBytes([]byte(stored))
	if stored != "" && stored[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return n
}

// decoder returns what turns a leaf's stored int64, float64, bool or string
// into a value of the type that Spark infers for it.
func decoder(n *node) func(any) any {
	logical, integer := n.leaf.LogicalType().(schema.IntLogicalType)
	unsigned := integer && !logical.IsSigned()
	switch {
	case unsigned && n.t.IsDecimal():
		return func(v any) any { return decimal.NewFromUint64(uint64(v.(int64))) }
	case unsigned:
		return func(v any) any { return int64(uint32(v.(int64))) }
	case n.t.IsDecimal():
		return func(v any) any {
			if stored, ok := v.(string); ok {
				return decimal.NewFromBigInt(fromFixed(stored), -int32(n.t.Scale))
			}
			return decimal.New(v.(int64), -int32(n.t.Scale))
		}
	case inMillis(n.leaf):
		return func(v any) any {
			if millis := v.(int64); millis*1000/1000 == millis {
				return millis * 1000
			}
			panic(fault.Declined("a timestamp out of range in a Parquet file"))
		}
	}
	return func(v any) any { return v }
}

// widening returns what turns a value of a leaf's own type into one of the
// type that the schema asks for. It declines where Spark might refuse.
func widening(n *node, to *types.Type) func(any) any {
	switch from := n.t; {
	case from == nil:
	case from.Equal(to), to == types.Null && n.leaf.LogicalType() == schema.NullLogicalType{}:
		return func(v any) any { return v }
	case from.IsIntegral() && to.IsIntegral() && from.Kind < to.Kind,
		from == types.Float && to == types.Double,
		from == types.Integer && to.Kind == types.YearMonthKind,
		from == types.Long && to.Kind == types.DayTimeKind,
		from == types.TimestampNTZ && to == types.Timestamp,
		n.leaf.PhysicalType() == parquet.Types.ByteArray && !from.IsDecimal() && (to == types.String || to == types.Binary):
		return func(v any) any { return v }
	case from == types.Integer && to == types.Double:
		return func(v any) any { return float64(v.(int64)) }
	case from.IsDecimal() && to.IsDecimal() && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale:
		return func(v any) any { return v.(types.Decimal).Round(int32(to.Scale)) }
	}
	panic(mismatch(to))
}

func mismatch(wanted *types.Type) *fault.Decline {
	return fault.Declined("a Parquet column of another type read as %s", wanted.Name())
}
