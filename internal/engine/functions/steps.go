package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The internal functions with which the analyzer builds DataFrame steps.
const (
	// PivotCell aggregates the value, if any, of the one row whose second argument is true.
	PivotCell = "pivot cell"
	// EnoughValues reports whether at least its first argument of the others are neither NULL nor NaN.
	EnoughValues = "enough values"
)

func init() {
	declare([]function{
		{Name: PivotCell, Internal: true, Args: exact(anyType, types.Boolean), Result: likeArg(0), Null: always,
			Aggregate: &expr.Aggregate{New: func(*call) expr.Accumulator { return new(pivotCell) }}},
		{Name: EnoughValues, Internal: true, Args: exact(types.Integer, repeated(anyType)), Result: is(types.Boolean), Null: never,
			Compile: compileEnoughValues},
	})
}

type pivotCell struct{ value any }

func (p *pivotCell) Add(args types.Row) {
	if args[1] == true {
		p.value = args[0]
	}
}

func (p *pivotCell) Merge(other expr.Accumulator) {
	p.Add(types.Row{other.Result(), other.Result() != nil})
}

func (p *pivotCell) Result() any { return p.value }

func compileEnoughValues(c *call, compiler *expr.Compiler) expr.Evaluator {
	values := compiler.All(c.Args[1:])
	return func(row types.Row) any {
		missing := c.Args[0].Value.(int64)
		for _, evaluate := range values {
			if missing <= 0 {
				break
			}
			if value := evaluate(row); value != nil && !isNaN(value) {
				missing--
			}
		}
		return missing <= 0
	}
}
