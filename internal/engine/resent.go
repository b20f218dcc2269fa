package engine

import (
	"maps"

	"google.golang.org/protobuf/proto"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// resent is a frame that a stock client has cached. Such a client pins nothing:
// it sends the whole relation again, under the same plan id, each time it uses it.
type resent struct {
	relation *pb.Relation
	frame    *analyze.Frame
	settings *conf.Settings
}

// remember analyzes a relation, and knows it again for as long as it is cached.
func (r *request) remember(relation *pb.Relation) *analyze.Frame {
	frame := r.analyzer.Relation(relation)
	if len(r.used) > 0 || frame.Node.Anywhere(dependsOnDatabase) || relation.GetCommon() == nil {
		panic(fault.Declined("caching a frame that reads a view or table, for a client without the shim"))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.resent, func(_ int64, old resent) bool {
		gone := r.caches[old.frame.Node] == nil
		if gone {
			delete(r.listings, old.relation)
		}
		return gone
	})
	r.resent[relation.GetCommon().GetPlanId()] = resent{relation, frame, r.settings}
	r.listings[relation] = r.analyzer.Listings
	return frame
}

// recall returns the frame of a remembered relation, or nil. It needs r.mu.
func (r *request) recall(relation *pb.Relation) *analyze.Frame {
	known, ok := r.resent[relation.GetCommon().GetPlanId()]
	switch {
	case !ok || r.caches[known.frame.Node] == nil || !proto.Equal(known.relation, relation):
		return nil
	case known.settings != r.settings:
		panic(fault.Declined("a frame that was cached under other settings"))
	}
	return known.frame
}
