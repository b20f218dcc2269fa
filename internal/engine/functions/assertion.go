package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var userRaised = fault.Condition{Class: fault.Runtime, Name: "USER_RAISED_EXCEPTION", SQLState: "P0001"}

func init() {
	declare([]function{
		{Name: "raise_error", Args: errorMessage, Result: is(types.Null), Null: always, Unfoldable: true,
			Display: pattern("raise_error(" + userRaised.Name + ", map(errorMessage, %s))"),
			Compile: eager(func(c *call, v []any) any { panic(userRaised.New("%s", Format(c.Settings, v[0], types.String))) })},
		{Name: "assert_true", Args: assertionArgs, Rewrite: func(c *call) *expr.Expr {
			return sibling(c, "if", c.Args[0], expr.Literal(nil, types.Null), sibling(c, "raise_error", c.Args[1]))
		}},
		{Name: "typeof", Args: args(anyType), Result: is(types.String), Null: never,
			Rewrite: func(c *call) *expr.Expr {
				if !c.Args[0].Foldable() { // it may hold an aggregate, which shapes the query
					return nil
				}
				return expr.Literal(c.Args[0].Type.String(), types.String)
			},
			Compile: func(c *call, _ *expr.Compiler) expr.Evaluator {
				name := c.Args[0].Type.String()
				return func(types.Row) any { return name }
			}},
	})
}

func errorMessage(c *call) {
	if args(anyType)(c); c.Args[0].Type != types.String {
		panic(declineTypes(c))
	}
}

// assertionArgs fills in the message that Spark does, which shows in the column's name.
func assertionArgs(c *call) {
	if args(anyType, optional(anyType))(c); len(c.Args) == 1 {
		c.Args = append(c.Args, expr.Literal("'"+Text(c.Args[0])+"' is not true!", types.String))
	}
}
