package worker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// TestMain lets the test binary stand in for Python.
func TestMain(m *testing.M) {
	if version := os.Getenv("FAKE_PYSPARK"); version != "" {
		serveFake(version)
	}
	os.Exit(m.Run())
}

// serveFake does what a task's text says, and otherwise answers with its process id.
func serveFake(version string) {
	tasks, replies := os.NewFile(3, "tasks"), os.NewFile(4, "replies")
	reply := func(status byte, body string) {
		_, _ = replies.Write(append(binary.BigEndian.AppendUint64([]byte{status}, uint64(len(body))), body...))
	}
	reply(done, version)
	for header := make([]byte, 9); ; {
		if _, err := io.ReadFull(tasks, header); err != nil {
			os.Exit(0)
		}
		task := make([]byte, binary.BigEndian.Uint64(header[1:]))
		_, _ = io.ReadFull(tasks, task)
		switch text := string(task); {
		case strings.Contains(text, "please crash"):
			_, _ = replies.WriteString(`Fatal Python error: File "job.py", line 7`)
			os.Exit(3)
		case strings.Contains(text, "please raise"):
			reply(raised, `{"traceback": "ValueError: no\n", "input": "1, 'a'"}`)
		case strings.Contains(text, "please hang"):
			_ = os.WriteFile(os.Getenv("FAKE_BUSY"), nil, 0o600)
			_, _ = io.ReadAll(tasks)
		default:
			var m message
			m.texts(fmt.Sprintf("(I%d\nl.", os.Getpid()))
			m.ints(timingData)
			m.zeros(trailerBytes - 4)
			reply(done, string(m))
		}
	}
}

func fakeRunner(t *testing.T, env ...string) *Runner {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := &Runner{Pool: &Pool{}, Spec: Spec{Python: self, Env: append([]string{"FAKE_PYSPARK=4.2.0"}, env...)}}
	t.Cleanup(r.Pool.Close)
	return r
}

func run(ctx context.Context, r *Runner, command string) ([]types.Row, error) {
	return r.Run(ctx, &udf.Task{
		Calls: []udf.Call{{Chain: []udf.Code{{Kind: udf.Pickled, Pickle: command}}}},
		Input: types.StructOf(), Groups: [][]types.Row{{{}}}, Output: types.StructOf(types.Field{Type: types.Long}),
	})
}

func pid(t *testing.T, r *Runner) int {
	t.Helper()
	rows, err := run(t.Context(), r, "")
	if err != nil {
		t.Fatal(err)
	}
	return int(rows[0][0].(int64))
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestAWorkerStaysWarmUntilThePoolCloses(t *testing.T) {
	r := fakeRunner(t)
	first := pid(t, r)
	_, err := run(t.Context(), r, "please raise")
	raised, _ := errors.AsType[*fault.Error](err)
	if raised == nil || raised.Condition != pythonException || !strings.HasSuffix(raised.Message, "ValueError: no\nThe function's input row: 1, 'a'") {
		t.Errorf("the error is %v", err)
	}
	other := *r
	other.Spec.Dir = t.TempDir()
	second := pid(t, &other)
	if again := pid(t, r); again != first || second == first {
		t.Errorf("the workers were %d, then %d elsewhere, then %d", first, second, again)
	}
	if r.Pool.Close(); alive(first) || alive(second) {
		t.Error("a worker outlived its pool")
	}
}

func TestACrashIsReportedAndTheWorkerReplaced(t *testing.T) {
	r := fakeRunner(t)
	first := pid(t, r)
	_, err := run(t.Context(), r, "please crash")
	if _, ok := errors.AsType[*fault.Error](err); !ok || !strings.Contains(err.Error(), `Fatal Python error: File "job.py", line 7`) {
		t.Errorf("the error is %v", err)
	}
	if pid(t, r) == first {
		t.Error("the same worker answered")
	}
}

func TestCancelingStopsABusyWorker(t *testing.T) {
	busy := filepath.Join(t.TempDir(), "busy")
	if err := syscall.Mkfifo(busy, 0o600); err != nil {
		t.Fatal(err)
	}
	r := fakeRunner(t, "FAKE_BUSY="+busy)
	worker := pid(t, r)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(busy)
		cancel()
	}()
	if _, err := run(ctx, r, "please hang"); !errors.Is(err, context.Canceled) || alive(worker) {
		t.Errorf("the error is %v, and the worker is alive: %v", err, alive(worker))
	}
}

func TestWhatCannotRunAsOnSparkIsDeclined(t *testing.T) {
	for reason, spoil := range map[string]func(*Runner){
		"no worker would start":         func(r *Runner) { r.Spec.Python = filepath.Join(t.TempDir(), "absent") },
		"cannot run PySpark's worker":   func(r *Runner) { r.Spec.Python = "false" },
		"has pyspark 3.5.1":             func(r *Runner) { r.Spec.Env = []string{"FAKE_PYSPARK=3.5.1"} },
		"spark.sql.pyspark.udf.profile": func(r *Runner) { r.Settings = map[string]string{"spark.sql.pyspark.udf.profiler": "perf"} },
	} {
		r := fakeRunner(t)
		spoil(r)
		_, err := run(t.Context(), r, "please raise")
		if decline, ok := errors.AsType[*fault.Decline](err); !ok || !strings.Contains(decline.Reason, reason) {
			t.Errorf("%s: the error is %v", reason, err)
		}
	}
}
