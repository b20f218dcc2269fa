package engine

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

const defaultDatabase = "default"

// catalog answers spark.catalog for a catalog that holds only temporary views.
// Once Spark has changed the catalog, the gateway no longer asks.
func (r *request) catalog(message *pb.Catalog) *Result {
	analyze.Understood(message)
	switch c := message.GetCatType().(type) {
	case *pb.Catalog_CurrentCatalog:
		return r.value("spark_catalog", types.String)
	case *pb.Catalog_CurrentDatabase:
		return r.value(defaultDatabase, types.String)
	case *pb.Catalog_SetCurrentDatabase:
		if c.SetCurrentDatabase.GetDbName() == defaultDatabase {
			return r.result(types.StructOf(), &execute.Result{Ordered: true, Promised: true})
		}
	case *pb.Catalog_DatabaseExists:
		return r.value(plainName(c.DatabaseExists.GetDbName()) == defaultDatabase, types.Boolean)
	case *pb.Catalog_TableExists:
		return r.value(r.hasView(plainName(c.TableExists.GetTableName())), types.Boolean)
	case *pb.Catalog_DropTempView:
		return r.value(r.dropView(plainName(c.DropTempView.GetViewName())), types.Boolean)
	case *pb.Catalog_ClearCache:
		r.mu.Lock()
		clear(r.caches)
		clear(r.persisted)
		r.mu.Unlock()
		return r.result(types.StructOf(), &execute.Result{Ordered: true, Promised: true})
	}
	panic(analyze.DeclineKind("the catalog call", message))
}

// plainName returns a name that has no quotes or qualifiers, in lower case.
func plainName(name string) string {
	if parts := parse.Identifier(name); len(parts) != 1 || parts[0] != name {
		panic(fault.Declined("a quoted or qualified name in spark.catalog"))
	}
	return strings.ToLower(name)
}

func (r *request) value(value any, t *types.Type) *Result {
	schema := types.StructOf(types.Field{Name: "value", Type: t, Nullable: t == types.String})
	return r.result(schema, &execute.Result{Partitions: [][]types.Row{{{value}}}, Ordered: true, Promised: true})
}

func (r *request) hasView(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	view, named := r.views[name]
	if named && view == nil {
		panic(fault.Declined("a view that Spark may hold"))
	}
	return named
}

// dropView also drops the view's cache, as Spark does.
func (r *request) dropView(name string) bool {
	if !r.hasView(name) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if view := r.views[name]; view != nil {
		r.dropCache(view.Node)
	}
	delete(r.views, name)
	return true
}
