package parse

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const maxGroupingSets = 1 << 12

// grouped reads GROUP BY and HAVING, and returns the select list over them.
func (p *parser) grouped(input *pb.Relation, items []*pb.Expression) *pb.Relation {
	if !p.sees("GROUP", "BY") && !p.sees("HAVING") {
		return projected(input, items)
	}
	if input == nil {
		input = projected(nil, nil)
	}
	g := &Grouped{Input: input, Select: items}
	if p.accept("GROUP", "BY") {
		p.groupBy(g)
	}
	if p.accept("HAVING") {
		g.Having = p.condition()
	}
	return p.own(g)
}

func (p *parser) groupBy(g *Grouped) {
	sets, plain := [][]int{nil}, true
	for more := true; more; more = p.accept(",") {
		factor := p.analytics(g, true)
		if factor != nil {
			plain = false
		} else if factor = [][]int{p.key(g)}; len(sets) == 1 {
			sets[0] = append(sets[0], factor[0]...)
			continue
		}
		checkSets(len(sets) * len(factor))
		var product [][]int
		for _, left := range sets {
			for _, right := range factor {
				p.count(len(left) + len(right))
				product = append(product, slices.Concat(left, right))
			}
		}
		sets = product
	}
	switch {
	case !plain:
		g.Sets = sets
	case p.accept("WITH", "ROLLUP"):
		g.Sets = rollup(slices.Collect(slices.Chunk(sets[0], 1)))
	case p.accept("WITH", "CUBE"):
		g.Sets = cube(slices.Collect(slices.Chunk(sets[0], 1)))
	case p.sees("GROUPING", "SETS"):
		g.Listed = len(g.Keys)
		g.Sets = p.analytics(g, false)
	}
}

func checkSets(n int) {
	if n > maxGroupingSets {
		panic(fault.Declined("more than %d grouping sets", maxGroupingSets))
	}
}

// key reads a grouping key, and returns the set of it alone.
func (p *parser) key(g *Grouped) []int {
	g.Keys = append(g.Keys, p.expression())
	return []int{len(g.Keys) - 1}
}

// analytics reads ROLLUP, CUBE or GROUPING SETS, if one comes next, and returns its sets.
func (p *parser) analytics(g *Grouped, nesting bool) [][]int {
	member := func() []int {
		keys := p.groupingSet(g)
		if keys == nil {
			panic(fault.Declined("an empty set in ROLLUP or CUBE"))
		}
		return keys
	}
	switch {
	case p.sees("ROLLUP", "("), p.sees("CUBE", "("):
		return choose(p.take().key == "CUBE", cube, rollup)(enclosed(p, member))
	case p.accept("GROUPING", "SETS"):
		count := 0
		return slices.Concat(enclosed(p, func() [][]int {
			var sets [][]int
			if nesting {
				sets = p.analytics(g, true)
			}
			if sets == nil {
				sets = [][]int{p.groupingSet(g)}
			}
			count += len(sets)
			checkSets(count)
			return sets
		})...)
	}
	return nil
}

func (p *parser) groupingSet(g *Grouped) []int {
	switch closer := p.peek(0).partner; {
	case p.accept("(", ")"):
		return nil
	case p.sees("(") && closer > 0 && (p.tokens[closer+1].key == "," || p.tokens[closer+1].key == ")"):
		return slices.Concat(enclosed(p, func() []int { return p.key(g) })...)
	}
	return p.key(g)
}

// rollup returns each leading run of the members, longest first.
func rollup(members [][]int) (sets [][]int) {
	checkSets(len(members) * len(members))
	for n := len(members); n >= 0; n-- {
		sets = append(sets, slices.Concat(members[:n]...))
	}
	return sets
}

// cube returns each choice of the members, those with the first before those without.
func cube(members [][]int) [][]int {
	sets := [][]int{nil}
	for _, member := range slices.Backward(members) {
		checkSets(2 * len(sets))
		var with [][]int
		for _, rest := range sets {
			with = append(with, slices.Concat(member, rest))
		}
		sets = append(with, sets...)
	}
	return sets
}
