package plan

// Python adds a column for each of Exprs, which are calls of scalar Python functions of one kind.
type Python struct {
	op
	// Limit, unless zero, is the most rows of each partition that a later limit lets in.
	Limit int
	// Doubtful says that Spark may or may not apply the limit.
	Doubtful bool
	// Action says that the limit is the query's last step, so Spark tries the first partition alone.
	Action bool
}

// PythonRows replaces rows with those that a Python function gives for each partition or group.
// Exprs are the keys, and then the call, whose arguments are the input's columns.
type PythonRows struct {
	op
	Names []string // of the arguments
}
