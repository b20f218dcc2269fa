// Package temporal is the calendar as Spark and java.time see it: zones, dates,
// timestamps, intervals, and their text.
//
// A date is days since 1970 and a timestamp is microseconds since 1970. A wall
// time, which is what a clock in some zone reads, is a [time.Time] in UTC. A
// timestamp without a zone is its wall time's microseconds, so it is handled as
// a timestamp in [time.UTC].
//
// Where Spark's answer is in doubt, or is an exception without an error
// condition, these functions panic with a decline.
package temporal

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// zoneFacts is what a [time.Location] cannot hold.
type zoneFacts struct {
	id       string // as the user wrote it
	normal   string // as java.time prints it
	doubtful [len(eraStarts)]bool
}

var (
	zonesByID   sync.Map // string to *time.Location
	factsByZone sync.Map // *time.Location to *zoneFacts
)

// Zone returns the time zone with a Java zone id: a region, a three-letter
// abbreviation, or an offset such as Z, +8 or UTC-03:30. It reports false for
// an id that Spark rejects.
func Zone(id string) (*time.Location, bool) {
	if id == "UTC" {
		return time.UTC, true
	}
	if zone, ok := zonesByID.Load(id); ok {
		return zone.(*time.Location), true
	}
	facts, name := &zoneFacts{id: id}, id
	if target, ok := jdkZones()[id]; ok && len(target) == 1 {
		name = target[0]
	}
	zone := fixedZone(name, facts)
	if zone == nil {
		zone = regionZone(name, facts)
	}
	if zone == nil {
		return nil, false
	}
	factsByZone.Store(zone, facts)
	zonesByID.Store(id, zone)
	return zone, true
}

// ZoneID returns the id from which [Zone] made a zone. That is the zone's
// String too, except for an abbreviation such as PST, which stands for a region.
func ZoneID(zone *time.Location) string { return factsOf(zone).id }

func factsOf(zone *time.Location) *zoneFacts {
	if facts, ok := factsByZone.Load(zone); ok {
		return facts.(*zoneFacts)
	}
	return &zoneFacts{id: zone.String(), normal: zone.String()}
}

// Beyond Java's forms, Spark takes one digit for the hours before a colon, and for final minutes.
var offsetID = regexp.MustCompile(`^(?:Z|(UTC|GMT|UT)|(UTC|GMT|UT)?([+-])(?:(\d\d?)(?::(\d\d?)|:(\d\d):(\d\d))?|(\d\d)(\d\d)(\d\d)?))$`)

const maxOffset = 18 * 3600

func fixedZone(name string, facts *zoneFacts) *time.Location {
	match := offsetID.FindStringSubmatch(name)
	if match == nil {
		return nil
	}
	hours, _ := strconv.Atoi(match[4] + match[8])
	minutes, _ := strconv.Atoi(match[5] + match[6] + match[9])
	seconds, _ := strconv.Atoi(match[7] + match[10])
	offset := hours*3600 + minutes*60 + seconds
	if minutes > 59 || seconds > 59 || offset > maxOffset {
		return nil
	}
	facts.normal = match[1] + match[2]
	if offset != 0 {
		facts.normal += fmt.Sprintf("%s%02d:%02d", match[3], hours, minutes)
	}
	if seconds != 0 {
		facts.normal += fmt.Sprintf(":%02d", seconds)
	}
	if facts.normal == "" {
		facts.normal = "Z"
	}
	if match[3] == "-" {
		offset = -offset
	}
	return time.FixedZone(facts.id, offset)
}

// offsetAt returns how many seconds a zone's clocks are ahead of UTC.
func offsetAt(zone *time.Location, second int64) int64 {
	if zone == time.UTC {
		return 0
	}
	checkEra(zone, second)
	_, offset := time.Unix(second, 0).In(zone).Zone()
	return int64(offset)
}

// offsetsFor returns the offsets with which a zone's clocks read a wall time:
// one, twice over; two, when the clocks went back; or, in the gap left when they
// went forward, the offset before it. No zone changes twice within 36 hours.
func offsetsFor(zone *time.Location, wall time.Time) (first, last int64, gap bool) {
	second := wall.Unix()
	before, after := offsetAt(zone, second-maxOffset), offsetAt(zone, second+maxOffset)
	if before == after {
		return before, before, false
	}
	early, late := offsetAt(zone, second-before) == before, offsetAt(zone, second-after) == after
	switch {
	case early && late:
		return before, after, false
	case late:
		return after, after, false
	}
	return before, before, !early
}
