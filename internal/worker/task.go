package worker

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// The markers of PySpark's protocol, which stand where a length would.
const (
	endOfData   = -1
	timingData  = -3
	endOfStream = -4
	startArrow  = -6
)

const (
	// trailerBytes end a reply: timings, spills, a count of no accumulators, and three markers.
	trailerBytes = 64
	// maxBatchBytes is safely under the size at which Spark cuts a batch short.
	maxBatchBytes = 32 << 20
)

var (
	pythonException = fault.Condition{Class: "org.apache.spark.api.python.PythonException", Name: "PYTHON_EXCEPTION", SQLState: "38000"}
	workerCrashed   = fault.Condition{Class: fault.General}
)

// Runner is a [udf.Runner] for one session.
type Runner struct {
	Pool     *Pool
	Spec     Spec
	Settings map[string]string // those that the session has set
}

// Run implements [udf.Runner].
func (r *Runner) Run(ctx context.Context, task *udf.Task) (_ []types.Row, err error) {
	defer fault.Catch(&err)
	r.checkSettings()
	status, reply, err := r.Pool.exchange(ctx, r.Spec, r.encode(task))
	if died, ok := errors.AsType[*crash](err); ok {
		return nil, workerCrashed.New("The Python worker crashed: %s", died.report)
	} else if err != nil {
		return nil, err
	}
	if status == raised {
		return nil, exception(task, reply)
	}
	return decode(task, reply), nil
}

// exception words an error with the parameters from which PySpark builds a PythonException.
func exception(task *udf.Task, reply []byte) error {
	var failure struct{ Traceback, Input string }
	if json.Unmarshal(reply, &failure) != nil || failure.Traceback == "" {
		return malformed()
	}
	const lead = "An exception was thrown from the Python worker" // tests match on it
	err := pythonException.New("%s: %s", lead, failure.Traceback)
	err.Parameters = map[string]string{"msg": lead, "traceback": failure.Traceback}
	switch kind := task.Kind(); {
	case failure.Input == "" || kind.Iterates() || kind.Maps():
	case kind.RowByRow():
		err.Parameters["input"] = "The function's input row: " + failure.Input
	default:
		err.Parameters["input"] = "The function's input:\n" + failure.Input
	}
	err.Message += err.Parameters["input"]
	return err
}

func malformed() *fault.Decline { return fault.Declined("a Python worker's reply of an unknown form") }

// message is bytes in PySpark's framing.
type message []byte

func (m *message) ints(values ...int) {
	for _, n := range values {
		*m = binary.BigEndian.AppendUint32(*m, uint32(n))
	}
}

func (m *message) texts(values ...string) {
	for _, text := range values {
		m.ints(len(text))
		*m = append(*m, text...)
	}
}

func (m *message) zeros(count int) { *m = append(*m, make([]byte, count)...) }

// encode returns all that Spark writes to a worker for a task.
func (r *Runner) encode(task *udf.Task) []byte {
	kind := task.Kind()
	var m message
	m.ints(task.Partition)
	m.texts(task.Calls[0].Chain[0].Version, fmt.Sprintf(
		`{"isBarrier":false,"stageId":0,"partitionId":%d,"attemptNumber":0,"taskAttemptId":%[1]d,"cpus":1,"resources":{},"localProperties":{}}`,
		task.Partition))
	m.texts(r.Spec.Dir) // for SparkFiles, until a function of the shim's says where they are
	m.zeros(4 + 1 + 4)  // no includes, no encryption and no broadcasts
	m.ints(int(kind), len(forwarded)+1)
	m.texts("spark.sql.session.timeZone", task.Zone)
	for key := range forwarded {
		m.texts(key, r.setting(key))
	}
	m.ints(1)
	m.texts("input_type", string(task.Input.JSON()))

	m.ints(len(task.Calls))
	for _, call := range task.Calls {
		args := offsets(task, call)
		m.ints(len(args))
		for _, offset := range args {
			m.ints(offset)
			m.zeros(1) // it has no name
		}
		m.ints(len(call.Chain))
		for _, code := range call.Chain {
			m.texts(code.Pickle)
		}
		m.zeros(8) // an id for profilers
	}
	r.encodeRows(&m, task)
	m.ints(endOfStream)
	return m
}

// offsets returns a call's arguments. For applyInPandas they are a count of
// what follows, the number of keys, and then the keys and the columns.
func offsets(task *udf.Task, call udf.Call) []int {
	switch kind := task.Kind(); {
	case kind.Maps():
		return []int{0}
	case kind.Applies():
		list := []int{len(task.Input.Fields) + 1, task.Keys}
		for i := range task.Input.Fields {
			list = append(list, i)
		}
		return list
	}
	return call.Args
}

func (r *Runner) encodeRows(m *message, task *udf.Task) {
	kind := task.Kind()
	stream := func(schema *types.Type, rows []types.Row) {
		if kind.Maps() || kind == udf.ApplyInArrow { // they take a row as one struct
			schema = types.StructOf(types.Field{Name: "struct", Type: schema, Nullable: true})
			rows = plan.Map(rows, func(row types.Row) types.Row { return types.Row{row} })
		}
		data := formats.EncodeArrowBatches(schema, rows, task.Zone, r.batchRows(arrowBatchRows, 10_000))
		if len(data) > maxBatchBytes && !kind.RowByRow() {
			panic(fault.Declined("a partition of more than %d bytes for a pandas function", maxBatchBytes))
		}
		*m = append(*m, data...)
	}
	switch {
	case kind == udf.Pickled:
		for rows := range slices.Chunk(task.Groups[0], r.batchRows(pickleBatchRows, 100)) {
			m.texts(string(pickleRows(task.Input, rows, r.setting(binaryAsBytes) == "true")))
		}
		m.ints(endOfData)
	case kind.Scalar(), kind.Maps():
		stream(task.Input, task.Groups[0])
	default:
		for _, group := range task.Groups {
			m.ints(1)
			stream(task.Input, group)
		}
		m.ints(0)
	}
}

// next returns the number that data begins with, and the rest.
func next(data []byte) (int, []byte) {
	if len(data) < 4 {
		panic(malformed())
	}
	return int(int32(binary.BigEndian.Uint32(data))), data[4:]
}

// decode returns the rows of a reply.
func decode(task *udf.Task, reply []byte) (rows []types.Row) {
	end := max(0, len(reply)-trailerBytes)
	if marker, _ := next(reply[end:]); marker != timingData {
		panic(malformed())
	}
	switch data := reply[:end]; {
	case len(data) == 0:
	case task.Kind() == udf.Pickled:
		for len(data) > 0 {
			size, rest := next(data)
			if size < 0 || size > len(rest) {
				panic(malformed())
			}
			rows, data = append(rows, unpickleRows(task.Output, rest[:size])...), rest[size:]
		}
	default:
		rows = decodeArrow(task, data)
	}
	for _, row := range rows {
		checkNulls(row, task.Output, false)
	}
	return rows
}

func decodeArrow(task *udf.Task, data []byte) []types.Row {
	marker, stream := next(data)
	if marker != startArrow {
		panic(malformed())
	}
	schema, rows := formats.DecodeArrow(stream, plan.MaxCells)
	if kind := task.Kind(); (kind.Maps() || kind.Applies()) && len(schema.Fields) == 1 { // their rows come as one struct
		schema, rows = schema.Fields[0].Type, plan.Map(rows, func(row types.Row) types.Row {
			checkNulls(row[0], types.Null, false)
			fields, _ := row[0].([]any)
			return fields
		})
	}
	if !schema.SameShape(task.Output) {
		panic(fault.Declined("a Python function's result of another type than it declares"))
	}
	return rows
}

// checkNulls declines a NULL that a type rules out, for which Spark gives a zero or fails.
func checkNulls(value any, t *types.Type, nullable bool) {
	switch v := value.(type) {
	case nil:
		if !nullable {
			panic(fault.Declined("a NULL from Python where the type allows none"))
		}
	case types.Map:
		checkNulls(v.Keys, types.ArrayOf(t.Key, false), false)
		checkNulls(v.Values, types.ArrayOf(t.Elem, t.ContainsNull), false)
	case []any:
		for i, element := range v {
			if t.Kind == types.ArrayKind {
				checkNulls(element, t.Elem, t.ContainsNull)
			} else if i < len(t.Fields) {
				checkNulls(element, t.Fields[i].Type, t.Fields[i].Nullable)
			}
		}
	}
}
