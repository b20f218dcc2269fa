package temporal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// intervalField is a field of a year-month or day-time interval.
type intervalField struct {
	unit      int64  // in months or microseconds
	separator string // before it, when it is not the first
	digits    int    // the most that it has when it is the first
}

var intervalFields = map[types.Kind][]intervalField{
	types.YearMonthKind: {{12, "", 18}, {1, "-", 18}},
	types.DayTimeKind:   {{Day, "", 9}, {Hour, " ", 10}, {Minute, ":", 12}, {Second, ":", 13}},
}

// Unit returns the months or microseconds in an interval type's last field.
func Unit(t *types.Type) int64 { return intervalFields[t.Kind][t.End].unit }

// IntervalText writes a year-month or day-time interval as a cast to string does.
func IntervalText(value int64, t *types.Type) string {
	text, rest := []byte("INTERVAL '"), uint64(value)
	if value < 0 {
		text, rest = append(text, '-'), -rest
	}
	for i, field := range intervalFields[t.Kind][t.Start : t.End+1] {
		if i > 0 {
			text = append(text, field.separator...)
		}
		width := 1
		if t.Kind == types.DayTimeKind && field.unit != Day {
			width = 2
		}
		text = fmt.Appendf(text, "%0*d", width, rest/uint64(field.unit))
		if rest %= uint64(field.unit); field.unit == Second && rest != 0 {
			text = append(text, strings.TrimRight(fmt.Sprintf(".%06d", rest), "0")...)
		}
	}
	return string(text) + "'" + strings.TrimPrefix(t.SQL(), "INTERVAL")
}

var intervalLiteral = regexp.MustCompile(`^(?i:INTERVAL)[\s\v]+([+|-]?)'(.*)'([\s\v]+[a-zA-Z\s\v]+)$`)

// ParseInterval reads a year-month or day-time interval as a cast does: its
// fields alone, such as -1 02:30, or a whole literal of the same type. Text of
// another shape raises Spark's error, ANSI mode or not.
func ParseInterval(text string, t *types.Type) int64 {
	s, sign := scanner(trim(text)), int64(1)
	if match := intervalLiteral.FindStringSubmatch(string(s)); match != nil &&
		strings.EqualFold("interval "+strings.Join(strings.Fields(match[3]), " "), t.String()) {
		if s = scanner(match[2]); match[1] == "-" {
			sign = -1
		}
	}
	if s.skip("-") {
		sign = -sign
	} else {
		s.skip("+|") // Spark takes a bar for a plus
	}
	fields := intervalFields[t.Kind][t.Start : t.End+1]
	counts, micros := make([]int64, len(fields)), int64(0)
	for i, field := range fields {
		most := field.digits
		if i > 0 && t.Kind == types.DayTimeKind {
			most = 2
		}
		if t.Kind == types.YearMonthKind && s.digits() > most {
			panic(outOfRange())
		}
		if i > 0 && !s.skip(field.separator) || !s.number(&counts[i], 1, most) {
			panic(unmatchedInterval(text, t))
		}
	}
	if Unit(t) == Second && s.skip(".") {
		if n := s.digits(); n < 1 || n > 9 {
			panic(unmatchedInterval(text, t))
		}
		micros = s.fraction(s.digits(), 6)
	}
	if s != "" {
		panic(unmatchedInterval(text, t))
	}
	if len(fields) == 1 && counts[0] == 0 {
		return micros // Spark takes the fraction's sign from the whole seconds, so -0.5 is positive
	}
	return sumFields(fields, counts, sign, micros)
}

func sumFields(fields []intervalField, counts []int64, sign, micros int64) int64 {
	total := sign * micros
	for i, field := range fields {
		if i > 0 && counts[i] >= fields[i-1].unit/field.unit {
			panic(fault.Declined("an interval with a field beyond its range"))
		}
		total = Exact(sign*counts[i], field.unit, total)
	}
	if fields[0].unit < Second {
		return Exact32(total)
	}
	return total
}

func unmatchedInterval(text string, t *types.Type) *fault.Error {
	name := "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
	if t.Kind == types.DayTimeKind {
		name += "_WITH_NOTICE"
	}
	return fault.Condition{Class: fault.IllegalArgument, Name: name, SQLState: "22006"}.
		New("The text '%s' does not have the fields of an %s, as in %s.", text, t, IntervalText(0, t))
}

// CalendarText writes a calendar interval as a cast to string does.
func CalendarText(interval types.Interval) string {
	var terms []string
	add := func(count decimal.Decimal, unit string) {
		if !count.IsZero() {
			terms = append(terms, count.String(), unit)
		}
	}
	add(decimal.NewFromInt(interval.Months/12), "years")
	add(decimal.NewFromInt(interval.Months%12), "months")
	add(decimal.NewFromInt(interval.Days), "days")
	add(decimal.NewFromInt(interval.Micros/Hour), "hours")
	add(decimal.NewFromInt(interval.Micros%Hour/Minute), "minutes")
	add(decimal.New(interval.Micros%Minute, -6), "seconds")
	if terms == nil {
		return "0 seconds"
	}
	return strings.Join(terms, " ")
}

// Units holds one of each unit of a calendar interval, by its singular name in lower case.
var Units = map[string]types.Interval{
	"year": {Months: 12}, "month": {Months: 1}, "week": {Days: 7}, "day": {Days: 1},
	"hour": {Micros: Hour}, "minute": {Micros: Minute}, "second": {Micros: Second},
	"millisecond": {Micros: Millisecond}, "microsecond": {Micros: 1},
}

// AddUnits returns the sum of an interval and count times a unit, and whether it fits.
func AddUnits(sum types.Interval, count int64, unit types.Interval) (types.Interval, bool) {
	months, monthsFit := Linear(count, unit.Months, sum.Months)
	days, daysFit := Linear(count, unit.Days, sum.Days)
	micros, microsFit := Linear(count, unit.Micros, sum.Micros)
	return types.Interval{Months: months, Days: days, Micros: micros},
		monthsFit && daysFit && microsFit && months == int64(int32(months)) && days == int64(int32(days))
}

const blank = `[\s\v\x1c-\x1f]`

var (
	calendarPrefix = regexp.MustCompile(`^interval` + blank + `+`)
	calendarTerm   = regexp.MustCompile(`^(?:([+-])` + blank + `*)?(\d*)(\.\d{0,9})?` + blank + `+([a-z]+?)s?(?:` + blank + `+|$)`)
)

// ParseCalendar reads a calendar interval such as "interval 1 day -2.5 seconds".
func ParseCalendar(text string) (sum types.Interval, ok bool) {
	text = calendarPrefix.ReplaceAllString(strings.ToLower(trim(text)), "")
	for text != "" {
		match := calendarTerm.FindStringSubmatch(text)
		if match == nil {
			return sum, false
		}
		sign, whole, fraction, name := match[1], match[2], scanner(match[3]), match[4]
		unit, known := Units[name]
		count, err := strconv.ParseInt("0"+whole, 10, 64)
		if !known || err != nil || fraction != "" && name != "second" || whole == "" && (fraction == "" || sign == "" && fraction == ".") {
			return sum, false
		}
		fraction.skip(".")
		micros := fraction.fraction(len(fraction), 6)
		if sign == "-" {
			count, micros = -count, -micros
		}
		if sum, ok = AddUnits(sum, count, unit); ok {
			sum, ok = AddUnits(sum, micros, Units["microsecond"])
		}
		if !ok {
			break
		}
		text = text[len(match[0]):]
	}
	return sum, ok
}
