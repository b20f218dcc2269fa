package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func numbers(end int64) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Range{Range: &pb.Range{End: end, Step: 1}}}
}

func sqlExpression(text string) *pb.Expression {
	return &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: &pb.Expression_ExpressionString{Expression: text}}}
}

func selecting(input *pb.Relation, columns ...string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{Input: input, Expressions: plan.Map(columns, sqlExpression)}}}
}

func where(input *pb.Relation, condition string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Filter{Filter: &pb.Filter{Input: input, Condition: sqlExpression(condition)}}}
}

func query(text string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
}

func repeat(input *pb.Relation, times int, step func(*pb.Relation) *pb.Relation) *pb.Relation {
	for range times {
		input = step(input)
	}
	return input
}

// outcome returns a plan's rows, its error's condition, or the reason for its decline.
func outcome(t testing.TB, session *engine.Session, message *pb.Plan) string {
	t.Helper()
	result, err := session.Execute(t.Context(), message)
	if raised, ok := errors.AsType[*fault.Error](err); ok {
		return raised.Name
	}
	if decline, ok := errors.AsType[*fault.Decline](err); ok {
		return "declined " + decline.Reason
	}
	if err != nil {
		t.Fatal(err)
	}
	var rows []types.Row
	for _, batch := range result.Batches {
		_, more := formats.DecodeArrow(batch.Data, plan.MaxCells)
		rows = append(rows, more...)
	}
	return fmt.Sprint(rows)
}

func expect(t *testing.T, session *engine.Session, root *pb.Relation, want string) {
	t.Helper()
	if got := outcome(t, session, connect.Query(root)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatIsNotReadIsDeclined(t *testing.T) {
	newer := where(numbers(3), "id > 0")
	newer.GetFilter().ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1))
	streaming := connect.Table("events")
	streaming.GetRead().IsStreaming = true

	session := engine.NewSession()
	expect(t, session, newer, "declined an unknown field of Filter")
	expect(t, session, streaming, "declined is_streaming in Read")
	expect(t, session, selecting(numbers(1), "no_such_function(id)"), "declined the function no_such_function")
	expect(t, session, where(nil, "true"), "declined a plan with a step missing")

	for setting, want := range map[[2]string]string{
		{"spark.sql.legacy.sizeOfNull", "false"}: "declined the setting spark.sql.legacy.sizeOfNull",
		{"spark.sql.caseSensitive", "true"}:      "declined the setting spark.sql.caseSensitive",
		{"spark.sql.shuffle.partitions", "many"}: "declined the setting spark.sql.shuffle.partitions",
		{"spark.master", "yarn"}:                 "declined the setting spark.master",
		{"sparkproof.version", "9.1.0"}:          "declined Spark 9.1.0 (it follows Spark 4.2)",
		{"spark.sql.caseSensitive", "false"}:     "[[0]]",
		{"spark.ui.enabled", "false"}:            "[[0]]",
	} {
		session.Configure(map[string]string{setting[0]: setting[1]})
		expect(t, session, numbers(1), want)
	}
}

func TestLimits(t *testing.T) {
	session := engine.NewSession()
	increment := func(input *pb.Relation) *pb.Relation { return selecting(input, "id + 1 AS id") }
	expect(t, session, repeat(numbers(1), 2000, increment), "[[2000]]")
	expect(t, session, repeat(numbers(1), analyze.MaxDepth, increment), "declined a plan more than 5000 steps deep")
	expect(t, session, numbers(1<<40), "declined a step of more than 20000000 values")

	// These are small as messages and astronomical as trees.
	pinned := func(relation *pb.Relation) *pb.Relation {
		_, _ = session.Pin(t.Context(), relation) // a decline is pinned too
		return relation
	}
	doubled := repeat(numbers(1), 60, func(input *pb.Relation) *pb.Relation { return pinned(connect.Chain(input, input)) })
	expect(t, session, doubled, "declined a plan of more than 100000 steps")
	squared := repeat(numbers(2), 60, func(input *pb.Relation) *pb.Relation { return selecting(input, "id * id AS id") })
	expect(t, session, squared, "[[0] [1]]")
	expect(t, session, where(squared, "id > 0"), "declined a condition of more than 100000 parts")
}

func TestCanceledQueryStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := engine.NewSession().Execute(ctx, connect.Query(numbers(5))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestPinnedFrameKeepsItsMoment(t *testing.T) {
	session := engine.NewSession()
	outcome(t, session, connect.CreateView("v", numbers(1)))
	frame := selecting(connect.Table("V"), "id", "cast('x' AS int)")
	session.Configure(map[string]string{"spark.sql.ansi.enabled": "false"})
	if _, err := session.Pin(t.Context(), frame); err != nil {
		t.Fatal(err)
	}

	session.Configure(nil)
	outcome(t, session, connect.CreateView("v", numbers(2)))
	expect(t, session, frame, "[[0 <nil>]]")
	session.Unpin(frame)
	expect(t, session, frame, "CAST_INVALID_INPUT")
	session.Forget("V")
	expect(t, session, frame, "declined a view that Spark may hold")
}

func TestOrderThatIsNotPromisedIsReported(t *testing.T) {
	for text, want := range map[string]bool{
		"SELECT id FROM range(5) WHERE id > 1":                                 false,
		"SELECT count(*) FROM range(5)":                                        false,
		"SELECT id % 2 k FROM range(5) GROUP BY k ORDER BY k":                  false,
		"SELECT id % 2 k FROM range(5) GROUP BY k":                             true,
		"SELECT id % 3 k FROM range(5) GROUP BY k LIMIT 2":                     true,
		"SELECT id FROM range(5) ORDER BY id % 2":                              true,
		"SELECT collect_list(k) FROM (SELECT DISTINCT id % 3 k FROM range(5))": true,
	} {
		result, err := engine.NewSession().Execute(t.Context(), connect.Query(query(text)))
		if err != nil || result.Unordered != want {
			t.Errorf("%s: Unordered is %v (%v), want %v", text, result != nil && result.Unordered, err, want)
		}
	}
}

// A recorded plan with bytes changed must get an answer, an error or a decline.
func TestDamagedPlansAreNeverBugs(t *testing.T) {
	var steps [][]byte
	for _, family := range []string{"columns", "joins", "grouping"} {
		for _, r := range load(family) {
			steps = append(steps, r.Steps[len(r.Steps)-1])
		}
	}
	damaged := rapid.Custom(func(t *rapid.T) []byte {
		step := []byte(string(rapid.SampledFrom(steps).Draw(t, "step")))
		step[int(rapid.Uint32().Draw(t, "at")*2654435761)%len(step)] = rapid.Byte().Draw(t, "byte")
		return step
	})
	for seed := range 5000 {
		message := &pb.Plan{}
		if proto.Unmarshal(damaged.Example(seed), message) != nil {
			continue
		}
		_, err := engine.NewSession().Execute(t.Context(), message)
		if bug, ok := errors.AsType[*fault.Bug](err); ok {
			t.Errorf("seed %d: %v\n%s", seed, bug, bug.Stack)
		}
	}
}

func BenchmarkRecorded(b *testing.B) {
	for _, family := range []string{"columns", "joins", "grouping"} {
		b.Run(family, func(b *testing.B) {
			recordings, i := load(family), 0
			for b.Loop() {
				_, _, _ = replay(b, recordings[i%len(recordings)], "") // TestRecorded checks the answers
				i++
			}
		})
	}
}

func BenchmarkChain(b *testing.B) {
	for _, steps := range []int{200, 2000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			chain := repeat(numbers(10), steps, func(input *pb.Relation) *pb.Relation {
				return where(selecting(input, "id", "id + 1 AS next"), "next > 0")
			})
			for b.Loop() {
				outcome(b, engine.NewSession(), connect.Query(chain))
			}
		})
	}
}

func BenchmarkRows(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			text := fmt.Sprintf("SELECT a.id %% 1000 k, count(*), sum(b.id) FROM range(%d) a JOIN range(%[1]d) b ON a.id = b.id + 1 GROUP BY k ORDER BY k", rows)
			for b.Loop() {
				outcome(b, engine.NewSession(), connect.Query(query(text)))
			}
		})
	}
}

func TestValueThatDependsOnARaceIsDeclined(t *testing.T) {
	session := engine.NewSession()
	session.Configure(map[string]string{"spark.sql.shuffle.partitions": "2"})
	for name, columns := range map[string][]string{"facts": {"id % 2 AS k", "id * 19.99D + 0.1D AS price"}, "names": {"id AS k"}} {
		data, err := session.Execute(t.Context(), connect.Query(query("SELECT /*+ COALESCE(1) */ "+strings.Join(columns, ", ")+" FROM range(14)")))
		if err != nil {
			t.Fatal(err)
		}
		inline := &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data.Batches[0].Data}}}
		outcome(t, session, connect.CreateView(name, connect.Slice(inline, 2)))
	}
	const unknown = ", where it depends on an order of rows that is not known"
	for selected, want := range map[string]string{
		"count(*)":              "[[14]]",
		"round(sum(price), 2)":  "[[1820.49]]",
		"round(sum(price), 13)": "declined the function sum" + unknown,
		"sum(price)":            "declined the function sum" + unknown,
		"first(price)":          "declined the function first" + unknown,
	} {
		expect(t, session, query("SELECT "+selected+" FROM facts JOIN names USING (k)"), want)
	}
}

func TestStockClientsCacheIsKnownByItsPlanID(t *testing.T) {
	session := engine.NewSession()
	failing := func() *pb.Relation {
		frame := selecting(numbers(2), "id", "1 / id AS inverse")
		frame.Common = &pb.RelationCommon{PlanId: new(int64(7))}
		return frame
	}
	ask := func(request *pb.AnalyzePlanRequest) {
		if _, err := session.Analyze(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	ask(&pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Persist_{Persist: &pb.AnalyzePlanRequest_Persist{Relation: failing()}}})
	expect(t, session, selecting(failing(), "id"), "DIVIDE_BY_ZERO") // a cache computes every column
	ask(&pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Unpersist_{Unpersist: &pb.AnalyzePlanRequest_Unpersist{Relation: failing()}}})
	expect(t, session, selecting(failing(), "id"), "[[0] [1]]")
}
