package functions

import (
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "window", Args: timeWindowArgs, Result: timeWindowType, Unfoldable: true,
			Null: func(c *call) bool { w := c.Option.(TimeWindow); return w.Slide != w.Length },
			Compile: func(*call, *expr.Compiler) expr.Evaluator {
				panic(fault.Declined("a time window outside a select list or grouping"))
			}},
		{Name: "nth_window", Internal: true, Args: args(anyTimestamp, types.Integer), Result: timeWindowType, Null: never, Eval: nthWindow},
		{Name: "window_time", Args: all(args(anyType), windowColumn), Null: always,
			Result: func(c *call) *types.Type { return c.Args[0].Type.Fields[1].Type },
			Eval:   unary(func(window []any) int64 { return window[1].(int64) - 1 })},

		{Name: "time_bucket", Args: bucketArgs, Result: likeArg(1), Eval: timeBucket},
	})
}

// TimeWindow is the Option of a call of window, in microseconds. The analyzer
// replaces such a call, because it drops and repeats rows.
type TimeWindow struct{ Length, Slide, Offset int64 }

const (
	timeWindowMetadata = `{"spark.timeWindow":true}`
	// maxOverlap is the most windows that a row may be in.
	maxOverlap = 1000
)

// Overlap returns how many windows may hold one timestamp.
func (w TimeWindow) Overlap() int64 { return (w.Length-1)/w.Slide + 1 }

func timeWindowArgs(c *call) {
	args(anyType, anyType, optional(anyType), optional(anyType))(c)
	var lengths [3]int64
	for i, arg := range c.Args[1:] {
		text, _ := arg.Value.(string)
		interval, ok := temporal.ParseCalendar(text)
		if !ok || interval.Months != 0 || strings.Contains(strings.ToLower(text), "interval") { // that word makes it SQL
			panic(fault.Declined("a time window whose length is not a plain number of days or less"))
		}
		lengths[i] = temporal.Exact(interval.Days, temporal.Day, interval.Micros)
	}
	w := TimeWindow{lengths[0], lengths[1], lengths[2]}
	if len(c.Args) == 2 {
		w.Slide = w.Length
	}
	if w.Slide <= 0 || w.Slide > w.Length || w.Offset <= -w.Slide || w.Offset >= w.Slide || w.Overlap() > maxOverlap {
		panic(fault.Declined("a time window whose length, slide and start do not fit together"))
	}
	if at := c.Args[0]; at.Type.IsNested() || at.Metadata != "" || !at.Deterministic() {
		panic(declineTypes(c))
	}
	c.Args, c.Option, c.Named, c.Metadata = c.Args[:1], w, true, timeWindowMetadata
	c.Text = func() string { return "window" }
	args(anyTimestamp)(c)
}

func timeWindowType(c *call) *types.Type {
	t := c.Args[0].Type
	return types.StructOf(types.Field{Name: "start", Type: t, Nullable: true}, types.Field{Name: "end", Type: t, Nullable: true})
}

// NthWindow binds, for a call of window, the window that starts n slides before the latest to hold the timestamp.
func NthWindow(window *expr.Expr, n int) *expr.Expr {
	return Bind(&call{Name: "nth_window", Settings: window.Settings, Args: []*expr.Expr{window.Args[0], integer(n)}, Option: window.Option})
}

func nthWindow(c *call, v []any) any {
	w := c.Option.(TimeWindow)
	slides := temporal.FloorDiv(temporal.Exact(w.Offset, -1, v[0].(int64)), w.Slide)
	start := temporal.Exact(slides-v[1].(int64), w.Slide, w.Offset)
	return []any{start, temporal.Exact(w.Length, 1, start)}
}

func windowColumn(c *call) {
	if window := c.Args[0]; window.Kind != expr.ColumnKind || window.Metadata != timeWindowMetadata || window.Name != "window" ||
		len(window.Type.Fields) != 2 || !window.Type.Fields[1].Type.IsTimestamp() {
		panic(fault.Declined("the function window_time on anything but the column window"))
	}
}

func bucketArgs(c *call) {
	all(exact(oneOf(dayTime, yearMonth), anyTimestamp, optional(anyType)), constant(0), constant(2))(c)
	t := c.Args[1].Type
	if len(c.Args) == 2 {
		origin := expr.Literal(temporal.StartOfDay(0, zoneFor(c.Settings, t)), t)
		origin.Settings = c.Settings
		c.Args = append(c.Args, origin)
	}
	if c.Args[2].Type != t {
		panic(declineTypes(c))
	}
	if size, ok := c.Args[0].Fold().(int64); ok && size <= 0 {
		panic(mismatch("VALUE_OUT_OF_RANGE", "The size of a bucket must be positive, not %s.", Text(c.Args[0])))
	}
}

// timeBucket estimates how many buckets lie between the origin and the timestamp, and corrects that by one.
func timeBucket(c *call, v []any) any {
	size, timestamp, origin, zone := v[0].(int64), v[1].(int64), v[2].(int64), zoneFor(c.Settings, c.Type)
	distance, monthly := temporal.Exact(origin, -1, timestamp), c.Args[0].Type.Kind == types.YearMonthKind
	if monthly {
		from, to := temporal.Wall(origin, zone), temporal.Wall(timestamp, zone)
		distance = int64((to.Year()-from.Year())*12 + int(to.Month()-from.Month()))
	} else if size < temporal.Day {
		zone = time.UTC // plain elapsed time
	}
	start := func(bucket int64) int64 {
		return temporal.Add(origin, asCalendar(temporal.Exact(bucket, size, 0), c.Args[0].Type), zone)
	}
	bucket := temporal.FloorDiv(distance, size)
	switch {
	case start(bucket) > timestamp:
		bucket--
	case !monthly && start(bucket+1) <= timestamp:
		bucket++
	}
	return start(bucket)
}
