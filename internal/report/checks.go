package report

import (
	"fmt"
	"io"

	"github.com/sparkproof/sparkproof/internal/gateway"
	"github.com/sparkproof/sparkproof/internal/test/suite"
)

// Checks writes what --engine both found.
func Checks(w io.Writer, checks *gateway.Checks) {
	fmt.Fprintf(w, "Checked against Spark: %d queries and %d schemas; %d disagreed\n", checks.Queries, checks.Schemas, checks.Disagreed)
	var skipped []suite.Reason
	for _, reason := range checks.Skipped {
		skipped = append(skipped, suite.Reason(reason))
	}
	list(w, "Rows not compared", skipped)
	for _, d := range checks.Disagreements[:min(len(checks.Disagreements), shownReasons)] {
		title := "DISAGREEMENT in " + d.Kind + ", with Spark's answer as the expected one"
		if d.Test != "" {
			title += "  (" + d.Test + ")"
		}
		fmt.Fprintln(w, oneLine(title))
		for _, line := range d.Differences {
			fmt.Fprintln(w, " ", oneLine(line))
		}
		if d.Case != "" {
			fmt.Fprintln(w, "  Run it again: sparkproof recheck", d.Case)
		}
	}
	if rest := len(checks.Disagreements) - shownReasons; rest > 0 {
		fmt.Fprintf(w, "and %d more, which --json lists\n", rest)
	}
	if checks.Disagreed > 0 {
		fmt.Fprintln(w, "A disagreement is a bug in sparkproof: please report it. Until it is fixed, use --engine spark.")
	}
}
