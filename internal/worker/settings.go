package worker

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const (
	arrowBatchRows  = "spark.sql.execution.arrow.maxRecordsPerBatch"
	pickleBatchRows = "spark.sql.execution.python.udf.maxRecordsPerBatch"
	binaryAsBytes   = "spark.sql.execution.pyspark.binaryAsBytes"
)

// forwarded are the settings that Spark tells a worker of Arrow functions, with their defaults.
var forwarded = map[string]string{
	binaryAsBytes: "true",
	"spark.sql.execution.pandas.convertToArrowArraySafely":             "true",
	"spark.sql.execution.pythonUDF.pandas.intToDecimalCoercionEnabled": "false",
	"spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype":     "false",
}

// A setting that begins with one of workerPrefixes may bear on workers. Those that
// begin with one of knownPrefixes are obeyed, or steer only the client or a worker's upkeep.
var (
	workerPrefixes = []string{
		"spark.python.", "spark.files", "spark.submit.pyFiles", "spark.sql.pyspark.udf.", "spark.sql.pyspark.worker.",
		"spark.sql.execution.python", "spark.sql.execution.pyspark.", "spark.sql.execution.pandas.",
		"spark.sql.execution.arrow.pyspark.validateSchema",
	}
	knownPrefixes = append(slices.Collect(maps.Keys(forwarded)),
		pickleBatchRows, "spark.python.sql.", "spark.python.worker.reuse", "spark.python.worker.memory",
		"spark.python.worker.faulthandler.", "spark.python.unix.", "spark.sql.execution.pyspark.udf.faulthandler.",
		"spark.sql.execution.pythonUDF.arrow.enabled", "spark.sql.execution.pythonUDTF.",
		"spark.sql.execution.pandas.structHandlingMode", "spark.sql.execution.pandas.inferPandasDictAsMap",
	)
)

// checkSettings declines a setting that would make Spark run a worker in some other way.
func (r *Runner) checkSettings() {
	for _, key := range slices.Sorted(maps.Keys(r.Settings)) {
		begins := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
		if r.Settings[key] != "" && slices.ContainsFunc(workerPrefixes, begins) && !slices.ContainsFunc(knownPrefixes, begins) {
			panic(fault.Declined("a Python function under the setting %s", key))
		}
	}
}

func (r *Runner) setting(key string) string {
	if value, ok := r.Settings[key]; ok {
		return strings.ToLower(strings.TrimSpace(value))
	}
	return forwarded[key]
}

// batchRows returns the most rows in a batch. A number that is not positive means no limit.
func (r *Runner) batchRows(key string, usual int) int {
	switch n, err := strconv.Atoi(r.setting(key)); {
	case err != nil:
		return usual
	case n > 0:
		return n
	}
	return math.MaxInt32
}
