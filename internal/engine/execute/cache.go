package execute

import (
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// cached runs a persisted plan the first time that it is needed.
func (x *executor) cached(cache *plan.Cache) *table {
	t, ok := cache.Result.Load().(*table)
	if !ok {
		if t = x.fill(cache); t.failure != nil {
			return t.stopped(cache.Checkpoint)
		}
		cache.Result.Store(t)
	}
	kept := t.with(t.Partitions)
	// Adaptive execution may or may not use a cache's partitioning.
	kept.origin, kept.spread.doubtful = obscure, kept.spread.doubtful || cache.Settings.Adaptive
	return kept
}

// fill computes a cache, for which Spark does not merge the partitions of the last shuffles.
func (x *executor) fill(cache *plan.Cache) *table {
	run := func(settings *conf.Settings) (*table, *executor) {
		own := &executor{ctx: x.ctx, settings: settings, now: x.now}
		return own.run(cache.Plan), own
	}
	t, own := run(cache.Settings)
	switch {
	case cache.Checkpoint || !own.merges() || own.shuffles == 0:
	case own.shuffles == 1 && !cache.Plan.Any(func(n *plan.Node) bool { return plan.Is[plan.Join](n) || plan.Is[plan.Limit](n) }):
		unmerged := *cache.Settings
		unmerged.CoalescePartitions = false
		t, _ = run(&unmerged)
	case cache.Plan.Any(func(n *plan.Node) bool { return !n.Deterministic() }):
		panic(declineOrder("a random or numbered column"))
	case !t.spread.single:
		t.Ordered, t.Placed = t.Promised, false
	}
	return t
}

// isCache reports whether Spark's estimate of a step's size changes once it has run.
func isCache(node *plan.Node) bool {
	op, ok := node.Op.(plan.Cached)
	return ok && !op.Cache.Checkpoint
}
