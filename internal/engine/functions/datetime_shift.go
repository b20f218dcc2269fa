package functions

import (
	"math"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	illegalWeekday = fault.Condition{Class: fault.IllegalArgument, Name: "ILLEGAL_DAY_OF_WEEK", SQLState: "22009"}
	invalidUnit    = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_PARAMETER_VALUE.DATETIME_UNIT", SQLState: "22023"}
)

func init() {
	declare([]function{
		{Name: "date_add", Aliases: []string{"dateadd"}, Args: dateAndDays, Result: is(types.Date), Display: shownAs("date_add"),
			Eval: binary(func(date, days int64) int64 { return types.Integer.Wrap(date + days) })},
		{Name: "date_sub", Args: dateAndDays, Result: is(types.Date), Eval: binary(daysApart)},
		{Name: "datediff", Aliases: []string{"date_diff"}, Args: args(types.Date, types.Date), Result: is(types.Integer), Eval: binary(daysApart)},
		{Name: "add_months", Args: args(types.Date, types.Integer), Result: is(types.Date), Eval: binary(addMonthsToDate)},
		{Name: "months_between", Args: args(types.Timestamp, types.Timestamp, withDefault(types.Boolean, true)), Result: is(types.Double),
			Eval: monthsBetween},
		{Name: "last_day", Args: args(types.Date), Result: is(types.Date), Eval: unary(func(date int64) int64 {
			wall := temporal.Midnight(date)
			return types.Integer.Wrap(date + int64(temporal.MonthLength(wall)-wall.Day()))
		})},
		{Name: "next_day", Args: args(types.Date, types.String), Result: is(types.Date), Null: always, Eval: nextDay},

		{Name: "trunc", Args: args(types.Date, types.String), Result: is(types.Date), Null: always, Compile: compileTruncation(1)},
		{Name: "date_trunc", Args: args(types.String, types.Timestamp), Result: is(types.Timestamp), Null: always, Compile: compileTruncation(0)},

		{Name: "timestampadd", Args: all(args(anyType, types.Long, anyTimestamp), literalUnit), Result: likeArg(2), Eval: timestampAdd},
		{Name: "timestampdiff", Args: all(args(anyType, types.Timestamp, types.Timestamp), literalUnit), Result: is(types.Long), Eval: timestampDiff},
	})
}

// dateAndDays casts less than most signatures do: a bigint is no number of days.
func dateAndDays(c *call) {
	args(anyType, anyType)(c)
	if date := c.Args[0]; date.Type == types.String || date.Type.IsTimestamp() {
		c.Args[0] = Coerce(c.Settings, date, types.Date)
	}
	switch days := c.Args[1]; {
	case days.Type != types.String:
	case c.Settings.ANSI:
		c.Args[1] = Coerce(c.Settings, days, types.Integer)
	case days.Foldable():
		var count any
		if fault.Try(func() { count = Cast(c.Settings, days, types.Integer, ANSICast).Fold() }) != nil || count == nil {
			panic(declineTypes(c))
		}
		c.Args[1] = expr.Literal(count, types.Integer)
	}
	exact(types.Date, oneOf(types.Integer, types.Short, types.Byte))(c)
}

func daysApart(a, b int64) int64 { return types.Integer.Wrap(a - b) }

func addMonthsToDate(date, months int64) int64 {
	return temporal.DateOf(temporal.AddMonths(temporal.Midnight(date), months))
}

func monthsBetween(c *call, v []any) any {
	months := temporal.MonthsBetween(v[0].(int64), v[1].(int64), c.Settings.Zone)
	if v[2].(bool) {
		return float64(roundHalfCeiling(months*1e8)) / 1e8
	}
	return months
}

// roundHalfCeiling is Java's Math.round.
func roundHalfCeiling(x float64) int64 {
	floor := math.Floor(x)
	if float64(x)-floor >= 0.5 {
		floor++
	}
	return doubleToLong(floor)
}

func nextDay(c *call, v []any) any {
	date, name := v[0].(int64), strings.ToUpper(v[1].(string))
	for ahead := int64(1); ahead <= 7; ahead++ {
		if full := strings.ToUpper(temporal.Midnight(date + ahead).Weekday().String()); name == full || name == full[:3] || name == full[:2] {
			return temporal.Exact32(date + ahead)
		}
	}
	return sessionMode(c.Settings).fail(illegalWeekday, "'%s' is not a day of the week, such as Mo, Mon or Monday.", v[1])
}

// truncationUnits holds the units of trunc and date_trunc.
var truncationUnits = map[string]types.Interval{
	"YEAR": {Months: 12}, "YYYY": {Months: 12}, "YY": {Months: 12}, "QUARTER": {Months: 3},
	"MONTH": {Months: 1}, "MON": {Months: 1}, "MM": {Months: 1}, "WEEK": {Days: 7},
	"DAY": {Micros: temporal.Day}, "DD": {Micros: temporal.Day}, "HOUR": {Micros: temporal.Hour}, "MINUTE": {Micros: temporal.Minute},
	"SECOND": {Micros: temporal.Second}, "MILLISECOND": {Micros: temporal.Millisecond}, "MICROSECOND": {Micros: 1},
}

// compileTruncation gives NULL for an unknown unit, which is the argument at the given place.
func compileTruncation(place int) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		unitOf := func(value any) (types.Interval, bool) {
			name, _ := value.(string)
			unit, ok := truncationUnits[strings.ToUpper(name)]
			return unit, ok && (c.Type == types.Timestamp || unit.Micros == 0)
		}
		if _, ok := unitOf(c.Args[place].Value); !ok && c.Args[place].Kind == expr.LiteralKind {
			return func(types.Row) any { return nil }
		}
		return compiler.Strict(c, func(v []any) any {
			value, zone := v[1-place].(int64), c.Settings.Zone
			switch unit, ok := unitOf(v[place]); {
			case !ok:
				return nil
			case c.Type == types.Date:
				return truncateDate(value, unit)
			case unit.Micros != 0:
				return temporal.Truncate(value, unit.Micros, zone)
			default:
				return temporal.StartOfDay(truncateDate(temporal.DateOf(temporal.Wall(value, zone)), unit), zone)
			}
		})
	}
}

func truncateDate(date int64, unit types.Interval) int64 {
	wall := temporal.Midnight(date)
	if unit.Months == 0 {
		return temporal.Exact32(date - int64(wall.Weekday()+6)%7)
	}
	return temporal.DateOf(wall.AddDate(0, -int(int64(wall.Month()-1)%unit.Months), 1-wall.Day()))
}

// literalUnit declines all but a plain word, which Spark pastes into the code that it generates.
func literalUnit(c *call) {
	unit, _ := c.Args[0].Value.(string)
	if c.Args[0].Type != types.String || unit == "" || strings.Trim(strings.ToLower(unit), "abcdefghijklmnopqrstuvwxyz_") != "" {
		panic(fault.Declined("the function %s with a unit that is not a word", c.Name))
	}
}

func timestampUnit(c *call, value any) types.Interval {
	name := strings.ToLower(value.(string))
	unit, ok := temporal.Units[name]
	switch {
	case name == "quarter":
		return types.Interval{Months: 3}
	case name == "dayofyear" && c.Is("timestampadd"):
		return types.Interval{Days: 1}
	case !ok:
		panic(invalidUnit.New("%s does not know the unit %s. Give one from YEAR down to MICROSECOND.", c.Name, value))
	}
	return unit
}

func timestampAdd(c *call, v []any) any {
	interval, ok := temporal.AddUnits(types.Interval{}, v[1].(int64), timestampUnit(c, v[0]))
	if !ok {
		panic(fault.Condition{Class: fault.Arithmetic, Name: "DATETIME_OVERFLOW", SQLState: "22008"}.
			New("Adding %d times one %s overflows a timestamp.", v[1], v[0]))
	}
	return temporal.Add(v[2].(int64), interval, zoneFor(c.Settings, c.Type))
}

func timestampDiff(c *call, v []any) any {
	unit := timestampUnit(c, v[0])
	start, end := temporal.Wall(v[1].(int64), c.Settings.Zone), temporal.Wall(v[2].(int64), c.Settings.Zone)
	if unit.Months != 0 {
		return temporal.WholeMonths(start, end) / unit.Months
	}
	return temporal.Elapsed(start, end) / (unit.Days*temporal.Day + unit.Micros)
}
