package settings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
)

var zoneOption = regexp.MustCompile(`-Duser\.timezone=["']?([^\s"']+)`)

// MachineZone returns the id of the time zone that a JVM would have, given this
// environment and these settings. It is empty if only a JVM can tell.
func MachineZone(env map[string]string, v Values) string {
	zone := strings.TrimPrefix(strings.TrimPrefix(env["TZ"], ":"), "posix/")
	options := strings.Join([]string{env["JAVA_TOOL_OPTIONS"], env["JDK_JAVA_OPTIONS"], v["spark.driver.extraJavaOptions"], env["_JAVA_OPTIONS"]}, " ")
	for _, match := range zoneOption.FindAllStringSubmatch(options, -1) {
		zone = match[1]
	}
	if zone == "" {
		zone = systemZone()
	}
	if plainOffset.MatchString(zone) && !strings.HasPrefix(zone, "GMT") || Check(TimeZone, zone) != nil {
		return ""
	}
	return zone
}

// systemZone looks where the JVM does, and in its order.
func systemZone() string {
	if name, err := os.ReadFile("/etc/timezone"); err == nil && trim(string(name)) != "" {
		return trim(string(name))
	}
	target, err := os.Readlink("/etc/localtime")
	if os.IsNotExist(err) {
		return "GMT"
	}
	_, zone, _ := strings.Cut(target, "zoneinfo/")
	return strings.TrimPrefix(zone, "posix/")
}

// submitFlags are the flags of spark-submit that stand for a setting.
var submitFlags = map[string]string{
	"--master": Master, "--name": "spark.app.name", "--deploy-mode": "spark.submit.deployMode",
	"--jars": "spark.jars", "--packages": "spark.jars.packages", "--exclude-packages": "spark.jars.excludes",
	"--repositories": "spark.jars.repositories", "--py-files": "spark.submit.pyFiles", "--files": "spark.files", "--archives": "spark.archives",
	"--driver-memory": "spark.driver.memory", "--driver-cores": "spark.driver.cores", "--driver-java-options": "spark.driver.extraJavaOptions",
	"--driver-class-path": "spark.driver.extraClassPath", "--driver-library-path": "spark.driver.extraLibraryPath",
	"--executor-memory": "spark.executor.memory", "--executor-cores": "spark.executor.cores", "--num-executors": "spark.executor.instances",
}

var propertyLine = regexp.MustCompile(`(?m)^[ \t]*([^\s#!=:][^\s=:]*)[ \t]*[=:]?[ \t]*(.*?)[ \t\r]*$`)

// FromEnvironment returns the settings that classic PySpark takes from outside
// the program: from spark-defaults.conf, and then PYSPARK_SUBMIT_ARGS.
func FromEnvironment(env map[string]string) (Values, error) {
	values := Values{}
	if env["SPARK_ANSI_SQL_MODE"] == "false" {
		values[ANSI] = "false"
	}
	if env["SPARK_CONF_DIR"] != "" || env["SPARK_HOME"] != "" {
		dir := cmp.Or(env["SPARK_CONF_DIR"], filepath.Join(env["SPARK_HOME"], "conf"))
		if err := values.load(filepath.Join(dir, "spark-defaults.conf")); err != nil && !os.IsNotExist(err) {
			return nil, err
		}
	}
	args, err := shellquote.Split(env["PYSPARK_SUBMIT_ARGS"])
	for err == nil && len(args) > 0 && args[0] != "pyspark-shell" {
		flag, value, joined := strings.Cut(args[0], "=")
		if args = args[1:]; flag == "--verbose" || flag == "-v" {
			continue
		}
		if !joined && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		if key, setting, ok := strings.Cut(value, "="); ok && (flag == "--conf" || flag == "-c") {
			values[key] = setting
		} else if flag == "--properties-file" {
			err = values.load(value)
		} else if key, ok := submitFlags[flag]; ok {
			values[key] = value
		} else {
			err = fmt.Errorf("%s is not understood: give the setting with --conf KEY=VALUE", flag)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("PYSPARK_SUBMIT_ARGS: %w", err)
	}
	return values, nil
}

var (
	continuation   = regexp.MustCompile(`\\\r?\n[ \t]*`)
	propertyEscape = strings.NewReplacer(`\\`, `\`, `\:`, ":", `\=`, "=", `\ `, " ", `\#`, "#", `\t`, "\t", `\n`, "\n")
)

// load reads Spark's keys from a Java properties file.
func (v Values) load(path string) error {
	text, err := os.ReadFile(path)
	for _, match := range propertyLine.FindAllStringSubmatch(continuation.ReplaceAllString(string(text), ""), -1) {
		if strings.HasPrefix(match[1], "spark.") {
			v[match[1]] = propertyEscape.Replace(match[2])
		}
	}
	return err
}
