package plan

import (
	"sync/atomic"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Operator says what a node does. It is one of the types in this file.
type Operator interface{ operator() }

type op struct{}

func (op) operator() {}

// Local is Spark's LocalRelation: rows that the optimizer sees and evaluates early.
type Local struct {
	op
	Rows []types.Row
}

// Sliced is an RDD of rows, of whose size the planner knows nothing.
type Sliced struct {
	op
	Partitions [][]types.Row
}

// Range counts from Start, in Slices partitions.
type Range struct {
	op
	Start, Step, Count int64
	Slices             int
}

// Scan reads files. Defines are those of the source's columns that are needed.
type Scan struct {
	op
	Source Source
}

// Source is a listing of files.
type Source interface {
	// Size returns the bytes that Spark's planner assumes.
	Size() int64
	// FileName returns a further column that can be read: the URI of each row's file.
	FileName() *expr.Expr
	// Partitioned reports whether folders give some of the columns.
	Partitioned() bool
	// Columnar reports whether Spark may read the files in batches of columns.
	Columnar() bool
	// Read returns what reads each partition, and whether they and their order are
	// surely Spark's. The filters are those just above the scan; it need not apply them.
	Read(now time.Time, columns, filters []*expr.Expr) (partitions []func() []types.Row, exact bool)
}

// Cached is the result of a plan, which runs whole and is kept. Defines are the plan's columns.
type Cached struct {
	op
	Cache *Cache
}

// Cache is a persisted plan.
type Cache struct {
	Plan       *Node // optimized
	Settings   *conf.Settings
	Checkpoint bool         // it runs as any query does, and is not a cache to the planner
	Result     atomic.Value // the executor's, once it has run
}

// Project computes each of Defines by the same one of Exprs.
type Project struct {
	op
	// Late says that it runs in its input's partitions even over a LocalRelation, as the draw of a sample does.
	Late bool
}

// Filter keeps the rows for which all of Exprs are true.
type Filter struct{ op }

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. A cross join is an inner one.
const (
	Inner JoinKind = iota
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
)

// KeepsLeft reports whether a left row without a match comes out.
func (k JoinKind) KeepsLeft() bool { return k == LeftOuter || k == FullOuter || k == LeftAnti }

// KeepsRight reports whether a right row without a match comes out.
func (k JoinKind) KeepsRight() bool { return k == RightOuter || k == FullOuter }

// LeftOnly reports whether the output has only the left's columns.
func (k JoinKind) LeftOnly() bool { return k == LeftSemi || k == LeftAnti }

// Hint is a wish for how one side of a join is used.
type Hint uint8

// The hints.
const (
	NoHint Hint = iota
	Broadcast
	OtherHint // one that the executor does not follow, so that it loses track of the order
)

// Join pairs the rows of two inputs for which all of Exprs are true.
type Join struct {
	op
	Kind  JoinKind
	Hints [2]Hint
}

// Aggregate groups rows by the first Keys of Exprs, and computes the rest, which
// are calls of aggregate functions. Defines has a column for each.
type Aggregate struct {
	op
	Keys int
}

// Window adds a column for each of Exprs, which share partition and sort keys.
type Window struct {
	op
	// Racy says that Spark may run it as a top-N, which breaks ties by which task ends first.
	Racy bool
}

// Sort orders rows by Exprs: all of them, or each partition's.
type Sort struct {
	op
	Directions []expr.Direction
	Global     bool
}

// Unlimited is the Count of a Limit that only skips rows.
const Unlimited = 1 << 40

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	op
	Offset, Count int
}

// Tail keeps the last rows.
type Tail struct {
	op
	Count int
}

// Union chains its inputs, whose columns match Defines by position.
type Union struct{ op }

// Generate adds, to copies of each row, the rows that the generator Exprs[0] gives.
type Generate struct{ op }

// Expand makes several rows of each. Exprs holds, one after another, a list as long as Defines for each.
type Expand struct{ op }

// Repartition moves rows: by the hash of Exprs, by their ranges if there are
// Directions, or in turn if there are none.
type Repartition struct {
	op
	Count      int  // zero leaves it to Spark
	Shuffle    bool // false only merges partitions
	Directions []expr.Direction
}

// Show draws its input, which is limited to Rows plus one, as a table in one string.
type Show struct {
	op
	Names          []string
	Rows, Truncate int
	Vertical       bool
}
