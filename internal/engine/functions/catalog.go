package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "current_schema", Aliases: []string{"current_database"}, Args: args(), Result: is(types.String), Display: pattern("current_schema()"),
			Unfoldable: true, Compile: func(c *call, _ *expr.Compiler) expr.Evaluator {
				return func(types.Row) any { return c.Settings.Database }
			}},
	})
}
