package functions

import (
	encoding "encoding/binary"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// CastMode says what a cast does with a value that it cannot convert.
type CastMode uint8

// The modes.
const (
	SessionCast CastMode = iota // ANSICast or LegacyCast, as the session says
	LegacyCast                  // NULL, or wrap around
	ANSICast                    // an error
	TryCast                     // NULL where ANSICast fails
)

func init() {
	declare([]function{
		{Name: "cast", Internal: true, Args: checkCast, Result: func(c *call) *types.Type { return c.Type }, Null: castNullable,
			Display: displayCast, NullIntolerant: true, Rewrite: specialDatetime,
			Compile: func(c *call, compiler *expr.Compiler) expr.Evaluator {
				convert := converter(c.Settings, c.Args[0].Type, c.Type, c.Option.(CastMode))
				return compiler.Strict(c, func(v []any) any { return convert(v[0]) })
			}},

		castFunction("boolean", types.Boolean),
		castFunction("tinyint", types.Byte),
		castFunction("smallint", types.Short),
		castFunction("int", types.Integer),
		castFunction("bigint", types.Long),
		castFunction("float", types.Float),
		castFunction("double", types.Double),
		castFunction("decimal", types.DecimalOf(10, 0)),
		castFunction("string", types.String),
		castFunction("binary", types.Binary),
		castFunction("date", types.Date),
		castFunction("timestamp", types.Timestamp),
	})
}

// castFunction declares a cast that is spelled as a call, such as int(x).
func castFunction(name string, to *types.Type) function {
	return function{Name: name, Args: args(anyType), Display: pattern("%s"),
		Rewrite: func(c *call) *expr.Expr { return Cast(c.Settings, c.Args[0], to, SessionCast) }}
}

func sessionMode(settings *conf.Settings) CastMode {
	if settings.ANSI {
		return ANSICast
	}
	return LegacyCast
}

// fail raises the error in ANSI mode, and otherwise returns NULL.
func (mode CastMode) fail(condition fault.Condition, format string, args ...any) any {
	if mode == ANSICast {
		panic(condition.New(format, args...))
	}
	return nil
}

// Cast binds a cast that the user wrote.
func Cast(settings *conf.Settings, e *expr.Expr, to *types.Type, mode CastMode) *expr.Expr {
	if mode == SessionCast {
		mode = sessionMode(settings)
	}
	return Bind(&call{Name: "cast", Settings: settings, Args: []*expr.Expr{e}, Type: to, Option: mode})
}

// Coerce casts e to a type, if it is of another, without showing it in names.
func Coerce(settings *conf.Settings, e *expr.Expr, to *types.Type) *expr.Expr {
	if e.Type.Equal(to) {
		return e
	}
	return Cast(settings, e, to, SessionCast).Shown(func() string { return Text(e) })
}

func displayCast(c *call) string {
	name := "CAST"
	if c.Option == TryCast {
		name = "TRY_CAST"
	}
	if c.Type.IsNested() {
		return Text(c.Args[0])
	}
	return name + "(" + Text(c.Args[0]) + " AS " + c.Type.SQL() + ")"
}

// A conversion casts a value that is not NULL.
type conversion func(value any) any

func unchanged(value any) any { return value }

// converter returns the conversion for a cast that is allowed.
func converter(settings *conf.Settings, from, to *types.Type, mode CastMode) conversion {
	switch {
	case from.SameShape(to), from == types.Null:
		return unchanged
	case to == types.String:
		f := formatter{settings: settings, plainDecimals: mode != LegacyCast}
		return func(value any) any { return f.format(value, from) }
	case to.IsNested():
		return nestedConversion(settings, from, to, mode)
	case to == types.Binary && from == types.String:
		return unchanged
	case to == types.Binary:
		return func(value any) any {
			return string(encoding.BigEndian.AppendUint64(nil, uint64(value.(int64)))[8-from.Size():])
		}
	case from == types.String && isArithmetical(to):
		return textConversion(to, mode)
	case isArithmetical(from) && isArithmetical(to):
		return numberConversion(from, to, mode)
	}
	convert := temporalConversion(settings, from, to, mode)
	switch {
	case convert == nil:
		panic(fault.Declined("a cast from %s to %s", from, to))
	case mode == TryCast:
		return func(value any) (result any) {
			_ = fault.Try(func() { result = convert(value) })
			return result
		}
	}
	return convert
}

// isArithmetical reports whether t is a number or a boolean, which casts as 0 or 1.
func isArithmetical(t *types.Type) bool { return t.IsNumeric() || t == types.Boolean }

func nestedConversion(settings *conf.Settings, from, to *types.Type, mode CastMode) conversion {
	inner := func(from, to *types.Type, nullable bool) conversion {
		convert := converter(settings, from, to, mode)
		return func(value any) any {
			if value == nil {
				return nil
			}
			if value = convert(value); value == nil && !nullable {
				panic(fault.Declined("a cast that puts NULL where its type allows none"))
			}
			return value
		}
	}
	each := func(values []any, converters ...conversion) []any {
		converted := make([]any, len(values))
		for i, value := range values {
			converted[i] = converters[i%len(converters)](value)
		}
		return converted
	}
	if to.Kind == types.MapKind {
		key, elem := inner(from.Key, to.Key, false), inner(from.Elem, to.Elem, to.ContainsNull)
		return func(value any) any {
			m := value.(types.Map)
			keys := each(m.Keys, key)
			// Spark does not look for keys that the cast makes equal, and what reads such a map varies.
			if !from.Key.SameShape(to.Key) && hasEqualValues(keys) {
				panic(fault.Declined("a cast that makes two keys of a map equal"))
			}
			return types.Map{Keys: keys, Values: each(m.Values, elem)}
		}
	}
	var converters []conversion
	if to.Kind == types.ArrayKind {
		converters = append(converters, inner(from.Elem, to.Elem, to.ContainsNull))
	}
	for i, field := range to.Fields {
		converters = append(converters, inner(from.Fields[i].Type, field.Type, field.Nullable))
	}
	return func(value any) any { return each(value.([]any), converters...) }
}

func hasEqualValues(values []any) bool {
	seen := make(map[string]bool, len(values))
	for _, value := range values {
		seen[types.Key(value)] = true
	}
	return len(seen) < len(values)
}
