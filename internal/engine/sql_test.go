package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparkproof/sparkproof/internal/engine"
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
	for text, want := range map[string]int64{
		"WITH t0 AS (SELECT 1L n)" + chain(", t%d AS (SELECT (TABLE t%d) + (TABLE t%[2]d) n)") + " TABLE t60": 1 << 60,
		"SELECT n60 FROM (SELECT id AS n0" + chain(", n%[2]d + n%[2]d AS n%[1]d") + " FROM range(1, 2))":      1 << 60,
		"SELECT sum(col1) FROM VALUES (1, 'a')" + strings.Repeat(", (1, 'a')", 19_999):                        20_000,
	} {
		expect(t, engine.NewSession(), query(text), fmt.Sprintf("[[%d]]", want))
	}
}
