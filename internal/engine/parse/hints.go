package parse

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

var joinHints = setOf("BROADCAST BROADCASTJOIN MAPJOIN MERGE MERGEJOIN SHUFFLE_MERGE SHUFFLE_HASH SHUFFLE_REPLICATE_NL")

func (p *parser) hints() (hints []*pb.Hint) {
	for p.accept("/*+") {
		for more := true; more; more = !p.accept("*/") {
			p.deeper()
			hint := &pb.Hint{Name: strings.ToUpper(p.identifier())}
			if p.sees("(") {
				hint.Parameters = enclosed(p, p.suffixed)
			}
			if hints = append(hints, hint); p.peek(1).isName() {
				p.accept(",")
			}
		}
	}
	return hints
}

// hinted applies a select list's hint, in the way that the DataFrame API would.
// The sources are the tables that its FROM names.
func hinted(r *pb.Relation, hint *pb.Hint, sources []*pb.Relation) *pb.Relation {
	args := hint.GetParameters()
	isColumn := func(e *pb.Expression) bool { return e.GetUnresolvedAttribute() != nil }
	var count *int32
	if len(args) > 0 && args[0].GetLiteral().GetInteger() > 0 {
		count, args = new(args[0].GetLiteral().GetInteger()), args[1:]
	}
	switch name := hint.GetName(); {
	case slices.ContainsFunc(args, func(e *pb.Expression) bool { return !isColumn(e) }):
	case joinHints[name] && count == nil && len(args) > 0:
		for _, source := range sources {
			hintSource(source, name, args)
		}
		return r
	case (name == "COALESCE" || name == "REPARTITION") && count != nil && len(args) == 0:
		moved := &pb.Repartition{Input: r, NumPartitions: *count, Shuffle: new(name == "REPARTITION")}
		return &pb.Relation{RelType: &pb.Relation_Repartition{Repartition: moved}}
	case name == "REPARTITION" && len(args) > 0:
		r = distributed(r, args)
		r.GetRepartitionByExpression().NumPartitions = count
		return r
	}
	panic(fault.Declined("the hint %s in this form", hint.GetName()))
}

// hintSource puts a hint on a table, in place, if one of the names is its alias or, lacking one, its own.
func hintSource(source *pb.Relation, hint string, names []*pb.Expression) {
	inner := source
	if source.GetHint() != nil {
		inner = source.GetHint().GetInput()
	}
	name := inner.GetRead().GetNamedTable().GetUnparsedIdentifier()
	if alias := inner.GetSubqueryAlias(); alias != nil {
		name = unparsed(alias.GetAlias())
	}
	switch {
	case !slices.ContainsFunc(names, func(e *pb.Expression) bool {
		return strings.EqualFold(e.GetUnresolvedAttribute().GetUnparsedIdentifier(), name)
	}):
	case inner != source:
		panic(fault.Declined("two hints for one table"))
	default:
		source.RelType = &pb.Relation_Hint{Hint: &pb.Hint{Name: hint, Input: &pb.Relation{RelType: source.GetRelType()}}}
	}
}
