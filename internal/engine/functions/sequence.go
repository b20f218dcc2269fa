package functions

import (
	"math/big"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func init() {
	declare([]function{
		{Name: "sequence", Args: sequenceArgs, Compile: inOrder(sequence), Result: func(c *call) *types.Type { return types.ArrayOf(c.Args[0].Type, false) }},
	})
}

func sequenceArgs(c *call) {
	args(anyType, anyType, optional(anyType))(c)
	bounds, step := c.Args, c.Args[len(c.Args)-1].Type
	if step.IsInterval() || step == types.Calendar {
		bounds = c.Args[:2]
	}
	unified, t := unify(c, bounds), c.Args[0].Type
	if fits := t.IsIntegral() && len(bounds) == len(c.Args) || t.IsDatetime() && len(bounds) == 2; !unified || !fits {
		panic(mismatch("SEQUENCE_WRONG_INPUT_TYPES", "sequence takes whole numbers, or dates or timestamps and an interval, not %v.", typesOf(c.Args)))
	}
}

func sequence(c *call, v []any) any {
	start, stop, direction := v[0].(int64), v[1].(int64), int64(1)
	if start > stop {
		direction = -1
	}
	switch {
	case c.Type.Elem.IsIntegral() && len(v) == 2:
		return evenSequence(start, stop, direction)
	case c.Type.Elem.IsIntegral():
		return evenSequence(start, stop, v[2].(int64))
	case len(v) == 2:
		return calendarSequence(c, start, stop, types.Interval{Days: direction})
	}
	return calendarSequence(c, start, stop, asCalendar(v[2], c.Args[2].Type))
}

// declineStep stands for an error whose condition depends on how Spark plans the query.
func declineStep() *fault.Decline {
	return fault.Declined("a sequence whose step does not lead to its end")
}

func countSteps(start, stop, step int64) int64 {
	span := new(big.Int).Sub(big.NewInt(stop), big.NewInt(start))
	if span.Sign() == 0 {
		return 0
	}
	if span.Sign() != big.NewInt(step).Sign() || span.BitLen() > 63 {
		panic(declineStep())
	}
	checkLength(span.Int64() / step)
	return span.Int64() / step
}

func evenSequence(start, stop, step int64) []any {
	elements := make([]any, countSteps(start, stop, step)+1)
	for i := range elements {
		elements[i] = start + int64(i)*step
	}
	return elements
}

// calendarSequence adds multiples of the step to the start, so that the 31st survives February.
func calendarSequence(c *call, start, stop int64, step types.Interval) (elements []any) {
	dates, zone := c.Type.Elem == types.Date, c.Settings.Zone
	estimate := temporal.Exact(step.Months*28+step.Days, temporal.Day, step.Micros)
	switch {
	case estimate == 0, dates && step.Months == 0 && step.Days == 0,
		min(step.Months, step.Days, step.Micros) < 0 && max(step.Months, step.Days, step.Micros) > 0:
		panic(declineStep())
	case dates && step.Months == 0 && step.Micros == 0:
		return evenSequence(start, stop, step.Days)
	case dates:
		start, stop = temporal.StartOfDay(start, zone), temporal.StartOfDay(stop, zone)
	case c.Type.Elem == types.TimestampNTZ:
		zone = time.UTC
	}
	countSteps(start, stop, estimate)
	for at := start; estimate > 0 && at <= stop || estimate < 0 && at >= stop; {
		if dates {
			at = temporal.DateOf(temporal.Wall(at, zone))
		}
		elements = append(elements, at)
		n := int64(len(elements))
		at = temporal.Add(start, types.Interval{Months: temporal.Exact32(n * step.Months), Days: temporal.Exact32(n * step.Days),
			Micros: temporal.Exact(n, step.Micros, 0)}, zone)
	}
	return elements
}
