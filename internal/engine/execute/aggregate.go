package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// aggregation runs an Aggregate as Spark does: a pass over each partition, a
// shuffle, and a pass that merges. Distinct arguments are first extra keys, in
// two more passes. Between passes a row is its keys, then an accumulator for each call.
type aggregation struct {
	*executor
	node       *plan.Node
	projection *plan.Node // the step above, if it is one
	keys       []*expr.Expr
	calls      []*expr.Expr
	buffer     expr.Buffer
	// distinct is the arguments that all the distinct calls share; nil if there
	// are none, or several lists, which the executor does not run Spark's way.
	distinct []*expr.Expr
	mixed    bool
}

// maxObjectGroups is the number of groups at which ObjectHashAggregate turns to sorting.
const maxObjectGroups = 128

func (x *executor) aggregate(node *plan.Node, op plan.Aggregate) *table {
	projection := x.projection
	x.projection = nil
	in := x.run(node.Input())
	a := &aggregation{executor: x, node: node, projection: projection, keys: node.Exprs[:op.Keys], calls: node.Exprs[op.Keys:]}
	shuffles := !in.spread.clusters(a.keys)
	if in.failure != nil {
		return in.stopped(shuffles)
	}
	for _, call := range a.calls {
		a.buffer = max(a.buffer, bufferOf(call))
		switch {
		case !isDistinct(call):
		case slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return arg.Foldable() || slices.ContainsFunc(a.keys, arg.Equal) }):
			a.mixed = true
		case a.distinct == nil && !call.Filter:
			a.distinct = call.Args
		case call.Filter || !slices.EqualFunc(a.distinct, call.Args, (*expr.Expr).Equal):
			a.mixed = true
		}
	}
	if a.mixed {
		a.distinct = nil
	}
	// The arguments are computed first, so that a row's own error is told from a group's.
	prepared := x.eachRow(node, in, a.prepare)
	if prepared.failure != nil {
		return prepared.stopped(shuffles)
	}
	out := guard(func() *table { return a.passes(prepared) })
	if !out.steady && (out.failure == nil || !in.exact()) {
		a.checkSteady(prepared)
	}
	if len(a.calls) == 0 && plan.Is[plan.Union](node.Input()) && node.Input().Any(plan.Is[plan.Aggregate]) {
		// Spark may drop an earlier removal of duplicates from one of the union's inputs.
		out.Ordered, out.Placed = false, false
	}
	out.Chosen = in.Chosen || !in.Promised && slices.ContainsFunc(a.calls, showsOrder)
	if out.failure != nil {
		out.origin = max(in.origin, shuffled)
	}
	return out
}

func bufferOf(call *expr.Expr) expr.Buffer {
	if buffer := call.Function.Aggregate.Buffer; buffer != nil {
		return buffer(call.Unfiltered())
	}
	return expr.FixedBuffer
}

// showsOrder reports whether a call's result tells the order of its group's rows.
func showsOrder(call *expr.Expr) bool {
	return slices.ContainsFunc([]string{"first", "last", "collect_list", "collect_set", "listagg", "max_by", "min_by"}, call.Is)
}

func isDistinct(call *expr.Expr) bool { return call.Distinct && !call.Is("min") && !call.Is("max") }

// prepare makes a row of the keys, the distinct arguments, and then each call's
// arguments as one value, which is nil if its filter leaves the row out.
func (a *aggregation) prepare(c *expr.Compiler) rowStep {
	keys := c.Row(slices.Concat(a.keys, a.distinct))
	args := plan.Map(a.calls, func(call *expr.Expr) func(types.Row) types.Row { return arguments(c, call) })
	return func(out []types.Row, row types.Row) []types.Row {
		prepared := slices.Grow(types.Normalize(keys(row)).([]any), len(args))
		for _, compute := range args {
			prepared = append(prepared, compute(row))
		}
		return append(out, prepared)
	}
}

// arguments compiles a call's arguments. The result is nil for a row that the call's filter leaves out.
func arguments(c *expr.Compiler, call *expr.Expr) func(types.Row) types.Row {
	if !call.Filter {
		return c.Row(call.Args)
	}
	last := len(call.Args) - 1
	args, keep := c.Row(call.Args[:last]), c.Compile(call.Args[last])
	return func(row types.Row) types.Row {
		if keep(row) != true {
			return nil
		}
		return args(row)
	}
}

func (a *aggregation) passes(in *table) *table {
	wide := slices.Concat(a.keys, a.distinct)
	columns := slices.Concat(a.node.Defines[:len(a.keys)], plan.Map(a.distinct, func(e *expr.Expr) *expr.Expr { return plan.ColumnFor(e, "") }))
	keys := columns[:len(a.keys)]
	in = in.with(in.Partitions)
	in.columns, in.spread, in.steady = columns, in.spread.through(wide, columns), true
	if a.mixed {
		in = a.gather(in)
		in.Ordered, in.Placed, in.spread.doubtful = false, false, true
	}

	merge := func(_ *expr.Expr, into expr.Accumulator, _ types.Row, own any) { into.Merge(own.(expr.Accumulator)) }
	t := a.pass(in, columns, true, func(call *expr.Expr, into expr.Accumulator, _ types.Row, own any) {
		if args := own.(types.Row); args != nil && (a.mixed || !isDistinct(call)) {
			into.Add(args)
		}
	})
	if a.distinct != nil {
		t = a.pass(a.cluster(t, columns), columns, true, merge)
		t = a.pass(t, keys, true, func(call *expr.Expr, into expr.Accumulator, row types.Row, own any) {
			if isDistinct(call) {
				into.Add(row[len(keys):len(columns)])
			} else {
				merge(call, into, row, own)
			}
		})
	}
	if !a.mixed {
		t = a.pass(a.cluster(t, keys), keys, false, merge)
	}
	if len(keys) == 0 && t.count() == 0 { // the input had no partitions
		t.Partitions = [][]types.Row{{a.newGroup(nil)}}
	}
	for _, row := range t.Rows() {
		for i := len(keys); i < len(row); i++ {
			row[i] = row[i].(expr.Accumulator).Result()
		}
	}
	t.Promised = false
	return t
}

func (a *aggregation) newGroup(key types.Row) types.Row {
	group := append(make(types.Row, 0, len(key)+len(a.calls)), key...)
	for _, call := range a.calls {
		accumulator := call.Function.Aggregate.New(call.Unfiltered())
		if a.mixed && isDistinct(call) {
			accumulator = &deduplicated{accumulator, map[string]bool{}}
		}
		group = append(group, accumulator)
	}
	return group
}

// deduplicated adds each row of arguments once.
type deduplicated struct {
	expr.Accumulator
	seen map[string]bool
}

func (d *deduplicated) Add(args types.Row) {
	if key := types.Key(args...); !d.seen[key] {
		d.seen[key] = true
		d.Accumulator.Add(types.Normalize(args).([]any))
	}
}

// pass groups each partition by its leading columns. Feed takes a row into one
// call's accumulator; own is the row's value for that call.
func (a *aggregation) pass(in *table, keys []*expr.Expr, partial bool, feed func(call *expr.Expr, into expr.Accumulator, row types.Row, own any)) *table {
	out := in.with(make([][]types.Row, len(in.Partitions)))
	out.columns, out.spread = keys, in.spread.through(keys, keys)
	out.steady = in.steady && in.exact()
	out.Ordered = in.exact() || in.Placed && a.buffer == expr.VariableBuffer
	for p, rows := range in.Partitions {
		if a.buffer == expr.VariableBuffer && len(keys) > 0 {
			unsorted := a.withKeys(rows, func(row types.Row) types.Row { return row })
			mightSkip := slices.IsSortedFunc(unsorted, ascending(len(keys)).compare)
			sorted, disturbed := ascending(len(keys)).sorted(unsorted, keys)
			rows, out.steady = rowsOf(sorted), out.steady && (!disturbed || !mightSkip)
		}
		var groups []types.Row
		index := map[string]types.Row{}
		if len(keys) == 0 {
			groups = append(groups, a.newGroup(nil))
			index[types.Key()] = groups[0]
		}
		for _, row := range rows {
			a.tick()
			key := types.Key(row[:len(keys)]...)
			group := index[key]
			if group == nil {
				group = a.newGroup(row[:len(keys)])
				index[key], groups = group, append(groups, group)
			}
			for i, call := range a.calls {
				feed(call, group[len(keys)+i].(expr.Accumulator), row, row[len(row)-len(a.calls)+i])
			}
		}
		if a.buffer == expr.ObjectBuffer && len(groups) >= maxObjectGroups {
			out.Ordered, out.steady = false, false
		}
		if constant, _ := plan.Split(a.calls, computesNothing); (partial || len(constant) == len(a.calls)) && a.buffer == expr.FixedBuffer {
			groups = a.fastMapFirst(out, groups, keys, !partial)
		}
		out.Partitions[p] = groups
	}
	return out
}

// computesNothing reports whether Spark's optimizer turns a call into a constant.
func computesNothing(call *expr.Expr) bool {
	return call.Is("count") && !slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool { return !arg.IsLiteral(nil) })
}

// checkSteady declines if the order of any group's rows could change a result.
func (a *aggregation) checkSteady(prepared *table) {
	groups := map[string][]types.Row{}
	if slices.ContainsFunc(a.calls, func(call *expr.Expr) bool { return call.Function.Aggregate.Steady != nil }) {
		for _, row := range prepared.Rows() {
			key := types.Key(row[:len(a.keys)]...)
			groups[key] = append(groups[key], row)
		}
	}
	for i, call := range a.calls {
		column := a.node.Defines[len(a.keys)+i]
		rounded := roundings(a.projection, column)
		for _, group := range groups {
			args := plan.Map(group, func(row types.Row) types.Row { return row[len(row)-len(a.calls)+i].(types.Row) })
			if !a.roundsAlike(call, column, rounded, args) {
				checkSteady(call, args)
			}
		}
	}
}

func checkSteady(call *expr.Expr, args []types.Row) {
	steady := call.Function.Aggregate.Steady
	if steady == nil {
		return
	}
	seen := map[string]bool{}
	args = slices.DeleteFunc(slices.Clone(args), func(row types.Row) bool {
		if row == nil || !isDistinct(call) {
			return row == nil
		}
		key := types.Key(row...)
		defer func() { seen[key] = true }()
		return seen[key]
	})
	ok := len(args) <= 1
	if !ok && fault.Try(func() { ok = steady(call.Unfiltered(), args) }) != nil || !ok {
		panic(declineOrder("the function " + call.Name))
	}
}
