package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The sides of a join.
const (
	left  = 0
	right = 1
)

// maxPairs is the most pairs of rows that one join tests.
const maxPairs = 200_000_000

// joiner runs a join by each of Spark's algorithms, which differ in the order of their output.
type joiner struct {
	*executor
	plan.Join
	node     *plan.Node
	in       [2]*table
	keys     [2][]*expr.Expr // what must be equal, if anything
	residual func(pair types.Row) bool
	pair     types.Row
	pairs    int
}

func (x *executor) join(node *plan.Node, op plan.Join) *table {
	j := &joiner{executor: x, Join: op, node: node, in: [2]*table{x.run(node.Inputs[left]), x.run(node.Inputs[right])}}
	keys, rest := plan.Keys(node)
	for _, key := range keys {
		j.addKey(key)
	}
	columns := slices.Concat(j.in[left].columns, j.in[right].columns)
	j.residual, j.pair = allTrue(x.compiler(columns).All(rest)), make(types.Row, len(columns))
	if j.in[left].failure != nil || j.in[right].failure != nil {
		return j.failed()
	}
	var out *table
	if fault.Try(func() { out = j.choose() }) != nil {
		panic(declineFailure()) // which pairs are tested depends on the algorithm
	}
	out.Promised, out.Chosen = false, j.in[left].Chosen || j.in[right].Chosen
	if j.in[left].count() == 0 || j.in[right].count() == 0 { // adaptive execution may drop the join
		out.Ordered, out.Placed, out.spread.doubtful = false, false, true
	}
	return out
}

func (j *joiner) addKey(key plan.Key) {
	for side, value := range key.Sides {
		if key.NullSafe { // two keys that are never NULL
			filled := functions.Call(j.settings, "coalesce", value, expr.Literal(value.Type.Zero(), value.Type))
			j.keys[side] = append(j.keys[side], filled, functions.Call(j.settings, "isnull", value))
		} else {
			j.keys[side] = append(j.keys[side], value)
		}
	}
}

// failed passes on the failure of a side, if Spark is sure to compute that side whole.
func (j *joiner) failed() *table {
	out := &table{reach: already, origin: obscure}
	_, isBroadcast := j.plannedBroadcast()
	for _, in := range j.in {
		shuffledFirst := len(j.keys[left]) > 0 && !isBroadcast && in.origin == fresh && !in.spread.single
		if in.failure == nil && in.count() == 0 || in.failure != nil && in.reach != already && !shuffledFirst {
			panic(declineFailure())
		}
		if in.failure != nil {
			out.fail(in.failure)
		}
	}
	return out
}

func (j *joiner) keeps(side int) bool { return [2]bool{j.Kind.KeepsLeft(), j.Kind.KeepsRight()}[side] }

func (j *joiner) place(side int, row types.Row) {
	start := side * len(j.in[left].columns)
	values := j.pair[start : start+len(j.in[side].columns)]
	clear(values)
	copy(values, row)
}

func (j *joiner) emit(out []types.Row) []types.Row {
	checkSize(len(out), len(j.node.Columns))
	return append(out, slices.Clone(j.pair[:len(j.node.Columns)]))
}

// alone appends a row that has no match, if the join keeps such rows.
func (j *joiner) alone(out []types.Row, side int, row types.Row) []types.Row {
	if !j.keeps(side) {
		return out
	}
	j.place(side, row)
	j.place(1-side, nil)
	return j.emit(out)
}

// probe appends what one row makes with its candidates from the other side, and marks those that match.
func (j *joiner) probe(out []types.Row, side int, row types.Row, candidates []types.Row, matched []bool) []types.Row {
	found := false
	j.place(side, row)
	for i, candidate := range candidates {
		if j.pairs++; j.pairs > maxPairs {
			panic(fault.Declined("a join of more than %d pairs", maxPairs))
		}
		j.tick()
		if j.place(1-side, candidate); !j.residual(j.pair) {
			continue
		}
		if found = true; matched != nil {
			matched[i] = true
		}
		if j.Kind != plan.LeftAnti {
			out = j.emit(out)
		}
		if j.Kind.LeftOnly() {
			break
		}
	}
	if !found {
		out = j.alone(out, side, row)
	}
	return out
}

// probeAll probes with each row, then appends the candidates that nothing matched.
func (j *joiner) probeAll(out []types.Row, side int, rows, candidates []types.Row) []types.Row {
	matched := make([]bool, len(candidates))
	for _, row := range rows {
		out = j.probe(out, side, row, candidates, matched)
	}
	for i, candidate := range candidates {
		if !matched[i] {
			out = j.alone(out, 1-side, candidate)
		}
	}
	return out
}

// stream returns a table with the partitions of the side that is not built.
func (j *joiner) stream(build int, streamed, built *table, matches func(row types.Row) []types.Row) *table {
	out := streamed.with(plan.Map(streamed.Partitions, func(rows []types.Row) (out []types.Row) {
		for _, row := range rows {
			candidates := matches(row)
			before := len(out)
			out = j.probe(out, 1-build, row, candidates, nil)
			if len(out) > before+1 && !built.Ordered {
				streamed = streamed.with(streamed.Partitions)
				streamed.Ordered = false
			}
		}
		return out
	}))
	out.Ordered = streamed.Ordered
	return out
}

// hashJoin looks each streamed row up in a table of the other side, which gives its latest rows first.
func (j *joiner) hashJoin(build int, streamed, built *table) *table {
	index := map[string][]types.Row{}
	key := j.compiler(built.columns).Row(j.keys[build])
	for _, row := range slices.Backward(built.Rows()) {
		if values := key(row); !slices.Contains(values, nil) {
			key := types.Key(values...)
			index[key] = append(index[key], row)
		}
	}
	key = j.compiler(streamed.columns).Row(j.keys[1-build])
	out := j.stream(build, streamed, built, func(row types.Row) []types.Row { return index[types.Key(key(row)...)] })
	if j.Kind == plan.Inner && out.spread.hashed {
		out.spread.keys = slices.Concat(out.spread.keys, out.spread.through(j.keys[1-build], j.keys[build]).keys)
	}
	return out
}

// loopJoin tests each streamed row against all of the other side.
func (j *joiner) loopJoin(build int) *table {
	rows := j.in[build].Rows()
	return j.stream(build, j.in[1-build], j.in[build], func(types.Row) []types.Row { return rows })
}

// cartesian makes a partition of each pair of partitions.
func (j *joiner) cartesian() *table {
	l, r := j.in[left], j.in[right]
	checkSize(len(l.Partitions), len(r.Partitions))
	out := &table{Result: Result{Ordered: l.exact() && r.exact(), Placed: l.Placed && r.Placed}}
	for _, lefts := range l.Partitions {
		for _, rights := range r.Partitions {
			out.Partitions = append(out.Partitions, j.probeAll(nil, left, lefts, rights))
		}
	}
	return out
}

// mergeJoin sorts the partitions of two tables that were shuffled alike, and walks each pair.
func (j *joiner) mergeJoin(in [2]*table) *table {
	o := ascending(len(j.keys[left]))
	lefts, leftKnown := j.sortPartitions(in[left], j.keys[left], o)
	rights, rightKnown := j.sortPartitions(in[right], j.keys[right], o)
	out := in[left].with(make([][]types.Row, len(lefts)))
	out.Ordered, out.Placed = leftKnown && (rightKnown || j.Kind.LeftOnly()), in[left].Placed && in[right].Placed
	switch j.Kind {
	case plan.Inner:
		out.spread.keys = [][]*expr.Expr{j.keys[left], j.keys[right]}
	case plan.RightOuter:
		out.spread = in[right].spread
	case plan.FullOuter:
		out.spread = spread{}
	}
	for p := range lefts {
		out.Partitions[p] = j.mergeRuns(o, [2][][]keyed{o.runs(lefts[p]), o.runs(rights[p])})
	}
	return out
}

func (j *joiner) mergeRuns(o order, runs [2][][]keyed) (out []types.Row) {
	take := func(side int) (rows []types.Row) {
		rows, runs[side] = rowsOf(runs[side][0]), runs[side][1:]
		return rows
	}
	for len(runs[left])+len(runs[right]) > 0 {
		first := 0 // negative if the left's run comes first
		switch {
		case len(runs[right]) == 0, len(runs[left]) > 0 && slices.Contains(runs[left][0][0].key, nil):
			first = -1
		case len(runs[left]) == 0, slices.Contains(runs[right][0][0].key, nil):
			first = 1
		default:
			first = o.compare(runs[left][0][0], runs[right][0][0])
		}
		switch {
		case first < 0:
			out = j.probeAll(out, left, take(left), nil)
		case first > 0:
			out = j.probeAll(out, left, nil, take(right))
		case j.Kind == plan.RightOuter:
			out = j.probeAll(out, right, take(right), take(left))
		default:
			out = j.probeAll(out, left, take(left), take(right))
		}
	}
	return out
}
