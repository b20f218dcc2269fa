package spark

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// Session is a session on real Spark. It adds to plain Spark Connect what a
// classic DataFrame has: an analysis that is done once, and input that is an RDD.
type Session struct {
	*connect.Session
	server *Server

	mu      sync.Mutex
	thawed  []string
	workers string // the path of its workers' script
}

// Frozen is a relation that Spark has analyzed and keeps.
type Frozen struct {
	ID      string
	StandIn *pb.Relation // what to put in its place in later plans
	Schema  *pb.DataType
}

// Freeze analyzes a relation with the session's present views and settings, and
// keeps the result. A cluster keeps it as a temporary view with a random name.
func (s *Session) Freeze(ctx context.Context, relation *pb.Relation) (Frozen, error) {
	frozen := Frozen{ID: "sparkproof_" + strings.ReplaceAll(uuid.NewString(), "-", "")}
	s.mu.Lock()
	thawed := s.thawed
	s.thawed = nil
	s.mu.Unlock()

	var request *pb.Relation
	var err error
	if s.server.Local() {
		frozen.StandIn = connect.Cached(frozen.ID)
		request, err = hostRequest("freeze", relation, append([]string{frozen.ID}, thawed...)...)
	} else {
		for _, id := range thawed {
			err = errors.Join(err, s.Run(ctx, connect.DropView(id)))
		}
		if err == nil {
			err = s.Run(ctx, connect.CreateView(frozen.ID, relation))
		}
		frozen.StandIn = connect.Table(frozen.ID)
		if alias := qualifier(relation); alias != "" {
			frozen.StandIn = &pb.Relation{RelType: &pb.Relation_SubqueryAlias{SubqueryAlias: &pb.SubqueryAlias{Input: frozen.StandIn, Alias: alias}}}
		}
		request = frozen.StandIn
	}
	if err != nil {
		return frozen, err
	}
	frozen.StandIn.Common = relation.GetCommon()
	response, err := s.Analyze(ctx, connect.SchemaOf(request))
	frozen.Schema = response.GetSchema().GetSchema()
	return frozen, err
}

// qualifier returns the name by which a relation's columns can be qualified,
// which a view over it would hide.
func qualifier(relation *pb.Relation) string {
	if table := relation.GetRead().GetNamedTable().GetUnparsedIdentifier(); table != "" {
		return strings.Trim(table[strings.LastIndex(table, ".")+1:], "`")
	}
	return relation.GetSubqueryAlias().GetAlias()
}

// Thaw lets Spark forget a frozen relation, along with the next Freeze.
// Relations that were frozen on top of it stay valid.
func (s *Session) Thaw(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thawed = append(s.thawed, id)
}

// Slice returns a relation that has inline data as classic PySpark has it: in
// an RDD of so many partitions. The nearest thing on a cluster is a checkpoint,
// which Spark splits evenly, into no more partitions than rows, and whose size
// it knows. The caller must keep others from the session's settings meanwhile.
func (s *Session) Slice(ctx context.Context, data *pb.Relation, rows, slices int) (*pb.Relation, error) {
	if s.server.Local() {
		sizes := make([]string, slices)
		for i, size := range connect.SliceSizes(rows, slices) {
			sizes[i] = strconv.Itoa(size)
		}
		return hostRequest("slice", data, sizes...)
	}

	key := "spark.sql.leafNodeDefaultParallelism"
	before, err := s.Settings(ctx)
	if err == nil {
		err = s.Set(ctx, &pb.KeyValue{Key: key, Value: new(strconv.Itoa(slices))})
	}
	if err != nil {
		return nil, err
	}
	sliced := connect.Copy(data)
	checkpoint := &pb.CheckpointCommand{Relation: data, Local: true, Eager: true}
	plan := connect.Run(&pb.Command{CommandType: &pb.Command_CheckpointCommand{CheckpointCommand: checkpoint}})
	err = s.Execute(ctx, &pb.ExecutePlanRequest{Plan: plan}, func(response *pb.ExecutePlanResponse) error {
		if result := response.GetCheckpointCommandResult(); result != nil {
			sliced = connect.Cached(result.GetRelation().GetRelationId())
		}
		return nil
	})
	if connect.ErrorInfo(err) != nil {
		err = nil // a server without checkpoints gets the data as it is
	}
	ctx = context.WithoutCancel(ctx)
	if value, ok := before[key]; ok {
		return sliced, errors.Join(err, s.Set(ctx, &pb.KeyValue{Key: key, Value: &value}))
	}
	return sliced, errors.Join(err, s.Unset(ctx, key))
}

// SetWorkers says how the Python workers that start from now on are to run. A
// cluster has its own.
func (s *Session) SetWorkers(ctx context.Context, workers Workers) error {
	if !s.server.Local() {
		return nil
	}
	response, err := s.Config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Get{Get: &pb.ConfigRequest_Get{}}})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers = s.server.slot.path("workers", response.GetServerSideSessionId())
	script := workers.script()
	return errors.Join(writePrivate(s.workers, script), writePrivate(s.server.slot.path("workers", "latest"), script))
}

// Clone returns a copy of the session, with its settings, views and functions.
func (s *Session) Clone(ctx context.Context) (*Session, error) {
	clone := &Session{Session: s.server.client.NewSession(), server: s.server}
	_, err := s.Service.CloneSession(ctx, &pb.CloneSessionRequest{SessionId: s.ID, UserContext: s.User, NewSessionId: &clone.ID})
	if err != nil {
		return nil, err
	}
	// Spark copies the views when the clone first uses its catalog, so have it do that now.
	return clone, clone.Run(ctx, connect.DropView("sparkproof_none"))
}

// Close ends the session, with its queries, streams and workers.
func (s *Session) Close(ctx context.Context) error {
	if s.server.Local() {
		s.mu.Lock()
		defer s.mu.Unlock()
		return errors.Join(s.server.manage(ctx, "close", s.User.GetUserId(), s.ID), os.RemoveAll(s.workers))
	}
	_, err := s.Service.ReleaseSession(ctx, &pb.ReleaseSessionRequest{SessionId: s.ID, UserContext: s.User})
	if status.Code(err) == codes.Unimplemented {
		return nil // before 4.0, sessions only expire
	}
	return err
}
