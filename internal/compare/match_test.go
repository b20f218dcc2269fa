package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// naivePairs counts the most pairs of near rows by the textbook method.
func naivePairs(expected, actual []row, t Tolerance) (pairs int) {
	near := func(e, a any) bool {
		x, xOK := e.(float64)
		y, yOK := a.(float64)
		return e == a || xOK && yOK && (math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= t.Absolute+t.Relative*math.Abs(x))
	}
	owners := map[int]int{}
	var place func(e int, seen map[int]bool) bool
	place = func(e int, seen map[int]bool) bool {
		for a := range actual {
			if !seen[a] && slices.EqualFunc(expected[e], actual[a], near) {
				seen[a] = true
				if owner, taken := owners[a]; !taken || place(owner, seen) {
					owners[a] = e
					return true
				}
			}
		}
		return false
	}
	for e := range expected {
		if place(e, map[int]bool{}) {
			pairs++
		}
	}
	return pairs
}

func TestAgreesWithANaiveComparator(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		value := func() any {
			if random.IntN(15) == 0 {
				return []any{nil, math.NaN()}[random.IntN(2)]
			}
			return float64(random.IntN(7) - 3)
		}
		var tables [2]Table
		for side := range tables {
			tables[side] = table("k string, a double, b double, c double")
			for range random.IntN(40) {
				tables[side].Rows = append(tables[side].Rows, row{[]any{"k", "k", nil}[random.IntN(3)], value(), value(), value()})
			}
		}
		options := Options{Tolerance: Tolerance{Absolute: float64(random.IntN(4)), Relative: []float64{0, 0.5, 2}[random.IntN(3)]}}
		if seed%2 == 0 {
			options.Key = []string{"k"}
		}
		r, err := Tables(tables[left], tables[right], options)
		if err != nil {
			t.Fatal(err)
		}
		pairs := naivePairs(tables[left].Rows, tables[right].Rows, options.Tolerance)
		if len(r.Missing)+len(r.Changed) != len(tables[left].Rows)-pairs || len(r.Extra)+len(r.Changed) != len(tables[right].Rows)-pairs {
			t.Fatalf("seed %d: %d missing, %d extra and %d changed, with %d pairs", seed, len(r.Missing), len(r.Extra), len(r.Changed), pairs)
		}
		if slices.ContainsFunc(r.Changed, func(c Change) bool { return len(c.Leaves) == 0 }) {
			t.Fatalf("seed %d: a changed row has no leaf", seed)
		}
	}
}

func TestWorkIsNotQuadratic(t *testing.T) {
	for name, pair := range map[string]func(i, n int, noise func() float64) (expected, actual [2]float64){
		"all near":  func(_, _ int, r func() float64) (_, _ [2]float64) { return [2]float64{r(), r()}, [2]float64{r(), r()} },
		"none near": func(_, _ int, r func() float64) (_, _ [2]float64) { return [2]float64{r(), 0}, [2]float64{r(), 5} },
		"a chain": func(i, _ int, _ func() float64) (_, _ [2]float64) {
			return [2]float64{float64(i)}, [2]float64{float64(i + 1)}
		},
		"half match": func(i, _ int, r func() float64) (_, _ [2]float64) {
			return [2]float64{r(), r()}, [2]float64{r(), r() + float64(i%2*5)}
		},
		"a crowded plane": func(_, n int, r func() float64) (_, _ [2]float64) {
			x, y := r()*math.Sqrt(float64(n))/2, r()*math.Sqrt(float64(n))/2
			return [2]float64{x, y}, [2]float64{x + r() - 0.5, y + r() - 0.5}
		},
		"a dense plane": func(_, _ int, r func() float64) (_, _ [2]float64) {
			x, y := r()*10, r()*10
			return [2]float64{x, y}, [2]float64{x + r() - 0.5, y + r() - 0.5}
		},
	} {
		work := func(n int) int {
			noise, values := rand.New(rand.NewPCG(1, 0)).Float64, [2][][]any{{nil, nil}, {nil, nil}}
			for i := range n {
				expected, actual := pair(i, n, noise)
				for d := range 2 {
					values[left][d], values[right][d] = append(values[left][d], expected[d]), append(values[right][d], actual[d])
				}
			}
			s := &shape{tolerance: Tolerance{Absolute: 1}}
			_, visits := maximumMatching(ranked([]*shape{s, s}, values))
			return visits
		}
		small, large := work(2_000), work(20_000)
		if t.Logf("%s: %d, then %d", name, small, large); large > 40*small {
			t.Errorf("%s: ten times the rows took %d times the work", name, large/small)
		}
	}
}
