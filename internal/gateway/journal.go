package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
)

// entry is something that a session has done without Spark, other than to its
// settings and views, and that Spark must be told before it answers.
type entry struct {
	key       string   // a later entry with this key replaces it
	early     bool     // it is replayed before the views
	persisted *frame   // set if it caches a frame
	once      bool     // it undoes something, so a new link has no use for it
	use       *pb.Plan // set if it changes the current database
	apply     func(context.Context, *link) error
}

func (s *session) record(e *entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal = append(slices.DeleteFunc(s.journal, func(old *entry) bool { return e.key != "" && old.key == e.key }), e)
}

// erase removes the chosen entries and returns them.
func (s *session) erase(chosen func(*entry) bool) (erased []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal = slices.DeleteFunc(s.journal, func(e *entry) bool {
		if !chosen(e) {
			return false
		}
		erased = append(erased, e)
		return true
	})
	return erased
}

// replay applies the chosen entries that Spark has not had. It needs session.turn.
func (l *link) replay(ctx context.Context, chosen func(*entry) bool) error {
	s := l.owner
	s.mu.Lock()
	journal := slices.Clone(s.journal)
	s.mu.Unlock()
	current := make(map[*entry]bool, len(journal))
	for _, e := range journal {
		if current[e] = l.replayed[e]; current[e] || !chosen(e) {
			continue
		}
		err := e.apply(ctx, l)
		if e.once && err == nil || raised(err) {
			s.erase(func(other *entry) bool { return other == e })
		}
		// Caching changes no answer, so a frame that cannot be cached any more is let go.
		if err != nil && (!raised(err) || e.persisted == nil && !e.once) {
			return err
		}
		current[e], l.replayed[e] = true, true
	}
	l.replayed = current
	return nil
}

// recordFunction puts off the registration of a Python function, which Spark
// does not look into, until Spark is needed.
func (s *session) recordFunction(plan *pb.Plan, name string, embedded bool) {
	name = strings.ToLower(name)
	s.mu.Lock()
	next := *s.state
	next.functions++
	if s.state = &next; !embedded {
		s.owned.functions[name] = true
	}
	s.mu.Unlock()
	s.record(&entry{key: "function " + name, apply: func(ctx context.Context, l *link) error {
		// A frame from before the registration means the function of its own moment.
		if err := l.preserve(ctx, func(f *frame) bool { return f.state.functions < next.functions && f.words.mention(name) }); err != nil {
			return err
		}
		return l.Run(ctx, plan)
	}})
}

// recordEmbedded notes what a plan that the engine has run did to the session.
func (s *session) recordEmbedded(plan *pb.Plan, f *frame, result *engine.Result) {
	f.listings = result.Listings
	if create := plan.GetCommand().GetCreateDataframeView(); create != nil {
		v := &view{name: create.GetName(), frame: f.part(create.GetInput()), embedded: true}
		s.changeViews(func(views map[string]*view) { views[f.state.viewKey(v.name)] = v })
	}
	s.recordWrite(result.Written)
	s.recordStatement(f, result)
	switch operation := plan.GetRoot().GetCatalog().GetCatType().(type) {
	case *pb.Catalog_DropTempView:
		key := f.state.viewKey(operation.DropTempView.GetViewName())
		s.changeViews(func(views map[string]*view) { delete(views, key) })
		if s.mayBeSparks(key) {
			// The engine's view hid one of Spark's, which the link would not think to drop.
			s.record(&entry{once: true, early: true, apply: func(ctx context.Context, l *link) error {
				delete(l.views, key)
				return l.Run(ctx, connect.DropView(key))
			}})
		}
	case *pb.Catalog_ClearCache:
		s.recordClearCache(plan)
	}
}

// mayBeSparks reports whether SQL on Spark may have made a view with this name.
func (s *session) mayBeSparks(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owned.views.mention(name)
}
