package execute

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file chooses a join's algorithm as Spark does: first by estimated sizes,
// and then, in adaptive execution, again as each shuffle ends. Where that
// depends on which ends first, it takes the likelier one and says that the
// order is not known.

func (j *joiner) choose() *table {
	out, known := j.runChosen()
	if slices.Contains(j.Hints[:], plan.OtherHint) || !known || j.node.Any(isCache) {
		out.Ordered, out.Placed, out.spread.doubtful = false, false, true
	}
	out.origin = obscure
	return out
}

func (j *joiner) runChosen() (_ *table, known bool) {
	build, isBroadcast := j.plannedBroadcast()
	replanned := j.settings.Adaptive && j.settings.BroadcastThreshold >= 0
	switch {
	case len(j.keys[left]) == 0:
		return j.runWithoutKeys(build, isBroadcast, replanned)
	case isBroadcast:
		// The sides may swap if the built one waits for a shuffle.
		return j.hashJoin(build, j.in[1-build], j.in[build]), !replanned || j.Kind != plan.Inner || j.in[build].origin == fresh || j.Hints[build] == plan.Broadcast
	}

	var shuffles [2]*shuffle
	known = true
	for side, in := range j.in {
		shuffles[side] = j.hash(in, j.keys[side], j.settings.ShufflePartitions)
	}
	if replanned && j.Kind != plan.FullOuter {
		if build, isBroadcast, known = j.adaptiveBroadcast(shuffles); isBroadcast {
			streamed, built := j.in[1-build], j.in[build]
			if streamed.origin == fresh { // it is on its way by then, and is read back sender by sender
				streamed = j.receive(shuffles[1-build], true)
				known = known && j.merges()
			}
			if built.origin == fresh {
				built = j.receive(shuffles[build], true)
			}
			return j.hashJoin(build, streamed, built), known
		}
	}
	var received [2]*table
	for side, in := range j.in {
		received[side] = j.receive(shuffles[side], j.merges())
		switch {
		case !in.spread.clusters(j.keys[side]):
		case !j.settings.Adaptive && in.spread.hashed && !in.spread.doubtful && len(in.Partitions) == j.settings.ShufflePartitions &&
			slices.ContainsFunc(in.spread.keys, func(keys []*expr.Expr) bool { return slices.EqualFunc(keys, j.keys[side], (*expr.Expr).Equal) }):
			// Spark skips a shuffle that would move nothing.
		default:
			known = false
		}
	}
	return j.mergeJoin(received), known
}

func (j *joiner) runWithoutKeys(build int, isBroadcast, replanned bool) (_ *table, known bool) {
	known = !replanned || j.in[left].origin == fresh && j.in[right].origin == fresh
	if !isBroadcast && !known && j.Kind == plan.Inner {
		if build, isBroadcast = right, true; j.in[right].origin == fresh {
			build = left
		}
	}
	switch {
	case j.Kind == plan.FullOuter:
		return source([][]types.Row{j.probeAll(nil, left, j.in[left].Rows(), j.in[right].Rows())}), false
	case isBroadcast:
		// Either side may be built for a nested loop; one whose rows are kept comes out otherwise.
		return j.loopJoin(build), known && j.Kind == plan.Inner || j.Kind != plan.Inner && j.Hints[1-build] == plan.NoHint
	case j.Kind == plan.Inner:
		return j.cartesian(), known
	case j.canBuild(left):
		return j.loopJoin(left), known && !j.fits(right) && j.Hints[right] == plan.NoHint
	}
	return j.loopJoin(right), known && !j.fits(left) && j.Hints[left] == plan.NoHint
}

func (j *joiner) canBuild(side int) bool {
	return !j.keeps(side) && (side == right || !j.Kind.LeftOnly())
}

func (j *joiner) fits(side int) bool {
	return estimate(j.node.Inputs[side]) <= float64(j.settings.BroadcastThreshold)
}

// plannedBroadcast returns the side that Spark broadcasts before it has run anything.
func (j *joiner) plannedBroadcast() (side int, ok bool) {
	for _, wanted := range []func(int) bool{func(side int) bool { return j.Hints[side] == plan.Broadcast }, j.fits} {
		l, r := j.canBuild(left) && wanted(left), j.canBuild(right) && wanted(right)
		switch {
		case r && (!l || estimate(j.node.Inputs[right]) <= estimate(j.node.Inputs[left])):
			return right, true
		case l:
			return left, true
		}
	}
	return 0, false
}

// adaptiveBroadcast returns the side that Spark broadcasts once it sees that it is small.
// It is shy of a shuffle that fills under a fifth of its partitions.
func (j *joiner) adaptiveBroadcast(shuffles [2]*shuffle) (build int, isBroadcast, known bool) {
	var sparse, staged [2]bool
	known = j.settings.BroadcastThreshold >= 1<<20
	for side, s := range shuffles {
		filled := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.targets...))))
		staged[side] = j.in[side].origin != fresh
		sparse[side] = !staged[side] && len(filled)*5 < s.count
		// Spark judges a repartition by its own shuffle, not by the one that the join would add.
		known = known && !plan.Is[plan.Repartition](j.node.Inputs[side])
		known = known && s.small() && j.in[side].origin != obscure && (staged[side] || !j.in[side].spread.clusters(j.keys[side]))
	}
	if j.Kind != plan.Inner {
		if build = right; j.Kind == plan.RightOuter {
			build = left
		}
		known = known && !staged[1-build]
		if j.Kind == plan.LeftSemi {
			return build, !sparse[build], known && !j.node.Inputs[left].Any(plan.Is[plan.Union])
		}
		return build, true, known && (sparse[build] || staged[build] || !sparse[1-build]) && (j.Kind != plan.LeftAnti || !j.node.Inputs[left].Any(plan.Is[plan.Union]))
	}
	switch {
	case sparse[left] && sparse[right]:
		return 0, false, known
	case sparse[left]:
		return right, true, known
	case sparse[right]:
		return left, true, known
	}
	return left, true, false
}

// estimate returns the bytes that Spark's planner assumes for a plan's output.
func estimate(node *plan.Node) float64 {
	width := rowWidth(node)
	switch op := node.Op.(type) {
	case plan.Local:
		return width * float64(len(op.Rows))
	case plan.Range:
		return 8 * float64(op.Count)
	case plan.Sliced:
		return math.MaxInt64
	case plan.Scan:
		return float64(op.Source.Size())
	case plan.Cached:
		return estimate(op.Cache.Plan)
	case plan.Python, plan.PythonRows, plan.Generate, plan.Filter, plan.Sort, plan.Repartition:
		return estimate(node.Input())
	case plan.Limit:
		if op.Count < plan.Unlimited/2 {
			return width * float64(op.Count)
		}
	case plan.Aggregate:
		if op.Keys == 0 {
			return width
		}
	case plan.Union:
		total := 0.0
		for _, input := range node.Inputs {
			total += estimate(input)
		}
		return total
	case plan.Join:
		if op.Kind.LeftOnly() {
			return estimate(node.Inputs[left])
		}
		return estimate(node.Inputs[left]) * estimate(node.Inputs[right])
	case plan.Expand:
		width *= float64(len(node.Exprs) / len(node.Defines))
	}
	return max(1, math.Floor(estimate(node.Input())*width/rowWidth(node.Input())))
}

func rowWidth(node *plan.Node) float64 { return float64(8 + node.Schema().Size()) }
