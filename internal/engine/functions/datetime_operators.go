package functions

import (
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var timeAddedToDate = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", SQLState: "22006"}

func init() {
	declare([]function{
		{Name: "date_plus_interval", Internal: true, Args: exact(types.Date, oneOf(yearMonth, types.Calendar)), Result: is(types.Date),
			Display: pattern("%s + %s"), Eval: datePlusInterval},
		{Name: "timestamp_plus_interval", Internal: true, Args: exact(anyTimestamp, oneOf(dayTime, yearMonth, types.Calendar)),
			Result: likeArg(0), Display: pattern("%s + %s"), Eval: func(c *call, v []any) any {
				return temporal.Add(v[0].(int64), asCalendar(v[1], c.Args[1].Type), zoneFor(c.Settings, c.Type))
			}},
		{Name: "subtract_dates", Internal: true, Args: args(types.Date, types.Date), Result: is(types.DayTimeOf(types.Day, types.Day)),
			Display: infix("-"), Eval: binary(func(end, start int64) int64 { return temporal.Exact(end-start, temporal.Day, 0) })},
		{Name: "subtract_timestamps", Internal: true, Args: all(likeTimestamps, exact(anyTimestamp, anyTimestamp)), Result: is(dayTime.concrete),
			Display: infix("-"), Eval: func(c *call, v []any) any {
				zone := zoneFor(c.Settings, c.Args[0].Type)
				return temporal.Elapsed(temporal.Wall(v[1].(int64), zone), temporal.Wall(v[0].(int64), zone))
			}},
	})
}

// temporalArithmetic rewrites a call of +, -, * or / on dates, timestamps or
// intervals. It sees the operands as they were written, and returns nil for
// any other call, and for a sum or difference of two like intervals.
func temporalArithmetic(c *call) *call {
	switch c.Name {
	case "+":
		return temporalSum(c)
	case "-":
		return temporalDifference(c)
	case "*":
		return scaledInterval(c, c.Args[0], c.Args[1], c.Args[1], c.Args[0])
	case "/":
		return scaledInterval(c, c.Args[0], c.Args[1])
	}
	return nil
}

// typeOperands gives a type to a NULL or a string beside a date, timestamp or
// interval, where the operator has no form for it as it is.
func typeOperands(c *call) {
	for i, arg := range c.Args {
		switch other := c.Args[1-i].Type; {
		case arg.Type == types.Null && other.IsDatetime() && c.Name == "+":
			c.Args[i] = Coerce(c.Settings, arg, dayTime.concrete)
		case arg.Type == types.Null && (other.IsDatetime() || other.IsInterval()):
			c.Args[i] = Coerce(c.Settings, arg, other)
		case arg.Type == types.Null && other == types.Calendar:
			panic(declineTypes(c))
		case arg.Type == types.String && other == types.Date && (c.Name == "+" || i == 1):
			promoteStrings(c)
		}
	}
}

func temporalSum(c *call) *call {
	typeOperands(c)
	for i, arg := range c.Args {
		if sum := plusInterval(c, arg, c.Args[1-i]); sum != nil {
			return sum
		}
	}
	for i, arg := range c.Args {
		if arg.Type == types.Date {
			return sibling(c, "date_add", arg, c.Args[1-i])
		}
	}
	return nil
}

func temporalDifference(c *call) *call {
	typeOperands(c)
	left, right := c.Args[0], c.Args[1]
	switch {
	case left.Type == types.Date && isWholeDays(right.Type):
		days := wholeDays(c, right)
		return sibling(c, "date_add", left, sibling(c, "negative", days).Shown(func() string { return "(- " + Text(days) + ")" }))
	case takesInterval(left.Type, right.Type):
		return plusInterval(c, left, sibling(c, "negative", right)).Shown(func() string { return Text(left) + " - " + Text(right) })
	case left.Type.IsTimestamp() || right.Type.IsTimestamp():
		return sibling(c, "subtract_timestamps", left, right)
	case right.Type == types.Date:
		return sibling(c, "subtract_dates", left, right)
	case left.Type == types.Date:
		return sibling(c, "date_sub", left, right)
	}
	return nil
}

// takesInterval reports whether Spark treats the first type as a moment to which the second is added.
func takesInterval(start, interval *types.Type) bool {
	if interval.Kind == types.YearMonthKind {
		return start.IsDatetime()
	}
	return (interval.Kind == types.DayTimeKind || interval == types.Calendar) && start.Kind != interval.Kind
}

func isWholeDays(t *types.Type) bool { return t.Kind == types.DayTimeKind && t.End == types.Day }

func wholeDays(c *call, interval *expr.Expr) *expr.Expr {
	return extractFromInterval(c, "day", interval).Shown(func() string { return "extractansiintervaldays(" + Text(interval) + ")" })
}

// plusInterval binds start + interval, or returns nil if they are not that.
func plusInterval(c *call, start, interval *expr.Expr) *expr.Expr {
	switch t := start.Type; {
	case !takesInterval(t, interval.Type):
		return nil
	case t == types.Date && isWholeDays(interval.Type):
		return sibling(c, "date_add", start, wholeDays(c, interval))
	case t == types.Date && interval.Type.Kind != types.DayTimeKind:
		return Bind(&call{Name: "date_plus_interval", Settings: c.Settings, Args: []*expr.Expr{start, interval}, Option: c.Option})
	case t == types.Date:
		return sibling(c, "timestamp_plus_interval", Coerce(c.Settings, start, types.Timestamp), interval)
	case t == types.String:
		return Coerce(c.Settings, sibling(c, "timestamp_plus_interval", Coerce(c.Settings, start, types.Timestamp), interval), t)
	}
	return sibling(c, "timestamp_plus_interval", start, interval)
}

func datePlusInterval(c *call, v []any) any {
	date, interval, zone := v[0].(int64), asCalendar(v[1], c.Args[1].Type), c.Settings.Zone
	switch {
	case interval.Micros == 0:
		return temporal.Exact32(addMonthsToDate(date, interval.Months) + interval.Days)
	case operatorMode(c) == ANSICast:
		panic(timeAddedToDate.New("A date takes no hours, minutes or seconds, but the interval is %s.", temporal.CalendarText(interval)))
	}
	return temporal.DateOf(temporal.Wall(temporal.Add(temporal.StartOfDay(date, zone), interval, zone), zone))
}

// likeTimestamps casts one side of a difference to the other's kind of timestamp.
func likeTimestamps(c *call) {
	for i, arg := range c.Args {
		switch other := c.Args[1-i].Type; {
		case arg.Type == types.Timestamp && other == types.TimestampNTZ,
			other.IsTimestamp() && (arg.Type == types.Date || arg.Type == types.String && c.Settings.ANSI):
			c.Args[i] = Coerce(c.Settings, arg, other)
		}
	}
}
