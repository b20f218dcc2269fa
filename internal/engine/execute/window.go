package execute

import (
	"slices"
	"sort"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func (x *executor) window(node *plan.Node, op plan.Window) *table {
	_, partition, keys, window := node.Exprs[0].Over()
	partition, _ = plan.Split(partition, func(key *expr.Expr) bool { return !key.Foldable() })
	in := x.run(node.Input())
	if in.failure != nil {
		return in.stopped(!in.spread.clusters(partition))
	}
	return guard(func() *table {
		clustered := x.cluster(in, partition)
		if op.Racy && !in.spread.single {
			clustered.Ordered = false
		}
		o := append(ascending(len(partition)), window.Directions...)
		sorted, known := x.sortPartitions(clustered, slices.Concat(partition, keys), o)
		computers := plan.Map(node.Exprs, func(e *expr.Expr) *windowComputer { return x.windowComputer(e, in.columns) })
		out := clustered.with(plan.Map(sorted, func(rows []keyed) (wide []types.Row) {
			for _, group := range o[:len(partition)].runs(rows) {
				start := len(wide)
				for _, k := range group {
					wide = append(wide, slices.Grow(slices.Clip(k.row), len(computers)))
				}
				ties := o.runs(group)
				for _, computer := range computers {
					for i, value := range computer.values(group, ties, known) {
						wide[start+i] = append(wide[start+i], value)
					}
				}
			}
			return wide
		}))
		out.Ordered, out.Promised = known, false
		return out
	})
}

// windowComputer computes one window expression, one group of rows at a time.
type windowComputer struct {
	*executor
	call   *expr.Expr
	window *expr.Window
	args   func(types.Row) types.Row
	shifts [2]expr.Evaluator // of the bounds that are offsets from the key
}

func (x *executor) windowComputer(e *expr.Expr, columns []*expr.Expr) *windowComputer {
	w := &windowComputer{executor: x}
	w.call, _, _, w.window = e.Over()
	w.args = arguments(x.compiler(columns), w.call)
	for i, bound := range []expr.Bound{w.window.Lower, w.window.Upper} {
		if bound.Shift != nil {
			w.shifts[i] = (&expr.Compiler{Layout: plan.Layout{bound.Key: 0}, Now: x.now}).Compile(bound.Shift)
		}
	}
	return w
}

// values returns the value for each row of a sorted group, which ties cuts into runs.
func (w *windowComputer) values(group []keyed, ties [][]keyed, known bool) []any {
	at := &expr.Position{Rows: plan.Map(group, func(k keyed) types.Row { return w.args(k.row) })}
	checking := !known && slices.ContainsFunc(ties, func(run []keyed) bool { return len(run) > 1 && !allAlike(rowsOf(run)) })
	if checking && !w.seesOnlyRuns() {
		panic(declineOrder("the function " + w.call.Name + " over tied rows"))
	}
	values := make([]any, 0, len(group))
	var accumulator expr.Accumulator
	var value any
	var start, end int // of the rows in the accumulator
	for at.PeerGroup = range ties {
		at.PeerStart, at.PeerEnd = at.PeerEnd, at.PeerEnd+len(ties[at.PeerGroup])
		for at.Index = at.PeerStart; at.Index < at.PeerEnd; at.Index++ {
			at.FrameStart = w.edge(group, at, 0)
			at.FrameEnd = max(at.FrameStart, w.edge(group, at, 1))
			switch {
			case !w.call.IsAggregate():
				value = w.call.Function.Window(w.call, at)
			case accumulator == nil || at.FrameStart != start || at.FrameEnd != end:
				if accumulator == nil || at.FrameStart != start || at.FrameEnd < end {
					accumulator, start, end = w.call.Function.Aggregate.New(w.call.Unfiltered()), at.FrameStart, at.FrameStart
				}
				for ; end < at.FrameEnd; end++ {
					if w.tick(); at.Rows[end] != nil {
						accumulator.Add(at.Rows[end])
					}
				}
				if value = accumulator.Result(); checking {
					checkSteady(w.call, at.Rows[start:end])
				}
			}
			values = append(values, value)
		}
	}
	return values
}

// seesOnlyRuns reports whether each row's frame or rank is the same however ties are broken.
func (w *windowComputer) seesOnlyRuns() bool {
	if w.call.IsAggregate() {
		return w.window.ByRange || w.window.Lower.Unbounded && w.window.Upper.Unbounded
	}
	return slices.ContainsFunc([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, w.call.Is)
}

// edge returns where the current row's frame starts (side 0) or ends (side 1).
func (w *windowComputer) edge(group []keyed, at *expr.Position, side int) int {
	bound := [2]expr.Bound{w.window.Lower, w.window.Upper}[side]
	switch {
	case bound.Unbounded:
		return side * len(group)
	case !w.window.ByRange:
		return max(0, min(at.Index+bound.Rows+side, len(group)))
	case bound.Shift == nil:
		return [2]int{at.PeerStart, at.PeerEnd}[side]
	}
	last := func(k keyed) keyed { return keyed{key: k.key[len(k.key)-1:]} }
	var target keyed
	current := last(group[at.Index]).key
	err := fault.Try(func() { target.key = types.Row{w.shifts[side](current)} })
	if moved := types.Compare(target.key, current); err != nil || (target.key[0] == nil) != (current[0] == nil) || moved*bound.Sign < 0 {
		panic(fault.Declined("a window frame whose bound overflows"))
	}
	return sort.Search(len(group), func(i int) bool { return order(w.window.Directions).compare(last(group[i]), target) >= side })
}
