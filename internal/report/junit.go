package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/test/suite"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	File    string     `xml:"file,attr,omitempty"`
	Line    int        `xml:"line,attr,omitempty"`
	Time    string     `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a run of tests as JUnit XML. The command itself is a case if it
// reported no tests, or went wrong though none of them failed.
func JUnit(w io.Writer, result *suite.Result) error {
	tests := result.Tests
	wrong := result.ExitStatus != 0 || !result.Complete()
	if len(tests) == 0 || wrong && result.Failed == 0 {
		command := suite.Test{ID: "command::" + strings.Join(result.Command, " "), Outcome: suite.Passed, Seconds: result.Seconds}
		if wrong {
			command.Outcome = suite.Failed
			command.Text = fmt.Sprintf("%s\nexit status %d", strings.Join(result.Blockers, "\n"), result.ExitStatus)
		}
		tests = append(slices.Clip(tests), command)
	}

	all := junitSuite{Name: "sparkproof", Tests: len(tests), Time: seconds(result.Seconds)}
	for _, test := range tests {
		each := junitCase{File: test.File, Line: test.Line, Time: seconds(test.Seconds)}
		each.Class, each.Name = junitNames(test.ID)
		note := &junitNote{Message: headline(test.Text), Text: test.Text}
		switch test.Outcome {
		case suite.Failed:
			each.Failure = note
			all.Failures++
		case suite.Skipped:
			each.Skipped = note
			all.Skipped++
		}
		all.Cases = append(all.Cases, each)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: all}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func seconds(s float64) string { return fmt.Sprintf("%.3f", s) }

// junitNames splits an id as pytest's own report does, so that a CI server's
// history of each test carries on.
func junitNames(id string) (class, name string) {
	path, parameters, parameterized := strings.Cut(id, "[")
	parts := strings.Split(path, "::")
	parts[0] = strings.ReplaceAll(strings.TrimSuffix(parts[0], ".py"), "/", ".")
	if len(parts) == 1 {
		parts = strings.Split(parts[0], ".") // unittest's module.Class.method
	}
	name = parts[len(parts)-1]
	if parameterized {
		name += "[" + parameters
	}
	return strings.Join(parts[:len(parts)-1], "."), name
}

// headline is the line that pytest marks as the error, or else the last.
func headline(text string) (line string) {
	for line = range strings.Lines(strings.TrimSpace(text)) {
		if marked, ok := strings.CutPrefix(line, "E  "); ok {
			return strings.TrimSpace(marked)
		}
	}
	return line
}
