package settings

import (
	"cmp"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

var (
	notFound     = fault.Condition{Class: fault.NoSuchElement, Name: "SQL_CONF_NOT_FOUND", SQLState: "42K0I"}
	staticChange = fault.AnalysisCondition("CANNOT_MODIFY_STATIC_CONFIG", "46110")
	coreChange   = fault.AnalysisCondition("CANNOT_MODIFY_CONFIG", "46110")
)

// Values are the settings that a session has been given.
type Values map[string]string

// Get answers spark.conf.get(key). A setting may have nil for its default.
func (v Values) Get(key string) (*string, error) {
	if value, ok := v[key]; ok {
		return &value, nil
	}
	e := table()[key]
	if e.kind != "runtime" && e.kind != "static" {
		return nil, notFound.New("The setting %q has no value and no default.", key)
	}
	if other, value, ok := v.fallback(key); ok {
		// Spark parses the other key's value, and prints it afresh.
		if e.valueType != "boolean" || Check(key, value) != nil {
			return nil, fault.Declined("the setting %s, which follows %s", key, other)
		}
		return new(strings.ToLower(trim(value))), nil
	}
	switch e.initial {
	case noDefault:
		return nil, nil
	case computed:
		return nil, fault.Declined("the default of the setting %s", key)
	}
	return &e.initial, ifLate(key)
}

// fallback finds a key that has been set, and that stands in for this one.
func (v Values) fallback(key string) (other, value string, ok bool) {
	for other := range strings.FieldsFuncSeq(table()[key].fallbacks, func(r rune) bool { return r == ',' }) {
		if value, ok := v[other]; ok {
			return other, value, true
		}
		if other, value, ok := v.fallback(other); ok {
			return other, value, true
		}
	}
	return "", "", false
}

// GetOr answers spark.conf.get(key, otherwise), which ignores Spark's default
// and checks the caller's.
func (v Values) GetOr(key string, otherwise *string) (*string, error) {
	if value, ok := v[key]; ok {
		return &value, nil
	}
	if other, _, ok := v.fallback(key); ok {
		return nil, fault.Declined("the setting %s, which follows %s", key, other)
	}
	if otherwise == nil || *otherwise == "<undefined>" || table()[key].kind == "removed" {
		return otherwise, nil
	}
	err := Check(key, *otherwise)
	if err != nil && table()[key].fallbacks != "" {
		err = fault.Declined("a default for the setting %s", key) // the other key's rule applies
	}
	return otherwise, err
}

// CheckChange says whether a running session may set or unset a key.
func (v Values) CheckChange(key string) error {
	switch kind := table()[key].kind; {
	case key == Parallelism: // taken, to no effect
	case kind == "static":
		return cmp.Or[error](ifLate(key), staticChange.New("The setting %q is static: give it to the session's builder.", key))
	case kind == "core" && !strings.EqualFold(trim(v["spark.sql.legacy.setCommandRejectsSparkCoreConfs"]), "false"):
		return coreChange.New("The setting %q is fixed when Spark starts: give it to the session's builder.", key)
	}
	return nil
}
