package gateway

import (
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/settings"
)

func (c *client) get(key string) string {
	response, err := c.Config(c.t.Context(), &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Get{Get: &pb.ConfigRequest_Get{Keys: []string{key}}}})
	if err != nil {
		return condition(err)
	}
	return response.GetPairs()[0].GetValue()
}

func (c *client) engineSettings() map[string]string {
	return c.gateway.sessions[sessionKey{c.User.GetUserId(), c.ID}].engine.(*fakeEngine).settings
}

func TestSettingsNeedNoSpark(t *testing.T) {
	c := newClient(t, Options{Conf: map[string]string{"spark.sql.shuffle.partitions": "3"}})
	equal(t, c.get("spark.sql.shuffle.partitions"), "3")
	must(t, c.Unset(t.Context(), "spark.sql.shuffle.partitions"))
	equal(t, c.get("spark.sql.shuffle.partitions"), "200")
	equal(t, c.get(settings.TimeZone), "Asia/Tokyo")
	equal(t, c.get(settings.Master), "local[2]")
	equal(t, c.get(cwdKey), "SQL_CONF_NOT_FOUND")
	fails(t, c.set(settings.Warehouse, "/w"), "CANNOT_MODIFY_STATIC_CONFIG")
	fails(t, c.set("spark.driver.memory", "1g"), "CANNOT_MODIFY_CONFIG")
	fails(t, c.set(settings.ANSI, "yes"), "INVALID_CONF_VALUE.TYPE_MISMATCH")
	version, err := c.Analyze(t.Context(), &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_SparkVersion_{SparkVersion: &pb.AnalyzePlanRequest_SparkVersion{}}})
	must(t, err)
	equal(t, version.GetSparkVersion().GetVersion(), settings.Reference)
	equal(t, len(c.spark.sessions), 0)
}

func TestTheOpeningIsABuilder(t *testing.T) {
	c := newClient(t, Options{})
	fails(t, c.set(classicKey, "true", "spark.sql.legacy.allowCreatingManagedTableUsingNonemptyLocation", "true"), "_LEGACY_ERROR_TEMP_1226")
	must(t, c.set(classicKey, "true", settings.Master, "local[3]", settings.Warehouse, "tables", cwdKey, "/p", contextKey, "x", pythonKey, "/py"))
	equal(t, c.get(settings.Warehouse), "file:/p/tables")
	must(t, c.set(settings.Parallelism, "9"))
	told := c.engineSettings()
	equal(t, told[settings.Master]+told[classicKey]+told[settings.TimeZone]+told[pythonKey]+told[settings.Parallelism], "local[3]trueAsia/Tokyo")

	sibling := c.another()
	must(t, sibling.set(classicKey, "true", settings.Master, "local[1]", contextKey, "x"))
	equal(t, sibling.get(settings.Master), "local[3]")
	equal(t, sibling.answer(step("spark", data("a"))), "spark spark(a)")
}

func TestSparkChecksWhatTheTableCannot(t *testing.T) {
	c := newClient(t, Options{})
	fails(t, c.set(settings.TimeZone, "Mars/Olympus"), "INVALID_CONF_VALUE.TIME_ZONE")
	equal(t, c.get(settings.TimeZone), "Asia/Tokyo")
	must(t, c.set(settings.TimeZone, "PST"))
	equal(t, c.engineSettings()[settings.TimeZone], "PST")

	old := c.another()
	must(t, old.set(versionKey, "3.5.1"))
	old.get(settings.ANSI)
	equal(t, c.gateway.Tally().Reasons[1].Text, "the settings of Spark 3.5.1")
}
