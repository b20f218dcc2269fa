package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// This file resolves lateral column aliases, as in SELECT a + 1 AS b, b * 2.

// lateral stands for an earlier item's column, which is its Option, until the select list is built.
var lateral = &expr.Function{Name: "lateral alias", Unfoldable: true}

func isLateral(e *expr.Expr) bool { return e.Function == lateral }

func usesLateral(i item) bool { return i.value.Any(isLateral) }

// lateralAlias resolves a name to an earlier item of the select list, or returns nil.
func (s *scope) lateralAlias(parts []string) *expr.Expr {
	found, _ := plan.Split(s.earlier, func(i item) bool { return strings.EqualFold(i.columns[0].Name, parts[0]) })
	if len(found) != 1 || found[0].value.IsGenerator() {
		return nil
	}
	column := found[0].columns[0]
	use := &expr.Expr{Kind: expr.CallKind, Function: lateral, Option: column, Type: column.Type, Nullable: column.Nullable, Name: parts[0]}
	value := *descend(s.settings, use, parts[1:])
	value.Name, value.Named = parts[len(parts)-1], true
	value.Text = func() string { return "lateralAliasReference(" + value.Name + ")" }
	return &value
}

// layered computes the items that later ones use in steps beneath, as Spark does.
func layered(input *plan.Node, items []item) (*plan.Node, []item) {
	items = slices.Clone(items)
	for slices.ContainsFunc(items, usesLateral) {
		ready, used := plan.Layout{}, plan.Layout{}
		for i, current := range items {
			if current.value.Any(func(e *expr.Expr) bool { return (isWindow(e) || e.IsGenerator()) && e.Any(isLateral) }) {
				panic(fault.Declined("a lateral column alias in a window or generator"))
			}
			items[i].value = current.value.Replace(func(e *expr.Expr) *expr.Expr {
				if column, ok := e.Option.(*expr.Expr); ok && isLateral(e) && ready.Has(column) {
					used[column.ID] = 0
					return column
				}
				return nil
			})
			if !usesLateral(current) {
				ready[current.columns[0].ID] = 0
			}
		}
		if len(used) == 0 {
			panic(fault.Declined("a lateral column alias in this place"))
		}
		lower := plan.Map(input.Columns, kept)
		for i, current := range items {
			if used.Has(current.columns[0]) && !current.value.Equal(current.columns[0]) {
				lower, items[i] = append(lower, current), kept(current.columns[0])
			}
		}
		input = computing(input, lower)
	}
	return input, items
}
