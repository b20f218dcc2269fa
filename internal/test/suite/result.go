package suite

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/gateway"
)

// Result is what one run found.
type Result struct {
	Command     []string `json:"command"`
	ExitStatus  int      `json:"exit_status"` // the command's own; -1 if a signal killed it
	Interrupted bool     `json:"interrupted"`
	Seconds     float64  `json:"seconds"`

	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"` // errors in fixtures and at collection too
	Skipped int    `json:"skipped"`
	Tests   []Test `json:"tests"`

	Queries Queries `json:"queries"`
	// HandOvers say why real Spark answered, Classic why tests or whole
	// processes ran on classic PySpark, and Refusals what got no answer.
	HandOvers []Reason `json:"hand_overs"`
	Classic   []Reason `json:"classic"`
	Refusals  []Reason `json:"refusals"`
	// Checks is what --engine both found.
	Checks *gateway.Checks `json:"both,omitempty"`
	// Blockers say why the job could not be done.
	Blockers []string `json:"blockers"`

	pytestStatus *int
}

// Queries counts the queries and commands that each engine answered.
type Queries struct {
	Embedded int `json:"embedded"`
	Spark    int `json:"spark"`
}

// Outcome is a test's verdict.
type Outcome string

// The verdicts. An expected failure counts as skipped.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// Test is one test's verdict.
type Test struct {
	ID      string  `json:"test"`
	File    string  `json:"file"`
	Line    int     `json:"line,omitempty"`
	Outcome Outcome `json:"outcome"`
	Seconds float64 `json:"seconds"`
	Text    string  `json:"text,omitempty"`    // the failure, or why it was skipped
	Classic string  `json:"classic,omitempty"` // why the verdict is classic PySpark's
}

// Reason is one cause, with how often it applied.
type Reason struct {
	Text  string `json:"reason"`
	Count int    `json:"count"`
	Test  string `json:"test,omitempty"` // the first one that it applied to
}

// Complete reports whether the run did its job, whatever it found.
func (r *Result) Complete() bool {
	// Past 1, pytest's statuses mean that it was stopped, misused or found no tests.
	pytestGaveUp := r.pytestStatus != nil && *r.pytestStatus > 1 && r.ExitStatus != 0
	return !r.Interrupted && len(r.Blockers) == 0 && !pytestGaveUp
}

func newResult(command []string, tally gateway.Tally) Result {
	// Empty lists, so that the JSON has no nulls.
	r := Result{Command: command, Tests: []Test{}, HandOvers: []Reason{}, Blockers: []string{}}
	r.Queries = Queries{Embedded: tally.Embedded, Spark: tally.Spark}
	for _, reason := range tally.Reasons {
		r.HandOvers = append(r.HandOvers, Reason{Text: reason.Text, Count: reason.Count, Test: reason.Test})
	}
	if tally.SparkAbsent != "" {
		r.block(tally.SparkAbsent)
	}
	return r
}

func (r *Result) block(why string) {
	if !slices.Contains(r.Blockers, why) {
		r.Blockers = append(r.Blockers, why)
	}
}
