// Package gateway is the Spark Connect endpoint. It keeps sessions, and routes
// each plan to the embedded engine or to real Spark.
//
// A request's plan becomes a frame (frame.go), which remembers the session's
// views and settings of that moment (state.go). The engine is asked first
// (route.go). If it declines, the session is linked to one on Spark (link.go),
// which is brought to the frame's moment before it sees the plan (replay.go).
// What Spark then changes is taken from the engine (ownership.go).
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"maps"
	"net"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	tables "github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
	"github.com/sparkproof/sparkproof/internal/worker"
)

// The headers and the trailer that sparkproof adds to Spark Connect.
const (
	secretHeader     = "x-sparkproof-secret"
	frameHeader      = "x-sparkproof-frame"
	releaseHeader    = "x-sparkproof-release"
	testHeader       = "x-sparkproof-test"
	unorderedTrailer = "x-sparkproof-unordered"
)

// Gateway is a running endpoint.
type Gateway struct {
	options   Options
	env       map[string]string
	dir       string
	address   string
	secret    string
	newEngine func() embedded

	ctx     context.Context // ends with the gateway
	cancel  context.CancelFunc
	server  *grpc.Server
	sparks  *sparks
	pythons worker.Pool
	counter counter
	close   func() error

	mu       sync.Mutex
	sessions map[sessionKey]*session
	closed   map[sessionKey]time.Time
	catalogs map[string]*catalog // by the client's sparkproof.context
}

// embedded is the part of [engine.Session] that the gateway uses.
type embedded interface {
	Configure(explicit map[string]string)
	Pin(context.Context, *pb.Relation) (*pb.DataType, error)
	Unpin(*pb.Relation)
	Analyze(context.Context, *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error)
	Execute(context.Context, *pb.Plan) (*engine.Result, error)
	Forget(view string)
	Share(*tables.Catalog)
	Listings(*pb.Relation) engine.Listings
	CachedRows(*pb.Relation) func() (*pb.Relation, error)
	Register(*pb.CommonInlineUserDefinedFunction) bool
}

// Start listens and returns. It starts no JVM and no Python.
func Start(options Options) (*Gateway, error) {
	return start(options, func() embedded { return engine.NewSession() })
}

func start(options Options, newEngine func() embedded) (*Gateway, error) {
	options.Engine = cmp.Or(options.Engine, Auto)
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	for _, key := range slices.Sorted(maps.Keys(options.Conf)) {
		if err := settings.Check(key, options.Conf[key]); err != nil && declined(err) == "" {
			return nil, fmt.Errorf("--conf: %w", err)
		}
	}
	sparks, err := newSparks(options)
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	address := cmp.Or(options.Address, "127.0.0.1:0")
	if host, _, err := net.SplitHostPort(address); err != nil || !connect.IsLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address: the endpoint runs code, so it serves this machine only", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}

	secret := make([]byte, 16)
	_, _ = rand.Read(secret) // never fails
	g := &Gateway{
		options: options, env: spark.Environment(), dir: dir, newEngine: newEngine, sparks: sparks,
		address: listener.Addr().String(), secret: hex.EncodeToString(secret),
		sessions: map[sessionKey]*session{}, closed: map[sessionKey]time.Time{}, catalogs: map[string]*catalog{},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.close = sync.OnceValue(g.shutDown)
	g.server = grpc.NewServer(
		grpc.InTapHandle(g.admit),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
			err = g.guard(func() error { response, err = handle(ctx, request); return err })
			return response, err
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return g.guard(func() error { return handle(service, stream) })
		}),
		grpc.ForceServerCodec(connect.Codec{}),
		grpc.MaxRecvMsgSize(connect.MaxMessageBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
		// Fixed windows spare each small call a ping, and workers keep their grown stacks.
		grpc.StaticStreamWindowSize(4<<20),
		grpc.StaticConnWindowSize(16<<20),
		grpc.NumStreamWorkers(uint32(runtime.GOMAXPROCS(0))),
	)
	pb.RegisterSparkConnectServiceServer(g.server, service{Gateway: g})
	go func() { _ = g.server.Serve(listener) }() // it returns when stopped
	go g.sweepUntilClosed()
	return g, nil
}

// URL returns the address for clients, secret included.
func (g *Gateway) URL() string {
	return fmt.Sprintf("sc://%s/;%s=%s", g.address, secretHeader, g.secret)
}

// admit checks the secret before any of a request's body is read.
func (g *Gateway) admit(ctx context.Context, call *tap.Info) (context.Context, error) {
	if given := call.Header[secretHeader]; len(given) == 0 || subtle.ConstantTimeCompare([]byte(given[0]), []byte(g.secret)) != 1 {
		return nil, status.Error(codes.Unauthenticated, "this endpoint needs its secret: use the whole URL that sparkproof printed, ;"+secretHeader+"=... included")
	}
	return ctx, nil
}

// Close ends every session and gives back the Spark that they used.
func (g *Gateway) Close() error { return g.close() }

func (g *Gateway) shutDown() error {
	g.cancel()
	g.server.Stop()
	g.closeSessions(func(*session) bool { return true })
	g.pythons.Close()
	return g.sparks.close()
}
