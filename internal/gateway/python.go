package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
	"github.com/sparkproof/sparkproof/internal/spark"
	"github.com/sparkproof/sparkproof/internal/worker"
)

// maxKeptErrors bounds the errors whose details a session's client has yet to fetch.
const maxKeptErrors = 20

// pythonRunner gives the engine's tasks to a worker like those that Spark would start for the session.
type pythonRunner struct{ *session }

// Run implements [udf.Runner].
func (s pythonRunner) Run(ctx context.Context, task *udf.Task) ([]types.Row, error) {
	switch {
	case s.gateway.options.Remote != "":
		return nil, fault.Declined("a Python function, which belongs on the cluster")
	case s.hasFiles():
		return nil, fault.Declined("a Python function in a session with artifacts")
	}
	st := s.present()
	workers := s.workers(st, cmp.Or(s.gateway.sparks.python(st.settings), "python3"))
	workers.Env["OMP_NUM_THREADS"] = cmp.Or(st.settings["spark.executorEnv.OMP_NUM_THREADS"], "1")
	runner := worker.Runner{Pool: &s.gateway.pythons, Spec: workerSpec(workers, s.gateway.dir), Settings: st.settings}
	return runner.Run(ctx, task)
}

func (s *session) hasFiles() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.artifacts.byName {
		if !strings.HasPrefix(name, cachePrefix) {
			return true
		}
	}
	return false
}

// workerSpec adds the variables that Spark sets for a worker.
func workerSpec(w spark.Workers, dir string) worker.Spec {
	env := maps.Clone(w.Env)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return name == "SPARK_REMOTE" || strings.HasPrefix(name, "SPARK_CONNECT_") || strings.HasPrefix(name, "SPARKPROOF_")
	})
	separator := string(os.PathListSeparator)
	maps.Copy(env, map[string]string{
		"PYTHONPATH":       strings.Trim(strings.Join(append(slices.Clip(w.Path), env["PYTHONPATH"]), separator), separator),
		"PYTHONUNBUFFERED": "YES", "SPARK_PYTHON_RUNTIME": "PYTHON_WORKER", "SPARK_SIMPLIFIED_TRACEBACK": "1",
	})
	spec := worker.Spec{Python: w.Python, Dir: cmp.Or(w.Dir, dir)}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		spec.Env = append(spec.Env, name+"="+env[name])
	}
	return spec
}

// keptError is an error that is too long for a status, as a traceback may be.
type keptError struct {
	id      string
	details *pb.FetchErrorDetailsResponse_Error
}

// withDetails lets the client fetch the whole of an error that has parameters.
func (s *session) withDetails(err error) error {
	cause, ok := errors.AsType[*fault.Error](err)
	if !ok || cause.Parameters == nil {
		return err
	}
	exception := &connect.Exception{
		Class: string(cause.Class), Condition: cause.Name, SQLState: cause.SQLState, Message: cause.Error(), Origin: "embedded", ID: uuid.NewString(),
	}
	details := &pb.FetchErrorDetailsResponse_Error{
		ErrorTypeHierarchy: exception.Classes(), Message: exception.Message,
		SparkThrowable: &pb.FetchErrorDetailsResponse_SparkThrowable{ErrorClass: &cause.Name, SqlState: &cause.SQLState, MessageParameters: cause.Parameters},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errors = append(s.errors[max(0, len(s.errors)+1-maxKeptErrors):], keptError{exception.ID, details})
	return exception
}

// errorDetails returns what withDetails kept, or nil.
func (s *session) errorDetails(id string) *pb.FetchErrorDetailsResponse {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kept := range s.errors {
		if kept.id == id {
			return &pb.FetchErrorDetailsResponse{RootErrorIdx: new(int32), Errors: []*pb.FetchErrorDetailsResponse_Error{kept.details}}
		}
	}
	return nil
}
