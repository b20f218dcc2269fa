package functions

import (
	"slices"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	fieldOutOfBounds = fault.Condition{Class: fault.DateTime, Name: "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", SQLState: "22023"}
	pastLeapSecond   = fault.Condition{Class: fault.DateTime, Name: "INVALID_FRACTION_OF_SECOND", SQLState: "22023"}
	invalidZone      = fault.Condition{Class: fault.DateTime, Name: "INVALID_TIMEZONE", SQLState: "22009"}
)

func init() {
	declare([]function{
		{Name: "current_timestamp", Aliases: []string{"now"}, Args: args(), Result: is(types.Timestamp), Unfoldable: true, Compile: readClock},
		{Name: "localtimestamp", Args: args(), Result: is(types.TimestampNTZ), Unfoldable: true, Compile: readClock},
		{Name: "current_date", Aliases: []string{"curdate"}, Args: args(), Result: is(types.Date), Display: pattern("current_date()"),
			Unfoldable: true, Compile: readClock},
		{Name: "current_timezone", Args: args(),
			Rewrite: func(c *call) *expr.Expr { return expr.Literal(temporal.ZoneID(c.Settings.Zone), types.String) }},

		{Name: "make_date", Args: args(types.Integer, types.Integer, types.Integer), Result: is(types.Date), Null: unlessANSI, Eval: makeDate},
		timestampMaker("make_timestamp", types.Timestamp, SessionCast),
		timestampMaker("make_timestamp_ltz", types.Timestamp, SessionCast),
		timestampMaker("make_timestamp_ntz", types.TimestampNTZ, SessionCast),
		timestampMaker("try_make_timestamp", types.Timestamp, TryCast),
		timestampMaker("try_make_timestamp_ltz", types.Timestamp, TryCast),
		timestampMaker("try_make_timestamp_ntz", types.TimestampNTZ, TryCast),

		{Name: "date_from_unix_date", Args: args(types.Integer), Result: is(types.Date), Eval: unary(unchanged)},
		{Name: "unix_date", Args: exact(types.Date), Result: is(types.Integer), Eval: unary(unchanged)},
		{Name: "timestamp_seconds", Args: exact(numeric), Result: is(types.Timestamp), Eval: unary(timestampSeconds),
			Null: func(c *call) bool { return c.Args[0].Nullable || c.Args[0].Type.IsFloating() }},
		fromEpoch("timestamp_millis", temporal.Millisecond),
		fromEpoch("timestamp_micros", 1),
		sinceEpoch("unix_seconds", temporal.Second),
		sinceEpoch("unix_millis", temporal.Millisecond),
		sinceEpoch("unix_micros", 1),

		{Name: "from_utc_timestamp", Args: args(types.Timestamp, types.String), Result: is(types.Timestamp), NullIntolerant: true,
			Compile: inNamedZone(func(timestamp int64, zone *time.Location) int64 { return temporal.Rezone(timestamp, zone, time.UTC) })},
		{Name: "to_utc_timestamp", Args: args(types.Timestamp, types.String), Result: is(types.Timestamp), NullIntolerant: true,
			Compile: inNamedZone(func(timestamp int64, zone *time.Location) int64 { return temporal.Rezone(timestamp, time.UTC, zone) })},
		{Name: "convert_timezone", Args: all(defaultToSessionZone, args(types.String, types.String, types.TimestampNTZ)),
			Result: is(types.TimestampNTZ), Eval: ternary(func(from, to string, wall int64) int64 {
				return temporal.Rezone(temporal.Rezone(wall, time.UTC, namedZone(from)), namedZone(to), time.UTC)
			})},
	})
}

// readClock compiles the current time, or the special word in the call's Option.
// The clock stands still for a whole query. Folding has a clock of its own, so
// these functions are declared Unfoldable.
func readClock(c *call, compiler *expr.Compiler) expr.Evaluator {
	word, ok := c.Option.(temporal.Special)
	if !ok {
		word = "now"
	}
	read := word.Timestamp
	switch c.Type {
	case types.Date:
		read = word.Date
	case types.TimestampNTZ:
		read = word.TimestampNTZ
	}
	value := any(read(compiler.Now, c.Settings.Zone))
	return func(types.Row) any { return value }
}

func makeDate(c *call, v []any) any {
	wall, ok := temporal.Fields{Year: v[0].(int64), Month: v[1].(int64), Day: v[2].(int64)}.Wall()
	if !ok {
		return sessionMode(c.Settings).fail(fieldOutOfBounds, "There is no date with year %d, month %d and day %d.", v...)
	}
	return temporal.DateOf(wall)
}

func timestampMaker(name string, t *types.Type, mode CastMode) function {
	params := append(slices.Repeat([]param{types.Integer}, 5), types.DecimalOf(16, 6))
	if t == types.Timestamp {
		params = append(params, optional(types.String))
	}
	f := function{Name: name, Args: all(overruled(mode), args(params...)), Result: is(t), Null: unlessStrict, Eval: makeTimestamp}
	if name == "try_make_timestamp" { // its name leaves out the zone
		f.Display = func(c *call) string { return shownAs(name)(c.WithArgs(c.Args[:6]...)) }
	}
	return f
}

// overruled gives a call a mode of its own, unless that is the session's.
func overruled(mode CastMode) func(*call) {
	return func(c *call) {
		if mode != SessionCast {
			c.Option = mode
		}
	}
}

func makeTimestamp(c *call, v []any) any {
	micros, mode := v[5].(types.Decimal).Shift(6).IntPart(), operatorMode(c)
	fields := temporal.Fields{Year: v[0].(int64), Month: v[1].(int64), Day: v[2].(int64), Hour: v[3].(int64), Minute: v[4].(int64),
		Second: micros / temporal.Second, Micro: micros % temporal.Second}
	leap := fields.Second == 60
	if leap {
		fields.Second = 0
	}
	wall, valid := fields.Wall()
	zone, known := zoneFor(c.Settings, c.Type), true
	if len(v) > 6 {
		zone, known = temporal.Zone(v[6].(string))
	}
	switch {
	case types.Integer.Wrap(micros) != micros, !known && (leap || !valid || mode != ANSICast):
		panic(fault.Declined("a bad zone or seconds in %s, where Spark's compiled and interpreted code differ", c.Name))
	case !known:
		panic(unknownZone(v[6].(string)))
	case leap && fields.Micro != 0:
		return mode.fail(pastLeapSecond, "Second 60 takes no fraction, but the seconds are %s.", v[5])
	case !valid:
		return mode.fail(fieldOutOfBounds, "There is no time %d-%02d-%02d %02d:%02d:%s.", v[:6]...)
	case leap:
		wall = wall.Add(time.Minute)
	}
	return temporal.Instant(wall, zone)
}

func timestampSeconds(seconds any) any {
	switch v := seconds.(type) {
	case float64:
		return numberToTimestamp(v, LegacyCast)
	case types.Decimal:
		if micros := v.Shift(6); micros.IsInteger() && micros.BigInt().IsInt64() {
			return micros.IntPart()
		}
		panic(fault.Declined("seconds that no timestamp holds exactly"))
	}
	return temporal.Exact(seconds.(int64), temporal.Second, 0)
}

func fromEpoch(name string, unit int64) function {
	return function{Name: name, Args: exact(integral), Result: is(types.Timestamp),
		Eval: unary(func(count int64) int64 { return temporal.Exact(count, unit, 0) })}
}

func sinceEpoch(name string, unit int64) function {
	return function{Name: name, Args: exact(types.Timestamp), Result: is(types.Long),
		Eval: unary(func(timestamp int64) int64 { return temporal.FloorDiv(timestamp, unit) })}
}

func unknownZone(id string) *fault.Error {
	return invalidZone.New("'%s' is not a time zone. Give a region such as Europe/Paris, or an offset such as -08:00.", id)
}

func namedZone(id string) *time.Location {
	zone, ok := temporal.Zone(id)
	if !ok {
		panic(unknownZone(id))
	}
	return zone
}

func inNamedZone(shift func(timestamp int64, zone *time.Location) int64) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		zone := preparedText(c.Args[1], namedZone)
		return compiler.Strict(c, func(v []any) any { return shift(v[0].(int64), zone(v[1])) })
	}
}

func defaultToSessionZone(c *call) {
	if len(c.Args) == 2 {
		c.Args = slices.Insert(c.Args, 0, sibling(c, "current_timezone"))
	}
}
