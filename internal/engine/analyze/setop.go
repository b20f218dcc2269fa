package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	columnCountMismatch = fault.AnalysisCondition("NUM_COLUMNS_MISMATCH", "42826")
	incompatibleColumns = fault.AnalysisCondition("INCOMPATIBLE_COLUMN_TYPE", "42825")
)

func (a *Analyzer) setOperation(message *pb.SetOperation) *Frame {
	sides := each([]*pb.Relation{message.GetLeftInput(), message.GetRightInput()}, a.Relation)
	left, right := sides[0], sides[1]
	switch union := message.GetSetOpType() == pb.SetOperation_SET_OP_TYPE_UNION; {
	case message.GetByName() && union:
		left, right = a.alignByName(left, right, message.GetAllowMissingColumns())
	case message.GetByName() || message.GetAllowMissingColumns():
		panic(fault.Declined("this kind of set operation"))
	}
	return a.combine(message.GetSetOpType(), message.GetIsAll(), left, right)
}

func (a *Analyzer) combine(kind pb.SetOperation_SetOpType, all bool, left, right *Frame) *Frame {
	first, second := a.widen(left, right)
	var frame *Frame
	intersect := kind == pb.SetOperation_SET_OP_TYPE_INTERSECT
	switch {
	case kind == pb.SetOperation_SET_OP_TYPE_UNION:
		if frame = newFrame(union(first.Node, second.Node), first, second); !all {
			frame = frame.opaque(a.distinct(frame, frame.Node.Columns))
		}
	case !intersect && kind != pb.SetOperation_SET_OP_TYPE_EXCEPT:
		panic(fault.Declined("this kind of set operation"))
	default:
		checkKeys("an intersection or difference", first.Node.Columns)
		node := a.matchRows(first, second, intersect)
		if all {
			if len(plan.LayoutOf(first.Node.Columns))+len(plan.LayoutOf(second.Node.Columns)) < 2*len(first.fields) {
				panic(fault.Declined("exceptAll or intersectAll on a repeated column")) // Spark's optimizer fails on it
			}
			node = a.countRows(first.Node, second.Node, intersect)
		}
		columns := slices.Clone(first.Node.Columns)
		for i, column := range columns {
			if intersect && !second.Node.Columns[i].Nullable {
				notNull := *column
				notNull.Nullable, columns[i] = false, &notNull
			}
		}
		frame = newFrame(plan.New(plan.Project{}, node.Columns, columns, node), first, second)
	}
	frame.inheritTables(first.fields)
	return frame
}

// widen casts the columns of two frames, by position, to the types that hold both.
func (a *Analyzer) widen(left, right *Frame) (_, _ *Frame) {
	if len(left.fields) != len(right.fields) {
		panic(columnCountMismatch.New("One side has %d columns and the other has %d.", len(left.fields), len(right.fields)))
	}
	common := make([]*types.Type, len(left.fields))
	for i, column := range left.fields {
		other := right.fields[i]
		switch common[i] = functions.CommonType(a.settings.ANSI, column.Type, other.Type); {
		case common[i] != nil:
		case column.Type.IsNested() && other.Type.IsNested():
			panic(fault.Declined("a set operation on nested columns that differ"))
		default:
			panic(incompatibleColumns.New("Column %d is %s on one side and %s on the other.", i+1, column.Type, other.Type))
		}
	}
	if slices.EqualFunc(left.fields, right.fields, func(x, y field) bool { return x.Type.Same(y.Type) }) {
		return left, right
	}
	cast := func(f *Frame) *Frame {
		items := plan.Map(f.Node.Columns, kept)
		for i, column := range f.Node.Columns {
			if !column.Type.Equal(common[i]) {
				items[i] = renamed(functions.Coerce(a.settings, column, common[i]), column.Name)
			}
		}
		return f.then(computing(f.Node, items))
	}
	return cast(left), cast(right)
}

// union has the first input's column ids and names, and whatever NULLs any input has.
func union(inputs ...*plan.Node) *plan.Node {
	columns := make([]*expr.Expr, len(inputs[0].Columns))
	seen := plan.Layout{}
	for i, first := range inputs[0].Columns {
		column := *first
		for _, input := range inputs[1:] {
			column.Nullable = column.Nullable || input.Columns[i].Nullable
			column.Type = functions.CommonTypeWithoutStrings(false, column.Type, input.Columns[i].Type)
		}
		if seen.Has(first) { // Spark marks the second, and hides it from names
			panic(fault.Declined("a union whose first input repeats a column"))
		}
		columns[i], seen[first.ID] = &column, i
	}
	return plan.New(plan.Union{}, nil, columns, inputs...)
}

// matchRows returns the distinct left rows that the right has, or lacks.
func (a *Analyzer) matchRows(left, right *Frame, intersect bool) *plan.Node {
	p, kind := pair(left, right), plan.LeftAnti
	if intersect {
		kind = plan.LeftSemi
	}
	conditions := make([]*expr.Expr, len(left.fields))
	for i := range conditions {
		conditions[i] = a.call("<=>", p.left.Node.Columns[i], p.right.Node.Columns[i])
	}
	if !intersect && sharesSource(left.Node, right.Node) {
		// Spark may make a filter of it. A broadcast keeps the order as that would.
		hinted := *p.left
		hinted.hint, p.right.hint, p.left = plan.OtherHint, plan.Broadcast, &hinted
	}
	joined := p.joined(kind, conditions)
	return a.distinct(joined, joined.Node.Columns)
}

func sharesSource(a, b *plan.Node) bool {
	first := func(node *plan.Node) *plan.Node {
		for len(node.Inputs) > 0 {
			node = node.Inputs[0]
		}
		return node
	}
	a, b = first(a), first(b)
	return a == b || !plan.Is[plan.Sliced](a) && a.Schema().SameShape(b.Schema())
}

// countRows counts each row on both sides, and repeats it as often as it is in both, or only on the left.
func (a *Analyzer) countRows(left, right *plan.Node, intersect bool) *plan.Node {
	number := func(n int64) *expr.Expr { return expr.Literal(n, types.Long) }
	tagged := func(input *plan.Node, isLeft int64) *plan.Node {
		return computing(input, append(plan.Map(input.Columns, kept), renamed(number(isLeft), ""), renamed(number(1-isLeft), "")))
	}
	both := union(tagged(left, 1), tagged(right, 0))
	keys, tags := both.Columns[:len(left.Columns)], both.Columns[len(left.Columns):]
	operator := "-"
	if intersect {
		operator = "least"
	}
	copies := renamed(a.call(operator, a.call("sum", tags[0]), a.call("sum", tags[1])), "")
	counted := a.aggregate(&grouping{input: newFrame(both), keys: keys, items: append(plan.Map(keys, kept), copies)})
	counted = plan.Where(counted, a.call(">", copies.columns[0], number(0)))
	repeat := renamed(a.call("explode", a.call("sequence", number(1), copies.columns[0])))
	return plan.Select(computing(counted, append(plan.Map(keys, kept), repeat)), keys)
}

// alignByName puts the right's columns in the left's order, and adds those that either lacks if that is allowed.
func (a *Analyzer) alignByName(left, right *Frame, allowMissing bool) (_, _ *Frame) {
	checkDistinctNames(namesOf(left.Node.Columns))
	checkDistinctNames(namesOf(right.Node.Columns))
	align := func(f, model *Frame) *Frame {
		items := plan.Map(model.Node.Columns, func(wanted *expr.Expr) item {
			found := f.named(wanted.Name)
			switch {
			case len(found) > 0 && !sameFieldNames(found[0].Type, wanted.Type):
				return renamed(a.reordered(found[0], wanted.Type, allowMissing), found[0].Name)
			case len(found) > 0:
				return kept(found[0])
			case !allowMissing:
				panic(unresolvedAmong.New("There is no column %s. The columns are %s.", types.Quote(wanted.Name), listNames(f.fields)))
			}
			return renamed(expr.Literal(nil, wanted.Type), wanted.Name)
		})
		extra, _ := plan.Split(f.Node.Columns, func(column *expr.Expr) bool { return len(model.named(column.Name)) == 0 })
		return f.then(computing(f.Node, append(items, plan.Map(extra, kept)...)))
	}
	if right = align(right, left); allowMissing {
		left = align(left, right)
	}
	return left, right
}
