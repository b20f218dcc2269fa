package temporal

import (
	"regexp"
	"strings"
	"time"
)

// ParseDate reads a date as a cast does: a year of four digits or more, perhaps
// -month, perhaps -day, and after the day a space or T and anything at all.
func ParseDate(text string) (int64, bool) {
	s, f := scanner(trim(text)), Fields{Month: 1, Day: 1}
	if !s.date(&f, 7) || s != "" && !s.skip(" T") {
		return 0, false
	}
	wall, ok := f.Wall()
	date := FloorDiv(wall.Unix(), secondsPerDay)
	return date, ok && date == int64(int32(date))
}

// date reads a whole date, or the start of one that ends the text.
func (s *scanner) date(f *Fields, yearDigits int) bool {
	negative := strings.HasPrefix(string(*s), "-")
	s.skip("+-")
	if !s.number(&f.Year, 4, yearDigits) {
		return false
	}
	if negative {
		f.Year = -f.Year
	}
	return s.parts("-", &f.Month, &f.Day)
}

// parts reads short numbers, each after the separator, until the text ends.
func (s *scanner) parts(separator string, into ...*int64) bool {
	for _, part := range into {
		if *s != "" && (!s.skip(separator) || !s.number(part, 1, 2)) {
			return false
		}
	}
	return true
}

// Written is a timestamp as some text gave it.
type Written struct {
	Wall     time.Time
	Zone     *time.Location // nil, unless the text names one
	TimeOnly bool           // the text has no date, which means today
}

// ReadTimestamp reads a timestamp as a cast does: a date, a time of day or
// both, cut short after any field, and after the seconds perhaps a zone.
func ReadTimestamp(text string) (w Written, ok bool) {
	s, f := scanner(trim(text)), Fields{Year: 1970, Month: 1, Day: 1}
	w.TimeOnly = strings.HasPrefix(text, "T") && s.skip("T") || strings.HasPrefix(string(s[s.digits():]), ":")
	if !w.TimeOnly && !s.date(&f, 6) {
		return w, false
	}
	if w.TimeOnly || s.skip(" T") {
		if !s.number(&f.Hour, 1, 2) || !s.parts(":", &f.Minute, &f.Second) {
			return w, false
		}
		if s.skip(".") {
			f.Micro = s.fraction(s.digits(), 6)
		}
		if s != "" {
			if w.Zone, ok = Zone(trimAsJava(string(s))); !ok {
				return w, false
			}
		}
	} else if s != "" {
		return w, false
	}
	w.Wall, ok = f.Wall()
	return w, ok
}

// ParseTimestamp casts text to a timestamp. The zone is for text that names none.
func ParseTimestamp(text string, zone *time.Location) (int64, bool) {
	w, ok := ReadTimestamp(text)
	if !ok {
		return 0, false
	}
	if w.Zone != nil {
		zone = w.Zone
	}
	if w.TimeOnly {
		w.Wall = w.Wall.AddDate(0, 0, int(DateOf(Wall(time.Now().UnixMicro(), zone))))
	}
	offset, _, _ := offsetsFor(zone, w.Wall)
	return tryOffset(w.Wall, offset)
}

// ParseTimestampNTZ casts text to a timestamp without a zone, ignoring any that it names.
func ParseTimestampNTZ(text string) (int64, bool) {
	w, ok := ReadTimestamp(text)
	timestamp, fits := tryOffset(w.Wall, 0)
	return timestamp, ok && fits && !w.TimeOnly
}

// Special is a word that stands for a date or a timestamp, in a constant only.
type Special string

var specialText = regexp.MustCompile(`^([a-zA-Z]+)[ \t]*(.*)$`)

// ParseSpecial reads epoch, now, today, yesterday or tomorrow. All but now may
// be followed by a zone, which is checked and then ignored.
func ParseSpecial(text string) (Special, bool) {
	match := specialText.FindStringSubmatch(trimAsJava(text))
	if match == nil {
		return "", false
	}
	switch word := Special(strings.ToLower(match[1])); word {
	case "epoch", "today", "yesterday", "tomorrow", "now":
		_, zoned := Zone(match[2])
		return word, match[2] == "" || zoned && word != "now"
	}
	return "", false
}

func (s Special) days() int64 { return map[Special]int64{"yesterday": -1, "tomorrow": 1}[s] }

// Date returns the date that the word means at a moment.
func (s Special) Date(now time.Time, zone *time.Location) int64 {
	if s == "epoch" {
		return 0
	}
	return DateOf(Wall(now.UnixMicro(), zone)) + s.days()
}

// Timestamp returns the timestamp that the word means at a moment.
func (s Special) Timestamp(now time.Time, zone *time.Location) int64 {
	switch s {
	case "epoch":
		return 0
	case "now":
		return now.UnixMicro()
	}
	return onWall(Truncate(now.UnixMicro(), Day, zone), zone, func(wall time.Time) time.Time { return wall.AddDate(0, 0, int(s.days())) })
}

// TimestampNTZ returns the timestamp without a zone that the word means at a moment.
func (s Special) TimestampNTZ(now time.Time, zone *time.Location) int64 {
	if s == "now" {
		return Rezone(now.UnixMicro(), zone, time.UTC)
	}
	return s.Date(now, zone) * Day
}

// DateText writes a date as a cast to string does.
func DateText(date int64) string { return isoText(Midnight(date), time.DateOnly) }

// TimestampText writes a timestamp as a cast to string does.
func TimestampText(timestamp int64, zone *time.Location) string {
	return isoText(Wall(timestamp, zone), "2006-01-02 15:04:05.999999")
}

func isoText(wall time.Time, layout string) string {
	if wall.Year() > 9999 {
		return "+" + wall.Format(layout)
	}
	return wall.Format(layout)
}
