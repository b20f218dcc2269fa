package expr

import "github.com/sparkproof/sparkproof/internal/engine/types"

// Function declares a SQL function. The usual choices are the zero values.
// Exactly one of Eval, Compile, Rewrite, Aggregate and Window says what it does.
type Function struct {
	Name string
	// Aliases are other names for the same function. A generated column name
	// uses the one that was called.
	Aliases []string
	// Internal functions have no name in SQL.
	Internal bool

	// Args checks the call's arguments and replaces them with what the function
	// takes: cast, with defaults filled in and lambdas bound.
	Args func(call *Expr)
	// Result gives the result's type.
	Result func(call *Expr) *types.Type
	// Null says whether the result is nullable. By default it is if any argument is.
	Null func(call *Expr) bool
	// Display gives the call in a generated column name. By default it is name(arguments).
	Display func(call *Expr) string

	// Eval computes a value from arguments that are not NULL. They are evaluated
	// from the left, and the first NULL is the result. It must not keep args.
	Eval func(call *Expr, args []any) any
	// Compile is for a function that sees NULLs, chooses what to evaluate, or
	// prepares something. It is called for each partition.
	Compile func(call *Expr, c *Compiler) Evaluator
	// Rewrite defines the function by others, which also give its type and
	// nullability. If Eval or Compile is set too, it may return nil to use them.
	Rewrite func(call *Expr) *Expr
	// Aggregate makes it an aggregate function.
	Aggregate *Aggregate
	// Window makes it a function that needs OVER. It gives the current row's value.
	Window func(call *Expr, at *Position) any

	// Generator says that the function gives rows: Result is the struct of their
	// columns, and the value is a []any of them.
	Generator Generator
	// NullIntolerant says of Compile what always holds of Eval: a NULL argument makes the result NULL.
	NullIntolerant bool
	// Conditional functions keep an error in a constant argument until they evaluate it.
	Conditional bool
	// Positional functions depend on a row's partition and place in it, or on chance.
	Positional bool
	// Unfoldable functions are not evaluated early even over constants, as raise_error is not.
	Unfoldable bool
}

// Generator says whether and how a function gives rows.
type Generator uint8

// The kinds of generator.
const (
	NoRows    Generator = iota
	Rows                // an input row for which it gives none is dropped
	OuterRows           // such a row is kept, with NULLs
)

// Strict reports whether a NULL argument makes the result NULL.
func (f *Function) Strict() bool { return (f.Eval != nil || f.NullIntolerant) && f.Generator == NoRows }

func (f *Function) foldable() bool {
	return !f.Positional && !f.Unfoldable && f.Aggregate == nil && f.Window == nil && f.Generator == NoRows
}

// Aggregate is the part of a declaration that folds rows. The executor
// follows Spark: it adds each partition's rows to an accumulator of their own,
// then merges those into a new one, in order. A window only adds.
type Aggregate struct {
	New func(call *Expr) Accumulator
	// Buffer says which of Spark's operators runs the call, which decides the
	// order of groups. By default it is FixedBuffer.
	Buffer func(call *Expr) Buffer
	// Steady reports whether these rows of arguments give one result (or one
	// error) in any order and any split into partitions. It is asked only when
	// Spark's order is not known, and false is a decline. Nil means always.
	Steady func(call *Expr, rows []types.Row) bool
}

// Accumulator is the state of an aggregate function over one group.
type Accumulator interface {
	// Add takes one row's arguments, NULLs included. It may keep args.
	Add(args types.Row)
	// Merge takes over another accumulator of the same call.
	Merge(other Accumulator)
	// Result may be asked between Adds, and must not change the state.
	Result() any
}

// Holder is an [Accumulator] whose result says little of how big its state is,
// or cannot be asked before the last Merge.
type Holder interface {
	// Held returns values as big as the state.
	Held() []any
}

// Buffer is the kind of state that Spark keeps for an aggregate function.
type Buffer uint8

// The kinds of buffer.
const (
	FixedBuffer    Buffer = iota // numbers only: HashAggregate
	VariableBuffer               // holds a string or a nested value: SortAggregate
	ObjectBuffer                 // a JVM object, as for collect_list: ObjectHashAggregate
)

// Position is a row's place in its window.
type Position struct {
	Rows                 []types.Row // the call's arguments for each row of the partition, sorted
	Index                int         // of the current row
	PeerStart, PeerEnd   int         // the rows that tie with it
	PeerGroup            int         // how many groups of ties come before
	FrameStart, FrameEnd int         // its frame
}
