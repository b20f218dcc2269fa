package engine

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
)

var viewExists = fault.AnalysisCondition("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "42P07")

func (r *request) command(command *pb.Command) *Result {
	switch c := command.GetCommandType().(type) {
	case *pb.Command_CreateDataframeView:
		analyze.Understood(c.CreateDataframeView)
		r.createView(c.CreateDataframeView)
	case *pb.Command_SqlCommand:
		analyze.Understood(c.SqlCommand)
		return r.sql(c.SqlCommand.GetInput())
	case *pb.Command_WriteOperation:
		return r.write(c.WriteOperation)
	case *pb.Command_CheckpointCommand:
		return r.checkpoint(c.CheckpointCommand)
	default:
		panic(analyze.DeclineKind("the command", command))
	}
	return &Result{Listings: r.analyzer.Listings}
}

// sql runs a statement, or else analyzes a query and gives it back for the client to build on.
func (r *request) sql(query *pb.Relation) *Result {
	if sql := query.GetSql(); sql != nil && len(sql.GetNamedArguments())+len(sql.GetPosArguments()) == 0 {
		analyze.Understood(query)
		if command := parse.ReadCommand(r.settings, sql.GetQuery()); command != nil {
			return r.statement(command)
		}
	}
	r.analyzer.Relation(query)
	return &Result{Relation: query}
}

func (r *request) createView(view *pb.CreateDataFrameViewCommand) {
	name := parse.Identifier(view.GetName())
	if len(name) != 1 {
		panic(fault.Declined("a temporary view with a qualified name"))
	}
	r.setView(name[0], view.GetReplace(), r.analyzer.Relation(view.GetInput()), nil)
}

// Forget drops a temporary view that Spark has created, replaced or dropped, so
// that plans which name it are declined from now on.
func (s *Session) Forget(view string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.views[strings.ToLower(view)] = nil
}
