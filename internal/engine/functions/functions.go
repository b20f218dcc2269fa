// Package functions declares Spark's built-in functions, operators and casts,
// and binds calls to them: it coerces the arguments and fixes the result's
// type, nullability and generated name.
//
// A function is one [expr.Function] in its family's file, plus its cases under
// ../testdata/cases.
package functions

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

type (
	function = expr.Function
	call     = expr.Expr
)

var registry = map[string]*function{}

// declare adds a family's functions; each family calls it from its init.
func declare(family []function) {
	for i := range family {
		f := &family[i]
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if registry[name] != nil {
				panic("the function " + name + " is declared twice")
			}
			registry[name] = f
		}
	}
}

// Lookup returns the function that a plan calls by this name, or nil.
func Lookup(name string) *expr.Function {
	if f := registry[strings.ToLower(name)]; f != nil && !f.Internal {
		return f
	}
	return nil
}

// Names returns every name that a plan can call, sorted.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry)), func(name string) bool { return registry[name].Internal })
}

// Call binds a call of the named function, which may be an internal one.
func Call(settings *conf.Settings, name string, args ...*expr.Expr) *expr.Expr {
	return Bind(&call{Name: name, Settings: settings, Args: args})
}

// Bind completes a call of which Name, Settings and Args are set, and perhaps
// Distinct and Option.
func Bind(c *expr.Expr) *expr.Expr {
	c.Kind, c.Name, c.Args = expr.CallKind, strings.ToLower(c.Name), slices.Clone(c.Args)
	f := registry[c.Name]
	if f == nil {
		panic(fault.Declined("the function %s", c.Name))
	}
	if c.Distinct && f.Aggregate == nil {
		panic(fault.Declined("DISTINCT in a call of %s", c.Name))
	}
	c.Function = f
	c.Text = func() string { return display(c) }
	f.Args(c)
	if slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Open != nil }) {
		panic(fault.Declined("a lambda where %s takes none", c.Name))
	}
	if f.Rewrite != nil {
		if rewritten := f.Rewrite(c); rewritten != nil {
			return rewritten.Shown(c.Text)
		}
	}
	c.Type = f.Result(c)
	c.Nullable = Nullable(c)
	return c
}

// Nullable works out a call's nullability from that of its arguments.
func Nullable(c *expr.Expr) bool {
	if c.Function.Null != nil {
		return c.Function.Null(c)
	}
	return anyNullable(c.Args)
}

// sibling binds another function under c's settings, for a Rewrite.
func sibling(c *call, name string, args ...*expr.Expr) *expr.Expr {
	return Call(c.Settings, name, args...)
}

// Results.

func is(t *types.Type) func(*call) *types.Type { return func(*call) *types.Type { return t } }

func likeArg(i int) func(*call) *types.Type {
	return func(c *call) *types.Type { return c.Args[i].Type }
}

// likeArgs is the type of arguments that differ in null flags at most.
func likeArgs(c *call) *types.Type { return merged(c.Args) }

// Nullability.

func always(*call) bool { return true }

func never(*call) bool { return false }

// unlessANSI is for a function that gives NULL where ANSI mode raises an error.
func unlessANSI(c *call) bool { return !c.Settings.ANSI || anyNullable(c.Args) }

func nullLikeArg(i int) func(*call) bool { return func(c *call) bool { return c.Args[i].Nullable } }

func allNullable(c *call) bool {
	return !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return !arg.Nullable })
}

func anyNullable(args []*expr.Expr) bool {
	return slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Nullable })
}

// Evaluation. R is the Go type of a value (see [types.Row]), or any if it may be NULL.

func unary[A, R any](f func(A) R) func(*call, []any) any {
	return func(_ *call, args []any) any { return f(args[0].(A)) }
}

func binary[A, B, R any](f func(A, B) R) func(*call, []any) any {
	return func(_ *call, args []any) any { return f(args[0].(A), args[1].(B)) }
}

func ternary[A, B, C, R any](f func(A, B, C) R) func(*call, []any) any {
	return func(_ *call, args []any) any { return f(args[0].(A), args[1].(B), args[2].(C)) }
}

// eager is a Compile for a function that takes all its arguments, NULLs too. f may keep args.
func eager(f func(c *call, args []any) any) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		args := compiler.Row(c.Args)
		return func(row types.Row) any { return f(c, args(row)) }
	}
}

// inOrder is a Compile that acts as Eval does, for a function whose NULLs Spark's optimizer knows nothing of.
func inOrder(f func(c *call, args []any) any) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		return compiler.Strict(c, func(v []any) any { return f(c, v) })
	}
}

// untilNull is like [inOrder], but over constants it evaluates every argument.
func untilNull(f func(c *call, args []any) any) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		if !c.Foldable() {
			return inOrder(f)(c, compiler)
		}
		return eager(func(c *call, v []any) any {
			if slices.ContainsFunc(v, isNull) {
				return nil
			}
			return f(c, v)
		})(c, compiler)
	}
}

// orNull returns the value if ok, and otherwise NULL.
func orNull[T any](value T, ok bool) any {
	if !ok {
		return nil
	}
	return value
}

// failOrNull raises the error in ANSI mode, and otherwise returns NULL.
func failOrNull(c *call, err *fault.Error) any {
	if c.Settings.ANSI {
		panic(err)
	}
	return nil
}

// MaxLength is the most elements or bytes that a function builds into one value.
const MaxLength = 1 << 24

// checkLength declines before a function builds a value longer than [MaxLength].
func checkLength(length int64) {
	if length > MaxLength {
		panic(fault.Declined("a value of more than %d elements or bytes", MaxLength))
	}
}
