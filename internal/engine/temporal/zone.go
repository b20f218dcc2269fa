// Package temporal is the calendar as Spark and java.time see it: zones, dates,
// timestamps, intervals, and their text.
package temporal

import "time"

// Zone returns the time zone with a Java zone id, if the engine knows it.
func Zone(id string) (*time.Location, bool) {
	zone, err := time.LoadLocation(id)
	return zone, err == nil && id != "" && id != "Local"
}
