package analyze

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// This file holds the steps that choose, order or move rows, and keep their columns.

var (
	filterNotBoolean = fault.AnalysisCondition("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "42K09")
	negativeLimit    = fault.AnalysisCondition("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "42K0E")
)

// beneath resolves the expressions of a step that may use columns which its
// input dropped, or aggregates which its input did not compute. It gives build
// a node that has those, and drops them again from the result.
func (s *scope) beneath(messages []*pb.Expression, build func(*plan.Node, []*expr.Expr) *plan.Node) *Frame {
	input := s.frame
	s.searchBelow = true
	var node *plan.Node
	var exprs []*expr.Expr
	if input.grouping != nil {
		node, exprs = s.extendGrouping(messages)
	} else {
		exprs = s.values(messages...)
		node = supplying(input.Node, exprs...)
	}
	s.checkAmbiguity(node == input.Node)
	return input.then(plan.Select(build(node, exprs), input.Node.Columns))
}

func (a *Analyzer) filter(input *Frame, message *pb.Expression) *Frame {
	s := a.over(input)
	s.hosting = true
	return s.beneath([]*pb.Expression{message}, func(node *plan.Node, exprs []*expr.Expr) *plan.Node {
		plain("a filter", exprs[0])
		if t := exprs[0].Type; t != types.Boolean {
			panic(filterNotBoolean.New("A filter needs a boolean, but %s is %s.", functions.Text(exprs[0]), t))
		}
		return plan.Where(node, failing(exprs[0]))
	})
}

func direction(order *pb.Expression_SortOrder) expr.Direction {
	if order.GetDirection() == pb.Expression_SortOrder_SORT_DIRECTION_UNSPECIFIED || order.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_UNSPECIFIED {
		panic(fault.Declined("a sort without a direction"))
	}
	return expr.Direction{
		Descending: order.GetDirection() == pb.Expression_SortOrder_SORT_DIRECTION_DESCENDING,
		NullsFirst: order.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_FIRST,
	}
}

// position returns the index that an int literal stands for among count columns, or -1 for anything else.
func position(message *pb.Expression, count int) int {
	literal, ok := message.GetLiteral().GetLiteralType().(*pb.Expression_Literal_Integer)
	if !ok {
		return -1
	}
	if literal.Integer < 1 || int(literal.Integer) > count {
		panic(fault.Declined("a column position that is out of range"))
	}
	return int(literal.Integer) - 1
}

func (a *Analyzer) sort(input *Frame, orders []*pb.Expression_SortOrder, global bool) *Frame {
	orders = a.allKeys(input, orders)
	messages := plan.Map(orders, func(order *pb.Expression_SortOrder) *pb.Expression { return a.parsed(order.GetChild()) })
	s := a.over(input)
	s.sorting = true
	return s.beneath(messages, func(node *plan.Node, keys []*expr.Expr) *plan.Node {
		for i, message := range messages {
			if at := position(message, len(input.fields)); at >= 0 {
				keys[i] = input.Node.Columns[at]
			}
			plain("a sort", keys[i])
			functions.CheckOrderable(keys[i].Type, "a sort")
		}
		node, keys = settled(node, keys)
		return plan.New(plan.Sort{Directions: plan.Map(orders, direction), Global: global}, keys, nil, node)
	})
}

// settled computes nondeterministic keys in a step of their own, so that each row has one value.
func settled(input *plan.Node, keys []*expr.Expr) (*plan.Node, []*expr.Expr) {
	items := plan.Map(input.Columns, kept)
	keys = plan.Map(keys, func(key *expr.Expr) *expr.Expr {
		if key.Deterministic() {
			return key
		}
		items = append(items, renamed(key, ""))
		return items[len(items)-1].columns[0]
	})
	if len(items) > len(input.Columns) {
		input = computing(input, items)
	}
	return input, keys
}

func checkCount(count int) int {
	if count < 0 {
		panic(negativeLimit.New("A count of rows cannot be %d.", count))
	}
	return count
}

func (f *Frame) limit(count int) *Frame {
	return f.then(plan.New(plan.Limit{Count: checkCount(count)}, nil, nil, f.Node))
}

func (f *Frame) offset(count int) *Frame {
	return f.then(plan.New(plan.Limit{Offset: checkCount(count), Count: plan.Unlimited}, nil, nil, f.Node))
}

func (a *Analyzer) tail(tail *pb.Tail) *Frame {
	input := a.Relation(tail.GetInput())
	return input.then(plan.New(plan.Tail{Count: checkCount(int(tail.GetLimit()))}, nil, nil, input.Node))
}

// sample keeps the rows whose draw is within the bounds. Spark draws just as rand(seed) does.
func (a *Analyzer) sample(sample *pb.Sample) *Frame {
	input := a.Relation(sample.GetInput())
	lower, upper := sample.GetLowerBound(), sample.GetUpperBound()
	if valid := 0 <= lower && lower < upper && upper <= 1; !valid || sample.GetWithReplacement() || sample.Seed == nil {
		panic(fault.Declined("a sample with replacement, odd bounds or no seed"))
	}
	node := input.Node
	if sample.GetDeterministicOrder() { // for randomSplit, whose samples must see the same rows in the same order
		keys, others := plan.Split(node.Columns, func(column *expr.Expr) bool { return column.Type.IsOrderable() })
		if len(keys) == 0 || len(others) > 0 {
			panic(fault.Declined("randomSplit of rows that cannot be sorted"))
		}
		node = plan.New(plan.Sort{Directions: slices.Repeat([]expr.Direction{expr.Ascending}, len(keys))}, keys, nil, node)
	}
	node, draws := settled(node, []*expr.Expr{a.call("rand", expr.Literal(sample.GetSeed(), types.Long))})
	node = plan.New(plan.Project{Late: true}, node.Exprs, node.Defines, node.Input())
	node = plan.Where(node, a.call(">=", draws[0], expr.Literal(lower, types.Double)), a.call("<", draws[0], expr.Literal(upper, types.Double)))
	return input.then(plan.Select(node, input.Node.Columns))
}

func partitionCount(count int32) int {
	if count <= 0 || count > conf.MaxPartitions {
		panic(fault.Declined("a repartition to %d", count))
	}
	return int(count)
}

func (a *Analyzer) repartition(r *pb.Repartition) *Frame {
	input := a.Relation(r.GetInput())
	return input.then(plan.New(plan.Repartition{Count: partitionCount(r.GetNumPartitions()), Shuffle: r.GetShuffle()}, nil, nil, input.Node))
}

func (a *Analyzer) repartitionBy(r *pb.RepartitionByExpression) *Frame {
	op := plan.Repartition{Shuffle: true}
	if r.NumPartitions != nil {
		op.Count = partitionCount(r.GetNumPartitions())
	}
	messages := plan.Map(r.GetPartitionExprs(), func(message *pb.Expression) *pb.Expression {
		if order := message.GetSortOrder(); order != nil {
			op.Directions = append(op.Directions, direction(order))
			return order.GetChild()
		}
		return message
	})
	if len(messages) == 0 || op.Directions != nil && len(op.Directions) < len(messages) {
		panic(fault.Declined("a repartition by odd keys"))
	}
	return a.over(a.Relation(r.GetInput())).beneath(messages, func(node *plan.Node, keys []*expr.Expr) *plan.Node {
		checkKeys("a repartition", keys)
		node, keys = settled(node, keys)
		return plan.New(op, keys, nil, node)
	})
}

// checkKeys declines keys that the engine cannot group by.
func checkKeys(place string, keys []*expr.Expr) {
	plain(place, keys...)
	if slices.ContainsFunc(keys, func(key *expr.Expr) bool { return !key.Type.IsOrderable() }) {
		panic(fault.Declined("a map or calendar interval as a key of %s", place))
	}
}

func (a *Analyzer) show(show *pb.ShowString) *Frame {
	input := a.Relation(show.GetInput())
	op := plan.Show{Names: namesOf(input.Node.Columns), Rows: max(0, int(show.GetNumRows())), Truncate: int(show.GetTruncate()), Vertical: show.GetVertical()}
	text := plan.Columns(types.StructOf(types.Field{Name: "show_string", Type: types.String}))
	return newFrame(plan.New(op, nil, text, input.limit(op.Rows+1).Node))
}
