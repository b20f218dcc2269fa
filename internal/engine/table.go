package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Share gives the session the catalog of its context, in place of its own. Nil leaves it.
func (s *Session) Share(tables *catalog.Catalog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shared.Leave(s)
	if tables != nil {
		tables.Join(s)
		s.shared = tables
	}
}

// Uses implements [catalog.User].
func (s *Session) Uses(database string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.database == database
}

// Holds implements [catalog.User].
func (s *Session) Holds(t *catalog.Table, frames bool) bool {
	return s.anyHeld(frames, func(node *plan.Node) bool { return tableOf(node) == t })
}

// anyHeld reports whether a step of a view, a cache or, if frames is set, a pinned frame passes a test.
func (s *Session) anyHeld(frames bool, test func(*plan.Node) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for node := range s.caches {
		if node.Anywhere(test) {
			return true
		}
	}
	for _, view := range s.views {
		if view != nil && view.Node.Anywhere(test) {
			return true
		}
	}
	for _, frame := range s.pinned {
		if frames && frame.value != nil && frame.value.Node.Anywhere(test) {
			return true
		}
	}
	return false
}

// tableSource is the [plan.Source] of a table in the catalog.
type tableSource struct {
	*analyze.FileSource
	table   *catalog.Table
	catalog *catalog.Catalog
}

// Read implements [plan.Source].
func (s tableSource) Read(now time.Time, columns, filters []*expr.Expr) ([]func() []types.Row, bool) {
	s.catalog.Check() // or Spark may have written to it since
	partitions, exact := s.FileSource.Read(now, columns, filters)
	// Spark does not know the size of a partitioned table, and may join it in another way.
	return partitions, exact && len(s.table.PartitionBy) == 0
}

// tableOf returns the table that a step scans, or nil.
func tableOf(node *plan.Node) *catalog.Table {
	scan, _ := node.Op.(plan.Scan)
	source, _ := scan.Source.(tableSource)
	return source.table
}

func calls(node *plan.Node, function string) bool {
	return slices.ContainsFunc(node.Exprs, func(e *expr.Expr) bool {
		return e.Any(func(part *expr.Expr) bool { return part.Is(function) })
	})
}

// Table implements [analyze.Session].
func (r *request) Table(name []string) *plan.Node {
	t := r.existing(name)
	if r.tables.Shared() { // each of Spark's sessions keeps its listing of a table, whatever the others write
		panic(fault.Declined("reading a table that several sessions share"))
	}
	listed := t.Open(r.settings)
	listed.Listing.Dropped = t.Dropped
	r.analyzer.Listings[&pb.Read_DataSource{}] = listed.Listing
	scan := analyze.Scan(listed).Node
	return plan.New(plan.Scan{Source: tableSource{scan.Op.(plan.Scan).Source.(*analyze.FileSource), t, r.tables}}, nil, scan.Defines)
}

// existing returns the table of a name that is no temporary view's.
func (r *request) existing(parts []string) *catalog.Table {
	r.tables.Check()
	database, name := r.qualify(parts)
	// Without such a database, the name may be a format and a path.
	if !r.tables.HasDatabase(database) || len(parts) == 1 && r.hasView(name) {
		panic(fault.Declined("a table that is a view, or is in no known database"))
	}
	t := r.tables.Table(database, name)
	if t == nil {
		panic(catalog.NotFound(database, name))
	}
	return t
}

// qualify returns the database and the name of a table, in lower case.
func (r *request) qualify(parts []string) (database, name string) {
	if database = r.settings.Database; len(parts) > 1 {
		database = databaseName(parts[:len(parts)-1])
	}
	return database, strings.ToLower(parts[len(parts)-1])
}

func databaseName(parts []string) string {
	if len(parts) > 2 || len(parts) == 2 && parts[0] != sessionCatalog {
		panic(fault.Declined("a name in another catalog"))
	}
	return strings.ToLower(parts[len(parts)-1])
}
