package functions

import (
	"math"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The formulas here follow Spark's in the order of every operation, and each
// float64() keeps a product from fusing with a sum, so that the last bit agrees.

func init() {
	declare([]function{
		statistic("var_pop", 1, func(_ *call, s dispersion) any { return orNull(s.m2/s.n, s.n > 0) }),
		statistic("var_samp", 1, func(_ *call, s dispersion) any { return orNull(s.m2/(s.n-1), s.n > 1) }, "variance"),
		statistic("stddev_pop", 1, func(_ *call, s dispersion) any { return orNull(math.Sqrt(s.m2/s.n), s.n > 0) }),
		statistic("stddev_samp", 1, func(_ *call, s dispersion) any { return orNull(math.Sqrt(s.m2/(s.n-1)), s.n > 1) }, "stddev", "std"),
		statistic("skewness", 1, skewness),
		statistic("kurtosis", 1, kurtosis),

		statistic("covar_pop", 2, func(_ *call, s comoments) any { return orNull(s.ab/s.n, s.n > 0) }),
		statistic("covar_samp", 2, func(_ *call, s comoments) any { return orNull(s.ab/(s.n-1), s.n > 1) }),
		statistic("corr", 2, correlation),

		// These take y first and x second.
		{Name: "regr_count", Args: args(numeric, numeric), Rewrite: func(c *call) *expr.Expr { return sibling(c, "count", c.Args...) }},
		{Name: "regr_avgy", Args: args(numeric, numeric), Rewrite: meanOfPairs(0)},
		{Name: "regr_avgx", Args: args(numeric, numeric), Rewrite: meanOfPairs(1)},
		statistic("regr_r2", 2, determination),
		statistic("regr_sxy", 2, func(_ *call, s comoments) any { return orNull(s.ab, s.n > 0) }),
		statistic("regr_sxx", 2, func(_ *call, s regression) any { return orNull(s.x.m2, s.x.n > 0) }),
		statistic("regr_syy", 2, func(_ *call, s regression) any { return orNull(s.y.m2, s.y.n > 0) }),
		statistic("regr_slope", 2, func(_ *call, s regression) any { return orNull(s.xy.ab/s.x.m2, s.x.m2 != 0) }),
		statistic("regr_intercept", 2, func(_ *call, s regression) any {
			return orNull(s.xy.meanB-float64(s.xy.ab/s.x.m2*s.xy.meanA), s.x.m2 != 0)
		}),
	})
}

// statistic declares an aggregate from one or two doubles to a double.
func statistic[S floatState[S]](name string, arity int, result func(*call, S) any, aliases ...string) function {
	return function{Name: name, Aliases: aliases, Args: args([]param{types.Double, types.Double}[:arity]...),
		Result: is(types.Double), Null: always, Aggregate: floatAggregate(result)}
}

// sessionQuotient divides as the operator does, which in ANSI mode fails on zero even inside an aggregate.
func sessionQuotient(c *call, a, b float64) any {
	if b == 0 {
		return failOrNull(c, divideByZero.New("%s divides by zero, because the values do not vary.", Text(c)))
	}
	return a / b
}

// dispersion is a count, a mean, and the sum of squared distances from it.
type dispersion struct{ n, mean, m2 float64 }

// towards returns the gap between two means, and its share for each of n values.
func towards(from, to, n float64) (gap, step float64) {
	if n == 0 {
		return to - from, 0
	}
	return to - from, (to - from) / n
}

func (s dispersion) add(p point) dispersion {
	gap, step := towards(s.mean, p[0], s.n+1)
	return dispersion{s.n + 1, s.mean + step, s.m2 + float64(gap*(gap-step))}
}

func (s dispersion) merge(o dispersion) dispersion {
	gap, step := towards(s.mean, o.mean, s.n+o.n)
	return dispersion{s.n + o.n, s.mean + float64(step*o.n), s.m2 + o.m2 + float64(gap*step*s.n*o.n)}
}

// moments adds the sums of third and fourth powers.
type moments struct {
	dispersion
	m3, m4 float64
}

func (s moments) add(p point) moments {
	next := s.dispersion.add(p)
	gap, step := towards(s.mean, p[0], next.n)
	gap2, step2 := float64(gap*gap), float64(step*step)
	m3 := s.m3 - float64(3*step*next.m2) + float64(gap*(gap2-step2))
	m4 := s.m4 - float64(4*step*m3) - float64(6*step2*next.m2) + float64(gap*(float64(gap*gap2)-float64(step*step2)))
	return moments{next, m3, m4}
}

func (s moments) merge(o moments) moments {
	gap, step := towards(s.mean, o.mean, s.n+o.n)
	m3 := s.m3 + o.m3 + float64(step*step*gap*s.n*o.n*(s.n-o.n)) + float64(3*step*(float64(s.n*o.m2)-float64(o.n*s.m2)))
	m4 := s.m4 + o.m4 + float64(step*step*step*gap*s.n*o.n*(s.n*s.n-s.n*o.n+o.n*o.n)) +
		float64(6*step*step*(float64(s.n*s.n*o.m2)+float64(o.n*o.n*s.m2))) +
		float64(4*step*(float64(s.n*o.m3)-float64(o.n*s.m3)))
	return moments{s.dispersion.merge(o.dispersion), m3, m4}
}

func skewness(c *call, s moments) any {
	if s.m2 == 0 {
		return nil
	}
	return sessionQuotient(c, math.Sqrt(s.n)*s.m3, math.Sqrt(s.m2*s.m2*s.m2))
}

func kurtosis(c *call, s moments) any {
	if s.m2 == 0 {
		return nil
	}
	ratio, ok := sessionQuotient(c, s.n*s.m4, s.m2*s.m2).(float64)
	return orNull(ratio-3, ok)
}

// comoments holds, for pairs (a, b), the sums of products of their distances from their means.
type comoments struct{ n, meanA, meanB, ab, aa, bb float64 }

func (s comoments) add(p point) comoments {
	gapA, stepA := towards(s.meanA, p[0], s.n+1)
	gapB, stepB := towards(s.meanB, p[1], s.n+1)
	meanA, meanB := s.meanA+stepA, s.meanB+stepB
	return comoments{s.n + 1, meanA, meanB,
		s.ab + float64(gapA*(p[1]-meanB)), s.aa + float64(gapA*(p[0]-meanA)), s.bb + float64(gapB*(p[1]-meanB))}
}

func (s comoments) merge(o comoments) comoments {
	gapA, stepA := towards(s.meanA, o.meanA, s.n+o.n)
	gapB, stepB := towards(s.meanB, o.meanB, s.n+o.n)
	return comoments{s.n + o.n, s.meanA + float64(stepA*o.n), s.meanB + float64(stepB*o.n),
		s.ab + o.ab + float64(gapA*stepB*s.n*o.n), s.aa + o.aa + float64(gapA*stepA*s.n*o.n), s.bb + o.bb + float64(gapB*stepB*s.n*o.n)}
}

func correlation(c *call, s comoments) any {
	if s.n < 2 {
		return nil
	}
	return sessionQuotient(c, s.ab, math.Sqrt(s.aa*s.bb))
}

func determination(c *call, s comoments) any {
	switch {
	case s.bb == 0:
		return nil
	case s.aa == 0:
		return 1.0
	}
	r, ok := correlation(c, s).(float64)
	return orNull(r*r, ok)
}

// regression keeps the dispersions apart, because Spark's formula for them rounds unlike that in comoments.
type regression struct {
	xy   comoments
	x, y dispersion
}

func (s regression) add(p point) regression {
	swapped := point{p[1], p[0]}
	return regression{s.xy.add(swapped), s.x.add(swapped), s.y.add(p)}
}

func (s regression) merge(o regression) regression {
	return regression{s.xy.merge(o.xy), s.x.merge(o.x), s.y.merge(o.y)}
}

// meanOfPairs averages one argument over the rows that have both.
func meanOfPairs(i int) func(*call) *expr.Expr {
	return func(c *call) *expr.Expr {
		both := sibling(c, "and", sibling(c, "isnotnull", c.Args[0]), sibling(c, "isnotnull", c.Args[1]))
		return sibling(c, "avg", sibling(c, "if", both, repeatable(c, c.Args[i]), expr.Literal(nil, c.Args[i].Type)))
	}
}
