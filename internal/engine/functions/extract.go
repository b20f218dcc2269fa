package functions

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	fieldNotFound  = fault.AnalysisCondition("FIELD_NOT_FOUND", "42704")
	ambiguousField = fault.AnalysisCondition("AMBIGUOUS_REFERENCE_TO_FIELDS", "42000")
	notExtractable = fault.AnalysisCondition("INVALID_EXTRACT_BASE_FIELD_TYPE", "42000")
)

// The internal functions that take a part of a nested value, and the one that builds a struct.
const (
	StructField = "struct field" // Option is the field's index
	ArrayFields = "array fields" // likewise, for each struct in an array
	ArrayItem   = "array item"
	MapValue    = "map value"
	NewStruct   = "new struct" // Args are the fields' values
)

func init() {
	declare([]function{
		{Name: StructField, Internal: true, Args: exact(anyStruct),
			Result: func(c *call) *types.Type { return chosenField(c).Type },
			Null:   func(c *call) bool { return c.Args[0].Nullable || chosenField(c).Nullable },
			Eval:   func(c *call, v []any) any { return v[0].([]any)[c.Option.(int)] }},
		{Name: ArrayFields, Internal: true, Args: exact(anyArray), Eval: arrayFields,
			Result: func(c *call) *types.Type {
				return types.ArrayOf(chosenField(c).Type, chosenField(c).Nullable || c.Args[0].Type.ContainsNull)
			}},
		{Name: NewStruct, Internal: true, Args: args(repeated(anyType)), Result: func(c *call) *types.Type { return c.Type }, Null: never,
			Compile: eager(func(_ *call, values []any) any { return values })},
	})
}

// Struct builds a struct from named values. A field has its value's metadata.
func Struct(settings *conf.Settings, names []string, values []*expr.Expr) *expr.Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: names[i], Type: value.Type, Nullable: value.Nullable, Metadata: value.Metadata}
	}
	return Bind(&call{Name: NewStruct, Settings: settings, Args: values, Type: types.StructOf(fields...)})
}

// Extract binds base[key] or base.key: a field, an element or a map's value.
func Extract(settings *conf.Settings, base, key *expr.Expr) *expr.Expr {
	name, named := key.Value.(string)
	named = named && key.Type == types.String
	switch t := base.Type; {
	case named && t.Kind == types.StructKind:
		return fieldCall(settings, StructField, base, fieldIndex(t, name), name)
	case named && t.Kind == types.ArrayKind && t.Elem.Kind == types.StructKind:
		return fieldCall(settings, ArrayFields, base, fieldIndex(t.Elem, name), name)
	case t.Kind == types.ArrayKind:
		return Call(settings, ArrayItem, base, key)
	case t.Kind == types.MapKind && (t.Key.IsAtomic() || t.Key.Same(key.Type)):
		return Call(settings, MapValue, base, key)
	case t.IsAtomic():
		panic(notExtractable.New("%s is %s, which has no field or element %s.", Text(base), t, Text(key)))
	}
	panic(fault.Declined("a subscript of %s on %s", key.Type, base.Type.Name()))
}

// Field binds the i-th field of a struct.
func Field(settings *conf.Settings, base *expr.Expr, i int) *expr.Expr {
	return fieldCall(settings, StructField, base, i, base.Type.Fields[i].Name)
}

func fieldCall(settings *conf.Settings, function string, base *expr.Expr, index int, name string) *expr.Expr {
	c := Bind(&call{Name: function, Settings: settings, Args: []*expr.Expr{base}, Option: index})
	c.Name, c.Text = name, func() string {
		// For an array, Spark writes its debugging form, which only for a plain path is the usual one.
		if function == ArrayFields && (!isPath(base) || isAliased(base)) {
			panic(fault.Declined("a column named after a field of a computed array"))
		}
		return Text(base) + "." + name
	}
	if function == StructField {
		c.Metadata = chosenField(c).Metadata
	}
	return c
}

// isPath reports whether e is a column, a struct's field, or a field of each struct in one of those.
func isPath(e *expr.Expr) bool {
	return e.Kind == expr.ColumnKind && e.Named || e.Is(StructField) || e.Is(ArrayFields)
}

func isAliased(e *expr.Expr) bool {
	return e.Named && strings.HasSuffix(Text(e), " AS "+types.QuoteIfNeeded(e.Name))
}

func fieldIndex(t *types.Type, name string) int {
	matches := func(field types.Field) bool { return strings.EqualFold(field.Name, name) }
	i := slices.IndexFunc(t.Fields, matches)
	switch {
	case i < 0:
		panic(fieldNotFound.New("%s has no field %s.", t, types.Quote(name)))
	case slices.ContainsFunc(t.Fields[i+1:], matches):
		panic(ambiguousField.New("%s has more than one field %s.", t, types.Quote(name)))
	}
	return i
}

func chosenField(c *call) types.Field {
	t := c.Args[0].Type
	if t.Kind == types.ArrayKind {
		t = t.Elem
	}
	return t.Fields[c.Option.(int)]
}

func arrayFields(c *call, v []any) any {
	structs := v[0].([]any)
	values := make([]any, len(structs))
	for i, element := range structs {
		if element != nil {
			values[i] = element.([]any)[c.Option.(int)]
		}
	}
	return values
}
