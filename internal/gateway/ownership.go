package gateway

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/settings"
)

// ownership lists what only Spark knows about a session. State has one owner:
// the engine is not asked about these.
type ownership struct {
	functions words  // their names hide the built-in ones, or their value is Spark's
	views     words  // names that SQL on Spark may have given to views
	all       string // why no name can be trusted any more
}

// shadowed returns why a plan with these words needs Spark, or "".
func (s *session) shadowed(w words) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if name := w.firstOf(s.owned.functions); name != "" {
		return "the session's own function " + name
	}
	return s.owned.all
}

// effect is what a plan may change if Spark runs it.
type effect struct {
	reason    string   // if set, the engine must not be asked: the gateway could not follow it
	reported  bool     // despite the reason, the engine may be asked while the catalog is its own
	views     words    // the views that it mentions may be replaced or dropped
	functions []string // these will mean something else
	settings  bool
	cache     bool
	writes    bool // to files or tables
	catalog   bool
	all       bool // it may declare variables or functions, which any name could mean
}

func (e effect) isNone() bool {
	return len(e.views) == 0 && len(e.functions) == 0 && !e.settings && !e.cache && !e.writes && !e.catalog
}

var currentNames = []string{"current_database", "current_schema", "current_catalog", "current_path"}

// effectOf looks at a plan's root, which is where Spark takes commands from.
func effectOf(plan *pb.Plan) effect {
	command, root := plan.GetCommand(), plan.GetRoot()
	if sql := command.GetSqlCommand(); sql != nil {
		if root = sql.GetInput(); root == nil {
			return statementEffect(sql.GetSql()) //nolint:staticcheck // clients of 3.5 send it
		}
	}
	if sql := cmp.Or(root.GetSql(), root.GetWithRelations().GetRoot().GetSql()); sql != nil {
		return statementEffect(sql.GetQuery())
	}
	switch operation := root.GetCatalog().GetCatType().(type) {
	case *pb.Catalog_DropTempView:
		return effect{views: wordsOf(operation.DropTempView.GetViewName())}
	case *pb.Catalog_DropView:
		return effect{reason: "catalog.dropView", views: wordsOf(operation.DropView.GetViewName())}
	case *pb.Catalog_DropTable:
		return effect{reason: "catalog.dropTable", views: wordsOf(operation.DropTable.GetTableName())}
	case *pb.Catalog_SetCurrentDatabase, *pb.Catalog_SetCurrentCatalog:
		return effect{reason: "a change of the current database", reported: true, functions: currentNames, catalog: true}
	case *pb.Catalog_CacheTable, *pb.Catalog_UncacheTable:
		return effect{reason: "the caching of a table", cache: true, catalog: true}
	case *pb.Catalog_RefreshTable, *pb.Catalog_RefreshByPath, *pb.Catalog_TruncateTable:
		return effect{reason: "the refreshing of a table", writes: true}
	case *pb.Catalog_ClearCache:
		return effect{cache: true}
	case *pb.Catalog_CreateTable, *pb.Catalog_CreateExternalTable, *pb.Catalog_CreateDatabase:
		return effect{reason: "the creation of a table or database", catalog: true}
	}
	switch kind := command.GetCommandType().(type) {
	case *pb.Command_CreateDataframeView:
		if kind.CreateDataframeView.GetIsGlobal() {
			return effect{reason: "a global temporary view", catalog: true}
		}
	case *pb.Command_WriteOperation:
		if kind.WriteOperation.GetTable() != nil {
			return effect{reason: "a write to a table", reported: true, writes: true, catalog: true}
		}
		return effect{writes: true}
	case *pb.Command_WriteStreamOperationStart:
		// The memory sink is a view with the query's name.
		return effect{views: wordsOf(kind.WriteStreamOperationStart.GetQueryName()), catalog: true}
	case *pb.Command_RegisterFunction:
		return effect{functions: []string{kind.RegisterFunction.GetFunctionName()}, catalog: true}
	case *pb.Command_RegisterTableFunction:
		return effect{functions: []string{kind.RegisterTableFunction.GetFunctionName()}, catalog: true}
	case nil, *pb.Command_CheckpointCommand, *pb.Command_RemoveCachedRemoteRelationCommand:
	default:
		return effect{writes: true, catalog: true}
	}
	return effect{}
}

func statementEffect(text string) effect {
	head := statementHead(text)
	unknown := effect{
		reason: "a SQL script, variable or function", views: words{anyName: true},
		settings: true, cache: true, catalog: true, all: true,
	}
	if head == nil {
		return unknown
	}
	if len(head) == 0 || slices.Contains(harmlessStatements, head[0]) {
		return effect{writes: wordsOf(text).hasAny("insert", "update", "delete", "merge")}
	}
	e := effect{reason: "the SQL statement " + strings.ToUpper(head[0]), reported: true, writes: true, catalog: true}
	kind := head[:min(len(head), 5)] // as in CREATE OR REPLACE TEMPORARY FUNCTION
	switch head[0] {
	case "show", "describe", "desc":
		e.writes, e.catalog = false, false
	case "set", "reset":
		e.settings, e.writes, e.catalog = true, false, false
		if len(head) > 1 && (head[1] == "catalog" || head[1] == "path") {
			e.functions, e.catalog, e.all = currentNames, true, head[1] == "path"
		}
	case "use":
		e.functions = currentNames
	case "create", "replace", "drop", "alter", "cache", "uncache", "clear":
		if (head[0] == "create" || head[0] == "drop") && slices.Contains(kind, "function") {
			return unknown
		}
		e.cache = head[0] != "create"
		if head[0] != "create" || slices.Contains(kind, "temp") || slices.Contains(kind, "temporary") {
			e.views = wordsOf(strings.Join(head[1:], " "))
		}
	case "declare", "execute", "begin", "call":
		return unknown
	default:
		if slices.Contains(head, "begin") { // a script with a label
			return unknown
		}
	}
	return e
}

// cede readies the session for Spark to have an effect, and returns the
// function that takes note of the outcome. Both need s.turn.
func (l *link) cede(ctx context.Context, e effect) (settle func(ctx context.Context, succeeded bool) error, err error) {
	s := l.owner
	if len(e.views) > 0 || len(e.functions) > 0 {
		// Spark's change cannot be undone for a frame that predates it.
		if err := l.preserve(ctx, func(f *frame) bool {
			return f.named && len(e.views) > 0 || slices.ContainsFunc(e.functions, f.words.mention)
		}); err != nil {
			return nil, err
		}
	}
	if err := l.reach(ctx, s.present(), nil); err != nil {
		return nil, err
	}
	var before map[string]string
	if e.settings {
		if before, err = l.Settings(ctx); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, succeeded bool) error {
		// A script may fail half way; a single statement does all or nothing.
		if !succeeded && !e.all {
			return nil
		}
		l.disown(e)
		if e.cache {
			s.sharedCatalog().cached.Store(true)
		}
		// Spark refreshes the cached readers of what it writes.
		s.cedeCache(ctx, func(f *frame) bool { return e.cache || e.writes && f.reads })
		if !e.settings {
			return nil
		}
		return l.adoptSettings(ctx, before)
	}, nil
}

func (l *link) disown(e effect) {
	s := l.owner
	if e.catalog {
		s.sharedCatalog().changed.Store(true)
	}
	if len(e.views) > 0 {
		s.changeViews(func(views map[string]*view) {
			for key, v := range views {
				if e.views.mention(v.name) {
					s.engine.Forget(unquote(v.name))
					delete(views, key)
					delete(l.views, key)
				}
			}
		})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.owned.views, e.views)
	for _, name := range e.functions {
		s.owned.functions[strings.ToLower(name)] = true
	}
	if e.all {
		s.owned.all = "a session that has run " + e.reason
	}
}

// adoptSettings makes the changes that SQL has made on Spark the session's own.
func (l *link) adoptSettings(ctx context.Context, before map[string]string) error {
	after, err := l.Settings(ctx)
	if err != nil {
		return err
	}
	l.owner.changeSettings(func(values settings.Values) {
		for key := range before {
			if _, kept := after[key]; !kept && settings.Settable(key) {
				delete(values, key)
				delete(l.settings, key)
			}
		}
		for key, value := range after {
			if old, had := before[key]; (!had || old != value) && settings.Settable(key) {
				values[key], l.settings[key] = value, value
			}
		}
	})
	return nil
}
