package functions

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// A recording shows one order of rows, so it cannot check a claim about all of them.
func TestSteadyAggregatesIgnoreOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pool := []any{nil, 0.0, 0.1, 0.2, 0.3, 0.5, 1.0, -1.0, 3.0, 19.99, 0x1p53, -0x1p53, 1e308, -1e308, 5e-324, math.Inf(1), types.NaN}
	for _, name := range []string{"sum", "avg", "product", "stddev", "kurtosis"} {
		c := Call(&conf.Settings{}, name, expr.Literal(nil, types.Double))
		steady := 0
		for range 300 {
			rows := make([]types.Row, random.IntN(8))
			for i := range rows {
				rows[i] = types.Row{pool[random.IntN(len(pool))]}
			}
			if !c.Function.Aggregate.Steady(c, rows) {
				continue
			}
			steady++
			want := aggregateShuffled(c, rows, random)
			for range 40 {
				if got := aggregateShuffled(c, rows, random); !types.Identical(got, want) {
					t.Fatalf("%s of %v is called steady, but gives both %v and %v", name, rows, want, got)
				}
			}
		}
		if steady < 60 {
			t.Errorf("%s is steady on only %d of 300 inputs", name, steady)
		}
	}
}

func aggregateShuffled(c *call, rows []types.Row, random *rand.Rand) any {
	total, part := c.Function.Aggregate.New(c), c.Function.Aggregate.New(c)
	for _, i := range random.Perm(len(rows)) {
		if random.IntN(3) == 0 {
			total.Merge(part)
			part = c.Function.Aggregate.New(c)
		}
		part.Add(rows[i])
	}
	total.Merge(part)
	return total.Result()
}
