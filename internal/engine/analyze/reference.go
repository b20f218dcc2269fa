package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file resolves df["name"]. Classic PySpark binds it at once to a column
// of df, by id; Connect sends the name with df's plan id. The two agree unless
// the column is gone, or df occurs on both sides of a join. There the engine
// gives classic's verdict to the shim's sessions, and declines in others.

var (
	ambiguousSelfJoin = fault.AnalysisCondition("_LEGACY_ERROR_TEMP_1182", "")
	columnGone        = fault.AnalysisCondition("MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT", "XX000")
	columnReplaced    = fault.AnalysisCondition("MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_APPEAR_IN_OPERATION", "XX000")
)

// owner returns the frame that has a plan id.
func (s *scope) owner(id int64) *Frame {
	var found *Frame
	for f := s.frame; found == nil && len(f.parents) == 1; f = f.parents[0] {
		if f.id != nil && *f.id == id { // the usual case, without a walk of the whole plan
			found = f
		}
	}
	if found == nil {
		s.frame.lineage(func(f *Frame) {
			switch {
			case f.id == nil || *f.id != id:
			case found != nil:
				panic(fault.Declined("a column of a frame that was resolved twice"))
			default:
				found = f
			}
		})
	}
	if found == nil && s.settings.Classic {
		found = s.session.PinnedID(id)
	}
	if found == nil {
		panic(fault.Declined("a column of a frame that is not part of the plan"))
	}
	return found
}

// occurrences returns the id that a column of owner has in f, for each place where owner occurs.
func (f *Frame) occurrences(owner *Frame, id expr.ID, known map[*Frame][]expr.ID) []expr.ID {
	if f == owner {
		return []expr.ID{id}
	}
	ids, ok := known[f]
	if ok {
		return ids
	}
	for i, parent := range f.parents {
		if i > 0 && f.renewed == nil {
			break // a set operation has only its first input's columns
		}
		for _, found := range parent.occurrences(owner, id, known) {
			if renewed, ok := f.renewed[found]; ok && i > 0 {
				found = renewed
			}
			if !slices.Contains(ids, found) {
				ids = append(ids, found)
			}
		}
	}
	known[f] = ids
	return ids
}

// combines reports whether owner occurs beneath a set operation, where Connect does not always find it.
func (f *Frame) combines(owner *Frame) (found bool) {
	f.lineage(func(step *Frame) {
		if len(step.parents) > 1 && step.renewed == nil && step != owner {
			step.lineage(func(below *Frame) { found = found || below == owner })
		}
	})
	return found
}

// rebind turns an expression over owner's columns into one over the scope's.
func (s *scope) rebind(owner *Frame, e *expr.Expr) *expr.Expr {
	return e.Replace(func(node *expr.Expr) *expr.Expr {
		if node.Kind != expr.ColumnKind {
			return nil
		}
		column := *s.bound(owner, node)
		column.Name, column.Metadata = node.Name, node.Metadata
		return &column
	})
}

func (s *scope) bound(owner *Frame, column *expr.Expr) *expr.Expr {
	ids := s.frame.occurrences(owner, column.ID, map[*Frame][]expr.ID{})
	here := s.byID(column.ID)
	if !s.settings.Classic {
		// Connect takes the one that is still there, or in a join's condition the one that is a whole side.
		if visible, _ := plan.Split(ids, func(id expr.ID) bool { return findID(s.frame.Node.Columns, id) != nil }); len(visible) > 0 && !s.searchBelow {
			ids = visible
		}
		if side := slices.Index(s.frame.parents, owner); s.joining && len(ids) == 2 && side >= 0 && s.frame.parents[1-side] != owner {
			ids = ids[side : side+1]
		}
		if len(ids) != 1 || s.byID(ids[0]) == nil || s.frame.combines(owner) {
			panic(fault.Declined("a column that is gone, or is on both sides of a join"))
		}
		return s.byID(ids[0])
	}
	for _, id := range ids {
		other := findID(s.frame.Node.Columns, id)
		switch {
		case id == column.ID || other == nil || s.lenient:
		case here == nil && s.joining && len(ids) == 1 && s.frame.renewed[column.ID] == id:
			return other
		case here == nil:
			panic(fault.Declined("a column that a self-join has renewed"))
		default:
			s.ambiguous = append(s.ambiguous, column.Name)
		}
	}
	switch {
	case here != nil:
		return here
	case s.lenient:
		return column
	case s.searchBelow || s.joining && s.frame.renewed[column.ID] != 0 || findID(columnsOf(owner.hidden), column.ID) != nil:
		panic(fault.Declined("a column that is gone, or is on both sides of a join"))
	case slices.ContainsFunc(s.frame.fields, func(f field) bool { return strings.EqualFold(f.Name, column.Name) }):
		panic(columnReplaced.New("%s belongs to another frame; this one has a different column of that name.", types.Quote(column.Name)))
	}
	panic(columnGone.New("%s belongs to another frame; this one has %s.", types.Quote(column.Name), listNames(s.frame.fields)))
}

// byID returns the column with an id that the scope can reach, or nil.
func (s *scope) byID(id expr.ID) *expr.Expr {
	for f := s.frame; f != nil; f = f.below {
		if column := findID(f.Node.Columns, id); column != nil {
			return column
		}
		if column := findID(columnsOf(f.hidden), id); column != nil || !s.searchBelow {
			return column
		}
	}
	return nil
}

// checkAmbiguity raises classic's error for a reference to both sides of a
// self-join. Spark looks only at the top operator of the step, so if the step
// needed more than one, the reference may have escaped it.
func (s *scope) checkAmbiguity(oneOperator bool) {
	switch {
	case len(s.ambiguous) == 0:
	case oneOperator:
		panic(ambiguousSelfJoin.New("Column %s is ambiguous: its frame is on both sides of a join. Give each side an alias, and qualify the name.",
			types.Quote(s.ambiguous[0])))
	default:
		panic(fault.Declined("a column that is on both sides of a join"))
	}
}
