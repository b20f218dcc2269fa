package functions

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var nullComparison = fault.Condition{Class: fault.General, Name: "COMPARATOR_RETURNS_NULL", SQLState: "22004"}

func init() {
	eitherNullable := func(c *call) bool { return anyNullable(c.Args[:2]) }
	declare([]function{
		{Name: "transform", Args: overElements(true), Result: arrayOfOutcomes, Null: nullLikeArg(0), Compile: higherOrder(transformArray)},
		{Name: "filter", Args: all(overElements(true), predicateLambda), Result: likeArg(0), Null: nullLikeArg(0), Compile: higherOrder(filterArray)},
		{Name: "exists", Args: all(overElements(false), predicateLambda), Result: is(types.Boolean), Compile: higherOrder(quantify(true))},
		{Name: "forall", Args: all(overElements(false), predicateLambda), Result: is(types.Boolean), Compile: higherOrder(quantify(false))},
		{Name: "zip_with", Args: zipArgs, Result: arrayOfOutcomes, Null: eitherNullable, Compile: higherOrder(zipWith)},
		{Name: "aggregate", Aliases: []string{"reduce"}, Args: foldArgs, Result: likeArg(3), Compile: compileFold,
			Null: func(c *call) bool { return c.Args[0].Nullable || c.Args[3].Nullable }},
		{Name: "array_sort", Args: comparatorArgs, Result: likeArg(0), Null: nullLikeArg(0), Compile: higherOrder(sortWith)},

		{Name: "transform_keys", Args: overEntries, Null: nullLikeArg(0),
			Result: func(c *call) *types.Type {
				return checkedMapOf(c.Args[1].Type, elementType(c), c.Args[0].Type.ContainsNull)
			},
			Compile: higherOrder(func(c *call, v []any, f applied) any {
				return mapFromArrays(c, eachEntry(v[0].(types.Map), f), v[0].(types.Map).Values)
			})},
		{Name: "transform_values", Args: overEntries, Null: nullLikeArg(0),
			Result: func(c *call) *types.Type { return types.MapOf(c.Args[0].Type.Key, c.Args[1].Type, c.Args[1].Nullable) },
			Compile: higherOrder(func(_ *call, v []any, f applied) any {
				return types.Map{Keys: v[0].(types.Map).Keys, Values: eachEntry(v[0].(types.Map), f)}
			})},
		{Name: "map_filter", Args: all(overEntries, predicateLambda), Result: likeArg(0), Null: nullLikeArg(0), Compile: higherOrder(filterMap)},
		{Name: "map_zip_with", Args: mapZipArgs, Null: eitherNullable, Compile: higherOrder(zipMaps),
			Result: func(c *call) *types.Type {
				return types.MapOf(c.Args[2].Args[1].Type, c.Args[2].Type, c.Args[2].Nullable)
			}},
	})
}

// applied is a lambda within one row.
type applied func(values ...any) any

// higherOrder compiles a function whose last argument is a lambda, and which is NULL if any other is.
func higherOrder(f func(c *call, v []any, lambda applied) any) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		last := len(c.Args) - 1
		var current types.Row
		body := compiler.Lambda(c.Args[last])
		lambda := func(values ...any) any { return body(current, values...) }
		evaluate := compiler.Strict(c.WithArgs(c.Args[:last]...), func(v []any) any { return f(c, v, lambda) })
		return func(row types.Row) any {
			current = row
			return evaluate(row)
		}
	}
}

// beforeLambdas checks the arguments that precede a count of lambdas.
func beforeLambdas(c *call, lambdas int, params ...param) {
	if len(c.Args) != len(params)+lambdas {
		panic(declineArity(c))
	}
	for i, p := range params {
		if c.Args[i].Open != nil || c.Args[i].Type == types.Null && p != anyType {
			panic(fault.Declined("the function %s on a lambda or an untyped NULL", c.Name))
		}
		requireKind(c, i, p)
	}
}

func elementVariable(c *call) types.Field {
	return types.Field{Type: elementType(c), Nullable: c.Args[0].Type.ContainsNull}
}

func nullableVariable(t *types.Type) types.Field { return types.Field{Type: t, Nullable: true} }

func overElements(withIndex bool) func(*call) {
	return func(c *call) {
		if beforeLambdas(c, 1, anyArray); withIndex {
			bindLambda(c, 1, 1, elementVariable(c), types.Field{Type: types.Integer})
		} else {
			bindLambda(c, 1, 1, elementVariable(c))
		}
	}
}

func overEntries(c *call) {
	beforeLambdas(c, 1, anyMap)
	bindLambda(c, 1, 2, entryFields(c.Args[0].Type)...)
}

func predicateLambda(c *call) {
	if c.Args[1].Type == types.Null {
		panic(declineTypes(c))
	}
	requireKind(c, 1, types.Boolean)
}

// suppliedLambda is a lambda that Spark fills in.
func suppliedLambda(arity int, body func(variables []*expr.Expr) *expr.Expr) *expr.Expr {
	return &expr.Expr{Kind: expr.LambdaKind, Open: &expr.OpenLambda{Arity: arity, Body: body}}
}

func arrayOfOutcomes(c *call) *types.Type {
	lambda := c.Args[len(c.Args)-1]
	return types.ArrayOf(lambda.Type, lambda.Nullable)
}

func transformArray(_ *call, v []any, f applied) any {
	outcomes, weight := make([]any, len(v[0].([]any))), int64(0)
	for i, element := range v[0].([]any) {
		outcomes[i] = f(element, int64(i))
		weight += valueWeight(outcomes[i])
		checkLength(weight)
	}
	return outcomes
}

func filterArray(_ *call, v []any, f applied) any {
	kept := []any{}
	for i, element := range v[0].([]any) {
		if f(element, int64(i)) == true {
			kept = append(kept, element)
		}
	}
	return kept
}

// quantify is exists, which true decides, or forall, which false does.
func quantify(decisive bool) func(*call, []any, applied) any {
	return func(_ *call, v []any, f applied) any {
		known := true
		for _, element := range v[0].([]any) {
			outcome := f(element)
			if outcome == decisive {
				return decisive
			}
			known = known && outcome != nil
		}
		return orNull(!decisive, known)
	}
}

func zipArgs(c *call) {
	beforeLambdas(c, 1, anyArray, anyArray)
	bindLambda(c, 2, 2, nullableVariable(elementType(c)), nullableVariable(c.Args[1].Type.Elem))
}

func zipWith(c *call, v []any, f applied) any {
	return transformArray(c, []any{zipArrays(c, v)}, func(pair ...any) any { return f(pair[0].([]any)...) })
}

func foldArgs(c *call) {
	if len(c.Args) == 3 {
		c.Args = append(c.Args, suppliedLambda(1, func(variables []*expr.Expr) *expr.Expr { return variables[0] }))
	}
	beforeLambdas(c, 2, anyArray, anyType)
	state := nullableVariable(c.Args[1].Type)
	merge := bindLambda(c, 2, 2, state, elementVariable(c))
	bindLambda(c, 3, 1, state)
	switch {
	case merge.Type.SameShape(state.Type):
	case merge.Type == types.Null:
		panic(declineTypes(c))
	default:
		panic(unexpectedType(c, 2, state.Type))
	}
}

func compileFold(c *call, compiler *expr.Compiler) expr.Evaluator {
	array, zero := compiler.Compile(c.Args[0]), compiler.Compile(c.Args[1])
	merge, finish := compiler.Lambda(c.Args[2]), compiler.Lambda(c.Args[3])
	trusted := c.Args[1].Type.Equal(c.Args[2].Type)
	return func(row types.Row) any {
		elements, ok := array(row).([]any)
		if !ok {
			return nil
		}
		state := zero(row)
		for _, element := range elements {
			if state = merge(row, state, element); !trusted && breaksNullFlags(state, c.Args[1].Type) {
				panic(fault.Declined("a NULL inside the state of %s where its first value allows none", c.Name))
			}
		}
		return finish(row, state)
	}
}

// breaksNullFlags reports whether a value holds a NULL where its type says that there is none.
func breaksNullFlags(value any, t *types.Type) bool {
	if m, ok := value.(types.Map); ok {
		return breaksNullFlags(m.Keys, types.ArrayOf(t.Key, false)) || breaksNullFlags(m.Values, t)
	}
	parts, _ := value.([]any)
	for i, part := range parts {
		nullable := t.ContainsNull || t.Kind == types.StructKind && t.Fields[i].Nullable
		if part == nil && !nullable || breaksNullFlags(part, t.At(i)) {
			return true
		}
	}
	return false
}

func comparatorArgs(c *call) {
	if len(c.Args) == 1 {
		c.Option = "natural"
		c.Args = append(c.Args, suppliedLambda(2, func([]*expr.Expr) *expr.Expr {
			CheckOrderable(elementType(c), c.Name)
			return integer(0).Shown(naturalOrderText) // never called
		}))
	}
	beforeLambdas(c, 1, anyArray)
	if t := bindLambda(c, 1, 2, elementVariable(c), elementVariable(c)).Type; t != types.Integer {
		panic(mismatch("UNEXPECTED_RETURN_TYPE", "The comparator of array_sort must give an int, not %s.", t))
	}
}

func naturalOrderText() string {
	const text = "(IF(((x IS NULL) AND (x IS NULL)), 0, (IF((x IS NULL), 1, (IF((x IS NULL), -1, (IF((x < x), -1, (IF((x > x), 1, 0))))))))))"
	return strings.ReplaceAll(text, "x", "namedlambdavariable()")
}

func sortWith(c *call, v []any, f applied) any {
	elements := slices.Clone(v[0].([]any))
	order := func(a, b any) int {
		outcome, ok := f(a, b).(int64)
		switch {
		case !ok && a == nil:
			panic(fault.Declined("a comparator that gives NULL for NULL")) // Spark fails while it words its error
		case !ok:
			panic(nullComparison.New("The comparator of array_sort gave NULL for %v and %v.", a, b))
		}
		return cmp.Compare(outcome, 0)
	}
	switch {
	case c.Option != nil:
		slices.SortStableFunc(elements, func(a, b any) int {
			return cmp.Or(types.Compare(a == nil, b == nil), types.Compare(a, b)) // NULLs go last
		})
	case elementType(c) == types.Null:
	case len(elements) < shortestMergedRun:
		insertionSort(elements, order)
	default:
		sortConsistently(elements, order)
	}
	return elements
}

const (
	shortestMergedRun = 32   // below this, Java's sort is one insertion sort
	longestCheckedRun = 1000 // checking a comparator takes every pair
)

// insertionSort makes the comparisons that Java makes, which matters when a
// comparator never gives 0, as many do not.
func insertionSort(elements []any, order func(a, b any) int) {
	if len(elements) < 2 {
		return
	}
	descending, sorted := order(elements[1], elements[0]) < 0, 2
	for sorted < len(elements) && order(elements[sorted], elements[sorted-1]) < 0 == descending {
		sorted++
	}
	if descending {
		slices.Reverse(elements[:sorted])
	}
	for ; sorted < len(elements); sorted++ {
		next := elements[sorted]
		at := sort.Search(sorted, func(i int) bool { return order(next, elements[i]) < 0 })
		copy(elements[at+1:], elements[at:sorted])
		elements[at] = next
	}
}

// sortConsistently declines unless the comparator is an order, under which all stable sorts agree.
func sortConsistently(elements []any, order func(a, b any) int) {
	consistent := len(elements) <= longestCheckedRun
	raised := fault.Try(func() {
		slices.SortStableFunc(elements, order)
		tiesFrom := 0
		for j := 1; j < len(elements) && consistent; j++ {
			if order(elements[j-1], elements[j]) != 0 {
				tiesFrom = j
			}
			for i := range j {
				expected := min(max(i-tiesFrom, -1), 0)
				consistent = consistent && order(elements[i], elements[j]) == expected && order(elements[j], elements[i]) == -expected
			}
		}
	})
	if raised != nil || !consistent {
		panic(fault.Declined("array_sort of a long array, by a comparator that may not be an order"))
	}
}

func eachEntry(m types.Map, f applied) []any {
	return zipWith(nil, []any{m.Keys, m.Values}, f).([]any)
}

func filterMap(_ *call, v []any, f applied) any {
	var kept types.Map
	m := v[0].(types.Map)
	for i, key := range m.Keys {
		if f(key, m.Values[i]) == true {
			kept.Keys, kept.Values = append(kept.Keys, key), append(kept.Values, m.Values[i])
		}
	}
	return kept
}

func mapZipArgs(c *call) {
	beforeLambdas(c, 1, anyMap, anyMap)
	left, right := c.Args[0].Type, c.Args[1].Type
	key := wider(c.Settings.ANSI, true)(left.Key, right.Key)
	if key == nil || mayCastToNull(left.Key, key) || mayCastToNull(right.Key, key) {
		panic(mismatch("MAP_ZIP_WITH_DIFF_TYPES", "The keys of map_zip_with's maps have no common type: %s and %s.", left.Key, right.Key))
	}
	CheckOrderable(key, c.Name)
	castPart(c, 0, left.Key, key, types.MapOf(key, left.Elem, left.ContainsNull))
	castPart(c, 1, right.Key, key, types.MapOf(key, right.Elem, right.ContainsNull))
	bindLambda(c, 2, 3, types.Field{Type: key}, nullableVariable(left.Elem), nullableVariable(right.Elem))
}

func zipMaps(c *call, v []any, f applied) any {
	left, right := v[0].(types.Map), v[1].(types.Map)
	byKey := func(m types.Map) map[string]any {
		values := make(map[string]any, len(m.Keys))
		for i, key := range slices.Backward(m.Keys) {
			values[types.Key(key)] = m.Values[i]
		}
		return values
	}
	declineNegativeZero(c, []any{left.Keys, right.Keys})
	keys, lefts, rights := distinctElements(slices.Concat(left.Keys, right.Keys), nil, false), byKey(left), byKey(right)
	return types.Map{Keys: keys, Values: transformArray(c, []any{keys}, func(key ...any) any {
		id := types.Key(key[0])
		return f(key[0], lefts[id], rights[id])
	}).([]any)}
}
