package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/sparkproof/sparkproof/internal/test/suite"
)

// shownReasons keeps the summary to a glance. The JSON has them all.
const shownReasons = 8

// Summary writes what closes a run of tests: the verdicts, who answered and why.
func Summary(w io.Writer, result *suite.Result) {
	verdicts := fmt.Sprintf("exit status %d", result.ExitStatus)
	if len(result.Tests) > 0 {
		verdicts = fmt.Sprintf("%d passed, %d failed, %d skipped", result.Passed, result.Failed, result.Skipped)
	}
	if result.Interrupted {
		verdicts = "interrupted; " + verdicts
	}
	fmt.Fprintf(w, "sparkproof: %s in %.2fs; queries: %d embedded, %d on Spark\n",
		verdicts, result.Seconds, result.Queries.Embedded, result.Queries.Spark)
	list(w, "Handed over to Spark", result.HandOvers)
	list(w, "Ran on classic PySpark", result.Classic)
	if len(result.Blockers) == 0 {
		list(w, "Refused", result.Refusals)
	}
	if result.Checks != nil {
		Checks(w, result.Checks)
	}
	for _, blocker := range result.Blockers[:min(len(result.Blockers), shownReasons)] {
		fmt.Fprintln(w, "sparkproof:", oneLine(blocker))
	}
}

func list(w io.Writer, title string, reasons []suite.Reason) {
	if len(reasons) == 0 {
		return
	}
	fmt.Fprintf(w, "%s:\n", title)
	for _, reason := range reasons[:min(len(reasons), shownReasons)] {
		text := reason.Text
		if reason.Test != "" {
			text += "  (" + reason.Test + ")"
		}
		fmt.Fprintf(w, "%6d  %s\n", reason.Count, oneLine(text))
	}
	if rest := len(reasons) - shownReasons; rest > 0 {
		fmt.Fprintf(w, "        and %d more, which --json lists\n", rest)
	}
}

// oneLine keeps a user's text from moving the cursor or passing for our lines.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
