package temporal

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Spark's own answers are replayed in package engine. These tests cover what a recording cannot.

func declines(f func()) bool {
	var err error
	func() {
		defer fault.Catch(&err)
		f()
	}()
	var decline *fault.Decline
	return errors.As(err, &decline)
}

func mustZone(t *testing.T, id string) *time.Location {
	t.Helper()
	zone, ok := Zone(id)
	if !ok {
		t.Fatalf("Zone(%q) is unknown", id)
	}
	return zone
}

func TestZoneKeepsItsID(t *testing.T) {
	for _, id := range []string{"UTC", "Z", "+8", "GMT-3:30", "EST", "PST", "Asia/Calcutta"} {
		if zone := mustZone(t, id); ZoneID(zone) != id || zone != mustZone(t, id) {
			t.Errorf("Zone(%q) has the id %q, or is not cached", id, ZoneID(zone))
		}
	}
}

func TestNearlyAllRegionsAgreeWithTheJDKFrom1980To2021(t *testing.T) {
	var doubtful []string
	for id := range jdkZones() {
		if declines(func() { Wall(newYear(2000).UnixMicro(), mustZone(t, id)) }) {
			doubtful = append(doubtful, id)
		}
	}
	// Java alone has the 13 SystemV zones, and databases differ on a few old names such as EET.
	if len(doubtful) > 25 {
		t.Errorf("declined: %v", doubtful)
	}
}

func TestAnEraThatDiffersFromTheJDKIsDeclined(t *testing.T) {
	const id = "Asia/Seoul"
	checksums := jdkZones()[id]
	t.Cleanup(func() { jdkZones()[id] = checksums; zonesByID.Delete(id) })
	zonesByID.Delete(id)
	jdkZones()[id] = slices.Replace(slices.Clone(checksums), 1, 2, "other")
	zone := mustZone(t, id)
	for year, want := range map[int]bool{1945: false, 1946: true, 1968: true, 1969: false, 2024: false} {
		if got := declines(func() { Wall(newYear(year).UnixMicro(), zone) }); got != want {
			t.Errorf("%d: declined is %v, want %v", year, got, want)
		}
	}
}

func TestLinearFindsEveryOverflow(t *testing.T) {
	edges := []int64{math.MinInt64, math.MinInt64 + 1, -Day, -2, -1, 0, 1, 2, 1 << 32, math.MaxInt64}
	for _, count := range edges {
		for _, unit := range edges {
			for _, rest := range edges {
				product := new(big.Int).Mul(big.NewInt(count), big.NewInt(unit))
				sum := new(big.Int).Add(product, big.NewInt(rest))
				if got, ok := Linear(count, unit, rest); ok != (product.IsInt64() && sum.IsInt64()) || ok && got != sum.Int64() {
					t.Errorf("Linear(%d, %d, %d) = %d, %v", count, unit, rest, got, ok)
				}
			}
		}
	}
}

func TestTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		if got, ok := ParseTimestamp(TimestampText(n, time.UTC), time.UTC); !ok || got != n {
			t.Errorf("the timestamp %s reads as %d, %v", TimestampText(n, time.UTC), got, ok)
		}
		if got, ok := ParseDate(DateText(n >> 32)); !ok || got != n>>32 {
			t.Errorf("the date %s reads as %d, %v", DateText(n>>32), got, ok)
		}
		dayTime := types.DayTimeOf(types.Day, types.Second)
		if got := ParseInterval(IntervalText(n, dayTime), dayTime); got != n {
			t.Errorf("%s reads as %d", IntervalText(n, dayTime), got)
		}
		calendar := types.Interval{Months: n >> 32, Days: int64(int32(n)), Micros: n}
		if got, ok := ParseCalendar(CalendarText(calendar)); !ok || got != calendar {
			t.Errorf("%s reads as %v, %v", CalendarText(calendar), got, ok)
		}
	})
}

func TestFormatterSkipsSectionsThatAValueLacks(t *testing.T) {
	f := NewFormatter("yyyy-MM-dd['T'HH:mm[XXX]]", Corrected)
	got := []string{f.Date(1), f.TimestampNTZ(Hour), f.Timestamp(Hour, time.UTC)}
	if want := []string{"1970-01-02", "1970-01-01T01:00", "1970-01-01T01:00Z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !declines(func() { NewFormatter("HH", Corrected).Date(1) }) {
		t.Error("the hour of a date was written")
	}
}
