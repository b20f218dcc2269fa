package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func failedRow(row types.Row) bool { return row == nil }

func (x *executor) limit(node *plan.Node, op plan.Limit) *table {
	below := node.Input()
	if plan.Is[plan.Project](below) {
		below = below.Input()
	}
	if sort, ok := below.Op.(plan.Sort); ok && sort.Global && op.Count < plan.Unlimited/2 {
		out := x.top(below, sort.Directions, op)
		if below != node.Input() {
			if !node.Input().Deterministic() {
				panic(declineOrder("a random or numbered column"))
			}
			out = x.project(node.Input(), out)
		}
		return out
	}

	in := x.run(node.Input())
	rows := in.Rows()
	start, end := min(op.Offset, len(rows)), min(op.Offset+op.Count, len(rows))
	out := in.with([][]types.Row{rows[start:end]})
	out.Placed, out.spread, out.origin = true, spread{single: true}, max(in.origin, shuffled)
	if in.failure != nil {
		return x.limitFailed(node, in, out, end)
	}
	if end-start < len(rows) && start < end && !allAlike(rows) && (!in.Ordered || limitMovesDown(beneathProjection(below))) {
		panic(declineOrder("a limit"))
	}
	if end-start == len(rows) && (in.origin != fresh || !node.Input().Any(isUnbounded)) {
		// Spark drops a limit that it knows to be above the count of rows, and so the move into one partition.
		out.Placed, out.spread.doubtful = in.Placed && len(in.Partitions) == 1, !in.spread.single
	}
	// Which rows come out is then no more promised than their order.
	out.Chosen = in.Chosen || end-start < len(rows) && !in.Promised
	return out
}

func isUnbounded(node *plan.Node) bool { return plan.Is[plan.Sliced](node) || plan.Is[plan.Scan](node) }

// limitMovesDown reports whether Spark also limits a step's input, which changes the rows that come first.
func limitMovesDown(node *plan.Node) bool {
	switch op := node.Op.(type) {
	case plan.Join:
		return op.Kind != plan.Inner || len(node.Exprs) == 0
	case plan.Window:
		_, partition, _, _ := node.Exprs[0].Over()
		return len(partition) == 0
	case plan.Union:
		return slices.ContainsFunc(node.Inputs, func(input *plan.Node) bool { return input.Any(limitMovesDown) })
	}
	return false
}

// limitFailed decides whether Spark computes a failing row on its way to the first end rows.
func (x *executor) limitFailed(node *plan.Node, in, out *table, end int) *table {
	rows := in.Rows()
	isAction := node == x.root || x.root != nil && plan.Is[plan.Show](x.root) && node == x.root.Input()
	switch {
	case in.reach == already:
		return in
	case in.reach == somewhere:
	case end == len(rows), in.Ordered && slices.ContainsFunc(rows[:end], failedRow):
		return in.stopped(isAction)
	case isAction && in.exact() && len(in.Partitions[0]) >= end:
		// An action tries the first partition alone, and stops when it has enough.
		out.failure = nil
		return out
	}
	panic(declineFailure())
}

// top is a sort under a limit, for which Spark keeps a heap in each partition
// and merges them as the tasks end. That leaves ties to chance.
func (x *executor) top(sort *plan.Node, o order, limit plan.Limit) *table {
	in := x.run(sort.Input())
	if in.failure != nil {
		return in.stopped(true)
	}
	var sorted []keyed
	if err := fault.Try(func() { sorted = x.withKeys(in.Rows(), x.compiler(in.columns).Row(sort.Exprs)) }); err != nil {
		panic(declineFailure()) // the keys are computed only to compare rows, and only as far as needed
	}
	slices.SortStableFunc(sorted, o.compare)
	start, end := min(limit.Offset, len(sorted)), min(limit.Offset+limit.Count, len(sorted))
	filled, _ := plan.Split(in.Partitions, func(rows []types.Row) bool { return len(rows) > 0 })
	stable := in.exact() && len(filled) == 1 && (len(sorted) < 2*(limit.Offset+limit.Count) || limit.Offset+limit.Count == 1)

	out := in.with([][]types.Row{rowsOf(sorted[start:end])})
	out.Promised, out.Placed = o.decides(sorted[start:end]), true
	out.Ordered, out.spread, out.origin = out.Promised || stable, spread{single: true}, obscure
	at := 0
	for _, run := range o.runs(sorted) {
		cuts := func(edge int) bool { return at < edge && edge < at+len(run) }
		if (cuts(start) || cuts(end)) && !allAlike(rowsOf(run)) {
			if !stable {
				panic(declineOrder("a limit between tied rows"))
			}
			out.Chosen = true
		}
		at += len(run)
	}
	return out
}

func (x *executor) tail(node *plan.Node, op plan.Tail) *table {
	in := x.run(node.Input())
	rows := in.Rows()
	switch {
	case node != x.root:
		panic(fault.Declined("a tail that is not the last step"))
	case in.failure != nil && in.reach != already:
		panic(declineFailure())
	case op.Count < len(rows) && !in.Ordered && !allAlike(rows):
		panic(declineOrder("a tail"))
	}
	out := in.with([][]types.Row{rows[max(0, len(rows)-op.Count):]})
	out.Chosen = in.Chosen || op.Count < len(rows) && !in.Promised
	return out
}
