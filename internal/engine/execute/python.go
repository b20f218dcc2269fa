package execute

import (
	"errors"
	"slices"
	"strconv"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// python adds the results of scalar functions to each row.
func (x *executor) python(node *plan.Node, op plan.Python) *table {
	in := x.run(node.Input())
	if in.failure != nil {
		return failedBeforePython(in, false)
	}
	task, args := x.task(node.Exprs, node.Defines)
	kind := task.Kind()
	if !kind.RowByRow() && (op.Limit == 0 || op.Doubtful) && columnar(node.Input()) {
		panic(fault.Declined("a pandas function straight after a read of Parquet or of a cache"))
	}
	// Spark may limit the input's own input too, which changes the rows that come first.
	op.Doubtful = op.Doubtful || limitMovesDown(beneathProjection(node.Input()))
	if in = limitEach(in, op, kind); !kind.RowByRow() && in.count() > 1 && !in.exact() {
		panic(declineOrder("the batches of a pandas function"))
	}
	inputs := x.pythonInput(node, in, args)
	out := in.with(make([][]types.Row, len(in.Partitions)))
	seen := 0
	for p, rows := range in.Partitions {
		if len(rows) == 0 && (in.origin != fresh || op.Action && seen >= op.Limit) {
			continue // Spark may run no such task
		}
		seen += len(rows)
		results, err := x.call(task, p, inputs.Partitions[p])
		if err != nil {
			failed := &table{failure: err, reach: somewhere, origin: in.origin}
			if op.Action && seen <= op.Limit && (in.Ordered || in.count() <= op.Limit) {
				failed.reach = already // the limit needs all of these rows
			}
			return failed
		}
		checkCount(len(results), len(rows))
		for i, row := range rows {
			out.Partitions[p] = append(out.Partitions[p], slices.Concat(row, results[i]))
		}
	}
	return out
}

// columnar reports whether a step may give batches of columns, which Spark passes to Python as they come.
func columnar(node *plan.Node) bool {
	switch op := node.Op.(type) {
	case plan.Scan:
		return op.Source.Columnar()
	case plan.Python, plan.Union:
		return slices.ContainsFunc(node.Inputs, columnar)
	case plan.Project: // Spark drops one that changes nothing, and prunes a cache's columns itself
		return !slices.ContainsFunc(node.Exprs, func(e *expr.Expr) bool { return e.Kind != expr.ColumnKind }) && columnar(node.Input())
	}
	return isCache(node)
}

func beneathProjection(node *plan.Node) *plan.Node {
	for plan.Is[plan.Project](node) || plan.Is[plan.Python](node) {
		node = node.Input()
	}
	return node
}

// limitEach drops the rows that a later limit keeps from Python.
func limitEach(in *table, op plan.Python, kind udf.Kind) *table {
	if op.Limit == 0 || in.count() <= op.Limit || op.Doubtful && kind.RowByRow() {
		return in
	}
	out := in.with(plan.Map(in.Partitions, func(rows []types.Row) []types.Row { return rows[:min(op.Limit, len(rows))] }))
	if op.Action && len(out.Partitions[0]) == op.Limit {
		clear(out.Partitions[1:])
	}
	if out.count() < in.count() {
		if op.Doubtful || !in.exact() {
			panic(declineOrder("a limit after a Python function"))
		}
		out.Chosen = in.Chosen || !in.Promised
	}
	return out
}

// pythonRows runs mapInPandas, applyInPandas and their kin.
func (x *executor) pythonRows(node *plan.Node, op plan.PythonRows) *table {
	keys, call := node.Exprs[:len(node.Exprs)-1], node.Exprs[len(node.Exprs)-1]
	in := x.run(node.Input())
	grouped := udf.KindOf(call).Applies()
	if in.failure != nil {
		return failedBeforePython(in, grouped && !in.spread.clusters(keys))
	}
	args := slices.Concat(keys, call.Args)
	task, _ := x.task(nil, node.Defines)
	task.Input, task.Keys = fieldsFor(args), len(keys)
	for i, name := range op.Names {
		task.Input.Fields[len(keys)+i].Name, task.Input.Fields[len(keys)+i].Nullable = name, call.Args[i].Nullable
	}
	chain, _ := udf.Unchain(call)
	task.Calls = []udf.Call{{Chain: chain}}
	if grouped {
		out := x.eachGroup(node, in, keys, args, task, func(_ [][]keyed, results []types.Row) []types.Row { return results })
		out.spread = out.spread.through(nil, nil)
		return out
	}
	if !in.exact() || in.origin != fresh && in.count() == 0 {
		panic(declineOrder("the batches of mapInPandas"))
	}
	inputs := x.pythonInput(node, in, args)
	out := in.with(make([][]types.Row, len(in.Partitions)))
	out.spread, out.Chosen = in.spread.through(nil, nil), in.Chosen || !in.Promised
	for p, rows := range inputs.Partitions {
		var err *fault.Error
		if out.Partitions[p], err = x.call(task, p, rows); err != nil {
			return &table{failure: err, reach: somewhere, origin: in.origin}
		}
	}
	return out
}

// pythonAggregate runs aggregates that take a whole group at once.
func (x *executor) pythonAggregate(node *plan.Node, op plan.Aggregate) *table {
	keys := node.Exprs[:op.Keys]
	in := x.run(node.Input())
	if in.failure != nil {
		return failedBeforePython(in, !in.spread.clusters(keys))
	}
	task, args := x.task(node.Exprs[op.Keys:], node.Defines[op.Keys:])
	out := x.eachGroup(node, in, keys, args, task, func(groups [][]keyed, results []types.Row) []types.Row {
		checkCount(len(results), len(groups))
		for i, group := range groups {
			results[i] = slices.Concat(group[0].key, results[i])
		}
		return results
	})
	out.spread = out.spread.through(keys, node.Defines)
	return out
}

// eachGroup shuffles and sorts rows by their keys, and gives each partition's groups to Python.
func (x *executor) eachGroup(node *plan.Node, in *table, keys, args []*expr.Expr, task udf.Task, finish func([][]keyed, []types.Row) []types.Row) *table {
	if slices.ContainsFunc(keys, func(key *expr.Expr) bool { return key.Type.Has(types.FloatKind, types.DoubleKind) }) {
		panic(fault.Declined("floating-point keys for a Python function of groups"))
	}
	x.pythonInput(node, in, slices.Concat(keys, args)) // so that nothing below can fail
	clustered, byKey := x.cluster(in, keys), ascending(len(keys))
	partitions, known := x.sortPartitions(clustered, keys, byKey)
	if !known && slices.ContainsFunc(partitions, func(sorted []keyed) bool { return !byKey.decides(sorted) }) {
		panic(declineOrder("a Python function of groups"))
	}
	out := clustered.with(make([][]types.Row, len(partitions)))
	out.Ordered, out.Promised, out.Chosen = known, false, in.Chosen || !in.Promised
	compute := x.compiler(in.columns).Row(args)
	for p, sorted := range partitions {
		if len(sorted) == 0 {
			continue
		}
		groups := byKey.runs(sorted)
		results, err := x.call(task, p, plan.Map(groups, func(group []keyed) []types.Row { return plan.Map(rowsOf(group), compute) })...)
		if err != nil {
			return &table{failure: err, reach: somewhere, origin: clustered.origin}
		}
		out.Partitions[p] = finish(groups, results)
	}
	return out
}

// task describes calls to a worker, and returns the values that it needs: each once.
func (x *executor) task(calls, results []*expr.Expr) (task udf.Task, inputs []*expr.Expr) {
	for _, call := range calls {
		chain, args := udf.Unchain(call)
		task.Calls = append(task.Calls, udf.Call{Chain: chain, Args: plan.Map(args, func(arg *expr.Expr) int {
			if i := slices.IndexFunc(inputs, arg.Equal); i >= 0 && arg.Deterministic() {
				return i
			}
			inputs = append(inputs, arg)
			return len(inputs) - 1
		})})
	}
	task.Input, task.Output, task.Zone = fieldsFor(inputs), plan.Schema(results), x.settings.Zone.String()
	return task, inputs
}

func fieldsFor(values []*expr.Expr) *types.Type {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: "_" + strconv.Itoa(i), Type: value.Type, Nullable: true}
	}
	return types.StructOf(fields...)
}

// pythonInput computes the values that Python gets for each row.
func (x *executor) pythonInput(node *plan.Node, in *table, values []*expr.Expr) *table {
	out := x.eachRow(node, in, func(c *expr.Compiler) rowStep {
		compute := c.Row(values)
		return func(out []types.Row, row types.Row) []types.Row { return append(out, compute(row)) }
	})
	if out.failure != nil {
		panic(declineFailure())
	}
	return out
}

// failedBeforePython passes on a failure, unless Python might fail first on the rows before it.
func failedBeforePython(in *table, shuffles bool) *table {
	if in.reach == inRows && !shuffles {
		panic(declineFailure())
	}
	return in.stopped(shuffles)
}

// call runs a task on one partition.
func (x *executor) call(task udf.Task, partition int, groups ...[]types.Row) ([]types.Row, *fault.Error) {
	task.Partition, task.Groups = partition, groups
	rows, err := udf.Run(x.ctx, &task)
	x.checkCanceled()
	if raised, ok := errors.AsType[*fault.Error](err); ok {
		return nil, raised
	} else if err != nil {
		panic(err)
	}
	return rows, nil
}

func checkCount(results, wanted int) {
	if results != wanted {
		panic(fault.Declined("a Python function that gives too many or too few results"))
	}
}
