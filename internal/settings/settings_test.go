package settings

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

func verdict(err error) string {
	if raised, ok := errors.AsType[*fault.Error](err); ok {
		return raised.Name
	}
	if err != nil {
		return "ask"
	}
	return "ok"
}

func TestCheck(t *testing.T) {
	for _, c := range [][3]string{
		{ANSI, " TRUE ", "ok"},
		{ANSI, "1", wrongType.Name},
		{"spark.sql.shuffle.partitions", "8", "ok"},
		{"spark.sql.shuffle.partitions", "0", "ask"},
		{"spark.sql.shuffle.partitions", "3000000000", wrongType.Name},
		{"spark.sql.shuffle.partitions", "٣", "ask"},
		{"spark.sql.autoBroadcastJoinThreshold", "-1", "ok"},
		{"spark.sql.autoBroadcastJoinThreshold", "10MB", "ok"},
		{"spark.sql.autoBroadcastJoinThreshold", "1.5m", "ask"},
		{"spark.sql.legacy.timeParserPolicy", "legacy", "ok"},
		{"spark.sql.legacy.timeParserPolicy", "old", wrongOption.Name},
		{TimeZone, "Europe/Paris", "ok"},
		{TimeZone, "-08:00", "ok"},
		{TimeZone, "europe/paris", "ask"},
		{"my.own", "", "ok"},
	} {
		if got := verdict(Check(c[0], c[1])); got != c[2] {
			t.Errorf("%s=%q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestASettingFollowsItsFallback(t *testing.T) {
	value, err := Values{"spark.sql.execution.arrow.enabled": "FALSE"}.Get("spark.sql.execution.arrow.pyspark.enabled")
	if err != nil || *value != "false" {
		t.Fatal(value, err)
	}
}

func TestScopes(t *testing.T) {
	for key, want := range map[string]Scope{
		ANSI: Session, "spark.sql.catalog.mine": Session, Warehouse: Catalog, "spark.app.name": Inert, "spark.ui.enabled": Inert,
		Master: JVM, "spark.jars.packages": JVM, "spark.sql.extensions": JVM, "spark.sql.catalogImplementation": JVM, "sparkproof.cwd": Own,
	} {
		if got := ScopeOf(key); got != want {
			t.Errorf("%s: got %v, want %v", key, got, want)
		}
	}
}

func TestMachineZone(t *testing.T) {
	for _, c := range [][3]string{
		{":Asia/Tokyo", "", "Asia/Tokyo"},
		{"Asia/Tokyo", "-Xmx1g -Duser.timezone=UTC", "UTC"},
		{"UTC+3", "", ""}, // POSIX counts westwards
		{"CET-1CEST", "", ""},
	} {
		if got := MachineZone(map[string]string{"TZ": c[0]}, Values{"spark.driver.extraJavaOptions": c[1]}); got != c[2] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestFromEnvironment(t *testing.T) {
	dir := t.TempDir()
	defaults := "# note\r\nspark.a   1 2 \r\n\r\n  spark.b=x,\\\r\n   y\r\nspark.c: old\r\n"
	if err := os.WriteFile(filepath.Join(dir, "spark-defaults.conf"), []byte(defaults), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := FromEnvironment(map[string]string{"SPARK_CONF_DIR": dir, "PYSPARK_SUBMIT_ARGS": `--packages=g:a:1 --conf "spark.c=a b=c" pyspark-shell`})
	if diff := cmp.Diff(Values{"spark.a": "1 2", "spark.b": "x,y", "spark.c": "a b=c", "spark.jars.packages": "g:a:1"}, got); diff != "" || err != nil {
		t.Fatal(diff, err)
	}
	if _, err := FromEnvironment(map[string]string{"PYSPARK_SUBMIT_ARGS": "--queue q pyspark-shell"}); err == nil {
		t.Fatal("an unknown flag was ignored")
	}
}
