package expr

import (
	"fmt"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Evaluator computes an expression over a row. It may hold state, so it serves
// one partition, on one goroutine.
type Evaluator func(row types.Row) any

// Compiler turns expressions into evaluators.
type Compiler struct {
	Layout    map[ID]int // where each column is in a row
	Partition int        // the index of the partition
	Now       time.Time  // when the query started
	// Subquery compiles a call whose value comes from a plan. Only the executor can.
	Subquery func(call *Expr, c *Compiler) Evaluator

	variables map[ID]*any
}

// Compile returns the evaluator of e.
func (c *Compiler) Compile(e *Expr) Evaluator {
	switch {
	case e.Kind == LiteralKind:
		return func(types.Row) any { return e.Value }
	case e.Kind == VariableKind:
		cell := c.variables[e.ID]
		return func(types.Row) any { return *cell }
	case e.Kind == ColumnKind:
		if index, ok := c.Layout[e.ID]; ok {
			return func(row types.Row) any { return row[index] }
		}
	case e.Kind == CallKind && e.Function.Compile != nil:
		return e.Function.Compile(e, c)
	case e.Kind == CallKind && e.Function.Eval != nil:
		return c.Strict(e, func(args []any) any { return e.Function.Eval(e, args) })
	}
	panic(fmt.Sprintf("%q cannot be evaluated here", e.Name))
}

// All returns the evaluator of each expression.
func (c *Compiler) All(expressions []*Expr) []Evaluator {
	evaluators := make([]Evaluator, len(expressions))
	for i, e := range expressions {
		evaluators[i] = c.Compile(e)
	}
	return evaluators
}

// Row returns a function that evaluates all the expressions into a new row.
func (c *Compiler) Row(expressions []*Expr) func(types.Row) types.Row {
	evaluators := c.All(expressions)
	return func(row types.Row) types.Row {
		values := make(types.Row, len(evaluators))
		for i, evaluate := range evaluators {
			values[i] = evaluate(row)
		}
		return values
	}
}

// Strict returns an evaluator that treats f as [Function.Eval] is treated.
func (c *Compiler) Strict(call *Expr, f func(args []any) any) Evaluator {
	evaluators, args := c.All(call.Args), make([]any, len(call.Args))
	return func(row types.Row) any {
		for i, evaluate := range evaluators {
			if args[i] = evaluate(row); args[i] == nil {
				return nil
			}
		}
		return f(args)
	}
}

// Lambda compiles a lambda. Values beyond its variables are ignored.
func (c *Compiler) Lambda(lambda *Expr) func(row types.Row, values ...any) any {
	if c.variables == nil {
		c.variables = map[ID]*any{}
	}
	cells := make([]any, len(lambda.Args)-1)
	for i, variable := range lambda.Args[1:] {
		c.variables[variable.ID] = &cells[i]
	}
	body := c.Compile(lambda.Args[0])
	return func(row types.Row, values ...any) any {
		copy(cells, values)
		return body(row)
	}
}

// Fold evaluates a foldable expression.
func (e *Expr) Fold() any { return (&Compiler{Now: time.Now()}).Compile(e)(nil) }
