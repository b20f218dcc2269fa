package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// This file holds GROUP BY and HAVING, and the filters and sorts that reach into an aggregation.

func (a *Analyzer) grouped(clause *parse.Grouped) *Frame {
	s := a.over(a.Relation(clause.Input))
	s.hosting = true
	g := &grouping{input: s.frame, items: s.items(clause.Select, asAggregate)}
	a.over(g.input).groupKeys(g, clause)
	if clause.Having == nil {
		return s.aggregating(g)
	}
	g.having = orDecline("HAVING", func() *expr.Expr { return a.having(g, clause.Having) })
	node, _ := a.regroup(g, nil, false)
	frame := g.input.opaque(node)
	frame.grouping = g
	return frame
}

// groupKeys resolves GROUP BY. A name is a column of the input or else an item of the select list.
func (s *scope) groupKeys(g *grouping, clause *parse.Grouped) {
	if len(clause.Keys) == 1 && clause.Sets == nil && isAll(clause.Keys[0]) && len(s.frame.named("all")) == 0 {
		aggregates, keys := plan.Split(valuesOf(g.items), hasAggregate)
		if len(keys) == 0 && slices.ContainsFunc(aggregates, readsOutsideAggregates) || slices.Contains(namesOfItems(g.items), "all") {
			panic(fault.Declined("GROUP BY ALL where the keys are not plain to see"))
		}
		g.keys = keys
		return
	}
	s.names = func(parts []string) *expr.Expr {
		if e := s.frame.lookup(s.settings, parts); e != nil || len(parts) > 1 {
			return e
		}
		if i := slices.Index(namesOfItems(g.items), strings.ToLower(parts[0])); i >= 0 {
			return g.items[i].value
		}
		return nil
	}
	g.keys = each(clause.Keys, func(message *pb.Expression) *expr.Expr {
		i := position(message, len(g.items))
		if i < 0 {
			return s.value(message)
		}
		if slices.ContainsFunc(clause.Select, isStar) {
			panic(fault.Declined("a star beside grouping by position"))
		}
		return g.items[i].value
	})
	if clause.Sets != nil {
		if listed, _ := groupingSets(g.keys[:clause.Listed], nil); len(listed) < clause.Listed {
			panic(fault.Declined("a repeated key before grouping sets"))
		}
		if g.keys, g.sets = groupingSets(g.keys, clause.Sets); clause.Listed > 0 && len(g.keys) != clause.Listed {
			panic(fault.Declined("grouping sets that do not match the keys before them"))
		}
	}
}

func isStar(e *pb.Expression) bool {
	return e.GetUnresolvedStar() != nil || e.GetUnresolvedFunction().GetFunctionName() == parse.StarExcept
}

func namesOfItems(items []item) []string {
	return plan.Map(items, func(i item) string { return strings.ToLower(i.columns[0].Name) })
}

// groupingSets returns the distinct keys, and which of them each set has.
func groupingSets(written []*expr.Expr, sets [][]int) (keys []*expr.Expr, members [][]bool) {
	places := plan.Map(written, func(key *expr.Expr) int {
		i := slices.IndexFunc(keys, key.Equal)
		if i < 0 {
			i, keys = len(keys), append(keys, key)
		} else if !key.Nullable && functions.Text(key) != functions.Text(keys[i]) { // Spark would make it nullable
			panic(fault.Declined("a key of grouping sets that is spelled in two ways"))
		}
		return i
	})
	return keys, plan.Map(sets, func(set []int) []bool {
		has := make([]bool, len(keys))
		for _, i := range set {
			has[places[i]] = true
		}
		return has
	})
}

// having resolves HAVING, in which a key comes before an item of the select list.
func (a *Analyzer) having(g *grouping, message *pb.Expression) *expr.Expr {
	plainItems, _ := plan.Split(g.items, func(i item) bool { return !i.value.Any(isWindow) })
	output := g.input.opaque(&plan.Node{Columns: columnsOfItems(plainItems)})
	s := a.over(output)
	s.hosting = true
	s.aggregated = func(call *pb.Expression_UnresolvedFunction) *expr.Expr { return a.overInput(g, call) }
	s.names = func(parts []string) *expr.Expr {
		original, selected := g.input.lookup(a.settings, parts), output.lookup(a.settings, parts)
		switch {
		case g.sets != nil && original != nil && (selected == nil || !selected.Equal(original) && slices.ContainsFunc(g.keys, original.Equal)):
			panic(fault.Declined("HAVING by a key of grouping sets that is not selected as it is")) // Spark finds it only sometimes
		case original == nil || selected == nil || slices.ContainsFunc(g.keys, original.Equal):
			return cmp.Or(original, selected)
		case slices.ContainsFunc(g.keys, func(key *expr.Expr) bool { return key.Any(original.Equal) }):
			panic(fault.Declined("HAVING by a name that is both an alias and part of a key"))
		}
		return selected
	}
	condition := uncast(s.value(message))
	if condition.Any(isCorrelated) || slices.ContainsFunc(g.items, func(i item) bool { return i.value.IsGenerator() }) {
		panic(fault.Declined("HAVING with a correlated subquery or a generator"))
	}
	return condition
}

// overInput resolves an aggregate that a filter or sort adds to an aggregation.
func (a *Analyzer) overInput(g *grouping, message *pb.Expression_UnresolvedFunction) *expr.Expr {
	call := a.over(g.input).function(message)
	if g.sets != nil && call.Any(func(e *expr.Expr) bool { return slices.ContainsFunc(g.keys, e.Equal) }) {
		panic(fault.Declined("a filter or sort by an aggregate over a key of grouping sets")) // Spark may read its NULLs
	}
	return call
}

func columnsOfItems(items []item) []*expr.Expr {
	return slices.Concat(plan.Map(items, func(i item) []*expr.Expr { return i.columns })...)
}

// extendGrouping resolves the expressions of a filter or sort over an
// aggregation, which computes whatever aggregates and keys they need besides.
// A name is a column of the aggregation's output, or else of its input.
func (s *scope) extendGrouping(messages []*pb.Expression) (*plan.Node, []*expr.Expr) {
	g, reached := s.frame.grouping, false
	s.aggregated = func(call *pb.Expression_UnresolvedFunction) *expr.Expr {
		reached = true
		value := orDecline("a filter or sort by an aggregate", func() *expr.Expr { return s.overInput(g, call) })
		if value.Any(func(e *expr.Expr) bool {
			return e.Kind == expr.ColumnKind && slices.ContainsFunc(s.frame.named(e.Name), func(c *expr.Expr) bool { return c.ID != e.ID })
		}) {
			panic(fault.Declined("an aggregate over a name that the aggregation also defines"))
		}
		return value
	}
	s.names = func(parts []string) *expr.Expr {
		e := s.lookIn(s.frame, parts)
		if e == nil {
			e = s.lookIn(g.input, parts)
			reached = reached || e != nil
		}
		return e
	}
	var exprs []*expr.Expr
	switch err := fault.Try(func() { exprs = s.values(messages...) }); {
	case err != nil && reached:
		panic(fault.Declined("an error in a filter or sort that reaches into an aggregation"))
	case err != nil:
		panic(err)
	case !reached && !slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Any(isMark) }):
		return s.frame.Node, exprs
	}
	return s.regroup(g, exprs, s.hosting && g.having != nil) // only a sort looks beneath HAVING
}

// regroup builds an aggregation with its HAVING, and with columns for what
// the expressions need. It returns them as expressions over the result.
func (a *Analyzer) regroup(g *grouping, exprs []*expr.Expr, sealed bool) (*plan.Node, []*expr.Expr) {
	// HAVING comes before the windows of the select list.
	isLate := func(i item) bool { return i.value.Any(isWindow) }
	l := &lifter{grouping: *g}
	_, l.items = plan.Split(g.items, isLate)
	items := plan.Map(g.items, func(i item) item {
		if isLate(i) {
			return item{l.lift(i.value), i.columns}
		}
		return i
	})
	var conditions []*expr.Expr
	if g.having != nil {
		conditions = plan.Conjuncts(failing(l.lift(g.having)))
		plain("HAVING", conditions...)
	}
	// Once a projection lies over the aggregation, Spark finds only bare keys beneath it.
	l.sealed = sealed || len(l.items) != len(g.items) || slices.ContainsFunc(g.items, func(i item) bool { return isLate(i) || usesLateral(i) || i.value.IsGenerator() })
	exprs = plan.Map(exprs, l.lift)
	node := a.aggregate(&l.grouping)
	rebind := func(e *expr.Expr) *expr.Expr { return overColumns(e, node.Columns) }
	node = plan.Where(node, plan.Map(conditions, rebind)...)

	var output []item
	for i, current := range items {
		if isLate(g.items[i]) {
			if g.sets != nil {
				panic(fault.Declined("a window over grouping sets that are filtered or sorted"))
			}
			output = append(output, item{rebind(current.value), current.columns})
			continue
		}
		for _, column := range current.columns {
			same := *column
			same.Nullable = rebind(column).Nullable
			output = append(output, kept(&same))
		}
	}
	if node = computing(node, output); len(exprs) == 0 {
		return node, nil
	}
	node = supplying(node, exprs...)
	return node, plan.Map(exprs, rebind)
}

// lifter adds items to an aggregation.
type lifter struct {
	grouping
	sealed bool
}

// lift returns e with each of its aggregates and keys replaced by an item's column.
func (l *lifter) lift(e *expr.Expr) *expr.Expr {
	isKey := slices.ContainsFunc(l.keys, e.Equal)
	switch {
	case e.Foldable():
		return e
	case e.Kind == expr.ColumnKind && findID(columnsOfItems(l.items), e.ID) != nil, e.Kind == expr.ColumnKind && l.sealed && !isKey:
		return e
	case e.Kind == expr.WindowKind:
		return e.WithArgs(append([]*expr.Expr{e.Args[0].MapArgs(l.lift)}, plan.Map(e.Args[1:], l.lift)...)...)
	case l.sealed && (e.IsAggregate() || isMark(e)):
		panic(fault.Declined("a filter or sort by an aggregate that Spark may not find"))
	case e.Kind == expr.ColumnKind && !isKey:
		panic(fault.Declined("a column from behind an aggregation"))
	case l.sealed && e.Kind != expr.ColumnKind, !isKey && !e.IsAggregate() && !isMark(e):
		return e.MapArgs(l.lift)
	}
	i := slices.IndexFunc(l.items, func(known item) bool { return known.value.Equal(e) })
	if i < 0 {
		i, l.items = len(l.items), append(l.items, renamed(e, ""))
	}
	return l.items[i].columns[0]
}

// overColumns gives e's columns the nullability that they have among these, which grouping sets may have changed.
func overColumns(e *expr.Expr, columns []*expr.Expr) *expr.Expr {
	if e.Kind == expr.ColumnKind {
		if found := findID(columns, e.ID); found != nil && found.Nullable != e.Nullable {
			return found
		}
		return e
	}
	changed := e.MapArgs(func(arg *expr.Expr) *expr.Expr { return overColumns(arg, columns) })
	if changed != e && e.Kind == expr.CallKind {
		changed.Nullable = functions.Nullable(changed)
	}
	return changed
}
