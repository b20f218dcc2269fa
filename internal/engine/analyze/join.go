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
	unresolvedUsing = fault.AnalysisCondition("UNRESOLVED_USING_COLUMN_FOR_JOIN", "42703")
	joinNotBoolean  = fault.AnalysisCondition("JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", "42K0E")
)

var joinKinds = map[pb.Join_JoinType]plan.JoinKind{
	pb.Join_JOIN_TYPE_INNER:       plan.Inner,
	pb.Join_JOIN_TYPE_CROSS:       plan.Inner,
	pb.Join_JOIN_TYPE_LEFT_OUTER:  plan.LeftOuter,
	pb.Join_JOIN_TYPE_RIGHT_OUTER: plan.RightOuter,
	pb.Join_JOIN_TYPE_FULL_OUTER:  plan.FullOuter,
	pb.Join_JOIN_TYPE_LEFT_SEMI:   plan.LeftSemi,
	pb.Join_JOIN_TYPE_LEFT_ANTI:   plan.LeftAnti,
}

func (a *Analyzer) join(message *pb.Join) *Frame {
	kind, known := joinKinds[message.GetJoinType()]
	if !known || message.GetJoinCondition() != nil && len(message.GetUsingColumns()) > 0 {
		panic(fault.Declined("this kind of join"))
	}
	sides := each([]*pb.Relation{message.GetLeft(), message.GetRight()}, a.Relation)
	p := pair(sides[0], sides[1])
	if len(message.GetUsingColumns()) > 0 {
		return a.joinUsing(p, kind, message.GetUsingColumns())
	}
	return a.joinOn(p, kind, message.GetJoinCondition())
}

// pairing is two frames side by side, before they are joined.
type pairing struct {
	left, right *Frame // the right one with renewed ids
	both        *Frame
}

// pair gives a new id to each right column that comes from a step which the left has too.
func pair(left, right *Frame) pairing {
	used := plan.Layout{}
	left.lineage(func(f *Frame) {
		for _, column := range f.Node.Columns {
			used[column.ID] = 0
		}
	})
	renewed := map[expr.ID]expr.ID{}
	renew := func(f field) field {
		if used.Has(f.Expr) {
			column := *f.Expr
			if renewed[f.ID] == 0 {
				renewed[f.ID] = expr.NewID()
			}
			column.ID, f.Expr = renewed[f.ID], &column
		}
		return f
	}
	fresh := *right
	if fresh.fields = plan.Map(right.fields, renew); len(renewed) > 0 {
		fresh.Node = plan.New(plan.Project{}, right.Node.Columns, columnsOf(fresh.fields), right.Node)
	}
	fresh.hidden = plan.Map(right.hidden, renew)
	p := pairing{left: left, right: &fresh}
	p.both = &Frame{parents: []*Frame{left, right}, renewed: renewed}
	p.both = p.joined(plan.Inner, nil)
	return p
}

func (p pairing) joined(kind plan.JoinKind, conditions []*expr.Expr) *Frame {
	op := plan.Join{Kind: kind, Hints: [2]plan.Hint{p.left.hint, p.right.hint}}
	node := plan.New(op, conditions, nil, p.left.Node, p.right.Node)
	columns := node.Columns
	// The condition may read hidden columns, which an inner join of the same inputs can reach.
	inputs := supplying(plan.New(plan.Join{}, nil, nil, node.Inputs...), conditions...).Inputs
	frame := newFrame(plan.Select(node.WithInputs(inputs...), columns), p.both.parents...)
	frame.renewed = p.both.renewed
	frame.inheritTables(p.left.fields, p.right.fields)
	frame.hidden = padded(p.left.hidden, kind.KeepsRight())
	if !kind.LeftOnly() {
		frame.hidden = slices.Concat(frame.hidden, padded(p.right.hidden, kind.KeepsLeft()))
	}
	return frame
}

func padded(fields []field, withNulls bool) []field {
	return plan.Map(fields, func(f field) field {
		if withNulls {
			f.Expr = plan.Nullable(f.Expr)
		}
		return f
	})
}

func (a *Analyzer) joinOn(p pairing, kind plan.JoinKind, message *pb.Expression) *Frame {
	if message == nil {
		return p.joined(kind, nil)
	}
	s := a.over(p.both)
	s.joining, s.sides = true, p
	on := s.value(message)
	deterministic("a join's condition", on)
	if on.Type != types.Boolean {
		panic(joinNotBoolean.New("A join needs a boolean, but %s is %s.", functions.Text(on), on.Type))
	}
	s.checkAmbiguity(!on.Any(func(e *expr.Expr) bool { return isEquality(e) && (e.Args[0].Foldable() || e.Args[1].Foldable()) }))
	return p.joined(kind, []*expr.Expr{failing(on)})
}

func isEquality(e *expr.Expr) bool { return e.Is("=") || e.Is("<=>") }

// selfEquality resolves df.a == df.a in the condition of a self-join, which
// classic takes to mean the left's column of that name against the right's.
// It returns nil for any other call.
func (s *scope) selfEquality(call *expr.Expr, ambiguousBefore int) *expr.Expr {
	if !s.joining || s.inText || !isEquality(call) || len(s.frame.renewed) == 0 {
		return nil
	}
	left, right := call.Args[0], call.Args[1]
	bare := func(e *expr.Expr) *expr.Expr {
		for e.Is("cast") {
			e = e.Args[0]
		}
		return e
	}
	if bare(left).Kind != expr.ColumnKind || !bare(left).Equal(bare(right)) {
		return nil
	}
	shared := slices.ContainsFunc(s.sides.left.fields, func(f field) bool { return s.frame.renewed[f.ID] != 0 })
	if !s.settings.Classic || !shared || left.Kind != expr.ColumnKind || right.Kind != expr.ColumnKind {
		panic(fault.Declined("a self-join that compares a column with itself"))
	}
	s.ambiguous = s.ambiguous[:ambiguousBefore]
	return s.call(call.Name, s.sides.left.column(s.settings, left.Name), s.sides.right.column(s.settings, right.Name))
}

// joinUsing joins on columns of the same names, which come first and once in the output.
func (a *Analyzer) joinUsing(p pairing, kind plan.JoinKind, names []string) *Frame {
	var keys [2][]*expr.Expr
	for i, side := range []*Frame{p.left, p.right} {
		keys[i] = plan.Map(names, func(name string) *expr.Expr {
			found := side.named(name)
			if len(found) == 0 {
				panic(unresolvedUsing.New("One side of the join has no column %s. It has %s.", types.Quote(name), listNames(side.fields)))
			}
			return found[0]
		})
	}
	conditions := make([]*expr.Expr, len(names))
	for i := range names {
		conditions[i] = a.call("=", keys[0][i], keys[1][i])
	}
	joined := p.joined(kind, conditions)

	layout := plan.LayoutOf(joined.Node.Columns)
	var items []item
	var hidden [2][]field
	for i := range names {
		left := joined.fields[layout[keys[0][i].ID]]
		if kind.LeftOnly() {
			items = append(items, kept(left.Expr))
			continue
		}
		right := joined.fields[layout[keys[1][i].ID]]
		switch kind {
		case plan.FullOuter:
			items = append(items, renamed(a.call("coalesce", left.Expr, right.Expr), left.Name))
			hidden[0], hidden[1] = append(hidden[0], left), append(hidden[1], right)
		case plan.RightOuter:
			items, hidden[0] = append(items, kept(right.Expr)), append(hidden[0], left)
		default:
			items, hidden[1] = append(items, kept(left.Expr)), append(hidden[1], right)
		}
	}
	isKey := plan.LayoutOf(slices.Concat(keys[:]...))
	_, others := plan.Split(joined.Node.Columns, isKey.Has)
	frame := joined.then(computing(joined.Node, append(items, plan.Map(others, kept)...)))
	frame.hidden = append(plan.Map(slices.Concat(hidden[:]...), markHidden), joined.hidden...)
	return frame
}

// markHidden gives a key the metadata that shows when it is selected by its qualified name.
func markHidden(key field) field {
	column := *key.Expr
	column.Metadata = types.WithMetadata(key.Metadata, "__metadata_col", key.Name)
	return field{&column, key.table}
}
