package execute

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func source(partitions [][]types.Row) *table {
	return &table{Result: Result{Partitions: partitions, Ordered: true, Placed: true, Promised: true}}
}

// slice cuts elements into even runs, as Spark's parallelize does.
func slice[T any](elements []T, count int) [][]T {
	runs := make([][]T, count)
	for i := range runs {
		runs[i] = elements[i*len(elements)/count : (i+1)*len(elements)/count]
	}
	return runs
}

func (x *executor) local(op plan.Local) *table {
	return source(slice(op.Rows, min(len(op.Rows), x.settings.Parallelism)))
}

func numbers(op plan.Range, id *expr.Expr) *table {
	checkSize(int(op.Count), 1)
	if op.Count == 0 {
		return source(nil)
	}
	values, rows := make([]any, op.Count), make([]types.Row, op.Count)
	for i := range rows {
		values[i] = op.Start + int64(i)*op.Step
		rows[i] = values[i : i+1 : i+1]
	}
	t := source(slice(rows, op.Slices))
	t.spread = spread{single: op.Slices == 1, keys: [][]*expr.Expr{{id}}}
	return t
}

// cached runs a persisted plan once. Spark does not merge the partitions of its
// last shuffle, so only a sort's order survives that for certain.
func (x *executor) cached(cache *plan.Cache) *table {
	t, ok := cache.Result.Load().(*table)
	if !ok {
		t = (&executor{ctx: x.ctx, settings: cache.Settings, now: x.now}).run(cache.Plan)
		if t.failure != nil {
			return t.stopped(cache.Checkpoint)
		}
		cache.Result.Store(t)
	}
	kept := t.with(t.Partitions)
	// Adaptive execution learns the size of a cache at a time of its own, and may or may not use its partitioning.
	kept.origin, kept.spread.doubtful = obscure, true
	if t.origin != fresh && !t.spread.single && !cache.Checkpoint {
		kept.Ordered, kept.Placed = kept.Ordered && kept.Promised, false
	}
	return kept
}
