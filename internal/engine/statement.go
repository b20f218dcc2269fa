package engine

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Done returns the result of a statement that gives no rows.
func Done() *Result { return &Result{Relation: localRelation(types.StructOf(), nil)} }

// Pair returns the result of SET.
func Pair(key, value string) *Result {
	return &Result{Relation: localRelation(types.StructOf(text("key"), text("value")), []types.Row{{key, value}})}
}

// statement runs a SQL statement that is not a query.
func (r *request) statement(c *parse.Command) *Result {
	result := Done()
	result.Listings = r.analyzer.Listings
	switch c.Verb {
	case parse.CreateView:
		result.View = r.createTextView(c)
	case parse.DropView, parse.DropTable:
		result.DroppedView = r.drop(c)
	case parse.Use:
		result.Database = r.use(databaseName(c.Name))
	case parse.CreateDatabase:
		r.tables.Change(func() { r.tables.CreateDatabase(databaseName(c.Name), c.Lenient) })
	case parse.DropDatabase:
		r.tables.Change(func() { r.tables.DropDatabase(databaseName(c.Name), c.Lenient, c.Cascade) })
	case parse.CreateTable:
		r.tables.Change(func() { result.Unordered = r.createTable(c) })
	case parse.Insert:
		r.tables.Change(func() { result.Unordered = r.insert(c, r.query(c.Query).Node) })
	case parse.Truncate:
		r.tables.Change(func() { r.tables.Truncate(r.existing(c.Name)) })
	default:
		result.Relation = localRelation(r.show(c))
	}
	return result
}

// query resolves the query inside a statement. Spark may find fault with the statement first.
func (r *request) query(text string) (frame *analyze.Frame) {
	if fault.Try(func() { frame = r.analyzer.Relation(connect.SQL(text)) }) != nil {
		panic(fault.Declined("an error in the query of a statement"))
	}
	return frame
}

// drop returns the name of the temporary view that it has dropped, if it was one. DROP TABLE drops those too.
func (r *request) drop(c *parse.Command) (view string) {
	if len(c.Name) == 1 && r.dropView(strings.ToLower(c.Name[0])) {
		return types.Quote(c.Name[0])
	}
	r.tables.Change(func() {
		database, name := r.qualify(c.Name)
		switch t := r.tables.Table(database, name); {
		case t == nil && c.Lenient:
		case t == nil && r.tables.HasDatabase(database):
			panic(catalog.NotFound(database, name))
		case t == nil || c.Verb == parse.DropView:
			panic(fault.Declined("dropping a table as a view, or from a database that does not exist"))
		default:
			r.tables.Drop(t)
		}
	})
	return ""
}

func (r *request) createTable(c *parse.Command) (unordered bool) {
	t := &catalog.Table{Format: c.Format, Options: c.Options, PartitionBy: c.PartitionBy}
	t.Database, t.Name = r.qualify(c.Name)
	mode := files.ErrorIfExists
	if c.Lenient {
		mode = files.Ignore
	}
	if c.Query != "" {
		return r.save(t, mode, r.query(c.Query).Node)
	}
	t.Schema = types.FromProto(&pb.DataType{Kind: &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: c.Columns}}})
	if !t.Schema.Equal(t.Schema.AsNullable()) || slices.ContainsFunc(t.Schema.Fields, func(f types.Field) bool { return !f.Nullable }) {
		panic(fault.Declined("a table with a NOT NULL column"))
	}
	r.tables.Define(t)
	t.Prepare(r.settings, files.Append, false)
	if r.tables.Table(t.Database, t.Name) == nil {
		r.tables.Create(t, nil)
	} else if !c.Lenient {
		panic(t.Exists())
	}
	return false
}

// use makes a database the current one, and returns its name.
func (r *request) use(database string) string {
	r.tables.Change(func() {
		r.tables.Require(database)
		// Spark would resolve such a frame only when it is handed over, and so in the wrong database.
		if database != r.settings.Database && r.anyHeld(true, dependsOnDatabase) {
			panic(fault.Declined("a change of database while a DataFrame or view reads a table"))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.database = database
		r.adopt(r.Session.settings)
	})
	return database
}

func dependsOnDatabase(node *plan.Node) bool {
	t := tableOf(node)
	return t != nil && !t.Dropped() || calls(node, "current_schema")
}
