package gateway

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/udf"
	"github.com/sparkproof/sparkproof/internal/settings"
)

// tryEmbedded asks the engine, unless the plan is known to need Spark. It
// returns the reason for a hand-over, or else the engine's verdict.
func (s *session) tryEmbedded(f *frame, needsSpark string, ask func() error) (reason string, err error) {
	if err := s.guardSelfJoin(f, false); err != nil {
		return "", err
	}
	reason, err = s.askEngine(f, needsSpark, ask)
	if refusal := s.guardSelfJoin(f, reason != ""); refusal != nil {
		return "", refusal
	}
	return reason, err
}

func (s *session) askEngine(f *frame, needsSpark string, ask func() error) (reason string, err error) {
	if s.gateway.options.Engine == Spark {
		return "--engine spark", nil
	}
	if _, set := f.state.settings[settings.TimeZone]; !set && f.state.zone == "" {
		return "this machine's time zone", nil
	}
	if reason := cmp.Or(needsSpark, f.sparkOnly); reason != "" {
		return reason, nil
	}
	err = ask()
	if missing, ok := errors.AsType[*fault.Error](err); ok && s.sharedCatalog().changed.Load() &&
		(strings.HasPrefix(missing.Name, "TABLE_OR_VIEW_NOT_FOUND") || missing.Name == "UNRESOLVED_ROUTINE") {
		return "a name that only Spark may know", nil
	}
	if reason := declined(err); reason != "" {
		return reason, nil
	}
	return "", err
}

// needsSpark returns why the engine's view of the catalog will not do for a plan, or "".
func (s *session) needsSpark(plan *pb.Plan, st *state) string {
	c := s.sharedCatalog()
	if create := plan.GetCommand().GetCreateDataframeView(); create != nil && !create.GetReplace() {
		if v := st.views[st.viewKey(create.GetName())]; v != nil && !v.embedded || v == nil && s.mayBeSparks(create.GetName()) {
			return "a view that Spark holds"
		}
	}
	switch operation := plan.GetRoot().GetCatalog().GetCatType().(type) {
	case nil:
	case *pb.Catalog_DropTempView:
		name := operation.DropTempView.GetViewName()
		if v := st.views[st.viewKey(name)]; v != nil && !v.embedded || v == nil && s.mayBeSparks(name) {
			return "a view that Spark holds"
		}
	case *pb.Catalog_ClearCache:
		if c.cached.Load() {
			return sparksCache
		}
	default:
		if c.changed.Load() || c.cached.Load() {
			return "a catalog that Spark has changed"
		}
	}
	return ""
}

// execute answers a plan, and reports whether the answer shows an order of rows
// that Spark does not promise.
//
// Every answer passes through emit, and the outcome is known on return, so this
// is the place for observers.
func (s *session) execute(ctx context.Context, request *pb.ExecutePlanRequest, emit func(*pb.ExecutePlanResponse) error) (unordered bool, err error) {
	sent, err := decompress(cmp.Or(request.GetPlan(), &pb.Plan{}))
	if err != nil {
		return false, err
	}
	plan, f, err := receive(s, sent)
	if err != nil {
		return false, err
	}
	// A SQL query comes back as the relation that was sent. It must be the
	// client's own, with its references to frames.
	relay := func(response *pb.ExecutePlanResponse) error {
		input := sent.GetCommand().GetSqlCommand().GetInput()
		if result := response.GetSqlCommandResult(); input != nil && result != nil && result.GetRelation().GetLocalRelation() == nil {
			result.Relation = input
		}
		return emit(response)
	}

	if s.dropCheckpoint(plan) {
		return false, nil
	}
	e := effectOf(plan)
	if err := s.guardSharedCache(e); err != nil {
		return false, err
	}
	var result *engine.Result
	needsSpark := e.reason
	if c := s.sharedCatalog(); e.reported && (e.settings || !c.changed.Load() && !c.cached.Load()) {
		needsSpark = ""
	}
	if s.mayBeHiddenByCache(f) {
		needsSpark = changedSinceCached
	}
	reason, err := s.tryEmbedded(f, cmp.Or(needsSpark, s.needsSpark(plan, f.state)), func() (err error) {
		if result = s.setBySQL(plan.GetCommand().GetSqlCommand().GetInput().GetSql()); result != nil {
			return nil
		}
		if function := plan.GetCommand().GetRegisterFunction(); function.GetPythonUdf() != nil {
			s.recordFunction(plan, function.GetFunctionName(), s.engine.Register(function))
			result = &engine.Result{}
		} else if result, err = s.executeChecked(udf.WithRunner(ctx, pythonRunner{s}), plan, f); err == nil {
			s.recordEmbedded(plan, f, result)
		}
		return err
	})
	if reason != "" {
		err = s.executeOnSpark(ctx, reason, request, f, e, relay)
		s.count(err, func(t *Tally) { t.Spark++ })
		return plan.GetRoot() != nil && f.unordered(plan.GetRoot()), err
	}
	s.count(err, func(t *Tally) { t.Embedded++ })
	if err != nil {
		return false, s.withDetails(err)
	}
	if result.Checkpoint != nil {
		return false, emit(s.keepCheckpoint(result.Checkpoint, f))
	}
	return result.Unordered, emitResult(result, relay)
}

func (s *session) count(err error, add func(*Tally)) {
	if err == nil || raised(err) {
		s.gateway.counter.update(add)
	}
}

func emitResult(result *engine.Result, emit func(*pb.ExecutePlanResponse) error) error {
	var responses []*pb.ExecutePlanResponse
	if result.Relation != nil {
		sql := &pb.ExecutePlanResponse_SqlCommandResult{Relation: result.Relation}
		responses = append(responses, &pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{SqlCommandResult: sql}})
	}
	if result.Schema != nil {
		responses = append(responses, &pb.ExecutePlanResponse{Schema: result.Schema})
	}
	var offset int64
	for _, batch := range result.Batches {
		arrow := &pb.ExecutePlanResponse_ArrowBatch{RowCount: batch.Rows, Data: batch.Data, StartOffset: new(offset)}
		responses = append(responses, &pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: arrow}})
		offset += batch.Rows
	}
	for _, response := range responses {
		if err := emit(response); err != nil {
			return err
		}
	}
	return nil
}

// handOver is onSpark for a plan: Spark catches up first, and the session takes
// note of the plan's effect afterwards.
func (s *session) handOver(ctx context.Context, reason string, e effect, prepare, send func(context.Context, *link) error) error {
	var settle func(context.Context, bool) error
	return s.onSpark(ctx, reason, func(ctx context.Context, l *link) (err error) {
		if err = l.catchUp(ctx); err == nil && prepare != nil {
			err = prepare(ctx, l)
		}
		if err == nil {
			settle, err = l.cede(ctx, e)
		}
		return err
	}, func(ctx context.Context, l *link) error {
		err := send(ctx, l)
		if e.isNone() {
			return err
		}
		// Spark may have done it even though the client has left.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return cmp.Or(err, s.inTurn(ctx, func() error { return settle(ctx, !raised(err)) }))
	})
}

func (s *session) executeOnSpark(ctx context.Context, reason string, request *pb.ExecutePlanRequest, f *frame, e effect, emit func(*pb.ExecutePlanResponse) error) error {
	forwarded := connect.Copy(request)
	return s.handOver(ctx, reason, e, func(ctx context.Context, l *link) error {
		plan, err := l.translate(ctx, f)
		forwarded.Plan, _ = plan.(*pb.Plan)
		return err
	}, func(ctx context.Context, l *link) error {
		err := l.Execute(ctx, forwarded, emit)
		if ctx.Err() != nil {
			l.interrupt(ctx, request.GetOperationId())
		}
		create := f.message.(*pb.Plan).GetCommand().GetCreateDataframeView()
		if err != nil || create == nil || create.GetIsGlobal() {
			return err
		}
		v, key := &view{name: create.GetName(), frame: f.part(create.GetInput())}, f.state.viewKey(create.GetName())
		s.sharedCatalog().changed.Store(true)
		s.engine.Forget(unquote(v.name))
		return s.inTurn(context.WithoutCancel(ctx), func() error {
			s.changeViews(func(views map[string]*view) { views[key], l.views[key] = v, v })
			return nil
		})
	})
}

// interrupt stops an operation whose client has left.
func (l *link) interrupt(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	_, _ = l.Service.Interrupt(ctx, &pb.InterruptRequest{ // closing the session stops it at the latest
		SessionId: l.ID, UserContext: l.User,
		InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID, Interrupt: &pb.InterruptRequest_OperationId{OperationId: id},
	})
}
