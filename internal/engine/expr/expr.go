// Package expr holds resolved expressions: their tree, the declaration of a
// function, and their compilation to closures.
package expr

import (
	"slices"
	"sync/atomic"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// ID identifies a column or a lambda's variable, whatever it is named.
type ID int64

var lastID atomic.Int64

// NewID returns an id that nothing else has.
func NewID() ID { return ID(lastID.Add(1)) }

// Kind tells the nodes of an expression apart.
type Kind uint8

// The kinds of node.
const (
	LiteralKind  Kind = iota
	ColumnKind        // a column of the input
	VariableKind      // a lambda's variable
	CallKind          // Function over Args
	LambdaKind        // Args are the body and then the variables
	WindowKind        // Args are the call, the partition keys and the sort keys; Option is a Window
)

// Expr is a node of a resolved expression: its type and nullability are
// Spark's, and every cast in it is explicit. It is immutable once bound.
type Expr struct {
	Kind     Kind
	Type     *types.Type
	Nullable bool

	Value any // of a literal
	ID    ID  // of a column or variable

	// Name is what a column is called, or the name by which a function was
	// called. Only a column, an alias and a struct's field are Named: they give
	// their name and Metadata to an output column or to a field of struct().
	Name     string
	Named    bool
	Metadata string

	Function *Function
	Args     []*Expr
	Distinct bool           // an aggregate over distinct arguments
	Filter   bool           // an aggregate whose last argument is its FILTER condition
	Option   any            // what else the function needs; it must be comparable
	Settings *conf.Settings // those in force when the call was bound

	// Text gives the expression as Spark shows it in a generated column name.
	Text func() string
	// Open stands in for a lambda until its function knows the variables' types.
	Open *OpenLambda
}

// OpenLambda is a lambda whose body is not yet resolved.
type OpenLambda struct {
	Arity int
	Body  func(variables []*Expr) *Expr
}

// Literal returns a constant.
func Literal(value any, t *types.Type) *Expr {
	return &Expr{Kind: LiteralKind, Type: t, Nullable: value == nil, Value: value}
}

// Shown returns a copy of e that generated names show as text.
func (e *Expr) Shown(text func() string) *Expr {
	shown := *e
	shown.Text, shown.Named, shown.Metadata = text, false, ""
	return &shown
}

// Is reports whether e calls the function that is declared with this name.
func (e *Expr) Is(function string) bool { return e.Kind == CallKind && e.Function.Name == function }

// IsLiteral reports whether e is this constant: nil, true or false.
func (e *Expr) IsLiteral(value any) bool { return e.Kind == LiteralKind && e.Value == value }

// IsAggregate reports whether e calls an aggregate function.
func (e *Expr) IsAggregate() bool { return e.Kind == CallKind && e.Function.Aggregate != nil }

// IsGenerator reports whether e calls a function that gives rows.
func (e *Expr) IsGenerator() bool { return e.Kind == CallKind && e.Function.Generator != NoRows }

// Any reports whether e or any node under it passes the test.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// Columns calls visit with each column that e reads.
func (e *Expr) Columns(visit func(*Expr)) {
	if e.Kind == ColumnKind {
		visit(e)
	}
	for _, arg := range e.Args {
		arg.Columns(visit)
	}
}

// Deterministic reports whether e gives equal values for equal rows.
func (e *Expr) Deterministic() bool {
	return !e.Any(func(node *Expr) bool { return node.Kind == CallKind && node.Function.Positional })
}

// Foldable reports whether Spark can evaluate e without a row.
func (e *Expr) Foldable() bool {
	return !e.Any(func(node *Expr) bool {
		return node.Kind != LiteralKind && (node.Kind != CallKind || !node.Function.foldable())
	})
}

// MapArgs returns e with each argument replaced; e itself, if none changes.
func (e *Expr) MapArgs(replace func(*Expr) *Expr) *Expr {
	changed := e
	for i, arg := range e.Args {
		if replacement := replace(arg); replacement != arg {
			if changed == e {
				changed = e.WithArgs(slices.Clone(e.Args)...)
			}
			changed.Args[i] = replacement
		}
	}
	return changed
}

// WithArgs returns a copy of e over other arguments of the same types.
func (e *Expr) WithArgs(args ...*Expr) *Expr {
	changed := *e
	changed.Args = args
	return &changed
}

// Unfiltered returns an aggregate without its FILTER, which is how its function expects it.
func (e *Expr) Unfiltered() *Expr {
	if !e.Filter {
		return e
	}
	call := e.WithArgs(e.Args[:len(e.Args)-1]...)
	call.Filter = false
	return call
}

// Replace returns e with each outermost node replaced for which replace gives one.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if replacement := replace(e); replacement != nil {
		return replacement
	}
	return e.MapArgs(func(arg *Expr) *Expr { return arg.Replace(replace) })
}

// Equal reports whether two expressions compute the same thing in the same way.
func (e *Expr) Equal(other *Expr) bool {
	switch {
	case e == other:
		return true
	case e.Kind != other.Kind:
		return false
	case e.Kind == ColumnKind, e.Kind == VariableKind:
		return e.ID == other.ID
	case e.Kind == LiteralKind:
		return e.Type.Same(other.Type) && types.Identical(e.Value, other.Value)
	case e.Kind == LambdaKind:
		return e.equalLambda(other)
	}
	return e.Function == other.Function && e.Option == other.Option && e.Distinct == other.Distinct &&
		e.Filter == other.Filter && e.Settings == other.Settings && e.Type.Same(other.Type) &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

func (e *Expr) equalLambda(other *Expr) bool {
	return len(e.Args) == len(other.Args) && e.Args[0].Equal(other.Args[0].Replace(func(node *Expr) *Expr {
		if i := slices.IndexFunc(other.Args[1:], node.Equal); i >= 0 {
			return e.Args[1+i]
		}
		return nil
	}))
}
