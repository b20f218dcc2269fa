package gateway

import (
	"github.com/google/uuid"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// A checkpoint that the engine has made is inline data, kept as a frame under
// the id that the client is given. So either engine can read it.

// keepCheckpoint returns the response that names a new checkpoint of a frame.
func (s *session) keepCheckpoint(data *pb.Relation, of *frame) *pb.ExecutePlanResponse {
	id, st := uuid.NewString(), *of.state
	st.views = nil
	s.checkpoints.Store(id, &frame{message: data, state: &st, words: words{}, shuffled: of.shuffled, gathered: of.gathered})
	result := &pb.CheckpointCommandResult{Relation: connect.Cached(id).GetCachedRemoteRelation()}
	return &pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_CheckpointCommandResult{CheckpointCommandResult: result}}
}

// readCheckpoint returns the relation that takes the place of a reference in f, or nil if it is not to one of these.
func (s *session) readCheckpoint(f *frame, reference *pb.Relation) *pb.Relation {
	kept, ok := s.checkpoints.Load(reference.GetCachedRemoteRelation().GetRelationId())
	if !ok {
		return nil
	}
	// A step that does nothing carries the reference's plan id.
	same := &pb.WithColumnsRenamed{Input: f.use(kept.(*frame))}
	return &pb.Relation{Common: reference.GetCommon(), RelType: &pb.Relation_WithColumnsRenamed{WithColumnsRenamed: same}}
}

// dropCheckpoint reports whether the plan removes one of these, and does so.
func (s *session) dropCheckpoint(plan *pb.Plan) bool {
	kept, ok := s.checkpoints.LoadAndDelete(plan.GetCommand().GetRemoveCachedRemoteRelationCommand().GetRelation().GetRelationId())
	if ok {
		s.engine.Unpin(kept.(*frame).relation())
	}
	return ok
}
