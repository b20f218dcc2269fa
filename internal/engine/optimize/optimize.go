// Package optimize applies those of Spark's optimizer rules that change what a
// user sees: which expressions are evaluated, and so which errors are raised,
// and which rows reach each shuffle, and so the order in which they come out.
package optimize

import (
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// Query is what the optimizer needs beside the plan.
type Query struct {
	Settings *conf.Settings
	Now      time.Time
	Cached   func(*plan.Node) *plan.Cache // nil unless the plan was persisted
}

type optimizer struct {
	Query
	// foldError is an error in a constant, which Spark raises before it reads a row.
	foldError  *fault.Error
	subqueries map[*plan.Subquery]*plan.Subquery // each with its optimized self
}

// Optimize returns the plan that Spark would run. Its columns are root's.
func Optimize(root *plan.Node, query Query) *plan.Node {
	return withPythonSteps(root, optimize(root, query, map[*plan.Subquery]*plan.Subquery{}))
}

func optimize(root *plan.Node, query Query, subqueries map[*plan.Subquery]*plan.Subquery) *plan.Node {
	o := &optimizer{Query: query, subqueries: subqueries}
	node := o.evaluateLocal(withFileNames(o.useCaches(root)))
	node = o.round(node)
	if node.Any(func(n *plan.Node) bool { return plan.Is[plan.Filter](n) || plan.Is[plan.Join](n) }) {
		node, _ = o.infer(o.round(node))
	}
	seen := o.foldError
	o.foldError = nil
	node = o.round(node)
	switch {
	case o.foldError != nil:
		panic(o.foldError)
	case seen != nil:
		panic(fault.Declined("an error in a constant that Spark may or may not evaluate"))
	}
	if unsorted := dropSorts(node); unsorted != node {
		node = collapse(keepOnly(unsorted, node.Columns))
	}
	return o.optimizeSubqueries(o.evaluateLocal(node))
}

func (o *optimizer) round(node *plan.Node) *plan.Node {
	node = collapse(keepOnly(o.push(node, nil), node.Columns))
	node, _ = o.simplifyPlan(dropDistincts(node, false))
	return node
}

func (o *optimizer) useCaches(node *plan.Node) *plan.Node {
	if cache := o.Cached(node); cache != nil {
		return plan.New(plan.Cached{Cache: cache}, nil, node.Columns)
	}
	return node.MapInputs(o.useCaches)
}

func (o *optimizer) call(name string, args ...*expr.Expr) *expr.Expr {
	return functions.Call(o.Settings, name, args...)
}

func (o *optimizer) compiler(columns []*expr.Expr) *expr.Compiler {
	return &expr.Compiler{Layout: plan.LayoutOf(columns), Now: o.Now}
}

// definitions maps columns to the expressions that compute them.
type definitions map[expr.ID]*expr.Expr

func definitionsOf(columns, values []*expr.Expr) definitions {
	d := make(definitions, len(columns))
	for i, column := range columns {
		d[column.ID] = values[i]
	}
	return d
}

// inline replaces the columns in e that are defined.
func (d definitions) inline(e *expr.Expr) *expr.Expr {
	if e.Kind != expr.ColumnKind {
		return e.MapArgs(d.inline)
	}
	if value := d[e.ID]; value != nil && !value.Equal(e) {
		return value
	}
	return e
}
