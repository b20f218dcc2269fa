package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxCubeKeys bounds a cube at 4,096 sets.
const maxCubeKeys = 12

func rollup(keys int) [][]bool {
	sets := make([][]bool, keys+1)
	for i := range sets {
		sets[i] = append(slices.Repeat([]bool{true}, keys-i), make([]bool, i)...)
	}
	return sets
}

func cube(keys int) [][]bool {
	if keys > maxCubeKeys {
		panic(fault.Declined("a cube of more than %d keys", maxCubeKeys))
	}
	sets := make([][]bool, 1<<keys)
	for i := range sets {
		for key := range keys {
			sets[i] = append(sets[i], i>>(keys-1-key)&1 == 0)
		}
	}
	return sets
}

// mark stands for grouping() or grouping_id() until the aggregation is built.
var mark = &expr.Function{Name: "grouping mark", Unfoldable: true}

func isMark(e *expr.Expr) bool { return e.Function == mark }

func (s *scope) groupingMark(name string, messages []*pb.Expression) *expr.Expr {
	e := &expr.Expr{Kind: expr.CallKind, Function: mark, Name: name, Option: name, Type: types.Long, Args: s.values(messages...)}
	if name == "grouping" {
		e.Type = types.Byte
	}
	e.Text = func() string { return name + "(" + strings.Join(plan.Map(e.Args, functions.Text), ", ") + ")" }
	return e
}

// expand copies each row once for each set, with NULL for the keys outside
// it, and groups by the copied keys and the set's id.
func (b *aggregation) expand(a *Analyzer, input *plan.Node, g *grouping) *plan.Node {
	deterministic("a rollup or cube", g.keys...)
	if len(g.keys) == 0 || len(g.keys) > 63 {
		panic(fault.Declined("a rollup or cube with no keys or very many"))
	}
	columns := slices.Clone(input.Columns)
	for i, key := range g.keys {
		if key.Foldable() || slices.ContainsFunc(b.written, key.Equal) {
			panic(fault.Declined("a constant or repeated key in a rollup or cube"))
		}
		column := plan.ColumnFor(key, "")
		column.Nullable = column.Nullable || slices.ContainsFunc(g.sets, func(set []bool) bool { return !set[i] })
		b.addKey(key, column)
	}
	id := plan.NewColumn(types.Field{Type: types.Long})
	b.addKey(id, id)

	var projections []*expr.Expr
	seen := map[int64]bool{}
	for _, set := range g.sets {
		projections = append(projections, input.Columns...)
		var bits int64
		for i, key := range g.keys {
			if bits <<= 1; !set[i] {
				key, bits = expr.Literal(nil, key.Type), bits|1
			}
			projections = append(projections, key)
		}
		if seen[bits] {
			panic(fault.Declined("a repeated grouping set"))
		}
		seen[bits], projections = true, append(projections, expr.Literal(bits, types.Long))
	}
	b.marks = func(e *expr.Expr) *expr.Expr {
		if e.Option == "grouping_id" && (len(e.Args) == 0 || slices.EqualFunc(e.Args, g.keys, (*expr.Expr).Equal)) {
			return id
		}
		if e.Option != "grouping" || len(e.Args) != 1 || !slices.ContainsFunc(g.keys, e.Args[0].Equal) {
			panic(fault.Declined("%s on what is not a key", e.Option))
		}
		place := len(g.keys) - 1 - slices.IndexFunc(g.keys, e.Args[0].Equal)
		bit := a.call("&", a.call("shiftright", id, expr.Literal(int64(place), types.Integer)), expr.Literal(int64(1), types.Long))
		return functions.Coerce(a.settings, bit, types.Byte)
	}
	return plan.New(plan.Expand{}, projections, append(columns, b.keys...), input)
}
