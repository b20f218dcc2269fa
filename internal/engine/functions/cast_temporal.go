package functions

import (
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var malformedDatetime = fault.Condition{Class: fault.DateTime, Name: "CAST_INVALID_INPUT", SQLState: "22018"}

func init() {
	declare([]function{
		{Name: "special_datetime", Internal: true, Args: args(), Result: func(c *call) *types.Type { return c.Type }, Null: always,
			Unfoldable: true, Compile: readClock},
	})
}

// temporalText writes a date, timestamp or interval as a cast to string does.
func temporalText(settings *conf.Settings, value any, t *types.Type) string {
	switch {
	case t == types.Calendar:
		return temporal.CalendarText(value.(types.Interval))
	case t.IsInterval():
		return temporal.IntervalText(value.(int64), t)
	case t.IsTimestamp():
		return temporal.TimestampText(value.(int64), zoneFor(settings, t))
	}
	if year := temporal.Midnight(value.(int64)).Year(); settings.TimeParser == temporal.Legacy && (year < 1 || year == 1582 || year > 9999) {
		panic(fault.Declined("a distant year under the legacy time parser"))
	}
	return temporal.DateText(value.(int64))
}

// zoneFor returns the zone in which the values of a type have their wall time.
func zoneFor(settings *conf.Settings, t *types.Type) *time.Location {
	if t == types.Timestamp {
		return settings.Zone
	}
	return time.UTC
}

// specialDatetime rewrites the cast of a constant such as 'today'. In a column, that text is malformed.
func specialDatetime(c *call) *expr.Expr {
	if c.Args[0].Type != types.String || !c.Type.IsDatetime() || !c.Args[0].Foldable() {
		return nil
	}
	var text string
	_ = fault.Try(func() { text, _ = c.Args[0].Fold().(string) })
	word, ok := temporal.ParseSpecial(text)
	if !ok {
		return nil
	}
	return Bind(&call{Name: "special_datetime", Settings: c.Settings, Type: c.Type, Option: word})
}

// temporalConversion returns the cast from or to a date, timestamp or
// interval, or nil if it is not one of those. Casts to string are not its
// concern. Some casts raise errors whatever the mode; the caller catches those for try_cast.
func temporalConversion(settings *conf.Settings, from, to *types.Type, mode CastMode) conversion {
	switch {
	case from == types.String:
		return textToTemporal(settings, to, mode)
	case from.IsDatetime() && to.IsDatetime():
		return func(value any) any { return betweenDatetimes(settings, value.(int64), from, to) }
	case from == types.Date:
		return func(any) any { return nil }
	case from == types.Timestamp:
		return func(value any) any { return timestampToNumber(value.(int64), to, mode) }
	case to == types.Timestamp:
		return func(value any) any { return numberToTimestamp(value, mode) }
	case from.IsInterval() && to.IsInterval() && temporal.Unit(to) == temporal.Second:
		return unchanged
	case from.IsInterval() && to.IsInterval():
		return func(value any) any { return value.(int64) - value.(int64)%temporal.Unit(to) }
	case from.IsInterval():
		return intervalToNumber(from, to)
	case to.IsInterval():
		return func(value any) any { return numberToInterval(value, from, to) }
	}
	return nil
}

func textToTemporal(settings *conf.Settings, to *types.Type, mode CastMode) conversion {
	parse := temporal.ParseDate
	switch {
	case to == types.Calendar:
		return func(value any) any { return orNull(temporal.ParseCalendar(value.(string))) }
	case to.IsInterval():
		return func(value any) any { return temporal.ParseInterval(value.(string), to) }
	case to == types.TimestampNTZ:
		parse = temporal.ParseTimestampNTZ
	case to == types.Timestamp:
		parse = func(text string) (int64, bool) { return temporal.ParseTimestamp(text, settings.Zone) }
	}
	return func(value any) any {
		if parsed, ok := parse(value.(string)); ok {
			return parsed
		}
		return mode.fail(malformedDatetime, "The text '%s' is not a %s. try_cast gives NULL for such a value.", value, to)
	}
}

func betweenDatetimes(settings *conf.Settings, value int64, from, to *types.Type) int64 {
	switch {
	case from == types.Date:
		return temporal.StartOfDay(value, zoneFor(settings, to))
	case to == types.Date:
		return temporal.DateOf(temporal.Wall(value, zoneFor(settings, from)))
	}
	return temporal.Rezone(value, zoneFor(settings, from), zoneFor(settings, to))
}

func timestampToNumber(timestamp int64, to *types.Type, mode CastMode) any {
	switch {
	case to == types.Boolean:
		return timestamp != 0
	case to.IsFloating():
		return to.Round(float64(timestamp) / temporal.Second)
	case to.IsDecimal():
		return fitDecimal(decimal.New(timestamp, -6), to, mode)
	}
	if seconds := temporal.FloorDiv(timestamp, temporal.Second); to.Wrap(seconds) == seconds {
		return seconds
	}
	return mode.fail(castOverflow, "The seconds since 1970 at %s UTC do not fit in %s.", temporal.TimestampText(timestamp, time.UTC), to)
}

func numberToTimestamp(seconds any, mode CastMode) any {
	switch v := seconds.(type) {
	case bool:
		return int64(types.Compare(v, false)) // microseconds
	case types.Decimal:
		return lowBits(scaledDecimal(v, temporal.Second).BigInt())
	case float64:
		if !isFinite(v) {
			return mode.fail(malformedDatetime, "%v is not a number of seconds since 1970.", v)
		}
		return numberConversion(types.Double, types.Long, mode)(v * temporal.Second)
	}
	if timestamp, exact := multiplyLongs(seconds.(int64), temporal.Second); exact {
		return timestamp
	}
	return doubleToLong(float64(seconds.(int64)) * temporal.Second) // the nearest limit
}

// scaledDecimal declines a product that Scala, which may keep only 34 digits, would round.
func scaledDecimal(d types.Decimal, unit int64) types.Decimal {
	product := d.Mul(decimal.NewFromInt(unit))
	if len(strings.Trim(product.Coefficient().String(), "-0")) > 34 {
		panic(fault.Declined("a time from a decimal of more than 34 digits"))
	}
	return product
}

// intervalToNumber counts an interval's last field.
func intervalToNumber(from, to *types.Type) conversion {
	unit, convert := temporal.Unit(from), numberConversion(types.Long, to, ANSICast)
	return func(value any) any {
		if unit == temporal.Second && to.IsDecimal() {
			return fitDecimal(decimal.New(value.(int64), -6), to, ANSICast)
		}
		return convert(value.(int64) / unit)
	}
}

func numberToInterval(value any, from, to *types.Type) int64 {
	var n int64
	var exact bool
	if d, ok := value.(types.Decimal); ok {
		whole := scaledDecimal(d, temporal.Unit(to)).Round(0).BigInt()
		n, exact = whole.Int64(), whole.IsInt64()
	} else {
		n, exact = multiplyLongs(value.(int64), temporal.Unit(to))
	}
	if !exact || to.Kind == types.YearMonthKind && types.Integer.Wrap(n) != n {
		panic(castOverflow.New("The %s %v does not fit in %s.", from, value, to))
	}
	return n
}
