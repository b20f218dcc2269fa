package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Under [Both] the client gets the engine's answer, and Spark is asked the same
// question beside it. Spark is never asked anything that has an effect.

const (
	// crossCheck is why Spark is needed. It is no hand-over, and is not counted as one.
	crossCheck = "--engine both"
	// repeats is how often Spark must say the same again before a difference is
	// held against the engine: its tasks race for ties, and to be the first to fail.
	repeats = 4
)

// checkedEngine is the part of [engine.Session] that only checks use.
type checkedEngine interface {
	Variation(context.Context, *pb.Relation) (engine.Variation, error)
}

// answered reports whether the engine gave rows, a schema or Spark's error.
func answered(err error) bool {
	_, isSparks := errors.AsType[*fault.Error](err)
	return err == nil || isSparks
}

// onlyReads reports whether a plan may be run twice. A SELECT may, even if it has a word such as "update".
func onlyReads(plan *pb.Plan) bool {
	root := plan.GetRoot()
	head := statementHead(cmp.Or(root.GetSql(), root.GetWithRelations().GetRoot().GetSql()).GetQuery())
	return effectOf(plan).isNone() || len(head) > 0 && slices.Contains([]string{"select", "values", "table"}, head[0])
}

// executeChecked is the engine's Execute, with a check if one is wanted.
func (s *session) executeChecked(ctx context.Context, plan *pb.Plan, f *frame) (*engine.Result, error) {
	if s.gateway.options.Engine != Both {
		return s.engine.Execute(ctx, plan)
	}
	// What a command stores is checked as a query, before the command can change what that reads.
	command := plan.GetCommand()
	for _, input := range []*pb.Relation{command.GetWriteOperation().GetInput(), command.GetCheckpointCommand().GetRelation()} {
		if input != nil && !s.runsUserCode(f) {
			query := f.with(connect.Query(input))
			if _, err := s.executeChecked(ctx, query.message.(*pb.Plan), query); !answered(err) && declined(err) == "" {
				return nil, err
			}
		}
	}

	result, err := s.engine.Execute(ctx, plan)
	if !answered(err) || !onlyReads(plan) {
		return result, err
	}
	var failure error
	if plan.GetRoot() != nil {
		failure = s.checkQuery(ctx, f, result, err)
	} else if query := command.GetSqlCommand().GetInput(); query != nil && err != nil { // or else the client will ask about it
		failure = s.checkSchema(ctx, f.part(query), nil, err)
	}
	if failure != nil {
		return nil, failure
	}
	return result, err
}

// checkSchema holds the engine's analysis of a frame against Spark's. It
// returns an error only if Spark could not be asked.
func (s *session) checkSchema(ctx context.Context, f *frame, schema *pb.DataType, raisedByEngine error) error {
	if s.gateway.options.Engine != Both || !answered(raisedByEngine) || !onlyReads(connect.Query(f.relation())) {
		return nil
	}
	theirs := answer{}
	err := s.handOver(ctx, crossCheck, effect{}, func(ctx context.Context, l *link) (err error) {
		theirs.schema, err = l.schema(ctx, f)
		return err
	}, func(context.Context, *link) error { return nil })
	if theirs.err = err; err != nil && !raised(err) {
		return err
	}
	s.gateway.counter.update(func(t *Tally) { t.Checks.Schemas++ })
	s.disagree(ctx, f, false, differences(theirs, answer{schema: schema, err: raisedByEngine}, allowance{}))
	return nil
}

// checkQuery is like checkSchema, for the rows too. Its frame holds a whole plan.
func (s *session) checkQuery(ctx context.Context, f *frame, result *engine.Result, raisedByEngine error) error {
	root := f.message.(*pb.Plan).GetRoot()
	ours, allowed := answer{err: raisedByEngine}, allowance{drawn: root.GetShowString() != nil}
	if raisedByEngine == nil {
		ours.schema, allowed.anyOrder = result.Schema, result.OrderGuessed
		for _, batch := range result.Batches {
			ours.batches = append(ours.batches, batch.Data)
		}
	}
	var variation engine.Variation
	if e, ok := s.engine.(checkedEngine); ok {
		variation, _ = e.Variation(ctx, root) // what cannot be analyzed does not vary
	}
	allowed.columns = variation.Columns
	skip := func(why string) error {
		s.gateway.counter.update(func(t *Tally) { t.Checks.Skipped = addReason(t.Checks.Skipped, why, currentTest(ctx)) })
		if raisedByEngine != nil {
			return nil // it may have come from running the query, which an analysis would not show
		}
		return s.checkSchema(ctx, f.part(root), ours.schema, nil)
	}
	const byChance = "the clock, or random values without a seed"
	switch {
	case s.runsUserCode(f):
		return skip("a user-defined function, which must run only once")
	case variation.Rows || variation.Outcome && raisedByEngine != nil:
		return skip(byChance)
	}

	first, err := s.askSpark(ctx, f)
	if err != nil {
		return err
	}
	if first.err != nil && variation.Outcome {
		return skip(byChance)
	}
	found, steady := differences(first, ours, allowed), allowed
	// An order that varies is no excuse for other rows.
	steady.anyOrder = allowed.anyOrder || found != nil && found.kind != orderDiffers
	for i := 0; found != nil && i < repeats; i++ {
		again, err := s.askSpark(ctx, f)
		switch {
		case err != nil:
			return err
		case differences(again, ours, allowed) == nil:
			found = nil
		case differences(first, again, steady) != nil:
			return skip("an answer that Spark itself varies")
		}
	}
	s.gateway.counter.update(func(t *Tally) { t.Checks.Queries++ })
	s.disagree(ctx, f.with(root), true, found)
	return nil
}

// askSpark runs a frame on Spark. Spark's own error is part of the answer.
func (s *session) askSpark(ctx context.Context, f *frame) (a answer, err error) {
	request := &pb.ExecutePlanRequest{}
	err = s.handOver(ctx, crossCheck, effect{}, func(ctx context.Context, l *link) error {
		plan, err := l.translate(ctx, f)
		request.Plan, _ = plan.(*pb.Plan)
		return err
	}, func(ctx context.Context, l *link) error {
		return l.Execute(ctx, request, func(response *pb.ExecutePlanResponse) error {
			if response.GetSchema() != nil {
				a.schema = response.GetSchema()
			}
			if batch := response.GetArrowBatch(); batch != nil {
				a.batches = append(a.batches, batch.GetData())
			}
			return nil
		})
	})
	if raised(err) {
		return answer{err: err}, nil
	}
	return a, err
}

// runsUserCode reports whether a frame may call a function of the user's, which may have effects.
func (s *session) runsUserCode(root *frame) (found bool) {
	registered := words{}
	s.mu.Lock()
	for _, e := range s.journal {
		if name, ok := strings.CutPrefix(e.key, "function "); ok {
			registered[name] = true
		}
	}
	s.mu.Unlock()
	for _, f := range root.lineage() {
		found = found || f.words.firstOf(registered) != ""
		_, _ = connect.Rewrite(f.message, func(message proto.Message) (proto.Message, error) { // the visitor never fails
			switch message := message.(type) {
			case *pb.CommonInlineUserDefinedFunction, *pb.CommonInlineUserDefinedTableFunction:
				found = true
			case *pb.Relation:
				if f.inputs[message] != nil {
					return message, nil
				}
			}
			return nil, nil
		})
	}
	return found
}

// with returns a frame of the same moment and inputs for another message, made of f's parts.
func (f *frame) with(message proto.Message) *frame {
	other := f.part(&pb.Relation{})
	other.message = message
	return other
}

// usedViews returns the views that a frame's own messages may name, sorted.
func (f *frame) usedViews() (views []*view) {
	for _, v := range f.state.views {
		if f.named && f.words.mention(v.name) {
			views = append(views, v)
		}
	}
	slices.SortFunc(views, func(a, b *view) int { return strings.Compare(a.name, b.name) })
	return views
}

// lineage returns a frame, after all the frames and views that it is made from.
func (f *frame) lineage() (frames []*frame) {
	seen := map[*frame]bool{}
	var add func(*frame)
	add = func(f *frame) {
		if seen[f] {
			return
		}
		seen[f] = true
		for _, input := range f.inputs {
			add(input)
		}
		for _, v := range f.usedViews() {
			add(v.frame)
		}
		frames = append(frames, f)
	}
	add(f)
	return frames
}
