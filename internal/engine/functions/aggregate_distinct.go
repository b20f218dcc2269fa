package functions

import (
	"math"
	"math/bits"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "approx_count_distinct", Args: distinctSketchArgs, Result: is(types.Long), Null: never,
			Aggregate: &expr.Aggregate{New: func(c *call) expr.Accumulator {
				return &distinctSketch{t: c.Args[0].Type, precision: c.Option.(int), registers: map[uint64]int{}}
			}}},
	})
}

// linearCountingLimits are HyperLogLog++'s thresholds, by precision.
var linearCountingLimits = map[int]float64{4: 10, 5: 20, 6: 40, 7: 80, 8: 220, 9: 400, 10: 900, 11: 1800, 12: 3100, 13: 6500, 14: 15500}

// distinctSketchArgs moves the precision that the allowed error needs to the call's Option.
func distinctSketchArgs(c *call) {
	args(anyType, optional(anyType))(c)
	deviation := 0.05
	if len(c.Args) == 2 {
		switch given := c.Args[1].Value.(type) {
		case types.Decimal:
			deviation = given.InexactFloat64()
		case float64:
			deviation = given
		default:
			panic(declineTypes(c))
		}
	}
	precision := math.Ceil(2 * math.Log(1.106/deviation) / math.Ln2)
	if !(precision >= 4 && precision <= 14) || c.Args[0].Type.Has(types.MapKind) || len(c.Args) == 2 && c.Args[1].Type == types.Float {
		panic(fault.Declined("approx_count_distinct on maps, or with this deviation"))
	}
	c.Args, c.Option = c.Args[:1], int(precision)
}

// distinctSketch is HyperLogLog++, without the tables that correct its bias at middling counts.
type distinctSketch struct {
	t         *types.Type
	precision int
	registers map[uint64]int // those that are not zero
}

func (s *distinctSketch) Add(args types.Row) {
	if args[0] != nil {
		hash := uint64(types.Hash(xxHasher{}, args[0], s.t, types.HashSeed))
		s.raise(hash>>(64-s.precision), bits.LeadingZeros64(hash<<s.precision|1<<(s.precision-1))+1)
	}
}

func (s *distinctSketch) raise(register uint64, rank int) {
	s.registers[register] = max(s.registers[register], rank)
}

func (s *distinctSketch) Merge(other expr.Accumulator) {
	for register, rank := range other.(*distinctSketch).registers {
		s.raise(register, rank)
	}
}

// Held stands for the longs into which Spark packs ten registers each.
func (s *distinctSketch) Held() []any { return make([]any, 1<<s.precision/10+1) }

func (s *distinctSketch) Result() any {
	size := math.Ldexp(1, s.precision)
	linear := size * math.Log(size/(size-float64(len(s.registers))))
	if linear <= linearCountingLimits[s.precision] {
		return int64(math.Round(linear))
	}
	var sum float64
	for register := range uint64(size) {
		sum += math.Ldexp(1, -s.registers[register])
	}
	alpha, small := map[int]float64{4: 0.673, 5: 0.697, 6: 0.709}[s.precision]
	if !small {
		alpha = 0.7213 / (1 + 1.079/size)
	}
	switch estimate := alpha * size * size / sum; {
	case estimate <= 2.5*size && !math.IsInf(linear, 0):
		return int64(math.Round(linear))
	case estimate >= 5*size:
		return int64(math.Round(estimate))
	}
	panic(fault.Declined("approx_count_distinct where Spark corrects its estimate from a table"))
}
