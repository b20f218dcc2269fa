// Package engine answers Spark Connect plans in process, exactly as Spark would, or declines.
//
// Every method's error is a [*fault.Error] (Spark raises the same), a
// [*fault.Decline] (ask Spark; nothing has changed), a [*fault.Bug], or the context's.
package engine

import (
	"context"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Session holds one client session's settings, temporary views and cached
// frames. It is safe for concurrent use. It never changes a message.
type Session struct{}

// NewSession returns a session with Spark's default settings.
func NewSession() *Session { return &Session{} }

// Configure replaces the settings that differ from Spark's defaults.
func (s *Session) Configure(explicit map[string]string) {}

// Pin analyzes a relation now and returns its schema. Until Unpin, the same
// pointer inside any later plan stands for this analysis, with the views,
// settings and files of this moment, as a classic DataFrame does. A decline is
// pinned too.
func (s *Session) Pin(ctx context.Context, relation *pb.Relation) (*pb.DataType, error) {
	return nil, fault.Declined("this plan")
}

// Unpin forgets a pinned relation. Plans pinned on top of it stay valid.
func (s *Session) Unpin(relation *pb.Relation) {}

// Analyze answers an AnalyzePlan request. The response has only its result set.
func (s *Session) Analyze(ctx context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	return nil, fault.Declined("this plan")
}

// Result is the whole answer to a plan.
type Result struct {
	Schema  *pb.DataType // nil for a command
	Batches []Batch      // at least one for a query
	// Unordered says that the answer shows an order of rows that Spark does
	// not promise, so a test that fails on it is worth confirming.
	Unordered bool
	// Relation is set for a SQL command: it is the SqlCommandResult's relation.
	Relation *pb.Relation
}

// Batch is one Arrow IPC stream.
type Batch struct {
	Rows int64
	Data []byte
}

// Execute runs a query or a command.
func (s *Session) Execute(ctx context.Context, plan *pb.Plan) (*Result, error) {
	return nil, fault.Declined("this plan")
}

// Forget drops a temporary view that Spark has replaced or dropped, so that
// plans which name it are declined from now on.
func (s *Session) Forget(view string) {}
