package scalar

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

const datePattern = "yyyy-MM-dd"

var patternOptions = map[*types.Type]string{types.Date: "dateFormat", types.Timestamp: "timestampFormat", types.TimestampNTZ: "timestampNTZFormat"}

func (c *Codec) readTimeOptions(options *option.Set) {
	if id, ok := options.Lookup("timeZone"); ok {
		if c.settings.Zone, ok = temporal.Zone(id); !ok {
			panic(options.Decline("timeZone"))
		}
	}
	c.patterns, c.parsers, c.formatters = map[*types.Type]string{}, map[*types.Type]*temporal.Parser{}, map[*types.Type]*temporal.Formatter{}
	for t, name := range patternOptions {
		if pattern, ok := options.Lookup(name); ok {
			if c.patterns[t] = pattern; pattern == "" {
				panic(options.Decline(name))
			}
			c.formatter(t) // Spark may reject a pattern that it never uses
		}
	}
}

// HasPattern reports whether the options give a pattern for a type.
func (c *Codec) HasPattern(t *types.Type) bool { return c.patterns[t] != "" }

// DatesAreTimestamps reports whether the text of any date can be read as a timestamp.
func (c *Codec) DatesAreTimestamps() bool {
	return !c.HasPattern(types.Timestamp) &&
		slices.Contains([]string{"", datePattern, "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"}, c.patterns[types.Date])
}

func (c *Codec) policy(t *types.Type) temporal.Policy {
	if t == types.TimestampNTZ { // it is younger than the legacy parser
		return temporal.Corrected
	}
	return c.settings.TimeParser
}

func (c *Codec) formatter(t *types.Type) *temporal.Formatter {
	if c.formatters[t] == nil {
		usual := datePattern
		switch {
		case t == types.TimestampNTZ:
			usual += "'T'HH:mm:ss[.SSS]"
		case t == types.Timestamp && c.policy(t) == temporal.Legacy:
			usual += "'T'HH:mm:ss.SSSXXX"
		case t == types.Timestamp:
			usual += "'T'HH:mm:ss[.SSS][XXXXX]"
		}
		c.formatters[t] = temporal.NewFormatter(cmp.Or(c.patterns[t], usual), c.policy(t))
	}
	return c.formatters[t]
}

func (c *Codec) datetimeText(value int64, t *types.Type) string {
	switch t {
	case types.Date:
		return c.formatter(t).Date(value)
	case types.Timestamp:
		return c.formatter(t).Timestamp(value, c.settings.Zone)
	}
	return c.formatter(t).TimestampNTZ(value)
}

// Datetime reads a date or timestamp by its pattern, or else much as a cast does.
func (c *Codec) Datetime(text string, t *types.Type) (value int64, ok bool) {
	lenient := c.settings.TimeParser != temporal.Corrected
	if c.HasPattern(t) || lenient && t == types.Date {
		value, ok = c.byPattern(text, t)
	} else if !lenient || !strings.Contains(text, "T") {
		if value, ok = c.byCast(text, t); !ok && t != types.TimestampNTZ && strings.Contains(text, "GMT") {
			value, ok = c.byCast(strings.Replace(text, "GMT", "", 1), t)
		}
	}
	if !ok && lenient && strings.ContainsAny(text, "0123456789") {
		panic(legacyTime())
	}
	return value, ok
}

// Is reports whether inference takes text for a date or timestamp. It is stricter than reading.
func (c *Codec) Is(text string, t *types.Type) (ok bool) {
	switch {
	case c.HasPattern(t) || t == types.Date:
		if fault.Try(func() { _, ok = c.byPattern(text, t) }) != nil {
			return false
		}
	case c.policy(t) != temporal.Legacy:
		_, ok = c.byCast(text, t)
	case strings.Contains(text, "T") && strings.Count(text, ":") >= 2:
		panic(legacyTime())
	}
	return ok
}

func legacyTime() *fault.Decline { return fault.Declined("this date or time under the legacy parser") }

func (c *Codec) byPattern(text string, t *types.Type) (int64, bool) {
	if c.parsers[t] == nil {
		c.parsers[t] = temporal.NewParser(cmp.Or(c.patterns[t], datePattern), c.policy(t))
	}
	parser := c.parsers[t]
	switch t {
	case types.Date:
		return parser.Date(text)
	case types.Timestamp:
		return parser.Timestamp(text, c.settings.Zone)
	}
	if written, ok := parser.Read(text, c.settings.Zone); !ok || written.Zone != nil {
		return 0, false
	}
	return parser.TimestampNTZ(text)
}

func (c *Codec) byCast(text string, t *types.Type) (int64, bool) {
	switch t {
	case types.Date:
		return temporal.ParseDate(text)
	case types.Timestamp:
		return temporal.ParseTimestamp(text, c.settings.Zone)
	}
	if written, ok := temporal.ReadTimestamp(text); !ok || written.Zone != nil {
		return 0, false
	}
	return temporal.ParseTimestampNTZ(text)
}
