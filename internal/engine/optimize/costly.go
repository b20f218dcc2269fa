package optimize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// Spark leaves a condition above a projection sooner than compute a costly
// column twice. The other columns may then be computed for rows that it drops.

// plainLike matches the patterns that Spark turns into cheap tests of a prefix, suffix or substring.
var plainLike = regexp.MustCompile(`^([^_%]*|[^_%]+%+[^_%]*|%+[^_%]+%*)$`)

func matchesOrJoins(e *expr.Expr) bool { return e.Is("like") || e.Is("rlike") || e.Is("array_join") }

func costly(e *expr.Expr) bool {
	if e.Is("like") && e.Args[1].Kind == expr.LiteralKind {
		pattern, _ := e.Args[1].Value.(string)
		escape, _ := e.Option.(string)
		if plainLike.MatchString(pattern) && !strings.Contains(pattern, escape) {
			return false
		}
	}
	return e.Is("array_join") || matchesOrJoins(e) && e.Args[0].Kind != expr.LiteralKind
}

// readsComputed returns a test for reading one of a projection's columns that has a part of some kind.
func readsComputed(project *plan.Node, kind func(*expr.Expr) bool) func(*expr.Expr) bool {
	columns := pick(project.Defines, func(i int) bool { return project.Exprs[i].Any(kind) })
	return func(condition *expr.Expr) bool {
		return slices.ContainsFunc(columns, func(column *expr.Expr) bool { return condition.Any(column.Equal) })
	}
}

// splitCostly returns the conditions that stay above a projection, and those that go through it.
func splitCostly(project *plan.Node, conditions []*expr.Expr) (stay, down []*expr.Expr) {
	if slices.ContainsFunc(conditions, readsComputed(project, matchesOrJoins)) && project.Any(callsPython) {
		panic(fault.Declined("a filter on a pattern's result, after a Python function"))
	}
	return plan.Split(conditions, readsComputed(project, costly))
}
