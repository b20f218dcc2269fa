package gateway

import (
	"context"
	"slices"

	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// After a self-join, classic Spark and Spark Connect may take df["name"] for
// different columns. The engine follows classic, so a frame that the shim marks
// as having such a reference is never handed over: the shim is told to use classic.

func marksSelfJoin(ctx context.Context) bool {
	return slices.Contains(metadata.ValueFromIncomingContext(ctx, frameHeader), "self-join")
}

// escapes reports whether a request would take such a frame to Spark, now or by way of the journal.
func (s *session) escapes(f *frame, handedOver bool) bool {
	if !f.selfJoined {
		return false
	}
	plan, _ := f.message.(*pb.Plan)
	request, _ := f.message.(*pb.AnalyzePlanRequest)
	kept := plan.GetCommand().GetCreateDataframeView() != nil || plan.GetCommand().GetSqlCommand() != nil || request.GetPersist() != nil
	return handedOver || kept || s.gateway.options.Engine == Both
}

func needsClassic() error {
	return &connect.Exception{Class: "sparkproof.Refusal", Origin: "classic", Message: "frame[name] after a self-join, in a query that Spark must see"}
}
