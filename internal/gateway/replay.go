package gateway

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// maxInlineDepth keeps a chain of frames within what a cluster will unmarshal.
const maxInlineDepth = 100

// brokenView is a view that Spark could not create, say because its files have
// gone since. That must fail only the plans that use it.
type brokenView struct {
	view *view
	err  error
}

// Everything in this file needs session.turn.

// catchUp tells Spark all that the session has done without it.
func (l *link) catchUp(ctx context.Context) error {
	st := l.owner.present()
	if err := l.placeWorkers(ctx, st); err != nil {
		return err
	}
	if err := l.takeOverCatalog(ctx); err != nil {
		return err
	}
	// A view may need a file, and a new function must not reach into an older view.
	if err := l.replay(ctx, func(e *entry) bool { return e.early }); err != nil {
		return err
	}
	if err := l.reach(ctx, st, nil); err != nil {
		return err
	}
	if err := l.replay(ctx, func(*entry) bool { return true }); err != nil {
		return err
	}
	// Spark may change the tables from now on.
	if !l.frozeReaders {
		if err := l.preserve(ctx, (*frame).readsTable); err != nil {
			return err
		}
		l.frozeReaders = true
	}
	// Two caches of the same files could be filled at different times.
	l.owner.cedeCache(ctx, func(f *frame) bool { return len(f.allListings()) > 0 && l.hasPersisted(f) })
	return nil
}

func (l *link) hasPersisted(f *frame) bool {
	for e, done := range l.replayed {
		if done && e.persisted == f {
			return true
		}
	}
	return false
}

// translate returns a frame's message as Spark is to get it, and leaves the
// session on Spark in the frame's state.
func (l *link) translate(ctx context.Context, f *frame) (proto.Message, error) {
	message, err := l.lower(ctx, f, f.state)
	if err != nil {
		return nil, err
	}
	if !f.named {
		return message, l.reachSettings(ctx, f.state)
	}
	used := words{}
	l.collectWords(f, used, map[*frame]bool{})
	// Its files may be back.
	maps.DeleteFunc(l.broken, func(_ string, broken brokenView) bool { return used.mention(broken.view.name) })
	scope := used
	if f.sparkOnly != "" {
		scope = nil // it may read one of Spark's own views, which may read any other
	}
	if err := l.reach(ctx, f.state, scope); err != nil {
		return nil, err
	}
	for _, broken := range l.broken {
		if f.state.views[f.state.viewKey(broken.view.name)] == broken.view && used.mention(broken.view.name) {
			return nil, broken.err
		}
	}
	return message, nil
}

// collectWords adds the words of a frame and of the inputs that it holds inline.
func (l *link) collectWords(f *frame, into words, seen map[*frame]bool) {
	maps.Copy(into, f.words)
	for _, input := range f.inputs {
		if !seen[input] && l.twinOf(input).frozen == nil {
			seen[input] = true
			l.collectWords(input, into, seen)
		}
	}
}

// reach gives the session on Spark a state's settings, and those of its views
// that some words mention; all of them if there are no words. The state may be
// an earlier one.
func (l *link) reach(ctx context.Context, st *state, used words) error {
	// Lowering a view visits other states, so all is lowered before anything is set.
	inputs := map[string]*pb.Relation{}
	for key, v := range st.views {
		if used != nil && !used.mention(v.name) || l.broken[key].view == v {
			continue
		}
		if l.views[key] != v && v.isText {
			if err := l.define(ctx, key, v); raised(err) {
				l.broken[key] = brokenView{v, err}
			} else if err != nil {
				return err
			}
		} else if l.views[key] != v {
			input, err := l.standIn(ctx, v.frame, st, v.frame.named)
			if err != nil && !raised(err) {
				return err
			}
			if inputs[key] = input; err != nil {
				l.broken[key] = brokenView{v, err}
				delete(inputs, key)
			}
		}
	}
	if err := l.reachSettings(ctx, st); err != nil {
		return err
	}
	for key, input := range inputs {
		if err := l.Run(ctx, connect.CreateView(st.views[key].name, input)); raised(err) {
			l.broken[key] = brokenView{st.views[key], err}
		} else if err != nil {
			l.views[key] = &view{name: st.views[key].name} // it may or may not be there
			return err
		} else {
			l.views[key] = st.views[key]
		}
	}
	displaced := false
	for key, v := range l.views {
		want := st.views[key]
		if want == v || used != nil && !used.mention(v.name) {
			continue
		}
		if want != nil && l.broken[key].view != want {
			displaced = true // by the lowering of another
			continue
		}
		if err := l.Run(ctx, connect.DropView(unquote(v.name))); err != nil {
			return err
		}
		delete(l.views, key)
	}
	for key, v := range st.views {
		displaced = displaced || l.views[key] == nil && l.broken[key].view != v && (used == nil || used.mention(v.name))
	}
	if displaced {
		return l.reach(ctx, st, used) // what needed a visit is frozen by now
	}
	return nil
}

func (l *link) reachSettings(ctx context.Context, st *state) error {
	if err := l.host.Chdir(ctx, st.settings[cwdKey]); err != nil || maps.Equal(l.settings, st.runtime) {
		return err
	}
	// A change that is cut short would leave Spark's settings unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	var stale []string
	for key := range l.settings {
		if _, wanted := st.runtime[key]; !wanted {
			stale = append(stale, key)
		}
	}
	if len(stale) > 0 {
		if err := l.Unset(ctx, stale...); err != nil {
			return err
		}
		maps.DeleteFunc(l.settings, func(key, _ string) bool { return slices.Contains(stale, key) })
	}
	for key, value := range st.runtime {
		if old, ok := l.settings[key]; !ok || old != value {
			// A cluster may count a key as core that the table does not know.
			if err := l.Set(ctx, &pb.KeyValue{Key: key, Value: &value}); err != nil && (!raised(err) || settings.ScopeOf(key) == settings.Session) {
				return err
			}
			l.settings[key] = value
		}
	}
	return nil
}

func (l *link) twinOf(f *frame) *twin {
	kept, _ := f.twins.LoadOrStore(l, &twin{})
	return kept.(*twin)
}

// freeze has Spark analyze a frame in the frame's own state, once.
func (l *link) freeze(ctx context.Context, f *frame) (*spark.Frozen, error) {
	if frozen := l.twinOf(f).frozen; frozen != nil {
		return frozen, nil
	}
	relation, err := l.translate(ctx, f)
	if err != nil {
		return nil, err
	}
	frozen, err := l.Freeze(ctx, relation.(*pb.Relation))
	if err != nil {
		return nil, err
	}
	// Frames are built on frames, so only the collector knows when one is done with.
	runtime.AddCleanup(f, l.Thaw, frozen.ID)
	l.twinOf(f).frozen = &frozen
	return &frozen, nil
}

// standIn returns the relation that stands for a frame in a plan that Spark will
// analyze in state st. A JVM of ours freezes every frame, as classic Spark does.
// On a cluster that takes a view, so it is done only where it matters.
func (l *link) standIn(ctx context.Context, f *frame, st *state, alwaysFreeze bool) (*pb.Relation, error) {
	if !alwaysFreeze && !l.mustFreeze(f, st) {
		relation, err := l.lower(ctx, f, st)
		if err != nil {
			return nil, err
		}
		return relation.(*pb.Relation), nil
	}
	frozen, err := l.freeze(ctx, f)
	if err != nil {
		return nil, err
	}
	return frozen.StandIn, nil
}

func (l *link) mustFreeze(f *frame, st *state) bool {
	if l.host.Local() || l.twinOf(f).frozen != nil || f.depth%maxInlineDepth == maxInlineDepth-1 || !maps.Equal(f.state.runtime, st.runtime) {
		return true
	}
	if !f.named {
		return false
	}
	for _, views := range []map[string]*view{f.state.views, st.views} {
		for key, v := range views {
			if f.state.views[key] != st.views[key] && f.words.mention(v.name) {
				return true
			}
		}
	}
	l.owner.mu.Lock()
	defer l.owner.mu.Unlock()
	return f.words.firstOf(l.owner.owned.views) != ""
}

// preserve freezes the chosen frames among those that are kept and their inputs.
func (l *link) preserve(ctx context.Context, chosen func(*frame) bool) error {
	l.owner.mu.Lock()
	pending := slices.Collect(maps.Values(l.owner.frames))
	l.owner.mu.Unlock()
	for seen := map[*frame]bool{}; len(pending) > 0; pending = pending[1:] {
		f := pending[0]
		if seen[f] || l.twinOf(f).frozen != nil {
			continue
		}
		seen[f] = true
		pending = slices.AppendSeq(pending, maps.Values(f.inputs))
		if len(f.words) > 0 && chosen(f) {
			if _, err := l.freeze(ctx, f); err != nil && !raised(err) {
				return err
			}
		}
	}
	return nil
}
