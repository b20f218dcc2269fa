package functions

import (
	"math"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	floating := oneOf(types.Double, types.Float)
	declare([]function{
		{Name: "and", Args: booleans, Result: is(types.Boolean), Display: infix("AND"), Compile: shortCircuit(false)},
		{Name: "or", Args: booleans, Result: is(types.Boolean), Display: infix("OR"), Compile: shortCircuit(true)},
		{Name: "not", Aliases: []string{"!"}, Args: args(types.Boolean), Result: is(types.Boolean), Display: pattern("(NOT %s)"),
			Eval: unary(func(b bool) bool { return !b })},

		{Name: "isnull", Args: args(anyType), Result: is(types.Boolean), Null: never, Display: pattern("(%s IS NULL)"),
			Compile: eager(func(_ *call, v []any) any { return v[0] == nil })},
		{Name: "isnotnull", Args: args(anyType), Result: is(types.Boolean), Null: never, Display: pattern("(%s IS NOT NULL)"),
			Compile: eager(func(_ *call, v []any) any { return v[0] != nil })},
		{Name: "isnan", Args: args(floating), Result: is(types.Boolean), Null: never,
			Compile: eager(func(_ *call, v []any) any { return isNaN(v[0]) })},
		{Name: "nanvl", Args: all(args(floating, floating), alike), Result: likeArgs, Conditional: true, Compile: compileNaNValue},

		{Name: "when", Args: branches, Null: branchesNullable, Display: displayBranches, Conditional: true, Compile: compileBranches,
			Result: func(c *call) *types.Type { return merged(Outcomes(c)) }},
		{Name: "if", Args: args(anyType, anyType, anyType), Rewrite: rewriteIf,
			Display: pattern("(IF(%s, %s, %s))")},

		{Name: "coalesce", Args: all(args(anyType, repeated(anyType)), alike), Result: likeArgs, Null: allNullable,
			Conditional: true, Compile: compileCoalesce},
		{Name: "nvl", Aliases: []string{"ifnull"}, Args: args(anyType, anyType),
			Rewrite: func(c *call) *expr.Expr { return sibling(c, "coalesce", c.Args...) }},
		{Name: "nvl2", Args: args(anyType, anyType, anyType),
			Rewrite: func(c *call) *expr.Expr {
				return sibling(c, "if", sibling(c, "isnotnull", c.Args[0]), c.Args[1], c.Args[2])
			}},
		{Name: "nullif", Args: args(anyType, anyType), Rewrite: func(c *call) *expr.Expr {
			value := repeatable(c, c.Args[0])
			return sibling(c, "if", sibling(c, "=", value, c.Args[1]), expr.Literal(nil, value.Type), value)
		}},
		{Name: "nullifzero", Args: args(anyType),
			Rewrite: func(c *call) *expr.Expr { return sibling(c, "nullif", c.Args[0], integer(0)) }},
		{Name: "zeroifnull", Args: args(anyType),
			Rewrite: func(c *call) *expr.Expr { return sibling(c, "coalesce", c.Args[0], integer(0)) }},
	})
}

func integer(n int) *expr.Expr { return expr.Literal(int64(n), types.Integer) }

func booleans(c *call) { operands(c, types.Boolean) }

func isNaN(value any) bool {
	x, ok := value.(float64)
	return ok && math.IsNaN(x)
}

// shortCircuit compiles AND, which false decides, or OR, which true does.
func shortCircuit(decisive bool) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		left, right := compiler.Compile(c.Args[0]), compiler.Compile(c.Args[1])
		return func(row types.Row) any {
			a := left(row)
			if a == decisive {
				return a
			}
			b := right(row)
			return orNull(b, a != nil || b == decisive)
		}
	}
}

func compileNaNValue(c *call, compiler *expr.Compiler) expr.Evaluator {
	first, second := compiler.Compile(c.Args[0]), compiler.Compile(c.Args[1])
	return func(row types.Row) any {
		if value := first(row); !isNaN(value) {
			return value
		}
		return second(row)
	}
}

func compileCoalesce(c *call, compiler *expr.Compiler) expr.Evaluator {
	candidates := compiler.All(c.Args)
	return func(row types.Row) any {
		for _, candidate := range candidates {
			if value := candidate(row); value != nil {
				return value
			}
		}
		return nil
	}
}

// IsCondition reports whether the i-th argument of a call of when is a
// condition. They alternate with values, and an odd last one is the ELSE.
func IsCondition(c *expr.Expr, i int) bool { return i%2 == 0 && i+1 < len(c.Args) }

// Outcomes returns the values of a call of when.
func Outcomes(c *expr.Expr) (values []*expr.Expr) {
	for i, arg := range c.Args {
		if !IsCondition(c, i) {
			values = append(values, arg)
		}
	}
	return values
}

func branches(c *call) {
	args(anyType, anyType, repeated(anyType))(c)
	values := Outcomes(c)
	if !unify(c, values) {
		panic(differentTypes(c))
	}
	for i, arg := range c.Args {
		switch {
		case !IsCondition(c, i):
			c.Args[i] = values[i/2]
		case arg.Type != types.Boolean:
			panic(unexpectedType(c, i, types.Boolean))
		}
	}
}

// branchesNullable looks no further than a condition that is literally true.
func branchesNullable(c *call) bool {
	for i := 0; IsCondition(c, i); i += 2 {
		if c.Args[i+1].Nullable {
			return true
		}
		if c.Option == nil && c.Args[i].IsLiteral(true) {
			return false
		}
	}
	return len(c.Args)%2 == 0 || c.Args[len(c.Args)-1].Nullable
}

func rewriteIf(c *call) *expr.Expr {
	branch := slices.Clone(c.Args)
	if branch[0].Type == types.Null {
		branch[0] = Coerce(c.Settings, branch[0], types.Boolean)
	}
	if branch[0].Type != types.Boolean {
		panic(unexpectedType(c, 0, types.Boolean))
	}
	// The option tells it from CASE, whose nullability is cleverer.
	return Bind(&call{Name: "when", Settings: c.Settings, Args: branch, Option: "if"})
}

func displayBranches(c *call) string {
	var text strings.Builder
	text.WriteString("CASE")
	for i, arg := range c.Args {
		switch {
		case IsCondition(c, i):
			text.WriteString(" WHEN ")
		case i%2 == 1:
			text.WriteString(" THEN ")
		default:
			text.WriteString(" ELSE ")
		}
		text.WriteString(Text(arg))
	}
	return text.String() + " END"
}

func compileBranches(c *call, compiler *expr.Compiler) expr.Evaluator {
	parts := compiler.All(c.Args)
	return func(row types.Row) any {
		rest := parts
		for ; len(rest) > 1; rest = rest[2:] {
			if rest[0](row) == true {
				return rest[1](row)
			}
		}
		if len(rest) == 0 {
			return nil
		}
		return rest[0](row)
	}
}
