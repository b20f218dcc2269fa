package functions_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
)

var update = flag.Bool("update", false, "write docs/functions.md")

const tableFile = "../../../docs/functions.md"

func kindOf(name string) string {
	switch f := functions.Lookup(name); {
	case !unicode.IsLetter(rune(name[0])):
		return "Operators"
	case f.Aggregate != nil:
		return "Aggregates"
	case f.Window != nil:
		return "Window functions"
	case f.Generator != expr.NoRows:
		return "Generators"
	}
	return "Other functions"
}

// TestTableIsCurrent keeps the manual's list of functions the same as their declarations.
func TestTableIsCurrent(t *testing.T) {
	var page strings.Builder
	fmt.Fprintf(&page, `# Embedded functions

<!-- Written by: go test ./internal/engine/functions -run Table -update -->

The [engine](engine.md) knows these %d names. A call of any other goes to Spark, and so does a call with
arguments, or on values, for which the engine cannot be sure of Spark's answer.
`, len(functions.Names()))
	for _, kind := range []string{"Operators", "Aggregates", "Window functions", "Generators", "Other functions"} {
		fmt.Fprintf(&page, "\n## %s\n", kind)
		names := slices.DeleteFunc(functions.Names(), func(name string) bool { return kindOf(name) != kind })
		for line := range slices.Chunk(names, 6) {
			page.WriteString("\n`" + strings.Join(line, "` `") + "`")
		}
		page.WriteString("\n")
	}
	if *update {
		if err := os.WriteFile(tableFile, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	written, err := os.ReadFile(tableFile)
	if diff := cmp.Diff(string(written), page.String()); err != nil || diff != "" {
		t.Errorf("docs/functions.md is out of date; run this test with -update (%v)\n%s", err, diff)
	}
}
