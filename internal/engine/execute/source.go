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
