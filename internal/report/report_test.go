package report_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/report"
	"github.com/sparkproof/sparkproof/internal/test/suite"
)

func TestSummary(t *testing.T) {
	var got strings.Builder
	report.Summary(&got, &suite.Result{
		Seconds: 1.5, Passed: 2, Failed: 1, Tests: make([]suite.Test, 3),
		Queries:   suite.Queries{Embedded: 9, Spark: 1},
		HandOvers: []suite.Reason{{Text: "a UDF", Count: 2, Test: "test_a[\x1b[2J\nx]"}},
		Classic:   []suite.Reason{{Text: "pyspark 3.5", Count: 1}},
	})
	want := `sparkproof: 2 passed, 1 failed, 0 skipped in 1.50s; queries: 9 embedded, 1 on Spark
Handed over to Spark:
     2  a UDF  (test_a[ [2J x])
Ran on classic PySpark:
     1  pyspark 3.5
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

type note struct {
	Message string `xml:"message,attr"`
}

type testCase struct {
	Class   string `xml:"classname,attr"`
	Name    string `xml:"name,attr"`
	Failure *note  `xml:"failure"`
	Skipped *note  `xml:"skipped"`
}

func TestJUnit(t *testing.T) {
	for name, test := range map[string]struct {
		result suite.Result
		want   []testCase
	}{
		"tests": {
			suite.Result{ExitStatus: 1, Failed: 1, Tests: []suite.Test{
				{ID: "tests/test_a.py::Orders::test_it[a::b/<c>.py]", Outcome: suite.Failed, Text: "def f():\nE   1 < \"2\" \x00\nf.py:3"},
				{ID: "tests.test_b.Case.test_it", Outcome: suite.Skipped, Text: "later"},
			}},
			[]testCase{
				{Class: "tests.test_a.Orders", Name: "test_it[a::b/<c>.py]", Failure: &note{"1 < \"2\" \uFFFD"}},
				{Class: "tests.test_b.Case", Name: "test_it", Skipped: &note{"later"}},
			},
		},
		"a script": {
			suite.Result{Command: []string{"python", "job.py"}},
			[]testCase{{Class: "command", Name: "python job.py"}},
		},
		"a crash after the last test": {
			suite.Result{Command: []string{"pytest"}, ExitStatus: 3, Tests: []suite.Test{{ID: "a.py::test", Outcome: suite.Passed}}},
			[]testCase{{Class: "a", Name: "test"}, {Class: "command", Name: "pytest", Failure: &note{"exit status 3"}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var document strings.Builder
			if err := report.JUnit(&document, &test.result); err != nil {
				t.Fatal(err)
			}
			var got struct {
				Cases []testCase `xml:"testsuite>testcase"`
			}
			if err := xml.Unmarshal([]byte(document.String()), &got); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got.Cases); diff != "" {
				t.Error(diff)
			}
		})
	}
}
