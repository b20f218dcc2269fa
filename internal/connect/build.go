package connect

import "github.com/sparkproof/sparkproof/internal/connect/pb"

// Query returns the plan that fetches a relation.
func Query(root *pb.Relation) *pb.Plan { return &pb.Plan{OpType: &pb.Plan_Root{Root: root}} }

// Run returns the plan that runs a command.
func Run(command *pb.Command) *pb.Plan { return &pb.Plan{OpType: &pb.Plan_Command{Command: command}} }

// Text returns a string literal.
func Text(value string) *pb.Expression {
	literal := &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_String_{String_: value}}
	return &pb.Expression{ExprType: &pb.Expression_Literal_{Literal: literal}}
}

// Cached returns the relation that a server keeps under an id.
func Cached(id string) *pb.Relation {
	cached := &pb.CachedRemoteRelation{RelationId: id}
	return &pb.Relation{RelType: &pb.Relation_CachedRemoteRelation{CachedRemoteRelation: cached}}
}

// Table returns the relation that reads a table or view.
func Table(name string) *pb.Relation {
	table := &pb.Read_NamedTable_{NamedTable: &pb.Read_NamedTable{UnparsedIdentifier: name}}
	return &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: table}}}
}

// CreateView returns the plan that creates or replaces a temporary view.
func CreateView(name string, input *pb.Relation) *pb.Plan {
	view := &pb.CreateDataFrameViewCommand{Name: name, Input: input, Replace: true}
	return Run(&pb.Command{CommandType: &pb.Command_CreateDataframeView{CreateDataframeView: view}})
}

// DropView returns the plan that drops a temporary view, if it exists.
func DropView(name string) *pb.Plan {
	drop := &pb.Catalog_DropTempView{DropTempView: &pb.DropTempView{ViewName: name}}
	return Query(&pb.Relation{RelType: &pb.Relation_Catalog{Catalog: &pb.Catalog{CatType: drop}}})
}

// SchemaOf returns the request for a relation's schema.
func SchemaOf(relation *pb.Relation) *pb.AnalyzePlanRequest {
	schema := &pb.AnalyzePlanRequest_Schema{Plan: Query(relation)}
	return &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Schema_{Schema: schema}}
}

// Chain returns the rows of one relation, which may be nil, and then another's.
func Chain(first, second *pb.Relation) *pb.Relation {
	if first == nil {
		return second
	}
	union := &pb.SetOperation{LeftInput: first, RightInput: second, SetOpType: pb.SetOperation_SET_OP_TYPE_UNION, IsAll: new(true)}
	return &pb.Relation{RelType: &pb.Relation_SetOp{SetOp: union}}
}

// SQL returns the relation of a query's text.
func SQL(text string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
}

// Statement returns the plan that runs a SQL statement.
func Statement(text string) *pb.Plan {
	return Run(&pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: SQL(text)}}})
}
