package gateway

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

const (
	// bufferBytes bounds both the responses that wait for the client, and those
	// that are kept in case it asks for them again.
	bufferBytes = 10 << 20
	// detachedLimit is how long an operation outlives its client's stream.
	detachedLimit = time.Minute
	maxOutcomes   = 1000
)

type (
	responseStream = grpc.ServerStreamingServer[pb.ExecutePlanResponse]
	operationState = pb.GetStatusResponse_OperationStatus_OperationState
)

// operation is one ExecutePlan request. A reattachable one runs apart from the
// call that made it, and its responses wait in a buffer.
type operation struct {
	id           string
	tags         []string
	reattachable bool
	cancel       context.CancelCauseFunc

	mu        sync.Mutex
	changed   *sync.Cond
	responses []*pb.ExecutePlanResponse
	first     int // the number of responses[0]
	sent      int // the number of the next response for the client
	reader    int // counts attachments; only the latest may read
	detached  time.Time
	done      bool
	unordered bool
	err       error
	state     operationState
}

// outcome is what GetStatus says of an operation that is over.
type outcome struct {
	id    string
	state operationState
}

func (s *session) run(request *pb.ExecutePlanRequest, stream responseStream) error {
	op := &operation{id: request.GetOperationId(), tags: request.GetTags(), state: pb.GetStatusResponse_OperationStatus_OPERATION_STATE_RUNNING}
	op.changed = sync.NewCond(&op.mu)
	if request.OperationId == nil {
		op.id = uuid.NewString()
		request.OperationId = &op.id
	} else if uuid.Validate(op.id) != nil {
		return invalidHandle("FORMAT").New("The operation id %q is not a UUID.", op.id)
	}
	ctx := stream.Context()
	for _, option := range request.GetRequestOptions() {
		if option.GetReattachOptions().GetReattachable() {
			op.reattachable, ctx = true, context.WithoutCancel(ctx)
		}
	}
	ctx, op.cancel = context.WithCancelCause(ctx)

	s.mu.Lock()
	taken := s.operations[op.id] != nil
	if !taken {
		s.operations[op.id] = op
	}
	s.mu.Unlock()
	if taken {
		op.cancel(nil)
		return invalidHandle("OPERATION_ALREADY_EXISTS").New("The operation %s has already been started.", op.id)
	}

	if op.reattachable {
		go s.produce(ctx, op, request, func(response *pb.ExecutePlanResponse) error { return op.push(ctx, response) })
		return op.stream(stream, "")
	}
	s.produce(ctx, op, request, stream.Send)
	s.mu.Lock()
	s.retire(op)
	s.mu.Unlock()
	return op.end(stream)
}

// produce answers the request, and gives each response to deliver.
func (s *session) produce(ctx context.Context, op *operation, request *pb.ExecutePlanRequest, deliver func(*pb.ExecutePlanResponse) error) {
	defer context.AfterFunc(s.ctx, func() { op.cancel(canceled.New("The session was stopped.")) })()
	count, unordered := 0, false
	emit := func(response *pb.ExecutePlanResponse) error {
		response.SessionId, response.ServerSideSessionId, response.OperationId = s.key.id, s.serverID, op.id
		response.ResponseId = op.id + "/" + strconv.Itoa(count)
		count++
		return deliver(response)
	}
	err := s.gateway.guard(func() (err error) {
		unordered, err = s.execute(ctx, request, emit)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil && op.reattachable {
			complete := &pb.ExecutePlanResponse_ResultComplete_{ResultComplete: &pb.ExecutePlanResponse_ResultComplete{}}
			return emit(&pb.ExecutePlanResponse{ResponseType: complete})
		}
		return err
	})
	op.update(func() {
		op.done, op.err, op.unordered = true, err, unordered
		switch {
		case err == nil:
			op.state = pb.GetStatusResponse_OperationStatus_OPERATION_STATE_SUCCEEDED
		case ctx.Err() != nil:
			op.state = pb.GetStatusResponse_OperationStatus_OPERATION_STATE_CANCELLED
		default:
			op.state = pb.GetStatusResponse_OperationStatus_OPERATION_STATE_FAILED
		}
	})
}

func (op *operation) update(change func()) {
	op.mu.Lock()
	defer op.mu.Unlock()
	change()
	op.changed.Broadcast()
}

// await waits, with op.mu held, until ready or until the context ends.
func (op *operation) await(ctx context.Context, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() { op.update(func() {}) })()
	}
	for !ready() {
		if err := ctx.Err(); err != nil {
			return err
		}
		op.changed.Wait()
	}
	return nil
}

// overflows reports whether responses fill the buffer.
func overflows(responses []*pb.ExecutePlanResponse) bool {
	const maxResponses = 256
	size := 0
	for _, response := range responses {
		size += proto.Size(response)
	}
	return size > bufferBytes || len(responses) > maxResponses
}

// push waits for room, so that Spark goes no faster than the client.
func (op *operation) push(ctx context.Context, response *pb.ExecutePlanResponse) (err error) {
	op.update(func() {
		if err = op.await(ctx, func() bool { return !overflows(op.responses[op.sent-op.first:]) }); err == nil {
			op.responses = append(op.responses, response)
		}
	})
	return err
}

// after returns the number of the response that follows an id. It needs op.mu.
func (op *operation) after(id string) (int, error) {
	next := 0
	if id != "" {
		number, err := strconv.Atoi(strings.TrimPrefix(id, op.id+"/"))
		if next = number + 1; err != nil || number < 0 || next > op.first+len(op.responses) {
			return 0, invalidCursor("POSITION_NOT_FOUND").New("The operation has no response %q.", id)
		}
	}
	if next < op.first {
		return 0, invalidCursor("POSITION_NOT_AVAILABLE").New("The responses after %q are no longer kept.", id)
	}
	return next, nil
}

// dropBefore forgets responses that the client has had. It needs op.mu.
func (op *operation) dropBefore(number int) {
	if n := min(number, op.sent) - op.first; n > 0 {
		op.responses, op.first = slices.Delete(op.responses, 0, n), op.first+n
	}
}

// stream sends the responses that follow the one with this id, to the end.
func (op *operation) stream(stream responseStream, lastID string) (err error) {
	var reader int
	op.update(func() {
		var next int
		if next, err = op.after(lastID); err == nil {
			op.reader++
			reader, op.sent, op.detached = op.reader, next, time.Time{}
		}
	})
	if err != nil {
		return err
	}
	defer op.update(func() {
		if op.reader == reader {
			op.detached = time.Now()
		}
	})
	for err == nil {
		var response *pb.ExecutePlanResponse
		op.update(func() {
			waiting := func() bool { return op.sent < op.first+len(op.responses) }
			err = op.await(stream.Context(), func() bool { return waiting() || op.done || op.reader != reader })
			if op.reader != reader {
				err = invalidCursor("DISCONNECTED").New("Another call has attached to the operation.")
			}
			if err == nil && waiting() {
				for op.sent-op.first > 1 && overflows(op.responses[:op.sent-op.first]) {
					op.dropBefore(op.first + 1)
				}
				response = op.responses[op.sent-op.first]
				op.sent++
			}
		})
		if response != nil {
			err = stream.Send(response)
		} else if err == nil {
			return op.end(stream)
		}
	}
	return err
}

// end returns the verdict of an operation that is done.
func (op *operation) end(stream responseStream) error {
	if op.unordered {
		stream.SetTrailer(metadata.Pairs(unorderedTrailer, "1"))
	}
	return op.err
}

func (op *operation) abandoned(now time.Time) bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	return !op.detached.IsZero() && now.Sub(op.detached) > detachedLimit
}

func (op *operation) status() operationState {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.state
}

// retire stops an operation, and forgets all but its outcome. It needs s.mu.
func (s *session) retire(op *operation) {
	if s.operations[op.id] != op {
		return
	}
	delete(s.operations, op.id)
	state := op.status()
	if state == pb.GetStatusResponse_OperationStatus_OPERATION_STATE_RUNNING {
		state = pb.GetStatusResponse_OperationStatus_OPERATION_STATE_CANCELLED
	}
	op.cancel(errOperationEnded)
	s.outcomes = append(s.outcomes[max(0, len(s.outcomes)-maxOutcomes):], outcome{op.id, state})
}

var errOperationEnded = canceled.New("The operation was released or interrupted.")
