package functions

import (
	encoding "encoding/binary"
	"math"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Random is the generator behind Spark's rand, sample and round-robin
// repartition: java.util.Random's methods over an xorshift state.
type Random struct{ state uint64 }

// NewRandom returns the generator for a seed, which Spark hashes first.
func NewRandom(seed int64) *Random {
	const scalaArraySeed = 0x3c074a61
	bytes := encoding.BigEndian.AppendUint64(nil, uint64(seed))
	low := types.Murmur3{}.Bytes(bytes, scalaArraySeed)
	high := types.Murmur3{}.Bytes(bytes, low)
	return &Random{uint64(high)<<32 | uint64(uint32(low))}
}

func (r *Random) next(bits int) int64 {
	r.state ^= r.state << 21
	r.state ^= r.state >> 35
	r.state ^= r.state << 4
	return int64(r.state & (1<<bits - 1))
}

// Float returns a number in [0, 1).
func (r *Random) Float() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }

// Int returns a number in [0, bound).
func (r *Random) Int(bound int) int {
	n := int64(bound)
	if n&(n-1) == 0 {
		return int(n * r.next(31) >> 31)
	}
	for {
		if draw := r.next(31); draw-draw%n+n-1 <= math.MaxInt32 {
			return int(draw % n)
		}
	}
}
