package functions

import (
	"fmt"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Text returns an expression as Spark shows it in a generated column name.
func Text(e *expr.Expr) string {
	switch {
	case e.Text != nil:
		return e.Text()
	case e.Kind == expr.LiteralKind:
		return literalText(e)
	case e.Kind == expr.VariableKind:
		return "namedlambdavariable()"
	case e.Kind == expr.LambdaKind:
		return "lambdafunction(" + strings.Join(texts(e.Args), ", ") + ")"
	}
	return e.Name
}

func texts(args []*expr.Expr) []string {
	each := make([]string, len(args))
	for i, arg := range args {
		each[i] = Text(arg)
	}
	return each
}

func display(c *call) string {
	if c.Function.Display != nil {
		return c.Function.Display(c)
	}
	return shownAs(c.Name)(c)
}

// shownAs displays a call under this name, whichever it was called by.
func shownAs(name string) func(*call) string {
	return func(c *call) string {
		list := strings.Join(texts(c.Args), ", ")
		if c.Distinct {
			list = "DISTINCT " + list
		}
		return name + "(" + list + ")"
	}
}

// pattern displays a call by a format that has a %s for each argument.
func pattern(format string) func(*call) string {
	return func(c *call) string {
		shown := make([]any, len(c.Args))
		for i, arg := range c.Args {
			shown[i] = Text(arg)
		}
		return fmt.Sprintf(format, shown...)
	}
}

func infix(symbol string) func(*call) string {
	return func(c *call) string { return "(" + Text(c.Args[0]) + " " + symbol + " " + Text(c.Args[1]) + ")" }
}

// literalText shows a literal; its Settings, if it has them, give the time zone.
func literalText(e *expr.Expr) string {
	settings := e.Settings
	if settings == nil {
		settings = &conf.Settings{Zone: time.UTC}
	}
	if e.Value == nil {
		return "NULL"
	}
	if e.Type.IsNested() {
		panic(fault.Declined("a column named after a nested literal"))
	}
	text := Format(settings, e.Value, e.Type)
	switch t := e.Type; {
	case t.IsDecimal():
		return scientificText(e.Value.(types.Decimal))
	case t.IsDatetime():
		return t.SQL() + " '" + text + "'"
	case t == types.Calendar:
		return "INTERVAL '" + text + "'"
	case t == types.Binary:
		return fmt.Sprintf("X'%X'", e.Value)
	}
	return text
}
