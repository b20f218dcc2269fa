package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// link is a session's twin on Spark, and what that twin has been told. All but
// its first three fields are guarded by session.turn.
type link struct {
	*spark.Session
	owner *session
	host  *host

	settings     settings.Values
	views        map[string]*view
	broken       map[string]brokenView
	replayed     map[*entry]bool
	frozeReaders bool // of the tables that were the engine's
	// workersFor is the state whose environment the Python workers have.
	workersFor *state
	workers    spark.Workers
}

func newLink(owner *session, h *host, twin *spark.Session) *link {
	return &link{
		Session: twin, owner: owner, host: h, settings: settings.Values{},
		views: map[string]*view{}, broken: map[string]brokenView{}, replayed: map[*entry]bool{},
	}
}

// onSpark runs prepare with sole use of the session's link, and then send, which
// may take long, without it. Either may be nil.
func (s *session) onSpark(ctx context.Context, reason string, prepare, send func(context.Context, *link) error) error {
	g := s.gateway
	if reason != crossCheck {
		g.counter.update(func(t *Tally) { t.Reasons = addReason(t.Reasons, reason, currentTest(ctx)) })
	}
	if g.options.Engine == Embedded {
		return refusal("SPARKPROOF_UNSUPPORTED", "the embedded engine does not cover %s, and --engine embedded allows no hand-over to Spark.", reason)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()

	var l *link
	err := s.inTurn(ctx, func() (err error) {
		if l, err = s.connect(ctx, reason); err == nil && prepare != nil {
			err = prepare(ctx, l)
		}
		return err
	})
	if err == nil && send != nil {
		err = send(ctx, l)
	}
	if err == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return s.explain(ctx, l, reason, err)
}

func (s *session) inTurn(ctx context.Context, work func() error) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	return work()
}

// explain lets Spark's own errors through, and words the failures to reach it,
// which clients would otherwise retry for many minutes.
func (s *session) explain(ctx context.Context, l *link, reason string, err error) error {
	failure, isStatus := status.FromError(err)
	info := connect.ErrorInfo(err)
	sessionLost := strings.HasPrefix(info.GetMetadata()["errorClass"], "INVALID_HANDLE.SESSION_")
	absent, isAbsent := errors.AsType[*spark.AbsentError](err)
	switch {
	case isAbsent:
		return s.gateway.noSpark(reason, absent.Remedy)
	case l == nil && !raised(err) && s.gateway.options.Remote != "":
		return s.gateway.noSpark(reason, fmt.Sprintf("the cluster at %s cannot be reached: %s", s.gateway.sparks.remote.Address, failure.Message()))
	case l == nil && !raised(err):
		return s.gateway.noSpark(reason, failure.Message())
	case !isStatus || info != nil && !sessionLost || failure.Code() == codes.Unknown || failure.Code() == codes.Unimplemented:
		return err
	case !sessionLost && failure.Code() != codes.Unavailable:
		return ourFault("the call to Spark failed: %s", failure.Message())
	}
	_ = s.inTurn(ctx, func() error { // if canceled, the next request finds the link broken
		if s.link.Load() == l {
			s.unlink()
		}
		return nil
	})
	return sparkLost(failure.Message())
}

func sparkLost(cause string) error {
	return ourFault("Spark went away (%s). The next request starts afresh, with this session's settings and "+
		"DataFrame views but without what only Spark held, such as tables.", cause)
}

func (g *Gateway) noSpark(reason, remedy string) error {
	text := fmt.Sprintf("Spark is needed for %s, but %s.", reason, strings.TrimSuffix(remedy, "."))
	g.counter.update(func(t *Tally) { t.SparkAbsent = cmp.Or(t.SparkAbsent, text) })
	return refusal("SPARKPROOF_NO_SPARK", "%s", text)
}

// connect returns the session's link, and makes one if need be. It needs s.turn.
func (s *session) connect(ctx context.Context, reason string) (*link, error) {
	c := s.sharedCatalog()
	if l := s.link.Load(); l != nil {
		if !l.host.Dead() {
			return l, nil
		}
		s.unlink()
		if c.changed.Load() {
			return l, sparkLost("its JVM has ended")
		}
	}
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}

	c.linked.Store(true)
	built := c.built()
	h, err := s.gateway.sparks.enter(ctx, c, s.env(built), reason)
	if err != nil {
		return nil, err
	}
	first := settings.Values{}
	for key, value := range built {
		if settings.ScopeOf(key) != settings.Own && !strings.HasPrefix(key, "spark.connect.") {
			first[key] = value
		}
	}
	if dir, ok := first[settings.Warehouse]; ok {
		first[settings.Warehouse] = spark.Absolute(built[cwdKey], dir)
	}
	twin, err := h.Open(ctx, spark.Catalog{ID: c.id, Settings: first})
	if err != nil {
		return nil, err
	}
	l := newLink(s, h, twin)
	if h.Local() {
		for key, value := range first {
			if settings.Settable(key) && key != settings.Master {
				l.settings[key] = value
			}
		}
	}
	s.link.Store(l)
	return l, nil
}

// unlink closes the session's twin. It needs s.turn.
func (s *session) unlink() {
	if l := s.link.Swap(nil); l != nil {
		l.close()
	}
}

func (l *link) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	_ = l.Close(ctx) // a JVM is wiped when it is given back, and a cluster's sessions expire
}

// placeWorkers gives the Python workers the client's interpreter, environment and path.
func (l *link) placeWorkers(ctx context.Context, st *state) error {
	if l.workersFor != nil && maps.Equal(l.workersFor.settings, st.settings) {
		return nil
	}
	workers := l.owner.workers(st, cmp.Or(l.owner.gateway.sparks.python(st.settings), "python3"))
	if !reflect.DeepEqual(workers, l.workers) {
		if err := l.SetWorkers(ctx, workers); err != nil {
			return err
		}
	}
	l.workersFor, l.workers = st, workers
	return nil
}
