package spark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Installation is a copy of Spark, with the Java that runs it.
type Installation struct {
	Home    string
	Version string
	Java    string
	Python  string // for workers; empty if there is none
}

// AbsentError says that Spark cannot be had, and what to install.
type AbsentError struct{ Remedy string }

func (e *AbsentError) Error() string { return e.Remedy }

// locatePySpark prints pyspark's folder without importing it, which is slow.
const locatePySpark = `import importlib.util as u; s = u.find_spec("pyspark"); print(s.submodule_search_locations[0])`

// Locate finds the Spark that classic PySpark would run in this environment:
// the one in SPARK_HOME, or else the interpreter's pyspark package.
func Locate(ctx context.Context, python string, env map[string]string) (Installation, error) {
	found := Installation{Python: python, Home: env["SPARK_HOME"]}
	where := "SPARK_HOME is not set, and no Python was found"
	if found.Home != "" {
		where = "SPARK_HOME (" + found.Home + ") holds no Spark"
	} else if python != "" {
		where = python + " has no pyspark package with Spark's jars"
		command := exec.CommandContext(ctx, python, "-c", locatePySpark)
		command.Env = environ(env, func(string) bool { return true })
		if output, err := command.Output(); err == nil {
			lines := strings.Split(strings.TrimSpace(string(output)), "\n")
			found.Home = lines[len(lines)-1]
		}
	}
	if err := ctx.Err(); err != nil {
		return found, err
	}
	connect := false
	for _, jar := range found.jars() {
		name := filepath.Base(jar)
		if rest, ok := strings.CutPrefix(name, "spark-core_"); ok {
			_, found.Version, _ = strings.Cut(strings.TrimSuffix(rest, ".jar"), "-")
		}
		connect = connect || strings.HasPrefix(name, "spark-connect_")
	}
	if found.Version == "" {
		return found, &AbsentError{where + ". Install it with `pip install \"pyspark[connect]\"`, or use --remote"}
	}
	if !connect || strings.HasPrefix(found.Version, "3.") {
		return found, &AbsentError{fmt.Sprintf("Spark %s in %s has no Connect server that sparkproof can run. Install pyspark 4, or use --remote", found.Version, found.Home)}
	}

	java, where := "java", "there is no java on PATH"
	if home := env["JAVA_HOME"]; home != "" {
		java, where = filepath.Join(home, "bin", "java"), "JAVA_HOME ("+home+") holds no Java"
	}
	java, err := exec.LookPath(java)
	if err == nil {
		found.Java, err = filepath.EvalSymlinks(java)
	}
	if err != nil {
		return found, &AbsentError{where + ". Install Java 17 or 21, or use --remote"}
	}
	found.Home, err = filepath.Abs(found.Home)
	return found, err
}

func (i Installation) jars() []string {
	if i.Home == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(i.Home, "jars")) // no folder, no jars
	var jars []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jar") {
			jars = append(jars, filepath.Join(i.Home, "jars", entry.Name()))
		}
	}
	return jars
}

// Environment returns this process's environment.
func Environment() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// Home returns the per-user folder for the warm Spark's state, which may not exist yet.
func Home() (string, error) {
	if home := os.Getenv("SPARKPROOF_HOME"); home != "" {
		return filepath.Abs(home)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep Spark's state in: set SPARKPROOF_HOME")
	}
	return filepath.Join(cache, "sparkproof"), nil
}
