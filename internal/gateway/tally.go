package gateway

import (
	"cmp"
	"slices"
	"sync"
)

// Tally says who answered, and why.
type Tally struct {
	// Embedded and Spark count the queries and commands that each answered,
	// with rows or with Spark's error.
	Embedded, Spark int
	// Reasons say why Spark was needed, for analysis too, most frequent first.
	Reasons []Reason
	// SparkAbsent is set if Spark was needed and could not be had. It says what
	// needed it and what to install.
	SparkAbsent string
	// Checks is what [Both] has found.
	Checks Checks
}

// Reason is one cause of hand-overs.
type Reason struct {
	Text  string `json:"reason"`
	Count int    `json:"count"`
	Test  string `json:"test,omitempty"` // the first test that caused it
}

// maxReasons bounds a long-lived gateway's memory: a reason may hold a name.
const maxReasons = 1000

// counter keeps the tally.
type counter struct {
	mu    sync.Mutex
	tally Tally
}

func (c *counter) update(change func(*Tally)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.tally)
}

func addReason(reasons []Reason, text, test string) []Reason {
	if i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Text == text }); i >= 0 {
		reasons[i].Count++
	} else if len(reasons) < maxReasons {
		reasons = append(reasons, Reason{Text: text, Count: 1, Test: test})
	}
	return reasons
}

// Tally returns the counts so far.
func (g *Gateway) Tally() (tally Tally) {
	g.counter.update(func(t *Tally) {
		tally = *t
		tally.Reasons = slices.Clone(t.Reasons)
		tally.Checks.Skipped, tally.Checks.Disagreements = slices.Clone(t.Checks.Skipped), slices.Clone(t.Checks.Disagreements)
	})
	slices.SortStableFunc(tally.Reasons, func(a, b Reason) int { return cmp.Compare(b.Count, a.Count) })
	return tally
}
