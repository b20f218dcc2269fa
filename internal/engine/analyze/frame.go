package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// Frame is a resolved relation, with all that later steps need to find its columns. It is immutable.
type Frame struct {
	Node *plan.Node

	fields []field // one for each of Node's columns
	// hidden are the keys that a join by name leaves out. They can still be
	// reached by a qualified name or through the frame that they came from.
	hidden []field
	// below is where a filter or sort goes on looking for a column that this
	// step dropped; nil if it may not.
	below *Frame
	// grouping is set on an aggregation, so that a filter or sort can add to it.
	grouping *grouping
	hint     plan.Hint

	id      *int64              // the relation's plan id
	parents []*Frame            // the frames that it was made from
	renewed map[expr.ID]expr.ID // of a join: the new ids of right columns that the left has too
}

// field is a column and the alias of the table that it belongs to, if any.
type field struct {
	*expr.Expr
	table string
}

func columnsOf(fields []field) []*expr.Expr {
	return plan.Map(fields, func(f field) *expr.Expr { return f.Expr })
}

// newFrame returns a frame whose columns belong to no table.
func newFrame(node *plan.Node, parents ...*Frame) *Frame {
	return &Frame{Node: node, parents: parents, fields: plan.Map(node.Columns, func(c *expr.Expr) field { return field{Expr: c} })}
}

// then returns the frame of a step over f. Columns that it passes on keep their tables.
func (f *Frame) then(node *plan.Node) *Frame {
	next := newFrame(node, f)
	next.hidden, next.below, next.hint = f.hidden, f, f.hint
	next.inheritTables(f.fields, f.hidden)
	return next
}

// opaque is like then, for a step through which dropped columns cannot be reached.
func (f *Frame) opaque(node *plan.Node) *Frame {
	next := f.then(node)
	next.hidden, next.below = nil, nil
	return next
}

func (f *Frame) inheritTables(sources ...[]field) {
	tables := map[expr.ID]string{}
	for _, fields := range slices.Backward(sources) {
		for _, source := range fields {
			if source.table != "" {
				tables[source.ID] = source.table
			}
		}
	}
	for i := range f.fields {
		f.fields[i].table = tables[f.fields[i].ID]
	}
}

// identified returns f under a plan id.
func (f *Frame) identified(id int64) *Frame {
	same := *f
	same.id = &id
	if f.id != nil {
		same.parents, same.renewed = []*Frame{f}, nil
	}
	return &same
}

// Detached returns f over a node that has the same columns, and nothing of its plan.
func (f *Frame) Detached(node *plan.Node) *Frame {
	detached := f.opaque(node)
	detached.hint = plan.NoHint
	return detached
}

// aliased returns f as the table of a name.
func (f *Frame) aliased(table string) *Frame {
	next := f.opaque(f.Node)
	for i := range next.fields {
		next.fields[i].table = table
	}
	return next
}

// lineage calls visit once with f and each frame that it was made from.
func (f *Frame) lineage(visit func(*Frame)) {
	seen := map[*Frame]bool{}
	var walk func(*Frame)
	walk = func(frame *Frame) {
		if !seen[frame] {
			seen[frame] = true
			visit(frame)
			for _, parent := range frame.parents {
				walk(parent)
			}
		}
	}
	walk(f)
}

// supplying returns a node that has every column which the expressions read.
// One that an earlier step dropped is carried up to it, as Spark does.
func supplying(node *plan.Node, exprs ...*expr.Expr) *plan.Node {
	layout := plan.LayoutOf(node.Columns)
	for _, e := range exprs {
		e.Columns(func(column *expr.Expr) {
			if layout.Has(column) {
				return
			}
			if node = carry(node, column.ID); node == nil {
				panic(fault.Declined("a column from behind a step that dropped it"))
			}
			layout[column.ID] = -1
		})
	}
	return node
}

// carry returns node with one more column from beneath it, or nil.
func carry(node *plan.Node, id expr.ID) *plan.Node {
	if findID(node.Columns, id) != nil {
		return node
	}
	switch op := node.Op.(type) {
	case plan.Project:
		if input := carry(node.Input(), id); input != nil {
			column := findID(input.Columns, id)
			return plan.New(op, append(slices.Clip(node.Exprs), column), append(slices.Clip(node.Defines), column), input)
		}
	case plan.Filter, plan.Sort, plan.Limit, plan.Repartition, plan.Window, plan.Generate, plan.Join:
		for i, input := range node.Inputs {
			if input = carry(input, id); input != nil {
				inputs := slices.Clone(node.Inputs)
				inputs[i] = input
				if carried := node.WithInputs(inputs...); findID(carried.Columns, id) != nil {
					return carried
				}
			}
		}
	}
	return nil
}

func findID(columns []*expr.Expr, id expr.ID) *expr.Expr {
	if i := slices.IndexFunc(columns, func(c *expr.Expr) bool { return c.ID == id }); i >= 0 {
		return columns[i]
	}
	return nil
}
