package gateway

import (
	"context"
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

const sparksCache = "data that Spark has cached"

// recordCaching notes a persist or unpersist that the engine has taken.
func (s *session) recordCaching(request *pb.AnalyzePlanRequest, f *frame) {
	e := &entry{apply: func(ctx context.Context, l *link) error {
		message, err := l.translate(ctx, f)
		if err == nil {
			_, err = l.Analyze(ctx, message.(*pb.AnalyzePlanRequest))
		}
		return err
	}}
	if persist := request.GetPersist(); persist != nil {
		f.listings = s.engine.Listings(persist.GetRelation())
		e.persisted = f.part(persist.GetRelation())
		if e.persisted.reads {
			s.sharedCatalog().fileCachers.Store(s.serverID, true)
		}
		mark := e.apply
		e.apply = func(ctx context.Context, l *link) error {
			return l.persist(ctx, e.persisted, func() error { return mark(ctx, l) })
		}
		s.record(e)
		return
	}
	common := request.GetUnpersist().GetRelation().GetCommon()
	erased := s.erase(func(old *entry) bool {
		return old.persisted != nil && common != nil && old.persisted.relation().GetCommon().GetPlanId() == common.GetPlanId()
	})
	// Spark matches plans by meaning, so another frame's entry may be the one undone.
	if e.once = true; len(erased) == 0 && s.hasCached() || s.link.Load() != nil {
		s.record(e)
	}
}

func (s *session) hasCached() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.journal, func(e *entry) bool { return e.persisted != nil })
}

// recordClearCache notes that the engine has cleared the cache.
func (s *session) recordClearCache(plan *pb.Plan) {
	s.erase(func(e *entry) bool { return e.persisted != nil })
	if s.link.Load() != nil {
		s.record(&entry{once: true, apply: func(ctx context.Context, l *link) error { return l.Run(ctx, plan) }})
	}
}

// recordWrite notes that the engine has written to a path. Had Spark done so, it
// would have refreshed what it has cached from there.
func (s *session) recordWrite(path string) {
	if path == "" || s.link.Load() == nil || !s.sharedCatalog().cached.Load() && !s.hasCached() {
		return
	}
	refresh := &pb.Catalog{CatType: &pb.Catalog_RefreshByPath{RefreshByPath: &pb.RefreshByPath{Path: path}}}
	s.record(&entry{key: "refresh " + path, once: true, apply: func(ctx context.Context, l *link) error {
		return l.Run(ctx, connect.Query(&pb.Relation{RelType: &pb.Relation_Catalog{Catalog: refresh}}))
	}})
}

// cedeCache leaves to Spark the chosen frames that the engine has cached,
// because Spark may have dropped or refreshed its copy of them.
func (s *session) cedeCache(ctx context.Context, chosen func(*frame) bool) {
	for _, e := range s.erase(func(e *entry) bool { return e.persisted != nil && chosen(e.persisted) }) {
		unpersist := &pb.AnalyzePlanRequest_Unpersist{Relation: e.persisted.relation()}
		// If the engine declines this, it has nothing cached.
		_, _ = s.engine.Analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Unpersist_{Unpersist: unpersist}})
		s.cedeFrame(e.persisted)
	}
}

// cedeFrame sends to Spark, which has cached a frame, all that reads it. The
// engine would compute its rows afresh, and they might differ.
func (s *session) cedeFrame(cached *frame) {
	c := s.sharedCatalog()
	c.cached.Store(true)
	known := map[*frame]bool{cached: true}
	// When Spark refreshes a cache, it lists the files again for all that share them.
	for _, ancestor := range cached.lineage() {
		for _, listing := range ancestor.listings {
			c.mu.Lock()
			known[ancestor], c.cachedFiles[listing] = true, true
			c.mu.Unlock()
		}
	}
	var reads func(*frame) bool
	reads = func(f *frame) bool {
		if _, ok := known[f]; !ok {
			known[f] = false
			for _, input := range f.inputs {
				known[f] = reads(input) || known[f]
			}
			for _, v := range f.state.views {
				known[f] = f.words.mention(v.name) && reads(v.frame) || known[f]
			}
		}
		return known[f]
	}
	s.changeViews(func(views map[string]*view) {
		for _, f := range s.frames {
			if reads(f) {
				f.ceded.Store(true)
			}
		}
		for key, v := range views {
			if v.embedded && reads(v.frame) {
				s.engine.Forget(unquote(v.name))
				views[key] = &view{name: v.name, frame: v.frame}
			}
		}
	})
}
