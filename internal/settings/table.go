// Package settings answers for Spark's configuration without a JVM, from a
// table that record.py takes from real Spark.
//
// As in the engine, an error is a [*fault.Error] where Spark raises the same,
// and a [*fault.Decline] where only Spark can tell.
package settings

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

//go:generate sh -c "../../.venv/bin/python record.py > spark-4.2.tsv"

// Reference is the version of Spark that the table was recorded from.
const Reference = "4.2.0"

//go:embed spark-4.2.tsv
var recording string

// Recorded reports whether the table holds for a version of Spark.
func Recorded(version string) bool {
	return strings.HasPrefix(version, Reference[:strings.LastIndex(Reference, ".")+1])
}

// Keys that are read by name.
const (
	ANSI        = "spark.sql.ansi.enabled"
	Master      = "spark.master"
	Parallelism = "spark.default.parallelism"
	TimeZone    = "spark.sql.session.timeZone"
	Warehouse   = "spark.sql.warehouse.dir"
)

// The table's marks for a default.
const (
	noDefault = `\N`
	computed  = `\?` // it depends on the machine or on other settings
)

// entry is a row of the table. An unknown key has the zero entry.
type entry struct {
	kind      string // runtime, static, removed or core
	valueType string
	accepted  string // a range or a list, by type
	initial   string
	fallbacks string
}

var table = sync.OnceValue(func() map[string]entry {
	entries := make(map[string]entry, strings.Count(recording, "\n"))
	for line := range strings.Lines(recording) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		entries[cells[0]] = entry{cells[1], cells[2], cells[3], cells[4], cells[5]}
	}
	return entries
})

// Scope says when a setting takes hold.
type Scope int

// The scopes.
const (
	Session Scope = iota // at any time
	Catalog              // when a catalog is created
	JVM                  // when the JVM starts
	Inert                // never: it changes no answer, or the gateway decides it
	Own                  // sparkproof.*: for the gateway alone
)

var (
	inertPrefixes = []string{
		"spark.app.", "spark.ui.", "spark.log.", "spark.logConf", "spark.port.", "spark.blockManager.port", "spark.remote", "spark.api.mode",
		"spark.driver.host", "spark.driver.port", "spark.driver.bindAddress", "spark.submit.deployMode", "spark.sql.ui.",
		"spark.executor.memory", "spark.executor.cores", "spark.executor.instances", "spark.executor.id",
		"spark.dynamicAllocation.", "spark.executorEnv.", "spark.pyspark.", "spark.connect.grpc.binding.",
	}
	// Core reads these families without declaring each key.
	jvmPrefixes = []string{
		Master, "spark.hadoop.", "spark.hive.", "spark.driver.", "spark.executor.", "spark.jars", "spark.kryo", "spark.local.", "spark.python.",
	}
)

// ScopeOf returns the scope of a key that is given to a session's builder.
func ScopeOf(key string) Scope {
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	kind := table()[key].kind
	switch {
	case under("sparkproof."):
		return Own
	case key == Warehouse, key == "spark.sql.globalTempDatabase":
		return Catalog
	case kind == "runtime":
		return Session
	case slices.ContainsFunc(inertPrefixes, under):
		return Inert
	case kind == "static", kind == "core", slices.ContainsFunc(jvmPrefixes, under):
		return JVM
	}
	return Session
}

// Modifiable answers spark.conf.isModifiable.
func Modifiable(key string) (bool, error) { return table()[key].kind == "runtime", ifLate(key) }

// ifLate declines a key that Spark knows only once its Hive code is loaded.
func ifLate(key string) error {
	if strings.HasPrefix(key, "spark.sql.hive.") && table()[key].kind != "" {
		return fault.Declined("the setting %s", key)
	}
	return nil
}

// Settable reports whether a running session takes a key by default.
func Settable(key string) bool {
	kind := table()[key].kind
	return kind != "static" && kind != "core" && ScopeOf(key) != Own
}
