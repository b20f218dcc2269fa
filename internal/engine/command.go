package engine

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var viewExists = fault.Condition{Class: fault.Analysis, Name: "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", SQLState: "42P07"}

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

// sql analyzes a query, and gives it back for the client to build on.
func (r *request) sql(query *pb.Relation) *Result {
	r.analyzer.Relation(query)
	return &Result{Relation: query}
}

func (r *request) createView(view *pb.CreateDataFrameViewCommand) {
	name := parse.Identifier(view.GetName())
	if len(name) != 1 {
		panic(fault.Declined("a temporary view with a qualified name"))
	}
	frame, key := r.analyzer.Relation(view.GetInput()), strings.ToLower(name[0])
	r.mu.Lock()
	defer r.mu.Unlock()
	switch old, exists := r.views[key]; {
	case view.GetReplace():
	case exists && old != nil:
		panic(viewExists.New("There is already a temporary view %s.", types.Quote(name[0])))
	case exists:
		panic(fault.Declined("a view that Spark may hold"))
	}
	r.views[key] = frame
}

// Forget drops a temporary view that Spark has created, replaced or dropped, so
// that plans which name it are declined from now on.
func (s *Session) Forget(view string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.views[strings.ToLower(view)] = nil
}
