package functions

import (
	"math"
	"slices"
	"strconv"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	indexOfZero    = fault.Condition{Class: fault.Runtime, Name: "INVALID_INDEX_OF_ZERO", SQLState: "22003"}
	badSliceStart  = fault.Condition{Class: fault.Runtime, Name: "INVALID_PARAMETER_VALUE.START", SQLState: "22023"}
	badSliceLength = fault.Condition{Class: fault.Runtime, Name: "INVALID_PARAMETER_VALUE.LENGTH", SQLState: "22023"}

	arrayOfArrays = &class{"an array of arrays", func(t *types.Type) bool { return t.Kind == types.ArrayKind && t.Elem.Kind == types.ArrayKind }, nil}
)

// Building and reshaping arrays.
func init() {
	str, whole := types.String, types.Integer
	declare([]function{
		{Name: "array", Args: all(args(repeated(anyType)), alike), Null: never, Compile: eager(func(_ *call, v []any) any { return v }),
			Result: func(c *call) *types.Type { return types.ArrayOf(likeArgs(c), anyNullable(c.Args)) }},
		{Name: "array_repeat", Args: exact(anyType, whole), Null: nullLikeArg(1), Compile: eager(repeatElement),
			Result: func(c *call) *types.Type { return types.ArrayOf(c.Args[0].Type, c.Args[0].Nullable) }},

		// Outside ANSI mode, the size of NULL is -1.
		{Name: "size", Aliases: []string{"cardinality"}, Args: exact(oneOf(anyArray, anyMap)), Result: is(whole), Compile: eager(collectionSize),
			Null: func(c *call) bool { return c.Settings.ANSI && c.Args[0].Nullable }},
		{Name: "array_size", Args: args(anyArray), Result: is(whole), Eval: collectionSize},

		{Name: "slice", Args: args(anyArray, whole, whole), Result: likeArg(0), Eval: ternary(sliceArray)},
		{Name: "flatten", Args: exact(arrayOfArrays), Result: elementType, Eval: unary(flattenArrays),
			Null: func(c *call) bool { return c.Args[0].Nullable || c.Args[0].Type.ContainsNull }},
		{Name: "arrays_zip", Args: exact(repeated(anyArray)), Result: zippedType, Compile: untilNull(zipArrays)},
		{Name: "array_compact", Args: args(anyArray), Result: func(c *call) *types.Type { return types.ArrayOf(elementType(c), false) },
			Eval: unary(func(elements []any) []any { return slices.DeleteFunc(slices.Clone(elements), isNull) })},
		{Name: "array_join", Args: joinArgs, Result: is(str), Compile: inOrder(joinArray)},
		{Name: "sort_array", Args: sortArgs, Result: likeArg(0), Eval: sortArray},

		{Name: "array_insert", Args: insertArgs, Compile: compileInsert, Null: func(c *call) bool { return anyNullable(c.Args[:2]) },
			Result: func(c *call) *types.Type { return c.Args[0].Type.AsNullable() }},
		{Name: "array_append", Args: pendArgs, Rewrite: func(c *call) *expr.Expr { return sibling(c, "array_insert", c.Args[0], integer(-1), c.Args[1]) }},
		{Name: "array_prepend", Args: pendArgs, Rewrite: func(c *call) *expr.Expr { return sibling(c, "array_insert", c.Args[0], integer(1), c.Args[1]) }},

		{Name: "array_min", Args: all(args(anyArray), orderable), Result: elementType, Null: always, Eval: extremeElement(-1)},
		{Name: "array_max", Args: all(args(anyArray), orderable), Result: elementType, Null: always, Eval: extremeElement(1)},
	})
}

// elementType is the type of the first argument's elements, or of its values if it is a map.
func elementType(c *call) *types.Type { return c.Args[0].Type.Elem }

func collectionSize(c *call, v []any) any {
	switch collection := v[0].(type) {
	case []any:
		return int64(len(collection))
	case types.Map:
		return int64(len(collection.Keys))
	}
	return orNull(int64(-1), !c.Settings.ANSI)
}

func repeatElement(_ *call, v []any) any {
	count, ok := v[1].(int64)
	if !ok {
		return nil
	}
	checkLength(count)
	checkLength(count * valueWeight(v[0]))
	return slices.Repeat(v[:1], int(max(count, 0)))
}

// valueWeight counts the elements and bytes of a value. Repeating one shares it
// here, but not once it is sent or compared.
func valueWeight(value any) int64 {
	weight := int64(1)
	switch v := value.(type) {
	case string:
		weight += int64(len(v))
	case types.Map:
		weight += valueWeight(v.Keys) + valueWeight(v.Values)
	case []any:
		for _, element := range v {
			weight += valueWeight(element)
		}
	}
	return weight
}

// ordinalIndex returns the index of a position that counts from 1, or back from the end.
func ordinalIndex(position int64, length int) (index int, ok bool) {
	switch {
	case position == 0:
		panic(indexOfZero.New("There is no position 0: the first is 1, and the last is -1."))
	case position == math.MinInt32:
		panic(fault.Declined("a position that overflows"))
	case position < 0:
		position += int64(length) + 1
	}
	return int(position - 1), position >= 1 && position <= int64(length)
}

func sliceArray(elements []any, start, length int64) []any {
	switch {
	case start == 0:
		panic(badSliceStart.New("A slice cannot start at 0: the first position is 1, and the last is -1."))
	case length < 0:
		panic(badSliceLength.New("A slice cannot have the negative length %d.", length))
	}
	first, ok := ordinalIndex(start, len(elements))
	switch {
	case !ok:
		return []any{}
	case int64(first)+length > math.MaxInt32:
		panic(fault.Declined("a slice whose end overflows"))
	}
	return slices.Clip(elements[first:min(first+int(length), len(elements))])
}

func flattenArrays(arrays []any) any {
	elements := []any{}
	for _, array := range arrays {
		if array == nil {
			return nil
		}
		checkLength(int64(len(elements) + len(array.([]any))))
		elements = append(elements, array.([]any)...)
	}
	return elements
}

func zippedType(c *call) *types.Type {
	fields := make([]types.Field, len(c.Args))
	for i, arg := range c.Args {
		fields[i] = types.Field{Name: strconv.Itoa(i), Type: arg.Type.Elem, Nullable: true}
		switch {
		case arg.Named, arg.Is(StructField), arg.Is(ArrayFields):
			fields[i].Name = arg.Name
		case arg.Is(MapValue):
			panic(fault.Declined("arrays_zip on a map's value"))
		}
	}
	return types.ArrayOf(types.StructOf(fields...), false)
}

func zipArrays(_ *call, arrays []any) any {
	rows := []any{}
	for i, array := range arrays {
		for j, element := range array.([]any) {
			if j == len(rows) {
				rows = append(rows, make([]any, len(arrays)))
			}
			rows[j].([]any)[i] = element
		}
	}
	return rows
}

func joinArgs(c *call) {
	strs := types.ArrayOf(types.String, true)
	args(anyType, anyType, optional(anyType))(c)
	castWherePossible(c, c.Args[:1], strs)
	exact(strs, types.String, optional(types.String))(c)
}

func joinArray(_ *call, v []any) any {
	var ifNull any
	if len(v) > 2 {
		ifNull = v[2]
	}
	return joinTexts(v[0].([]any), v[1].(string), ifNull)
}

func sortArgs(c *call) {
	all(exact(anyArray, withDefault(types.Boolean, true)), orderable)(c)
	foldedArg(c, 1)
}

func sortArray(c *call, v []any) any {
	elements, ascending := slices.Clone(v[0].([]any)), v[1].(bool)
	if ascending && c.Type.Elem.IsFloating() && !c.Type.ContainsNull {
		declineNegativeZero(c, elements) // generated code sorts such an array as Java does, and eval as SQL does
	}
	slices.SortStableFunc(elements, func(a, b any) int {
		if ascending {
			return types.Compare(a, b)
		}
		return types.Compare(b, a)
	})
	return elements
}

func pendArgs(c *call) {
	args(anyType, anyType)(c)
	requireKind(c, 0, anyArray)
	matchElement(c, 1, tightest(false))
}

func insertArgs(c *call) {
	args(anyType, anyType, anyType)(c)
	if c.Args[0].Type.Kind == types.ArrayKind {
		narrowIndex(c, 1)
	}
	matchElement(c, 2, tightest(false))
}

// narrowIndex requires an index that is an int or narrower.
func narrowIndex(c *call, i int) {
	requireKind(c, i, oneOf(types.Integer, types.Short, types.Byte))
	c.Args[i] = Coerce(c.Settings, c.Args[i], types.Integer)
}

func compileInsert(c *call, compiler *expr.Compiler) expr.Evaluator {
	item := compiler.Compile(c.Args[2])
	var current types.Row
	insert := compiler.Strict(c.WithArgs(c.Args[:2]...), func(v []any) any {
		elements, position, inserted := v[0].([]any), v[1].(int64), item(current)
		checkLength(max(position, -position))
		index, _ := ordinalIndex(position, len(elements)+1)
		switch { // a position beyond either end is reached through NULLs
		case index < 0:
			return slices.Concat([]any{inserted}, make([]any, -index), elements)
		case index > len(elements):
			return slices.Concat(elements, make([]any, index-len(elements)), []any{inserted})
		}
		return slices.Insert(slices.Clone(elements), index, inserted)
	})
	return func(row types.Row) any {
		current = row
		return insert(row)
	}
}

func extremeElement(sign int) func(*call, []any) any {
	return unary(func(elements []any) any { return extremeOf(elements, sign) })
}
