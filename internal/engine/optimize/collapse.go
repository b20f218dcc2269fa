package optimize

import (
	"cmp"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// collapse merges and reorders neighbouring steps.
func collapse(node *plan.Node) *plan.Node { return merge(node.MapInputs(collapse)) }

// merge takes a node whose inputs are already collapsed.
func merge(node *plan.Node) *plan.Node {
	switch op := node.Op.(type) {
	case plan.Project:
		return mergeProject(node)
	case plan.Aggregate:
		return mergeAggregate(node, op)
	case plan.Window:
		return mergeWindow(node)
	case plan.Limit:
		if inner, ok := node.Input().Op.(plan.Limit); ok {
			op = plan.Limit{Offset: inner.Offset + op.Offset, Count: max(0, min(op.Count, inner.Count-op.Offset))}
			node = plan.New(op, nil, nil, node.Input().Input())
		}
		switch {
		case op.Count == 0:
			return local(node.Columns, nil)
		case op.Count == 1 && op.Offset == 0:
			return node.WithInputs(anyOneRow(node.Input()))
		}
	case plan.Repartition:
		inner, repeated := node.Input().Op.(plan.Repartition)
		sort, _ := node.Input().Op.(plan.Sort)
		switch {
		case repeated && !op.Shuffle && inner.Shuffle:
			if inner.Count > 0 && op.Count >= inner.Count {
				return node.Input()
			}
		case repeated, sort.Global && len(node.Exprs) > 0:
			return merge(node.WithInputs(node.Input().Input()))
		}
	case plan.Union:
		return node.WithInputs(slices.Concat(plan.Map(node.Inputs, func(input *plan.Node) []*plan.Node {
			if plan.Is[plan.Union](input) {
				return input.Inputs
			}
			return []*plan.Node{input}
		})...)...)
	}
	return node
}

func mergeProject(node *plan.Node) *plan.Node {
	input := node.Input()
	switch {
	case passesOn(node) && slices.EqualFunc(node.Columns, input.Columns, (*expr.Expr).Equal):
		return input
	case plan.Is[plan.Project](input):
		return inlineProject(node, input)
	case plan.Is[plan.Limit](input) && node.Deterministic() && !endsInSort(input.Input()):
		return merge(input.WithInputs(merge(node.WithInputs(input.Input()))))
	}
	join, _ := input.Op.(plan.Join)
	if side, isOuter := keptSides[join.Kind]; isOuter && matchesOnce(input, 1-side) {
		return cmp.Or(withoutPadding(node), node)
	}
	return node
}

func endsInSort(node *plan.Node) bool {
	if plan.Is[plan.Project](node) {
		node = node.Input()
	}
	sort, _ := node.Op.(plan.Sort)
	return sort.Global
}

// passesOn reports whether a projection only chooses among its input's columns.
func passesOn(node *plan.Node) bool {
	return plan.Is[plan.Project](node) && slices.EqualFunc(node.Exprs, node.Defines, (*expr.Expr).Equal)
}

// inlineProject moves each of lower's values into upper if it is cheap or used
// once. That matters for errors: a value inside a branch not taken is not computed.
func inlineProject(upper, lower *plan.Node) *plan.Node {
	uses := map[expr.ID]int{}
	for _, e := range upper.Exprs {
		e.Columns(func(column *expr.Expr) { uses[column.ID]++ })
	}
	inlined := definitions{}
	var values, columns []*expr.Expr
	for i, value := range lower.Exprs {
		switch column := lower.Defines[i]; {
		case uses[column.ID] == 0:
		case cheap(value) || mergesWithPython(upper, value) || (uses[column.ID] == 1 || onlyTakenApart(upper, column, value)) && value.Deterministic():
			inlined[column.ID] = value
		default:
			values, columns = append(values, value), append(columns, column)
		}
	}
	exprs, input := plan.Map(upper.Exprs, inlined.inline), lower.Input()
	if len(values) == 0 {
		return merge(plan.New(upper.Op, exprs, upper.Defines, input))
	}
	layout := plan.LayoutOf(columns)
	for _, e := range exprs {
		e.Columns(func(column *expr.Expr) {
			if !layout.Has(column) {
				layout[column.ID], values, columns = 0, append(values, column), append(columns, column)
			}
		})
	}
	return plan.New(upper.Op, exprs, upper.Defines, plan.New(lower.Op, values, columns, input))
}

func cheap(e *expr.Expr) bool {
	return e.Kind == expr.ColumnKind || e.Kind == expr.LiteralKind || e.Is(functions.StructField) && cheap(e.Args[0])
}

// onlyTakenApart reports whether a struct is built only for some of its fields to be read, once each.
func onlyTakenApart(node *plan.Node, column, value *expr.Expr) bool {
	read := map[any]bool{}
	var whole func(e *expr.Expr) bool
	whole = func(e *expr.Expr) bool {
		if e.Is(functions.StructField) && e.Args[0].Equal(column) {
			again := read[e.Option]
			read[e.Option] = true
			return again
		}
		return e.Equal(column) || slices.ContainsFunc(e.Args, whole)
	}
	return value.Is(functions.NewStruct) && !slices.ContainsFunc(node.Exprs, whole)
}

// mergeWindow joins two independent windows with the same keys, and runs the
// one with fewer partition keys first, so that they share a shuffle.
func mergeWindow(upper *plan.Node) *plan.Node {
	lower := upper.Input()
	if passesOn(lower) {
		lower = lower.Input()
	}
	if !plan.Is[plan.Window](lower) {
		return upper
	}
	if below := plan.LayoutOf(lower.Input().Columns); slices.ContainsFunc(upper.Exprs, func(e *expr.Expr) bool { return !below.Covers(e) }) {
		return upper
	}
	_, upperKeys, _, _ := upper.Exprs[0].Over()
	_, lowerKeys, _, _ := lower.Exprs[0].Over()
	switch {
	case plan.SameWindow(upper.Exprs[0], lower.Exprs[0]):
		op := plan.Window{Racy: upper.Op.(plan.Window).Racy || lower.Op.(plan.Window).Racy}
		both := plan.New(op, slices.Concat(lower.Exprs, upper.Exprs), slices.Concat(lower.Defines, upper.Defines), lower.Input())
		return plan.Select(both, upper.Columns)
	case len(upperKeys) < len(lowerKeys) && !slices.ContainsFunc(upperKeys, func(key *expr.Expr) bool { return !slices.ContainsFunc(lowerKeys, key.Equal) }):
		return plan.Select(lower.WithInputs(merge(upper.WithInputs(lower.Input()))), upper.Columns)
	}
	return upper
}
