package spark

import (
	"fmt"
	"regexp"
	"strings"
)

// Workers says how a session's Python workers are to run.
type Workers struct {
	Python string
	Env    map[string]string
	Path   []string // sys.path
	Dir    string   // empty for Spark Connect's own choice, the folder of the session's files
}

// workerLauncher is the JVM's PYSPARK_PYTHON. Spark starts workers for each
// session apart, and tells them which session is theirs; the launcher runs that
// session's script.
func workerLauncher(s slot) string {
	return fmt.Sprintf(`#!/bin/sh
unset SPARK_CONNECT_AUTHENTICATE_TOKEN
scripts=%s
script="$scripts/$SPARK_JOB_ARTIFACT_UUID"
[ -f "$script" ] || script="$scripts/latest"
. "$script"
`, quote(s.path("workers")))
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// script returns the shell text that becomes a worker.
func (w Workers) script() string {
	var script strings.Builder
	for _, pair := range environ(w.Env, variableName.MatchString) {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case name == "PYTHONPATH", name == "SPARK_REMOTE", strings.HasPrefix(name, "SPARK_CONNECT_"):
		case name == "PATH":
			fmt.Fprintf(&script, "export PATH=%s\n", quote(value))
		default:
			// What Spark has set for the worker stands. `command` survives a read-only name.
			fmt.Fprintf(&script, "[ -n \"${%s+set}\" ] || command export %[1]s=%s\n", name, quote(value))
		}
	}
	if path := strings.Trim(strings.Join(w.Path, ":")+":"+w.Env["PYTHONPATH"], ":"); path != "" {
		fmt.Fprintf(&script, "export PYTHONPATH=%s:\"$PYTHONPATH\"\n", quote(path))
	}
	if w.Dir != "" {
		fmt.Fprintf(&script, "cd %s 2>/dev/null\n", quote(w.Dir))
	}
	fmt.Fprintf(&script, "exec %s \"$@\"\n", quote(w.Python))
	return script.String()
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
