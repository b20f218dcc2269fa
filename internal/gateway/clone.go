package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/settings"
)

// copyFrom makes a new session a clone of another.
func (s *session) copyFrom(ctx context.Context, source *session) error {
	source.mu.Lock()
	st, journal := source.state, slices.Clone(source.journal)
	owned := ownership{functions: maps.Clone(source.owned.functions), views: maps.Clone(source.owned.views), all: source.owned.all}
	stored := artifacts{spool: source.artifacts.spool, byName: maps.Clone(source.artifacts.byName)}
	source.mu.Unlock()

	s.mu.Lock()
	s.journal, s.owned, s.artifacts, s.used = journal, owned, stored, true
	s.state = &state{settings: s.state.settings, views: s.state.views, zone: st.zone, functions: st.functions}
	s.mu.Unlock()
	s.changeSettings(func(values settings.Values) {
		clear(values)
		maps.Copy(values, st.settings)
	})
	for _, e := range journal {
		if e.use == nil {
			continue
		}
		if _, err := s.engine.Execute(ctx, e.use); err != nil {
			s.mu.Lock()
			s.owned.all = "a clone of a session that has changed its database"
			s.mu.Unlock()
		}
	}
	s.changeViews(func(views map[string]*view) {
		for key, v := range st.views {
			// The engine may take a view afresh if it would read it as it did then.
			embedded := v.embedded && !v.frame.named && len(v.frame.inputs) == 0 && maps.Equal(v.frame.state.runtime, st.runtime)
			views[key] = &view{name: v.name, frame: v.frame, embedded: embedded, isText: v.isText}
		}
	})
	for _, v := range s.present().views {
		if v.embedded {
			_, err := s.engine.Execute(ctx, connect.CreateView(v.name, v.frame.relation()))
			v.embedded = err == nil
		}
		if !v.embedded {
			s.engine.Forget(unquote(v.name))
			s.sharedCatalog().changed.Store(true)
		}
	}
	if source.link.Load() == nil {
		return nil
	}

	// What only Spark holds, only Spark can copy.
	return source.onSpark(ctx, "the cloning of a session that uses Spark", func(ctx context.Context, l *link) error {
		if err := l.catchUp(ctx); err != nil {
			return err
		}
		if err := l.reach(ctx, st, nil); err != nil {
			return err
		}
		twin, err := l.Clone(ctx)
		if err != nil {
			return err
		}
		copied := newLink(s, l.host, twin)
		copied.settings, copied.replayed = maps.Clone(l.settings), maps.Clone(l.replayed)
		for key := range l.views {
			copied.views[key] = s.present().views[key]
		}
		s.link.Store(copied)
		return nil
	}, nil)
}
