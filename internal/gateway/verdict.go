package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/compare"
	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Checks is what came of asking Spark what the engine had answered.
type Checks struct {
	Queries int `json:"queries"`
	Schemas int `json:"schemas"`
	// Skipped says why the rows of some queries were not compared.
	Skipped []Reason `json:"skipped"`
	// Disagreed counts all disagreements, of which the first are listed.
	Disagreed     int            `json:"disagreed"`
	Disagreements []Disagreement `json:"disagreements"`
}

// Listed returns the checks with empty lists in place of nil ones, for JSON.
func (c Checks) Listed() *Checks {
	c.Skipped, c.Disagreements = append([]Reason{}, c.Skipped...), append([]Disagreement{}, c.Disagreements...)
	return &c
}

// Disagreement is a question to which the engine and Spark gave different answers.
type Disagreement struct {
	Kind string `json:"kind"` // schema, rows, order or error
	Test string `json:"test,omitempty"`
	// Differences take Spark's answer for the expected one.
	Differences []string `json:"differences"`
	Case        string   `json:"case,omitempty"` // the file that [Recheck] takes
}

// The kinds of disagreement.
const (
	schemaDiffers = "schema"
	rowsDiffer    = "rows"
	orderDiffers  = "order"
	errorDiffers  = "error"
)

const (
	maxDisagreements = 100
	shownDifferences = 5
	maxLineLength    = 400
)

// answer is what either engine made of a question.
type answer struct {
	schema  *pb.DataType
	batches [][]byte // Arrow streams
	err     error
}

// allowance is what may differ between two answers.
type allowance struct {
	anyOrder bool
	drawn    bool  // the answer is the text of show, whose lines are the rows
	columns  []int // the places of those whose values may
}

// finding is how two answers differ.
type finding struct {
	kind  string
	lines []string
}

// differences returns nil if two answers agree.
func differences(expected, actual answer, allowed allowance) *finding {
	if e, a := expected.outcome(), actual.outcome(); e != a {
		return &finding{errorDiffers, []string{fmt.Sprintf("expected %s, got %s", e, a)}}
	} else if expected.err != nil {
		return nil
	}
	e, eErr := expected.table(allowed)
	a, aErr := actual.table(allowed)
	var result *compare.Result
	err := cmp.Or(eErr, aErr)
	if err == nil {
		result, err = compare.Tables(e, a, compare.Options{Ordered: !allowed.anyOrder, Nullability: true, SignedZeros: true})
	}
	kind := rowsDiffer
	switch {
	case err != nil: // the engine can read all that it writes, so Spark's answer is of another type
		return &finding{schemaDiffers, []string{"an answer cannot be read: " + err.Error()}}
	case result.Equal():
		return nil
	case len(result.Schema) > 0:
		kind = schemaDiffers
	case result.Misplaced != nil:
		kind = orderDiffers
	}
	return &finding{kind, compare.Lines(result, shownDifferences)}
}

// outcome names an answer's error by its condition, or else by its class.
func (a answer) outcome() string {
	if ours, ok := errors.AsType[*fault.Error](a.err); ok {
		return "the error " + cmp.Or(ours.Name, string(ours.Class))
	}
	if info := connect.ErrorInfo(a.err); info != nil {
		return "the error " + cmp.Or(info.GetMetadata()["errorClass"], info.GetReason())
	}
	return "no error"
}

func (a answer) table(allowed allowance) (t compare.Table, err error) {
	defer fault.Catch(&err)
	t.Schema = types.FromProto(a.schema)
	for _, batch := range a.batches {
		_, rows := formats.DecodeArrow(batch, math.MaxInt)
		t.Rows = append(t.Rows, rows...)
	}
	for _, row := range t.Rows {
		for _, place := range allowed.columns {
			if place < len(row) {
				row[place] = nil
			}
		}
	}
	if allowed.drawn && len(t.Rows) == 1 {
		text, _ := t.Rows[0][0].(string)
		t.Rows = nil
		for line := range strings.SplitSeq(text, "\n") {
			t.Rows = append(t.Rows, types.Row{line})
		}
	}
	return t, nil
}

// disagree notes a finding about a frame, if there is one, and saves its case.
func (s *session) disagree(ctx context.Context, f *frame, ran bool, found *finding) {
	if found == nil {
		return
	}
	d := Disagreement{Kind: found.kind, Test: currentTest(ctx)}
	for _, line := range found.lines {
		d.Differences = append(d.Differences, fmt.Sprintf("%.*s", maxLineLength, line))
	}
	g := s.gateway
	g.counter.update(func(t *Tally) {
		t.Checks.Disagreed++
		// A wrong schema is wrong again in each frame that is built on it.
		repeated := slices.ContainsFunc(t.Checks.Disagreements, func(old Disagreement) bool {
			return old.Test == d.Test && slices.Equal(old.Differences, d.Differences)
		})
		if repeated || len(t.Checks.Disagreements) == maxDisagreements {
			return
		}
		if !g.options.rechecking {
			var err error
			if d.Case, err = newCase(d, f, ran).save(g.dir); err != nil {
				g.options.Notify("could not save a disagreement: " + err.Error())
			}
		}
		t.Checks.Disagreements = append(t.Checks.Disagreements, d)
	})
}
