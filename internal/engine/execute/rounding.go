package execute

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The last digits of a sum of doubles depend on the order of its terms. A query
// that only ever rounds the sum seldom does, and need not be declined.

// roundings returns the calls in a projection that round a column, if they are its only uses.
func roundings(project *plan.Node, column *expr.Expr) (calls []*expr.Expr) {
	var usesRaw func(e *expr.Expr) bool
	usesRaw = func(e *expr.Expr) bool {
		rounds := (e.Is("round") || e.Is("bround")) && e.Args[1].Kind == expr.LiteralKind || e.Is("cast") && e.Type.IsDecimal()
		if rounds && e.Args[0].Equal(column) {
			calls = append(calls, e)
			return false
		}
		return e.Equal(column) || slices.ContainsFunc(e.Args, usesRaw)
	}
	if project == nil || slices.ContainsFunc(project.Exprs, usesRaw) {
		return nil
	}
	return calls
}

// roundsAlike reports whether every sum or mean that an order of the rows can give rounds to the same.
func (x *executor) roundsAlike(call, column *expr.Expr, rounded []*expr.Expr, args []types.Row) (alike bool) {
	if len(rounded) == 0 || !call.Is("sum") && !call.Is("avg") || call.Distinct || !call.Args[0].Type.IsFloating() {
		return false
	}
	var sum, magnitude, count float64
	for _, row := range args {
		if len(row) > 0 && row[0] != nil {
			sum, magnitude, count = sum+row[0].(float64), magnitude+math.Abs(row[0].(float64)), count+1
		}
	}
	// Each addition errs by at most half a unit in the last place of the magnitude, in Spark's order and in this one.
	slack := magnitude * (count + 1) * 0x1p-51
	low, high := sum-slack, sum+slack
	if call.Is("avg") {
		low, high = low/count, high/count
	}
	if math.IsNaN(low) || math.IsInf(high-low, 0) {
		return false
	}
	round := x.compiler([]*expr.Expr{column}).Row(rounded)
	return fault.Try(func() {
		lowest := round(types.Row{low})
		alike = !slices.Contains(lowest, nil) && types.Identical(lowest, round(types.Row{high}))
	}) == nil && alike
}
