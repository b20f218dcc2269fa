package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// AsView returns f under new columns, as a view that SQL has defined gives them.
func (f *Frame) AsView() *Frame {
	view := newFrame(plan.New(plan.Project{}, f.Node.Columns, plan.Columns(f.Node.Schema()), f.Node), f)
	view.hint = f.hint
	return view
}

// Through reports whether f may have been built on the view of a name.
func (f *Frame) Through(view string) (found bool) {
	f.lineage(func(step *Frame) {
		found = found || slices.ContainsFunc(step.fields, func(c field) bool { return strings.EqualFold(c.table, view) })
	})
	return found
}

// mayBeQualified reports whether a column's name may begin with its table's database.
func mayBeQualified(parts []string, among []field) bool {
	return len(parts) > 2 && slices.ContainsFunc(among, func(f field) bool {
		return strings.EqualFold(f.table, parts[1]) || strings.EqualFold(f.table, parts[2])
	})
}
