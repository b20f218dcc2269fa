// Package udf holds users' Python functions as the engine sees them: calls
// that it plans as Spark does, and tasks that it gives to a [Runner].
package udf

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Kind is PySpark's number for a way of calling a function.
type Kind int32

// The kinds that the engine runs.
const (
	Pickled         Kind = 100 // udf(useArrow=False)
	ArrowOptimized  Kind = 101 // udf()
	Pandas          Kind = 200
	PandasIterator  Kind = 204
	Arrow           Kind = 250
	ArrowIterator   Kind = 251
	PandasAggregate Kind = 202
	ArrowAggregate  Kind = 252
	ApplyInPandas   Kind = 201
	ApplyInArrow    Kind = 209
	MapInPandas     Kind = 205
	MapInArrow      Kind = 207
)

// RowByRow reports whether a function sees one row at a time, and so cannot tell how rows are batched.
func (k Kind) RowByRow() bool { return k == Pickled || k == ArrowOptimized }

// Iterates reports whether a scalar function is called once for all of a partition's batches.
func (k Kind) Iterates() bool { return k == PandasIterator || k == ArrowIterator }

// Scalar reports whether a function gives a value for each row.
func (k Kind) Scalar() bool { return k.RowByRow() || k.Iterates() || k == Pandas || k == Arrow }

// Aggregates reports whether a function gives a value for each group.
func (k Kind) Aggregates() bool { return k == PandasAggregate || k == ArrowAggregate }

// Applies reports whether a function gives rows for each group.
func (k Kind) Applies() bool { return k == ApplyInPandas || k == ApplyInArrow }

// Maps reports whether a function gives rows for each partition.
func (k Kind) Maps() bool { return k == MapInPandas || k == MapInArrow }

// Code is a pickled function.
type Code struct {
	Kind    Kind
	Pickle  string
	Version string // of the Python that pickled it
}

// Task is one partition's work for a Python worker. All its calls are of one kind.
type Task struct {
	Partition int
	Calls     []Call
	Input     *types.Type   // a struct
	Groups    [][]types.Row // one, unless the kind takes groups
	Keys      int           // how many of Input's first fields are only a group's key
	Output    *types.Type   // a struct: a field for each call, or the columns that the one call gives
	Zone      string
}

// Call is a chain of functions, each of which takes the result of the one before.
type Call struct {
	Chain []Code
	Args  []int // the first function's, as fields of the task's input
}

// Kind returns the kind of the task's functions.
func (t *Task) Kind() Kind { return t.Calls[0].Chain[0].Kind }

// Runner runs tasks.
type Runner interface {
	// Run returns a task's rows. Its error is a [*fault.Error], a [*fault.Decline] or the context's.
	Run(ctx context.Context, task *Task) ([]types.Row, error)
}

type runnerKey struct{}

// WithRunner returns the context of a request whose Python functions go to runner.
func WithRunner(ctx context.Context, runner Runner) context.Context {
	return context.WithValue(ctx, runnerKey{}, runner)
}

// Run gives a task to the request's runner.
func Run(ctx context.Context, task *Task) ([]types.Row, error) {
	if runner, ok := ctx.Value(runnerKey{}).(Runner); ok {
		return runner.Run(ctx, task)
	}
	return nil, fault.Declined("a Python function whose result the analysis needs")
}

func misplaced() *fault.Decline { return fault.Declined("a Python function in this place") }

// Calls have no evaluator: the optimizer moves them into steps of their own.
var (
	scalar = expr.Function{
		Name: "python function", Unfoldable: true,
		Null:    func(*expr.Expr) bool { return true },
		Compile: func(*expr.Expr, *expr.Compiler) expr.Evaluator { panic(misplaced()) },
	}
	nondeterministic = expr.Function{Name: scalar.Name, Unfoldable: true, Null: scalar.Null, Compile: scalar.Compile, Positional: true}
	aggregate        = expr.Function{
		Name: scalar.Name, Unfoldable: true, Null: scalar.Null,
		Aggregate: &expr.Aggregate{New: func(*expr.Expr) expr.Accumulator { panic(misplaced()) }},
	}
)

// Bind returns a call of a function.
func Bind(name string, code Code, result *types.Type, deterministic bool, args []*expr.Expr) *expr.Expr {
	function := &scalar
	switch {
	case !deterministic && !code.Kind.Scalar():
		panic(fault.Declined("a nondeterministic Python function of groups"))
	case !deterministic:
		function = &nondeterministic
	case code.Kind.Aggregates():
		function = &aggregate
	}
	return &expr.Expr{Kind: expr.CallKind, Function: function, Name: name, Option: code, Args: args, Type: result, Nullable: true}
}

// KindOf returns the kind of function that e calls, or zero if that is not a Python one.
func KindOf(e *expr.Expr) Kind {
	code, _ := e.Option.(Code)
	return code.Kind
}

// Is reports whether e calls a Python function.
func Is(e *expr.Expr) bool { return KindOf(e) != 0 }

// In reports whether any of the expressions has a call of a Python function.
func In(exprs ...*expr.Expr) bool {
	return slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Any(Is) })
}

// Unchain returns the functions of a call, innermost first, and the arguments of that one.
// A function whose only argument is a call of the same kind gets its result as Python gave it.
func Unchain(call *expr.Expr) (chain []Code, args []*expr.Expr) {
	if args = call.Args; len(args) == 1 && KindOf(args[0]) == KindOf(call) {
		chain, args = Unchain(args[0])
	}
	return append(chain, call.Option.(Code)), args
}

// builtinNames is the answer to SHOW SYSTEM FUNCTIONS.
//
//go:embed builtins.txt
var builtinNames string

var builtins = sync.OnceValue(func() []string { return strings.Fields(builtinNames) })

// Builtin reports whether Spark has a function of this name, which a registered one does not hide.
func Builtin(name string) bool { return slices.Contains(builtins(), strings.ToLower(name)) }
