package parse

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// from reads what follows FROM. A comma binds as tightly as JOIN does.
func (p *parser) from() *pb.Relation {
	defer p.restore(p.depth)
	r := p.extended(p.source())
	for p.accept(",") {
		p.deeper()
		lateral := p.accept("LATERAL")
		r = p.extended(joined(&pb.Join{Left: r, Right: p.joinedSource(lateral), JoinType: pb.Join_JOIN_TYPE_INNER}, lateral))
	}
	for p.accept("LATERAL", "VIEW") {
		p.deeper()
		r = p.lateralView(r)
	}
	return r
}

// extended reads the joins, pivots and unpivots that follow a table.
func (p *parser) extended(r *pb.Relation) *pb.Relation {
	for {
		switch {
		case p.accept("PIVOT", "("):
			r = p.named(p.pivot(r))
		case p.accept("UNPIVOT"):
			r = p.named(p.unpivot(r))
		case joinWords[p.peek(0).key]:
			r = p.join(r)
		default:
			return r
		}
		p.deeper()
	}
}

var joinWords = setOf("JOIN NATURAL INNER CROSS LEFT RIGHT FULL SEMI ANTI")

func (p *parser) joinType() pb.Join_JoinType {
	switch {
	case p.accept("CROSS"):
		return pb.Join_JOIN_TYPE_CROSS
	case p.accept("LEFT", "SEMI"), p.accept("SEMI"):
		return pb.Join_JOIN_TYPE_LEFT_SEMI
	case p.accept("LEFT", "ANTI"), p.accept("ANTI"):
		return pb.Join_JOIN_TYPE_LEFT_ANTI
	case p.accept("LEFT", "OUTER"), p.accept("LEFT"):
		return pb.Join_JOIN_TYPE_LEFT_OUTER
	case p.accept("RIGHT", "OUTER"), p.accept("RIGHT"):
		return pb.Join_JOIN_TYPE_RIGHT_OUTER
	case p.accept("FULL", "OUTER"), p.accept("FULL"):
		return pb.Join_JOIN_TYPE_FULL_OUTER
	}
	p.accept("INNER")
	return pb.Join_JOIN_TYPE_INNER
}

func (p *parser) join(left *pb.Relation) *pb.Relation {
	natural := p.accept("NATURAL")
	join := &pb.Join{Left: left, JoinType: p.joinType()}
	p.expect("JOIN")
	lateral := p.accept("LATERAL")
	join.Right = p.joinedSource(lateral)
	switch {
	case lateral && (natural || p.sees("USING")), natural && join.GetJoinType() >= pb.Join_JOIN_TYPE_LEFT_ANTI:
		panic(fault.Declined("a join of kinds that do not go together"))
	case natural:
		return p.own(&Natural{join})
	case p.accept("ON"):
		join.JoinCondition = p.expression()
	case p.accept("USING"):
		join.UsingColumns = enclosed(p, p.declaredName)
	}
	return joined(join, lateral)
}

func joined(join *pb.Join, lateral bool) *pb.Relation {
	if lateral {
		return &pb.Relation{RelType: &pb.Relation_LateralJoin{LateralJoin: &pb.LateralJoin{
			Left: join.GetLeft(), Right: join.GetRight(), JoinCondition: join.GetJoinCondition(), JoinType: join.GetJoinType(),
		}}}
	}
	return &pb.Relation{RelType: &pb.Relation_Join{Join: join}}
}

func (p *parser) joinedSource(lateral bool) *pb.Relation {
	if lateral && !p.opensQuery(p.at) && (p.peek(1).key != "(" || p.sees("VALUES") || p.sees("(")) {
		panic(fault.Declined("LATERAL before a plain table"))
	}
	return p.source()
}

// anonymous is the alias of a subquery that has none.
const anonymous = "__auto_generated_subquery_name"

// source reads a table, a subquery, a table function or joins in parentheses, with its alias.
func (p *parser) source() *pb.Relation {
	outer := len(p.sources)
	r := p.bareSource()
	if r.GetSubqueryAlias() != nil || r.GetRead() != nil {
		p.sources = append(p.sources[:outer], r)
	}
	return r
}

func (p *parser) bareSource() *pb.Relation {
	switch {
	case p.opensQuery(p.at):
		r := p.enclosedQuery()
		if !p.seesTableAlias() {
			return aliasedTable(r, anonymous)
		}
		return p.tableAlias(r)
	case p.accept("("):
		r := p.extended(p.source())
		p.expect(")")
		return p.tableAlias(r)
	case p.sees("VALUES") && (!p.peek(1).isName() || p.peek(2).key == "(" || p.peek(2).kind == stringToken) && !noOperand[p.peek(1).key]:
		return p.values()
	case p.sees("VALUES"), p.sees("STREAM") && !noOperand[p.peek(1).key], p.sees("LATERAL"), p.sees("TABLE", "("):
		panic(fault.Declined("SQL with %s in this place", p.peek(0).key))
	case p.peek(0).isName() && p.peek(1).key == "(" && !p.sees("IDENTIFIER"):
		function := &pb.UnresolvedTableValuedFunction{FunctionName: p.identifier()}
		if !p.accept("(", ")") {
			function.Arguments = enclosed(p, p.argument)
		}
		return p.tableAlias(&pb.Relation{RelType: &pb.Relation_UnresolvedTableValuedFunction{UnresolvedTableValuedFunction: function}})
	}
	return p.tableAlias(p.table())
}

func (p *parser) table() *pb.Relation {
	name := p.nameInString()
	if name == nil {
		name = p.qualifiedName()
	}
	named := &pb.Read_NamedTable_{NamedTable: &pb.Read_NamedTable{UnparsedIdentifier: unparsed(name...)}}
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: named}}}
}

// afterTable holds the other words that may follow a table, and are not its alias.
var afterTable = setOf("ON USING PIVOT UNPIVOT TABLESAMPLE WITH FOR WATERMARK CHANGES")

func (p *parser) seesTableAlias() bool {
	next := p.peek(0)
	if next.key == "WHERE" || next.key == "HAVING" || next.key == "QUALIFY" {
		// To Spark, "t WHERE (flag)" may be the alias WHERE with a list of columns.
		if p.peek(1).key == "(" && p.peek(2).isName() && (p.peek(3).key == ")" || p.peek(3).key == ",") &&
			!continuesValue(p.tokens[p.peek(1).partner+1]) {
			panic(fault.Declined("a condition that could be read as an alias"))
		}
	}
	return next.isName() && !clauseWords[next.key] && !joinWords[next.key] && !afterTable[next.key]
}

var valueWords = setOf("IN NOT AND OR IS BETWEEN LIKE ILIKE RLIKE REGEXP")

func continuesValue(t token) bool { return valueWords[t.key] || infixes[t.key].rank > 0 }

func (p *parser) tableAlias(r *pb.Relation) *pb.Relation {
	if !p.seesTableAlias() {
		return r
	}
	if p.accept("AS") && !p.seesTableAlias() {
		panic(fault.Declined("a keyword as a table's alias"))
	}
	name := p.identifier()
	if p.sees("(") {
		r = p.renamed(r, enclosed(p, p.declaredName))
	}
	return aliasedTable(r, name)
}

// named reads an alias that has no list of columns, if there is one.
func (p *parser) named(r *pb.Relation) *pb.Relation {
	if p.accept("AS") || p.seesTableAlias() {
		return aliasedTable(r, p.declaredName())
	}
	return r
}

func aliasedTable(r *pb.Relation, name string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_SubqueryAlias{SubqueryAlias: &pb.SubqueryAlias{Input: r, Alias: name}}}
}

func (p *parser) renamed(r *pb.Relation, names []string) *pb.Relation {
	if names == nil {
		return r
	}
	return p.own(&Renamed{r, names})
}

func (p *parser) values() *pb.Relation {
	p.expect("VALUES")
	values := &Values{Rows: list(p, func() []*pb.Expression { return rowValues(p.expression()) })}
	return p.tableAlias(p.own(values))
}

func (p *parser) lateralView(input *pb.Relation) *pb.Relation {
	view := &LateralView{Input: input, Outer: p.accept("OUTER")}
	first, name := p.peek(0), p.identifier()
	view.Generator = p.call(first, strings.ToLower(name), enclosed(p, p.expression)...)
	if !p.seesTableAlias() {
		panic(fault.Declined("a lateral view without a name"))
	}
	view.Table = strings.ToLower(p.identifier()) // even if it is AS
	if p.accept("AS") || p.seesTableAlias() {
		view.Names = list(p, p.identifier)
	}
	return p.own(view)
}

func (p *parser) pivot(input *pb.Relation) *pb.Relation {
	pivot := &Pivot{Input: input, Aggregates: list(p, func() *pb.Expression { return p.aliased(afterTable) })}
	p.expect("FOR")
	first, column := p.peek(0), func() *pb.Expression { return attribute(p.declaredName()) }
	if !p.sees("(") {
		pivot.Column = column()
	} else if columns := enclosed(p, column); len(columns) == 1 {
		pivot.Column = columns[0]
	} else {
		pivot.Column = p.call(first, Row, columns...)
	}
	p.expect("IN")
	pivot.Values = enclosed(p, p.namedExpression)
	p.expect(")")
	return p.own(pivot)
}

func (p *parser) unpivot(input *pb.Relation) *pb.Relation {
	first, keepNulls := p.peek(0), p.accept("INCLUDE", "NULLS")
	if !keepNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	several := p.sees("(")
	group := func(name func() string) []string {
		if several {
			return enclosed(p, name)
		}
		return []string{name()}
	}
	unpivot := &Unpivot{Input: input, Values: group(p.identifier)}
	p.expect("FOR")
	unpivot.NameColumn = p.identifier()
	p.expect("IN")
	unpivot.Groups = enclosed(p, func() []*pb.Expression {
		columns, label := attributes(group(p.declaredName)), ""
		if p.accept("AS") || p.peek(0).isName() {
			label = p.declaredName()
		}
		unpivot.Labels = append(unpivot.Labels, label)
		return columns
	})
	p.expect(")")
	if keepNulls {
		return p.own(unpivot)
	}
	return filtered(p.own(unpivot), p.call(first, "isnotnull", p.call(first, "coalesce", attributes(unpivot.Values)...)))
}

func attributes(names []string) []*pb.Expression {
	columns := make([]*pb.Expression, len(names))
	for i, name := range names {
		columns[i] = attribute(name)
	}
	return columns
}
