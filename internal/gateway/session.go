package gateway

import (
	"context"
	"maps"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/settings"
)

const (
	maxSessions = 10_000
	// sessionIdleLimit is Spark's. A classic session has no such limit, so the
	// shim's sessions get one that only a dead client reaches.
	sessionIdleLimit = time.Hour
	classicIdleLimit = 24 * time.Hour
	sweepEvery       = 10 * time.Second
)

type sessionKey struct{ user, id string }

// session is what the gateway knows of one client session.
type session struct {
	gateway  *Gateway
	key      sessionKey
	serverID string
	engine   embedded

	checkpoints sync.Map        // of *frame, by id
	ctx         context.Context // ends with the session
	cancel      context.CancelFunc

	mu         sync.Mutex
	catalog    *catalog
	state      *state
	frames     map[int64]*frame
	journal    []*entry
	owned      ownership
	artifacts  artifacts
	operations map[string]*operation
	outcomes   []outcome
	errors     []keptError
	used       bool // it has seen a plan, so its builder is done
	lastCall   time.Time

	// turn is held while the session on Spark is being brought to some state.
	turn *semaphore.Weighted
	link atomic.Pointer[link]
}

// request is what every request has.
type request interface {
	GetSessionId() string
	GetUserContext() *pb.UserContext
	GetClientType() string
}

var clientVersion = regexp.MustCompile(`\bspark/(\d+\.\d+\.\S+)`)

// session returns the session of a request, and opens it if it is new and open is set.
func (g *Gateway) session(ctx context.Context, r request, open bool) (*session, error) {
	key := sessionKey{r.GetUserContext().GetUserId(), r.GetSessionId()}
	g.mu.Lock()
	s, found := g.sessions[key]
	_, closed := g.closed[key]
	var err error
	switch {
	case found:
	case closed:
		err = invalidHandle("SESSION_CLOSED").New("The session %s was stopped, or was idle for too long.", key.id)
	case !open:
		err = invalidHandle("SESSION_NOT_FOUND").New("There is no session %s.", key.id)
	case uuid.Validate(key.id) != nil:
		err = invalidHandle("FORMAT").New("The session id %q is not a UUID.", key.id)
	default:
		s, err = g.openSession(key, r.GetClientType())
	}
	g.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if r, ok := r.(interface{ GetClientObservedServerSideSessionId() string }); ok {
		if seen := r.GetClientObservedServerSideSessionId(); seen != "" && seen != s.serverID {
			return nil, invalidHandle("SESSION_CHANGED").New("The session %s was lost and opened again: create a new one.", key.id)
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastCall = time.Now()
	for _, ids := range metadata.ValueFromIncomingContext(ctx, releaseHeader) {
		for text := range strings.SplitSeq(ids, ",") {
			if id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
				s.releaseFrame(id)
			}
		}
	}
	return s, nil
}

// openSession needs g.mu.
func (g *Gateway) openSession(key sessionKey, clientType string) (*session, error) {
	if len(g.sessions) >= maxSessions {
		return nil, ourFault("%d sessions are open, which is the limit: stop some", maxSessions)
	}
	s := &session{
		gateway: g, key: key, serverID: uuid.NewString(), engine: g.newEngine(), turn: semaphore.NewWeighted(1),
		catalog: newCatalog(), state: &state{settings: settings.Values{}, views: map[string]*view{}},
		frames: map[int64]*frame{}, operations: map[string]*operation{}, lastCall: time.Now(),
		owned: ownership{functions: words{}, views: words{}},
	}
	s.ctx, s.cancel = context.WithCancel(g.ctx)
	first := settings.Values{settings.Master: defaultMaster, cwdKey: g.dir, versionKey: settings.Reference}
	if match := clientVersion.FindStringSubmatch(clientType); match != nil {
		first[versionKey] = match[1]
	}
	if g.env["SPARK_ANSI_SQL_MODE"] == "false" { // Spark takes its default from there
		first[settings.ANSI] = "false"
	}
	maps.Copy(first, g.options.Conf)
	s.build(first)
	g.sessions[key] = s
	return s, nil
}

// currentTest returns the id of the test that made a call, if it says.
func currentTest(ctx context.Context) string {
	test := strings.Join(metadata.ValueFromIncomingContext(ctx, testHeader), "")
	if decoded, err := url.PathUnescape(test); err == nil {
		return decoded
	}
	return test
}

// closeSessions closes the sessions that are chosen.
func (g *Gateway) closeSessions(chosen func(*session) bool) {
	var closing []*session
	g.mu.Lock()
	for key, s := range g.sessions {
		if chosen(s) {
			closing = append(closing, s)
			delete(g.sessions, key)
			g.closed[key] = time.Now()
		}
	}
	g.mu.Unlock()
	for _, s := range closing {
		s.cancel()
	}
	for _, s := range closing {
		_ = s.turn.Acquire(context.Background(), 1) // cannot fail, and its holder has been canceled
		s.unlink()
		s.turn.Release(1)
		s.engine.Share(nil)
		g.leaveCatalog(s.sharedCatalog())
	}
}

func (g *Gateway) sweepUntilClosed() {
	for ticks := time.Tick(sweepEvery); ; {
		select {
		case now := <-ticks:
			g.sweep(now)
		case <-g.ctx.Done():
			return
		}
	}
}

// sweep lets go of what clients that died have left behind.
func (g *Gateway) sweep(now time.Time) {
	g.closeSessions(func(s *session) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, op := range s.operations {
			if op.abandoned(now) {
				s.retire(op)
			}
		}
		if len(s.operations) > 0 {
			s.lastCall = now
		}
		if s.state.settings[classicKey] == "true" {
			return now.Sub(s.lastCall) > classicIdleLimit
		}
		return now.Sub(s.lastCall) > sessionIdleLimit
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.closed, func(_ sessionKey, when time.Time) bool { return now.Sub(when) > classicIdleLimit })
}
