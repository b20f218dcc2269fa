package temporal

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no zone database

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Go reads the machine's zone database or its own, and the JDK has a third.
// They differ in their age and in how much history before 1970 they keep. So
// regions.txt holds a checksum of each region's clock changes in each era, as
// the JDK knows them, and an era whose checksum differs here is declined.
//
//go:generate java Regions.java regions.txt
//go:embed regions.txt
var regionsText string

// eraStarts are years. The first and the last era go on for ever, but nothing
// new happens before the first of these or after lastEraEnd.
var eraStarts = [...]int{1800, 1946, 1969, 1980, 2022}

const lastEraEnd = 2100

// jdkZones maps a region to its checksums, and an abbreviation to the id that it stands for.
var jdkZones = sync.OnceValue(func() map[string][]string {
	zones := map[string][]string{}
	for line := range strings.Lines(regionsText) {
		fields := strings.Fields(line)
		zones[fields[0]] = fields[1:]
	}
	return zones
})

// A newer JDK may know a region of this shape that regions.txt lacks.
var regionShape = regexp.MustCompile(`^[A-Z][a-z]+(/[A-Z][\w-]+){1,2}$`)

func regionZone(name string, facts *zoneFacts) *time.Location {
	checksums, listed := jdkZones()[name]
	if !listed && !regionShape.MatchString(name) {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if listed != (err == nil) {
		panic(fault.Declined("a time zone that only one of Go and Java knows"))
	}
	if !listed {
		return nil
	}
	facts.normal = name
	ends := slices.Concat(eraStarts[1:], []int{lastEraEnd})
	for era, start := range eraStarts {
		facts.doubtful[era] = checksum(zone, newYear(start), newYear(ends[era])) != checksums[era]
	}
	return zone
}

func newYear(year int) time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }

// checksum covers the offset at the start, and the time and offset of each change before the end.
func checksum(zone *time.Location, start, end time.Time) string {
	var changes []byte
	previous := 0
	for at := start.In(zone); !at.IsZero() && at.Before(end); {
		if _, offset := at.Zone(); offset != previous || changes == nil {
			changes = binary.BigEndian.AppendUint64(changes, uint64(at.Unix()))
			changes, previous = binary.BigEndian.AppendUint32(changes, uint32(offset)), offset
		}
		_, next := at.ZoneBounds()
		if !next.IsZero() && !next.After(at) { // Go ends a leap year's last period a day early
			next = at.Add(24 * time.Hour)
		}
		at = next
	}
	return fmt.Sprintf("%06x", crc32.ChecksumIEEE(changes)>>8)
}

func checkEra(zone *time.Location, second int64) {
	facts := factsOf(zone)
	if !slices.Contains(facts.doubtful[:], true) {
		return
	}
	next, _ := slices.BinarySearch(eraStarts[1:], time.Unix(second, 0).UTC().Year()+1)
	if facts.doubtful[next] {
		panic(fault.Declined("times in %s for which the zone databases of Go and Java differ", facts.id))
	}
}
