package settings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
)

var (
	wrongType   = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_CONF_VALUE.TYPE_MISMATCH", SQLState: "22022"}
	wrongOption = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", SQLState: "22022"}
	removed     = fault.Condition{Class: fault.Analysis, Name: "_LEGACY_ERROR_TEMP_1226"}

	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	quantity    = regexp.MustCompile(`^(-?\d+)([a-z]*)$`)
	plainOffset = regexp.MustCompile(`^(Z|(UTC|GMT)?[+-](0\d|1[0-7])(:[0-5]\d)?|(UTC|GMT)[+-](\d|1[0-7]))$`)

	byteUnits = map[string]float64{"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "g": 1 << 30, "gb": 1 << 30}
	timeUnits = map[string]float64{"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}
)

// trim is Java's String.trim.
func trim(value string) string { return strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }) }

// Check says whether a key takes a value.
func Check(key, value string) error {
	if err := check(key, value); err != nil {
		return cmp.Or(ifLate(key), err)
	}
	return nil
}

func check(key, value string) error {
	e := table()[key]
	if e.kind == "removed" && value != e.accepted {
		return removed.New("The setting %q was removed from Spark, and can only be %q.", key, e.accepted)
	}
	if e.kind == "" || e.kind == "removed" || e.valueType == "text" {
		return nil
	}
	unsure := fault.Declined("a value of the setting %s", key)
	if value == e.initial && value != noDefault && value != computed {
		return nil
	}
	if strings.ContainsFunc(value, func(r rune) bool { return r > '~' }) {
		return unsure // Java knows other digits and other cases
	}
	options := strings.Split(e.accepted, ",")
	among := func(value string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(option, value) })
	}
	word, accepted := strings.ToLower(trim(value)), false
	switch e.valueType {
	case "boolean":
		if word != "true" && word != "false" {
			return wrongType.New("The setting %q takes true or false, not %q.", key, value)
		}
		accepted = among(word)
	case "int", "long":
		number, err := strconv.ParseInt(word, 10, map[string]int{"int": 32, "long": 64}[e.valueType])
		if err != nil {
			return wrongType.New("The setting %q takes a whole number (%s), not %q.", key, e.valueType, value)
		}
		accepted = within(float64(number), options)
	case "double":
		number, err := strconv.ParseFloat(word, 64)
		accepted = err == nil && plainNumber.MatchString(word) && within(number, options)
	case "bytes":
		accepted = measures(word, byteUnits, options)
	case "time":
		accepted = measures(word, timeUnits, options)
	case "word", "exact":
		if !among(word) && e.accepted != "" {
			return wrongOption.New("The setting %q takes one of %s, not %q.", key, strings.Join(options, ", "), value)
		}
		accepted = slices.Contains(options, value) || e.valueType == "word" && among(value)
	case "zone":
		_, known := temporal.Zone(value)
		accepted = known || slices.Contains(options, value)
	}
	if !accepted {
		return unsure
	}
	return nil
}

func measures(word string, units map[string]float64, bounds []string) bool {
	parts := quantity.FindStringSubmatch(word)
	if parts == nil {
		return false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	unit, known := units[parts[2]]
	return err == nil && known && within(number*unit, bounds)
}

func within(number float64, bounds []string) bool {
	if len(bounds) != 2 {
		return false
	}
	low, _ := strconv.ParseFloat(bounds[0], 64) // the recorder wrote numbers
	high, _ := strconv.ParseFloat(bounds[1], 64)
	return low <= number && number <= high
}
