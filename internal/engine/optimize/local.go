package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func local(columns []*expr.Expr, rows []types.Row) *plan.Node {
	return plan.New(plan.Local{Rows: rows}, nil, columns)
}

func isEmpty(node *plan.Node) bool {
	op, ok := node.Op.(plan.Local)
	return ok && len(op.Rows) == 0
}

// evaluateLocal runs projections, filters and limits over a LocalRelation at
// once, every column of them, and removes the steps that an empty one settles.
func (o *optimizer) evaluateLocal(node *plan.Node) *plan.Node {
	node = node.MapInputs(o.evaluateLocal)
	if slices.ContainsFunc(node.Inputs, isEmpty) {
		return withoutEmpty(node)
	}
	if len(node.Inputs) != 1 || !plan.Is[plan.Local](node.Input()) || node.HasSubquery() || callsPython(node) {
		return node
	}
	rows := node.Input().Op.(plan.Local).Rows
	switch op := node.Op.(type) {
	case plan.Project:
		if op.Late {
			return node
		}
		if len(rows)*len(node.Columns) > plan.MaxCells {
			panic(fault.Declined("a step of more than %d values", plan.MaxCells))
		}
		return local(node.Columns, plan.Map(rows, o.compiler(node.Input().Columns).Row(node.Exprs)))
	case plan.Filter:
		conditions := o.compiler(node.Columns).All(node.Exprs)
		rows, _ = plan.Split(rows, func(row types.Row) bool {
			keep := true
			for _, condition := range conditions { // one AND, which goes on after a NULL
				value := condition(row)
				if keep = keep && value == true; value == false {
					break
				}
			}
			return keep
		})
		return local(node.Columns, rows)
	case plan.Limit:
		if op.Offset == 0 {
			return local(node.Columns, rows[:min(op.Count, len(rows))])
		}
	}
	return node
}

func withoutEmpty(node *plan.Node) *plan.Node {
	switch op := node.Op.(type) {
	case plan.Show:
		return node
	case plan.Aggregate:
		if op.Keys == 0 {
			return node
		}
	case plan.Union:
		switch inputs := slices.DeleteFunc(slices.Clone(node.Inputs), isEmpty); len(inputs) {
		case 0:
		case 1:
			return plan.New(plan.Project{}, inputs[0].Columns, node.Columns, inputs[0])
		default:
			return node.WithInputs(inputs...)
		}
	case plan.Join:
		for i, keeps := range []bool{op.Kind.KeepsLeft(), op.Kind.KeepsRight()} {
			if side := node.Inputs[i]; keeps && !isEmpty(side) {
				own := plan.LayoutOf(side.Columns)
				return plan.New(plan.Project{}, plan.Map(node.Columns, func(column *expr.Expr) *expr.Expr {
					if own.Has(column) {
						return column
					}
					return expr.Literal(nil, column.Type)
				}), node.Columns, side)
			}
		}
	}
	return local(node.Columns, nil)
}
