package execute

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// spread is what Spark's planner knows of how a table is partitioned. It is
// also true of the table itself, so a step that needs no shuffle is right without one.
type spread struct {
	single bool           // one partition
	keys   [][]*expr.Expr // rows that agree on any one of these lists share a partition
	hashed bool           // by the hash of the keys
	// doubtful says that Spark may not know this, and shuffle again.
	doubtful bool
}

// clusters reports whether rows that agree on the keys share a partition.
func (s spread) clusters(keys []*expr.Expr) bool {
	return s.single || slices.ContainsFunc(s.keys, func(own []*expr.Expr) bool {
		return !slices.ContainsFunc(own, func(key *expr.Expr) bool { return !slices.ContainsFunc(keys, key.Equal) })
	})
}

// through returns the spread of a step that computes each column by the value in the same place.
func (s spread) through(values, columns []*expr.Expr) spread {
	const mostLists = 100
	var kept [][]*expr.Expr
	for _, list := range s.keys {
		spellings := [][]*expr.Expr{nil}
		for _, key := range list {
			var longer [][]*expr.Expr
			for i, value := range values {
				if value.Equal(key) && len(longer) < mostLists {
					for _, spelling := range spellings {
						longer = append(longer, append(slices.Clip(spelling), columns[i]))
					}
				}
			}
			spellings = longer
		}
		kept = append(kept, spellings...)
	}
	s.keys, s.hashed = kept[:min(len(kept), mostLists)], s.hashed && len(kept) > 0
	return s
}

// origin says what adaptive execution learns of a table's size, and when.
type origin uint8

const (
	fresh    origin = iota // nothing until the table itself is shuffled
	shuffled               // that it is small, from an earlier shuffle
	obscure                // something that the executor does not follow
)

// shuffle is rows on their way between partitions.
type shuffle struct {
	*table          // the rows as each sender has them, sorted by target
	targets [][]int // of each row
	count   int
	keys    []*expr.Expr
}

// send gives each row a target, from 0 to count-1.
func send(in *table, count int, target func(sender int, row types.Row) int) *shuffle {
	s := &shuffle{table: in.with(make([][]types.Row, len(in.Partitions))), targets: make([][]int, len(in.Partitions)), count: count}
	for p, rows := range in.Partitions {
		type routed struct {
			target int
			row    types.Row
		}
		sent := plan.Map(rows, func(row types.Row) routed { return routed{target(p, row), row} })
		slices.SortStableFunc(sent, func(a, b routed) int { return a.target - b.target })
		s.Partitions[p] = plan.Map(sent, func(r routed) types.Row { return r.row })
		s.targets[p] = plan.Map(sent, func(r routed) int { return r.target })
	}
	return s
}

// hash sends rows by the hash of their keys.
func (x *executor) hash(in *table, keys []*expr.Expr, count int) *shuffle {
	values := x.compiler(in.columns).All(keys)
	s := send(in, count, func(_ int, row types.Row) int {
		x.tick()
		hash := int64(types.HashSeed)
		for i, value := range values {
			hash = types.Hash(types.Murmur3{}, value(row), keys[i].Type, hash)
		}
		return int((hash%int64(count) + int64(count)) % int64(count))
	})
	s.keys = keys
	return s
}

// receive completes a shuffle. Adaptive execution merges the partitions of a
// small one into one, if it may, which then reads sender after sender.
func (x *executor) receive(s *shuffle, merge bool) *table {
	x.shuffles++
	out := s.with(nil)
	out.Promised, out.origin = false, max(s.origin, shuffled)
	out.spread = spread{single: s.count == 1}
	if len(s.keys) > 0 {
		out.spread.keys, out.spread.hashed = [][]*expr.Expr{s.keys}, true
	}
	if merge && s.count > 1 {
		out.Partitions = [][]types.Row{s.Rows()}
		out.Placed = s.small()
		out.Ordered = s.exact() && out.Placed
		return out
	}
	out.Partitions, out.Placed = make([][]types.Row, s.count), true
	for p, rows := range s.Partitions {
		for i, row := range rows {
			target := s.targets[p][i]
			out.Partitions[target] = append(out.Partitions[target], row)
		}
	}
	return out
}

// merges reports whether adaptive execution merges the partitions of a shuffle.
func (x *executor) merges() bool {
	return x.settings.Adaptive && x.settings.CoalescePartitions
}

// small reports whether the shuffle is surely under the megabyte below which it is merged into one partition.
func (s *shuffle) small() bool {
	const megabyte, blockOverhead = 1 << 20, 80
	bytes := 0
	for p, rows := range s.Partitions {
		bytes += blockOverhead * len(slices.Compact(slices.Clone(s.targets[p])))
		for _, row := range rows {
			if bytes += roughSize(row); bytes > megabyte {
				return false
			}
		}
	}
	return true
}

// roughSize is at least the bytes that a value takes in a shuffle.
func roughSize(value any) int {
	switch v := value.(type) {
	case nil, bool, int64, float64:
		return 9
	case string:
		return 16 + len(v)
	case types.Map:
		return 8 + roughSize(v.Keys) + roughSize(v.Values)
	case []any:
		size := 24
		for _, element := range v {
			size += roughSize(element)
		}
		return size
	case expr.Holder:
		return 48 + roughSize(v.Held())
	case expr.Accumulator:
		return 64
	}
	return 25
}

// cluster brings rows with equal keys, or all rows if there are none, into the same partition.
func (x *executor) cluster(in *table, keys []*expr.Expr) *table {
	switch {
	case in.spread.clusters(keys) && in.spread.doubtful:
		out := in.with(in.Partitions)
		out.Ordered, out.Placed = false, false
		return out
	case in.spread.clusters(keys):
		return in
	case len(keys) == 0:
		return x.gather(in)
	}
	return x.receive(x.hash(in, keys, x.settings.ShufflePartitions), x.merges())
}

func (x *executor) gather(in *table) *table {
	x.shuffles++
	out := in.with([][]types.Row{in.Rows()})
	out.Placed, out.spread, out.origin = true, spread{single: true}, max(in.origin, shuffled)
	return out
}

func (x *executor) repartition(node *plan.Node, op plan.Repartition) *table {
	in := x.run(node.Input())
	switch {
	case !op.Shuffle:
		return coalesce(in, op.Count)
	case in.failure != nil:
		return in.stopped(true)
	case op.Count == 1, op.Count == 0 && !slices.ContainsFunc(node.Exprs, func(key *expr.Expr) bool { return !key.Foldable() }):
		return x.gather(in)
	}
	count, merge := op.Count, false
	if count == 0 {
		count, merge = x.settings.ShufflePartitions, x.merges()
	}
	out := guard(func() *table {
		switch {
		case op.Directions != nil: // the ranges come from a sample, so only the keys' order is known
			out := x.gather(x.sortEach(x.gather(in), node.Exprs, op.Directions))
			out.Ordered, out.Placed, out.Promised, out.spread = false, false, false, spread{}
			return out
		case len(node.Exprs) > 0:
			return x.receive(x.hash(in, node.Exprs, count), merge)
		}
		return x.roundRobin(in, count)
	})
	if out.failure != nil {
		return out.stopped(true)
	}
	return out
}

// roundRobin deals rows out. Each sender first sorts its own by the hash of
// their bytes, and starts at a random target.
func (x *executor) roundRobin(in *table, count int) *table {
	schema, known := plan.Schema(in.columns), in.Placed
	sorted := in.with(plan.Map(in.Partitions, func(rows []types.Row) []types.Row {
		type hashed struct {
			hash int64
			row  types.Row
		}
		each := plan.Map(rows, func(row types.Row) hashed {
			return hashed{types.Murmur3{}.Bytes(unsafeRow(row, schema), types.HashSeed), row}
		})
		slices.SortStableFunc(each, func(a, b hashed) int {
			known = known && (a.hash != b.hash || types.Identical(a.row, b.row))
			return int(a.hash - b.hash)
		})
		return plan.Map(each, func(h hashed) types.Row { return h.row })
	}))
	last, position := -1, 0
	out := x.receive(send(sorted, count, func(sender int, _ types.Row) int {
		if sender != last {
			last, position = sender, functions.NewRandom(int64(sender)).Int(count)
		}
		position++
		return position % count
	}), false)
	// The bytes of a nested value depend on where it came from, and Spark may prune inside it.
	known = known && !slices.ContainsFunc(in.columns, func(c *expr.Expr) bool { return c.Type.IsNested() || c.Type == types.Calendar })
	out.Ordered, out.Placed = known, known
	return out
}

// coalesce merges neighbouring partitions.
func coalesce(in *table, count int) *table {
	out := in.with(in.Partitions)
	out.spread = spread{single: count == 1}
	if count < len(in.Partitions) {
		out.Partitions = plan.Map(slice(in.Partitions, count), func(group [][]types.Row) []types.Row { return slices.Concat(group...) })
	}
	if in.origin != fresh && count > 1 && len(in.Partitions) > 1 { // Spark groups those by where their data lies
		out.Ordered, out.Placed = false, false
	}
	out.Placed = out.Placed || count == 1
	return out
}
