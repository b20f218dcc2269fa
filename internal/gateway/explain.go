package gateway

import (
	"context"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// EmbeddedPlan draws the embedded engine's plan for a relation in a client's
// session. The protocol has no such request: its plans are Spark's.
func (g *Gateway) EmbeddedPlan(ctx context.Context, client *connect.Session, relation *pb.Relation) (text string, err error) {
	s, err := g.session(ctx, &pb.AnalyzePlanRequest{SessionId: client.ID, UserContext: client.User}, true)
	if err != nil {
		return "", err
	}
	relation, f, err := receive(s, relation)
	if err != nil {
		return "", err
	}
	reason, err := s.tryEmbedded(f, "", func() (err error) {
		text, err = s.engine.(*engine.Session).Explain(ctx, relation)
		return err
	})
	if reason != "" {
		return "", fault.Declined("%s", reason)
	}
	return text, err
}
