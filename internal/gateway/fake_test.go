package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	tables "github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// The fakes speak a toy language. A relation is a table, inline data, or an
// alias (a "step") of another. Its answer is a text that says how it was
// resolved: each step shows the setting "mode" under which it was analyzed.
// Steps named spark, wait, error and bug do what their names say.

func step(name string, input *pb.Relation) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_SubqueryAlias{SubqueryAlias: &pb.SubqueryAlias{Alias: name, Input: input}}}
}

func data(text string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: []byte(text)}}}
}

var (
	noTable = fault.Condition{Class: fault.Analysis, Name: "TABLE_OR_VIEW_NOT_FOUND", SQLState: "42P01"}
	badCast = fault.Condition{Class: fault.NumberFormat, Name: "CAST_INVALID_INPUT", SQLState: "22018"}
)

// toy is a session's state, on either side.
type toy struct {
	settings map[string]string
	views    map[string]string
	pinned   map[*pb.Relation]string
}

func newToy() *toy {
	return &toy{settings: map[string]string{}, views: map[string]string{}, pinned: map[*pb.Relation]string{}}
}

func (t *toy) resolve(relation *pb.Relation) (string, error) {
	if text, ok := t.pinned[relation]; ok {
		return text, nil
	}
	if alias := relation.GetSubqueryAlias(); alias != nil {
		input, err := t.resolve(alias.GetInput())
		if strings.HasPrefix(alias.GetInput().GetRead().GetNamedTable().GetUnparsedIdentifier(), "sparkproof_") && alias.GetInput().GetCommon() == nil {
			return input, err // the qualifier of a frozen frame
		}
		return fmt.Sprintf("%s%s(%s)", alias.GetAlias(), t.settings["mode"], input), err
	}
	if source := relation.GetRead().GetDataSource(); source != nil {
		return strings.Join(source.GetPaths(), ","), nil
	}
	if table := relation.GetRead().GetNamedTable(); table != nil {
		if text, ok := t.views[table.GetUnparsedIdentifier()]; ok {
			return text, nil
		}
		return "", noTable.New("no %s", table.GetUnparsedIdentifier())
	}
	return string(relation.GetLocalRelation().GetData()), nil
}

func (t *toy) run(plan *pb.Plan) (string, error) {
	if create := plan.GetCommand().GetCreateDataframeView(); create != nil {
		text, err := t.resolve(create.GetInput())
		if err == nil {
			t.views[create.GetName()] = text
		}
		return "", err
	}
	if drop := plan.GetRoot().GetCatalog().GetDropTempView(); drop != nil {
		delete(t.views, drop.GetViewName())
		return "", nil
	}
	return t.resolve(plan.GetRoot())
}

type fakeEngine struct {
	sync.Mutex
	*toy
}

func (e *fakeEngine) Configure(explicit map[string]string) {
	e.Lock()
	defer e.Unlock()
	e.settings = explicit
}

func (e *fakeEngine) Pin(_ context.Context, relation *pb.Relation) (*pb.DataType, error) {
	e.Lock()
	defer e.Unlock()
	text, err := e.resolve(relation)
	if err != nil {
		return nil, fault.Declined("an unknown table")
	}
	e.pinned[relation] = text
	return &pb.DataType{}, nil
}

func (e *fakeEngine) Unpin(relation *pb.Relation) {
	e.Lock()
	defer e.Unlock()
	delete(e.pinned, relation)
}

func (*fakeEngine) Listings(*pb.Relation) engine.Listings { return nil }

func (*fakeEngine) CachedRows(*pb.Relation) func() (*pb.Relation, error) { return nil }

func (*fakeEngine) Share(*tables.Catalog) {}

func (*fakeEngine) Register(*pb.CommonInlineUserDefinedFunction) bool { return false }

func (e *fakeEngine) Forget(view string) {
	e.Lock()
	defer e.Unlock()
	delete(e.views, view)
}

func (e *fakeEngine) Analyze(_ context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	if request.GetPersist().GetRelation().GetSubqueryAlias().GetAlias() == "random" {
		return nil, fault.Declined("caching random values")
	}
	return &pb.AnalyzePlanResponse{}, nil
}

func (e *fakeEngine) Execute(_ context.Context, plan *pb.Plan) (*engine.Result, error) {
	e.Lock()
	defer e.Unlock()
	text, err := e.run(plan)
	switch {
	case plan.GetCommand().GetSqlCommand() != nil:
		return nil, fault.Declined("SQL")
	case err != nil:
		return nil, fault.Declined("an unknown table")
	case strings.Contains(text, "spark"), strings.Contains(text, "wait"):
		return nil, fault.Declined("the step spark")
	case strings.Contains(text, "error"):
		return nil, badCast.New("%s", text)
	case strings.Contains(text, "bug"):
		return nil, &fault.Bug{Value: "index out of range"}
	}
	batches := []engine.Batch{{Rows: 1, Data: []byte("embedded ")}, {Rows: 1, Data: []byte(text)}}
	return &engine.Result{Schema: &pb.DataType{}, Batches: batches, Unordered: strings.Contains(text, "join")}, nil
}

// fakeSpark is a Spark Connect server.
type fakeSpark struct {
	pb.UnimplementedSparkConnectServiceServer
	server  *grpc.Server
	address string
	waiting chan struct{} // gets a value when a wait step starts, and when it ends

	mu       sync.Mutex
	sessions map[string]*toy
	log      []string // of the requests that leave no mark on a toy
}

func startFakeSpark(t *testing.T, address string) *fakeSpark {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	f := &fakeSpark{server: grpc.NewServer(), address: listener.Addr().String(), sessions: map[string]*toy{}, waiting: make(chan struct{}, 2)}
	pb.RegisterSparkConnectServiceServer(f.server, f)
	go func() { _ = f.server.Serve(listener) }()
	t.Cleanup(f.server.Stop)
	return f
}

// with runs work on a session, and words its error as Spark's own.
func (f *fakeSpark) with(id string, work func(*toy) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sessions[id] == nil {
		f.sessions[id] = newToy()
	}
	if err, ok := errors.AsType[*fault.Error](work(f.sessions[id])); ok {
		return &connect.Exception{Class: string(err.Class), Condition: err.Name, Message: err.Message}
	}
	return nil
}

func (f *fakeSpark) logged() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.log)
}

var toySQL = regexp.MustCompile(`^(SET|CREATE TEMP VIEW|DROP VIEW) (\w+)(?:=| AS )?(.*)$`)

func (f *fakeSpark) ExecutePlan(request *pb.ExecutePlanRequest, stream responseStream) error {
	var text string
	err := f.with(request.GetSessionId(), func(t *toy) (err error) {
		command := request.GetPlan().GetCommand()
		switch sql := toySQL.FindStringSubmatch(command.GetSqlCommand().GetInput().GetSql().GetQuery()); {
		case command.GetRegisterFunction() != nil:
			f.log = append(f.log, "register "+command.GetRegisterFunction().GetFunctionName())
		case sql == nil:
			text, err = t.run(request.GetPlan())
		case sql[1] == "SET":
			t.settings[sql[2]] = sql[3]
		case sql[1] == "DROP VIEW":
			delete(t.views, sql[2])
		default:
			t.views[sql[2]] = sql[3]
		}
		return err
	})
	if strings.Contains(text, "wait") {
		f.waiting <- struct{}{}
		<-stream.Context().Done()
		f.waiting <- struct{}{}
	}
	if err != nil {
		return err
	}
	batch := &pb.ExecutePlanResponse_ArrowBatch{Data: []byte("spark " + text)}
	return stream.Send(&pb.ExecutePlanResponse{SessionId: request.GetSessionId(), ResponseType: &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: batch}})
}

func (f *fakeSpark) AnalyzePlan(_ context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	return &pb.AnalyzePlanResponse{}, f.with(request.GetSessionId(), func(t *toy) (err error) {
		if persist := request.GetPersist(); persist != nil {
			text, _ := t.resolve(persist.GetRelation())
			f.log = append(f.log, "persist "+text)
		} else if request.GetUnpersist() != nil {
			f.log = append(f.log, "unpersist")
		} else {
			_, err = t.resolve(request.GetSchema().GetPlan().GetRoot())
		}
		return err
	})
}

func (f *fakeSpark) Config(_ context.Context, request *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	response := &pb.ConfigResponse{}
	return response, f.with(request.GetSessionId(), func(t *toy) error {
		for _, pair := range request.GetOperation().GetSet().GetPairs() {
			if pair.GetValue() == "Mars/Olympus" || strings.HasPrefix(pair.GetKey(), "sparkproof.") {
				return fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_CONF_VALUE.TIME_ZONE"}.New("no")
			}
			t.settings[pair.GetKey()] = pair.GetValue()
		}
		for _, key := range request.GetOperation().GetUnset().GetKeys() {
			delete(t.settings, key)
		}
		for key := range maps.Keys(t.settings) {
			response.Pairs = append(response.Pairs, &pb.KeyValue{Key: key, Value: new(t.settings[key])})
		}
		return nil
	})
}

func (f *fakeSpark) AddArtifacts(stream grpc.ClientStreamingServer[pb.AddArtifactsRequest, pb.AddArtifactsResponse]) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	_ = f.with(request.GetSessionId(), func(*toy) error {
		for _, single := range request.GetBatch().GetArtifacts() {
			f.log = append(f.log, fmt.Sprintf("artifact %s %s", single.GetName(), single.GetData().GetData()))
		}
		return nil
	})
	return stream.SendAndClose(&pb.AddArtifactsResponse{})
}

func (f *fakeSpark) ReleaseSession(_ context.Context, request *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.sessions, request.GetSessionId())
	return &pb.ReleaseSessionResponse{}, nil
}

// client is a session on a gateway that has both fakes behind it.
type client struct {
	*connect.Session
	t       *testing.T
	gateway *Gateway
	spark   *fakeSpark
	frames  int64
}

func newClient(t *testing.T, options Options) *client {
	t.Setenv("TZ", "Asia/Tokyo")
	c := &client{t: t, spark: startFakeSpark(t, "127.0.0.1:0")}
	if options.Python == "" {
		options.Remote = "sc://" + c.spark.address
	}
	var err error
	c.gateway, err = start(options, func() embedded { return &fakeEngine{toy: newToy()} })
	must(t, err)
	t.Cleanup(func() { must(t, c.gateway.Close()) })
	return c.another()
}

// another returns a new session on the same gateway.
func (c *client) another() *client {
	endpoint, err := connect.ParseURL(c.gateway.URL())
	must(c.t, err)
	connection, err := connect.Dial(endpoint)
	must(c.t, err)
	c.t.Cleanup(func() { connection.Close() })
	return &client{Session: connection.NewSession(), t: c.t, gateway: c.gateway, spark: c.spark}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// condition returns an error's origin and its condition, or else its message.
func condition(err error) string {
	if info := connect.ErrorInfo(err); info.GetMetadata()["errorClass"] != "" {
		return info.GetMetadata()["errorClass"]
	} else if info != nil {
		return info.GetMetadata()["sparkproof"] + ": " + strings.TrimPrefix(err.Error(), "rpc error: code = Internal desc = ")
	}
	return fmt.Sprint(err)
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if got := condition(err); !strings.HasPrefix(got, want) {
		t.Fatalf("got %s, want %s", got, want)
	}
}

// answer returns who answered a relation and how, or the error's condition.
func (c *client) answer(relation *pb.Relation) (text string) {
	err := c.Execute(c.t.Context(), &pb.ExecutePlanRequest{Plan: connect.Query(relation)}, func(response *pb.ExecutePlanResponse) error {
		equal(c.t, response.GetSessionId(), c.ID)
		text += string(response.GetArrowBatch().GetData())
		return nil
	})
	if err != nil {
		return condition(err)
	}
	return text
}

func (c *client) run(plan *pb.Plan) { c.t.Helper(); must(c.t, c.Run(c.t.Context(), plan)) }

func (c *client) sql(text string) {
	c.t.Helper()
	sql := &pb.SqlCommand{Input: &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}}
	c.run(connect.Run(&pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: sql}}))
}

func (c *client) set(pairs ...string) error {
	var all []*pb.KeyValue
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, &pb.KeyValue{Key: pair[0], Value: &pair[1]})
	}
	return c.Set(c.t.Context(), all...)
}

// keep has a frame kept, as the shim does, and returns the reference to it.
func (c *client) keep(relation *pb.Relation) *pb.Relation {
	c.t.Helper()
	c.frames++
	relation = proto.CloneOf(relation)
	relation.Common = &pb.RelationCommon{PlanId: new(c.frames)}
	_, err := c.Analyze(metadata.AppendToOutgoingContext(c.t.Context(), frameHeader, "1"), connect.SchemaOf(relation))
	must(c.t, err)
	reference := connect.Cached(frameReference)
	reference.Common = relation.Common
	return reference
}

// drain reads a stream to its end.
func drain(stream grpc.ServerStreamingClient[pb.ExecutePlanResponse], err error) (responses []*pb.ExecutePlanResponse, _ error) {
	for err == nil {
		var response *pb.ExecutePlanResponse
		if response, err = stream.Recv(); errors.Is(err, io.EOF) {
			return responses, nil
		} else if err == nil {
			responses = append(responses, response)
		}
	}
	return responses, err
}
