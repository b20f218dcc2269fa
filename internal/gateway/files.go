package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
)

// Classic Spark lists files when a frame is built, and reads them when a cache
// is first used. Spark hears of both only later, when the files may be others.

// allListings returns what the engine listed for a frame and its ancestors.
func (f *frame) allListings() (listings []*files.Listing) {
	for _, ancestor := range f.lineage() {
		listings = slices.AppendSeq(listings, maps.Values(ancestor.listings))
	}
	return listings
}

// readsTable reports whether the frame itself names a table of the engine's.
func (f *frame) readsTable() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.listings)), func(l *files.Listing) bool { return l.Dropped != nil })
}

// checkTables fails for a frame that has outlived its table. Spark would take the name for another table's.
func (f *frame) checkTables() error {
	for _, listing := range f.listings {
		if listing.Dropped != nil && listing.Dropped() {
			return listing.Gone()
		}
	}
	return nil
}

// hiddenByCache reports whether a frame lists paths whose earlier files are
// cached. Spark knows a cache by its paths, and so may answer with the old rows.
func (s *session) hiddenByCache(f *frame) bool {
	for _, listing := range f.listings {
		if slices.ContainsFunc(s.cachedListings(), listing.Supersedes) {
			return true
		}
	}
	return false
}

// mayBeHiddenByCache is like hiddenByCache for a stock client, whose plans list their files afresh.
func (s *session) mayBeHiddenByCache(f *frame) bool {
	return f.reads && f.state.settings[classicKey] != "true" && slices.ContainsFunc(s.cachedListings(), (*files.Listing).Changed)
}

const changedSinceCached = "files that have changed since they were cached"

// cachedListings returns the files that either engine may have cached.
func (s *session) cachedListings() []*files.Listing {
	c := s.sharedCatalog()
	c.mu.Lock()
	cached := slices.Collect(maps.Keys(c.cachedFiles))
	c.mu.Unlock()
	s.mu.Lock()
	for _, e := range s.journal {
		if e.persisted != nil {
			cached = append(cached, e.persisted.allListings()...)
		}
	}
	s.mu.Unlock()
	return cached
}

// persist has Spark cache a frame that the engine has cached. If the engine has
// read files into its cache, Spark's is filled at once, and with the same rows:
// the next plan may well overwrite those files. It needs session.turn.
func (l *link) persist(ctx context.Context, cached *frame, mark func() error) error {
	rows := l.owner.engine.CachedRows(cached.relation())
	if rows == nil {
		return mark()
	}
	var kept *pb.Relation
	var err error
	if slices.ContainsFunc(cached.allListings(), (*files.Listing).Changed) {
		var inline *pb.Relation
		if inline, err = rows(); err != nil {
			return ourFault("the rows of a cached frame cannot be given to Spark, and its files have changed: %v", err)
		}
		if kept, err = l.standIn(ctx, &frame{message: inline, state: cached.state}, cached.state, false); err != nil {
			return err
		}
	}
	if kept != nil && !l.host.Local() { // a cluster's cache is out of reach, so the rows take the frame's place
		kept.Common = cached.relation().GetCommon()
		frozen, err := l.Freeze(ctx, kept)
		if err == nil {
			l.twinOf(cached).frozen = &frozen
		}
		return unfilled(err)
	}
	if err := mark(); err != nil {
		return unfilled(err)
	}
	relation, err := l.standIn(ctx, cached, cached.state, true)
	if err == nil {
		err = l.Fill(ctx, relation, kept)
	}
	return unfilled(err)
}

// unfilled makes Spark's error ours, which stops the hand-over where Spark's would be passed over.
func unfilled(err error) error {
	if raised(err) {
		return ourFault("Spark could not take over a cached frame, so unpersist it: %s", err)
	}
	return err
}
