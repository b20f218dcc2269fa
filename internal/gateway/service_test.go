package gateway

import (
	"context"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/klauspost/compress/zstd"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

func TestTheEndpointIsClosed(t *testing.T) {
	c := newClient(t, Options{})
	for _, headers := range []map[string]string{nil, {secretHeader: "wrong"}} {
		stranger, err := connect.Dial(connect.Endpoint{Address: c.gateway.address, Headers: headers})
		must(t, err)
		equal(t, status.Code(stranger.NewSession().Run(t.Context(), connect.Query(data("a")))), codes.Unauthenticated)
		equal(t, status.Code(stranger.NewSession().Set(t.Context())), codes.Unauthenticated)
		stranger.Close()
	}
	_, err := Start(Options{Address: ":0"})
	fails(t, err, `":0" is not a loopback address`)
}

func TestSessionsAreIsolatedAndExpire(t *testing.T) {
	c := newClient(t, Options{})
	c.run(connect.CreateView("v", data("a")))
	equal(t, c.another().answer(connect.Table("v")), "TABLE_OR_VIEW_NOT_FOUND")

	c.gateway.sweep(time.Now().Add(sessionIdleLimit / 2))
	equal(t, c.answer(connect.Table("v")), "embedded a")
	c.gateway.sweep(time.Now().Add(2 * sessionIdleLimit))
	equal(t, c.answer(connect.Table("v")), "INVALID_HANDLE.SESSION_CLOSED")
	c.gateway.sweep(time.Now().Add(2 * classicIdleLimit))
	equal(t, len(c.gateway.sessions)+len(c.gateway.closed)+len(c.gateway.sparks.hosts)+len(c.spark.sessions), 0)

	c.ID = "seven"
	equal(t, c.answer(data("a")), "INVALID_HANDLE.FORMAT")
}

func TestACloneGoesItsOwnWay(t *testing.T) {
	c := newClient(t, Options{})
	c.run(connect.CreateView("early", step("f", data("a"))))
	must(t, c.set("mode", "1"))
	c.run(connect.CreateView("late", step("f", data("a"))))
	clone := c.another()
	request := &pb.CloneSessionRequest{SessionId: c.ID, UserContext: c.User, NewSessionId: &clone.ID}
	_, err := c.Service.CloneSession(t.Context(), request)
	must(t, err)
	c.run(connect.DropView("late"))
	equal(t, clone.answer(connect.Table("late")), "embedded f1(a)")
	equal(t, clone.answer(connect.Table("early")), "spark f(a)")
	_, err = c.Service.CloneSession(t.Context(), request)
	fails(t, err, "INVALID_CLONE_SESSION_REQUEST.TARGET_SESSION_ID_ALREADY_EXISTS")
}

func (c *client) reattachable(relation *pb.Relation) *pb.ExecutePlanRequest {
	option := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{ReattachOptions: &pb.ReattachOptions{Reattachable: true}}
	return &pb.ExecutePlanRequest{
		SessionId: c.ID, UserContext: c.User, OperationId: new(uuid.NewString()), Plan: connect.Query(relation), Tags: []string{"tag"},
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: option}},
	}
}

func TestReattachAndRelease(t *testing.T) {
	c := newClient(t, Options{})
	request := c.reattachable(step("join", data("a")))
	stream, err := c.Service.ExecutePlan(t.Context(), request)
	all, err := drain(stream, err)
	must(t, err)
	equal(t, len(all), 4)
	equal(t, all[2].GetArrowBatch().GetStartOffset(), 1)
	equal(t, all[3].GetResultComplete() != nil, true)
	equal(t, strings.Join(stream.Trailer().Get(unorderedTrailer), ""), "1")

	reattach := func(last string) (int, error) {
		again := &pb.ReattachExecuteRequest{SessionId: c.ID, UserContext: c.User, OperationId: request.GetOperationId(), LastResponseId: &last}
		responses, err := drain(c.Service.ReattachExecute(t.Context(), again))
		return len(responses), err
	}
	release := &pb.ReleaseExecuteRequest{SessionId: c.ID, UserContext: c.User, OperationId: request.GetOperationId()}
	release.Release = &pb.ReleaseExecuteRequest_ReleaseUntil_{ReleaseUntil: &pb.ReleaseExecuteRequest_ReleaseUntil{ResponseId: all[1].GetResponseId()}}
	_, err = c.Service.ReleaseExecute(t.Context(), release)
	must(t, err)
	count, err := reattach(all[1].GetResponseId())
	must(t, err)
	equal(t, count, 2)
	_, err = reattach(all[0].GetResponseId())
	fails(t, err, "INVALID_CURSOR.POSITION_NOT_AVAILABLE")
	_, err = reattach("nonsense")
	fails(t, err, "INVALID_CURSOR.POSITION_NOT_FOUND")
	_, err = drain(c.Service.ExecutePlan(t.Context(), request))
	fails(t, err, "INVALID_HANDLE.OPERATION_ALREADY_EXISTS")

	release.Release = &pb.ReleaseExecuteRequest_ReleaseAll_{}
	_, err = c.Service.ReleaseExecute(t.Context(), release)
	must(t, err)
	_, err = reattach("")
	fails(t, err, "INVALID_HANDLE.OPERATION_ABANDONED")
	statuses, err := c.Service.GetStatus(t.Context(), &pb.GetStatusRequest{SessionId: c.ID, UserContext: c.User, OperationStatus: &pb.GetStatusRequest_OperationStatusRequest{}})
	must(t, err)
	equal(t, statuses.GetOperationStatuses()[0].GetState(), pb.GetStatusResponse_OperationStatus_OPERATION_STATE_SUCCEEDED)
}

func TestInterrupt(t *testing.T) {
	c := newClient(t, Options{})
	for _, kind := range []pb.InterruptRequest_InterruptType{1, 2, 3} {
		request := c.reattachable(step("wait", data("a")))
		stream, err := c.Service.ExecutePlan(t.Context(), request)
		<-c.spark.waiting
		interrupt := &pb.InterruptRequest{SessionId: c.ID, UserContext: c.User, InterruptType: kind, Interrupt: &pb.InterruptRequest_OperationTag{OperationTag: "tag"}}
		if kind == pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID {
			interrupt.Interrupt = &pb.InterruptRequest_OperationId{OperationId: request.GetOperationId()}
		}
		response, interruptErr := c.Service.Interrupt(t.Context(), interrupt)
		must(t, interruptErr)
		equal(t, strings.Join(response.GetInterruptedIds(), ","), request.GetOperationId())
		_, err = drain(stream, err)
		fails(t, err, "OPERATION_CANCELED")
		<-c.spark.waiting
	}
}

func TestTheQueryOfAClientThatLeftIsStopped(t *testing.T) {
	c := newClient(t, Options{})
	for _, reattachable := range []bool{false, true} {
		request := c.reattachable(step("wait", data("a")))
		request.RequestOptions[0].GetReattachOptions().Reattachable = reattachable
		ctx, leave := context.WithCancel(t.Context())
		_, err := c.Service.ExecutePlan(ctx, request)
		must(t, err)
		<-c.spark.waiting
		leave()
		for stopped := false; !stopped; {
			select {
			case <-c.spark.waiting:
				stopped = true
			case <-time.After(time.Millisecond):
				c.gateway.sweep(time.Now().Add(2 * detachedLimit))
			}
		}
	}
	equal(t, c.answer(data("a")), "embedded a")
}

func TestCompressedDeepAndMalformedPlans(t *testing.T) {
	c := newClient(t, Options{})
	encoded, err := proto.Marshal(connect.CreateView("v", data("a")).GetCommand())
	must(t, err)
	operation := &pb.Plan_CompressedOperation{
		Data: zstd.EncodeTo(nil, encoded), OpType: pb.Plan_CompressedOperation_OP_TYPE_COMMAND, CompressionCodec: pb.CompressionCodec_COMPRESSION_CODEC_ZSTD,
	}
	compressed := &pb.Plan{OpType: &pb.Plan_CompressedOperation_{CompressedOperation: operation}}
	c.run(compressed)
	equal(t, c.answer(connect.Table("v")), "embedded a")
	operation.Data = encoded
	fails(t, c.Run(t.Context(), compressed), "CONNECT_INVALID_PLAN.CANNOT_PARSE")
	fails(t, c.Run(t.Context(), nil), "embedded: The plan has neither")
	fails(t, c.Run(t.Context(), connect.Query(&pb.Relation{})), "embedded: The plan has neither")

	deep := data("a")
	for steps := 1; steps <= connect.MaxNesting/2; steps++ {
		if deep = (&pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: deep}}}); steps == 6000 {
			equal(t, c.answer(deep), "embedded ")
		}
	}
	equal(t, strings.Contains(c.answer(deep), "recursion depth"), true)
}

func TestALongErrorFitsAClientsMetadata(t *testing.T) {
	c := newClient(t, Options{})
	err := c.Run(t.Context(), connect.Query(step("error", data(strings.Repeat("é", 20_000)))))
	fails(t, err, "CAST_INVALID_INPUT")
	equal(t, strings.HasSuffix(err.Error(), "SQLSTATE: 22018") && len(err.Error()) < 2000, true)
	equal(t, strings.Contains(connect.ErrorInfo(err).GetMetadata()["classes"], `"java.lang.NumberFormatException"`), true)
}

func chunk(content string) *pb.AddArtifactsRequest_ArtifactChunk {
	return &pb.AddArtifactsRequest_ArtifactChunk{Data: []byte(content), Crc: int64(crc32.ChecksumIEEE([]byte(content)))}
}

func batch(name, content string) *pb.AddArtifactsRequest {
	single := []*pb.AddArtifactsRequest_SingleChunkArtifact{{Name: name, Data: chunk(content)}}
	return &pb.AddArtifactsRequest{Payload: &pb.AddArtifactsRequest_Batch_{Batch: &pb.AddArtifactsRequest_Batch{Artifacts: single}}}
}

// upload reports whether the artifact arrived intact.
func (c *client) upload(requests ...*pb.AddArtifactsRequest) (bool, error) {
	stream, err := c.Service.AddArtifacts(c.t.Context())
	must(c.t, err)
	for _, request := range requests {
		request.SessionId, request.UserContext = c.ID, c.User
		_ = stream.Send(request)
	}
	response, err := stream.CloseAndRecv()
	return err == nil && response.GetArtifacts()[0].GetIsCrcSuccessful(), err
}

func TestArtifacts(t *testing.T) {
	c := newClient(t, Options{})
	encoded, err := proto.Marshal(data("cached rows").GetLocalRelation())
	must(t, err)
	first := &pb.AddArtifactsRequest_BeginChunkedArtifact{Name: "cache/h", TotalBytes: int64(len(encoded)), NumChunks: 2, InitialChunk: chunk(string(encoded[:4]))}
	begin := &pb.AddArtifactsRequest{Payload: &pb.AddArtifactsRequest_BeginChunk{BeginChunk: first}}
	rest := &pb.AddArtifactsRequest{Payload: &pb.AddArtifactsRequest_Chunk{Chunk: chunk(string(encoded[4:]))}}
	cached := &pb.Relation{RelType: &pb.Relation_CachedLocalRelation{CachedLocalRelation: &pb.CachedLocalRelation{Hash: "h"}}}
	exists := func() bool {
		response, err := c.Service.ArtifactStatus(t.Context(), &pb.ArtifactStatusesRequest{SessionId: c.ID, UserContext: c.User, Names: []string{"cache/h"}})
		must(t, err)
		return response.GetStatuses()["cache/h"].GetExists()
	}

	_, err = c.upload(begin)
	fails(t, err, `embedded: The artifact "cache/h" ends after 4`)
	_, err = c.upload(begin, rest, rest)
	fails(t, err, `embedded: The artifact "cache/h" has more data`)
	first.InitialChunk.Crc++
	intact, err := c.upload(begin, rest)
	must(t, err)
	equal(t, intact || exists(), false)
	fails(t, c.Run(t.Context(), connect.Query(cached)), "embedded: The session has no cached data")
	first.InitialChunk.Crc--
	intact, _ = c.upload(begin, rest)
	equal(t, intact && exists(), true)
	equal(t, c.answer(step("spark", cached)), "spark spark(cached rows)")

	for _, name := range []string{"../a", "/a", "files/../jars/a", `files\..\a`, ""} {
		_, err = c.upload(batch(name, "x"))
		fails(t, err, "INVALID_ARTIFACT_PATH")
	}
	for _, content := range []string{"x", "x"} {
		_, err = c.upload(batch("files/a", content))
		must(t, err)
	}
	_, err = c.upload(batch("files/a", "y"))
	fails(t, err, "ARTIFACT_ALREADY_EXISTS")
}
