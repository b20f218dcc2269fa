package functions

import (
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	invalidExtractField = fault.AnalysisCondition("INVALID_EXTRACT_FIELD", "42601")

	secondsWithFraction = types.DecimalOf(8, 6)
)

func init() {
	isoWeekday := func(wall time.Time) int { return (int(wall.Weekday()) + 6) % 7 }
	declare([]function{
		dateField("year", time.Time.Year),
		dateField("quarter", func(wall time.Time) int { return (int(wall.Month()) + 2) / 3 }),
		dateField("month", func(wall time.Time) int { return int(wall.Month()) }),
		dateField("weekofyear", func(wall time.Time) int { _, week := wall.ISOWeek(); return week }),
		dateField("dayofyear", time.Time.YearDay),
		dateField("dayofmonth", time.Time.Day, "day"),
		dateField("dayofweek", func(wall time.Time) int { return int(wall.Weekday()) + 1 }),
		dateField("weekday", isoWeekday),
		{Name: "yearofweek", Internal: true, Args: args(types.Date), Result: is(types.Integer),
			Eval: unary(func(date int64) int64 { year, _ := temporal.Midnight(date).ISOWeek(); return int64(year) })},
		{Name: "monthname", Args: args(types.Date), Result: is(types.String),
			Eval: unary(func(date int64) string { return temporal.Midnight(date).Format("Jan") })},
		{Name: "dayname", Args: args(types.Date), Result: is(types.String),
			Eval: unary(func(date int64) string { return temporal.Midnight(date).Format("Mon") })},

		timeField("hour", time.Time.Hour),
		timeField("minute", time.Time.Minute),
		timeField("second", time.Time.Second),
		{Name: "secondwithfraction", Internal: true, Args: args(anyTimestamp), Result: is(secondsWithFraction),
			Eval: func(c *call, v []any) any {
				wall := temporal.Wall(v[0].(int64), zoneFor(c.Settings, c.Args[0].Type))
				return decimal.New(int64(wall.Second()*temporal.Second+wall.Nanosecond()/1000), -6)
			}},

		{Name: "extract", Aliases: []string{"datepart"}, Args: extractArgs, Rewrite: rewriteExtract,
			Display: func(c *call) string { return pattern(c.Name + "(%s FROM %s)")(c) }},
		{Name: "date_part", Args: extractArgs, Rewrite: rewriteExtract},
		{Name: "interval_field", Internal: true, Args: args(anyType), Eval: intervalField,
			Result: func(c *call) *types.Type { return intervalFieldTypes[c.Option.(string)] }},
	})
}

func dateField(name string, field func(time.Time) int, aliases ...string) function {
	return function{Name: name, Aliases: aliases, Args: args(types.Date), Result: is(types.Integer),
		Eval: unary(func(date int64) int64 { return int64(field(temporal.Midnight(date))) })}
}

func timeField(name string, field func(time.Time) int) function {
	return function{Name: name, Args: args(anyTimestamp), Result: is(types.Integer), Eval: func(c *call, v []any) any {
		return int64(field(temporal.Wall(v[0].(int64), zoneFor(c.Settings, c.Args[0].Type))))
	}}
}

// extractors maps each function that extract stands for to the names of its field.
var extractors = map[string][]string{
	"year":               {"YEAR", "YEARS", "Y", "YR", "YRS"},
	"yearofweek":         {"YEAROFWEEK"},
	"quarter":            {"QUARTER", "QTR"},
	"month":              {"MONTH", "MONTHS", "MON", "MONS"},
	"weekofyear":         {"WEEK", "WEEKS", "W"},
	"day":                {"DAY", "DAYS", "D"},
	"dayofweek":          {"DAYOFWEEK", "DOW"},
	"weekday":            {"DAYOFWEEK_ISO", "DOW_ISO"},
	"dayofyear":          {"DOY"},
	"hour":               {"HOUR", "HOURS", "H", "HR", "HRS"},
	"minute":             {"MINUTE", "MINUTES", "M", "MIN", "MINS"},
	"secondwithfraction": {"SECOND", "SECONDS", "S", "SEC", "SECS"},
}

func extractArgs(c *call) {
	all(args(anyType, anyType), constant(0))(c)
	if t := c.Args[0].Type; t != types.String && t != types.Null {
		panic(declineTypes(c))
	}
}

func rewriteExtract(c *call) *expr.Expr {
	field, given := c.Args[0].Fold().(string)
	if !given {
		return expr.Literal(nil, types.Double)
	}
	source := c.Args[1]
	for name, spellings := range extractors {
		switch t := source.Type; {
		case !slices.Contains(spellings, strings.ToUpper(field)):
		case t.IsInterval() || t == types.Calendar:
			if hasIntervalField(t, name) {
				return extractFromInterval(c, name, source)
			}
		case name == "weekday":
			return sibling(c, "+", sibling(c, name, source), integer(1))
		default:
			return sibling(c, name, source)
		}
	}
	panic(invalidExtractField.New("%s is %s, which has no field %s.", Text(source), source.Type, field))
}

var intervalFieldTypes = map[string]*types.Type{
	"year": types.Integer, "month": types.Byte,
	"day": types.Integer, "hour": types.Byte, "minute": types.Byte, "secondwithfraction": secondsWithFraction,
}

func hasIntervalField(t *types.Type, name string) bool {
	switch t.Kind {
	case types.YearMonthKind:
		return slices.Contains([]string{"year", "month"}[t.Start:t.End+1], name)
	case types.DayTimeKind:
		return slices.Contains([]string{"day", "hour", "minute", "secondwithfraction"}[t.Start:t.End+1], name)
	}
	return intervalFieldTypes[name] != nil
}

func extractFromInterval(c *call, field string, interval *expr.Expr) *expr.Expr {
	return Bind(&call{Name: "interval_field", Settings: c.Settings, Args: []*expr.Expr{interval}, Option: field})
}

func intervalField(c *call, v []any) any {
	switch interval := asCalendar(v[0], c.Args[0].Type); c.Option {
	case "year":
		return interval.Months / 12
	case "month":
		return interval.Months % 12
	case "day":
		return temporal.Exact32(interval.Days + interval.Micros/temporal.Day)
	case "hour":
		return interval.Micros % temporal.Day / temporal.Hour
	case "minute":
		return interval.Micros % temporal.Hour / temporal.Minute
	default:
		return decimal.New(interval.Micros%temporal.Minute, -6)
	}
}
