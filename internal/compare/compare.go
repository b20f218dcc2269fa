// Package compare tells how two tables in memory differ in meaning.
//
// Rows are a multiset and values are exact, unless [Options] say otherwise. NULL
// equals NULL, NaN equals only NaN, and the order of a map's entries never
// matters. The schema is a verdict of its own: rows are compared on the columns,
// and the fields at any depth, that both sides have under one name.
package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Table is rows, and the struct type that describes them.
type Table struct {
	Schema *types.Type
	Rows   []types.Row
}

// Options say what counts as a difference. A path is a column's name, or names
// joined by dots that lead into its structs, through any arrays and maps.
type Options struct {
	// Ordered makes the order of rows count.
	Ordered bool
	// Key names the columns that identify a row, so that a row can be changed,
	// not only missing or extra. Keys are exact, and may repeat or be NULL.
	Key []string
	// Ignore holds the paths that are left out of both verdicts.
	Ignore []string
	// Tolerance holds for all values, but for those under a path in Tolerances.
	Tolerance  Tolerance
	Tolerances map[string]Tolerance
	// Nullability and Metadata count in the schema's verdict if they are set.
	Nullability, Metadata bool
	// SignedZeros tells 0.0 from -0.0 where there is no tolerance.
	SignedZeros bool
}

// Tolerance is how far an actual value may be from the expected one. A number
// may be off by Absolute plus Relative times the expected number's size, and a
// timestamp by Time. NaN and the infinities are near only to themselves.
type Tolerance struct {
	Absolute, Relative float64
	Time               time.Duration
}

// Tables compares two tables. An error means that the options do not fit them.
func Tables(expected, actual Table, options Options) (*Result, error) {
	if err := options.check(expected.Schema, actual.Schema); err != nil {
		return nil, err
	}
	root := options.shapeOf(expected.Schema, actual.Schema, "", options.Tolerance)
	key, err := root.columns(options.Key)
	if err != nil {
		return nil, err
	}
	c := comparison{root: root, key: key}
	for side, table := range [2]Table{expected, actual} {
		c.rows[side] = make([]types.Row, len(table.Rows))
		for i, row := range table.Rows {
			c.rows[side][i] = root.normal(row, side).([]any)
		}
	}
	c.result = &Result{Schema: Schemas(expected.Schema, actual.Schema, options), Compared: root.common, Key: key}
	if misplaced := c.firstMisplaced(); misplaced >= 0 {
		c.pairRows()
		if options.Ordered && c.result.RowsEqual() {
			c.result.Misplaced = &[2]Row{c.row(left, misplaced), c.row(right, misplaced)}
		}
	}
	return c.result, nil
}

// The sides of a comparison.
const (
	left  = iota // expected
	right        // actual
)

// sides holds the places of some rows of each side.
type sides [2][]int

type comparison struct {
	root   *shape
	key    []int
	rows   [2][]types.Row // in normal form
	result *Result
}

func (c *comparison) row(side, index int) Row { return Row{Index: index, Values: c.rows[side][index]} }

// firstMisplaced returns the first place at which the sides differ, or -1.
func (c *comparison) firstMisplaced() int {
	shorter := min(len(c.rows[left]), len(c.rows[right]))
	for i := range shorter {
		if !c.root.equal(c.rows[left][i], c.rows[right][i]) {
			return i
		}
	}
	if len(c.rows[left]) != len(c.rows[right]) {
		return shorter
	}
	return -1
}

// group splits rows by a key, in the order of the keys' first rows.
func (c *comparison) group(rows sides, key func(types.Row) string) (groups []sides) {
	places := map[string]int{}
	for side := range rows {
		for _, i := range rows[side] {
			k := key(c.rows[side][i])
			place, seen := places[k]
			if !seen {
				place, places[k], groups = len(groups), len(groups), append(groups, sides{})
			}
			groups[place][side] = append(groups[place][side], i)
		}
	}
	return groups
}

func (c *comparison) pairRows() {
	var unmatched sides
	all := sides{indexes(len(c.rows[left])), indexes(len(c.rows[right]))}
	for _, alike := range c.group(all, c.root.exactPart) {
		for side, rest := range c.match(alike) {
			unmatched[side] = append(unmatched[side], rest...)
		}
	}
	r := c.result
	if len(c.key) > 0 {
		groups := c.group(unmatched, func(row types.Row) string { return types.ExactKey(pick(row, c.key)...) })
		unmatched = sides{}
		for _, sameKey := range groups {
			for side, rest := range c.pairChanged(sameKey) {
				unmatched[side] = append(unmatched[side], rest...)
			}
		}
		slices.SortFunc(r.Changed, func(a, b Change) int { return cmp.Compare(a.Expected.Index, b.Expected.Index) })
	}
	for side, rows := range [2]*[]Row{&r.Missing, &r.Extra} {
		slices.Sort(unmatched[side])
		for _, i := range unmatched[side] {
			*rows = append(*rows, c.row(side, i))
		}
	}
	if len(c.key) == 0 && len(r.Missing) == 1 && len(r.Extra) == 1 {
		r.Lone = c.root.leaves(r.Missing[0].Values, r.Extra[0].Values)
	}
}

// pairChanged pairs rows that have one key and no equal, and returns those left over.
func (c *comparison) pairChanged(rows sides) sides {
	// Any pairing gives the same counts of rows, so the most alike is looked for only among the next few.
	const candidates = 16
	for len(rows[left]) > 0 && len(rows[right]) > 0 {
		change, best := Change{Expected: c.row(left, rows[left][0])}, 0
		for place, i := range rows[right][:min(len(rows[right]), candidates)] {
			if leaves := c.root.leaves(change.Expected.Values, c.rows[right][i]); place == 0 || len(leaves) < len(change.Leaves) {
				change.Actual, change.Leaves, best = c.row(right, i), leaves, place
			}
		}
		c.result.Changed = append(c.result.Changed, change)
		rows[right][best] = rows[right][0]
		rows = sides{rows[left][1:], rows[right][1:]}
	}
	return rows
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}
