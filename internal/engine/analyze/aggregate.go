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
	missingAggregation = fault.AnalysisCondition("MISSING_AGGREGATION", "42803")
	missingGroupBy     = fault.AnalysisCondition("MISSING_GROUP_BY", "42803")
	nestedAggregate    = fault.AnalysisCondition("NESTED_AGGREGATE_FUNCTION", "42607")
)

// grouping is an aggregation as it was asked for.
type grouping struct {
	input  *Frame
	keys   []*expr.Expr
	sets   [][]bool   // for a rollup or cube: which keys each set groups by
	items  []item     // over the input's columns
	having *expr.Expr // over the input's columns and the items'
}

// hasAggregate reports whether e aggregates, other than over a window.
func hasAggregate(e *expr.Expr) bool {
	args := e.Args
	if e.Kind == expr.WindowKind {
		args = slices.Concat(args[0].Args, args[1:])
	}
	return e.IsAggregate() || slices.ContainsFunc(args, hasAggregate)
}

func (a *Analyzer) groupBy(message *pb.Aggregate) *Frame {
	s := a.over(a.Relation(message.GetInput()))
	if slices.ContainsFunc(message.GetGroupingExpressions(), func(key *pb.Expression) bool {
		return position(s.parsed(key), 1) >= 0 && len(message.GetGroupingExpressions()) > 1
	}) {
		panic(fault.Declined("grouping by a column position"))
	}
	lists := each([][]*pb.Expression{message.GetGroupingExpressions(), message.GetAggregateExpressions()}, func(list []*pb.Expression) []item {
		return s.items(list, asAggregate)
	})
	g := &grouping{input: s.frame, keys: valuesOf(lists[0]), items: slices.Concat(lists...)}
	switch message.GetGroupType() {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
	case pb.Aggregate_GROUP_TYPE_PIVOT:
		return s.pivot(lists[0], lists[1], message)
	case pb.Aggregate_GROUP_TYPE_ROLLUP:
		g.sets = rollup(len(g.keys))
	case pb.Aggregate_GROUP_TYPE_CUBE:
		g.sets = cube(len(g.keys))
	default:
		panic(fault.Declined("this kind of grouping"))
	}
	return s.aggregating(g)
}

// aggregating builds an aggregation and the select list over it.
func (s *scope) aggregating(g *grouping) *Frame {
	node := s.aggregate(g)
	s.checkAmbiguity(g.sets == nil && plan.Is[plan.Aggregate](node.Input()))
	frame := g.input.opaque(node)
	frame.grouping = g
	return frame
}

func (a *Analyzer) aggregate(g *grouping) *plan.Node {
	checkKeys("a grouping", g.keys)
	checkHosts(g)
	input := supplying(g.input.Node, slices.Concat(g.keys, valuesOf(g.items))...)
	g = new(*g) // the caller keeps it as it was asked for
	input, g.keys, g.items = a.timeWindowing(input, g.keys, g.items)
	b := &aggregation{}
	if g.sets != nil {
		input = b.expand(a, input, g)
	} else {
		b.groupBy(g.keys)
	}
	items := plan.Map(g.items, func(i item) item { return item{b.over(i.value), i.columns} })
	for i, item := range items {
		if g.sets != nil && !item.value.IsGenerator() { // a key is NULL in the sets without it
			column := plan.ColumnFor(item.value, item.columns[0].Name)
			column.ID, column.Metadata = item.columns[0].ID, item.columns[0].Metadata
			items[i].columns = []*expr.Expr{column}
		}
	}
	input, keys := settled(input, b.keys)
	return computing(plan.New(plan.Aggregate{Keys: len(keys)}, slices.Concat(keys, b.calls), slices.Concat(b.keyColumns, b.callColumns), input), items)
}

// aggregation collects the parts of an Aggregate node.
type aggregation struct {
	written     []*expr.Expr // the keys as the select list spells them
	keys        []*expr.Expr
	keyColumns  []*expr.Expr
	calls       []*expr.Expr
	callColumns []*expr.Expr
	marks       func(mark *expr.Expr) *expr.Expr // resolves grouping() under a rollup or cube
}

func (b *aggregation) addKey(written, key *expr.Expr) {
	column := key
	if key.Kind != expr.ColumnKind {
		column = plan.ColumnFor(key, "")
	}
	b.written, b.keys, b.keyColumns = append(b.written, written), append(b.keys, key), append(b.keyColumns, column)
}

// groupBy leaves out constant and repeated keys, as Spark does before it hashes them.
func (b *aggregation) groupBy(keys []*expr.Expr) {
	for _, key := range keys {
		if !key.Foldable() && !slices.ContainsFunc(b.written, key.Equal) {
			b.addKey(key, key)
		}
	}
	if len(keys) > 0 && len(b.keys) == 0 {
		zero := expr.Literal(int64(0), types.Integer)
		b.addKey(zero, zero)
	}
}

// over turns an expression over the input into one over the aggregation's columns.
func (b *aggregation) over(e *expr.Expr) *expr.Expr {
	if i := slices.IndexFunc(b.written, e.Equal); i >= 0 && !e.Foldable() {
		return b.keyColumns[i]
	}
	switch {
	case isMark(e) && b.marks != nil:
		return b.marks(e)
	case e.Kind == expr.WindowKind:
		return e.WithArgs(append([]*expr.Expr{e.Args[0].MapArgs(b.over)}, plan.Map(e.Args[1:], b.over)...)...)
	case e.IsAggregate():
		return b.addCall(e)
	case e.Kind != expr.ColumnKind:
		changed := e.MapArgs(b.over)
		if changed != e && e.Kind == expr.CallKind && b.marks != nil {
			if e.Type.IsNested() {
				panic(fault.Declined("a nested value built from the keys of a rollup or cube"))
			}
			changed.Nullable = functions.Nullable(changed)
		}
		return changed
	case slices.ContainsFunc(b.written, func(key *expr.Expr) bool { return key.Kind == expr.CallKind && key.Any(e.Equal) }):
		// Spark may see through a different spelling of the key, such as b + a for a + b.
		panic(fault.Declined("a column that is only part of a grouping key"))
	case len(b.keys) == 0:
		panic(missingGroupBy.New("%s is beside an aggregate, but nothing is grouped.", types.Quote(e.Name)))
	}
	panic(missingAggregation.New("%s is neither a key of the grouping nor inside an aggregate.", types.Quote(e.Name)))
}

func (b *aggregation) addCall(call *expr.Expr) *expr.Expr {
	if slices.ContainsFunc(call.Args, hasAggregate) {
		panic(nestedAggregate.New("%s has an aggregate inside an aggregate.", functions.Text(call)))
	}
	deterministic("an aggregate", call.Args...)
	if call.Any(func(e *expr.Expr) bool { return e.Kind == expr.VariableKind }) && !call.Any(func(e *expr.Expr) bool { return e.Kind == expr.LambdaKind }) {
		panic(fault.Declined("an aggregate inside a lambda"))
	}
	if call.Distinct {
		checkKeys("a distinct aggregate", call.Args)
	}
	i := slices.IndexFunc(b.calls, call.Equal)
	if i < 0 {
		i, b.calls, b.callColumns = len(b.calls), append(b.calls, call), append(b.callColumns, plan.ColumnFor(call, ""))
	}
	return b.callColumns[i]
}

func (a *Analyzer) deduplicate(message *pb.Deduplicate) *Frame {
	input, names := a.Relation(message.GetInput()), message.GetColumnNames()
	if message.GetWithinWatermark() || message.GetAllColumnsAsKeys() == (len(names) > 0) {
		panic(fault.Declined("this kind of dropDuplicates"))
	}
	if message.GetAllColumnsAsKeys() {
		names = namesOf(input.Node.Columns)
	}
	if a.settings.Classic {
		names = scalaSetOrder(names)
	}
	var keys []*expr.Expr
	for _, name := range names {
		found := input.named(name)
		if len(found) == 0 && a.settings.Classic {
			panic(unresolvedAmong.New("There is no column %s. The columns are %s.", types.Quote(name), listNames(input.fields)))
		} else if len(found) == 0 {
			panic(fault.Declined("dropDuplicates by a column that does not exist"))
		}
		keys = append(keys, found...)
	}
	return input.then(a.distinct(input, keys))
}

// distinct returns the first row for each value of the keys.
func (a *Analyzer) distinct(input *Frame, keys []*expr.Expr) *plan.Node {
	if len(keys) == 0 {
		keys = []*expr.Expr{expr.Literal(int64(1), types.Integer)}
	}
	return a.aggregate(&grouping{input: input, keys: keys, items: plan.Map(input.Node.Columns, func(column *expr.Expr) item {
		if slices.ContainsFunc(keys, column.Equal) {
			return kept(column)
		}
		return item{a.call("first", column), []*expr.Expr{column}}
	})})
}
