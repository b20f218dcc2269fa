package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
)

var clocks = []string{"current_timestamp", "localtimestamp", "current_date", "special_datetime"}

// Varies reports whether a call, apart from its arguments, may give another
// value in another run: it reads the clock, or has drawn its own seed.
func Varies(e *expr.Expr) bool {
	if e.Kind != expr.CallKind {
		return false
	}
	if seed, draws := e.Option.(int64); draws && e.Function.Positional {
		return len(e.Args) == 0 || !e.Args[len(e.Args)-1].IsLiteral(seed)
	}
	return slices.Contains(clocks, e.Function.Name)
}
