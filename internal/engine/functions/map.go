package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	nullMapKey      = fault.Condition{Class: fault.Runtime, Name: "NULL_MAP_KEY", SQLState: "2200E"}
	duplicateMapKey = fault.Condition{Class: fault.Runtime, Name: "DUPLICATED_MAP_KEY", SQLState: "23505"}
	unevenMap       = fault.Condition{Class: fault.Runtime, Name: "_LEGACY_ERROR_TEMP_2128"}

	arrayOfPairs = &class{"an array of structs of two fields",
		func(t *types.Type) bool { return t.Kind == types.ArrayKind && len(t.Elem.Fields) == 2 }, nil}
)

func init() {
	str := types.String
	declare([]function{
		{Name: "map", Args: mapArgs, Null: never, Compile: compileMap, Result: func(c *call) *types.Type {
			values := everyOther(c.Args, 1)
			return checkedMapOf(merged(everyOther(c.Args, 0)), merged(values), anyNullable(values))
		}},
		{Name: "map_from_arrays", Args: exact(anyArray, anyArray),
			Result: func(c *call) *types.Type {
				return checkedMapOf(elementType(c), c.Args[1].Type.Elem, c.Args[1].Type.ContainsNull)
			},
			Eval: func(c *call, v []any) any { return mapFromArrays(c, v[0].([]any), v[1].([]any)) }},
		{Name: "map_from_entries", Args: exact(arrayOfPairs), Null: nullIfElementsMayBe, Eval: mapFromEntries,
			Result: func(c *call) *types.Type {
				pair := elementType(c).Fields
				return checkedMapOf(pair[0].Type, pair[1].Type, pair[1].Nullable)
			}},
		{Name: "map_concat", Args: mapConcatArgs, Compile: untilNull(concatMaps), Result: func(c *call) *types.Type {
			if len(c.Args) == 0 {
				return types.MapOf(str, str, true)
			}
			return likeArgs(c)
		}},
		{Name: "str_to_map", Args: exact(str, withDefault(str, ","), withDefault(str, ":")), Result: is(types.MapOf(str, str, true)), Eval: textToMap},

		{Name: "map_keys", Args: exact(anyMap), Result: func(c *call) *types.Type { return types.ArrayOf(c.Args[0].Type.Key, true) },
			Eval: unary(func(m types.Map) []any { return m.Keys })},
		{Name: "map_values", Args: exact(anyMap), Result: func(c *call) *types.Type { return types.ArrayOf(elementType(c), true) },
			Eval: unary(func(m types.Map) []any { return m.Values })},
		{Name: "map_entries", Args: exact(anyMap), Eval: unary(mapEntries),
			Result: func(c *call) *types.Type { return types.ArrayOf(types.StructOf(entryFields(c.Args[0].Type)...), false) }},
		{Name: "map_contains_key", Result: is(types.Boolean), Null: always,
			Args: all(args(anyType, anyType), func(c *call) { rejectUntypedNull(c, 1); matchKey(c, wider(false, false)) }),
			Eval: binary(func(m types.Map, key any) bool { return indexOfValue(m.Keys, key) >= 0 })},
	})
}

func entryFields(t *types.Type) []types.Field {
	return []types.Field{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Elem, Nullable: t.ContainsNull}}
}

func mapEntries(m types.Map) any { return zipArrays(nil, []any{m.Keys, m.Values}) }

func checkedMapOf(key, value *types.Type, containsNull bool) *types.Type {
	if key.Has(types.MapKind) {
		panic(mismatch("INVALID_MAP_KEY_TYPE", "A map's keys cannot hold a map, as %s does.", key))
	}
	return types.MapOf(key, value, containsNull)
}

func everyOther(args []*expr.Expr, first int) (some []*expr.Expr) {
	for i := first; i < len(args); i += 2 {
		some = append(some, args[i])
	}
	return some
}

func mapArgs(c *call) {
	if args(repeated(anyType))(c); len(c.Args)%2 != 0 {
		panic(declineArity(c))
	}
	for first, subclass := range []string{"CREATE_MAP_KEY_DIFF_TYPES", "CREATE_MAP_VALUE_DIFF_TYPES"} {
		some := everyOther(c.Args, first)
		if !unify(c, some) {
			panic(mismatch(subclass, "The %s of a map have no common type: %v.", []string{"keys", "values"}[first], typesOf(some)))
		}
		for i, arg := range some {
			c.Args[first+2*i] = arg
		}
	}
}

// matchKey casts the first argument's keys and the second argument to one type.
func matchKey(c *call, widen widening) {
	m, key := c.Args[0].Type, c.Args[1].Type
	if m.Kind != types.MapKind || widen(m.Key, key) == nil {
		panic(mismatch("MAP_FUNCTION_DIFF_TYPES", "%s needs a map and a value of its keys' type, not %s and %s.", c.Name, m, key))
	}
	common := widen(m.Key, key)
	if mayCastToNull(m.Key, common) || !common.IsOrderable() {
		panic(declineTypes(c))
	}
	castPart(c, 0, m.Key, common, types.MapOf(common, m.Elem, m.ContainsNull))
	castPart(c, 1, key, common, common)
}

// mapBuilder applies Spark's rules on keys.
type mapBuilder struct {
	types.Map
	call    *call
	indexes map[string]int
}

func newMapBuilder(c *call) *mapBuilder {
	return &mapBuilder{call: c, indexes: map[string]int{}}
}

func (b *mapBuilder) put(key, value any) {
	if key == nil {
		panic(nullMapKey.New("A map's key cannot be NULL."))
	}
	declineNegativeZero(b.call, []any{key})
	id := types.Key(key)
	switch i, seen := b.indexes[id]; {
	case !seen:
		b.indexes[id], b.Keys, b.Values = len(b.Keys), append(b.Keys, key), append(b.Values, value)
	case b.call.Settings.LastKeyWins:
		b.Values[i] = value
	default:
		panic(duplicateMapKey.New("A map has the key %v twice. To keep the last value, set spark.sql.mapKeyDedupPolicy to LAST_WIN.", key))
	}
}

func (b *mapBuilder) putAll(keys, values []any) {
	for i, key := range keys {
		b.put(key, values[i])
	}
}

func compileMap(c *call, compiler *expr.Compiler) expr.Evaluator {
	parts := compiler.Row(c.Args)
	return func(row types.Row) any {
		b := newMapBuilder(c)
		for pair := range slices.Chunk(parts(row), 2) {
			b.put(pair[0], pair[1])
		}
		return b.Map
	}
}

func mapFromArrays(c *call, keys, values []any) types.Map {
	if len(keys) != len(values) {
		panic(unevenMap.New("A map cannot be made of %d keys and %d values.", len(keys), len(values)))
	}
	b := newMapBuilder(c)
	b.putAll(keys, values)
	return b.Map
}

func mapFromEntries(c *call, v []any) any {
	if slices.ContainsFunc(v[0].([]any), isNull) {
		return nil
	}
	b := newMapBuilder(c)
	for _, entry := range v[0].([]any) {
		b.put(entry.([]any)[0], entry.([]any)[1])
	}
	return b.Map
}

func mapConcatArgs(c *call) {
	args(repeated(anyType))(c)
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Type.Kind != types.MapKind }) {
		panic(mismatch("MAP_CONCAT_DIFF_TYPES", "The arguments of map_concat must be maps, not %v.", typesOf(c.Args)))
	}
	alike(c)
}

func concatMaps(c *call, maps []any) any {
	b := newMapBuilder(c)
	for _, m := range maps {
		b.putAll(m.(types.Map).Keys, m.(types.Map).Values)
	}
	return b.Map
}

// textToMap takes both delimiters for regular expressions.
func textToMap(c *call, v []any) any {
	b := newMapBuilder(c)
	for _, entry := range splitText(v[0].(string), v[1].(string), -1) {
		pair := append(splitText(entry.(string), v[2].(string), 2), nil)
		b.put(pair[0], pair[1])
	}
	return b.Map
}
