package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// Each of these would never finish if its parts were copied rather than shared, or compared in pairs.
func TestSQLThatMustNotBlowUp(t *testing.T) {
	chain := func(format string) string {
		var text strings.Builder
		for i := range 60 {
			fmt.Fprintf(&text, format, i+1, i)
		}
		return text.String()
	}
	for _, c := range []struct {
		name, query string
		want        int64
	}{
		{"subqueries", "WITH t0 AS (SELECT 1L n)" + chain(", t%d AS (SELECT (TABLE t%d) + (TABLE t%[2]d) n)") + " TABLE t60", 1 << 60},
		{"lateral aliases", "SELECT n60 FROM (SELECT id AS n0" + chain(", n%[2]d + n%[2]d AS n%[1]d") + " FROM range(1, 2))", 1 << 60},
		{"values", "SELECT sum(col1) FROM VALUES (1, 'a')" + strings.Repeat(", (1, 'a')", 19_999), 20_000},
	} {
		query := &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: c.query}}}
		result, err := engine.NewSession().Execute(t.Context(), &pb.Plan{OpType: &pb.Plan_Root{Root: query}})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if _, rows := formats.DecodeArrow(result.Batches[0].Data, plan.MaxCells); rows[0][0] != c.want {
			t.Errorf("%s: got %v, want %d", c.name, rows, c.want)
		}
	}
}
