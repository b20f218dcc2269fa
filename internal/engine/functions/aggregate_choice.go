package functions

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Aggregates that test, count or choose among values of any type.
func init() {
	byOrder := all(args(anyType, anyType), func(c *call) { CheckOrderable(c.Args[1].Type, c.Name) })
	declare([]function{
		{Name: "bool_or", Aliases: []string{"any", "some"}, Args: args(types.Boolean), Result: is(types.Boolean), Null: always, Aggregate: extremum(1)},
		{Name: "bool_and", Aliases: []string{"every"}, Args: args(types.Boolean), Result: is(types.Boolean), Null: always, Aggregate: extremum(-1)},
		{Name: "count_if", Args: args(types.Boolean), Result: is(types.Long), Null: never,
			Aggregate: &expr.Aggregate{New: func(*call) expr.Accumulator { return new(truthCounter) }}},

		{Name: "max_by", Args: byOrder, Result: likeArg(0), Null: always, Aggregate: choosingBy(1)},
		{Name: "min_by", Args: byOrder, Result: likeArg(0), Null: always, Aggregate: choosingBy(-1)},
		{Name: "mode", Args: modeArgs, Result: likeArg(0), Null: always, Display: displayMode,
			Aggregate: &expr.Aggregate{Buffer: objectBuffer, New: func(c *call) expr.Accumulator {
				return &tally{lowestWins: c.Option == true, counts: map[string]tallied{}}
			}}},
	})
}

type truthCounter int64

func (n *truthCounter) Add(args types.Row) {
	if args[0] == true {
		*n++
	}
}

func (n *truthCounter) Merge(other expr.Accumulator) { *n += *other.(*truthCounter) }

func (n *truthCounter) Result() any { return int64(*n) }

// chooser keeps the value whose rank is the most extreme; of those that tie, the last.
type chooser struct {
	sign        int
	value, rank any
}

func (k *chooser) Add(args types.Row) {
	if rank := args[1]; rank != nil && (k.rank == nil || types.Compare(rank, k.rank)*k.sign >= 0) {
		k.value, k.rank = args[0], rank
	}
}

func (k *chooser) Merge(other expr.Accumulator) {
	k.Add(types.Row{other.Result(), other.(*chooser).rank})
}

func (k *chooser) Result() any { return k.value }

func choosingBy(sign int) *expr.Aggregate {
	return &expr.Aggregate{
		New:    func(*call) expr.Accumulator { return &chooser{sign: sign} },
		Buffer: bufferOfArgs,
		Steady: func(_ *call, rows []types.Row) bool {
			k := chooser{sign: sign}
			for _, row := range rows {
				k.Add(row)
			}
			return k.rank == nil || !slices.ContainsFunc(rows, func(row types.Row) bool {
				return types.Compare(row[1], k.rank) == 0 && !types.Identical(row[0], k.value)
			})
		},
	}
}

// modeArgs moves the flag that breaks ties to the call's Option.
func modeArgs(c *call) {
	all(args(anyType, withDefault(types.Boolean, false)), constant(1))(c)
	c.Option = c.Args[1].Fold()
	if c.Option == nil || c.Args[1].Is("cast") || !c.Args[0].Type.IsOrderable() || c.Args[0].Type.Has(types.BinaryKind) || c.Distinct {
		panic(declineTypes(c))
	}
	c.Args = c.Args[:1]
}

func displayMode(c *call) string {
	if c.Option == true {
		return pattern("mode() WITHIN GROUP (ORDER BY %s DESC)")(c)
	}
	return shownAs("mode")(c)
}

type tallied struct {
	value any
	count int
}

type tally struct {
	lowestWins bool
	counts     map[string]tallied
}

func (t *tally) Add(args types.Row) {
	if args[0] != nil {
		key := types.Key(args[0])
		t.counts[key] = tallied{types.Normalize(args[0]), t.counts[key].count + 1}
	}
}

func (t *tally) Merge(other expr.Accumulator) {
	for key, more := range other.(*tally).counts {
		t.counts[key] = tallied{more.value, t.counts[key].count + more.count}
	}
}

func (t *tally) Held() (held []any) {
	for _, entry := range t.counts {
		held = append(held, entry.value, int64(entry.count))
	}
	return held
}

func (t *tally) Result() any {
	best, tied := tallied{count: math.MinInt}, false
	for _, next := range t.counts {
		if next.count >= best.count {
			if tied = next.count == best.count; !tied || types.Compare(next.value, best.value) < 0 {
				best = next
			}
		}
	}
	if tied && !t.lowestWins {
		panic(fault.Declined("a tie for the mode"))
	}
	return best.value
}
