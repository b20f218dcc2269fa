package execute

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// scan reads files. The filters are those of the step above.
func (x *executor) scan(node *plan.Node, filters []*expr.Expr) *table {
	source := node.Op.(plan.Scan).Source
	readers, exact := source.Read(x.now, node.Columns, filters)
	// A join may prune partitions while the query runs, and then the files are dealt out otherwise.
	mayPrune := source.Partitioned() && (x.root == nil || x.root.Any(plan.Is[plan.Join]))
	t := guard(func() *table {
		return &table{Result: Result{Ordered: exact, Placed: exact && (!mayPrune || len(readers) < 2), Partitions: plan.Map(readers, func(read func() []types.Row) []types.Row {
			x.checkCanceled()
			return read()
		})}}
	})
	t.columns = node.Columns
	checkSize(t.count(), len(t.columns))
	return t
}

// sizeIsRough reports whether a plan reads files that Spark would have written in another size.
func sizeIsRough(node *plan.Node) bool {
	switch op := node.Op.(type) {
	case plan.Scan:
		_, exact := op.Source.Size()
		return !exact
	case plan.Cached:
		return op.Cache.Plan.Any(sizeIsRough)
	}
	return false
}
