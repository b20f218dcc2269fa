package gateway

import (
	"context"
	"slices"

	"google.golang.org/grpc/metadata"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
)

// This file holds the requests for which neither engine is sure to do as
// classic Spark does. The shim is told to use classic PySpark for them.

func needsClassic(what string) error {
	return &connect.Exception{Class: "sparkproof.Refusal", Origin: "classic", Message: what}
}

func marksSelfJoin(ctx context.Context) bool {
	return slices.Contains(metadata.ValueFromIncomingContext(ctx, frameHeader), "self-join")
}

// guardSelfJoin refuses to take a marked frame to Spark, now or by way of the
// journal. After a self-join, classic Spark and Spark Connect may take
// df["name"] for different columns, and only the engine follows classic.
func (s *session) guardSelfJoin(f *frame, handedOver bool) error {
	plan, _ := f.message.(*pb.Plan)
	request, _ := f.message.(*pb.AnalyzePlanRequest)
	kept := plan.GetCommand().GetCreateDataframeView() != nil || plan.GetCommand().GetSqlCommand() != nil || request.GetPersist() != nil
	if f.selfJoined && (handedOver || kept || s.gateway.options.Engine == Both) {
		return needsClassic("frame[name] after a self-join, in a query that Spark must see")
	}
	return nil
}

// guardSharedCache refuses a write while another session of the context has
// cached files on the engine. Classic sessions share their cache, which may be
// all that keeps an overwrite from deleting its own input.
func (s *session) guardSharedCache(e effect) (err error) {
	s.sharedCatalog().fileCachers.Range(func(id, _ any) bool {
		if e.writes && id != s.serverID {
			err = needsClassic("a write while another session has cached files")
		}
		return err == nil
	})
	return err
}
