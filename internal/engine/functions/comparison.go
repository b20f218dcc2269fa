package functions

import (
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "=", Aliases: []string{"=="}, Args: equatable, Result: is(types.Boolean), Display: infix("="),
			Eval: compare(func(order int) bool { return order == 0 })},
		{Name: "<", Args: comparableOperands, Result: is(types.Boolean), Display: infix("<"),
			Eval: compare(func(order int) bool { return order < 0 })},
		{Name: "<=", Args: comparableOperands, Result: is(types.Boolean), Display: infix("<="),
			Eval: compare(func(order int) bool { return order <= 0 })},
		{Name: ">", Args: comparableOperands, Result: is(types.Boolean), Display: infix(">"),
			Eval: compare(func(order int) bool { return order > 0 })},
		{Name: ">=", Args: comparableOperands, Result: is(types.Boolean), Display: infix(">="),
			Eval: compare(func(order int) bool { return order >= 0 })},
		{Name: "<=>", Args: equatable, Result: is(types.Boolean), Null: never, Display: infix("<=>"),
			Compile: eager(func(_ *call, v []any) any { return types.Compare(v[0], v[1]) == 0 })},
		{Name: "equal_null", Args: args(anyType, anyType),
			Rewrite: func(c *call) *expr.Expr { return sibling(c, "<=>", c.Args...) }},

		{Name: "in", Args: inList, Result: is(types.Boolean), Compile: compileIn,
			Display: func(c *call) string {
				return "(" + Text(c.Args[0]) + " IN (" + strings.Join(texts(c.Args[1:]), ", ") + "))"
			}},
		{Name: "between", Args: args(anyType, anyType, anyType), Rewrite: func(c *call) *expr.Expr {
			value := repeatable(c, c.Args[0])
			return sibling(c, "and", sibling(c, ">=", value, c.Args[1]), sibling(c, "<=", value, c.Args[2]))
		}},

		{Name: "greatest", Args: rivals, Result: likeArgs, Null: allNullable, Compile: extreme(1)},
		{Name: "least", Args: rivals, Result: likeArgs, Null: allNullable, Compile: extreme(-1)},
	})
}

func compare(holds func(order int) bool) func(*call, []any) any {
	return func(_ *call, v []any) any { return holds(types.Compare(v[0], v[1])) }
}

// repeatable declines an argument that a rewrite would evaluate twice with different results.
func repeatable(c *call, arg *expr.Expr) *expr.Expr {
	const largest = 10_000 // nested rewrites double it each time
	size := 0
	if arg.Any(func(*expr.Expr) bool { size++; return size > largest }) || !arg.Deterministic() {
		panic(fault.Declined("the function %s on a nondeterministic or very long expression", c.Name))
	}
	return arg
}

// equatable also lets a boolean equal a number, outside ANSI mode.
func equatable(c *call) {
	args(anyType, anyType)(c)
	for i, arg := range c.Args {
		if other := c.Args[1-i].Type; !c.Settings.ANSI && arg.Type == types.Boolean && other.IsNumeric() {
			if mayCastToNull(arg.Type, other) {
				panic(declineTypes(c))
			}
			c.Args[i] = Coerce(c.Settings, arg, other)
		}
	}
	comparableOperands(c)
}

func comparableOperands(c *call) {
	args(anyType, anyType)(c)
	for i, arg := range c.Args {
		other := c.Args[1-i]
		switch t := other.Type; {
		case arg.Type.IsIntegral() && t.IsDecimal() && other.Kind == expr.LiteralKind && other.Value != nil && !c.Is("=") && !c.Is("<=>"):
			c.Args[1-i] = wholeBound(c, other.Value.(types.Decimal), (c.Is(">") || c.Is("<=")) == (i == 0))
		case c.Settings.ANSI || arg.Type != types.String:
		case t.IsDecimal() && t.Scale > 0:
			unifyTo(c, c.Args, types.Double)
		case t.IsAtomic() && !t.IsInterval():
			unifyTo(c, c.Args, t)
		}
	}
	operands(c, anyType)
	if left, right := c.Args[0].Type, c.Args[1].Type; left.IsDecimal() {
		unifyTo(c, c.Args, widerDecimal(left, right))
	}
	orderable(c)
}

// wholeBound returns the bigint that Spark puts for a decimal literal against which a whole number is ordered.
func wholeBound(c *call, bound types.Decimal, down bool) *expr.Expr {
	if bound.Abs().Cmp(decimal.NewFromInt(math.MaxInt64)) > 0 {
		panic(declineTypes(c)) // Spark makes the comparison a constant
	}
	if down {
		return expr.Literal(bound.Floor().IntPart(), types.Long)
	}
	return expr.Literal(bound.Ceil().IntPart(), types.Long)
}

func inList(c *call) {
	args(anyType, repeated(anyType))(c)
	common := CommonType(c.Settings.ANSI, typesOf(c.Args)...)
	switch {
	case common == nil && !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return !arg.Type.SameShape(c.Args[0].Type) }):
		orderable(c) // structs compare by position, whatever their fields are called
		return
	case len(c.Args) == 1 && !c.Settings.ANSI, common == nil && c.Args[0].Type.IsNested():
		panic(declineTypes(c))
	case common == nil:
		panic(differentTypes(c))
	}
	unifyTo(c, c.Args, common)
	orderable(c)
}

func compileIn(c *call, compiler *expr.Compiler) expr.Evaluator {
	if len(c.Args) == 1 {
		return func(types.Row) any { return false }
	}
	// Literals go in a set, so that a long list costs no more for each row.
	constants, hasNull := map[string]bool{}, false
	var computed []expr.Evaluator
	for _, item := range c.Args[1:] {
		if item.Kind != expr.LiteralKind || len(computed) > 0 {
			computed = append(computed, compiler.Compile(item))
			continue
		}
		constants[types.Key(item.Value)], hasNull = true, hasNull || item.Value == nil
	}
	subject := compiler.Compile(c.Args[0])
	return func(row types.Row) any {
		value, unknown := subject(row), hasNull
		if value == nil {
			return nil
		}
		if constants[types.Key(value)] {
			return true
		}
		for _, item := range computed {
			candidate := item(row)
			if unknown = unknown || candidate == nil; types.Compare(value, candidate) == 0 {
				return true
			}
		}
		return orNull(false, !unknown)
	}
}

func rivals(c *call) {
	args(anyType, anyType, repeated(anyType))(c)
	if !unifyTo(c, c.Args, CommonTypeWithoutStrings(c.Settings.ANSI, typesOf(c.Args)...)) {
		panic(differentTypes(c))
	}
	orderable(c)
}

func extreme(sign int) func(*call, *expr.Compiler) expr.Evaluator {
	return eager(func(_ *call, values []any) any { return extremeOf(values, sign) })
}

// extremeOf returns the first of the greatest values or, for a negative sign, of the least. It skips NULLs.
func extremeOf(values []any, sign int) (best any) {
	for _, value := range values {
		if value != nil && (best == nil || types.Compare(value, best)*sign > 0) {
			best = value
		}
	}
	return best
}
