package functions

import (
	"math"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func checkAccuracy(c *call) {
	requireFoldable(c, 2, "accuracy")
	switch accuracy, ok := c.Args[2].Fold().(int64); {
	case !ok:
		panic(mismatch("UNEXPECTED_NULL", "The accuracy of %s is NULL.", c.Name))
	case accuracy <= 0 || accuracy > math.MaxInt32:
		panic(mismatch("VALUE_OUT_OF_RANGE", "The accuracy of %s must be from 1 to %d, not %d.", c.Name, math.MaxInt32, accuracy))
	}
}

// quantileSketch is the Greenwald-Khanna summary behind percentile_approx.
type quantileSketch struct {
	call      *call
	tolerance float64 // the relative error in a rank
	samples   []rankedSample
	count     int64     // of the values that the samples stand for
	pending   []float64 // not yet among them
	zeros     zeroSigns
	askedAt   int64 // how many values there were at the first Result
}

// rankedSample is a value that stands for span ranks, the last of which may be up to doubt higher.
type rankedSample struct {
	value       float64
	span, doubt int64
}

// sketchBatch is how many values Spark gathers before it summarises them.
const sketchBatch = 50_000

func newQuantileSketch(c *call) expr.Accumulator {
	return &quantileSketch{call: c, tolerance: 1 / float64(c.Args[2].Fold().(int64))}
}

// sketchIsSteady holds while the sketch is small enough to keep every value with its exact rank.
func sketchIsSteady(c *call, rows []types.Row) bool {
	return newQuantileSketch(c).(*quantileSketch).slack(int64(len(rows))) < 1
}

func (s *quantileSketch) slack(count int64) float64 { return 2 * s.tolerance * float64(count) }

func (s *quantileSketch) Add(row types.Row) {
	if row[0] == nil {
		return
	}
	if isNaN(row[0]) {
		panic(fault.Declined("the function %s on NaN", s.call.Name))
	}
	s.zeros.note(s.call, row[0])
	if s.pending = append(s.pending, toFloating(row[0], types.Double)); len(s.pending) == sketchBatch {
		s.absorb()
	}
}

// absorb moves the pending values among the samples, in new memory.
func (s *quantileSketch) absorb() {
	if len(s.pending) == 0 {
		return
	}
	old, merged := s.samples, make([]rankedSample, 0, len(s.samples)+len(s.pending))
	for i, x := range slices.Sorted(slices.Values(s.pending)) {
		for ; len(old) > 0 && old[0].value <= x; old = old[1:] {
			merged = append(merged, old[0])
		}
		s.count++
		sample := rankedSample{x, 1, int64(s.slack(s.count))}
		if len(merged) == 0 || len(old) == 0 && i == len(s.pending)-1 {
			sample.doubt = 0 // the least and the greatest are known
		}
		merged = append(merged, sample)
	}
	s.pending = nil
	s.compress(append(merged, old...))
}

// compress folds samples into their successors, from the end, while the error allows. The first always stays.
func (s *quantileSketch) compress(samples []rankedSample) {
	kept := len(samples) - 1
	for i := kept - 1; i >= 0; i-- {
		if next := &samples[kept]; i > 0 && float64(samples[i].span+next.span+next.doubt) < s.slack(s.count) {
			next.span += samples[i].span
		} else {
			kept--
			samples[kept] = samples[i]
		}
	}
	s.samples = samples[kept:]
}

func (s *quantileSketch) Merge(other expr.Accumulator) {
	o := other.(*quantileSketch)
	s.zeros.include(s.call, o.zeros)
	s.absorb()
	o.absorb()
	if s.count == 0 || o.count == 0 {
		s.samples, s.count = append(s.samples, o.samples...), s.count+o.count
		return
	}
	// A sample that lands between two of the other side takes on that side's doubt.
	var merged []rankedSample
	i, j := 0, 0
	for i < len(s.samples) && j < len(o.samples) {
		sample, passed, otherCount := o.samples[j], i, s.count
		if s.samples[i].value < sample.value {
			sample, passed, otherCount = s.samples[i], j, o.count
			i++
		} else {
			j++
		}
		if passed > 0 {
			sample.doubt += int64(s.slack(otherCount))
		}
		merged = append(merged, sample)
	}
	s.count += o.count
	s.compress(slices.Concat(merged, s.samples[i:], o.samples[j:]))
}

func (s *quantileSketch) Result() any {
	settled := *s
	settled.absorb()
	if s.askedAt == 0 {
		s.askedAt = settled.count
	}
	switch {
	case settled.count == 0:
		return nil
	case s.askedAt != settled.count && s.slack(settled.count) >= 1: // Spark compresses its own sketch for each row
		panic(fault.Declined("the function %s over a growing window beyond its accuracy", s.call.Name))
	}
	quantiles := percentagesOf(s.call)
	for i, fraction := range quantiles {
		quantiles[i] = settled.quantile(fraction)
	}
	return quantileResult(s.call, quantiles)
}

func (s *quantileSketch) quantile(fraction float64) float64 {
	if fraction <= s.tolerance {
		return s.samples[0].value
	}
	var widest, leastRank int64
	for _, sample := range s.samples {
		widest = max(widest, sample.span+sample.doubt)
	}
	rank := int64(math.Ceil(fraction * float64(s.count)))
	for _, sample := range s.samples {
		leastRank += sample.span
		if fraction < 1-s.tolerance && leastRank+sample.doubt-widest/2 <= rank && rank <= leastRank+widest/2 {
			return sample.value
		}
	}
	return s.samples[len(s.samples)-1].value
}
