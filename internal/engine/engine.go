// Package engine answers Spark Connect plans in process, exactly as Spark would, or declines.
//
// Every method's error is a [*fault.Error] (Spark raises the same), a
// [*fault.Decline] (ask Spark; nothing has changed), a [*fault.Bug], or the context's.
package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/optimize"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Session holds one client session's settings, temporary views and cached
// frames. It is safe for concurrent use. It never changes a message.
type Session struct {
	mu        sync.Mutex
	settings  outcome[*conf.Settings]
	pinned    map[*pb.Relation]outcome[*analyze.Frame]
	byID      map[int64]*pb.Relation
	views     map[string]*analyze.Frame // by lower-case name
	texts     map[string]*TextView      // of those views that SQL has defined
	spellings map[string]string         // of the views' names
	shared    *catalog.Catalog
	database  string // the current one
	caches    map[*plan.Node]*cache
	persisted map[*pb.Relation]*plan.Node                    // the keys of caches
	listings  map[*pb.Relation]Listings                      // of pinned relations
	resent    map[int64]resent                               // by plan id
	python    map[string]*pb.CommonInlineUserDefinedFunction // by lower-case name
}

// outcome is a value, or the decline that stands in its place.
type outcome[T any] struct {
	value T
	err   error
}

func attempt[T any](compute func() T) (o outcome[T]) {
	defer fault.Catch(&o.err)
	return outcome[T]{value: compute()}
}

func (o outcome[T]) get() T {
	if o.err != nil {
		panic(o.err)
	}
	return o.value
}

// NewSession returns a session with Spark's default settings.
func NewSession() *Session {
	s := &Session{
		pinned:    map[*pb.Relation]outcome[*analyze.Frame]{},
		byID:      map[int64]*pb.Relation{},
		views:     map[string]*analyze.Frame{},
		texts:     map[string]*TextView{},
		spellings: map[string]string{},
		shared:    catalog.New(),
		database:  catalog.Default,
		caches:    map[*plan.Node]*cache{},
		persisted: map[*pb.Relation]*plan.Node{},
		listings:  map[*pb.Relation]Listings{},
		resent:    map[int64]resent{},
		python:    map[string]*pb.CommonInlineUserDefinedFunction{},
	}
	s.Configure(nil)
	return s
}

// Configure replaces the settings that differ from Spark's defaults.
func (s *Session) Configure(explicit map[string]string) {
	settings := attempt(func() *conf.Settings { return conf.Read(explicit) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.adopt(settings)
}

// adopt takes settings, with the session's current database. It needs s.mu.
func (s *Session) adopt(settings outcome[*conf.Settings]) {
	if settings.err == nil {
		settings.value = new(*settings.value)
		settings.value.Database = s.database
	}
	// Expressions are equal only if they share their settings, so keep the old ones if they say the same.
	if settings.err != nil || s.settings.value == nil || *settings.value != *s.settings.value {
		s.settings = settings
	}
}

// Pin analyzes a relation now and returns its schema. Until Unpin, the same
// pointer inside any later plan stands for this analysis, with the views,
// settings and files of this moment, as a classic DataFrame does. A decline is
// pinned too.
func (s *Session) Pin(ctx context.Context, relation *pb.Relation) (*pb.DataType, error) {
	var listings Listings
	frame := attempt(func() *analyze.Frame {
		analyzer := s.begin(ctx).analyzer
		listings = analyzer.Listings
		return analyzer.Relation(relation)
	})
	if _, declined := frame.err.(*fault.Decline); frame.err == nil || declined { //nolint:errorlint // Catch wraps nothing
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pinned[relation], s.byID[relation.GetCommon().GetPlanId()] = frame, relation
		s.listings[relation] = listings
	}
	if frame.err != nil {
		return nil, frame.err
	}
	return frame.value.Node.Schema().Proto(), nil
}

// Listings holds the files that were found for each reader in a relation.
type Listings = map[*pb.Read_DataSource]*files.Listing

// Listings returns what was listed when a relation was pinned.
func (s *Session) Listings(relation *pb.Relation) Listings {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listings[relation]
}

// Unpin forgets a pinned relation. Plans pinned on top of it stay valid.
func (s *Session) Unpin(relation *pb.Relation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pinned, relation)
	delete(s.listings, relation)
	if id := relation.GetCommon().GetPlanId(); s.byID[id] == relation {
		delete(s.byID, id)
	}
}

// Result is the whole answer to a plan.
type Result struct {
	Schema  *pb.DataType // nil for a command
	Batches []Batch      // at least one for a query
	// Unordered says that the answer shows an order of rows that Spark does
	// not promise, so a test that fails on it is worth confirming.
	Unordered bool
	// OrderGuessed says that the rows may not even be in the order that classic Spark gives.
	OrderGuessed bool
	// Relation is set for a SQL command: it is the SqlCommandResult's relation.
	Relation *pb.Relation
	// Checkpoint is set for a checkpoint: inline data that stands for it, pinned.
	Checkpoint *pb.Relation
	// Written is the absolute path of the folder that a command has written, if any.
	Written string
	// Listings is set for a new view.
	Listings Listings
	// A statement sets View to the one that it has defined, DroppedView to the name,
	// in backticks, of the one that it has dropped, and Database to the new current one.
	View                  *TextView
	DroppedView, Database string
}

// Batch is one Arrow IPC stream.
type Batch struct {
	Rows int64
	Data []byte
}

const batchRows = 10_000

// Execute runs a query or a command.
func (s *Session) Execute(ctx context.Context, message *pb.Plan) (_ *Result, err error) {
	defer fault.Catch(&err)
	r := s.begin(ctx)
	if command := message.GetCommand(); command != nil {
		return r.command(command), nil
	}
	if catalog := message.GetRoot().GetCatalog(); catalog != nil {
		return r.catalog(catalog), nil
	}
	root := r.analyzer.Relation(message.GetRoot()).Node
	return r.result(root.Schema(), r.run(root)), nil
}

func (r *request) result(schema *types.Type, answer *execute.Result) *Result {
	result := &Result{Schema: schema.Proto(), Unordered: !answer.Promised || answer.Chosen, OrderGuessed: !answer.Ordered}
	// A batch never spans partitions. That shows in toPandas, which picks a nested field's type batch by batch.
	var batches [][]types.Row
	for _, partition := range answer.Partitions {
		batches = slices.AppendSeq(batches, slices.Chunk(partition, batchRows))
	}
	if len(batches) == 0 {
		batches = append(batches, nil)
	}
	for _, rows := range batches {
		result.Batches = append(result.Batches, Batch{int64(len(rows)), formats.EncodeArrow(schema, rows, r.settings.Zone.String())})
	}
	return result
}

// request is one call's view of its session.
type request struct {
	*Session
	ctx      context.Context
	settings *conf.Settings
	analyzer *analyze.Analyzer
	now      time.Time
	tables   *catalog.Catalog

	used      map[string]*analyze.Frame // the views that it has read
	viewDepth int
}

func (s *Session) begin(ctx context.Context) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &request{Session: s, ctx: ctx, settings: s.settings.get(), now: time.Now(), tables: s.shared, used: map[string]*analyze.Frame{}}
	r.analyzer = analyze.New(r, r.settings)
	return r
}

func (r *request) optimize(root *plan.Node) *plan.Node {
	r.mu.Lock()
	caches := maps.Clone(r.caches)
	r.mu.Unlock()
	return optimize.Optimize(root, optimize.Query{Settings: r.settings, Now: r.now, Cached: func(node *plan.Node) *plan.Cache {
		if entry := caches[node]; entry != nil {
			return entry.Cache
		}
		return nil
	}})
}

func (r *request) run(root *plan.Node) (result *execute.Result) {
	switch err := fault.Try(func() { result = execute.Run(r.ctx, r.optimize(root), r.settings, r.now) }); {
	case err == nil:
		return result
	case root.Any((*plan.Node).HasSubquery):
		panic(fault.Declined("an error in a plan with a subquery"))
	default:
		panic(err)
	}
}

// Rows implements [analyze.Session].
func (r *request) Rows(node *plan.Node) []types.Row { return r.run(node).Rows() }

// Pinned implements [analyze.Session].
func (r *request) Pinned(relation *pb.Relation) *analyze.Frame {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.pinned[relation].get(), r.recall(relation))
}

// PinnedID implements [analyze.Session].
func (r *request) PinnedID(id int64) *analyze.Frame {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pinned[r.byID[id]].get()
}
