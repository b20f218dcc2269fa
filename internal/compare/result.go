package compare

import "github.com/sparkproof/sparkproof/internal/engine/types"

// Result is every difference between two tables.
type Result struct {
	Schema []SchemaDifference

	// Compared describes the values of the rows below: what both sides have,
	// less what is ignored. Key holds the places in it of the key's columns.
	Compared *types.Type
	Key      []int

	Missing []Row    // expected, and not there
	Extra   []Row    // there, and not expected
	Changed []Change // only with a key
	// Lone tells the missing row from the extra one, if there is one of each and no key.
	Lone []Leaf
	// Misplaced is set if only the order is wrong. It holds the expected and the
	// actual row at the first place where they differ.
	Misplaced *[2]Row
}

// Row is a row, and its place in its table, from zero.
type Row struct {
	Index  int
	Values types.Row
}

// Change is two rows that have one key and differ.
type Change struct {
	Expected, Actual Row
	Leaves           []Leaf
}

// Leaf is a smallest part of a row that differs.
type Leaf struct {
	Column           int    // its place in [Result.Compared]
	Path             string // such as items[2].price
	Type             *types.Type
	Expected, Actual any // either may be [Absent]
}

// Absent stands for an element or an entry that one side does not have.
type Absent struct{}

// RowsEqual is the verdict on the rows alone.
func (r *Result) RowsEqual() bool {
	return len(r.Missing)+len(r.Extra)+len(r.Changed) == 0 && r.Misplaced == nil
}

// Equal reports whether neither the schemas nor the rows differ.
func (r *Result) Equal() bool { return len(r.Schema) == 0 && r.RowsEqual() }

// ChangesByColumn returns, for each column of Compared, how many changed rows differ in it.
func (r *Result) ChangesByColumn() []int {
	counts := make([]int, len(r.Compared.Fields))
	for _, change := range r.Changed {
		for i, leaf := range change.Leaves {
			if i == 0 || change.Leaves[i-1].Column != leaf.Column {
				counts[leaf.Column]++
			}
		}
	}
	return counts
}
