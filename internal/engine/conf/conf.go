// Package conf reads the session settings that the engine obeys, and declines
// a session that has any other setting which could change an answer.
package conf

import (
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
)

// Line is the Spark release line that the engine was recorded against.
const Line = "4.2"

// Settings is an immutable reading of a session's settings.
type Settings struct {
	Classic bool   // the shim's session: answer as classic PySpark, where Connect differs
	Dir     string // against which relative paths resolve

	Database string // the current one

	ANSI        bool
	Zone        *time.Location // its name is the session's zone id
	LastKeyWins bool           // a repeated map key is not an error
	TimeParser  string         // CORRECTED, LEGACY or EXCEPTION

	Parallelism        int // partitions of inline data and ranges
	ShufflePartitions  int
	Adaptive           bool
	CoalescePartitions bool
	BroadcastThreshold int64 // bytes; negative turns broadcasts off

	Files Files
}

// readers holds the settings that the engine obeys. Each reports whether it
// understood the value.
var readers = map[string]func(s *Settings, value string) bool{
	"sparkproof.classic": func(s *Settings, v string) bool { return readBool(&s.Classic, v) },
	"sparkproof.cwd":     func(s *Settings, v string) bool { s.Dir = v; return true },

	"spark.master":              readMaster,
	"spark.default.parallelism": func(s *Settings, v string) bool { return readCount(&s.Parallelism, v) },

	"spark.sql.ansi.enabled":       func(s *Settings, v string) bool { return readBool(&s.ANSI, v) },
	"spark.sql.shuffle.partitions": func(s *Settings, v string) bool { return readCount(&s.ShufflePartitions, v) },
	"spark.sql.adaptive.enabled":   func(s *Settings, v string) bool { return readBool(&s.Adaptive, v) },
	"spark.sql.adaptive.coalescePartitions.enabled": func(s *Settings, v string) bool {
		return readBool(&s.CoalescePartitions, v)
	},
	"spark.sql.autoBroadcastJoinThreshold": func(s *Settings, v string) bool { return readBytes(&s.BroadcastThreshold, v) },
	"spark.sql.session.timeZone": func(s *Settings, v string) (ok bool) {
		s.Zone, ok = temporal.Zone(v)
		return ok
	},
	"spark.sql.mapKeyDedupPolicy": func(s *Settings, v string) bool {
		s.LastKeyWins = strings.EqualFold(v, "LAST_WIN")
		return s.LastKeyWins || strings.EqualFold(v, "EXCEPTION")
	},
	"spark.sql.legacy.timeParserPolicy": func(s *Settings, v string) bool {
		s.TimeParser = strings.ToUpper(v)
		return slices.Contains([]string{"CORRECTED", "LEGACY", "EXCEPTION"}, s.TimeParser)
	},
}

// Read returns the settings of a session, given those that were set explicitly.
func Read(explicit map[string]string) *Settings {
	s := &Settings{
		Database: "default", ANSI: true, Zone: time.UTC, TimeParser: "CORRECTED",
		Parallelism: 2, ShufflePartitions: 200, Adaptive: true, CoalescePartitions: true, BroadcastThreshold: 10 << 20,
	}
	if version, ok := explicit["sparkproof.version"]; ok && !strings.HasPrefix(version, Line+".") {
		panic(fault.Declined("Spark %s (it follows Spark %s)", version, Line))
	}
	// Backwards, so that spark.default.parallelism overrides spark.master.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(explicit))) {
		value := strings.TrimSpace(explicit[key])
		if read, ok := readers[key]; ok && read(s, value) || !ok && harmless(key, value) {
			continue
		}
		panic(fault.Declined("the setting %s", key))
	}
	return s
}

var localMaster = regexp.MustCompile(`^local(?:\[(\*|\d+)(?:\s*,\s*\d+)?\])?$`)

func readMaster(s *Settings, value string) bool {
	match := localMaster.FindStringSubmatch(value)
	switch {
	case match == nil:
		return false
	case match[1] == "":
		s.Parallelism = 1
	case match[1] == "*":
		s.Parallelism = runtime.GOMAXPROCS(0) // like the JVM's count, it heeds a container's quota
	default:
		return readCount(&s.Parallelism, match[1])
	}
	return true
}

func readBool(into *bool, value string) bool {
	*into = strings.EqualFold(value, "true")
	return *into || strings.EqualFold(value, "false")
}

// MaxPartitions is the most partitions that the engine makes.
const MaxPartitions = 100_000

func readCount(into *int, value string) bool {
	n, err := strconv.Atoi(value)
	*into = n
	return err == nil && n > 0 && n <= MaxPartitions
}

var byteSize = regexp.MustCompile(`^(-?\d{1,12})([kmg]?)b?$`)

func readBytes(into *int64, value string) bool {
	match := byteSize.FindStringSubmatch(strings.ToLower(value))
	if match == nil {
		return false
	}
	n, err := strconv.ParseInt(match[1], 10, 64)
	*into = n << map[string]int{"k": 10, "m": 20, "g": 30}[match[2]]
	return err == nil
}
