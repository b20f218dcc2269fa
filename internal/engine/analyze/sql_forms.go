package analyze

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// form resolves one of the parser's forms of expression, and returns nil for any other call.
func (s *scope) form(f *pb.Expression_UnresolvedFunction) *expr.Expr {
	name, messages := f.GetFunctionName(), f.GetArguments()
	if len(messages) == 0 {
		return nil
	}
	switch name {
	case parse.Negation:
		value := s.value(messages[0])
		return s.call("negative", value).Shown(around("(- ", value, ")"))
	case parse.Row:
		return s.row(messages)
	case parse.IsUnknown, parse.IsKnown:
		value := s.value(messages[0])
		if value.Type != types.Boolean {
			panic(fault.Declined("%s on %s", name, value.Type.Name()))
		}
		return s.call(map[string]string{parse.IsUnknown: "isnull", parse.IsKnown: "isnotnull"}[name], value)
	case parse.LikeAny, parse.LikeAll, parse.NotLikeAny, parse.NotLikeAll:
		return s.likeSeveral(name, s.values(messages...))
	case parse.Filtered, parse.WithinGroup:
		if s.aggregated != nil {
			return s.aggregated(f)
		}
		if name == parse.WithinGroup {
			return s.withinGroup(messages[0].GetUnresolvedFunction(), messages[1:])
		}
		return filteredAggregate(s.values(messages...))
	}
	return nil
}

func around(before string, e *expr.Expr, after string) func() string {
	return func() string { return before + functions.Text(e) + after }
}

// row resolves (a, b), which is struct(a, b) but for its name.
func (s *scope) row(messages []*pb.Expression) *expr.Expr {
	e := s.function(&pb.Expression_UnresolvedFunction{FunctionName: "struct", Arguments: messages})
	return e.Shown(func() string {
		var parts []string
		for i, field := range e.Type.Fields {
			parts = append(parts, field.Name, functions.Text(e.Args[i]))
		}
		return "named_struct(" + strings.Join(parts, ", ") + ")"
	})
}

// maxPatterns bounds LIKE ANY and LIKE ALL, which become a chain of calls.
const maxPatterns = 1000

func (s *scope) likeSeveral(form string, args []*expr.Expr) *expr.Expr {
	value, patterns := args[0], args[1:]
	if !value.Deterministic() || len(patterns) == 0 || len(patterns) > maxPatterns {
		panic(fault.Declined("%s on a nondeterministic value or very many patterns", form))
	}
	// Spark's result is nullable whatever the value is. This first term decides nothing.
	operator, neutral := "or", false
	if strings.HasSuffix(form, "ALL") {
		operator, neutral = "and", true
	}
	result := s.call("if", expr.Literal(true, types.Boolean), expr.Literal(neutral, types.Boolean), expr.Literal(nil, types.Boolean))
	for _, pattern := range patterns {
		test := orDecline(form, func() *expr.Expr {
			s.call("like", expr.Literal("", types.String), pattern).Fold() // Spark compiles every pattern first
			return s.call("like", value, pattern)
		})
		if strings.HasPrefix(form, "NOT") {
			test = s.call("not", test)
		}
		result = s.call(operator, result, test)
	}
	return result.Shown(around(strings.ToLower(strings.ReplaceAll(form, " ", ""))+"(", value, ")"))
}

func filteredAggregate(args []*expr.Expr) *expr.Expr {
	call, condition := args[0], args[len(args)-1]
	deterministic("an aggregate's FILTER", condition)
	if !call.IsAggregate() || call.Filter || condition.Type != types.Boolean || plan.HasSubquery(condition) {
		panic(fault.Declined("FILTER on what is not an aggregate, or by what is not a plain condition"))
	}
	filtered := call.WithArgs(append(slices.Clip(call.Args), condition)...)
	filtered.Filter = true
	return filtered.Shown(func() string { return functions.Text(call) + " FILTER (WHERE " + functions.Text(condition) + ")" })
}

// withinGroup resolves percentile_cont, which is percentile by another name.
func (s *scope) withinGroup(call *pb.Expression_UnresolvedFunction, keys []*pb.Expression) *expr.Expr {
	if call.GetFunctionName() != "percentile_cont" || call.GetIsDistinct() || len(call.GetArguments()) != 1 || len(keys) != 1 ||
		direction(keys[0].GetSortOrder()) != expr.Ascending {
		panic(fault.Declined("%s with %s in this form", call.GetFunctionName(), parse.WithinGroup))
	}
	return orDecline(parse.WithinGroup, func() *expr.Expr {
		args := s.values(keys[0].GetSortOrder().GetChild(), call.GetArguments()[0])
		if !args[0].Type.IsNumeric() || !args[1].Type.IsNumeric() {
			panic(fault.Declined("percentile_cont on what is not a number"))
		}
		return s.call("percentile", args...).Shown(func() string {
			return "percentile_cont(" + functions.Text(args[1]) + ") WITHIN GROUP (ORDER BY " + functions.Text(args[0]) + ")"
		})
	})
}

// starExcept resolves * EXCEPT (a, b).
func (s *scope) starExcept(messages []*pb.Expression) []*expr.Expr {
	columns := s.star(messages[0].GetUnresolvedStar())
	for _, dropped := range orDecline(parse.StarExcept, func() []*expr.Expr { return s.values(messages[1:]...) }) {
		_, rest := plan.Split(columns, dropped.Equal)
		if dropped.Kind != expr.ColumnKind || len(rest) != len(columns)-1 {
			panic(fault.Declined("%s of what is not one of the star's columns", parse.StarExcept))
		}
		columns = rest
	}
	return columns
}

// bareFunction resolves current_date or current_timestamp without parentheses, or returns nil.
func (s *scope) bareFunction(parts []string) *expr.Expr {
	name := strings.ToLower(parts[0])
	if len(parts) > 1 || name != "current_date" && name != "current_timestamp" {
		return nil
	}
	call := *s.call(name)
	call.Name, call.Named = parts[0], true // for a struct's field; a column has the call's name
	call.Text = func() string { return name + "()" }
	return &call
}
