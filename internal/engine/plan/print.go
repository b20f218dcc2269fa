package plan

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Print draws a plan, one step to a line, each above its inputs. Columns are
// numbered in the order of their appearance, so a plan always prints the same.
// Literal writes a value.
func Print(root *Node, literal func(value any, t *types.Type) string) string {
	p := &printer{literal: literal, numbers: map[expr.ID]int{}}
	p.node(root, "", "")
	for i := 0; i < len(p.subqueries); i++ { //nolint:intrange // printing one may find another
		s := p.subqueries[i]
		fmt.Fprintf(&p.text, "\nsubquery %d", i+1)
		if s.Outer > 0 {
			fmt.Fprintf(&p.text, ", for the rows where %s equals %s and all of %s hold", p.list(s.Keys), p.list(s.Probes), p.list(s.Residual))
		}
		p.text.WriteString(":\n")
		top := s.Base
		for _, step := range s.Steps {
			top = &Node{Op: step.Op, Exprs: step.Exprs, Defines: step.Defines, Inputs: []*Node{top}}
		}
		p.node(top, "", "")
	}
	return p.text.String()
}

type printer struct {
	text       strings.Builder
	literal    func(any, *types.Type) string
	numbers    map[expr.ID]int
	subqueries []*Subquery
}

func (p *printer) node(n *Node, first, rest string) {
	line := reflect.TypeOf(n.Op).Name() + " " + p.details(n)
	p.text.WriteString(first + types.EscapeControls(strings.TrimSpace(line)) + "\n")
	inputs := n.Inputs
	if cached, ok := n.Op.(Cached); ok {
		inputs = []*Node{cached.Cache.Plan}
	}
	for i, input := range inputs {
		if i < len(inputs)-1 {
			p.node(input, rest+":- ", rest+":  ")
		} else {
			p.node(input, rest+"+- ", rest+"   ")
		}
	}
}

var joinNames = map[JoinKind]string{
	Inner: "inner", LeftOuter: "left outer", RightOuter: "right outer", FullOuter: "full outer", LeftSemi: "left semi", LeftAnti: "left anti",
}

func (p *printer) details(n *Node) string {
	switch op := n.Op.(type) {
	case Local:
		return fmt.Sprintf("%s rows=%d", p.list(n.Defines), len(op.Rows))
	case Sliced:
		return fmt.Sprintf("%s partitions=%d", p.list(n.Defines), len(op.Partitions))
	case Range:
		return fmt.Sprintf("%s start=%d step=%d rows=%d partitions=%d", p.list(n.Defines), op.Start, op.Step, op.Count, op.Slices)
	case Scan:
		return fmt.Sprintf("%s bytes=%d", p.list(n.Defines), op.Source.Size())
	case Project, Window:
		return p.definitions(n.Exprs, n.Defines)
	case Aggregate:
		return fmt.Sprintf("%s by %s", p.definitions(n.Exprs[op.Keys:], n.Defines[op.Keys:]), p.definitions(n.Exprs[:op.Keys], n.Defines))
	case Join:
		return joinNames[op.Kind] + " " + p.list(n.Exprs)
	case Sort:
		if !op.Global {
			return p.ordering(n.Exprs, op.Directions) + " within partitions"
		}
		return p.ordering(n.Exprs, op.Directions)
	case Limit:
		if op.Count == Unlimited {
			return fmt.Sprintf("offset=%d", op.Offset)
		}
		return fmt.Sprintf("rows=%d offset=%d", op.Count, op.Offset)
	case Tail:
		return fmt.Sprintf("rows=%d", op.Count)
	case Repartition:
		return fmt.Sprintf("%s partitions=%d shuffle=%t", p.list(n.Exprs), op.Count, op.Shuffle)
	}
	var parts []string
	for _, exprs := range [][]*expr.Expr{n.Exprs, n.Defines} {
		if len(exprs) > 0 {
			parts = append(parts, p.list(exprs))
		}
	}
	return strings.Join(parts, " AS ")
}

func bracketed(parts []string) string { return "[" + strings.Join(parts, ", ") + "]" }

func (p *printer) list(exprs []*expr.Expr) string { return bracketed(Map(exprs, p.expr)) }

func (p *printer) definitions(exprs, columns []*expr.Expr) string {
	parts := Map(exprs, p.expr)
	for i := range parts {
		if column := p.expr(columns[i]); column != parts[i] {
			parts[i] += " AS " + column
		}
	}
	return bracketed(parts)
}

func (p *printer) ordering(keys []*expr.Expr, directions []expr.Direction) string {
	parts := Map(keys, p.expr)
	for i, d := range directions {
		if d.Descending {
			parts[i] += " DESC"
		}
		if d.NullsFirst == d.Descending { // not the default
			parts[i] += map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[d.NullsFirst]
		}
	}
	return bracketed(parts)
}

func (p *printer) bound(b expr.Bound) string {
	switch {
	case b.Unbounded:
		return "unbounded"
	case b.Shift != nil:
		return p.expr(b.Shift)
	}
	return fmt.Sprint(b.Rows)
}

func (p *printer) expr(e *expr.Expr) string {
	switch e.Kind {
	case expr.LiteralKind:
		return p.literal(e.Value, e.Type)
	case expr.ColumnKind, expr.VariableKind:
		if p.numbers[e.ID] == 0 {
			p.numbers[e.ID] = len(p.numbers) + 1
		}
		return fmt.Sprintf("%s#%d", e.Name, p.numbers[e.ID])
	case expr.LambdaKind:
		return p.list(e.Args[1:]) + " -> " + p.expr(e.Args[0])
	case expr.WindowKind:
		call, partition, order, w := e.Over()
		return fmt.Sprintf("%s OVER (PARTITION BY %s ORDER BY %s %s %s TO %s)", p.expr(call), p.list(partition), p.ordering(order, w.Directions),
			map[bool]string{true: "RANGE", false: "ROWS"}[w.ByRange], p.bound(w.Lower), p.bound(w.Upper))
	}
	name, args, suffix := e.Function.Name, Map(e.Args, p.expr), ""
	if e.Filter {
		args, suffix = args[:len(args)-1], " FILTER ("+args[len(args)-1]+")"
	}
	switch s := SubqueryOf(e); {
	case s != nil:
		p.subqueries = append(p.subqueries, s)
		name = fmt.Sprintf("%s subquery %d", map[SubqueryKind]string{Scalar: "scalar", Exists: "exists", In: "in", Lateral: "lateral"}[s.Kind], len(p.subqueries))
	case IsOuter(e):
		return fmt.Sprintf("outer(%v)", e.Option)
	case name == "cast" && len(args) == 1:
		args[0] += " AS " + e.Type.String()
	case len(args) == 2 && (name == "and" || name == "or" || strings.Trim(name, "+-*/%<=>!&|^") == ""):
		return "(" + args[0] + " " + strings.ToUpper(name) + " " + args[1] + ")"
	case e.Distinct:
		args[0] = "DISTINCT " + args[0]
	}
	return name + "(" + strings.Join(args, ", ") + ")" + suffix
}
