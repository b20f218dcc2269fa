// Package analyze resolves Connect relations into plans, as Spark's analyzer
// does: columns get ids, casts become explicit, and names, types and
// nullability are fixed.
package analyze

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Session is what the analyzer needs of a session.
type Session interface {
	// Pinned returns the frame for which a relation stands, or nil.
	Pinned(relation *pb.Relation) *Frame
	// PinnedID returns the pinned frame that has a plan id, or nil.
	PinnedID(id int64) *Frame
	// View returns the temporary view of a name, or nil.
	View(name string) *Frame
	// Table returns the scan of a table in the catalog.
	Table(name []string) *plan.Node
	// Function returns the Python function that was registered under a name, or nil.
	Function(name string) *pb.CommonInlineUserDefinedFunction
	// Rows runs a plan whose result the analysis depends on.
	Rows(node *plan.Node) []types.Row
}

// Analyzer resolves the relations of one request.
type Analyzer struct {
	// Listings gains the files of each reader that is resolved.
	Listings map[*pb.Read_DataSource]*files.Listing

	session  Session
	settings *conf.Settings
	// A client repeats a relation wherever it uses it. Resolving each plan id
	// once gives its columns the same ids everywhere, as in a classic DataFrame.
	byID  map[int64]resolved
	depth int

	tree parse.Tree
	surroundings
}

type resolved struct {
	relation *pb.Relation
	frame    *Frame
}

// MaxDepth is the deepest nesting of relations, or of one expression, that is resolved.
const MaxDepth = 5000

// New returns an analyzer.
func New(session Session, settings *conf.Settings) *Analyzer {
	return &Analyzer{session: session, settings: settings, byID: map[int64]resolved{}, Listings: map[*pb.Read_DataSource]*files.Listing{}}
}

// Relation resolves a relation.
func (a *Analyzer) Relation(relation *pb.Relation) *Frame {
	if relation == nil {
		panic(fault.Declined("a plan with a step missing"))
	}
	if frame := a.session.Pinned(relation); frame != nil {
		return frame
	}
	id := relation.GetCommon().GetPlanId()
	hasID := relation.GetCommon() != nil && relation.GetCommon().PlanId != nil
	if earlier, ok := a.byID[id]; ok && hasID && (earlier.relation == relation || proto.Equal(earlier.relation, relation)) {
		return earlier.frame
	}
	if a.depth++; a.depth > MaxDepth {
		panic(fault.Declined("a plan more than %d steps deep", MaxDepth))
	}
	defer func() { a.depth-- }()
	Understood(relation)
	frame := a.resolve(relation)
	if hasID {
		frame = frame.identified(id)
		a.byID[id] = resolved{relation, frame}
	}
	return frame
}

func (a *Analyzer) resolve(relation *pb.Relation) *Frame {
	switch r := relation.GetRelType().(type) {
	case *pb.Relation_LocalRelation:
		return a.local(r.LocalRelation)
	case *pb.Relation_Range:
		return a.numbers(r.Range)
	case *pb.Relation_Read:
		return a.read(r.Read)
	case *pb.Relation_Parse:
		return a.parse(r.Parse)
	case *pb.Relation_SubqueryAlias:
		return a.Relation(r.SubqueryAlias.GetInput()).aliased(r.SubqueryAlias.GetAlias())
	case *pb.Relation_Hint:
		return a.hint(relation)

	case *pb.Relation_Sql:
		return a.sql(r.Sql, nil)
	case *pb.Relation_WithRelations:
		return a.withRelations(r.WithRelations)
	case *pb.Relation_UnresolvedTableValuedFunction:
		return a.tableFunction(r.UnresolvedTableValuedFunction)
	case *pb.Relation_LateralJoin:
		return a.lateralJoin(r.LateralJoin)
	case nil:
		return a.node(a.tree.Node(relation))

	case *pb.Relation_Project:
		return a.project(r.Project)
	case *pb.Relation_WithColumns:
		return a.withColumns(r.WithColumns)
	case *pb.Relation_WithColumnsRenamed:
		return a.rename(r.WithColumnsRenamed)
	case *pb.Relation_ToDf:
		return a.Relation(r.ToDf.GetInput()).withNames(r.ToDf.GetColumnNames())
	case *pb.Relation_ToSchema:
		return a.toSchema(r.ToSchema)
	case *pb.Relation_Drop:
		return a.drop(r.Drop)
	case *pb.Relation_Filter:
		return a.filter(a.Relation(r.Filter.GetInput()), r.Filter.GetCondition())

	case *pb.Relation_Aggregate:
		return a.groupBy(r.Aggregate)
	case *pb.Relation_Deduplicate:
		return a.deduplicate(r.Deduplicate)
	case *pb.Relation_Unpivot:
		return a.unpivot(r.Unpivot)
	case *pb.Relation_Join:
		return a.join(r.Join)
	case *pb.Relation_SetOp:
		return a.setOperation(r.SetOp)

	case *pb.Relation_Sort:
		return a.sort(a.Relation(r.Sort.GetInput()), r.Sort.GetOrder(), r.Sort.GetIsGlobal())
	case *pb.Relation_Limit:
		return a.Relation(r.Limit.GetInput()).limit(int(r.Limit.GetLimit()))
	case *pb.Relation_Offset:
		return a.Relation(r.Offset.GetInput()).offset(int(r.Offset.GetOffset()))
	case *pb.Relation_Tail:
		return a.tail(r.Tail)
	case *pb.Relation_Sample:
		return a.sample(r.Sample)
	case *pb.Relation_Repartition:
		return a.repartition(r.Repartition)
	case *pb.Relation_RepartitionByExpression:
		return a.repartitionBy(r.RepartitionByExpression)
	case *pb.Relation_ShowString:
		return a.show(r.ShowString)

	case *pb.Relation_MapPartitions:
		return a.mapPartitions(r.MapPartitions)
	case *pb.Relation_GroupMap:
		return a.groupMap(r.GroupMap)

	case *pb.Relation_FillNa:
		return a.fillMissing(r.FillNa)
	case *pb.Relation_DropNa:
		return a.dropMissing(r.DropNa)
	case *pb.Relation_Replace:
		return a.replace(r.Replace)
	case *pb.Relation_Describe:
		return a.describe(r.Describe)
	case *pb.Relation_Summary:
		return a.summary(r.Summary)
	case *pb.Relation_Corr:
		return a.correlation(r.Corr)
	case *pb.Relation_Cov:
		return a.covariance(r.Cov)
	case *pb.Relation_Crosstab:
		return a.crosstab(r.Crosstab)
	}
	panic(DeclineKind("the step", relation))
}

// DeclineKind declines a message by the name of the case that its oneof holds.
func DeclineKind(noun string, message proto.Message) *fault.Decline {
	reflected := message.ProtoReflect()
	name := protoreflect.Name("of an unknown kind")
	if field := reflected.WhichOneof(reflected.Descriptor().Oneofs().Get(0)); field != nil {
		name = field.Name()
	}
	return fault.Declined("%s %s", noun, name)
}

// each resolves all the elements. Spark does not meet errors from left to
// right, so the first is raised only if the rest agree or have none.
func each[T, U any](elements []T, resolve func(T) U) []U {
	results := make([]U, len(elements))
	var first *fault.Error
	for i, element := range elements {
		switch err := fault.Try(func() { results[i] = resolve(element) }); {
		case err == nil:
		case first == nil:
			first = err
		case err.Condition != first.Condition:
			panic(fault.Declined("a step with several different errors"))
		}
	}
	if first != nil {
		panic(first)
	}
	return results
}
