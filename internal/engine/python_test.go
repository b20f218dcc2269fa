package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
)

// fakePython notes its tasks. Every function counts the rows of its group, or
// adds one to its first argument; the one pickled as "bad" raises.
type fakePython struct{ tasks []string }

func (f *fakePython) Run(_ context.Context, task *udf.Task) (results []types.Row, _ error) {
	chains := plan.Map(task.Calls, func(call udf.Call) string {
		return strings.Join(plan.Map(call.Chain, func(code udf.Code) string { return code.Pickle }), ">")
	})
	f.tasks = append(f.tasks, fmt.Sprint(strings.Join(chains, ","), task.Groups))
	if chains[0] == "bad" {
		return nil, fault.Condition{Name: "PYTHON_EXCEPTION"}.New("bad")
	}
	for _, group := range task.Groups {
		if task.Kind().Aggregates() {
			results = append(results, types.Row{int64(len(group))})
			continue
		}
		for _, row := range group {
			results = append(results, plan.Map(task.Calls, func(call udf.Call) any { return row[call.Args[0]].(int64) + int64(len(call.Chain)) }))
		}
	}
	return results, nil
}

func pythonFunction(name string, kind udf.Kind) *pb.CommonInlineUserDefinedFunction {
	function := &pb.PythonUDF{OutputType: types.Long.Proto(), EvalType: int32(kind), Command: []byte(name)}
	return &pb.CommonInlineUserDefinedFunction{
		FunctionName: name, Deterministic: name != "chance", Function: &pb.CommonInlineUserDefinedFunction_PythonUdf{PythonUdf: function},
	}
}

// The probes in python/tests compare the same behaviour with Spark's.
func TestPythonSeesTheRowsThatSparkGivesIt(t *testing.T) {
	session := engine.NewSession()
	for name, kind := range map[string]udf.Kind{
		"f": udf.ArrowOptimized, "g": udf.ArrowOptimized, "bad": udf.ArrowOptimized, "chance": udf.ArrowOptimized,
		"batch": udf.Pandas, "whole": udf.PandasAggregate,
	} {
		if !session.Register(pythonFunction(name, kind)) {
			t.Fatalf("%s was not registered", name)
		}
	}
	for _, c := range []struct{ sql, want, tasks string }{
		{"select f(id) from range(3)", "[[1] [2] [3]]", "f[[[0]]] f[[[1] [2]]]"},
		{"select if(id = 0, f(id), 9) from range(2)", "[[1] [9]]", "f[[[0]]] f[[[1]]]"},
		{"select id from range(4) where f(id) > 2 and id % 2 = 0", "[[2]]", "f[[[0]]] f[[[2]]]"},
		{"select id from (select id, bad(id) from range(2))", "[[0] [1]]", ""},
		{"select f(id), f(id), g(f(id)) from values (1L) t(id)", "[[2 2 3]]", "f,f>g[[[1]]]"},
		{"select batch(f(id)) from values (1L) t(id)", "[[3]]", "f[[[1]]] batch[[[2]]]"},
		{"select f(id) from range(9) limit 2", "[[1] [2]]", "f[[[0] [1]]]"},
		{"select id % 2, whole(id) from range(3) group by 1 order by 1", "[[0 2] [1 1]]", "whole[[[0] [2]] [[1]]]"},
		{"select bad(id) from range(4)", "PYTHON_EXCEPTION", "bad[[[0] [1]]]"},
		{"select id from range(4) where bad(id) > 0", "PYTHON_EXCEPTION", "bad[[[0] [1]]]"},
		{"select whole(id), sum(id) from range(2)", "declined", ""},
		{"select chance(id), chance(id) from range(2)", "declined", ""},
		{"select transform(array(id), x -> f(x)) from range(2)", "declined", ""},
		{"select f(id), (select 1) from range(2)", "declined", ""},
		{"select * from range(2) a left join range(2) b on f(a.id + b.id) = 1", "declined", ""},
	} {
		python := &fakePython{}
		result, err := session.Execute(udf.WithRunner(t.Context(), python), &pb.Plan{OpType: &pb.Plan_Root{Root: query(c.sql)}})
		got := fmt.Sprint(err)
		if raised, ok := errors.AsType[*fault.Error](err); ok {
			got = raised.Name
		} else if _, ok := errors.AsType[*fault.Decline](err); ok && c.want == "declined" {
			got = c.want
		} else if err == nil {
			got = fmt.Sprint(slices.Concat(plan.Map(result.Batches, func(batch engine.Batch) []types.Row {
				_, rows := formats.DecodeArrow(batch.Data, plan.MaxCells)
				return rows
			})...))
		}
		if tasks := strings.Join(python.tasks, " "); got != c.want || tasks != c.tasks {
			t.Errorf("%s\ngave %s by %s\nwant %s by %s", c.sql, got, tasks, c.want, c.tasks)
		}
	}
}

func TestABuiltInNameIsNotRegistered(t *testing.T) {
	for _, name := range []string{"Upper", "xpath_int", "a.b"} {
		if engine.NewSession().Register(pythonFunction(name, udf.Pickled)) {
			t.Errorf("%s was registered", name)
		}
	}
}
