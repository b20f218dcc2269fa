package spark

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
)

// Spec is all that is fixed when a JVM starts. Equal specs can share a JVM.
type Spec struct {
	Installation
	Settings map[string]string // those that a running JVM cannot change
	Env      map[string]string // the user's; the JVM gets the part that it reads
	Dir      string            // against which the settings' relative paths resolve
}

// pathSettings hold lists of files, with these separators.
var pathSettings = map[string]string{
	"spark.jars": ",", "spark.files": ",", "spark.archives": ",", "spark.submit.pyFiles": ",",
	"spark.jars.ivy": ",", "spark.jars.ivySettings": ",", "spark.local.dir": ",", "spark.eventLog.dir": ",",
	"spark.driver.extraClassPath": ":", "spark.executor.extraClassPath": ":",
}

// Absolute resolves a path against dir, unless it is a URI or absolute already.
func Absolute(dir, path string) string {
	colon, slash := strings.Index(path, ":"), strings.Index(path, "/")
	if path == "" || slash == 0 || colon >= 0 && (slash < 0 || colon < slash) {
		return path
	}
	return filepath.Join(dir, path)
}

func (s Spec) settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, s.Settings)
	for key, separator := range pathSettings {
		if value, ok := settings[key]; ok {
			paths := strings.Split(value, separator)
			for i, path := range paths {
				paths[i] = Absolute(s.Dir, strings.TrimSpace(path))
			}
			settings[key] = strings.Join(paths, separator)
		}
	}
	return settings
}

// Key identifies the JVMs that can serve this spec. A rebuilt jar changes it.
func (s Spec) Key() string {
	settings := s.settings()
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q %q", hostSource, s.Home, s.Version, s.Java, settings, environ(s.Env, shapesJVM))
	files := s.jars()
	for _, key := range []string{"spark.jars", "spark.files", "spark.submit.pyFiles", "spark.driver.extraClassPath"} {
		for pattern := range strings.SplitSeq(settings[key], pathSettings[key]) {
			matches, _ := filepath.Glob(strings.TrimPrefix(pattern, "file:")) // Spark reports a bad pattern
			files = append(files, matches...)
		}
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(hash, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// shapesJVM reports whether the JVM or its file systems read a variable. A run
// must not inherit another run's zone or credentials.
func shapesJVM(name string) bool {
	switch name {
	case "SPARK_REMOTE", "SPARK_HOME", "SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME", "SPARK_API_MODE", "SPARK_TESTING":
		return false
	case "TZ", "LANG", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "LD_LIBRARY_PATH":
		return true
	}
	prefix, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"SPARK", "JAVA", "HADOOP", "HIVE", "LC", "AWS", "AZURE", "GOOGLE", "KRB5CCNAME"}, prefix) &&
		!strings.HasPrefix(name, "SPARK_CONNECT_")
}

func environ(env map[string]string, keep func(string) bool) []string {
	pairs := []string{}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if keep(name) {
			pairs = append(pairs, name+"="+env[name])
		}
	}
	return pairs
}

// javaOptions come before the user's own, which win. Deep plans need deep stacks.
// Small queries never repay the optimizing compiler, and leaving it out shrinks
// the code cache unless that is sized.
const javaOptions = "-Xss16m -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"

// properties returns the settings file: the user's settings, under those that
// keep the JVM closed and let it host the gateway's sessions.
func (s Spec) properties(dir string) []byte {
	settings := map[string]string{
		"spark.app.name":      "sparkproof",
		"spark.local.dir":     filepath.Join(dir, "tmp"),
		"spark.driver.memory": "2g", // one JVM serves all of a run's workers
	}
	maps.Copy(settings, s.settings())
	prepend := func(key, value, separator string) {
		settings[key] = strings.TrimSuffix(value+separator+settings[key], separator)
	}
	prepend("spark.driver.extraJavaOptions", javaOptions, " ")
	prepend("spark.driver.extraClassPath", "classes", ":")
	prepend("spark.connect.extensions.relation.classes", "sparkproof.Host", ",")
	maps.Copy(settings, map[string]string{
		"spark.master":                                        cmp.Or(settings["spark.master"], "local[2]"),
		"spark.authenticate":                                  "true",
		"spark.driver.bindAddress":                            "127.0.0.1",
		"spark.driver.host":                                   "127.0.0.1",
		"spark.ui.enabled":                                    "false",
		"spark.ui.showConsoleProgress":                        "false",
		"spark.sql.ui.retainedExecutions":                     "10",
		"spark.connect.grpc.binding.address":                  "127.0.0.1",
		"spark.connect.grpc.binding.port":                     "0",
		"spark.connect.grpc.maxInboundMessageSize":            "2000m",
		"spark.connect.grpc.marshallerRecursionLimit":         "100000",
		"spark.connect.session.manager.defaultSessionTimeout": "-1",
		"spark.sql.artifact.isolation.alwaysApplyClassloader": "true",
	})
	delete(settings, "spark.connect.authenticate.token")
	var file strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&file, "%s=%s\n", escapeProperty(key), escapeProperty(settings[key]))
	}
	return []byte(file.String())
}

// escapeProperty leaves nothing that java.util.Properties could read as syntax.
func escapeProperty(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit <= ' ' || unit > '~' || strings.ContainsRune(`\=:#!`, rune(unit)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		} else {
			escaped.WriteByte(byte(unit))
		}
	}
	return escaped.String()
}
