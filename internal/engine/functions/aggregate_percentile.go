package functions

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	ranked := oneOf(numeric, dayTime, yearMonth)
	exactly := &expr.Aggregate{New: func(c *call) expr.Accumulator { return &percentiles{call: c} }, Buffer: objectBuffer}
	declare([]function{
		{Name: "percentile", Null: always, Aggregate: exactly,
			Args:   all(withLastDefault(types.Long, 1), args(ranked, anyType, integral), checkPercentages),
			Result: func(c *call) *types.Type { return perPercentage(c, doubleOrInterval(c.Args[0].Type)) }},
		{Name: "median", Args: args(ranked), Null: always, Aggregate: exactly,
			Result: func(c *call) *types.Type { return doubleOrInterval(c.Args[0].Type) }},
		{Name: "percentile_approx", Aliases: []string{"approx_percentile"}, Null: always,
			Args: all(withLastDefault(types.Integer, 10_000),
				args(oneOf(numeric, types.Date, types.Timestamp, types.TimestampNTZ, yearMonth, dayTime), anyType, integral),
				checkPercentages, checkAccuracy),
			Result:    func(c *call) *types.Type { return perPercentage(c, c.Args[0].Type) },
			Aggregate: &expr.Aggregate{New: newQuantileSketch, Buffer: objectBuffer, Steady: sketchIsSteady}},
	})
}

func objectBuffer(*call) expr.Buffer { return expr.ObjectBuffer }

// withLastDefault fills in a third argument, without casting one that is given.
func withLastDefault(t *types.Type, value int64) func(*call) {
	return args(anyType, anyType, optionalParam{anyType, expr.Literal(value, t)})
}

// checkPercentages requires that the second argument is a constant fraction, or an array of them.
func checkPercentages(c *call) {
	to := types.Double
	switch t := c.Args[1].Type; {
	case t.Kind == types.ArrayKind && (t.Elem == types.Double || t.Elem.IsNumeric() && !t.ContainsNull):
		to = types.ArrayOf(types.Double, t.ContainsNull)
	case !t.IsNumeric() && t != types.String:
		panic(declineTypes(c))
	}
	c.Args[1] = Coerce(c.Settings, c.Args[1], to)
	requireFoldable(c, 1, "percentage")
	for _, p := range percentagesOf(c) {
		if p < 0 || p > 1 {
			panic(mismatch("VALUE_OUT_OF_RANGE", "A percentage of %s must be from 0 to 1, not %v.", c.Name, p))
		}
	}
}

func percentagesOf(c *call) []float64 {
	if len(c.Args) == 1 {
		return []float64{0.5}
	}
	value := c.Args[1].Fold()
	values, isArray := value.([]any)
	if !isArray {
		values = []any{value}
	}
	fractions := make([]float64, len(values))
	for i, value := range values {
		if value == nil || isNaN(value) {
			panic(fault.Declined("the function %s with a percentage that is NULL or NaN", c.Name))
		}
		fractions[i] = value.(float64)
	}
	return fractions
}

func perPercentage(c *call, t *types.Type) *types.Type {
	if c.Args[1].Type.Kind == types.ArrayKind {
		return types.ArrayOf(t, false)
	}
	return t
}

// quantileResult gives each percentile the call's type, and the shape of its percentages.
func quantileResult(c *call, quantiles []float64) any {
	t := c.Type
	if t.Kind == types.ArrayKind {
		t = t.Elem
	}
	values := make([]any, len(quantiles))
	for i, x := range quantiles {
		switch {
		case t.IsFloating():
			values[i] = x
		case !t.IsDecimal():
			values[i] = doubleToLong(x)
		default:
			// Spark's value has the scale of the double's text until it is stored, and a cast to string can see that.
			d, _ := ParseJavaDecimal(floatText(x, types.Double))
			if values[i] = fitDecimal(d, t, TryCast); values[i] == nil || int(-d.Exponent()) != t.Scale {
				panic(fault.Declined("the function %s on a decimal that a double writes with other digits", c.Name))
			}
		}
	}
	switch {
	case len(values) == 0:
		return nil
	case t == c.Type:
		return values[0]
	}
	return values
}

// zeroSigns notes the zeros that an aggregate meets, since Spark's choice between 0.0 and -0.0 is an accident.
type zeroSigns uint8

func (z *zeroSigns) note(c *call, value any) {
	if value == 0.0 {
		z.include(c, 1<<types.Compare(math.Signbit(value.(float64)), false))
	}
}

func (z *zeroSigns) include(c *call, other zeroSigns) {
	if *z |= other; *z == 0b11 {
		panic(fault.Declined("the function %s on both 0.0 and -0.0", c.Name))
	}
}

// percentiles keeps every value, with how often it counts.
type percentiles struct {
	call   *call
	values []weighted
	total  int64
	zeros  zeroSigns
}

type weighted struct {
	value  any
	weight int64
}

func (p *percentiles) Add(row types.Row) {
	weight := int64(1)
	if len(row) == 3 {
		weight, _ = row[2].(int64)
	}
	if row[0] != nil && weight != 0 {
		p.zeros.note(p.call, row[0])
		p.include(weight, weighted{row[0], weight})
	}
}

func (p *percentiles) Merge(other expr.Accumulator) {
	o := other.(*percentiles)
	p.zeros.include(p.call, o.zeros)
	p.include(o.total, o.values...)
}

func (p *percentiles) include(weight int64, values ...weighted) {
	if weight < 0 || weight > 1<<53-p.total {
		panic(fault.Declined("the function percentile with a negative or vast frequency"))
	}
	p.values, p.total = append(p.values, values...), p.total+weight
}

func (p *percentiles) Held() []any { return make([]any, 4*len(p.values)) }

func (p *percentiles) Result() any {
	if p.total == 0 {
		return nil
	}
	slices.SortFunc(p.values, func(a, b weighted) int { return types.Compare(a.value, b.value) })
	ends := make([]int64, len(p.values)) // how many values there are up to and including each
	for i, entry := range p.values {
		ends[i] = ends[max(i-1, 0)] + entry.weight
	}
	at := func(position float64) any {
		i, _ := slices.BinarySearch(ends, int64(position)+1)
		return p.values[i].value
	}
	quantiles := percentagesOf(p.call)
	for i, fraction := range quantiles {
		position := float64(float64(p.total-1) * fraction)
		below, above := math.Floor(position), math.Ceil(position)
		low, high := at(below), at(above)
		if quantiles[i] = toFloating(low, types.Double); types.Compare(low, high) != 0 {
			quantiles[i] = float64((above-position)*quantiles[i]) + float64((position-below)*toFloating(high, types.Double))
		}
	}
	return quantileResult(p.call, quantiles)
}
