package execute

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// A HashAggregate that gives no final values has a small, fast map in front of
// its own, and empties that one first. A group misses it if its key has a NULL,
// or finds its bucket and the next one taken.
const (
	fastMapGroups  = 1 << 16
	fastMapBuckets = 2 * fastMapGroups
)

// fastMapFirst puts a pass's groups in the order in which Spark gives them.
func (a *aggregation) fastMapFirst(out *table, groups []types.Row, keys []*expr.Expr, last bool) []types.Row {
	if slices.ContainsFunc(keys, func(key *expr.Expr) bool { return !key.Type.IsAtomic() || key.Type == types.Binary }) ||
		slices.ContainsFunc(a.calls, func(call *expr.Expr) bool {
			return call.Type.Precision > 18 || call.Is("avg") && call.Type.Precision > 15
		}) {
		return groups
	}
	taken := map[int64]bool{}
	fast, others := plan.Split(groups, func(group types.Row) bool {
		if slices.Contains(group[:len(keys)], nil) {
			return false
		}
		hash := fastHash(group, keys)
		for _, bucket := range []int64{hash & (fastMapBuckets - 1), (hash + 1) & (fastMapBuckets - 1)} {
			if !taken[bucket] {
				taken[bucket] = true
				return true
			}
		}
		return false
	})
	if len(fast) >= fastMapGroups/2 || len(others) > 0 && len(fast) > 0 && !a.surelyGenerated(last) {
		out.Ordered = false
	}
	return append(fast, others...)
}

// surelyGenerated reports whether Spark generates code for a pass, without which there is no fast map.
// The last pass also computes the projection above it.
func (a *aggregation) surelyGenerated(last bool) bool {
	const maxFields = 100
	interpreted := func(e *expr.Expr) bool {
		return e.Any(func(part *expr.Expr) bool { return part.Kind == expr.LambdaKind || part.Is(functions.PivotCell) })
	}
	computes := last && a.projection != nil && slices.ContainsFunc(a.projection.Exprs, func(e *expr.Expr) bool {
		return e.Kind == expr.CallKind && len(e.Args) > 0
	})
	return len(a.node.Exprs)*3 <= maxFields && len(a.node.Input().Columns) <= maxFields && !computes && !slices.ContainsFunc(a.node.Exprs, interpreted)
}

// mixing is the constant of the fast map's hash, as the int that Java takes it for.
const mixing = 0x9e3779b9 - 1<<32

func fastHash(group types.Row, keys []*expr.Expr) (hash int64) {
	for i, key := range keys {
		var part int64
		switch v := group[i].(type) {
		case bool:
			part = int64(types.Compare(v, false))
		case int64:
			part = v
		case float64:
			if part = int64(math.Float64bits(v)); key.Type == types.Float {
				part = int64(int32(math.Float32bits(float32(v))))
			}
		case types.Decimal:
			if part = v.CoefficientInt64(); key.Type.Size() > 8 {
				part = fastHashBytes(types.TwosComplement(v.Coefficient()))
			}
		case string:
			part = fastHashBytes([]byte(v))
		}
		hash = (hash ^ mixing) + part + hash<<6 + int64(uint64(hash)>>2)
	}
	return hash
}

func fastHashBytes(data []byte) int64 {
	var hash int32
	for _, b := range data {
		hash = (hash ^ mixing) + int32(int8(b)) + hash<<6 + int32(uint32(hash)>>2)
	}
	return int64(hash)
}
