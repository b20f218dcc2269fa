package functions

import (
	"slices"
	"strconv"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var arrayOfStructs = &class{"an array of structs",
	func(t *types.Type) bool { return t.Kind == types.ArrayKind && t.Elem.Kind == types.StructKind }, nil}

func init() {
	collection := all(args(anyType), func(c *call) { requireKind(c, 0, oneOf(anyArray, anyMap)) })
	declare(withOuterForms([]function{
		{Name: "explode", Args: collection, Result: func(c *call) *types.Type { return types.StructOf(explodedFields(c)...) },
			Eval: unary(explode)},
		{Name: "posexplode", Args: collection, Eval: unary(explodeWithPositions), Result: func(c *call) *types.Type {
			return types.StructOf(slices.Insert(explodedFields(c), 0, types.Field{Name: "pos", Type: types.Integer})...)
		}},
		{Name: "inline", Args: exact(arrayOfStructs), Eval: inline, Result: func(c *call) *types.Type {
			if c.Args[0].Type.ContainsNull {
				return elementType(c).AsNullable()
			}
			return elementType(c)
		}},
	}))
	declare([]function{{Name: "stack", Generator: expr.Rows, Args: stackArgs, Result: stackType, Null: never, Compile: eager(stack)}})
}

func withOuterForms(generators []function) (both []function) {
	for _, f := range generators {
		f.Generator, f.Null = expr.Rows, never
		outer := f
		outer.Name, outer.Generator, outer.Display = f.Name+"_outer", expr.OuterRows, pattern("generatorouter("+f.Name+"(%s))")
		both = append(both, f, outer)
	}
	return both
}

func explodedFields(c *call) []types.Field {
	t := c.Args[0].Type
	if t.Kind == types.MapKind {
		return entryFields(t)
	}
	return []types.Field{{Name: "col", Type: t.Elem, Nullable: t.ContainsNull}}
}

func explode(collection any) []any {
	if m, ok := collection.(types.Map); ok {
		return mapEntries(m).([]any)
	}
	return zipArrays(nil, []any{collection}).([]any)
}

func explodeWithPositions(collection any) []any {
	rows := explode(collection)
	for i, row := range rows {
		rows[i] = append([]any{int64(i)}, row.([]any)...)
	}
	return rows
}

func inline(c *call, v []any) any {
	rows := slices.Clone(v[0].([]any))
	for i, row := range rows {
		if row == nil {
			rows[i] = make([]any, len(c.Type.Fields))
		}
	}
	return rows
}

// stackWidth returns how many columns the values fill, in so many rows.
func stackWidth(c *call, rows int64) int { return int((int64(len(c.Args)-1) + rows - 1) / rows) }

// stackArgs casts nothing but a literal NULL: even null flags must agree down a column.
func stackArgs(c *call) {
	args(anyType, anyType, repeated(anyType))(c)
	requireKind(c, 0, types.Integer)
	rows, _ := foldedArg(c, 0).(int64)
	if rows < 1 {
		panic(mismatch("VALUE_OUT_OF_RANGE", "stack needs at least one row, not %s.", Text(c.Args[0])))
	}
	checkLength(rows)
	values, width := c.Args[1:], stackWidth(c, rows)
	for column := range width {
		t := types.Null
		for i := column; i < len(values) && t == types.Null; i += width {
			t = values[i].Type
		}
		for i := column; i < len(values); i += width {
			switch value := values[i]; {
			case value.Type.Equal(t):
			case value.Type == types.Null && value.IsLiteral(nil) && !value.Named:
				values[i] = expr.Literal(nil, t)
			case value.Type == types.Null:
				panic(fault.Declined("stack on a value of no type"))
			default:
				panic(mismatch("STACK_COLUMN_DIFF_TYPES", "Column %d of stack holds both %s and %s.", column, t, value.Type))
			}
		}
	}
}

func stackType(c *call) *types.Type {
	fields := make([]types.Field, stackWidth(c, c.Args[0].Fold().(int64)))
	for i := range fields {
		fields[i] = types.Field{Name: "col" + strconv.Itoa(i), Type: c.Args[1+i].Type, Nullable: true}
	}
	return types.StructOf(fields...)
}

func stack(c *call, v []any) any {
	rows, values := make([]any, v[0].(int64)), v[1:]
	for i := range rows {
		row := make([]any, len(c.Type.Fields))
		rows[i], values = row, values[copy(row, values):]
	}
	return rows
}
