// Package plan holds resolved plans: immutable trees of operators whose
// columns are known by id.
//
// An id need only be unique among the inputs of one node, so a subtree can
// appear in a plan many times without being copied.
package plan

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Limits past which the engine declines.
const (
	MaxNodes = 100_000    // in a plan, counting a shared subtree each time
	MaxCells = 20_000_000 // rows times columns, in any one step
)

// Node is one step of a plan. Build it with [New].
type Node struct {
	Op      Operator
	Inputs  []*Node
	Exprs   []*expr.Expr // over the inputs' columns; the operator says what they mean
	Defines []*expr.Expr // the columns that this step makes
	Columns []*expr.Expr // its output: those that it passes on, then Defines

	size int
}

// New returns a node.
func New(op Operator, exprs, defines []*expr.Expr, inputs ...*Node) *Node {
	n := &Node{Op: op, Inputs: inputs, Exprs: exprs, Defines: defines, Columns: defines, size: 1}
	for _, input := range inputs {
		n.size += input.size
	}
	if n.size > MaxNodes {
		panic(fault.Declined("a plan of more than %d steps", MaxNodes))
	}
	switch op := op.(type) {
	case Filter, Sort, Limit, Tail, Repartition:
		n.Columns = inputs[0].Columns
	case Window, Generate, Python:
		n.Columns = slices.Concat(inputs[0].Columns, defines)
	case Join:
		n.Columns = withNulls(inputs[0].Columns, op.Kind.KeepsRight())
		if !op.Kind.LeftOnly() {
			n.Columns = slices.Concat(n.Columns, withNulls(inputs[1].Columns, op.Kind.KeepsLeft()))
		}
	}
	return n
}

func withNulls(columns []*expr.Expr, padded bool) []*expr.Expr {
	if !padded {
		return columns
	}
	nullable := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		nullable[i] = Nullable(column)
	}
	return nullable
}

// Nullable returns a column that may be NULL.
func Nullable(column *expr.Expr) *expr.Expr {
	changed := *column
	changed.Nullable = true
	return &changed
}

// Input returns the only input.
func (n *Node) Input() *Node { return n.Inputs[0] }

// WithInputs returns n over other inputs; n itself, if they are the same.
func (n *Node) WithInputs(inputs ...*Node) *Node {
	if slices.Equal(inputs, n.Inputs) {
		return n
	}
	return New(n.Op, n.Exprs, n.Defines, inputs...)
}

// WithExprs returns n with other expressions; n itself, if they are the same.
func (n *Node) WithExprs(exprs []*expr.Expr) *Node {
	if slices.Equal(exprs, n.Exprs) {
		return n
	}
	return New(n.Op, exprs, n.Defines, n.Inputs...)
}

// MapInputs returns n with each input replaced.
func (n *Node) MapInputs(replace func(*Node) *Node) *Node {
	return n.WithInputs(Map(n.Inputs, replace)...)
}

// Any reports whether n or any node under it passes the test.
func (n *Node) Any(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Inputs, func(input *Node) bool { return input.Any(test) })
}

// Is reports whether a node's operator is a T.
func Is[T Operator](n *Node) bool {
	_, ok := n.Op.(T)
	return ok
}

// Deterministic reports whether all of n's own expressions are.
func (n *Node) Deterministic() bool {
	return !slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool { return !e.Deterministic() })
}

// Schema returns the output as a struct type.
func (n *Node) Schema() *types.Type { return Schema(n.Columns) }

// Schema returns columns as a struct type.
func Schema(columns []*expr.Expr) *types.Type {
	return types.StructOf(Map(columns, func(c *expr.Expr) types.Field {
		return types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable, Metadata: c.Metadata}
	})...)
}

// Columns returns a new column for each field of a struct type.
func Columns(schema *types.Type) []*expr.Expr { return Map(schema.Fields, NewColumn) }

// NewColumn returns a column with an id of its own.
func NewColumn(f types.Field) *expr.Expr {
	return &expr.Expr{Kind: expr.ColumnKind, ID: expr.NewID(), Named: true, Name: f.Name, Type: f.Type, Nullable: f.Nullable, Metadata: f.Metadata}
}

// ColumnFor returns a new column to hold the value of e.
func ColumnFor(e *expr.Expr, name string) *expr.Expr {
	return NewColumn(types.Field{Name: name, Type: e.Type, Nullable: e.Nullable, Metadata: e.Metadata})
}

// Select returns the given columns of a node; the node itself, if those are all it has.
func Select(input *Node, columns []*expr.Expr) *Node {
	if slices.EqualFunc(columns, input.Columns, (*expr.Expr).Equal) {
		return input
	}
	return New(Project{}, columns, columns, input)
}

// Where returns the rows of a node for which all the conditions hold.
func Where(input *Node, conditions ...*expr.Expr) *Node {
	if len(conditions) == 0 {
		return input
	}
	return New(Filter{}, conditions, nil, input)
}

// Conjuncts splits a condition at its ANDs.
func Conjuncts(condition *expr.Expr) []*expr.Expr {
	if condition.Is("and") {
		return append(Conjuncts(condition.Args[0]), Conjuncts(condition.Args[1])...)
	}
	return []*expr.Expr{condition}
}

// Layout says where each column is in a row.
type Layout map[expr.ID]int

// LayoutOf returns the layout of a row of these columns.
func LayoutOf(columns []*expr.Expr) Layout {
	layout := make(Layout, len(columns))
	for i, column := range columns {
		layout[column.ID] = i
	}
	return layout
}

// Has reports whether the column is one of the layout's.
func (l Layout) Has(column *expr.Expr) bool {
	_, ok := l[column.ID]
	return ok
}

// Covers reports whether e reads no column but the layout's.
func (l Layout) Covers(e *expr.Expr) bool {
	return !e.Any(func(node *expr.Expr) bool { return node.Kind == expr.ColumnKind && !l.Has(node) })
}

// Map returns f of each element.
func Map[T, U any](elements []T, f func(T) U) []U {
	mapped := make([]U, len(elements))
	for i, element := range elements {
		mapped[i] = f(element)
	}
	return mapped
}

// Split returns the elements that pass the test, and those that do not.
func Split[T any](elements []T, test func(T) bool) (pass, fail []T) {
	for _, element := range elements {
		if test(element) {
			pass = append(pass, element)
		} else {
			fail = append(fail, element)
		}
	}
	return pass, fail
}

// SameWindow reports whether two window expressions partition and sort alike.
func SameWindow(a, b *expr.Expr) bool {
	return slices.EqualFunc(a.Args[1:], b.Args[1:], (*expr.Expr).Equal) &&
		slices.Equal(a.Option.(*expr.Window).Directions, b.Option.(*expr.Window).Directions)
}

// StrictColumns returns the columns that make e NULL when they are.
func StrictColumns(e *expr.Expr) []*expr.Expr {
	switch {
	case e.Kind == expr.ColumnKind:
		return []*expr.Expr{e}
	case e.Kind == expr.CallKind && e.Function.Strict():
		return slices.Concat(Map(e.Args, StrictColumns)...)
	}
	return nil
}

// Volatile reports whether a step may give other rows when it runs again, as one that reads the clock does.
func Volatile(n *Node) bool {
	return slices.ContainsFunc(n.Exprs, func(e *expr.Expr) bool {
		return e.Any(func(part *expr.Expr) bool {
			return part.Kind == expr.CallKind && part.Function.Unfoldable
		})
	})
}
