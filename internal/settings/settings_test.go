package settings

import (
	"errors"
	"testing"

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
