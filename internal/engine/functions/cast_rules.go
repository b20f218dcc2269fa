package functions

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// checkCast raises Spark's error for a cast that its mode does not allow.
func checkCast(c *call) {
	from, to, mode := c.Args[0].Type, c.Type, c.Option.(CastMode)
	if canCast(from, to, mode) {
		return
	}
	subclass, advice := "CAST_WITHOUT_SUGGESTION", ""
	switch {
	case mode == LegacyCast:
	case from.IsNumeric() && to == types.Date:
		subclass, advice = "CAST_WITH_FUNC_SUGGESTION", " For a count of days since 1970, use date_from_unix_date."
	case from == types.Date && to.IsNumeric():
		subclass, advice = "CAST_WITH_FUNC_SUGGESTION", " For the count of days since 1970, use unix_date."
	case canCast(from, to, TryCast):
		subclass, advice = "CAST_WITH_FUNC_SUGGESTION", " try_cast allows it."
	case mode == ANSICast && canCast(from, to, LegacyCast):
		subclass, advice = "CAST_WITH_CONF_SUGGESTION", " It is allowed when spark.sql.ansi.enabled is false."
	}
	panic(mismatch(subclass, "%s is %s, which cannot be cast to %s.%s", Text(c.Args[0]), from, to, advice))
}

// canCast reports whether a mode other than [SessionCast] allows a cast.
func canCast(from, to *types.Type, mode CastMode) bool {
	switch {
	case from.Equal(to), from == types.Null, to == types.String:
		return true
	case from.IsNested() && mode == ANSICast:
		return castsInside(from, to, func(from, to *types.Type, nullable, mayBeNull bool) bool {
			return canCast(from, to, mode) && (mayBeNull || !nullable)
		})
	case from.IsNested():
		return castsInside(from, to, func(from, to *types.Type, nullable, mayBeNull bool) bool {
			return canCast(from, to, LegacyCast) && (mayBeNull || !nullable && !mayCastToNull(from, to))
		})
	case from == types.String:
		return to.IsAtomic() || to == types.Calendar
	case isArithmetical(from) && isArithmetical(to),
		from.IsDatetime() && to.IsDatetime(),
		from.IsNumeric() && to == types.Timestamp, from == types.Timestamp && to.IsNumeric(),
		from.IsInterval() && (to.Kind == from.Kind || to.IsIntegral() || to.IsDecimal()),
		to.IsInterval() && (from.IsIntegral() || from.IsDecimal()):
		return true
	}
	return mode == LegacyCast && (from.IsIntegral() && to == types.Binary ||
		(from == types.Date || from == types.Timestamp) && isArithmetical(to) ||
		from == types.Boolean && to == types.Timestamp)
}

// castsInside reports whether two nested types are of one shape, and each pair
// of the types inside them is allowed.
func castsInside(from, to *types.Type, allowed func(from, to *types.Type, nullable, mayBeNull bool) bool) bool {
	return from.Kind == to.Kind &&
		(from.Key == nil || allowed(from.Key, to.Key, false, false)) &&
		(from.Elem == nil || allowed(from.Elem, to.Elem, from.ContainsNull, to.ContainsNull)) &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
			return allowed(a.Type, b.Type, a.Nullable, b.Nullable)
		})
}

// CanUpCast reports whether Spark deems that a cast loses nothing, as it does
// even of bigint to float.
func CanUpCast(from, to *types.Type) bool {
	switch {
	case from.Equal(to), from == types.Null:
		return true
	case from.IsNested():
		return castsInside(from, to, func(from, to *types.Type, nullable, mayBeNull bool) bool {
			return CanUpCast(from, to) && (mayBeNull || !nullable)
		})
	case to.IsDecimal():
		return (from.IsIntegral() || from.IsDecimal()) && holds(to, types.DecimalFor(from))
	case from.IsDecimal() && to.IsIntegral():
		return from.Scale == 0 && from.Precision < types.DecimalFor(to).Precision
	case from.IsNumeric() && to.IsNumeric():
		return from.Kind < to.Kind
	}
	return to == types.String || from.IsDatetime() && to.IsTimestamp() || from.IsInterval() && from.Kind == to.Kind ||
		from == types.Timestamp && to == types.Long || from == types.Long && to == types.Timestamp
}

func castNullable(c *call) bool {
	from, to := c.Args[0].Type, c.Type
	switch {
	case c.Args[0].Nullable:
		return true
	case c.Option != TryCast, from == types.String && to == types.Binary, from.IsDecimal() && to.IsIntegral():
		return mayCastToNull(from, to)
	}
	return !CanUpCast(from, to)
}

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
