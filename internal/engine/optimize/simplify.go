package optimize

import (
	"maps"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// simplifyPlan simplifies every expression. It also returns the columns that are constants.
func (o *optimizer) simplifyPlan(node *plan.Node) (*plan.Node, definitions) {
	constants, passed := definitions{}, definitions{}
	join, _ := node.Op.(plan.Join)
	inputs := make([]*plan.Node, len(node.Inputs))
	for i, input := range node.Inputs {
		var own definitions
		inputs[i], own = o.simplifyPlan(input)
		if maps.Copy(constants, own); i == 0 && !join.Kind.KeepsRight() || i == 1 && !join.Kind.KeepsLeft() {
			maps.Copy(passed, own)
		}
	}
	node = node.WithInputs(inputs...)
	if plan.Is[plan.Expand](node) {
		constants = nil
	}
	if plan.Is[plan.Filter](node) {
		node = node.WithExprs(withKnownValues(conjuncts(node.Exprs)))
	}
	node = node.WithExprs(plan.Map(node.Exprs, func(e *expr.Expr) *expr.Expr { return o.simplify(constants.inline(e), false) }))
	switch node.Op.(type) {
	case plan.Project:
		passed = definitionsOf(node.Defines, node.Exprs)
		maps.DeleteFunc(passed, func(_ expr.ID, value *expr.Expr) bool { return value.Kind != expr.LiteralKind })
	case plan.Filter:
		conditions := slices.DeleteFunc(conjuncts(node.Exprs), func(e *expr.Expr) bool { return e.IsLiteral(true) })
		if slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return e.Kind == expr.LiteralKind }) {
			return local(node.Columns, nil), nil
		}
		node = plan.Where(node.Input(), conditions...)
	case plan.Join:
		conditions := slices.DeleteFunc(conjuncts(node.Exprs), func(e *expr.Expr) bool { return e.IsLiteral(true) })
		node = node.WithExprs(plan.Map(conditions, o.asNullSafe))
	case plan.Sort, plan.Limit, plan.Repartition, plan.Window, plan.Generate:
	default:
		passed = nil
	}
	return node, passed
}

// asNullSafe turns a = b OR (a IS NULL AND b IS NULL) into a <=> b, which can be a join's key.
func (o *optimizer) asNullSafe(condition *expr.Expr) *expr.Expr {
	for i, equal := range condition.Args {
		if !condition.Is("or") || !equal.Is("=") || !condition.Args[1-i].Is("and") {
			continue
		}
		tests := condition.Args[1-i].Args
		tested := func(arg *expr.Expr) bool { return slices.ContainsFunc(tests, o.call("isnull", arg).Equal) }
		if tested(equal.Args[0]) && tested(equal.Args[1]) && !equal.Args[0].Equal(equal.Args[1]) {
			return o.call("<=>", equal.Args...)
		}
	}
	return condition
}

func isComparison(e *expr.Expr) bool {
	return slices.ContainsFunc([]string{"=", "<=>", "<", "<=", ">", ">="}, e.Is)
}

// withKnownValues puts, in a filter's comparisons, the constant that another of its conditions gives a column.
func withKnownValues(conditions []*expr.Expr) []*expr.Expr {
	known, givers := definitions{}, map[expr.ID]*expr.Expr{}
	for _, condition := range conditions {
		for i, arg := range condition.Args {
			if (condition.Is("=") || condition.Is("<=>")) && arg.Kind == expr.ColumnKind && condition.Args[1-i].Kind == expr.LiteralKind {
				known[arg.ID], givers[arg.ID] = condition.Args[1-i], condition
			}
		}
	}
	return plan.Map(conditions, func(condition *expr.Expr) *expr.Expr {
		return condition.Replace(func(e *expr.Expr) *expr.Expr {
			if !isComparison(e) {
				return nil
			}
			if slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return givers[arg.ID] != nil && givers[arg.ID].Equal(e) }) {
				return e
			}
			return known.inline(e)
		})
	})
}

// simplify folds constants, and drops the parts of an expression that cannot affect it.
func (o *optimizer) simplify(e *expr.Expr, conditional bool) *expr.Expr {
	conditional = conditional || e.Kind == expr.CallKind && e.Function.Conditional
	e = e.MapArgs(func(arg *expr.Expr) *expr.Expr { return o.simplify(arg, conditional) })
	if e.Kind != expr.CallKind {
		return e
	}
	if e.Function.Strict() && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.IsLiteral(nil) }) {
		return expr.Literal(nil, e.Type)
	}
	if e.Foldable() {
		var value any
		err := fault.Try(func() { value = o.compiler(nil).Compile(e)(nil) })
		if err == nil {
			return expr.Literal(value, e.Type)
		}
		if !conditional && o.foldError == nil {
			o.foldError = err
		}
		return e
	}
	if rule := rules[e.Function.Name]; rule != nil {
		return rule(o, e)
	}
	return e
}

func boolean(value bool) *expr.Expr { return expr.Literal(value, types.Boolean) }

var rules map[string]func(*optimizer, *expr.Expr) *expr.Expr

func init() {
	rules = map[string]func(*optimizer, *expr.Expr) *expr.Expr{
		"and": connective(false), "or": connective(true), "not": negation,
		"isnull": nullTest, "isnotnull": nullTest,
		"=": comparison, "<=>": comparison, "<": comparison, "<=": comparison, ">": comparison, ">=": comparison,
		"coalesce": firstValue, "when": settledBranches, "count": countOfValues, "+": regrouped, "*": regrouped, "cast": widenedOnce,
		functions.StructField: builtField, functions.ArrayItem: builtItem, functions.MapValue: builtEntry,
		"get": builtItem, functions.ArrayFields: builtFields,
	}
}

func connective(decisive bool) func(*optimizer, *expr.Expr) *expr.Expr {
	return func(_ *optimizer, e *expr.Expr) *expr.Expr {
		for i, arg := range e.Args {
			switch other := e.Args[1-i]; {
			case arg.IsLiteral(decisive):
				return arg
			case arg.IsLiteral(!decisive), arg.Equal(other) && arg.Deterministic():
				return other
			}
		}
		return e
	}
}

var opposites = map[string]string{"and": "or", "or": "and", "isnull": "isnotnull", "isnotnull": "isnull"}

func negation(o *optimizer, e *expr.Expr) *expr.Expr {
	switch inner := e.Args[0]; {
	case inner.Is("not"):
		return inner.Args[0]
	case inner.Is("isnull"), inner.Is("isnotnull"):
		return o.call(opposites[inner.Function.Name], inner.Args...)
	case inner.Is("and"), inner.Is("or"):
		return o.call(opposites[inner.Function.Name], negation(o, o.call("not", inner.Args[0])), negation(o, o.call("not", inner.Args[1])))
	}
	return e
}

func nullTest(_ *optimizer, e *expr.Expr) *expr.Expr {
	if e.Args[0].Nullable {
		return e
	}
	return boolean(e.Is("isnotnull"))
}

func comparison(o *optimizer, e *expr.Expr) *expr.Expr {
	for i, arg := range e.Args {
		switch other := e.Args[1-i]; {
		case e.Is("<=>") && arg.IsLiteral(nil):
			return nullTest(o, o.call("isnull", other))
		case !e.Is("=") && (!e.Is("<=>") || other.Nullable):
		case arg.IsLiteral(true):
			return other
		case arg.IsLiteral(false):
			return negation(o, o.call("not", other))
		}
	}
	left, right := e.Args[0], e.Args[1]
	if left.Nullable && !e.Is("<=>") || !left.Equal(right) || !left.Deterministic() {
		return e
	}
	return boolean(!e.Is("<") && !e.Is(">"))
}

// firstValue drops the arguments of a coalesce that cannot be its result.
func firstValue(_ *optimizer, e *expr.Expr) *expr.Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), func(arg *expr.Expr) bool { return arg.IsLiteral(nil) })
	if len(args) == 1 || !args[0].Nullable {
		return args[0]
	}
	return e
}

// settledBranches drops the branches of a CASE that constants rule out.
func settledBranches(_ *optimizer, e *expr.Expr) *expr.Expr {
	var args []*expr.Expr
	rest := e.Args
	for ; len(rest) > 1 && !rest[0].IsLiteral(true); rest = rest[2:] {
		if rest[0].Kind != expr.LiteralKind {
			args = append(args, rest[:2]...)
		}
	}
	otherwise := expr.Literal(nil, e.Type)
	if len(rest) > 0 {
		otherwise = rest[min(1, len(rest)-1)]
	}
	e = e.WithArgs(append(args, otherwise)...)
	if e.Deterministic() && !slices.ContainsFunc(functions.Outcomes(e), func(value *expr.Expr) bool { return !value.Equal(otherwise) }) || len(args) == 0 {
		return otherwise
	}
	return e
}

// countOfValues does not evaluate arguments that are never NULL.
func countOfValues(_ *optimizer, e *expr.Expr) *expr.Expr {
	if e.Distinct || e.Filter || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Nullable }) {
		return e
	}
	return e.WithArgs(expr.Literal(int64(1), types.Integer))
}

// regrouped brings together the constants of an integral sum or product, which moves where it overflows.
func regrouped(_ *optimizer, e *expr.Expr) *expr.Expr {
	nearby := slices.Concat(e.Args, e.Args[0].Args, e.Args[1].Args) // the operands are regrouped already
	if !e.Type.IsIntegral() || !slices.ContainsFunc(nearby, func(arg *expr.Expr) bool { return arg.Kind == expr.LiteralKind }) {
		return e
	}
	var terms func(term *expr.Expr) []*expr.Expr
	terms = func(term *expr.Expr) []*expr.Expr {
		if term.Function == e.Function && term.Settings == e.Settings && term.Option == e.Option {
			return append(terms(term.Args[0]), terms(term.Args[1])...)
		}
		return []*expr.Expr{term}
	}
	constants, others := plan.Split(terms(e), func(term *expr.Expr) bool { return term.Kind == expr.LiteralKind })
	if len(constants) == 0 || len(others) == 0 || !e.Deterministic() {
		return e
	}
	combine := func(some []*expr.Expr) *expr.Expr {
		total := some[0]
		for _, term := range some[1:] {
			total = e.WithArgs(total, term)
		}
		return total
	}
	var constant any
	if fault.Try(func() { constant = combine(constants).Fold() }) != nil {
		panic(fault.Declined("constants that overflow when Spark regroups them"))
	}
	if constant == int64(0) && e.Is("*") && !e.Nullable {
		return expr.Literal(constant, e.Type)
	}
	return e.WithArgs(combine(others), expr.Literal(constant, e.Type))
}

// widenedOnce skips the first of two widening casts, even one to float that would round.
func widenedOnce(_ *optimizer, e *expr.Expr) *expr.Expr {
	widens := func(cast *expr.Expr) bool {
		return cast.Is("cast") && cast.Type.IsNumeric() && cast.Args[0].Type.IsNumeric() && functions.CanUpCast(cast.Args[0].Type, cast.Type)
	}
	if widens(e) && widens(e.Args[0]) {
		return e.WithArgs(e.Args[0].Args[0])
	}
	return e
}

func builtField(_ *optimizer, e *expr.Expr) *expr.Expr {
	if built := e.Args[0]; built.Is(functions.NewStruct) {
		return built.Args[e.Option.(int)]
	}
	return e
}

// builtItem gives NULL for a constant index past the end of array(...), even in ANSI mode.
func builtItem(_ *optimizer, e *expr.Expr) *expr.Expr {
	built := e.Args[0]
	i, constant := e.Args[1].Value.(int64)
	switch {
	case !built.Is("array") || !constant || e.Args[1].Type != types.Integer:
		return e
	case i < 0 || i >= int64(len(built.Args)):
		return expr.Literal(nil, e.Type)
	}
	return built.Args[i]
}

// builtEntry looks a key up in map(...) without building it, so a NULL or repeated key is no error.
func builtEntry(o *optimizer, e *expr.Expr) *expr.Expr {
	built := e.Args[0]
	if !built.Is("map") || len(built.Args) == 0 {
		return e
	}
	if !e.Args[1].Deterministic() {
		panic(fault.Declined("a nondeterministic key into map()"))
	}
	branches := slices.Clone(built.Args)
	for i := 0; i < len(branches); i += 2 {
		branches[i] = o.call("=", e.Args[1], branches[i])
	}
	return o.call("when", branches...)
}

// builtFields takes a field from each element of an array that is written out.
func builtFields(o *optimizer, e *expr.Expr) *expr.Expr {
	if !e.Args[0].Is("array") {
		return e
	}
	fields := *e.Args[0].MapArgs(func(element *expr.Expr) *expr.Expr {
		return builtField(o, functions.Field(e.Settings, element, e.Option.(int)))
	})
	fields.Type = e.Type
	return &fields
}
