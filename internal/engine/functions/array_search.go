package functions

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Searching arrays, and treating them as sets. These functions widen as they do outside ANSI mode, in either mode.
func init() {
	declare([]function{
		{Name: "array_contains", Args: searchArgs(wider(false, false)), Result: is(types.Boolean), Null: nullIfElementsMayBe,
			Eval: binary(func(elements []any, wanted any) any {
				found := indexOfValue(elements, wanted) >= 0
				return orNull(found, found || !slices.ContainsFunc(elements, isNull))
			})},
		{Name: "array_position", Args: searchArgs(tightest(false)), Result: is(types.Long),
			Eval: binary(func(elements []any, wanted any) int64 { return int64(indexOfValue(elements, wanted) + 1) })},
		{Name: "array_remove", Result: likeArg(0),
			Args: all(args(anyType, anyType), func(c *call) { matchElement(c, 1, tightest(false)) }, orderable),
			Eval: binary(func(elements []any, unwanted any) []any {
				return slices.DeleteFunc(slices.Clone(elements), func(element any) bool { return types.Compare(element, unwanted) == 0 })
			})},

		{Name: "array_distinct", Args: all(exact(anyArray), orderable), Result: likeArg(0),
			Eval: func(_ *call, v []any) any { return distinctElements(v[0].([]any), nil, false) }},
		{Name: "array_union", Args: twoArrays, Result: likeArgs,
			Eval: func(_ *call, v []any) any { return distinctElements(flattenArrays(v).([]any), nil, false) }},
		{Name: "array_except", Args: twoArrays, Result: likeArg(0),
			Eval: func(_ *call, v []any) any { return distinctElements(v[0].([]any), v[1].([]any), false) }},
		{Name: "array_intersect", Args: twoArrays,
			Result: func(c *call) *types.Type {
				return types.ArrayOf(likeArgs(c).Elem, c.Args[0].Type.ContainsNull && c.Args[1].Type.ContainsNull)
			},
			Eval: func(_ *call, v []any) any { return distinctElements(v[0].([]any), v[1].([]any), true) }},
		{Name: "arrays_overlap", Args: twoArrays, Result: is(types.Boolean), Eval: arraysOverlap,
			Null: func(c *call) bool { return nullIfElementsMayBe(c) || c.Args[1].Type.ContainsNull }},
	})
}

func nullIfElementsMayBe(c *call) bool { return anyNullable(c.Args) || c.Args[0].Type.ContainsNull }

func indexOfValue(values []any, wanted any) int {
	return slices.IndexFunc(values, func(value any) bool { return types.Compare(value, wanted) == 0 })
}

func rejectUntypedNull(c *call, i int) {
	if c.Args[i].Type == types.Null {
		panic(mismatch("NULL_TYPE", "Argument %d of %s is a NULL of no type; cast it.", i+1, c.Name))
	}
}

func searchArgs(widen widening) func(*call) {
	return func(c *call) {
		args(anyType, anyType)(c)
		rejectUntypedNull(c, 0)
		if c.Name == "array_contains" || c.Args[0].Type.Kind != types.ArrayKind || elementType(c) == types.Null {
			rejectUntypedNull(c, 1)
		}
		requireKind(c, 0, anyArray)
		if widen(elementType(c), c.Args[1].Type) == nil {
			rejectUntypedNull(c, 1)
		}
		matchElement(c, 1, widen)
		orderable(c)
	}
}

// castPart gives an argument a type that differs from its own in one part: its
// elements, its keys or itself. It declines where the two modes' casts disagree.
func castPart(c *call, i int, part, wanted, whole *types.Type) {
	switch {
	case part.Same(wanted):
	case part != types.Null && part.Has(types.StructKind, types.MapKind), whole != wanted && !whole.ContainsNull && mayCastToNull(part, wanted):
		panic(declineTypes(c))
	default:
		c.Args[i] = Coerce(c.Settings, c.Args[i], whole)
	}
}

// matchElement casts the first argument's elements and the i-th argument to one type.
func matchElement(c *call, i int, widen widening) {
	array, item := c.Args[0].Type, c.Args[i].Type
	if array.Kind != types.ArrayKind || widen(array.Elem, item) == nil {
		panic(mismatch("ARRAY_FUNCTION_DIFF_TYPES", "%s needs an array and a value of its elements' type, not %s and %s.", c.Name, array, item))
	}
	common := widen(array.Elem, item)
	castPart(c, 0, array.Elem, common, types.ArrayOf(common, array.ContainsNull))
	castPart(c, i, item, common, common)
}

func twoArrays(c *call) {
	args(anyType, anyType)(c)
	left, right := c.Args[0].Type, c.Args[1].Type
	if left.Kind != types.ArrayKind || right.Kind != types.ArrayKind || tightest(false)(left.Elem, right.Elem) == nil {
		panic(mismatch("BINARY_ARRAY_DIFF_TYPES", "%s needs two arrays of one type, not %s and %s.", c.Name, left, right))
	}
	common := tightest(false)(left.Elem, right.Elem)
	castPart(c, 0, left.Elem, common, types.ArrayOf(common, left.ContainsNull))
	castPart(c, 1, right.Elem, common, types.ArrayOf(common, right.ContainsNull))
	orderable(c)
}

// declineNegativeZero is for the functions in which -0.0 equals 0.0 on some of Spark's paths only.
func declineNegativeZero(c *call, values []any) {
	for _, value := range values {
		switch v := value.(type) {
		case float64:
			if v == 0 && math.Signbit(v) {
				panic(fault.Declined("the function %s on -0.0", c.Name))
			}
		case []any:
			declineNegativeZero(c, v)
		}
	}
}

// distinctElements returns the first of each value whose being among the others is as asked.
// It turns -0.0 into 0.0.
func distinctElements(elements, others []any, among bool) []any {
	present, seen, kept := map[string]bool{}, map[string]bool{}, []any{}
	for _, other := range others {
		present[types.Key(other)] = true
	}
	for _, element := range elements {
		if key := types.Key(element); !seen[key] && present[key] == among {
			seen[key], kept = true, append(kept, types.Normalize(element))
		}
	}
	return kept
}

func arraysOverlap(_ *call, v []any) any {
	left, right := v[0].([]any), v[1].([]any)
	if slices.ContainsFunc(distinctElements(left, right, true), func(element any) bool { return element != nil }) {
		return true
	}
	return orNull(false, len(left) == 0 || len(right) == 0 || !slices.ContainsFunc(left, isNull) && !slices.ContainsFunc(right, isNull))
}
