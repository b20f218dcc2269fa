package gateway

import (
	"os"
	"testing"

	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

func wantsClassic(err error) bool {
	return connect.ErrorInfo(err).GetMetadata()["sparkproof"] == "classic"
}

func newEmbeddedClient(t *testing.T) *client {
	t.Setenv("TZ", "UTC")
	t.Chdir(t.TempDir())
	g, err := Start(Options{Engine: Embedded})
	must(t, err)
	t.Cleanup(func() { must(t, g.Close()) })
	return (&client{t: t, gateway: g}).another()
}

func TestSelfJoinedFrameNeverReachesSpark(t *testing.T) {
	c := newEmbeddedClient(t)
	joined := &pb.Relation{Common: &pb.RelationCommon{PlanId: new(int64(9))}, RelType: &pb.Relation_Range{Range: &pb.Range{End: 1, Step: 1}}}
	_, err := c.Analyze(metadata.AppendToOutgoingContext(t.Context(), frameHeader, "self-join"), connect.SchemaOf(joined))
	must(t, err)
	reference := connect.Cached(frameReference)
	reference.Common = joined.Common

	c.run(connect.Query(reference))
	declined := &pb.Relation{RelType: &pb.Relation_Transpose{Transpose: &pb.Transpose{Input: reference}}}
	equal(t, wantsClassic(c.Run(t.Context(), connect.Query(declined))), true)
	equal(t, wantsClassic(c.Run(t.Context(), connect.CreateView("v", reference))), true)
}

func TestWriteBesideAnotherSessionsCacheNeedsClassic(t *testing.T) {
	cacher := newEmbeddedClient(t)
	writer := cacher.another()
	for _, c := range []*client{cacher, writer} {
		must(t, c.set("sparkproof.classic", "true", "sparkproof.context", "shared"))
	}
	must(t, os.WriteFile("in.txt", []byte("line"), 0o600))
	source := &pb.Read_DataSource_{DataSource: &pb.Read_DataSource{Format: new("text"), Paths: []string{"in.txt"}}}
	lines := &pb.Relation{RelType: &pb.Relation_Read{Read: &pb.Read{ReadType: source}}}
	write := func(path string) *pb.Plan {
		operation := &pb.WriteOperation{Input: lines, SaveType: &pb.WriteOperation_Path{Path: path}}
		return connect.Run(&pb.Command{CommandType: &pb.Command_WriteOperation{WriteOperation: operation}})
	}
	writer.run(write("before"))

	persist := &pb.AnalyzePlanRequest_Persist_{Persist: &pb.AnalyzePlanRequest_Persist{Relation: cacher.keep(lines)}}
	_, err := cacher.Analyze(t.Context(), &pb.AnalyzePlanRequest{Analyze: persist})
	must(t, err)
	cacher.run(write("own"))
	equal(t, wantsClassic(writer.Run(t.Context(), write("after"))), true)
}
