// Package catalog holds the databases and tables that the sessions of one
// context share, until Spark takes them over. Tables are managed ones: real
// folders in the warehouse, laid out as Spark's in-memory catalog does it.
package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Default is the database that always exists.
const Default = "default"

var (
	databaseExists = fault.AnalysisCondition("SCHEMA_ALREADY_EXISTS", "42P06")
	noDatabase     = fault.AnalysisCondition("SCHEMA_NOT_FOUND", "42704")
	notEmpty       = fault.AnalysisCondition("SCHEMA_NOT_EMPTY", "2BP01")
	tableExists    = fault.AnalysisCondition("TABLE_OR_VIEW_ALREADY_EXISTS", "42P07")
	noTable        = fault.AnalysisCondition("TABLE_OR_VIEW_NOT_FOUND", "42P01")
)

// Catalog is safe for concurrent use. Its methods take names in lower case.
type Catalog struct {
	changing sync.Mutex // held throughout a change, and while Spark takes over
	ceded    atomic.Bool

	mu        sync.Mutex
	warehouse string
	private   bool
	databases map[string]map[string]*Table
	users     map[User]bool
}

// User is a session, whose frames may stand in the way of a change.
type User interface {
	// Uses reports whether the session is in a database.
	Uses(database string) bool
	// Holds reports whether a view or a cache reads a table or, if frames is set, a DataFrame does.
	Holds(t *Table, frames bool) bool
}

// New returns an empty catalog, which declines changes until it has a warehouse.
func New() *Catalog {
	return &Catalog{databases: map[string]map[string]*Table{Default: {}}, users: map[User]bool{}}
}

// Place gives the catalog its folder, an absolute path, or takes it away. It
// has no effect once the catalog holds anything. The folders above a private
// warehouse are made so that only the user can enter them.
func (c *Catalog) Place(warehouse string, private bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isEmpty() {
		c.warehouse, c.private = warehouse, private
	}
}

func (c *Catalog) isEmpty() bool { return len(c.databases) == 1 && len(c.databases[Default]) == 0 }

// Join adds a session.
func (c *Catalog) Join(u User) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users[u] = true
}

// Leave removes a session.
func (c *Catalog) Leave(u User) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.users, u)
}

// Shared reports whether the catalog has several sessions.
func (c *Catalog) Shared() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.users) > 1
}

func (c *Catalog) anyUser(test func(User) bool) bool {
	c.mu.Lock()
	users := slices.Collect(maps.Keys(c.users))
	c.mu.Unlock()
	return slices.ContainsFunc(users, test)
}

// Owned reports whether the catalog is surely the one that Spark would have.
func (c *Catalog) Owned() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.warehouse != "" && !c.ceded.Load()
}

// Check declines unless the catalog is [Catalog.Owned].
func (c *Catalog) Check() {
	if !c.Owned() {
		panic(fault.Declined("tables and databases that are Spark's"))
	}
}

// Change runs a function that has the catalog to itself. All that changes a catalog must run in one.
func (c *Catalog) Change(change func()) {
	c.changing.Lock()
	defer c.changing.Unlock()
	c.Check()
	c.mu.Lock()
	warehouse, private := c.warehouse, c.private
	c.mu.Unlock()
	if private {
		check(os.MkdirAll(filepath.Dir(warehouse), 0o700))
	}
	change()
}

// Cede gives the catalog away for good, unless give fails. It calls give only
// if there is something besides the empty default database.
func (c *Catalog) Cede(give func(databases []string, tables []*Table) error) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if c.ceded.Load() {
		return nil
	}
	databases := c.Databases()
	var tables []*Table
	for _, database := range databases {
		tables = append(tables, c.Tables(database)...)
	}
	if len(databases) > 1 || len(tables) > 0 {
		if err := give(databases, tables); err != nil {
			return err
		}
	}
	c.ceded.Store(true)
	return nil
}

// Databases returns the names of the databases, in order.
func (c *Catalog) Databases() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.databases))
}

// HasDatabase reports whether a database exists.
func (c *Catalog) HasDatabase(name string) bool { return slices.Contains(c.Databases(), name) }

// Require raises Spark's error unless a database exists.
func (c *Catalog) Require(database string) {
	if checkName(database); !c.HasDatabase(database) {
		panic(noDatabase.New("There is no database %s.", types.Quote(database)))
	}
}

// Folder returns where a database keeps its tables.
func (c *Catalog) Folder(database string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if database == Default {
		return c.warehouse
	}
	return filepath.Join(c.warehouse, database+".db")
}

var validName = regexp.MustCompile(`^\w+$`)

// checkName also keeps a name from leading out of the warehouse.
func checkName(name string) {
	if !validName.MatchString(name) || slices.Contains([]string{"global_temp", "spark_catalog", "system", "session", "builtin"}, name) {
		panic(fault.Declined("the name %s for a table or database", types.Quote(name)))
	}
}

// CreateDatabase adds a database, and makes its folder.
func (c *Catalog) CreateDatabase(name string, ifMissing bool) {
	checkName(name)
	if c.HasDatabase(name) {
		if !ifMissing {
			panic(databaseExists.New("There is already a database %s.", types.Quote(name)))
		}
		return
	}
	check(os.MkdirAll(c.Folder(name), 0o755))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.databases[name] = map[string]*Table{}
}

// DropDatabase removes a database and its folder.
func (c *Catalog) DropDatabase(name string, ifExists, cascade bool) {
	if checkName(name); ifExists && !c.HasDatabase(name) {
		return
	}
	c.Require(name)
	tables := c.Tables(name)
	switch {
	case name == Default || c.anyUser(func(u User) bool { return u.Uses(name) }):
		panic(fault.Declined("dropping the default or the current database"))
	case len(tables) > 0 && !cascade:
		panic(notEmpty.New("The database %s has tables. Drop them first, or add CASCADE.", types.Quote(name)))
	}
	for _, t := range tables {
		c.checkDroppable(t)
	}
	check(os.RemoveAll(c.Folder(name)))
	for _, t := range tables {
		c.remove(t)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.databases, name)
}

// Tables returns a database's tables, by name.
func (c *Catalog) Tables(database string) []*Table {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.databases[database]), func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
}

// Table returns a table, or nil.
func (c *Catalog) Table(database, name string) *Table {
	checkName(database)
	checkName(name)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.databases[database][name]
}

// NotFound returns Spark's error for a table that does not exist.
func NotFound(database, name string) *fault.Error {
	return noTable.New("There is no view %s, and no such table in the database %s.", types.Quote(name), types.Quote(database))
}

// check declines when the file system fails, so that Spark reports it in its own way.
func check(err error) {
	if err != nil {
		panic(fault.Declined("a warehouse that cannot be changed"))
	}
}
