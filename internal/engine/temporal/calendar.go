package temporal

import (
	"math"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Lengths in microseconds.
const (
	Millisecond = 1000
	Second      = 1000 * Millisecond
	Minute      = 60 * Second
	Hour        = 60 * Minute
	Day         = 24 * Hour
)

const (
	secondsPerDay = Day / Second
	maxYear       = 999_999_999 // of java.time
)

// outOfRange stands for the JVM's bare ArithmeticException.
func outOfRange() *fault.Decline {
	return fault.Declined("a date, timestamp or interval that overflows")
}

// Linear returns count*unit + rest, and whether both steps fit in 64 bits.
func Linear(count, unit, rest int64) (int64, bool) {
	product := count * unit
	sum := product + rest
	return sum, (count == 0 || product/count == unit && (count != -1 || unit != math.MinInt64)) && sum > product == (rest > 0)
}

// Exact is [Linear], declining an overflow.
func Exact(count, unit, rest int64) int64 {
	sum, ok := Linear(count, unit, rest)
	if !ok {
		panic(outOfRange())
	}
	return sum
}

// Exact32 declines a number of days or months that does not fit in 32 bits.
func Exact32(n int64) int64 {
	if n != int64(int32(n)) {
		panic(outOfRange())
	}
	return n
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n/divisor - 1
	}
	return n / divisor
}

// Midnight returns the wall time at which a date begins.
func Midnight(date int64) time.Time { return time.Unix(date*secondsPerDay, 0).UTC() }

// DateOf returns a wall time's date.
func DateOf(wall time.Time) int64 { return Exact32(FloorDiv(wall.Unix(), secondsPerDay)) }

// Fields are the parts of a wall time.
type Fields struct{ Year, Month, Day, Hour, Minute, Second, Micro int64 }

// Wall returns the wall time, if every field is within its range.
func (f Fields) Wall() (time.Time, bool) {
	wall := time.Date(int(f.Year), time.Month(f.Month), int(f.Day), int(f.Hour), int(f.Minute), int(f.Second), int(f.Micro)*1000, time.UTC)
	return wall, -maxYear <= f.Year && f.Year <= maxYear && fieldsOf(wall) == f
}

func fieldsOf(wall time.Time) Fields {
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	return Fields{int64(year), int64(month), int64(day), int64(hour), int64(minute), int64(second), int64(wall.Nanosecond() / 1000)}
}

// Wall returns what a zone's clocks read at a timestamp.
func Wall(timestamp int64, zone *time.Location) time.Time {
	utc := time.UnixMicro(timestamp).UTC()
	return utc.Add(time.Duration(offsetAt(zone, utc.Unix())) * time.Second)
}

// Instant returns the first timestamp at which a zone's clocks read a wall
// time. A time that they skipped is moved on by the length of the gap.
func Instant(wall time.Time, zone *time.Location) int64 {
	offset, _, _ := offsetsFor(zone, wall)
	return atOffset(wall, offset)
}

func atOffset(wall time.Time, offset int64) int64 {
	timestamp, ok := tryOffset(wall, offset)
	if !ok {
		panic(outOfRange())
	}
	return timestamp
}

func tryOffset(wall time.Time, offset int64) (int64, bool) {
	second, micros := wall.Unix()-offset, int64(wall.Nanosecond()/1000)
	if second < 0 { // so that the least timestamp is reached from above
		second, micros = second+1, micros-Second
	}
	return Linear(second, Second, micros)
}

// StartOfDay returns a date's first timestamp in a zone.
func StartOfDay(date int64, zone *time.Location) int64 {
	offset, _, gap := offsetsFor(zone, Midnight(date))
	timestamp := atOffset(Midnight(date), offset)
	if gap {
		change, _ := time.UnixMicro(timestamp).In(zone).ZoneBounds()
		return change.UnixMicro()
	}
	return timestamp
}

// Rezone returns the timestamp at which the clocks of one zone read what those
// of another read at the given one.
func Rezone(timestamp int64, from, to *time.Location) int64 {
	return Instant(Wall(timestamp, from), to)
}

// onWall changes a timestamp's wall time. Of two timestamps that have the new
// one, it takes that with the old offset.
func onWall(timestamp int64, zone *time.Location, change func(time.Time) time.Time) int64 {
	wall := change(Wall(timestamp, zone))
	offset, last, _ := offsetsFor(zone, wall)
	if last != offset && last == offsetAt(zone, FloorDiv(timestamp, Second)) {
		offset = last
	}
	return atOffset(wall, offset)
}

// MonthLength returns the number of days in a wall time's month.
func MonthLength(wall time.Time) int {
	return time.Date(wall.Year(), wall.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// AddMonths moves a wall time, to the month's last day if its own is missing.
func AddMonths(wall time.Time, months int64) time.Time {
	first := wall.AddDate(0, int(months), 1-wall.Day())
	return first.AddDate(0, 0, min(wall.Day(), MonthLength(first))-1)
}

// Add adds an interval's months and then its days to a timestamp's wall time,
// and then its microseconds as elapsed time.
func Add(timestamp int64, interval types.Interval, zone *time.Location) int64 {
	if interval.Months != 0 {
		timestamp = onWall(timestamp, zone, func(wall time.Time) time.Time { return AddMonths(wall, interval.Months) })
	}
	if interval.Days != 0 {
		timestamp = onWall(timestamp, zone, func(wall time.Time) time.Time { return wall.AddDate(0, 0, int(interval.Days)) })
	}
	return Exact(interval.Micros, 1, timestamp)
}

// Truncate rounds a timestamp's wall time down to a day or a whole part of one.
func Truncate(timestamp, unit int64, zone *time.Location) int64 {
	return onWall(timestamp, zone, func(wall time.Time) time.Time { return wall.Truncate(time.Duration(unit) * time.Microsecond) })
}

// Elapsed returns the microseconds from one wall time to another.
func Elapsed(start, end time.Time) int64 { return Exact(atOffset(start, 0), -1, atOffset(end, 0)) }

// WholeMonths counts the complete months from one wall time to another.
func WholeMonths(start, end time.Time) int64 {
	// A last day counts only once its time of day is reached.
	from, to := DateOf(start), DateOf(end)
	switch clock := end.Sub(Midnight(to)) - start.Sub(Midnight(from)); {
	case to > from && clock < 0:
		to--
	case to < from && clock > 0:
		to++
	}
	position := func(f Fields) int64 { return (f.Year*12+f.Month)*32 + f.Day }
	return (position(fieldsOf(Midnight(to))) - position(fieldsOf(start))) / 32
}

// MonthsBetween returns the months from start to end: a whole number between
// like days of the month or two last days, and otherwise in months of 31 days.
func MonthsBetween(end, start int64, zone *time.Location) float64 {
	to, from := Wall(end, zone), Wall(start, zone)
	months := float64((to.Year()-from.Year())*12 + int(to.Month()-from.Month()))
	if to.Day() == from.Day() || to.Day() == MonthLength(to) && from.Day() == MonthLength(from) {
		return months
	}
	intoMonth := func(timestamp int64, wall time.Time) int64 {
		return int64(wall.Day())*secondsPerDay + (timestamp-StartOfDay(DateOf(wall), zone))/Second
	}
	return months + float64(intoMonth(end, to)-intoMonth(start, from))/(31*secondsPerDay)
}
