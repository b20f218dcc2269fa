package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// shape is what the two sides' types have in common at one place in a row. It
// puts either side's values in a normal form, in which they can be compared.
type shape struct {
	common *types.Type
	types  [2]*types.Type

	fields    []*shape // of a struct
	places    sides    // of those fields in each side's struct
	key, elem *shape

	tolerance   Tolerance // zero unless it applies to this very type
	mixed       bool      // numbers of different kinds, which meet as decimals
	unrelated   bool      // types that share no value but NULL
	signedZeros bool
}

func (o Options) shapeOf(expected, actual *types.Type, path string, tolerance Tolerance) *shape {
	if own, ok := o.Tolerances[path]; ok {
		tolerance = own
	}
	if slices.Contains(o.Key, path) {
		tolerance, o.Tolerances, o.SignedZeros = Tolerance{}, nil, false
	}
	// A column that has only ever held NULL has no type of its own.
	if expected == types.Null {
		expected = actual
	} else if actual == types.Null {
		actual = expected
	}
	s := &shape{common: expected, types: [2]*types.Type{expected, actual}}
	switch {
	case expected.IsNumeric() && actual.IsNumeric():
		s.tolerance = Tolerance{Absolute: tolerance.Absolute, Relative: tolerance.Relative}
		s.mixed = expected.IsIntegral() != actual.IsIntegral() || expected.IsFloating() != actual.IsFloating()
		s.signedZeros = o.SignedZeros
		if expected == types.Float && actual == types.Double {
			s.common = actual
		}
	case expected.Kind != actual.Kind:
		s.unrelated = true
	case expected.IsTimestamp():
		s.tolerance.Time = tolerance.Time
	case expected.Kind == types.ArrayKind:
		s.elem = o.shapeOf(expected.Elem, actual.Elem, path, tolerance)
		s.common = types.ArrayOf(s.elem.common, true)
	case expected.Kind == types.MapKind:
		s.key, s.elem = o.shapeOf(expected.Key, actual.Key, join(path, mapKey), Tolerance{}), o.shapeOf(expected.Elem, actual.Elem, path, tolerance)
		s.common = types.MapOf(s.key.common, s.elem.common, true)
	case expected.Kind == types.StructKind:
		s.places, _ = o.pairFields(expected, actual, path)
		fields := pick(expected.Fields, s.places[left])
		for i, field := range fields {
			s.fields = append(s.fields, o.shapeOf(field.Type, actual.Fields[s.places[right][i]].Type, join(path, field.Name), tolerance))
			fields[i].Type = s.fields[i].common
		}
		s.common = types.StructOf(fields...)
	}
	return s
}

// columns returns the places of the columns with these names.
func (s *shape) columns(wanted []string) (places []int, err error) {
	for _, name := range wanted {
		named := func(f types.Field) bool { return f.Name == name }
		i := slices.IndexFunc(s.common.Fields, named)
		if i < 0 || slices.ContainsFunc(s.common.Fields[i+1:], named) {
			return nil, fmt.Errorf("the key %q must be one whole column that both sides have and that is not ignored", name)
		}
		places = append(places, i)
	}
	return places, nil
}

// at returns the shape of an array's element or a struct's field.
func (s *shape) at(i int) *shape {
	if s.elem != nil {
		return s.elem
	}
	return s.fields[i]
}

// normal returns one side's value with only the common fields, in the expected
// order, and with the entries of maps sorted. A value of an unrelated type
// becomes a text that names the type.
func (s *shape) normal(value any, side int) any {
	if value != nil && s.unrelated {
		return foreign(Format(value, s.types[side]) + " (" + s.types[side].String() + ")")
	}
	switch v := value.(type) {
	case int64:
		if s.mixed {
			return decimal.NewFromInt(v)
		}
	case float64:
		switch {
		case s.mixed && isFinite(v) && s.types[side] == types.Float:
			return decimal.NewFromFloat32(float32(v))
		case s.mixed && isFinite(v):
			return decimal.NewFromFloat(v)
		case v == 0 && !s.signedZeros:
			return 0.0
		}
	case []any:
		if s.elem == nil {
			v = pick(v, s.places[side])
		} else {
			v = slices.Clone(v)
		}
		for i := range v {
			v[i] = s.at(i).normal(v[i], side)
		}
		return v
	case types.Map:
		keys, values, texts := make([]any, len(v.Keys)), make([]any, len(v.Keys)), make([]string, len(v.Keys))
		for i := range keys {
			keys[i], values[i] = s.key.normal(v.Keys[i], side), s.elem.normal(v.Values[i], side)
			texts[i] = types.ExactKey(keys[i], values[i]) // the value too, as a file may repeat a key
		}
		order := indexes(len(keys))
		slices.SortFunc(order, func(a, b int) int { return strings.Compare(texts[a], texts[b]) })
		return types.Map{Keys: pick(keys, order), Values: pick(values, order)}
	}
	return value
}

// foreign returns the normal form of a value whose type the other side does not
// share. No real map has keys without values, so [Format] can tell it from one.
func foreign(text string) types.Map { return types.Map{Keys: []any{text}} }

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// loose reports whether a tolerance applies to a value.
func (s *shape) loose(value any) bool {
	x, isFloat := value.(float64)
	return s.tolerance != Tolerance{} && value != nil && (!isFloat || isFinite(x))
}

// bounds returns the least and the greatest value that may stand for a loose one.
func (s *shape) bounds(expected any) (low, high any) {
	t := s.tolerance
	slack := func(d types.Decimal) types.Decimal {
		return decimal.NewFromFloat(t.Relative).Mul(d.Abs()).Add(decimal.NewFromFloat(t.Absolute))
	}
	switch e := expected.(type) {
	case float64:
		slack := t.Absolute + float64(t.Relative*math.Abs(e)) // the conversion forbids a fused operation
		return max(e-slack, -math.MaxFloat64), min(e+slack, math.MaxFloat64)
	case types.Decimal:
		slack := slack(e)
		return e.Sub(slack), e.Add(slack)
	}
	e, whole := expected.(int64), t.Time.Microseconds()
	if t.Time == 0 {
		whole = decimal.Min(slack(decimal.NewFromInt(e)), decimal.NewFromInt(math.MaxInt64)).IntPart()
	}
	return max(e, math.MinInt64+whole) - whole, min(e, math.MaxInt64-whole) + whole
}

// mapLoose returns a normal value with each of its loose parts replaced.
func (s *shape) mapLoose(value any, replace func(*shape, any) any) any {
	if s.loose(value) {
		return replace(s, value)
	}
	each := func(values []any) []any {
		mapped := make([]any, len(values))
		for i, part := range values {
			mapped[i] = s.at(i).mapLoose(part, replace)
		}
		return mapped
	}
	switch v := value.(type) {
	case []any:
		return each(v)
	case types.Map:
		return types.Map{Keys: v.Keys, Values: each(v.Values)}
	}
	return value
}

// exactPart returns a key that rows must share if they are to be equal.
func (s *shape) exactPart(row types.Row) string {
	return types.ExactKey(s.mapLoose(row, func(*shape, any) any { return true }))
}

// equal reports whether an actual value may stand for an expected one.
func (s *shape) equal(expected, actual any) bool {
	if s.loose(expected) && s.loose(actual) {
		if types.Compare(expected, actual) == 0 {
			return true
		}
		low, high := s.bounds(expected)
		return types.Compare(low, actual) <= 0 && types.Compare(actual, high) <= 0
	}
	all := func(expected, actual []any) bool {
		same := len(expected) == len(actual)
		for i := 0; same && i < len(expected); i++ {
			same = s.at(i).equal(expected[i], actual[i])
		}
		return same
	}
	switch e := expected.(type) {
	case nil, bool, int64, string:
		return expected == actual
	case []any:
		a, ok := actual.([]any)
		return ok && all(e, a)
	case types.Map:
		a, ok := actual.(types.Map)
		return ok && types.Identical(e.Keys, a.Keys) && all(e.Values, a.Values)
	}
	return types.Identical(expected, actual)
}

// leaves returns the smallest parts in which two rows differ.
func (s *shape) leaves(expected, actual types.Row) (leaves []Leaf) {
	for column, field := range s.common.Fields {
		s.fields[column].differ(expected[column], actual[column], types.QuoteIfNeeded(field.Name), func(leaf Leaf) {
			leaf.Column = column
			leaves = append(leaves, leaf)
		})
	}
	return leaves
}

func (s *shape) differ(expected, actual any, path string, found func(Leaf)) {
	lacking := expected == Absent{} || actual == Absent{}
	switch {
	case !lacking && s.equal(expected, actual):
	case lacking || expected == nil || actual == nil || s.unrelated || !s.common.IsNested():
		found(Leaf{Path: path, Type: s.common, Expected: expected, Actual: actual})
	case s.common.Kind == types.StructKind:
		for i, field := range s.common.Fields {
			s.fields[i].differ(expected.([]any)[i], actual.([]any)[i], join(path, types.QuoteIfNeeded(field.Name)), found)
		}
	case s.common.Kind == types.ArrayKind:
		e, a := expected.([]any), actual.([]any)
		for i := range max(len(e), len(a)) {
			s.elem.differ(orAbsent(e, i), orAbsent(a, i), fmt.Sprintf("%s[%d]", path, i), found)
		}
	default:
		e, a := expected.(types.Map), actual.(types.Map)
		entry := func(key any) string { return path + "[" + Format(key, s.key.common) + "]" }
		for i, j := 0, 0; i < len(e.Keys) || j < len(a.Keys); {
			switch {
			case j == len(a.Keys) || i < len(e.Keys) && types.ExactKey(e.Keys[i]) < types.ExactKey(a.Keys[j]):
				s.elem.differ(e.Values[i], Absent{}, entry(e.Keys[i]), found)
				i++
			case i == len(e.Keys) || !types.Identical(e.Keys[i], a.Keys[j]):
				s.elem.differ(Absent{}, a.Values[j], entry(a.Keys[j]), found)
				j++
			default:
				s.elem.differ(e.Values[i], a.Values[j], entry(e.Keys[i]), found)
				i, j = i+1, j+1
			}
		}
	}
}

func orAbsent(values []any, i int) any {
	if i < len(values) {
		return values[i]
	}
	return Absent{}
}
