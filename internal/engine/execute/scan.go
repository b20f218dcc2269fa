package execute

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// scan reads files. The filters are those of the step above.
func (x *executor) scan(node *plan.Node, filters []*expr.Expr) *table {
	partitions, exact := node.Op.(plan.Scan).Source.Read(x.settings, node.Columns, filters)
	t := &table{Result: Result{Partitions: partitions, Ordered: exact, Placed: exact}, columns: node.Columns}
	checkSize(t.count(), len(t.columns))
	return t
}
