package gateway

import (
	"maps"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	tables "github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/settings"
)

// catalog is what classic sessions of one SparkContext share: tables, cached
// data, and the settings that they were built with.
type catalog struct {
	id       string
	name     string          // the client's sparkproof.context, if any
	sessions int             // guarded by Gateway.mu
	tables   *tables.Catalog // the engine's, until the first hand-over

	// changed says that Spark may hold tables, views or cached data that the
	// engine has not seen, and cached that it may have cached or uncached some.
	changed, cached atomic.Bool
	fileCachers     sync.Map // the ids of the sessions whose engines have cached files

	mu          sync.Mutex
	settings    settings.Values
	cachedFiles map[*files.Listing]bool // those that Spark's caches may hold

	linked atomic.Bool // a session has asked for Spark
	host   *host       // guarded by sparks.turn
}

func newCatalog() *catalog {
	return &catalog{id: uuid.NewString(), sessions: 1, tables: tables.New(), settings: settings.Values{}, cachedFiles: map[*files.Listing]bool{}}
}

// built returns the builder's settings, which must not be changed.
func (c *catalog) built() settings.Values {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings
}

func (s *session) sharedCatalog() *catalog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalog
}

// build takes settings as a builder does, static and core ones included.
func (s *session) build(given settings.Values) {
	c := s.sharedCatalog()
	c.mu.Lock()
	c.settings = maps.Clone(c.settings)
	maps.Copy(c.settings, given)
	c.mu.Unlock()
	s.changeSettings(func(values settings.Values) { maps.Copy(values, given) })
}

// joinCatalog names an unused session's catalog. If another session has done so
// before, this one shares that catalog instead, and joinCatalog returns true.
func (g *Gateway) joinCatalog(s *session, name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "" || s.catalog.name != "" {
		return false
	}
	shared, ok := g.catalogs[name]
	if ok {
		shared.sessions++
		s.catalog = shared
	} else {
		s.catalog.name, g.catalogs[name] = name, s.catalog
	}
	return ok
}

func (g *Gateway) leaveCatalog(c *catalog) {
	g.mu.Lock()
	c.sessions--
	last := c.sessions == 0
	if last {
		delete(g.catalogs, c.name)
	}
	g.mu.Unlock()
	if last {
		g.sparks.leave(c)
		if err := c.removeWarehouse(); err != nil {
			g.options.Notify("could not remove the temporary warehouse: " + err.Error())
		}
	}
}
