package optimize

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// maxConditionSize bounds a condition that grows as it is pushed through projections.
const maxConditionSize = 100_000

func conjuncts(conditions []*expr.Expr) []*expr.Expr {
	return slices.Concat(plan.Map(conditions, plan.Conjuncts)...)
}

// push returns node filtered by the conditions, with these and its own filters as low as Spark puts them.
func (o *optimizer) push(node *plan.Node, conditions []*expr.Expr) *plan.Node {
	var down, stay []*expr.Expr
	switch op := node.Op.(type) {
	case plan.Filter:
		if node.Deterministic() {
			return o.push(node.Input(), append(conjuncts(node.Exprs), conditions...))
		}
		if slices.ContainsFunc(conjuncts(node.Exprs), (*expr.Expr).Deterministic) && node.Any(movesRows) {
			panic(fault.Declined("a filter that is only partly deterministic"))
		}
		stay = conditions
	case plan.Join:
		return o.pushIntoJoin(node, op, conditions)
	case plan.Union:
		return node.MapInputs(func(input *plan.Node) *plan.Node {
			return o.push(input, through(definitionsOf(node.Defines, input.Columns), conditions))
		})
	case plan.Project:
		if stay = conditions; len(conditions) > 0 && node.Deterministic() {
			stay, down = splitCostly(node, conditions)
			down = through(definitionsOf(node.Defines, node.Exprs), down)
		}
	case plan.Aggregate:
		down, stay = plan.Split(conditions, readsOnly(node.Defines[:op.Keys]))
		down = through(definitionsOf(node.Defines, node.Exprs), down)
	case plan.Window:
		_, partition, _, _ := node.Exprs[0].Over()
		down, stay = plan.Split(conditions, plan.LayoutOf(partition).Covers)
		if !hasPartitions(node) && len(stay) > 0 {
			node = plan.New(plan.Window{Racy: true}, node.Exprs, node.Defines, node.Input())
		}
	case plan.Generate, plan.Expand:
		down, stay = plan.Split(conditions, plan.LayoutOf(node.Input().Columns).Covers)
	case plan.Sort, plan.Repartition:
		down = conditions
	default:
		stay = conditions
	}
	return plan.Where(node.MapInputs(func(input *plan.Node) *plan.Node { return o.push(input, down) }), stay...)
}

func movesRows(node *plan.Node) bool {
	return len(node.Inputs) > 0 && !plan.Is[plan.Project](node) && !plan.Is[plan.Filter](node)
}

func hasPartitions(window *plan.Node) bool {
	_, partition, _, _ := window.Exprs[0].Over()
	return slices.ContainsFunc(partition, func(key *expr.Expr) bool { return !key.Foldable() })
}

// readsOnly returns a test for reading some of the columns and no others.
func readsOnly(columns []*expr.Expr) func(*expr.Expr) bool {
	layout := plan.LayoutOf(columns)
	return func(e *expr.Expr) bool {
		return layout.Covers(e) && e.Any(func(node *expr.Expr) bool { return node.Kind == expr.ColumnKind })
	}
}

// through turns conditions on a step's output into conditions on its input.
func through(d definitions, conditions []*expr.Expr) []*expr.Expr {
	below := make([]*expr.Expr, 0, len(conditions))
	for _, condition := range conditions {
		inlined, size := d.inline(condition), 0
		switch {
		case inlined == condition:
			below = append(below, condition)
		case inlined.Any(func(*expr.Expr) bool { size++; return size > maxConditionSize }):
			panic(fault.Declined("a condition of more than %d parts", maxConditionSize))
		default:
			below = append(below, plan.Conjuncts(inlined)...)
		}
	}
	return below
}

func (o *optimizer) pushIntoJoin(node *plan.Node, op plan.Join, above []*expr.Expr) *plan.Node {
	left, right := node.Inputs[0], node.Inputs[1]
	if !op.Kind.LeftOnly() {
		// An outer join is no longer one if the filter drops its padded rows.
		keepsLeft := op.Kind.KeepsLeft() && !o.rejectsNulls(above, right.Columns)
		keepsRight := op.Kind.KeepsRight() && !o.rejectsNulls(above, left.Columns)
		op.Kind = map[[2]bool]plan.JoinKind{{true, false}: plan.LeftOuter, {false, true}: plan.RightOuter, {true, true}: plan.FullOuter}[[2]bool{keepsLeft, keepsRight}]
	}
	on := conjuncts(node.Exprs)
	inputs := make([]*plan.Node, 2)
	keeps := []bool{op.Kind.KeepsLeft(), op.Kind.KeepsRight()}
	for i, input := range node.Inputs {
		var fromOn, fromAbove []*expr.Expr
		covers := plan.LayoutOf(input.Columns).Covers
		if !keeps[i] {
			fromOn, on = plan.Split(on, covers)
		} else if !keeps[1-i] { // these stay, but go first, which orders the keys
			own, shared := plan.Split(on, covers)
			on = slices.Concat(own, shared)
		}
		if !keeps[1-i] {
			fromAbove, above = plan.Split(above, covers)
		}
		inputs[i] = o.push(input, append(fromOn, fromAbove...))
	}
	if op.Kind == plan.Inner {
		var merged []*expr.Expr
		above, merged = plan.Split(above, plan.HasJoinedSubquery)
		on = slices.Concat(merged, on)
	}
	return plan.Where(plan.New(op, on, nil, inputs...), above...)
}

// rejectsNulls reports whether the conditions drop a row in which all the columns are NULL.
func (o *optimizer) rejectsNulls(conditions, columns []*expr.Expr) bool {
	layout := plan.LayoutOf(columns)
	return slices.ContainsFunc(conditions, func(condition *expr.Expr) bool {
		if slices.ContainsFunc(neededNotNull(condition), layout.Has) {
			return true
		}
		var value any = true
		if layout.Covers(condition) && !plan.HasSubquery(condition) && !udf.In(condition) {
			_ = fault.Try(func() { value = o.compiler(columns).Compile(condition)(make(types.Row, len(columns))) }) // an error proves nothing
		}
		return value != true
	})
}

// neededNotNull returns the columns that cannot be NULL where a condition is true.
func neededNotNull(condition *expr.Expr) []*expr.Expr {
	if condition.Is("isnotnull") {
		condition = condition.Args[0]
	}
	return plan.StrictColumns(condition)
}
