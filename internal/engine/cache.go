package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// cache is a persisted frame. It is immutable, apart from its result.
type cache struct {
	*plan.Cache
	level *pb.StorageLevel
}

// cacheKey returns the plan of a frame that can be cached. Spark finds a cache
// by the plan's meaning and the engine by its identity.
func (r *request) cacheKey(relation *pb.Relation) *plan.Node {
	r.mu.Lock()
	node := r.persisted[relation] // a cache outlives its frame
	r.mu.Unlock()
	if node != nil {
		return node
	}
	frame := r.Pinned(relation)
	if frame == nil {
		frame = r.remember(relation)
	}
	return frame.Node
}

func (r *request) persist(message *pb.AnalyzePlanRequest_Persist) {
	node := r.cacheKey(message.GetRelation())
	// Spark would read the clock again if a later query were handed over.
	if node.Anywhere(plan.Volatile) {
		panic(fault.Declined("caching a frame that reads the clock or calls Python"))
	}
	if node.Anywhere((*plan.Node).HasSubquery) {
		panic(fault.Declined("caching a frame with a subquery"))
	}
	entry := &cache{Cache: &plan.Cache{Settings: r.settings}, level: message.GetStorageLevel()}
	if entry.level == nil {
		entry.level = &pb.StorageLevel{UseDisk: true, UseMemory: true, Deserialized: true, Replication: 1}
	}
	entry.Plan = r.optimize(node)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.caches[node] == nil && (entry.level.GetUseDisk() || entry.level.GetUseMemory()) {
		r.caches[node], r.persisted[message.GetRelation()] = entry, node
	}
}

func (r *request) unpersist(message *pb.AnalyzePlanRequest_Unpersist) {
	node := r.cacheKey(message.GetRelation())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.dropCache(node)
}

func (r *request) storageLevel(relation *pb.Relation) *pb.StorageLevel {
	node := r.cacheKey(relation)
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.caches[node]; entry != nil {
		return entry.level
	}
	for other := range r.caches {
		if other.Schema().SameShape(node.Schema()) {
			panic(fault.Declined("the storage level of a frame that may equal a cached one"))
		}
	}
	if node.Anywhere(plan.Volatile) {
		panic(fault.Declined("caching a frame that reads the clock or calls Python"))
	}
	return &pb.StorageLevel{Replication: 1}
}

// cachesRead reports whether a cached frame reads a table of files that passes a test.
func (s *Session) cachesRead(test func(*files.Table) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for node := range s.caches {
		if reads(node, test) {
			return true
		}
	}
	return false
}

// CachedRows returns nil unless a persisted relation's cache has been filled
// from files. The function that it returns gives the rows, as inline data.
func (s *Session) CachedRows(relation *pb.Relation) func() (*pb.Relation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	node := s.persisted[relation]
	entry := s.caches[node]
	if entry == nil || entry.Result.Load() == nil || !node.Anywhere(plan.Is[plan.Scan]) {
		return nil
	}
	return func() (_ *pb.Relation, err error) {
		defer fault.Catch(&err)
		partitions := execute.Run(context.Background(), plan.New(plan.Cached{Cache: entry.Cache}, nil, node.Columns), entry.Settings, time.Time{}).Partitions
		if len(partitions) > maxCheckpointPartitions {
			partitions = [][]types.Row{slices.Concat(partitions...)}
		}
		return inline(node.Schema(), partitions), nil
	}
}

// dropCache needs s.mu.
func (s *Session) dropCache(node *plan.Node) {
	delete(s.caches, node)
	maps.DeleteFunc(s.persisted, func(_ *pb.Relation, other *plan.Node) bool { return other == node })
}
