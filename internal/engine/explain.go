package engine

import (
	"context"
	"strconv"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Explain draws the plan that the engine would run. It is not Spark's, so it
// must never answer a client's request for an explanation.
func (s *Session) Explain(ctx context.Context, relation *pb.Relation) (_ string, err error) {
	defer fault.Catch(&err)
	r := s.begin(ctx)
	return plan.Print(r.optimize(r.analyzer.Relation(relation).Node), func(value any, t *types.Type) string {
		if text, ok := value.(string); ok {
			return strconv.Quote(text)
		}
		return functions.Pretty(r.settings, value, t)
	}), nil
}
