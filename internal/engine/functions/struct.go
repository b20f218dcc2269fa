package functions

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// updateFields takes a struct and perhaps a new value. Its Option is the path to the field.
const updateFields = "update fields"

func init() {
	declare([]function{
		{Name: "struct", Args: args(repeated(anyType)), Rewrite: rewriteStruct},
		{Name: "named_struct", Args: args(repeated(anyType)), Rewrite: rewriteNamedStruct},
		{Name: updateFields, Internal: true, Args: args(anyType, optional(anyType)), Null: nullLikeArg(0), Conditional: true, Compile: compileUpdate,
			Result:  func(c *call) *types.Type { return updateOf(c).result },
			Display: func(c *call) string { return updateOf(c).text() }},
	})
}

func rewriteStruct(c *call) *expr.Expr {
	names := make([]string, len(c.Args))
	for i, arg := range c.Args {
		switch {
		case (arg.Is(MapValue) || arg.Is(ArrayFields)) && !isAliased(arg): // SQL names it after the key, and the DataFrame API by its place
			panic(fault.Declined("a struct's field that is named after a subscript"))
		case arg.Named, arg.Is(StructField):
			names[i] = arg.Name
		default:
			names[i] = "col" + strconv.Itoa(i+1)
		}
	}
	return Struct(c.Settings, names, c.Args)
}

func rewriteNamedStruct(c *call) *expr.Expr {
	if len(c.Args)%2 != 0 {
		panic(declineArity(c))
	}
	labels := everyOther(c.Args, 0)
	if i := slices.IndexFunc(labels, func(label *expr.Expr) bool { return !label.Foldable() || label.Type != types.String }); i >= 0 {
		panic(mismatch("CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", "A field's name must be a constant string, not %s.", Text(labels[i])))
	}
	names := make([]string, len(labels))
	for i, label := range labels {
		var ok bool
		if names[i], ok = label.Fold().(string); !ok {
			panic(mismatch("UNEXPECTED_NULL", "The name of field %d of named_struct is NULL.", i+1))
		}
	}
	return Struct(c.Settings, names, everyOther(c.Args, 1))
}

// UpdateFields binds withField, or dropFields if value is nil. The path leads
// to the field through nested structs.
func UpdateFields(settings *conf.Settings, base *expr.Expr, path []string, value *expr.Expr) *expr.Expr {
	operands := []*expr.Expr{base}
	if value != nil {
		operands = append(operands, value)
	}
	if slices.ContainsFunc(path, func(name string) bool { return strings.Contains(name, pathSeparator) }) {
		panic(fault.Declined("a field's name with a NUL in it"))
	}
	return Bind(&call{Name: updateFields, Settings: settings, Args: operands, Option: strings.Join(path, pathSeparator)})
}

// pathSeparator makes a path comparable, as an Option must be.
const pathSeparator = "\x00"

// fieldUpdate is the change to one struct along the path.
type fieldUpdate struct {
	result  *types.Type
	sources []int        // of each field: its index in the old struct, or newField
	inner   *fieldUpdate // makes the new field from the old one at innerAt
	innerAt int
	text    func() string
}

const newField = -1

func updateOf(c *call) *fieldUpdate {
	return planUpdate(c, c.Args[0], strings.Split(c.Option.(string), pathSeparator))
}

func planUpdate(c *call, base *expr.Expr, path []string) *fieldUpdate {
	u := &fieldUpdate{}
	var value *expr.Expr
	switch {
	case len(path) > 1:
		nested := Extract(c.Settings, base, expr.Literal(path[0], types.String))
		u.inner = planUpdate(c, nested, path[1:])
		u.innerAt, _ = nested.Option.(int)
		value = &expr.Expr{Type: u.inner.result, Nullable: nested.Nullable, Text: u.inner.text}
	case len(c.Args) > 1:
		value = c.Args[1]
	}
	if base.Type.Kind != types.StructKind {
		panic(mismatch("UNEXPECTED_INPUT_TYPE", "Only a struct's fields can be changed, but %s is %s.", Text(base), base.Type))
	}
	named := func(field types.Field) bool { return strings.EqualFold(field.Name, path[0]) }
	old, fields := base.Type.Fields, []types.Field{}
	if !slices.ContainsFunc(old, named) {
		old = append(slices.Clip(old), types.Field{Name: path[0]})
	}
	for i, field := range old {
		switch {
		case !named(field):
			fields, u.sources = append(fields, field), append(u.sources, i)
		case value != nil:
			fields, u.sources = append(fields, types.Field{Name: path[0], Type: value.Type, Nullable: value.Nullable}), append(u.sources, newField)
		}
	}
	if len(fields) == 0 {
		panic(mismatch("CANNOT_DROP_ALL_FIELDS", "Dropping %s would leave %s with no fields.", types.Quote(path[0]), Text(base)))
	}
	u.result = types.StructOf(fields...)
	u.text = func() string {
		change := "dropfield()"
		if value != nil {
			change = "WithField(" + Text(value) + ")"
		}
		if !base.Is(updateFields) {
			return "update_fields(" + Text(base) + ", " + change + ")"
		}
		// Spark merges a chain of changes into one call, and simplifies it if a field comes up again.
		if base.Named || len(path) > 1 || base.Any(func(e *expr.Expr) bool { return changesField(e, path[0]) }) {
			panic(fault.Declined("a column named after several changes to one field"))
		}
		return strings.TrimSuffix(Text(base), ")") + ", " + change + ")"
	}
	return u
}

func changesField(e *expr.Expr, name string) bool {
	path, _ := e.Option.(string)
	first, _, _ := strings.Cut(path, pathSeparator)
	return e.Is(updateFields) && strings.EqualFold(first, name)
}

func (u *fieldUpdate) apply(old any, value func() any) any {
	if old == nil {
		return nil
	}
	values := make([]any, len(u.sources))
	for i, source := range u.sources {
		switch {
		case source != newField:
			values[i] = old.([]any)[source]
		case u.inner != nil:
			values[i] = u.inner.apply(old.([]any)[u.innerAt], value)
		default:
			values[i] = value()
		}
	}
	return values
}

func compileUpdate(c *call, compiler *expr.Compiler) expr.Evaluator {
	repeatable(c, c.Args[0]) // Spark evaluates it for each field
	u, parts := updateOf(c), compiler.All(c.Args)
	return func(row types.Row) (updated any) {
		if fault.Try(func() { updated = u.apply(parts[0](row), func() any { return parts[1](row) }) }) != nil {
			panic(fault.Declined("an error in a struct whose fields are changed")) // Spark skips a field that is later dropped or not read
		}
		return updated
	}
}
