package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	badArrayIndex    = fault.Condition{Class: fault.ArrayIndex, Name: "INVALID_ARRAY_INDEX", SQLState: "22003"}
	badArrayPosition = fault.Condition{Class: fault.ArrayIndex, Name: "INVALID_ARRAY_INDEX_IN_ELEMENT_AT", SQLState: "22003"}
)

// Taking one element of an array or a map.
func init() {
	declare([]function{
		lookup{fails: true}.declare(function{Name: ArrayItem, Internal: true, Args: exact(anyArray, integral), Display: pattern("%s[%s]")}),
		lookup{}.declare(function{Name: "get", Args: getArgs}),
		lookup{fails: true, fromOne: true}.declare(function{Name: "element_at", Args: elementArgs}),
		lookup{fromOne: true}.declare(function{Name: "try_element_at", Args: elementArgs}),
		lookup{}.declare(function{Name: MapValue, Internal: true, Display: pattern("%s[%s]"),
			Args: func(c *call) {
				args(anyMap, c.Args[0].Type.Key)(c)
				CheckOrderable(c.Args[1].Type, "a map's subscript")
			}}),
	})
}

func getArgs(c *call) {
	args(anyType, anyType)(c)
	requireKind(c, 0, anyArray)
	args(anyArray, types.Integer)(c)
}

func elementArgs(c *call) {
	args(anyType, anyType)(c)
	if requireKind(c, 0, oneOf(anyArray, anyMap)); c.Args[0].Type.Kind == types.MapKind {
		matchKey(c, tightest(false))
	} else {
		narrowIndex(c, 1)
	}
}

// lookup says how a function reads an array.
type lookup struct {
	fromOne bool // positions count from 1, or back from the end
	fails   bool // one out of range is an error in ANSI mode
}

func (l lookup) declare(f function) function {
	f.Result, f.Null, f.NullIntolerant = elementType, l.nullable, true
	f.Compile = func(c *call, compiler *expr.Compiler) expr.Evaluator {
		evaluate := compiler.Strict(c, func(v []any) any { return l.find(c, v[0], v[1]) })
		return func(row types.Row) any {
			value := evaluate(row)
			if value == nil && !c.Nullable { // Spark overlooks that the index may be NULL
				panic(fault.Declined("a NULL index where Spark expects none"))
			}
			return value
		}
	}
	return f
}

func (l lookup) index(position int64, length int) (int, bool) {
	if position = types.Integer.Wrap(position); l.fromOne {
		return ordinalIndex(position, length)
	}
	return int(position), position >= 0 && position < int64(length)
}

func (l lookup) find(c *call, collection, key any) any {
	if m, ok := collection.(types.Map); ok {
		if i := indexOfValue(m.Keys, key); i >= 0 {
			return m.Values[i]
		}
		return nil
	}
	elements := collection.([]any)
	switch i, ok := l.index(key.(int64), len(elements)); {
	case ok:
		return elements[i]
	case !l.fails:
		return nil
	case l.fromOne:
		return failOrNull(c, badArrayPosition.New("There is no position %d in an array of %d elements; try_element_at gives NULL instead.", key, len(elements)))
	}
	return failOrNull(c, badArrayIndex.New("There is no index %d in an array of %d elements; get() gives NULL instead.", key, len(elements)))
}

// nullable looks into an array that is written out, if the position is a constant.
func (l lookup) nullable(c *call) bool {
	array, position := c.Args[0], c.Args[1]
	nullIfMissing, nullField := !l.fails || !c.Settings.ANSI, false
	switch {
	case array.Type.Kind == types.MapKind:
		return true
	case !position.Foldable() || position.Nullable:
		return nullIfMissing || array.Nullable || array.Type.ContainsNull
	case array.Is(ArrayFields):
		array, nullField = array.Args[0], chosenField(array).Nullable
	}
	if !array.Is("array") || nullField {
		return true
	}
	var n int64
	if fault.Try(func() { n = position.Fold().(int64) }) != nil {
		panic(fault.Declined("a constant index that raises an error"))
	}
	if l.fromOne && n == 0 {
		return false
	}
	if i, ok := l.index(n, len(array.Args)); ok {
		return array.Args[i].Nullable
	}
	return nullIfMissing
}
