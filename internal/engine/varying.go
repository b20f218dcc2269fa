package engine

import (
	"context"
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// Variation says what may rightly differ between two runs of a query, because
// it reads the clock or draws numbers without a seed.
type Variation struct {
	Columns []int // the places of those whose values may
	Rows    bool  // so may which rows there are, and their order
	Outcome bool  // so may whether it fails: some step varies, even if no column shows it
}

// Variation analyzes a relation and runs nothing.
func (s *Session) Variation(ctx context.Context, relation *pb.Relation) (v Variation, err error) {
	defer fault.Catch(&err)
	return variationOf(s.begin(ctx).analyzer.Relation(relation).Node), nil
}

func variationOf(node *plan.Node) (v Variation) {
	varying := map[expr.ID]bool{}
	for _, input := range node.Inputs {
		below := variationOf(input)
		v.Rows, v.Outcome = v.Rows || below.Rows, v.Outcome || below.Outcome
		for _, place := range below.Columns {
			varying[input.Columns[place].ID] = true
			if plan.Is[plan.Union](node) {
				varying[node.Columns[place].ID] = true
			}
		}
	}
	varies := func(e *expr.Expr) bool {
		return e.Any(func(part *expr.Expr) bool {
			if s := plan.SubqueryOf(part); s != nil {
				return subqueryVaries(s)
			}
			return part.Kind == expr.ColumnKind && varying[part.ID] || functions.Varies(part)
		})
	}
	switch node.Op.(type) {
	case plan.Project:
		for i, e := range node.Exprs {
			if varies(e) {
				v.Columns = append(v.Columns, i)
			}
		}
	case plan.Show, plan.Repartition: // to deal rows out in turn, Spark sorts them by all their values
		v.Rows = v.Rows || len(varying) > 0
	}
	if !plan.Is[plan.Project](node) {
		v.Rows = v.Rows || slices.ContainsFunc(node.Exprs, varies)
		for i, column := range node.Columns {
			if varying[column.ID] {
				v.Columns = append(v.Columns, i)
			}
		}
	}
	v.Outcome = v.Outcome || v.Rows || len(v.Columns) > 0
	return v
}

func subqueryVaries(s *plan.Subquery) bool {
	conditions := plan.New(plan.Filter{}, slices.Concat(s.Keys, s.Probes, s.Residual), nil, s.Base)
	return slices.ContainsFunc(append([]*plan.Node{conditions}, s.Steps...), func(n *plan.Node) bool { return variationOf(n).Outcome })
}
