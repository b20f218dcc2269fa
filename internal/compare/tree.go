package compare

import (
	"cmp"
	"slices"
)

// span is the integers from low to high, both included.
type span struct{ low, high int }

// box has a span for each dimension.
type box []span

// tree is a k-d tree in a slice: the node of a stretch is in its middle.
type tree struct {
	points [][]int
	nodes  []int     // the point at each node
	bounds []box     // of each node's stretch
	reach  []float64 // the mean size, in each dimension, of the boxes that will be asked for
	visits int
}

func newTree(points [][]int, asked []box) *tree {
	t := &tree{points: points, nodes: indexes(len(points)), bounds: make([]box, len(points)), reach: make([]float64, len(points[0]))}
	for _, b := range asked {
		for d, s := range b {
			t.reach[d] += float64(s.high-s.low+1) / float64(len(asked))
		}
	}
	t.build(0, len(points))
	return t
}

func (t *tree) build(from, to int) {
	if from == to {
		return
	}
	bounds := slices.Repeat(box{{low: len(t.points)}}, len(t.reach))
	for _, point := range t.nodes[from:to] {
		for d, x := range t.points[point] {
			bounds[d] = span{min(bounds[d].low, x), max(bounds[d].high, x)}
		}
	}
	d, middle := t.widest(bounds), (from+to)/2
	slices.SortFunc(t.nodes[from:to], func(a, b int) int { return cmp.Compare(t.points[a][d], t.points[b][d]) })
	t.bounds[middle] = bounds
	t.build(from, middle)
	t.build(middle+1, to)
}

// widest returns the dimension that best tells apart the points within some bounds.
func (t *tree) widest(bounds box) (widest int) {
	width := func(d int) float64 { return float64(bounds[d].high-bounds[d].low) / (1 + t.reach[d]) }
	for d := range bounds {
		if width(d) > width(widest) {
			widest = d
		}
	}
	return widest
}

// pool is some of a tree's points, each with a level above zero.
type pool struct {
	*tree
	level   []int // by node; zero if its point is not in the pool
	highest []int // in each node's stretch
}

// pool returns the points to which levels gives one.
func (t *tree) pool(levels []int) *pool {
	p := &pool{t, pick(levels, t.nodes), make([]int, len(t.nodes))}
	var fill func(from, to int)
	fill = func(from, to int) {
		if from < to {
			fill(from, (from+to)/2)
			fill((from+to)/2+1, to)
			p.update(from, to)
		}
	}
	fill(0, len(t.nodes))
	return p
}

func (p *pool) top(from, to int) int {
	if from == to {
		return 0
	}
	return p.highest[(from+to)/2]
}

func (p *pool) update(from, to int) {
	middle := (from + to) / 2
	p.highest[middle] = max(p.level[middle], p.top(from, middle), p.top(middle+1, to))
}

// take removes and returns the first point in a box that has at least this level, or returns -1.
func (p *pool) take(b box, level int) int { return p.takeWithin(0, len(p.nodes), b, level) }

func (p *pool) takeWithin(from, to int, b box, level int) int {
	if p.visits++; p.top(from, to) < level {
		return -1
	}
	middle := (from + to) / 2
	inside := p.level[middle] >= level
	for d, s := range b {
		if bounds := p.bounds[middle][d]; max(s.low, bounds.low) > min(s.high, bounds.high) {
			return -1
		}
		x := p.points[p.nodes[middle]][d]
		inside = inside && s.low <= x && x <= s.high
	}
	point := p.takeWithin(from, middle, b, level)
	if point < 0 && inside {
		point, p.level[middle] = p.nodes[middle], 0
	} else if point < 0 {
		point = p.takeWithin(middle+1, to, b, level)
	}
	if point >= 0 {
		p.update(from, to)
	}
	return point
}
