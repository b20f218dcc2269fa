package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// service is the gateway as gRPC sees it.
type service struct {
	pb.UnimplementedSparkConnectServiceServer
	*Gateway
}

func (g service) ExecutePlan(request *pb.ExecutePlanRequest, stream responseStream) error {
	s, err := g.session(stream.Context(), request, true)
	if err != nil {
		return err
	}
	return s.run(request, stream)
}

func (g service) AnalyzePlan(ctx context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	s, err := g.session(ctx, request, true)
	if err != nil {
		return nil, err
	}
	response, err := s.analyze(ctx, request)
	return &pb.AnalyzePlanResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID, Result: response.GetResult()}, err
}

func (g service) Config(ctx context.Context, request *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	s, err := g.session(ctx, request, true)
	if err != nil {
		return nil, err
	}
	response := &pb.ConfigResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
	return response, s.configure(ctx, request, response)
}

func (g service) ReattachExecute(request *pb.ReattachExecuteRequest, stream responseStream) error {
	s, err := g.session(stream.Context(), request, false)
	if err != nil {
		return err
	}
	id := request.GetOperationId()
	s.mu.Lock()
	op, over := s.operations[id], slices.ContainsFunc(s.outcomes, func(o outcome) bool { return o.id == id })
	s.mu.Unlock()
	switch {
	case op == nil && over: // told that it was not found, a client would run it again
		return invalidHandle("OPERATION_ABANDONED").New("The operation %s was released, or was left alone for too long.", id)
	case op == nil:
		return invalidHandle("OPERATION_NOT_FOUND").New("There is no operation %s.", id)
	case !op.reattachable:
		return invalidCursor("NOT_REATTACHABLE").New("The operation %s was not started as reattachable.", id)
	}
	return op.stream(stream, request.GetLastResponseId())
}

func (g service) ReleaseExecute(ctx context.Context, request *pb.ReleaseExecuteRequest) (*pb.ReleaseExecuteResponse, error) {
	s, err := g.session(ctx, request, false)
	if err != nil {
		return nil, err
	}
	response := &pb.ReleaseExecuteResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
	s.mu.Lock()
	defer s.mu.Unlock()
	op := s.operations[request.GetOperationId()]
	if op == nil {
		return response, nil // releases overtake each other
	}
	response.OperationId = &op.id
	if until := request.GetReleaseUntil(); until != nil {
		op.update(func() {
			if next, err := op.after(until.GetResponseId()); err == nil {
				op.dropBefore(next)
			}
		})
	} else {
		s.retire(op)
	}
	return response, nil
}

func (g service) Interrupt(ctx context.Context, request *pb.InterruptRequest) (*pb.InterruptResponse, error) {
	s, err := g.session(ctx, request, true)
	if err != nil {
		return nil, err
	}
	var chosen func(*operation) bool
	switch kind := request.GetInterruptType(); {
	case kind == pb.InterruptRequest_INTERRUPT_TYPE_ALL:
		chosen = func(*operation) bool { return true }
	case kind == pb.InterruptRequest_INTERRUPT_TYPE_TAG && request.GetOperationTag() != "":
		chosen = func(op *operation) bool { return slices.Contains(op.tags, request.GetOperationTag()) }
	case kind == pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID && request.GetOperationId() != "":
		chosen = func(op *operation) bool { return op.id == request.GetOperationId() }
	default:
		return nil, badArgument.New("An interrupt must be of all operations, or name a tag or an operation id.")
	}
	var ids []string
	s.mu.Lock()
	for _, op := range s.operations {
		if chosen(op) && op.status() == pb.GetStatusResponse_OperationStatus_OPERATION_STATE_RUNNING {
			op.cancel(errOperationEnded)
			ids = append(ids, op.id)
		}
	}
	s.mu.Unlock()
	if l := s.link.Load(); l != nil {
		// Streaming queries outlive their operations. A Spark that is gone runs none.
		forwarded := &pb.InterruptRequest{SessionId: l.ID, UserContext: l.User, InterruptType: request.InterruptType, Interrupt: request.Interrupt}
		response, _ := l.Service.Interrupt(ctx, forwarded)
		ids = append(ids, response.GetInterruptedIds()...)
	}
	slices.Sort(ids)
	return &pb.InterruptResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID, InterruptedIds: slices.Compact(ids)}, nil
}

func (g service) GetStatus(ctx context.Context, request *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	s, err := g.session(ctx, request, false)
	if err != nil {
		return nil, err
	}
	response := &pb.GetStatusResponse{SessionId: s.key.id, ServerSideSessionId: s.serverID}
	if request.GetOperationStatus() == nil {
		return response, nil
	}
	states := map[string]operationState{}
	s.mu.Lock()
	for _, over := range s.outcomes {
		states[over.id] = over.state
	}
	for id, op := range s.operations {
		states[id] = op.status()
	}
	s.mu.Unlock()
	ids := request.GetOperationStatus().GetOperationIds()
	if len(ids) == 0 {
		ids = slices.Sorted(maps.Keys(states))
	}
	for _, id := range ids {
		state := cmp.Or(states[id], pb.GetStatusResponse_OperationStatus_OPERATION_STATE_UNKNOWN)
		response.OperationStatuses = append(response.OperationStatuses, &pb.GetStatusResponse_OperationStatus{OperationId: id, State: state})
	}
	return response, nil
}

// FetchErrorDetails is for Spark's errors: ours are complete without it. An
// empty answer leaves the client with the short form.
func (g service) FetchErrorDetails(ctx context.Context, request *pb.FetchErrorDetailsRequest) (*pb.FetchErrorDetailsResponse, error) {
	s, err := g.session(ctx, request, true)
	if err != nil {
		return nil, err
	}
	response := &pb.FetchErrorDetailsResponse{}
	if details := s.errorDetails(request.GetErrorId()); details != nil {
		response = details
	} else if l := s.link.Load(); l != nil {
		forwarded := &pb.FetchErrorDetailsRequest{SessionId: l.ID, UserContext: l.User, ErrorId: request.GetErrorId()}
		if details, err := l.Service.FetchErrorDetails(ctx, forwarded); err == nil {
			response = details
		}
	}
	response.SessionId, response.ServerSideSessionId = s.key.id, s.serverID
	return response, nil
}

func (g service) ReleaseSession(ctx context.Context, request *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	response := &pb.ReleaseSessionResponse{SessionId: request.GetSessionId()}
	if s, err := g.session(ctx, request, false); err == nil { // to release twice is no error
		response.ServerSideSessionId = s.serverID
		g.closeSessions(func(other *session) bool { return other == s })
		if request.GetAllowReconnect() {
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(g.closed, s.key)
		}
	}
	return response, nil
}

func (g service) CloneSession(ctx context.Context, request *pb.CloneSessionRequest) (*pb.CloneSessionResponse, error) {
	source, err := g.session(ctx, request, false)
	if err != nil {
		return nil, err
	}
	key := sessionKey{source.key.user, cmp.Or(request.GetNewSessionId(), uuid.NewString())}
	g.mu.Lock()
	var clone *session
	switch _, closed := g.closed[key]; {
	case uuid.Validate(key.id) != nil:
		err = invalidClone("FORMAT").New("The session id %q is not a UUID.", key.id)
	case closed:
		err = invalidClone("ALREADY_CLOSED").New("The session %s was stopped, and its id cannot be used again.", key.id)
	case g.sessions[key] != nil:
		err = invalidClone("ALREADY_EXISTS").New("The session %s exists already.", key.id)
	default:
		if clone, err = g.openSession(key, ""); err == nil {
			clone.catalog = source.sharedCatalog()
			clone.catalog.sessions++
		}
	}
	g.mu.Unlock()
	if err == nil {
		if err = clone.copyFrom(ctx, source); err != nil {
			g.closeSessions(func(other *session) bool { return other == clone })
		}
	}
	if err != nil {
		return nil, err
	}
	return &pb.CloneSessionResponse{
		SessionId: source.key.id, ServerSideSessionId: source.serverID, NewSessionId: key.id, NewServerSideSessionId: clone.serverID,
	}, nil
}
