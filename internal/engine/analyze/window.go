package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	windowWithoutOrder = fault.AnalysisCondition("WINDOW_FUNCTION_FRAME_NOT_ORDERED", "42601")
	distinctInWindow   = fault.AnalysisCondition("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "0A000")
)

const (
	allRows   = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
	rowsSoFar = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
	keysSoFar = "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
)

func (s *scope) window(message *pb.Expression_Window) *expr.Expr {
	orders := message.GetOrderSpec()
	window := &expr.Window{Directions: plan.Map(orders, direction)}
	e := &expr.Expr{Kind: expr.WindowKind, Option: window, Args: s.values(slices.Concat(
		[]*pb.Expression{message.GetWindowFunction()}, message.GetPartitionSpec(), plan.Map(orders, (*pb.Expression_SortOrder).GetChild))...)}
	call, partition, order, _ := e.Over()
	e.Type, e.Nullable = call.Type, call.Nullable
	switch {
	case call.Kind != expr.CallKind || call.Named || !call.IsAggregate() && call.Function.Window == nil:
		panic(fault.Declined("a window over what is not a window function"))
	case call.Distinct:
		panic(distinctInWindow.New("A window cannot aggregate distinct values, as %s does.", functions.Text(call)))
	case slices.ContainsFunc(e.Args[1:], func(key *expr.Expr) bool { return !key.Type.IsOrderable() }):
		panic(fault.Declined("a map or calendar interval as a key of a window"))
	}

	var frame func() string
	own := ownFrame(call)
	switch spec := message.GetFrameSpec(); {
	case spec != nil:
		frame = s.frameOf(spec, window, order)
		if own != "" && frame() != own {
			panic(fault.Declined("the function %s with a frame", call.Name))
		}
	case len(order) > 0:
		window.ByRange, window.Lower.Unbounded = true, true
		frame = func() string { return cmp.Or(own, keysSoFar) }
	default:
		window.Lower.Unbounded, window.Upper.Unbounded = true, true
		frame = func() string { return allRows }
	}
	if !call.IsAggregate() && len(order) == 0 {
		panic(windowWithoutOrder.New("%s needs a window with an order.", functions.Text(call)))
	}
	e.Text = func() string {
		return functions.Text(call) + " OVER (" + keysText(partition, order, window) + frame() + ")"
	}
	return e
}

// ownFrame returns the frame that a function insists on, if it does.
func ownFrame(call *expr.Expr) string {
	switch {
	case call.IsAggregate(), call.Is("nth_value"):
		return ""
	case call.Is("cume_dist"):
		return keysSoFar
	case call.Is("lag"):
		return fmt.Sprintf("ROWS BETWEEN %d FOLLOWING AND %[1]d FOLLOWING", -call.Args[1].Value.(int64))
	case call.Is("lead"):
		return fmt.Sprintf("ROWS BETWEEN %d FOLLOWING AND %[1]d FOLLOWING", call.Args[1].Value)
	}
	return rowsSoFar
}

func keysText(partition, order []*expr.Expr, window *expr.Window) string {
	var text string
	if len(partition) > 0 {
		text = "PARTITION BY " + strings.Join(plan.Map(partition, functions.Text), ", ") + " "
	}
	keys := plan.Map(order, functions.Text)
	for i, d := range window.Directions {
		keys[i] += map[bool]string{false: " ASC", true: " DESC"}[d.Descending] + map[bool]string{false: " NULLS LAST", true: " NULLS FIRST"}[d.NullsFirst]
	}
	if len(keys) > 0 {
		text += "ORDER BY " + strings.Join(keys, ", ") + " "
	}
	return text
}

// frameOf fills in a window's frame, and returns its text.
func (s *scope) frameOf(spec *pb.Expression_Window_WindowFrame, window *expr.Window, order []*expr.Expr) func() string {
	window.ByRange = spec.GetFrameType() == pb.Expression_Window_WindowFrame_FRAME_TYPE_RANGE
	messages := []*pb.Expression_Window_WindowFrame_FrameBoundary{spec.GetLower(), spec.GetUpper()}
	ends := []string{"UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING"}
	offsets := make([]*expr.Expr, 2)
	for i, bound := range []*expr.Bound{&window.Lower, &window.Upper} {
		switch {
		case messages[i].GetUnbounded():
			bound.Unbounded = true
		case messages[i].GetCurrentRow():
			ends[i] = "CURRENT ROW"
		default:
			offsets[i] = s.value(messages[i].GetValue())
			*bound, ends[i] = s.frameBound(offsets[i], window, order), functions.Text(offsets[i])+" FOLLOWING"
			if offsets[i].Is("negative") {
				ends[i] = functions.Text(offsets[i].Args[0]) + " PRECEDING"
			}
		}
	}
	crossed := offsets[0] != nil && offsets[1] != nil &&
		(!offsets[0].Type.Same(offsets[1].Type) || types.Compare(offsets[0].Fold(), offsets[1].Fold()) > 0)
	unordered := window.ByRange && len(order) == 0 && (!window.Lower.Unbounded || !window.Upper.Unbounded)
	if crossed || unordered || spec.GetFrameType() == pb.Expression_Window_WindowFrame_FRAME_TYPE_UNDEFINED {
		panic(fault.Declined("a window frame that Spark may reject"))
	}
	return func() string {
		return map[bool]string{false: "ROWS", true: "RANGE"}[window.ByRange] + " BETWEEN " + ends[0] + " AND " + ends[1]
	}
}

func (s *scope) frameBound(offset *expr.Expr, window *expr.Window, order []*expr.Expr) expr.Bound {
	var bound expr.Bound
	valid := offset.Foldable() && fault.Try(func() {
		switch {
		case offset.Fold() == nil:
		case !window.ByRange && offset.Type == types.Integer:
			bound.Rows, bound.Key = int(offset.Fold().(int64)), expr.NewID()
		case window.ByRange && len(order) == 1:
			bound = s.rangeBound(offset, order[0], window.Directions[0])
		}
	}) == nil
	if !valid || bound.Key == 0 {
		panic(fault.Declined("a window frame that Spark may reject"))
	}
	return bound
}

// rangeBound returns the zero bound if the offset does not suit the key.
func (s *scope) rangeBound(offset, key *expr.Expr, d expr.Direction) expr.Bound {
	t := key.Type
	switch {
	case t.IsNumeric() && offset.Type.IsIntegral(), t.IsFloating() && offset.Type.IsNumeric():
		offset = functions.Cast(s.settings, offset, t, functions.ANSICast)
	case t == types.Date && offset.Type.IsIntegral() && (offset.Type == types.Integer || s.settings.Classic):
		offset = functions.Cast(s.settings, offset, types.Integer, functions.ANSICast)
	case t.IsTimestamp() && offset.Type.IsInterval(), t == types.Date && offset.Type.Kind == types.YearMonthKind:
	default:
		return expr.Bound{}
	}
	if d.Descending {
		offset = s.call("negative", offset)
	}
	column := plan.ColumnFor(key, "")
	shift := functions.Coerce(s.settings, s.call("+", column, expr.Literal(offset.Fold(), offset.Type)), t)
	return expr.Bound{Key: column.ID, Shift: shift, Sign: types.Compare(offset.Fold(), offset.Type.Zero())}
}

// windowing computes the windows inside values beneath them, one step for each
// choice of keys, and returns the values over the result. A value that is just
// a window is computed straight into its column.
func windowing(input *plan.Node, values, columns []*expr.Expr) (*plan.Node, []*expr.Expr) {
	var windows, results []*expr.Expr
	prepared := plan.Map(input.Columns, kept)
	prepare := func(e *expr.Expr) *expr.Expr {
		if e.Any(func(part *expr.Expr) bool { return part.IsGenerator() || isMark(part) }) {
			panic(fault.Declined("a generator in a window"))
		}
		if e.Kind == expr.ColumnKind || e.Foldable() {
			return e
		}
		i := slices.IndexFunc(prepared, func(known item) bool { return e.Deterministic() && known.value.Equal(e) })
		if i < 0 {
			i, prepared = len(prepared), append(prepared, renamed(e, ""))
		}
		return prepared[i].columns[0]
	}
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = value.Replace(func(e *expr.Expr) *expr.Expr {
			if e.Kind != expr.WindowKind {
				return nil
			}
			result := columns[i]
			if e != value {
				result = plan.ColumnFor(e, "")
			}
			args := append([]*expr.Expr{e.Args[0].MapArgs(prepare)}, plan.Map(e.Args[1:], prepare)...)
			windows, results = append(windows, e.WithArgs(args...)), append(results, result)
			return result
		})
	}
	if len(prepared) > len(input.Columns) {
		input = computing(input, prepared)
	}
	for len(windows) > 0 {
		var exprs, defines []*expr.Expr
		first := windows[0]
		for i := 0; i < len(windows); i++ {
			if plan.SameWindow(first, windows[i]) {
				exprs, defines = append(exprs, windows[i]), append(defines, results[i])
				windows, results = slices.Delete(windows, i, i+1), slices.Delete(results, i, i+1)
				i--
			}
		}
		input = plan.New(plan.Window{}, exprs, defines, input)
	}
	return input, values
}
