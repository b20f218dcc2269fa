package functions

import (
	"math"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/javamath"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	measurable := oneOf(types.Double, yearMonth, dayTime)
	declare([]function{
		{Name: "e", Args: args(), Display: displayUpper, Rewrite: func(*call) *expr.Expr { return expr.Literal(math.E, types.Double) }},
		{Name: "pi", Args: args(), Display: displayUpper, Rewrite: func(*call) *expr.Expr { return expr.Literal(math.Pi, types.Double) }},

		ofDouble("sqrt", math.Sqrt),
		ofDouble("cbrt", javamath.Cbrt),
		ofDouble("exp", javamath.Exp),
		ofDouble("expm1", javamath.Expm1),
		{Name: "power", Aliases: []string{"pow"}, Args: args(types.Double, types.Double), Result: is(types.Double),
			Display: displayUpperUnlessAlias, Eval: binary(javamath.Pow)},
		{Name: "hypot", Args: args(types.Double, types.Double), Result: is(types.Double), Display: displayUpper, Eval: binary(javamath.Hypot)},

		// A logarithm is NULL, not NaN, where it is undefined.
		{Name: "ln", Args: args(types.Double), Result: is(types.Double), Null: always, Eval: unary(definedAbove(0, javamath.Log))},
		ofDouble("log10", definedAbove(0, javamath.Log10)),
		ofDouble("log2", definedAbove(0, func(x float64) float64 { return javamath.Log(x) / math.Ln2 })),
		ofDouble("log1p", definedAbove(-1, javamath.Log1p)),
		{Name: "log", Args: logArgs, Result: is(types.Double), Null: always, Display: displayUpper,
			Eval: binary(func(base, x float64) any {
				if base <= 0 || x <= 0 {
					return nil
				}
				return javamath.Log(x) / javamath.Log(base)
			})},

		ofDouble("sin", surely(javamath.Sin)),
		ofDouble("cos", surely(javamath.Cos)),
		ofDouble("tan", surely(javamath.Tan)),
		ofDouble("csc", reciprocal(surely(javamath.Sin))),
		ofDouble("sec", reciprocal(surely(javamath.Cos))),
		ofDouble("cot", reciprocal(surely(javamath.Tan))),
		ofDouble("asin", javamath.Asin),
		ofDouble("acos", javamath.Acos),
		ofDouble("atan", javamath.Atan),
		{Name: "atan2", Args: args(types.Double, types.Double), Result: is(types.Double), Display: displayUpper,
			Eval: binary(func(y, x float64) float64 { return javamath.Atan2(y+0, x+0) })}, // -0.0 counts as 0.0
		ofDouble("sinh", javamath.Sinh),
		ofDouble("cosh", javamath.Cosh),
		ofDouble("tanh", javamath.Tanh),
		ofDouble("asinh", javamath.Asinh),
		ofDouble("acosh", javamath.Acosh),
		ofDouble("atanh", javamath.Atanh),
		ofDouble("degrees", func(x float64) float64 { return x * (180 / math.Pi) }),
		ofDouble("radians", func(x float64) float64 { return x * (math.Pi / 180) }),

		{Name: "rint", Args: args(types.Double), Result: is(types.Double), Null: always, Eval: unary(math.RoundToEven)},
		{Name: "signum", Aliases: []string{"sign"}, Args: args(measurable), Result: is(types.Double), Null: always,
			Display: displayUpperUnlessAlias, Eval: unary(signum)},
		{Name: "factorial", Args: args(types.Integer), Result: is(types.Long), Null: always, Eval: unary(factorial)},
		{Name: "width_bucket", Args: all(args(measurable, measurable, measurable, types.Long), checkBucketTypes),
			Result: is(types.Long), Null: always, Eval: widthBucket},
	})
}

// ofDouble declares a function from a double to a double.
func ofDouble[R any](name string, f func(float64) R) function {
	return function{Name: name, Args: args(types.Double), Result: is(types.Double), Null: always, Display: displayUpper, Eval: unary(f)}
}

func displayUpper(c *call) string { return shownAs(strings.ToUpper(c.Name))(c) }

func displayUpperUnlessAlias(c *call) string {
	if c.Name == c.Function.Name {
		return displayUpper(c)
	}
	return shownAs(c.Name)(c)
}

func definedAbove(bound float64, f func(float64) float64) func(float64) any {
	return func(x float64) any { return orNull(f(x), x > bound || math.IsNaN(x)) }
}

func logArgs(c *call) {
	if len(c.Args) == 1 {
		c.Args = []*expr.Expr{sibling(c, "e"), c.Args[0]}
	}
	args(types.Double, types.Double)(c)
}

func surely(f func(float64) (y float64, sure bool)) func(float64) float64 {
	return func(x float64) float64 {
		y, sure := f(x)
		if !sure {
			panic(fault.Declined("a sine, cosine or tangent whose last bit depends on the JVM"))
		}
		return y
	}
}

func reciprocal(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return 1 / f(x) }
}

func signum(value any) float64 {
	x := toFloating(value, types.Double)
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func factorial(n int64) any {
	const greatestForLong = 20
	if n < 0 || n > greatestForLong {
		return nil
	}
	product := int64(1)
	for i := range n {
		product *= i + 1
	}
	return product
}

func checkBucketTypes(c *call) {
	if kind := c.Args[0].Type.Kind; c.Args[1].Type.Kind != kind || c.Args[2].Type.Kind != kind {
		panic(differentTypes(c))
	}
}

func widthBucket(_ *call, v []any) any {
	x, start, end := toFloating(v[0], types.Double), toFloating(v[1], types.Double), toFloating(v[2], types.Double)
	buckets := v[3].(int64)
	if start > end {
		x, start, end = -x, -start, -end
	}
	switch {
	case buckets <= 0 || buckets == math.MaxInt64 || math.IsNaN(x) || start == end || !isFinite(start) || !isFinite(end):
		return nil
	case x < start:
		return int64(0)
	case x >= end:
		return buckets + 1
	}
	return doubleToLong(float64(buckets)*(x-start)/(end-start)) + 1
}
