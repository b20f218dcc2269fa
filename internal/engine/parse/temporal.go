package parse

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// datetimeLiteral returns nil for text that is not of the type.
func (p *parser) datetimeLiteral(text string, t *types.Type) *pb.Expression {
	if _, special := temporal.ParseSpecial(strings.TrimSpace(text)); special {
		panic(fault.Declined("a date or timestamp literal such as 'today'"))
	}
	var value int64
	var ok bool
	switch t {
	case types.Date:
		value, ok = temporal.ParseDate(text)
	case types.Timestamp:
		value, ok = temporal.ParseTimestamp(text, p.settings.Zone)
	default:
		value, ok = temporal.ParseTimestampNTZ(text)
	}
	if !ok {
		return nil
	}
	return literal(value, t)
}

// unitFields gives the field of an interval type that each unit counts towards.
var unitFields = map[string]string{
	"YEAR": "YEAR", "MONTH": "MONTH", "WEEK": "DAY", "DAY": "DAY", "HOUR": "HOUR", "MINUTE": "MINUTE",
	"SECOND": "SECOND", "MILLISECOND": "SECOND", "MICROSECOND": "SECOND", "NANOSECOND": "SECOND",
}

func unitField(word string) string { return unitFields[strings.TrimSuffix(word, "S")] }

// seesIntervalPart reports whether an amount and its unit come so far ahead.
func (p *parser) seesIntervalPart(ahead int) bool {
	if key := p.peek(ahead).key; key == "+" || key == "-" {
		ahead++
	}
	amount := p.peek(ahead)
	return (amount.kind == stringToken || amount.kind == numberToken) && unitField(p.peek(ahead+1).key) != ""
}

// interval reads a literal such as INTERVAL 1 DAY 2 HOURS or INTERVAL '1-6' YEAR TO MONTH.
func (p *parser) interval() *pb.Expression {
	p.expect("INTERVAL")
	var words []string
	for p.seesIntervalPart(0) {
		negative, quoted := p.acceptOne("+", "-") == "-", p.peek(0).kind == stringToken
		amount := p.take().text
		if quoted {
			amount = unquote(amount)
		}
		if rest, signed := strings.CutPrefix(amount, "-"); negative {
			amount = choose(signed, rest, "-"+amount)
		}
		if strings.ContainsFunc(amount, unicode.IsLetter) {
			panic(oddInterval())
		}
		if p.peek(1).key == "TO" && quoted && words == nil {
			return p.intervalOfFields(amount)
		}
		words = append(words, amount, p.take().text)
	}
	if p.sees("TO") {
		panic(oddInterval())
	}
	return intervalOfUnits(strings.Join(words, " "))
}

func oddInterval() *fault.Decline { return fault.Declined("an interval literal of an odd form") }

func (p *parser) intervalOfFields(text string) *pb.Expression {
	t := p.intervalType()
	var value int64
	if t == types.Calendar || p.seesIntervalPart(0) || fault.Try(func() { value = temporal.ParseInterval(text, t) }) != nil {
		panic(oddInterval())
	}
	return literal(value, t)
}

// intervalOfUnits reads text such as "1 day 2 hours". The type spans the units that it names.
func intervalOfUnits(text string) *pb.Expression {
	interval, ok := temporal.ParseCalendar(text)
	var yearMonth, dayTime []int
	for word := range strings.FieldsSeq(strings.ToUpper(text)) {
		if i := slices.Index(yearMonthFields, unitField(word)); i >= 0 {
			yearMonth = append(yearMonth, i)
		} else if i := slices.Index(dayTimeFields, unitField(word)); i >= 0 {
			dayTime = append(dayTime, i)
		}
	}
	switch {
	case !ok || (yearMonth == nil) == (dayTime == nil) || strings.ContainsAny(text, "\x1c\x1d\x1e\x1f"):
		panic(oddInterval())
	case yearMonth != nil:
		return literal(interval.Months, types.YearMonthOf(slices.Min(yearMonth), slices.Max(yearMonth)))
	}
	return literal(temporal.Exact(interval.Days, temporal.Day, interval.Micros), types.DayTimeOf(slices.Min(dayTime), slices.Max(dayTime)))
}
