package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// A rowStep appends to out what one row becomes.
type rowStep func(out []types.Row, row types.Row) []types.Row

// eachRow runs a step that looks at one row at a time. A row that fails becomes nil.
func (x *executor) eachRow(node *plan.Node, in *table, compile func(*expr.Compiler) rowStep) *table {
	in = x.joinSubqueries(node, in)
	positional := !node.Deterministic()
	if positional && in.failure == nil && in.count() > 0 && !in.exact() {
		panic(declineOrder("a random or numbered column"))
	}
	out := in.with(make([][]types.Row, len(in.Partitions)))
	compiler := x.compiler(in.columns)
	var step rowStep
	for p, rows := range in.Partitions {
		if len(rows) > 0 && (step == nil || positional) {
			compiler.Partition = p
			step = compile(compiler)
		}
		done := make([]types.Row, 0, len(rows))
		for next := 0; next < len(rows); next++ {
			err := fault.Try(func() {
				for ; next < len(rows); next++ {
					if x.tick(); rows[next] == nil {
						done = append(done, nil)
					} else {
						done = step(done, rows[next])
						checkSize(len(done), len(node.Columns))
					}
				}
			})
			if err != nil {
				out.fail(err)
				done = append(done, nil)
			}
		}
		out.Partitions[p] = done
	}
	return out
}

// eager declines a table with failed rows. Spark's generated code puts off a
// projection until a later step needs the value, and that step may drop the row first.
func eager(in *table) *table {
	if in.failure != nil && in.reach == inRows {
		panic(declineFailure())
	}
	return in
}

func (x *executor) project(node *plan.Node, in *table) *table {
	out := x.eachRow(node, in, func(c *expr.Compiler) rowStep {
		compute := c.Row(node.Exprs)
		return func(out []types.Row, row types.Row) []types.Row { return append(out, compute(row)) }
	})
	out.columns, out.spread = node.Columns, in.spread.through(node.Exprs, node.Defines)
	return out
}

func (x *executor) filter(node *plan.Node) *table {
	if joined, others := plan.Split(node.Exprs, plan.HasJoinedSubquery); len(joined) > 0 && len(others) > 0 {
		return x.filter(plan.Where(plan.Where(node.Input(), others...), joined...)) // Spark joins last
	}
	var in *table
	if plan.Is[plan.Scan](node.Input()) {
		in = x.scan(node.Input(), node.Exprs)
	} else {
		in = eager(x.run(node.Input()))
	}
	conditions := inCheckingOrder(node.Exprs)
	return x.eachRow(node, in, func(c *expr.Compiler) rowStep {
		holds := allTrue(c.All(conditions))
		return func(out []types.Row, row types.Row) []types.Row {
			if holds(row) {
				out = append(out, row)
			}
			return out
		}
	})
}

func allTrue(conditions []expr.Evaluator) func(types.Row) bool {
	return func(row types.Row) bool {
		for _, condition := range conditions {
			if condition(row) != true {
				return false
			}
		}
		return true
	}
}

// inCheckingOrder puts a filter's conditions as Spark does: a test that a
// column is not NULL comes just before the first other use of it, or else last.
func inCheckingOrder(conditions []*expr.Expr) []*expr.Expr {
	tests, others := plan.Split(conditions, func(e *expr.Expr) bool {
		return e.Is("isnotnull") && !e.Args[0].Any(func(part *expr.Expr) bool { return part.Kind == expr.CallKind && !part.Function.Strict() })
	})
	var ordered []*expr.Expr
	for _, condition := range others {
		var due []*expr.Expr
		due, tests = plan.Split(tests, func(test *expr.Expr) bool {
			return test.Args[0].Kind == expr.ColumnKind && condition.Any(test.Args[0].Equal)
		})
		ordered = append(append(ordered, due...), condition)
	}
	return append(ordered, tests...)
}

func (x *executor) generate(node *plan.Node) *table {
	generator := node.Exprs[0]
	return x.eachRow(node, eager(x.run(node.Input())), func(c *expr.Compiler) rowStep {
		generate := c.Compile(generator)
		return func(out []types.Row, row types.Row) []types.Row {
			made, _ := generate(row).([]any)
			if len(made) == 0 && generator.Function.Generator == expr.OuterRows {
				made = []any{nil}
			}
			for _, element := range made {
				wide := make(types.Row, len(node.Columns))
				values, _ := element.([]any)
				copy(wide[copy(wide, row):], values)
				out = append(out, wide)
			}
			return out
		}
	})
}

func (x *executor) expand(node *plan.Node) *table {
	out := x.eachRow(node, eager(x.run(node.Input())), func(c *expr.Compiler) rowStep {
		compute := c.Row(node.Exprs)
		return func(out []types.Row, row types.Row) []types.Row {
			return slices.AppendSeq(out, slices.Chunk(compute(row), len(node.Defines)))
		}
	})
	out.spread = spread{}
	return out
}

func (x *executor) union(node *plan.Node) *table {
	inputs := plan.Map(node.Inputs, x.run)
	out := source(nil)
	alike := true
	for _, in := range inputs {
		out.Partitions = append(out.Partitions, in.Partitions...)
		out.Ordered, out.Placed, out.Promised = out.Ordered && in.Ordered, out.Placed && in.Placed, out.Promised && in.Promised
		out.Chosen, out.origin = out.Chosen || in.Chosen, max(out.origin, in.origin)
		if in.failure != nil {
			out.fail(in.failure)
			out.reach = max(out.reach, in.reach)
		}
		// Adaptive execution removes an input whose shuffle is empty, and its partitions with it.
		if in.origin != fresh && in.count() == 0 {
			out.Placed = false
		}
		alike = alike && (in.spread.hashed || in.spread.single) && len(in.Partitions) == len(inputs[0].Partitions)
	}
	if alike {
		// Spark may zip such inputs, partition by partition, and keep their partitioning.
		out.Placed, out.Ordered = false, out.Ordered && len(inputs[0].Partitions) <= 1
	}
	return out
}
