package conf

import (
	"slices"
	"strings"
)

// harmlessPrefixes begin the settings that no answer of the engine depends on:
// they size or watch the cluster, or steer the client or a feature that is
// handed over anyway.
var harmlessPrefixes = []string{
	"spark.app.", "spark.ui.", "spark.log.", "spark.eventLog.", "spark.metrics.",
	"spark.driver.memory", "spark.driver.cores", "spark.driver.host", "spark.driver.port", "spark.driver.bindAddress",
	"spark.executor.memory", "spark.executor.cores", "spark.executor.instances", "spark.executor.id",
	"spark.executor.heartbeatInterval", "spark.executorEnv.", "spark.workerEnv.", "spark.memory.",
	"spark.dynamicAllocation.", "spark.yarn.", "spark.kubernetes.", "spark.submit.", "spark.scheduler.",
	"spark.blockManager.", "spark.network.", "spark.rpc.", "spark.port.", "spark.local.dir", "spark.speculation",
	"spark.io.compression.", "spark.rdd.compress", "spark.broadcast.", "spark.serializer", "spark.kryo",
	"spark.shuffle.compress", "spark.shuffle.spill.compress", "spark.shuffle.service.",
	"spark.python.", "spark.pyspark.", "spark.jars", "spark.files", "spark.connect.", "spark.api.mode",
	"spark.hadoop.fs.s3", "spark.hadoop.fs.azure", "spark.hadoop.fs.gs", "spark.hadoop.javax.jdo.", "spark.hadoop.hive.",
	"spark.sql.warehouse.dir", "spark.sql.catalogImplementation", "spark.sql.hive.", "spark.sql.ui.",
	"spark.sql.streaming.", "spark.sql.repl.", "spark.sql.pyspark.", "spark.sql.broadcastTimeout",
	"spark.sql.execution.arrow.pyspark.", "spark.sql.execution.arrow.enabled", "spark.sql.execution.arrow.fallback.",
	"spark.sql.execution.pandas.", "spark.sql.execution.pyspark.", "spark.sql.execution.python",
	"spark.sql.execution.arrow.maxRecordsPerBatch", // the runner of Python functions obeys it
	"spark.sql.session.localRelation", "spark.sql.adaptive.skewJoin.",
}

// defaults holds the settings that suites often spell out, and that the engine
// obeys at this value only.
var defaults = map[string]string{
	"spark.sql.caseSensitive":         "false",
	"spark.sql.crossJoin.enabled":     "true",
	"spark.sql.codegen.wholeStage":    "true",
	"spark.sql.timestampType":         "TIMESTAMP_LTZ",
	"spark.sql.sources.default":       "parquet",
	"spark.sql.storeAssignmentPolicy": "ANSI",
}

func harmless(key, value string) bool {
	if usual, ok := defaults[key]; ok {
		return strings.EqualFold(value, usual)
	}
	// Only keys under "spark." mean anything to the engine's part of Spark,
	// apart from Hadoop's, which a session passes on to its file sources.
	if !strings.HasPrefix(key, "spark.") {
		return !hasPrefix(key, []string{"fs.default", "fs.file.", "mapred", "parquet.", "io."})
	}
	return hasPrefix(key, harmlessPrefixes)
}

func hasPrefix(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
