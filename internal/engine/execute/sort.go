package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// keyed is a row with its sort keys.
type keyed struct{ key, row types.Row }

func rowsOf(sorted []keyed) []types.Row {
	return plan.Map(sorted, func(k keyed) types.Row { return k.row })
}

// order compares rows by their keys.
type order []expr.Direction

func ascending(keys int) order { return slices.Repeat(order{expr.Ascending}, keys) }

func (o order) compare(a, b keyed) int {
	for i, d := range o {
		x, y := a.key[i], b.key[i]
		c := types.Compare(x, y)
		if hasNull := x == nil || y == nil; hasNull && !d.NullsFirst || !hasNull && d.Descending {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// runs cuts sorted rows where their keys change.
func (o order) runs(sorted []keyed) (runs [][]keyed) {
	for start, end := 0, 1; start < len(sorted); end++ {
		if end == len(sorted) || o.compare(sorted[start], sorted[end]) != 0 {
			runs, start = append(runs, sorted[start:end]), end
		}
	}
	return runs
}

// decides reports whether the keys leave only one way to order sorted rows.
func (o order) decides(sorted []keyed) bool {
	return !slices.ContainsFunc(o.runs(sorted), func(run []keyed) bool { return len(run) > 1 && !allAlike(rowsOf(run)) })
}

func (x *executor) withKeys(rows []types.Row, key func(types.Row) types.Row) []keyed {
	return plan.Map(rows, func(row types.Row) keyed { x.tick(); return keyed{key(row), row} })
}

// sorted sorts one partition as Spark's sorter does. Ties keep their order,
// except under a single key of fixed width: then each NULL that arrives moves
// the earliest other row to the back. It reports whether that moved anything.
func (o order) sorted(rows []keyed, keys []*expr.Expr) (_ []keyed, disturbed bool) {
	if t := keys[0].Type; len(keys) == 1 && t.IsAtomic() && t.Size() <= 8 {
		nulls := 0
		for i, row := range rows {
			if row.key[0] == nil {
				disturbed = disturbed || i != nulls
				rows[i], rows[nulls] = rows[nulls], row
				nulls++
			}
		}
	}
	slices.SortStableFunc(rows, o.compare)
	return rows, disturbed
}

// sortPartitions sorts each partition, and says whether the result is in Spark's order.
func (x *executor) sortPartitions(in *table, keys []*expr.Expr, o order) (partitions [][]keyed, known bool) {
	key := x.compiler(in.columns).Row(keys)
	known = in.Placed
	return plan.Map(in.Partitions, func(rows []types.Row) []keyed {
		unsorted := x.withKeys(rows, key)
		if len(keys) == 0 {
			known = known && in.Ordered
			return unsorted
		}
		// Spark skips the sort, and so its quirk, if it knows that the rows are in order.
		mightSkip := slices.IsSortedFunc(unsorted, o.compare)
		sorted, disturbed := o.sorted(unsorted, keys)
		known = known && (in.Ordered && (!disturbed || !mightSkip) || o.decides(sorted))
		return sorted
	}), known
}

func (x *executor) sortEach(in *table, keys []*expr.Expr, o order) *table {
	partitions, known := x.sortPartitions(in, keys, o)
	out := in.with(plan.Map(partitions, rowsOf))
	out.Ordered, out.Promised = known, false
	return out
}

func (x *executor) sort(node *plan.Node, op plan.Sort) *table {
	in := x.run(node.Input())
	if in.failure != nil {
		return in.stopped(op.Global && !in.spread.single)
	}
	if !op.Global {
		return guard(func() *table { return x.sortEach(in, node.Exprs, op.Directions) })
	}
	out := guard(func() *table { return x.sortAll(node, in, op.Directions) })
	if out.failure != nil {
		return out.stopped(true)
	}
	return out
}

// sortAll shuffles by ranges of the keys, which Spark finds by sampling. Ties
// travel together and in order, so only the partitions' edges are unknown.
func (x *executor) sortAll(node *plan.Node, in *table, o order) *table {
	sorted, disturbed := o.sorted(x.withKeys(in.Rows(), x.compiler(in.columns).Row(node.Exprs)), node.Exprs)
	out := in.with([][]types.Row{rowsOf(sorted)})
	out.Promised = o.decides(sorted)
	if in.spread.single {
		out.Ordered = in.Ordered && !disturbed || out.Promised
		return out
	}
	x.shuffles++
	nullsDisturb := len(node.Exprs) == 1 && node.Exprs[0].Type.Size() <= 8 && slices.ContainsFunc(sorted, func(k keyed) bool { return k.key[0] == nil })
	out.Ordered = in.Ordered && !nullsDisturb || out.Promised
	out.Placed = x.settings.ShufflePartitions == 1 || x.merges() && roughSize(plan.Map(sorted, func(k keyed) any { return k.row }))+80*len(sorted) < 1<<20
	// A range that is already in order needs no shuffle, and keeps its partitions.
	out.Placed = out.Placed && (in.spread.hashed || !in.spread.clusters(node.Exprs))
	out.spread, out.origin = spread{single: x.settings.ShufflePartitions == 1, keys: [][]*expr.Expr{node.Exprs}}, max(in.origin, shuffled)
	return out
}
