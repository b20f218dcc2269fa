package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxFacts bounds what is remembered about one step's rows, which keeps inference linear.
const maxFacts = 100

// facts are conditions that hold for every row of a step.
type facts []*expr.Expr

func (f facts) with(more ...*expr.Expr) facts {
	f = slices.Clip(f)
	for _, fact := range more {
		if len(f) < maxFacts && fact.Deterministic() && !plan.HasJoinedSubquery(fact) && !slices.ContainsFunc(f, fact.Equal) {
			f = append(f, fact)
		}
	}
	return f
}

// infer adds the filters that others imply: a join's keys are not NULL, and
// what holds of a key on one side holds on the other.
func (o *optimizer) infer(node *plan.Node) (*plan.Node, facts) {
	inputs, known := make([]*plan.Node, len(node.Inputs)), make([]facts, len(node.Inputs))
	for i, input := range node.Inputs {
		inputs[i], known[i] = o.infer(input)
	}
	node = node.WithInputs(inputs...)
	switch op := node.Op.(type) {
	case plan.Filter:
		if !node.Deterministic() {
			return node, known[0]
		}
		stated := known[0].with(node.Exprs...)
		all := o.implied(stated)
		return node.WithExprs(slices.Concat(all[len(stated):], node.Exprs)), all
	case plan.Join:
		all := o.implied(known[0].with(known[1]...).with(node.Exprs...))
		var output facts
		keeps := []bool{op.Kind.KeepsLeft(), op.Kind.KeepsRight()}
		for i, input := range inputs {
			if !keeps[i] {
				own, _ := plan.Split(all, readsOnly(input.Columns))
				inputs[i] = plan.Where(input, known[i].with(own...)[len(known[i]):]...)
			}
			if !keeps[1-i] {
				output = output.with(known[i]...)
			}
		}
		if op.Kind == plan.Inner {
			output = all
		}
		output, _ = plan.Split(output, plan.LayoutOf(node.Columns).Covers)
		return plan.New(op, node.Exprs, nil, inputs...), output
	case plan.Project, plan.Aggregate:
		return node, known[0].after(node)
	case plan.Sort, plan.Limit, plan.Repartition, plan.Window, plan.Generate:
		return node, known[0]
	}
	return node, nil
}

// after returns the facts that can be said of a step's output.
func (f facts) after(node *plan.Node) facts {
	if len(f) == 0 {
		return nil
	}
	passed, layout := definitions{}, plan.Layout{}
	for i, value := range node.Exprs {
		if value.Kind == expr.ColumnKind {
			passed[value.ID], layout[value.ID] = node.Defines[i], i
		}
	}
	kept, _ := plan.Split(f, layout.Covers)
	return plan.Map(kept, passed.inline)
}

// implied returns the facts, followed by those that follow from them.
func (o *optimizer) implied(stated facts) facts {
	all := stated
	for _, fact := range stated {
		if !fact.Is("=") || fact.Args[0].Kind != expr.ColumnKind || fact.Args[1].Kind != expr.ColumnKind || fact.Args[0].Type.Has(types.FloatKind, types.DoubleKind) {
			continue
		}
		for _, other := range stated {
			for i, from := range fact.Args {
				if other != fact && !other.Is("isnotnull") {
					all = all.with(definitions{from.ID: fact.Args[1-i]}.inline(other))
				}
			}
		}
	}
	for _, fact := range all {
		for _, column := range neededNotNull(fact) {
			if column.Nullable {
				all = all.with(o.call("isnotnull", column))
			}
		}
	}
	return all
}
