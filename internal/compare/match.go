package compare

import (
	"cmp"
	"slices"
	"sort"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// match pairs as many rows as can be paired, among some that share their exact
// part, and returns the rest.
//
// Nearness is not transitive: within 1, {1, 2} equals {2, 3} only if the two 2s
// are kept apart. So this is a maximum bipartite matching. Each actual row is a
// point, with a coordinate for each loose value, and each expected row a box.
func (c *comparison) match(rows sides) (rest sides) {
	if len(rows[left]) == 0 || len(rows[right]) == 0 {
		return rows
	}
	if len(rows[left]) == 1 && len(rows[right]) == 1 {
		if c.root.equal(c.rows[left][rows[left][0]], c.rows[right][rows[right][0]]) {
			return rest
		}
		return rows
	}
	var shapes []*shape
	c.root.mapLoose(c.rows[left][rows[left][0]], func(s *shape, _ any) any { shapes = append(shapes, s); return nil })
	if len(shapes) == 0 {
		paired := min(len(rows[left]), len(rows[right]))
		return sides{rows[left][paired:], rows[right][paired:]}
	}

	var values [2][][]any // by side, dimension and row
	for side := range rows {
		values[side] = make([][]any, len(shapes))
		for _, i := range rows[side] {
			d := 0
			c.root.mapLoose(c.rows[side][i], func(_ *shape, value any) any {
				values[side][d] = append(values[side][d], value)
				d++
				return nil
			})
		}
	}
	owners, _ := maximumMatching(ranked(shapes, values))
	paired := make([]bool, len(rows[left]))
	for point, owner := range owners {
		if owner < 0 {
			rest[right] = append(rest[right], rows[right][point])
		} else {
			paired[owner] = true
		}
	}
	for i, row := range rows[left] {
		if !paired[i] {
			rest[left] = append(rest[left], row)
		}
	}
	return rest
}

// ranked replaces values by their ranks among the actual ones, which makes
// small integers of every type and loses nothing.
func ranked(shapes []*shape, values [2][][]any) (boxes []box, points [][]int) {
	boxes, points = make([]box, len(values[left][0])), make([][]int, len(values[right][0]))
	for d, s := range shapes {
		actual := values[right][d]
		order := indexes(len(actual))
		slices.SortFunc(order, func(a, b int) int { return types.Compare(actual[a], actual[b]) })
		sorted, rank := pick(actual, order), 0
		for place, i := range order {
			if types.Compare(sorted[rank], sorted[place]) != 0 {
				rank = place
			}
			points[i] = append(points[i], rank)
		}
		for i, expected := range values[left][d] {
			low, high := s.bounds(expected)
			boxes[i] = append(boxes[i], span{
				low:  sort.Search(len(sorted), func(i int) bool { return types.Compare(sorted[i], low) >= 0 }),
				high: sort.Search(len(sorted), func(i int) bool { return types.Compare(sorted[i], high) > 0 }) - 1,
			})
		}
	}
	return boxes, points
}

// maximumMatching returns the box that each point is given to, or -1, and how
// many nodes of the tree it looked at.
//
// It is Hopcroft and Karp's algorithm. The edges, of which there may be a square
// number, are never listed: a tree gives out the points in a box one at a time.
func maximumMatching(boxes []box, points [][]int) (owners []int, work int) {
	t := newTree(points, boxes)
	owners = slices.Repeat([]int{-1}, len(points))
	everyPoint := slices.Repeat([]int{1}, len(points))
	free := t.pool(everyPoint)

	// In one dimension, giving each box in turn its least point is already the best.
	waiting, d := indexes(len(boxes)), t.widest(t.bounds[len(points)/2])
	slices.SortFunc(waiting, func(a, b int) int {
		return cmp.Or(cmp.Compare(boxes[a][d].high, boxes[b][d].high), cmp.Compare(boxes[a][d].low, boxes[b][d].low))
	})
	waiting = slices.DeleteFunc(waiting, func(b int) bool {
		point := free.take(boxes[b], 1)
		if point >= 0 {
			owners[point] = b
		}
		return point >= 0
	})

	// Each round finds how many steps each point is from a waiting box, and then
	// disjoint chains of boxes that can pass their points along those steps.
	for before := -1; len(waiting) > 0 && len(waiting) != before; {
		before = len(waiting)
		steps, unseen := make([]int, len(points)), t.pool(everyPoint)
		for step, front := 1, waiting; len(front) > 0; step++ {
			var next []int
			for _, b := range front {
				for point := unseen.take(boxes[b], 1); point >= 0; point = unseen.take(boxes[b], 1) {
					if owners[point] >= 0 {
						steps[point], next = step, append(next, owners[point])
					}
				}
			}
			front = next
		}
		owned := t.pool(steps)
		waiting = slices.DeleteFunc(waiting, func(start int) bool {
			chain, wanted := []int{start}, []int(nil) // each box wants the point of the next
			for len(chain) > 0 {
				last := boxes[chain[len(chain)-1]]
				if point := free.take(last, 1); point >= 0 {
					for i, point := range append(wanted, point) {
						owners[point] = chain[i]
					}
					return true
				}
				if point := owned.take(last, len(chain)); point >= 0 {
					chain, wanted = append(chain, owners[point]), append(wanted, point)
				} else {
					chain, wanted = chain[:len(chain)-1], wanted[:max(0, len(wanted)-1)]
				}
			}
			return false
		})
	}
	return owners, t.visits
}
