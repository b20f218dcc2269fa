package temporal

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Formatter writes dates and timestamps by a pattern. It is immutable.
type Formatter struct{ pattern }

// NewFormatter compiles a pattern of java.time letters. It declines one that Spark rejects.
func NewFormatter(text string, policy Policy) *Formatter {
	return &Formatter{compilePattern(text, policy, false)}
}

// moment is a value to be written. A date has no time, and only a timestamp has a zone.
type moment struct {
	wall    time.Time
	hasTime bool
	zone    *time.Location
	instant time.Time
}

// Timestamp writes a timestamp as a zone's clocks show it.
func (f *Formatter) Timestamp(timestamp int64, zone *time.Location) string {
	return f.write(moment{Wall(timestamp, zone), true, zone, time.UnixMicro(timestamp)})
}

// TimestampNTZ writes a timestamp that has no zone.
func (f *Formatter) TimestampNTZ(timestamp int64) string {
	return f.write(moment{wall: Wall(timestamp, time.UTC), hasTime: true})
}

// Date writes a date.
func (f *Formatter) Date(date int64) string { return f.write(moment{wall: Midnight(date)}) }

func (f *Formatter) write(m moment) string {
	if f.policy == Legacy {
		checkLegacyYear(m.wall, m.zone)
	}
	text, ok := f.format(make([]byte, 0, 32), f.elements, m)
	if !ok {
		panic(fault.Declined("a date pattern with a field that the value lacks"))
	}
	return string(text)
}

// format reports false if the value lacks a field outside any optional section.
func (p *pattern) format(text []byte, elements []element, m moment) ([]byte, bool) {
	for i := range elements {
		switch e := &elements[i]; {
		case e.letter == literal:
			text = append(text, e.text...)
		case e.letter == optional:
			if longer, ok := p.format(text, e.section, m); ok {
				text = longer
			}
		case !m.hasTime && e.among("aHkKhmsS"), m.zone == nil && e.among("VzOXxZ"):
			return nil, false
		case e.among("VzOXxZ"):
			text = append(text, e.zoneText(m)...)
		case e.most == 0:
			text = append(text, e.name(int64(p.field(e, m.wall)))...)
		default:
			text = e.appendNumber(text, p.field(e, m.wall))
		}
	}
	return text, true
}

func (p *pattern) field(e *element, wall time.Time) int {
	switch e.letter {
	case 'G':
		return min(max(wall.Year(), 0), 1)
	case 'y':
		if p.hasEra && wall.Year() < 1 {
			return 1 - wall.Year()
		}
		return wall.Year()
	case 'Q', 'q':
		return (int(wall.Month()) + 2) / 3
	case 'M', 'L':
		return int(wall.Month())
	case 'd':
		return wall.Day()
	case 'D':
		return wall.YearDay()
	case 'E':
		return int(wall.Weekday())
	case 'F':
		return (wall.Day()-1)%7 + 1
	case 'a':
		return wall.Hour() / 12
	case 'H':
		return wall.Hour()
	case 'k':
		return (wall.Hour()+23)%24 + 1
	case 'K':
		return wall.Hour() % 12
	case 'h':
		return (wall.Hour()+11)%12 + 1
	case 'm':
		return wall.Minute()
	case 's':
		return wall.Second()
	}
	return wall.Nanosecond() / int(powerOfTen(9-e.count))
}

func (e *element) appendNumber(text []byte, value int) []byte {
	size := max(value, -value)
	switch {
	case e.letter == 'y' && e.count == 2:
		size %= 100
	case value < 0:
		text = append(text, '-')
	case e.signedPastWidth() && int64(value) >= powerOfTen(e.count):
		text = append(text, '+')
	}
	digits := strconv.Itoa(size)
	for range e.count - len(digits) {
		text = append(text, '0')
	}
	return append(text, digits...)
}

// abbreviatedAlike holds the zones that the JDK abbreviates as the zone database has since 1980.
var abbreviatedAlike = []string{
	"UTC", "Etc/UTC", "America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Toronto",
	"Europe/London", "Europe/Paris", "Europe/Berlin", "Europe/Amsterdam", "Asia/Kolkata", "Asia/Tokyo", "Australia/Sydney",
}

func (e *element) zoneText(m moment) string {
	id := factsOf(m.zone).normal
	switch {
	case e.letter == 'V', e.letter == 'z' && (id == "Z" || id[0] == '+' || id[0] == '-'):
		return id
	case e.letter == 'z' && e.count < 4 && m.wall.Year() >= 1980 && slices.Contains(abbreviatedAlike, id):
		abbreviation, _ := m.instant.In(m.zone).Zone()
		return abbreviation
	case e.letter == 'z':
		panic(fault.Declined("the name of the time zone %s", id))
	}
	offset, sign := m.wall.Unix()-m.instant.Unix(), "+"
	if offset < 0 {
		offset, sign = -offset, "-"
	}
	style, hourDigits := e.offsetStyle(), 2
	if e.localizedOffset() {
		style, sign = offsetStyle{zero: "GMT", separator: ":", minutesIfAny: e.count == 1, secondsAllowed: true}, "GMT"+sign
		hourDigits = min(e.count, 2)
	}
	if !style.secondsAllowed {
		offset -= offset % 60
	}
	if offset == 0 {
		return style.zero
	}
	text := fmt.Sprintf("%s%0*d", sign, hourDigits, offset/3600)
	if !style.minutesIfAny || offset%3600 != 0 {
		text += fmt.Sprintf("%s%02d", style.separator, offset/60%60)
	}
	if offset%60 != 0 {
		text += fmt.Sprintf("%s%02d", style.separator, offset%60)
	}
	return text
}
