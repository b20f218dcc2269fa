package functions

import (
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
			Display: displayCast, NullIntolerant: true,
			Compile: func(c *call, compiler *expr.Compiler) expr.Evaluator {
				convert := converter(c.Settings, c.Args[0].Type, c.Type, c.Option.(CastMode))
				return compiler.Strict(c, func(v []any) any { return convert(v[0]) })
			}},
	})
}

// Cast binds a cast that the user wrote.
func Cast(settings *conf.Settings, e *expr.Expr, to *types.Type, mode CastMode) *expr.Expr {
	if mode == SessionCast {
		if mode = LegacyCast; settings.ANSI {
			mode = ANSICast
		}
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

func checkCast(c *call) {
	if from := c.Args[0].Type; !from.Equal(c.Type) && from != types.Null && c.Type != types.String && !(from.IsNumeric() && c.Type.IsNumeric()) {
		panic(fault.Declined("a cast from %s to %s", from, c.Type))
	}
}

func castNullable(c *call) bool { return c.Args[0].Nullable || mayCastToNull(c.Args[0].Type, c.Type) }

// mayCastToNull reports whether Spark makes a cast's result nullable whatever its input.
func mayCastToNull(from, to *types.Type) bool {
	switch {
	case from == types.Null, from.Equal(to), to == types.String:
		return false
	case from == types.String:
		return to != types.Binary
	case from == types.Timestamp && to == types.Date, from == types.Date && to == types.Timestamp:
		return false
	case from == types.Date, to == types.Date, to == types.Calendar:
		return true
	case to.IsDecimal() && from == types.Boolean:
		return !holds(to, types.DecimalOf(1, 0))
	case to.IsDecimal() && from.IsIntegral():
		return !holds(to, types.DecimalFor(from))
	case to.IsDecimal():
		return !from.IsDecimal() || !holds(to, from) && to.Precision-to.Scale <= from.Precision-from.Scale
	case to.IsIntegral():
		return from.IsFloating() || from.IsDecimal() || from == types.Timestamp && to != types.Long
	}
	return from.IsFloating() && to == types.Timestamp
}

// A conversion casts a value that is not NULL.
type conversion func(value any) any

func converter(settings *conf.Settings, from, to *types.Type, mode CastMode) conversion {
	switch {
	case from.Equal(to), from == types.Null:
		return func(value any) any { return value }
	case to == types.String:
		return func(value any) any { return Format(settings, value, from) }
	case from.IsIntegral() && to.IsIntegral() && from.Kind < to.Kind:
		return func(value any) any { return value }
	case from.IsIntegral() && to == types.Double:
		return func(value any) any { return float64(value.(int64)) }
	}
	if convert := temporalConversion(settings, from, to, mode != LegacyCast); convert != nil {
		return convert
	}
	panic(fault.Declined("a cast from %s to %s", from, to))
}
