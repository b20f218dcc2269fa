package analyze

import (
	"math"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxPositional is the most positional parameters that classic Spark keeps in order. It puts more through a hash map.
const maxPositional = 4

// substituted returns a statement's text with its parameters written in.
func (a *Analyzer) substituted(sql *pb.SQL) string {
	if len(sql.GetPosArguments()) > maxPositional || len(sql.GetPosArguments()) > 0 && len(sql.GetNamedArguments()) > 0 {
		panic(fault.Declined("more than %d positional parameters, or both kinds", maxPositional))
	}
	named := map[string]string{}
	for name, message := range sql.GetNamedArguments() {
		named[name] = a.parameter(message)
	}
	return parse.Substitute(sql.GetQuery(), named, plan.Map(sql.GetPosArguments(), a.parameter))
}

func (a *Analyzer) parameter(message *pb.Expression) string {
	e := orDecline("a parameter", func() *expr.Expr { return a.over(oneRow()).value(message) })
	if e.Any(func(node *expr.Expr) bool { return node.Kind != expr.LiteralKind && !node.Is("array") }) {
		panic(fault.Declined("a parameter that is not a literal"))
	}
	return a.literalSQL(e.Fold(), e.Type)
}

var (
	numberSuffixes = map[types.Kind]string{types.ByteKind: "Y", types.ShortKind: "S", types.LongKind: "L", types.DoubleKind: "D", types.DecimalKind: "BD"}
	stringEscaper  = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// literalSQL writes a value as SQL that reads back as it.
func (a *Analyzer) literalSQL(value any, t *types.Type) string {
	switch x, _ := value.(float64); {
	case value == nil && t == types.Null:
		return "NULL"
	case value == nil, t == types.Float, math.IsNaN(x), math.IsInf(x, 0), t.Has(types.MapKind, types.StructKind, types.CalendarKind):
		panic(fault.Declined("a parameter of %s with such a value", t.Name()))
	case t == types.String:
		return "'" + stringEscaper.Replace(value.(string)) + "'"
	case t.Kind == types.ArrayKind:
		return "ARRAY(" + strings.Join(plan.Map(value.([]any), func(element any) string { return a.literalSQL(element, t.Elem) }), ", ") + ")"
	}
	literal := expr.Literal(value, t)
	literal.Settings = a.settings
	return functions.Text(literal) + numberSuffixes[t.Kind]
}
