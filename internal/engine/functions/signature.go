package functions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// mismatch returns one of the DATATYPE_MISMATCH errors.
func mismatch(subclass, format string, args ...any) *fault.Error {
	return fault.AnalysisCondition("DATATYPE_MISMATCH."+subclass, "42K09").New(format, args...)
}

func unexpectedType(c *call, i int, wanted fmt.Stringer) *fault.Error {
	return mismatch("UNEXPECTED_INPUT_TYPE", "Argument %d of %s must be %s, but %s is %s.",
		i+1, c.Name, wanted, Text(c.Args[i]), c.Args[i].Type)
}

// param is what a function takes in one place: a *types.Type, a *class or a
// choice, perhaps inside optional or repeated.
type param = fmt.Stringer

// class is a set of types.
type class struct {
	name     string
	accepts  func(*types.Type) bool
	concrete *types.Type // what NULL, and often a string, becomes
}

func (c *class) String() string { return c.name }

func ofKind(kind types.Kind) func(*types.Type) bool {
	return func(t *types.Type) bool { return t.Kind == kind }
}

var (
	anyType      = &class{"of any type", func(*types.Type) bool { return true }, nil}
	numeric      = &class{"a number", (*types.Type).IsNumeric, types.Double}
	integral     = &class{"a whole number", (*types.Type).IsIntegral, types.Integer}
	anyDecimal   = &class{"a decimal", (*types.Type).IsDecimal, types.DecimalOf(38, 18)}
	anyTimestamp = &class{"a timestamp", (*types.Type).IsTimestamp, types.Timestamp}
	yearMonth    = &class{"a year-month interval", ofKind(types.YearMonthKind), types.YearMonthOf(types.Year, types.Month)}
	dayTime      = &class{"a day-time interval", ofKind(types.DayTimeKind), types.DayTimeOf(types.Day, types.Second)}
	anyArray     = &class{"an array", ofKind(types.ArrayKind), types.ArrayOf(types.Null, true)}
	anyMap       = &class{"a map", ofKind(types.MapKind), types.MapOf(types.Null, types.Null, true)}
	anyStruct    = &class{"a struct", ofKind(types.StructKind), types.StructOf()}
)

// choice takes an argument that is one of its members, or else casts it to the first that can take it.
type choice []param

func oneOf(members ...param) param { return choice(members) }

func (c choice) String() string {
	names := make([]string, len(c))
	for i, member := range c {
		names[i] = member.String()
	}
	return strings.Join(names, " or ")
}

type optionalParam struct {
	param
	fallback *expr.Expr
}

// optional marks a trailing parameter that may be left out.
func optional(p param) param { return optionalParam{param: p} }

// withDefault marks a trailing parameter that is filled in, and shown, when left out.
func withDefault(t *types.Type, value any) param { return optionalParam{t, expr.Literal(value, t)} }

type repeatedParam struct{ param }

// repeated marks a last parameter that takes any number of arguments, or none.
func repeated(p param) param { return repeatedParam{p} }

// args is a signature whose arguments are cast where Spark's implicit casts allow.
func args(params ...param) func(*call) {
	return signature(params, func(c *call, t *types.Type, p param) *types.Type { return implicitType(c.Settings.ANSI, t, p) })
}

// exact is a signature that casts nothing but an untyped NULL.
func exact(params ...param) func(*call) {
	return signature(params, func(_ *call, t *types.Type, p param) *types.Type {
		switch {
		case accepts(p, t):
			return t
		case t == types.Null:
			return concrete(p)
		}
		return nil
	})
}

func signature(params []param, target func(*call, *types.Type, param) *types.Type) func(*call) {
	return func(c *call) {
		for i, p := range spread(c, params) {
			t := target(c, c.Args[i].Type, p)
			if t == nil {
				panic(unexpectedType(c, i, p))
			}
			c.Args[i] = Coerce(c.Settings, c.Args[i], t)
		}
	}
}

// spread fills in c's defaults and returns the parameter of each argument.
// It declines a count of arguments that does not fit: Spark may have an overload.
func spread(c *call, params []param) []param {
	var each []param
	fits := true
	for i, p := range params {
		switch p := p.(type) {
		case repeatedParam:
			each = append(each, slices.Repeat([]param{p.param}, max(0, len(c.Args)-i))...)
		case optionalParam:
			if i == len(c.Args) && p.fallback != nil {
				c.Args = append(c.Args, p.fallback)
			}
			if i < len(c.Args) {
				each = append(each, p.param)
			}
		default:
			each, fits = append(each, p), fits && i < len(c.Args)
		}
	}
	if !fits || len(each) != len(c.Args) || slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Open != nil }) {
		panic(declineArity(c))
	}
	return each
}

func declineArity(c *call) *fault.Decline {
	return fault.Declined("the function %s with %d arguments", c.Name, len(c.Args))
}

// declineTypes declines a call for the types of its arguments.
func declineTypes(c *call) *fault.Decline {
	return fault.Declined("the function %s on %v", c.Name, typesOf(c.Args))
}

// all runs signatures and checks in turn.
func all(steps ...func(*call)) func(*call) {
	return func(c *call) {
		for _, step := range steps {
			step(c)
		}
	}
}

// constant declines a call whose i-th argument, if it has one, is not foldable.
func constant(i int) func(*call) {
	return func(c *call) {
		if i < len(c.Args) && !c.Args[i].Foldable() {
			panic(fault.Declined("the function %s when argument %d is not a constant", c.Name, i+1))
		}
	}
}

// foldedArg returns the value of an argument that Spark requires to be a constant.
func foldedArg(c *call, i int) any {
	requireFoldable(c, i, fmt.Sprint("argument ", i+1))
	return c.Args[i].Fold()
}

// requireKind raises the error for an argument of another kind, which an untyped NULL is too.
func requireKind(c *call, i int, p param) {
	if !accepts(p, c.Args[i].Type) {
		panic(unexpectedType(c, i, p))
	}
}

// orderable requires that every argument can be compared.
func orderable(c *call) {
	for _, arg := range c.Args {
		CheckOrderable(arg.Type, c.Name)
	}
}

// CheckOrderable raises Spark's error for comparing or sorting a type that has no order.
func CheckOrderable(t *types.Type, user string) {
	if !t.IsOrderable() {
		panic(mismatch("INVALID_ORDERING_TYPE", "Values of %s have no order, which %s needs.", t, user))
	}
}

// bindLambda resolves c's i-th argument, a lambda, over as many of the
// variables as it names, which must be at least required. Only the variables'
// Type and Nullable are read.
func bindLambda(c *call, i, required int, variables ...types.Field) *expr.Expr {
	open := c.Args[i].Open
	if open == nil || open.Arity < required || open.Arity > len(variables) {
		panic(fault.Declined("the function %s without the lambda that it takes", c.Name))
	}
	bound := make([]*expr.Expr, open.Arity)
	for j := range bound {
		bound[j] = &expr.Expr{Kind: expr.VariableKind, ID: expr.NewID(), Type: variables[j].Type, Nullable: variables[j].Nullable}
	}
	body := open.Body(bound)
	c.Args[i] = &expr.Expr{Kind: expr.LambdaKind, Type: body.Type, Nullable: body.Nullable, Args: append([]*expr.Expr{body}, bound...)}
	return c.Args[i]
}

func accepts(p param, t *types.Type) bool {
	switch p := p.(type) {
	case *class:
		return p.accepts(t)
	case choice:
		return slices.ContainsFunc(p, func(member param) bool { return accepts(member, t) })
	}
	return p.(*types.Type).Same(t)
}

func concrete(p param) *types.Type {
	switch p := p.(type) {
	case *class:
		return p.concrete
	case choice:
		return concrete(p[0])
	}
	return p.(*types.Type)
}

// implicitType returns the type to which Spark casts an argument of type from
// to suit a parameter, or nil.
func implicitType(ansi bool, from *types.Type, p param) *types.Type {
	if accepts(p, from) {
		return from
	}
	if members, ok := p.(choice); ok {
		for _, member := range members {
			if t := implicitType(ansi, from, member); t != nil {
				return t
			}
		}
		return nil
	}
	to, allowed := concrete(p), false
	switch {
	case from == types.Null:
		allowed = true
	case p == anyDecimal && from.IsNumeric():
		return types.DecimalFor(from)
	case p == integral:
	case from == types.String:
		allowed = to.IsNumeric() || to.IsDatetime() || to == types.Binary || ansi && to == types.Boolean
	case to == types.String:
		allowed = from.IsAtomic() || ansi && from == types.Calendar
	case from.Kind == types.ArrayKind && to.Kind == types.ArrayKind && p != anyArray:
		if elem := implicitType(ansi, from.Elem, to.Elem); elem != nil {
			return types.ArrayOf(elem, true)
		}
	default:
		allowed = from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
	}
	if !allowed {
		return nil
	}
	return to
}

func typesOf(args []*expr.Expr) []*types.Type {
	each := make([]*types.Type, len(args))
	for i, arg := range args {
		each[i] = arg.Type
	}
	return each
}
