package gateway

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/spark"
)

const (
	// frameReference is the id of a cached relation that stands for a kept frame.
	frameReference = "sparkproof-frame"
	maxSlices      = 100_000
)

// frame is a plan and the moment at which it arrived. The shim has each
// DataFrame's frame kept, and builds on it by reference; any other lasts for
// its request.
type frame struct {
	message  proto.Message // the whole plan, with the inputs' own messages inside it
	state    *state
	inputs   map[*pb.Relation]*frame
	words    words           // the names that it may use, not counting its inputs
	listings engine.Listings // the files that the engine found for it, not counting its inputs

	// These count its inputs too.
	depth      int
	sparkOnly  string // why the engine must not be asked
	named      bool   // it reads a table or view
	reads      bool   // it reads anything but inline data
	shuffled   bool   // Spark does not promise the order of some step's rows
	selfJoined bool   // it has a reference that only the engine and classic Spark read alike
	gathered   bool   // the order of rows shows within values

	ceded atomic.Bool // Spark has cached it or an input since, and so has its rows
	twins sync.Map    // *link to *twin; a clone's link shares frames with its source's
}

// twin is what a session on Spark keeps of a frame. It is guarded by session.turn.
type twin struct {
	frozen *spark.Frozen
	sliced map[*pb.Relation]*pb.Relation
}

func (f *frame) relation() *pb.Relation { return f.message.(*pb.Relation) }

// receive turns a message from the client into a frame, whose plan is whole:
// decompressed, with kept frames and cached data in place of their references.
//
// Every plan passes here once, before either engine sees it, so this is the
// place for rewriters.
func receive[M proto.Message](s *session, message M) (M, *frame, error) {
	s.mu.Lock()
	s.used = true
	f := &frame{state: s.state, words: words{}}
	s.mu.Unlock()

	var visit connect.Visitor
	visit = func(message proto.Message) (proto.Message, error) {
		switch message := message.(type) {
		case *pb.Plan:
			if compressed := message.GetCompressedOperation(); compressed != nil {
				plan, err := decompress(message)
				if err != nil {
					return nil, err
				}
				return connect.Rewrite(plan, visit)
			}
			if message.GetRoot().GetRelType() == nil && message.GetCommand().GetCommandType() == nil &&
				len(message.GetRoot().ProtoReflect().GetUnknown())+len(message.GetCommand().ProtoReflect().GetUnknown()) == 0 {
				return nil, invalidPlan.New("The plan has neither a relation nor a command.")
			}
		case *pb.Relation:
			if message.GetCachedRemoteRelation().GetRelationId() == frameReference {
				return s.follow(f, message.GetCommon().GetPlanId())
			}
			if checkpoint := s.readCheckpoint(f, message); checkpoint != nil {
				return checkpoint, nil
			}
			if message.GetCachedLocalRelation() != nil || message.GetChunkedCachedLocalRelation() != nil {
				return s.inline(message)
			}
			if _, slices, _ := connect.Sliced(message); slices > maxSlices {
				return nil, invalidPlan.New("%d slices are more than the limit of %d.", slices, maxSlices)
			}
		}
		f.note(message)
		return nil, nil
	}
	whole, err := connect.Rewrite(message, visit)
	f.message = whole
	if f.named {
		f.words.follow(f.state.views)
	}
	if f.sparkOnly == "" {
		f.sparkOnly = s.shadowed(f.words)
	}
	return whole, f, err
}

func decompress(plan *pb.Plan) (*pb.Plan, error) {
	if plan.GetCompressedOperation() == nil {
		return plan, nil
	}
	plan, err := connect.Decompress(plan.GetCompressedOperation())
	if err != nil {
		return nil, cannotParse.New("The compressed plan cannot be read: %v.", err)
	}
	return plan, nil
}

// follow makes a kept frame an input of f, and returns its relation.
func (s *session) follow(f *frame, id int64) (proto.Message, error) {
	s.mu.Lock()
	input := s.frames[id]
	s.mu.Unlock()
	if input == nil {
		return nil, ourFault("the plan refers to frame %d, which this session does not keep", id)
	}
	return f.use(input), nil
}

// use makes a frame an input of f, and returns its relation.
func (f *frame) use(input *frame) *pb.Relation {
	if f.inputs == nil {
		f.inputs = map[*pb.Relation]*frame{}
	}
	f.inputs[input.relation()] = input
	f.depth, f.selfJoined = max(f.depth, input.depth+1), f.selfJoined || input.selfJoined
	f.named, f.shuffled, f.gathered = f.named || input.named, f.shuffled || input.shuffled, f.gathered || input.gathered
	f.reads = f.reads || input.reads
	if f.sparkOnly = cmp.Or(f.sparkOnly, input.sparkOnly); input.ceded.Load() {
		f.sparkOnly = cmp.Or(f.sparkOnly, sparksCache)
	}
	return input.relation()
}

// note learns what one of the frame's own messages says about it.
func (f *frame) note(message proto.Message) {
	switch message := message.(type) {
	case *pb.Read_NamedTable:
		f.named = true
		f.words.add(message.GetUnparsedIdentifier())
	case *pb.Read:
		f.reads, f.shuffled = true, true
	case *pb.SQL:
		f.noteSQL(message.GetQuery())
	case *pb.SqlCommand:
		f.noteSQL(message.GetSql()) //nolint:staticcheck // clients of 3.5 send it
	case *pb.Expression_ExpressionString:
		f.words.add(message.GetExpression())
		f.named = f.named || f.words.hasAny("from", "table") // a subquery
	case *pb.Expression_UnresolvedFunction:
		f.words.add(message.GetFunctionName())
	case *pb.CallFunction:
		f.words.add(message.GetFunctionName())
	case *pb.Aggregate:
		f.shuffled = f.shuffled || len(message.GetGroupingExpressions()) > 0
	case *pb.SetOperation:
		f.shuffled = f.shuffled || message.GetSetOpType() != pb.SetOperation_SET_OP_TYPE_UNION || !message.GetIsAll()
	case *pb.Join, *pb.AsOfJoin, *pb.LateralJoin, *pb.Deduplicate, *pb.Repartition, *pb.RepartitionByExpression,
		*pb.Expression_Window, *pb.GroupMap, *pb.CoGroupMap, *pb.StatCrosstab, *pb.StatFreqItems:
		f.shuffled = true
	default:
		return
	}
	f.shuffled = f.shuffled || f.words.hasAny("over")
	f.gathered = f.gathered || f.words.hasAny("collect_list", "collect_set", "array_agg", "listagg", "first", "last", "any_value")
}

func (f *frame) noteSQL(text string) {
	f.words.add(text)
	f.named, f.reads, f.shuffled = true, true, true
	if strings.Contains(text, "${") {
		f.words[anyName] = true
	}
}

// unordered reports whether Spark's answer to a relation may show an order that
// Spark does not promise.
func (f *frame) unordered(root *pb.Relation) bool {
	if !f.shuffled || f.gathered {
		return f.shuffled
	}
	for root != nil {
		var step interface{ GetInput() *pb.Relation }
		switch kind := root.GetRelType().(type) {
		case *pb.Relation_Sort:
			return kind.Sort.IsGlobal != nil && !kind.Sort.GetIsGlobal()
		case *pb.Relation_Aggregate:
			return len(kind.Aggregate.GetGroupingExpressions()) > 0
		case *pb.Relation_Project:
			step = kind.Project
		case *pb.Relation_Filter:
			step = kind.Filter
		case *pb.Relation_Limit:
			step = kind.Limit
		case *pb.Relation_ShowString:
			step = kind.ShowString
		default:
			return true
		}
		root = step.GetInput()
	}
	return false
}

// keep holds on to a frame until the client releases it.
func (s *session) keep(f *frame) {
	id := f.relation().GetCommon().GetPlanId()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseFrame(id)
	s.frames[id] = f
}

// releaseFrame needs s.mu.
func (s *session) releaseFrame(id int64) {
	if f := s.frames[id]; f != nil {
		delete(s.frames, id)
		s.engine.Unpin(f.relation())
	}
}

// part returns the frame of a relation within f, such as a view's input.
func (f *frame) part(relation *pb.Relation) *frame {
	if input := f.inputs[relation]; input != nil {
		return input
	}
	st := *f.state
	if !f.named {
		st.views = nil // or each view would keep alive the one that it replaced
	}
	return &frame{
		message: relation, state: &st, inputs: f.inputs, words: f.words, listings: f.listings,
		depth: f.depth, sparkOnly: f.sparkOnly, named: f.named, reads: f.reads, shuffled: f.shuffled, gathered: f.gathered,
		selfJoined: f.selfJoined,
	}
}
