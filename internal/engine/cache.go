package engine

import (
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// cache is a persisted frame. It is immutable, apart from its result.
type cache struct {
	*plan.Cache
	level    *pb.StorageLevel
	outdated bool // it reads files that may have been written since
}

func (c *cache) usable() *plan.Cache {
	switch {
	case c == nil:
		return nil
	case c.outdated:
		panic(fault.Declined("a cached frame whose files may have changed"))
	}
	return c.Cache
}

// cacheKey returns the plan of a frame that can be cached. Spark finds a cache
// by the plan's meaning and the engine by its identity.
func (r *request) cacheKey(relation *pb.Relation) *plan.Node {
	frame := r.Pinned(relation)
	if frame == nil {
		frame = r.remember(relation)
	}
	return frame.Node
}

func (r *request) persist(message *pb.AnalyzePlanRequest_Persist) {
	node := r.cacheKey(message.GetRelation())
	// Spark would read the clock again if a later query were handed over.
	if node.Any(plan.Volatile) {
		panic(fault.Declined("caching a frame that reads the clock"))
	}
	if node.Any((*plan.Node).HasSubquery) {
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
		r.caches[node] = entry
	}
}

func (r *request) unpersist(message *pb.AnalyzePlanRequest_Unpersist) {
	node := r.cacheKey(message.GetRelation())
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.caches, node)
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
	if node.Any(plan.Volatile) {
		panic(fault.Declined("caching a frame that reads the clock"))
	}
	return &pb.StorageLevel{Replication: 1}
}

// outdateCachedFiles precedes any command that may write. Spark refreshes the caches of what it writes.
func (r *request) outdateCachedFiles() {
	r.outdateCaches(func(*files.Table) bool { return true })
}

func (r *request) outdateCaches(affected func(*files.Table) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for node, entry := range r.caches {
		if reads(node, affected) {
			r.caches[node] = &cache{entry.Cache, entry.level, true}
		}
	}
}
