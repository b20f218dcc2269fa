package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// point is a row of one or two doubles.
type point [2]float64

// pointOf reads a row of numbers, none of which may be NULL. A decimal counts as its unscaled digits.
func pointOf(row types.Row) (p point, ok bool) {
	for i, value := range row {
		switch v := value.(type) {
		case nil:
			return p, false
		case types.Decimal:
			p[i] = float64(v.CoefficientInt64())
		default:
			p[i] = toFloating(v, types.Double)
		}
	}
	return p, true
}

// floatState is the buffer of an aggregate over doubles, whose rounding
// depends on the order of its steps. The zero value is the empty buffer.
type floatState[S any] interface {
	comparable
	add(point) S
	merge(S) S
}

type floatAccumulator[S floatState[S]] struct {
	call   *call
	state  S
	result func(*call, S) any
}

func (a *floatAccumulator[S]) Add(row types.Row) {
	if p, ok := pointOf(row); ok {
		a.state = a.state.add(p)
	}
}

func (a *floatAccumulator[S]) Merge(other expr.Accumulator) {
	a.state = a.state.merge(other.(*floatAccumulator[S]).state)
}

func (a *floatAccumulator[S]) Result() any { return a.result(a.call, a.state) }

// floatAggregate is steady if it has few enough rows to try every order, and all agree.
func floatAggregate[S floatState[S]](result func(*call, S) any) *expr.Aggregate {
	return &expr.Aggregate{
		New: func(c *call) expr.Accumulator { return &floatAccumulator[S]{call: c, result: result} },
		Steady: func(c *call, rows []types.Row) bool {
			states := reachableStates[S](rows)
			return states != nil && !slices.ContainsFunc(states[1:], func(state S) bool {
				return !types.Identical(result(c, states[0]), result(c, state))
			})
		},
	}
}

// The limits of the search through orders.
const (
	maxSubsets = 64 // of six different rows, or of more if some repeat
	maxStates  = 48 // for one subset
)

// reachableStates returns every buffer that adding and merging the rows in
// some order can give, or nil if there are too many to list.
func reachableStates[S floatState[S]](rows []types.Row) []S {
	// A subset is a number with a digit for each distinct point: how many copies it takes.
	var points []point
	var radixes []int
	subsets := 1
	for _, row := range rows {
		p, ok := pointOf(row)
		if !ok {
			continue
		}
		i := slices.IndexFunc(points, func(q point) bool { return types.Identical(p[0], q[0]) && types.Identical(p[1], q[1]) })
		if i < 0 {
			i, points, radixes = len(points), append(points, p), append(radixes, 1)
		}
		subsets = subsets / radixes[i] * (radixes[i] + 1)
		if radixes[i]++; subsets > maxSubsets {
			return nil
		}
	}
	within := func(part, whole int) bool {
		for _, radix := range radixes {
			if part%radix > whole%radix {
				return false
			}
			part, whole = part/radix, whole/radix
		}
		return true
	}

	var empty S
	added, merged := make([]stateSet[S], subsets), make([]stateSet[S], subsets)
	added[0].put(empty)
	merged[0].put(empty)
	for subset := 1; subset < subsets; subset++ {
		for i, one := 0, 1; i < len(points); i, one = i+1, one*radixes[i] {
			if within(one, subset) {
				for _, state := range added[subset-one] {
					added[subset].put(state.add(points[i]))
				}
			}
		}
		found := slices.Clone(added[subset])
		for part := 1; part < subset; part++ {
			if within(part, subset) {
				found.putMerges(merged[part], merged[subset-part])
			}
		}
		for done := 0; done < len(found); { // even a merge with nothing may round
			fresh := found[done:]
			done = len(found)
			found.putMerges(merged[0], fresh)
			found.putMerges(fresh, merged[0])
		}
		if merged[subset] = found; len(found) > maxStates {
			return nil
		}
	}
	return merged[subsets-1]
}

// stateSet stops growing once it is over maxStates, as it soon is if a state holds NaN.
type stateSet[S floatState[S]] []S

func (s *stateSet[S]) put(state S) {
	if len(*s) <= maxStates && !slices.Contains(*s, state) {
		*s = append(*s, state)
	}
}

func (s *stateSet[S]) putMerges(left, right []S) {
	for _, a := range left {
		for _, b := range right {
			s.put(a.merge(b))
		}
	}
}
