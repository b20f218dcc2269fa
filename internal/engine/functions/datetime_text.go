package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var unparsableTimestamp = fault.Condition{Class: fault.DateTime, Name: "CANNOT_PARSE_TIMESTAMP", SQLState: "22007"}

func init() {
	textOrDatetime := oneOf(types.String, types.Date, types.Timestamp, types.TimestampNTZ)
	orSeconds := oneOf(types.String, types.Date, types.Timestamp, types.TimestampNTZ, numeric)
	usualPattern := withDefault(types.String, "yyyy-MM-dd HH:mm:ss")
	declare([]function{
		toDatetime("to_date", textOrDatetime, types.Date, SessionCast),
		toDatetime("try_to_date", textOrDatetime, types.Date, LegacyCast),
		toDatetime("to_timestamp", orSeconds, types.Timestamp, SessionCast),
		toDatetime("to_timestamp_ltz", orSeconds, types.Timestamp, SessionCast),
		toDatetime("try_to_timestamp", orSeconds, types.Timestamp, LegacyCast),
		toDatetime("to_timestamp_ntz", textOrDatetime, types.TimestampNTZ, SessionCast),
		{Name: "parse_timestamp", Internal: true, Args: args(textOrDatetime, types.String),
			Result: func(c *call) *types.Type { return c.Type }, Null: unlessStrict, Compile: parseTimestamp(1)},

		{Name: "to_unix_timestamp", Args: exact(textOrDatetime, usualPattern), Result: is(types.Long), Null: unlessStrict,
			Compile: parseTimestamp(temporal.Second)},
		{Name: "unix_timestamp", Args: all(defaultToNow, exact(textOrDatetime, usualPattern)), Result: is(types.Long), Null: unlessStrict,
			Compile: parseTimestamp(temporal.Second)},

		{Name: "date_format", Args: args(types.Timestamp, types.String), Result: is(types.String), NullIntolerant: true,
			Compile: formatTimestamp(1)},
		{Name: "from_unixtime", Args: args(types.Long, usualPattern), Result: is(types.String), Null: always, NullIntolerant: true,
			Compile: formatTimestamp(temporal.Second)},
	})
}

// unlessStrict is like unlessANSI, for a call whose Option may overrule the session.
func unlessStrict(c *call) bool { return operatorMode(c) != ANSICast || anyNullable(c.Args) }

func defaultToNow(c *call) {
	if len(c.Args) == 0 {
		c.Args = []*expr.Expr{sibling(c, "current_timestamp")}
	}
}

// toDatetime declares a function that reads by a pattern if it is given one, and otherwise casts.
func toDatetime(name string, takes param, to *types.Type, mode CastMode) function {
	return function{Name: name, Args: args(takes, optional(types.String)), Rewrite: func(c *call) *expr.Expr {
		if len(c.Args) == 1 {
			return Cast(c.Settings, c.Args[0], to, mode)
		}
		if c.Args[0].Type.IsNumeric() {
			panic(declineTypes(c))
		}
		parsed := &call{Name: "parse_timestamp", Settings: c.Settings, Args: c.Args, Type: to}
		overruled(mode)(parsed)
		if to == types.Date {
			parsed.Type = types.Timestamp
		}
		return Coerce(c.Settings, Bind(parsed), to)
	}}
}

// parseTimestamp compiles a call that gives the time since 1970 in a unit. It
// ignores the pattern unless the value is text.
func parseTimestamp(unit int64) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		if from := c.Args[0].Type; from != types.String {
			return compiler.Strict(c.WithArgs(c.Args[0]), func(v []any) any {
				if from == types.Date {
					return temporal.StartOfDay(v[0].(int64), c.Settings.Zone) / unit
				}
				return v[0].(int64) / unit
			})
		}
		checkRoundTrip(c)
		policy := c.Settings.TimeParser
		if c.Type == types.TimestampNTZ && policy == temporal.Legacy {
			policy = temporal.Corrected
		}
		parser := preparedText(c.Args[1], func(text string) *temporal.Parser { return temporal.NewParser(text, policy) })
		parse := func(p *temporal.Parser, text string) (int64, bool) { return p.Timestamp(text, c.Settings.Zone) }
		if c.Type == types.TimestampNTZ {
			parse = (*temporal.Parser).TimestampNTZ
		}
		return compiler.Strict(c, func(v []any) any {
			if timestamp, ok := parse(parser(v[1]), v[0].(string)); ok {
				return timestamp / unit
			}
			return operatorMode(c).fail(unparsableTimestamp,
				"The text '%s' is not a date or time in the pattern '%s'. try_to_timestamp and try_to_date give NULL for such a value.", v[0], v[1])
		})
	}
}

// formatTimestamp compiles a call that takes the time since 1970 in a unit.
func formatTimestamp(unit int64) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		checkRoundTrip(c)
		formatter := preparedText(c.Args[1], func(text string) *temporal.Formatter { return temporal.NewFormatter(text, c.Settings.TimeParser) })
		return compiler.Strict(c, func(v []any) any { return formatter(v[1]).Timestamp(v[0].(int64)*unit, c.Settings.Zone) })
	}
}

// checkRoundTrip declines the third of three calls that write and read by one
// pattern in turn. Spark's optimizer drops two of them, even where they change the value.
func checkRoundTrip(c *call) {
	undoes := func(outer *expr.Expr) bool {
		inner := outer.Args[0]
		return (outer.Is("date_format") && inner.Is("parse_timestamp") || outer.Is("parse_timestamp") && inner.Is("date_format")) &&
			outer.Args[1].Equal(inner.Args[1])
	}
	if undoes(c) && undoes(c.Args[0]) {
		panic(fault.Declined("writing and reading a timestamp three times by one pattern"))
	}
}

// preparedText returns a function from a string argument's value to what is
// made of it, such as a pattern or a zone. It remembers the last. A constant is
// prepared at once, and declined if it is bad: whether Spark then raises its
// error with no row to work on depends on the plan.
func preparedText[T any](arg *expr.Expr, prepare func(string) T) func(value any) T {
	var last any
	var prepared T
	get := func(value any) T {
		if value != last {
			prepared, last = prepare(value.(string)), value
		}
		return prepared
	}
	if arg.Kind == expr.LiteralKind {
		if err := fault.Try(func() { get(arg.Value) }); err != nil {
			panic(fault.Declined("a constant for which Spark may raise %s", err.Name))
		}
	}
	return get
}
