package settings

import (
	"os"
	"regexp"
	"strings"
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
