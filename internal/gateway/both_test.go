package gateway

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
)

// stray is an engine that stands in for Spark, and answers each query by another that a test chooses.
type stray struct {
	*engine.Session
	instead func() string
}

func (s stray) Execute(ctx context.Context, plan *pb.Plan) (*engine.Result, error) {
	if plan.GetRoot() != nil && s.instead != nil {
		plan = connect.Query(sqlRelation(s.instead()))
	}
	return s.Session.Execute(ctx, plan)
}

func sqlRelation(text string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
}

// newCheckedClient returns a client of the real engine under Both, in a folder of its own.
func newCheckedClient(t *testing.T, instead func() string) *client {
	t.Setenv("TZ", "UTC")
	t.Chdir(t.TempDir())
	cluster, err := start(Options{Engine: Embedded}, func() embedded { return stray{engine.NewSession(), instead} })
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close()) })
	g, err := Start(Options{Engine: Both, Remote: cluster.URL()})
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	return (&client{t: t, gateway: g}).another()
}

func TestBothFindsEachKindOfDisagreement(t *testing.T) {
	const rows, grouped = "VALUES (1), (2)", "SELECT id FROM range(2) WHERE id IN (SELECT id FROM range(2))"
	for _, test := range []struct {
		ours   string
		sparks []string // in turn
		want   string
	}{
		{rows, []string{rows}, ""},
		{rows, []string{"VALUES (1), (3)"}, "rows"},
		{rows, []string{"VALUES (2), (1)"}, "order"},
		{"SELECT 'update' x", []string{"SELECT 'delete' x"}, "rows"},
		{"SELECT 0D x", []string{"SELECT -0D x"}, "rows"},
		{"SELECT 1 x", []string{"SELECT try_cast('1' AS int) x"}, "schema"},
		{rows, []string{"SELECT 1 / 0"}, "error"},
		{"SELECT 1 / 0", []string{rows}, "error"},
		{"SELECT 1 / 0", []string{"SELECT int('x')"}, "error"},
		{"SELECT 1 / 0", []string{"SELECT 2 / 0"}, ""},
		{grouped, []string{"SELECT id FROM range(1, -1, -1)"}, ""},
		// Races.
		{rows, []string{"VALUES (1), (3)", "VALUES (1), (3)", rows}, ""},
		{rows, []string{"VALUES (1), (3)", "VALUES (1), (4)"}, ""},
		{rows, []string{"VALUES (1), (3)", "VALUES (3), (1)"}, "rows"},
		// The clock excuses its own column only, and a seed excuses nothing.
		{"SELECT 1 x, now() t", []string{"SELECT 1 x, timestamp '2001-01-01' t"}, ""},
		{"SELECT 1 x, now() t", []string{"SELECT 2 x, now() t"}, "rows"},
		{"SELECT rand(1) x", []string{"SELECT rand(2) x"}, "rows"},
	} {
		t.Run(test.ours, func(t *testing.T) {
			var asked atomic.Int64
			c := newCheckedClient(t, func() string { return test.sparks[int(asked.Add(1)-1)%len(test.sparks)] })
			if err := c.Run(t.Context(), connect.Query(sqlRelation(test.ours))); err != nil {
				fails(t, err, "DIVIDE_BY_ZERO")
			}
			tally, got := c.gateway.Tally(), ""
			for _, d := range tally.Checks.Disagreements {
				got += d.Kind
			}
			equal(t, got, test.want)
			equal(t, asked.Load() > 0, true)
			equal(t, tally.Embedded, 1)
			equal(t, tally.Spark+len(tally.Reasons), 0)
		})
	}
}

func TestBothAllowsWhatRightlyVaries(t *testing.T) {
	c := newCheckedClient(t, nil)
	c.run(connect.CreateView("stamped", sqlRelation("SELECT id, now() AS t FROM range(50)")))
	for _, query := range []string{
		"SELECT * FROM stamped",
		"SELECT id, string(t) FROM stamped UNION ALL SELECT 1, 'x'",
		"SELECT max(t) FROM stamped",
		"SELECT (SELECT max(t) FROM stamped)",
		"SELECT rand(), uuid(), randstr(9), uniform(0, 1000000), timestamp('now')",
		"SELECT id FROM range(50) WHERE rand() < 0.5",
		"SELECT id FROM range(50) ORDER BY rand()",
	} {
		c.run(connect.Query(sqlRelation(query)))
	}
	checks := c.gateway.Tally().Checks
	equal(t, checks.Disagreed, 0)
	equal(t, checks.Queries, 4)
	equal(t, len(checks.Skipped), 1)
	equal(t, checks.Skipped[0].Count, 3)
}

func TestBothWritesOnce(t *testing.T) {
	c := newCheckedClient(t, nil)
	write := &pb.WriteOperation{
		Input: sqlRelation("SELECT 1 x"), SaveType: &pb.WriteOperation_Path{Path: "out"}, Mode: pb.WriteOperation_SAVE_MODE_APPEND,
	}
	c.run(connect.Run(&pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: write}}))
	parts, err := filepath.Glob("out/part-*")
	must(t, err)
	equal(t, len(parts), 1)
	equal(t, c.gateway.Tally().Checks.Queries, 1)
}

func TestASavedCaseIsPrivateAndRunsAgain(t *testing.T) {
	var sparks atomic.Value
	sparks.Store("SELECT 'other' x")
	c := newCheckedClient(t, func() string { return sparks.Load().(string) })
	must(t, c.set("my.key", "hunter2", envKey, `{"KEY": "hunter2"}`, "spark.sql.session.timeZone", "Asia/Tokyo"))
	c.run(connect.CreateView("unused", sqlRelation("SELECT 'hunter2'")))
	c.run(connect.CreateView("v", sqlRelation("SELECT current_timezone() x")))
	frame := c.keep(sqlRelation("SELECT x FROM v"))
	must(t, c.set("spark.sql.session.timeZone", "UTC"))
	c.run(connect.CreateView("v", sqlRelation("SELECT 'later' x")))
	c.run(connect.Query(step("a", frame)))

	found := c.gateway.Tally().Checks.Disagreements
	equal(t, len(found), 1)
	text, err := os.ReadFile(found[0].Case)
	must(t, err)
	equal(t, strings.Contains(string(text), "hunter2") || strings.Contains(string(text), "later"), false)
	info, err := os.Stat(found[0].Case)
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
	ignored, _ := os.ReadFile(".sparkproof/.gitignore")
	equal(t, string(ignored), "*\n")

	for query, want := range map[string]int{"SELECT 'other' x": 1, "SELECT 'Asia/Tokyo' x": 0} {
		sparks.Store(query)
		tally, err := Recheck(t.Context(), Options{Remote: c.gateway.options.Remote}, []string{found[0].Case})
		must(t, err)
		equal(t, tally.Checks.Queries, 1)
		equal(t, tally.Checks.Disagreed, want)
	}
}
