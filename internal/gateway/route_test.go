package gateway

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

func TestTallySaysWhoAnswered(t *testing.T) {
	c := newClient(t, Options{})
	equal(t, c.answer(data("a")), "embedded a")
	equal(t, c.answer(step("error", data("a"))), "CAST_INVALID_INPUT")
	equal(t, len(c.spark.sessions), 0)

	equal(t, c.answer(connect.Table("absent")), "TABLE_OR_VIEW_NOT_FOUND")
	inTest := metadata.AppendToOutgoingContext(t.Context(), testHeader, "test_a.py%3A%3Atest%5B%C3%A9%5D")
	must(t, c.Run(inTest, connect.Query(step("spark", data("a")))))
	equal(t, c.answer(step("spark", data("b"))), "spark spark(b)")
	want := Tally{Embedded: 2, Spark: 3, Reasons: []Reason{{"the step spark", 2, "test_a.py::test[é]"}, {"an unknown table", 1, ""}}}
	if diff := cmp.Diff(want, c.gateway.Tally()); diff != "" {
		t.Fatal(diff)
	}
}

func TestEngineChoice(t *testing.T) {
	equal(t, newClient(t, Options{Engine: Spark}).answer(data("a")), "spark a")
	c := newClient(t, Options{Engine: Embedded})
	fails(t, c.Run(t.Context(), connect.Query(step("spark", data("a")))), "refused: SPARKPROOF_UNSUPPORTED: the embedded engine does not cover the step spark")
	equal(t, len(c.spark.sessions), 0)
}

func TestAbsentSparkSaysWhatNeededItAndWhatToInstall(t *testing.T) {
	t.Setenv("SPARK_HOME", "")
	c := newClient(t, Options{Python: "/no/such/python"})
	fails(t, c.Run(t.Context(), connect.Query(step("spark", data("a")))), "refused: SPARKPROOF_NO_SPARK: Spark is needed for the step spark")
	equal(t, strings.Contains(c.gateway.Tally().SparkAbsent, "pip install"), true)
	equal(t, c.answer(data("a")), "embedded a")
}

func TestABugEndsOneRequest(t *testing.T) {
	c := newClient(t, Options{})
	fails(t, c.Run(t.Context(), connect.Query(step("bug", data("a")))), "fault: SPARKPROOF_FAULT: a bug in sparkproof ended this request: index out of range")
	equal(t, c.answer(data("a")), "embedded a")
}

func TestALostSparkEndsOneRequestAndTheSessionIsReplayed(t *testing.T) {
	c := newClient(t, Options{})
	must(t, c.set("mode", "1"))
	c.run(connect.CreateView("v", step("f", data("a"))))
	query := step("spark", connect.Table("v"))
	equal(t, c.answer(query), "spark spark1(f1(a))")

	c.spark.server.Stop()
	fails(t, c.Run(t.Context(), connect.Query(query)), "fault: SPARKPROOF_FAULT: Spark went away")
	fails(t, c.Run(t.Context(), connect.Query(query)), "refused: SPARKPROOF_NO_SPARK")
	startFakeSpark(t, c.spark.address)
	equal(t, c.answer(query), "spark spark1(f1(a))")
}

// Whatever the session does, and whoever answers, every frame and view must
// mean what it would in one classic session.
func TestFramesAndViewsKeepTheirMoment(t *testing.T) {
	first := newClient(t, Options{})
	for seed := range uint64(60) {
		random, c := rand.New(rand.NewPCG(seed, 0)), first.another()
		type built struct {
			reference *pb.Relation
			meaning   string
		}
		frames, views, mode := []built{{c.keep(data("d")), "d"}}, map[string]string{}, ""
		var history []string
		for i := range 40 {
			f, name := frames[random.IntN(len(frames))], []string{"u", "v"}[random.IntN(2)]
			action := random.IntN(20)
			history = append(history, fmt.Sprint(action, name, f.meaning))
			switch action {
			case 0, 1:
				mode = fmt.Sprint(i)
				must(t, c.set("mode", mode))
			case 2:
				mode = fmt.Sprint(i)
				c.sql("SET mode=" + mode)
			case 3, 4, 5:
				c.run(connect.CreateView(name, f.reference))
				views[name] = f.meaning
			case 6:
				views[name] = fmt.Sprint("sql", i)
				c.sql("CREATE TEMP VIEW " + name + " AS " + views[name])
			case 7:
				c.sql("DROP VIEW " + name)
				delete(views, name)
			case 8:
				c.run(connect.DropView(name))
				delete(views, name)
			case 9, 10, 11, 12:
				if meaning, ok := views[name]; ok {
					frames = append(frames, built{c.keep(connect.Table(name)), meaning})
				} else if got := c.answer(connect.Table(name)); got != "TABLE_OR_VIEW_NOT_FOUND" {
					t.Fatalf("seed %d: a dropped view gave %s after %q", seed, got, history)
				}
			case 13, 14, 15:
				frames = append(frames, built{c.keep(step("f", f.reference)), fmt.Sprintf("f%s(%s)", mode, f.meaning)})
			default:
				top := []string{"spark", "top"}[random.IntN(2)]
				_, got, _ := strings.Cut(c.answer(step(top, f.reference)), " ")
				if want := fmt.Sprintf("%s%s(%s)", top, mode, f.meaning); got != want {
					t.Fatalf("seed %d: got %s, want %s after %q", seed, got, want, history)
				}
			}
		}
	}
}

func TestAReleasedFrameLivesOnInItsDescendants(t *testing.T) {
	c := newClient(t, Options{})
	parent := c.keep(data("a"))
	child := c.keep(step("f", parent))
	must(t, c.Run(metadata.AppendToOutgoingContext(t.Context(), releaseHeader, "1,77"), connect.Query(data("b"))))
	equal(t, c.answer(step("spark", child)), "spark spark(f(a))")
	fails(t, c.Run(t.Context(), connect.Query(parent)), "fault: SPARKPROOF_FAULT: the plan refers to frame 1")
}

func (c *client) persist(relation *pb.Relation) {
	_, err := c.Analyze(c.t.Context(), &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Persist_{Persist: &pb.AnalyzePlanRequest_Persist{Relation: relation}}})
	must(c.t, err)
}

func TestWhatSparkCachedOrRefreshedIsReadFromSpark(t *testing.T) {
	c := newClient(t, Options{})
	random, inline := c.keep(step("random", data("a"))), c.keep(data("b"))
	child := c.keep(step("f", random))
	c.run(connect.CreateView("v", child))
	reader := c.keep(connect.Table("v"))
	c.persist(random)
	c.persist(inline)
	for _, relation := range []*pb.Relation{child, reader, connect.Table("v")} {
		equal(t, c.answer(relation), "spark f(random(a))")
	}

	source := &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{Paths: []string{"/files"}}}
	files := c.keep(&pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: source}}})
	c.persist(files)
	equal(t, c.answer(files), "embedded /files")
	c.sql("REFRESH '/files'")
	equal(t, c.answer(files), "spark /files")
	equal(t, c.answer(inline), "embedded b")
}

func TestTheJournalIsReplayedOnceAndWithoutWhatWasUndone(t *testing.T) {
	c := newClient(t, Options{})
	unpersist := func(relation *pb.Relation) {
		_, err := c.Analyze(t.Context(), &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Unpersist_{Unpersist: &pb.AnalyzePlanRequest_Unpersist{Relation: relation}}})
		must(t, err)
	}
	kept, undone := c.keep(data("kept")), c.keep(data("undone"))
	c.persist(kept)
	c.persist(undone)
	unpersist(undone)
	function := &pb.CommonInlineUserDefinedFunction{FunctionName: "Upper", Function: &pb.CommonInlineUserDefinedFunction_PythonUdf{PythonUdf: &pb.PythonUDF{}}}
	c.run(connect.Run(&pb.Command{CommandType: &pb.Command_RegisterFunction{RegisterFunction: function}}))
	_, err := c.upload(batch("pyfiles/a.py", "pass"))
	must(t, err)
	equal(t, len(c.spark.sessions), 0)

	condition := &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: &pb.Expression_ExpressionString{Expression: "UPPER(a) = a"}}}
	shadowed := &pb.Relation{RelType: &pb.Relation_Filter{Filter: &pb.Filter{Input: kept, Condition: condition}}}
	equal(t, c.answer(shadowed), "spark ")
	unpersist(kept)
	equal(t, c.answer(shadowed), "spark ")
	equal(t, strings.Join(c.spark.logged(), "; "), "artifact pyfiles/a.py pass; persist kept; register Upper; unpersist")
}

func TestRelativePathsResolveInTheClientsFolder(t *testing.T) {
	c := newClient(t, Options{Engine: Spark})
	must(t, c.set(cwdKey, "/home/me"))
	read := func(format string, paths ...string) string {
		source := &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{Format: &format, Paths: paths}}
		return c.answer(&pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: source}}})
	}
	equal(t, read("csv", "a/b:c", "/b", "s3a://c/d", "../e"), "spark /home/me/a/b:c,/b,s3a://c/d,/home/e")
	equal(t, read("iceberg", "db.table"), "spark db.table")
}

func TestStatementEffects(t *testing.T) {
	for text, want := range map[string]string{
		"-- set\n/* use */ (SELECT 1)":      "",
		"select '${x}' /* /* */ */":         "",
		"SHOW TABLES":                       "",
		"sEt a.b=${c}":                      "settings",
		"USE db":                            "functions",
		"CREATE TABLE t AS SELECT * FROM v": "",
		"CREATE OR REPLACE TEMP VIEW w AS SELECT * FROM v": "",
		"CREATE TEMPORARY VIEW `V` /* as */ AS SELECT 1":   "v",
		"drop table if exists v":                           "v",
		"ALTER VIEW w RENAME TO v":                         "v",
		"DROP VIEW IDENTIFIER(:name)":                      "v",
		"DROP VIEW ${name}":                                "v settings all",
		"/* /* */ select */ SET a=b":                       "v settings all",
		"CREATE TEMPORARY FUNCTION abs(x INT) RETURN 1":    "v settings all",
		"outer: BEGIN SET a = 1; END":                      "v settings all",
	} {
		e := statementEffect(text)
		var got []string
		for i, holds := range []bool{e.views.mention("v"), e.settings, len(e.functions) > 0, e.all} {
			if holds {
				got = append(got, []string{"v", "settings", "functions", "all"}[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}
