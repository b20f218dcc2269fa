package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// Endpoint is where a Spark Connect server listens, and how to be let in.
type Endpoint struct {
	Address string // host:port
	TLS     bool
	User    string
	Headers map[string]string
}

// ParseURL reads sc://host[:port][/;name=value...]. Its errors never repeat the
// URL, which may hold a token.
func ParseURL(text string) (Endpoint, error) {
	location, parameters, _ := strings.Cut(strings.TrimSpace(text), ";")
	parsed, err := url.Parse(location)
	if err != nil || parsed.Scheme != "sc" || parsed.Hostname() == "" || parsed.User != nil || strings.Trim(parsed.Path, "/") != "" {
		return Endpoint{}, errors.New("the URL must look like sc://host:port/;name=value")
	}
	host := parsed.Hostname()
	endpoint := Endpoint{Address: net.JoinHostPort(host, cmp.Or(parsed.Port(), "15002")), Headers: map[string]string{}}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		name, escaped, ok := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		if !ok || err != nil {
			return Endpoint{}, errors.New("each parameter of the URL must be name=value, percent-encoded")
		}
		switch name {
		case "use_ssl":
			endpoint.TLS = endpoint.TLS || strings.EqualFold(value, "true")
		case "token":
			// A token never crosses a network in the clear.
			endpoint.TLS = endpoint.TLS || !IsLoopback(host)
			endpoint.Headers["authorization"] = "Bearer " + value
		case "user_id":
			endpoint.User = value
		case "user_agent", "session_id", "grpc_max_message_size":
		default:
			endpoint.Headers[strings.ToLower(name)] = value
		}
	}
	return endpoint, nil
}

// IsLoopback reports whether a host is this machine, without a look-up.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// headers adds the same metadata to every call.
type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}

func (headers) RequireTransportSecurity() bool { return false }

// Client is a connection to a Spark Connect server.
type Client struct {
	connection *grpc.ClientConn
	user       string
}

// Dial returns a client that connects at its first call.
func Dial(endpoint Endpoint) (*Client, error) {
	transport := insecure.NewCredentials()
	if endpoint.TLS {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(headers(endpoint.Headers)),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(Codec{}), grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
	}
	if host, _, _ := net.SplitHostPort(endpoint.Address); IsLoopback(host) {
		options = append(options, grpc.WithNoProxy())
	}
	connection, err := grpc.NewClient("passthrough:///"+endpoint.Address, options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", endpoint.Address, err)
	}
	return &Client{connection: connection, user: cmp.Or(endpoint.User, "sparkproof")}, nil
}

// Close ends every call and the connection.
func (c *Client) Close() error { return c.connection.Close() }

// Session is one session on a server. Its methods address each request to it.
type Session struct {
	ID      string
	User    *pb.UserContext
	Service pb.SparkConnectServiceClient
}

// NewSession names a session, which a server creates at its first call.
func (c *Client) NewSession() *Session {
	return &Session{ID: uuid.NewString(), User: &pb.UserContext{UserId: c.user}, Service: pb.NewSparkConnectServiceClient(c.connection)}
}

// Analyze asks the question that the request holds.
func (s *Session) Analyze(ctx context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	return s.Service.AnalyzePlan(ctx, &pb.AnalyzePlanRequest{SessionId: s.ID, UserContext: s.User, Analyze: request.GetAnalyze()})
}

// Config reads or changes settings.
func (s *Session) Config(ctx context.Context, operation *pb.ConfigRequest_Operation) (*pb.ConfigResponse, error) {
	return s.Service.Config(ctx, &pb.ConfigRequest{SessionId: s.ID, UserContext: s.User, Operation: operation})
}

// Execute runs the request's plan, with its tags and operation id, and gives
// each response to receive. The execution cannot be reattached, so the server
// ends it when the call ends.
func (s *Session) Execute(ctx context.Context, request *pb.ExecutePlanRequest, receive func(*pb.ExecutePlanResponse) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	addressed := &pb.ExecutePlanRequest{SessionId: s.ID, UserContext: s.User, Plan: request.Plan, Tags: request.Tags, OperationId: request.OperationId}
	for _, option := range request.RequestOptions {
		if option.GetReattachOptions() == nil {
			addressed.RequestOptions = append(addressed.RequestOptions, option)
		}
	}
	stream, err := s.Service.ExecutePlan(ctx, addressed)
	for err == nil {
		var response *pb.ExecutePlanResponse
		if response, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = receive(response)
		}
	}
	return err
}

// Run runs a plan for its effect.
func (s *Session) Run(ctx context.Context, plan *pb.Plan) error {
	return s.Execute(ctx, &pb.ExecutePlanRequest{Plan: plan}, func(*pb.ExecutePlanResponse) error { return nil })
}

// Set changes settings.
func (s *Session) Set(ctx context.Context, pairs ...*pb.KeyValue) error {
	_, err := s.Config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Set{Set: &pb.ConfigRequest_Set{Pairs: pairs}}})
	return err
}

// Unset returns settings to their defaults.
func (s *Session) Unset(ctx context.Context, keys ...string) error {
	_, err := s.Config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_Unset{Unset: &pb.ConfigRequest_Unset{Keys: keys}}})
	return err
}

// Settings returns every setting that has been set.
func (s *Session) Settings(ctx context.Context) (map[string]string, error) {
	response, err := s.Config(ctx, &pb.ConfigRequest_Operation{OpType: &pb.ConfigRequest_Operation_GetAll{GetAll: &pb.ConfigRequest_GetAll{}}})
	settings := map[string]string{}
	for _, pair := range response.GetPairs() {
		settings[pair.GetKey()] = pair.GetValue()
	}
	return settings, err
}
