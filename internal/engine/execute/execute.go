// Package execute runs optimized plans in memory.
//
// Data keeps the partitions that Spark would give it, through the same
// shuffles, because row order, first, float sums and rand depend on them. Each
// result says whether its order is surely Spark's. Where it is not, and the
// order would decide a value, the executor declines.
package execute

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// Result is the output of a plan.
type Result struct {
	Partitions [][]types.Row
	// Ordered says that the rows, partition after partition, are in Spark's order.
	Ordered bool
	// Placed says that each row is in the partition where Spark has it.
	Placed bool
	// Promised says that Spark keeps this order whatever its settings and version.
	Promised bool
	// Chosen says that a limit or an aggregate picked these values by an order that was not promised.
	Chosen bool
}

// Rows returns the rows of all the partitions.
func (r *Result) Rows() []types.Row {
	if len(r.Partitions) == 1 {
		return r.Partitions[0]
	}
	return slices.Concat(r.Partitions...)
}

func (r *Result) count() (rows int) {
	for _, partition := range r.Partitions {
		rows += len(partition)
	}
	return rows
}

// exact reports whether both order and partitions are Spark's.
func (r *Result) exact() bool { return r.Ordered && r.Placed }

// Run runs a plan.
func Run(ctx context.Context, root *plan.Node, settings *conf.Settings, now time.Time) *Result {
	t := (&executor{ctx: ctx, settings: settings, now: now, root: root}).run(root)
	if t.failure != nil {
		panic(t.failure)
	}
	return &t.Result
}

type executor struct {
	ctx        context.Context
	settings   *conf.Settings
	now        time.Time
	root       *plan.Node
	projection *plan.Node // the step above the aggregation that is about to run, if it is one
	shuffles   int        // so far
	ticks      int

	subqueries map[*plan.Subquery]*subquery
	given      []types.Row // the rows of a plan.Given
}

// table is the output of one step. A step does not change its input.
type table struct {
	Result
	columns []*expr.Expr
	spread  spread
	origin  origin
	steady  bool // within an aggregation: every group has had its rows in Spark's order

	// failure is the error of some row. Whether Spark raises it depends on the later steps.
	failure *fault.Error
	reach   reach
}

// reach says how surely Spark meets a table's failure.
type reach uint8

const (
	inRows    reach = iota // if it computes one of the rows that are nil here
	somewhere              // if it computes them all
	already                // before it has any
)

func (x *executor) run(node *plan.Node) *table {
	x.checkCanceled()
	eachSubquery(node, func(call *expr.Expr, _ *plan.Subquery) { x.start(call) })
	t := x.step(node)
	t.columns = node.Columns
	rows := t.count()
	checkSize(rows, len(t.columns))
	if rows <= 1 && t.failure == nil && !plan.Is[plan.Show](node) {
		t.Ordered, t.Promised = true, true
	}
	return t
}

func (x *executor) step(node *plan.Node) *table {
	switch op := node.Op.(type) {
	case plan.Local:
		return x.local(op)
	case plan.Sliced:
		return source(op.Partitions)
	case plan.Range:
		return numbers(op, node.Columns[0])
	case plan.Scan:
		return x.scan(node, nil)
	case plan.Cached:
		return x.cached(op.Cache)
	case plan.Given:
		return unordered(source([][]types.Row{x.given}))
	case plan.Project:
		if plan.Is[plan.Aggregate](node.Input()) {
			x.projection = node
		}
		return x.project(node, x.run(node.Input()))
	case plan.Filter:
		return x.filter(node)
	case plan.Generate:
		return x.generate(node)
	case plan.Expand:
		return x.expand(node)
	case plan.Union:
		return x.union(node)
	case plan.Repartition:
		return x.repartition(node, op)
	case plan.Sort:
		return x.sort(node, op)
	case plan.Limit:
		return x.limit(node, op)
	case plan.Tail:
		return x.tail(node, op)
	case plan.Python:
		return x.python(node, op)
	case plan.PythonRows:
		return x.pythonRows(node, op)
	case plan.Aggregate:
		if udf.In(node.Exprs...) {
			return x.pythonAggregate(node, op)
		}
		return x.aggregate(node, op)
	case plan.Window:
		return x.window(node, op)
	case plan.Join:
		if slices.ContainsFunc(node.Exprs, plan.HasJoinedSubquery) {
			return unordered(x.join(node, op))
		}
		return x.join(node, op)
	case plan.Show:
		return x.show(node, op)
	}
	panic(fmt.Sprintf("no way to run %T", node.Op))
}

func checkSize(rows, columns int) {
	if rows > plan.MaxCells/max(1, columns) {
		panic(fault.Declined("a step of more than %d values", plan.MaxCells))
	}
}

// tick counts a unit of work, and now and then looks whether the client has gone.
func (x *executor) tick() {
	if x.ticks++; x.ticks%1024 == 0 {
		x.checkCanceled()
	}
}

func (x *executor) checkCanceled() {
	if err := x.ctx.Err(); err != nil {
		panic(fault.Canceled{Cause: err})
	}
}

func (x *executor) compiler(columns []*expr.Expr) *expr.Compiler {
	return &expr.Compiler{Layout: plan.LayoutOf(columns), Now: x.now, Subquery: x.compileSubquery}
}

// with returns a table like t that has other rows.
func (t *table) with(partitions [][]types.Row) *table {
	next := *t
	next.Partitions = partitions
	return &next
}

// fail notes an error. Spark reports whichever task fails first, so they must all agree.
func (t *table) fail(err *fault.Error) {
	switch {
	case t.failure == nil:
		t.failure = err
	case t.failure.Condition != err.Condition:
		panic(fault.Declined("rows that fail in different ways"))
	}
}

// stopped returns the output of a step that takes in all of a failed table before it gives a row.
func (t *table) stopped(shuffles bool) *table {
	out := &table{failure: t.failure, reach: max(t.reach, somewhere), origin: t.origin}
	if shuffles {
		out.reach = already
	}
	return out
}

// guard runs a step that works on whole partitions, and turns its error into a failed table.
func guard(step func() *table) (t *table) {
	if err := fault.Try(func() { t = step() }); err != nil {
		return &table{failure: err, reach: somewhere}
	}
	return t
}

func declineFailure() *fault.Decline {
	return fault.Declined("an error in a row that Spark may or may not compute")
}

func declineOrder(what string) *fault.Decline {
	return fault.Declined("%s, where it depends on an order of rows that is not known", what)
}

// allAlike reports whether no order of the rows differs from another.
func allAlike(rows []types.Row) bool {
	return !slices.ContainsFunc(rows, func(row types.Row) bool { return !types.Identical(row, rows[0]) })
}
