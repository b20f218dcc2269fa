package analyze

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file holds df.na.

// chosen returns the named columns, or all of them if none is named.
func (a *Analyzer) chosen(input *Frame, names []string) []*expr.Expr {
	if len(names) == 0 {
		return input.Node.Columns
	}
	return plan.Map(names, func(name string) *expr.Expr {
		if name == "*" {
			panic(fault.Declined("a star among column names"))
		}
		return input.column(a.settings, name)
	})
}

// rewriteColumns replaces each chosen column for which rewrite gives a value.
func (a *Analyzer) rewriteColumns(input *Frame, names []string, rewrite func(column *expr.Expr, choice int) *expr.Expr) *Frame {
	chosen := a.chosen(input, names)
	if slices.ContainsFunc(chosen, func(e *expr.Expr) bool {
		return e.Kind != expr.ColumnKind || findID(input.Node.Columns, e.ID).Name != e.Name
	}) {
		panic(fault.Declined("df.na on a nested field, or on a name in another case"))
	}
	choices := plan.LayoutOf(chosen)
	return input.then(computing(input.Node, each(input.Node.Columns, func(column *expr.Expr) item {
		if choices.Has(column) {
			if value := rewrite(column, choices[column.ID]); value != nil {
				return renamed(value, column.Name)
			}
		}
		return kept(column)
	})))
}

// suits reports whether a column takes a value: any number suits any numeric column.
func suits(column, value *expr.Expr) bool {
	return column.Type == value.Type || column.Type.IsNumeric() && value.Type.IsNumeric()
}

func (a *Analyzer) fillMissing(fill *pb.NAFill) *Frame {
	values := plan.Map(fill.GetValues(), a.literal)
	if len(values) != 1 && len(values) != len(fill.GetCols()) || len(values) == 0 || slices.ContainsFunc(values, func(e *expr.Expr) bool { return e.Value == nil }) {
		panic(fault.Declined("this kind of fillna"))
	}
	return a.rewriteColumns(a.Relation(fill.GetInput()), fill.GetCols(), func(column *expr.Expr, choice int) *expr.Expr {
		value := values[min(choice, len(values)-1)]
		if len(values) == 1 && !suits(column, value) { // one value is for a subset; several are a dict, and are cast
			return nil
		}
		if column.Type.IsFloating() {
			column = a.call("nanvl", column, expr.Literal(nil, column.Type))
		}
		return a.call("coalesce", column, functions.Cast(a.settings, value, column.Type, functions.SessionCast))
	})
}

func (a *Analyzer) dropMissing(drop *pb.NADrop) *Frame {
	input := a.Relation(drop.GetInput())
	columns := a.chosen(input, drop.GetCols())
	least := int64(len(columns))
	if drop.MinNonNulls != nil {
		least = int64(drop.GetMinNonNulls())
	}
	enough := a.call(functions.EnoughValues, append([]*expr.Expr{expr.Literal(least, types.Integer)}, columns...)...)
	return input.then(plan.Select(plan.Where(supplying(input.Node, enough), enough), input.Node.Columns))
}

func (a *Analyzer) replace(replace *pb.NAReplace) *Frame {
	var olds, news []*expr.Expr
	asDouble := func(literal *pb.Expression_Literal) *expr.Expr {
		e := a.literal(literal)
		if n, ok := e.Value.(int64); ok && e.Type.IsIntegral() {
			return expr.Literal(float64(n), types.Double)
		}
		return e
	}
	seen := map[string]bool{}
	for _, replacement := range replace.GetReplacements() {
		old, replaced := asDouble(replacement.GetOldValue()), asDouble(replacement.GetNewValue())
		olds, news = append(olds, old), append(news, replaced)
		x, isNumber := old.Value.(float64)
		if old.Value == nil || old.Type != olds[0].Type || replaced.Value != nil && replaced.Type != old.Type || seen[types.Key(old.Value)] ||
			isNumber && math.Abs(x) > 1<<53 && !math.IsInf(x, 0) {
			panic(fault.Declined("a replace with mixed, repeated or very large values"))
		}
		seen[types.Key(old.Value)] = true
	}
	return a.rewriteColumns(a.Relation(replace.GetInput()), replace.GetCols(), func(column *expr.Expr, _ int) *expr.Expr {
		if len(olds) == 0 || !suits(column, olds[0]) {
			return nil
		}
		var branches []*expr.Expr
		for i, old := range olds {
			branches = append(branches, a.call("=", column, old), functions.Cast(a.settings, news[i], column.Type, functions.SessionCast))
		}
		return a.call("when", append(branches, column)...)
	})
}
