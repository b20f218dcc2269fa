package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/execute"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

const sessionCatalog = "spark_catalog"

// catalog answers spark.catalog. Once Spark has changed the catalog, the gateway no longer asks.
func (r *request) catalog(message *pb.Catalog) *Result {
	analyze.Understood(message)
	switch c := message.GetCatType().(type) {
	case *pb.Catalog_CurrentCatalog:
		return r.value(sessionCatalog, types.String)
	case *pb.Catalog_CurrentDatabase:
		return r.value(r.settings.Database, types.String)
	case *pb.Catalog_SetCurrentDatabase:
		result := r.listing(types.StructOf(), nil)
		if name := plainName(c.SetCurrentDatabase.GetDbName()); name != r.settings.Database {
			result.Database = r.use(name)
		}
		return result
	case *pb.Catalog_DatabaseExists:
		return r.value(r.tables.HasDatabase(plainName(c.DatabaseExists.GetDbName())), types.Boolean)
	case *pb.Catalog_TableExists:
		return r.value(r.tableExists(c.TableExists), types.Boolean)
	case *pb.Catalog_ListDatabases:
		return r.listDatabases(c.ListDatabases)
	case *pb.Catalog_ListTables:
		return r.listTables(c.ListTables)
	case *pb.Catalog_ListColumns:
		return r.listColumns(c.ListColumns)
	case *pb.Catalog_DropTempView:
		return r.value(r.dropView(plainName(c.DropTempView.GetViewName())), types.Boolean)
	case *pb.Catalog_ClearCache:
		r.mu.Lock()
		clear(r.caches)
		clear(r.persisted)
		r.mu.Unlock()
		return r.listing(types.StructOf(), nil)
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
	return r.listing(schema, []types.Row{{value}})
}

func (r *request) listing(schema *types.Type, rows []types.Row) *Result {
	return r.result(schema, &execute.Result{Partitions: [][]types.Row{rows}, Ordered: true, Promised: true})
}

func (r *request) tableExists(call *pb.TableExists) bool {
	parts := parse.Identifier(call.GetTableName())
	if call.DbName != nil {
		parts = []string{plainName(call.GetDbName()), plainName(call.GetTableName())}
	}
	database, name := r.qualify(parts)
	if len(parts) > 1 {
		r.tables.Check()
	}
	return len(parts) == 1 && r.hasView(name) || r.tables.Table(database, name) != nil
}

func patternOr(pattern *string) string { return *cmp.Or(pattern, new("*")) }

func (r *request) listDatabases(call *pb.ListDatabases) *Result {
	r.tables.Check()
	schema := types.StructOf(plan.Map([]string{"name", "catalog", "description", "locationUri"}, optionalText)...)
	return r.listing(schema, plan.Map(matching(r.tables.Databases(), patternOr(call.Pattern)), func(name string) types.Row {
		description := ""
		if name == catalog.Default {
			description = "default database"
		}
		return types.Row{name, sessionCatalog, description, "file:" + r.tables.Folder(name)}
	}))
}

func (r *request) listTables(call *pb.ListTables) *Result {
	database := r.settings.Database
	if call.DbName != nil {
		database = plainName(call.GetDbName())
	}
	tables, views := r.namesIn(database, patternOr(call.Pattern))
	// Spark reports the name of a view as it was spelled, and looks a table up by its bare name.
	r.mu.Lock()
	spellings := plan.Map(views, func(name string) string { return r.spellings[name] })
	r.mu.Unlock()
	if !slices.Equal(views, spellings) || slices.ContainsFunc(tables, r.hasView) {
		panic(fault.Declined("listing a view that has capitals or a table's name"))
	}
	namespace := types.Field{Name: "namespace", Type: types.ArrayOf(types.String, true), Nullable: true}
	schema := types.StructOf(optionalText("name"), optionalText("catalog"), namespace, optionalText("description"), optionalText("tableType"), flag("isTemporary"))
	return r.listing(schema, slices.Concat(
		plan.Map(tables, func(name string) types.Row {
			return types.Row{name, sessionCatalog, []any{database}, nil, "MANAGED", false}
		}),
		plan.Map(views, func(name string) types.Row { return types.Row{name, nil, []any{}, nil, "TEMPORARY", true} })))
}

func (r *request) listColumns(call *pb.ListColumns) *Result {
	columns, partitionBy := r.columnsOf(parse.Identifier(call.GetTableName()))
	schema := types.StructOf(optionalText("name"), optionalText("description"), optionalText("dataType"),
		flag("nullable"), flag("isPartition"), flag("isBucket"), flag("isCluster"))
	return r.listing(schema, plan.Map(columns.Fields, func(f types.Field) types.Row {
		return types.Row{f.Name, catalog.Comment(f), f.Type.String(), f.Nullable, slices.Contains(partitionBy, f.Name), false, false}
	}))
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
	delete(r.texts, name)
	delete(r.spellings, name)
	return true
}
