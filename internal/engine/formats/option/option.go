// Package option reads the options of a data source or a function, and
// declines any that no one asked for.
package option

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Set holds options, whose names have no case.
type Set struct {
	owner  string
	values map[string]string
	unread map[string]string // the names as the user spelled them
}

// New returns the given options. The owner, such as "csv", is for messages.
func New(owner string, given map[string]string) *Set {
	s := &Set{owner: owner, values: map[string]string{}, unread: map[string]string{}}
	for name, value := range given {
		key := strings.ToLower(name)
		if earlier, ok := s.values[key]; ok && earlier != value {
			panic(fault.Declined("the %s option %s with two values", owner, key))
		}
		s.values[key], s.unread[key] = value, name
	}
	return s
}

// Lookup returns the value of the first of these names that is set.
func (s *Set) Lookup(names ...string) (value string, found bool) {
	for _, name := range names {
		key := strings.ToLower(name)
		delete(s.unread, key)
		if !found {
			value, found = s.values[key]
		}
	}
	return value, found
}

// String returns an option's value, or else the fallback.
func (s *Set) String(name, fallback string) string {
	if value, ok := s.Lookup(name); ok {
		return value
	}
	return fallback
}

// Choice returns an option's value in upper case, or else the fallback. It
// declines a value that is neither the fallback nor one of the others.
func (s *Set) Choice(name, fallback string, others ...string) string {
	value := strings.ToUpper(s.String(name, fallback))
	if value != fallback && !slices.Contains(others, value) {
		panic(s.Decline(name))
	}
	return value
}

// Bool returns an option's truth, or else the fallback.
func (s *Set) Bool(name string, fallback bool) bool {
	if fallback {
		return s.Choice(name, "TRUE", "FALSE") == "TRUE"
	}
	return s.Choice(name, "FALSE", "TRUE") == "TRUE"
}

// Ignore accepts options that Spark ignores here too.
func (s *Set) Ignore(names ...string) { s.Lookup(names...) }

// Decline declines an option's value.
func (s *Set) Decline(name string) *fault.Decline {
	return fault.Declined("this value of the %s option %s", s.owner, name)
}

// Close declines if an option was never asked for.
func (s *Set) Close() {
	if len(s.unread) > 0 {
		panic(fault.Declined("the %s option %s", s.owner, slices.Min(slices.Collect(maps.Values(s.unread)))))
	}
}
