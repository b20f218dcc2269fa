package execute

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// scan reads files. The filters are those of the step above.
func (x *executor) scan(node *plan.Node, filters []*expr.Expr) *table {
	source := node.Op.(plan.Scan).Source
	readers, exact := source.Read(x.now, node.Columns, filters)
	// A join or a subquery may prune partitions while the query runs, and then the files are dealt out otherwise.
	mayPrune := source.Partitioned() && (x.root == nil || x.root.Any(plan.Is[plan.Join]) || x.root.Any((*plan.Node).HasSubquery))
	t := guard(func() *table {
		out := &table{Result: Result{Ordered: exact, Placed: exact && (!mayPrune || len(readers) < 2)}}
		for _, read := range readers {
			x.checkCanceled()
			out.Partitions = append(out.Partitions, read())
		}
		return out
	})
	t.columns = node.Columns
	checkSize(t.count(), len(t.columns))
	return t
}
