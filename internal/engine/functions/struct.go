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

func init() {
	declare([]function{
		{Name: "struct", Args: args(repeated(anyType)), Rewrite: rewriteStruct},
		{Name: "named_struct", Args: args(repeated(anyType)), Rewrite: rewriteNamedStruct},
	})
}

func rewriteStruct(c *call) *expr.Expr {
	names := make([]string, len(c.Args))
	for i, arg := range c.Args {
		switch {
		case arg.Named, arg.Is(StructField):
			names[i] = arg.Name
		case arg.Kind == expr.VariableKind:
			panic(fault.Declined("a field named after a lambda's variable"))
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
	if len(path) > 1 {
		value = UpdateFields(settings, Extract(settings, base, expr.Literal(path[0], types.String)), path[1:], value)
	}
	if base.Type.Kind != types.StructKind {
		panic(mismatch("UNEXPECTED_INPUT_TYPE", "Only a struct's fields can be changed, but %s is %s.", Text(base), base.Type))
	}
	if !base.Deterministic() {
		panic(fault.Declined("changing the fields of a nondeterministic struct"))
	}
	var fields []types.Field
	var values []*expr.Expr
	addValue := func() {
		if value != nil {
			fields, values = append(fields, types.Field{Name: path[0], Type: value.Type, Nullable: value.Nullable}), append(values, value)
		}
	}
	found := false
	for i, field := range base.Type.Fields {
		if strings.EqualFold(field.Name, path[0]) {
			found = true
			addValue()
		} else {
			fields, values = append(fields, field), append(values, Field(settings, base, i))
		}
	}
	if !found {
		addValue()
	}
	if len(fields) == 0 {
		panic(mismatch("CANNOT_DROP_ALL_FIELDS", "Dropping %s would leave %s with no fields.", types.Quote(path[0]), Text(base)))
	}
	updated := Bind(&call{Name: NewStruct, Settings: settings, Args: values, Type: types.StructOf(fields...)})
	if base.Nullable {
		t := updated.Type
		updated = Call(settings, "if", Call(settings, "isnull", base), expr.Literal(nil, t), updated)
		updated.Type = t // with its fields' metadata
	}
	return updated.Shown(func() string {
		if value == nil {
			return "update_fields(" + Text(base) + ", dropfield())"
		}
		return "update_fields(" + Text(base) + ", WithField(" + Text(value) + "))"
	})
}
