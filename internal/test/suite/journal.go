package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// entry is a line of the journal, to which every Python process of a run
// appends. Its events are:
//
//	test     a verdict
//	classic  a whole process uses classic PySpark, because of Text
//	refusal  the test ID was refused an answer, with the message Text
//	blocked  classic PySpark was needed and could not be used
//	pytest   pytest is ending with Status
type entry struct {
	Event  string `json:"event"`
	Status int    `json:"status"`
	Test
}

func (r *Result) readJournal(path string) error {
	journal, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder, _ := os.Getwd()
	classic, refusals := newReasons(), newReasons()
	for line := range bytes.Lines(journal) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue // its process was killed as it wrote
		}
		switch e.Event {
		case "test":
			if relative, err := filepath.Rel(folder, e.File); err == nil {
				e.File = relative
			}
			r.add(e.Test)
			classic.add(e.Classic, e.ID)
		case "classic":
			classic.add(e.Text, "")
		case "refusal":
			refusals.add(e.Text, e.ID)
			if strings.Contains(e.Text, "SPARKPROOF_NO_SPARK") && len(r.Blockers) == 0 {
				r.block(e.Text)
			}
		case "blocked":
			r.block(e.Text)
		case "pytest":
			r.pytestStatus = &e.Status
		}
	}
	r.Classic, r.Refusals = classic.ranked(), refusals.ranked()
	return nil
}

func (r *Result) add(test Test) {
	r.Tests = append(r.Tests, test)
	switch test.Outcome {
	case Passed:
		r.Passed++
	case Failed:
		r.Failed++
	case Skipped:
		r.Skipped++
	}
}

// reasons counts causes in the order in which they first appear.
type reasons struct {
	list  []Reason
	index map[string]int
}

func newReasons() *reasons { return &reasons{list: []Reason{}, index: map[string]int{}} }

func (r *reasons) add(text, test string) {
	if text == "" {
		return
	}
	if _, ok := r.index[text]; !ok {
		r.index[text] = len(r.list)
		r.list = append(r.list, Reason{Text: text, Test: test})
	}
	r.list[r.index[text]].Count++
}

func (r *reasons) ranked() []Reason {
	slices.SortStableFunc(r.list, func(a, b Reason) int { return cmp.Compare(b.Count, a.Count) })
	return r.list
}
