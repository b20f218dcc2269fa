package gateway

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine"
	tables "github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/types"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// This file follows what the engine's statements change, and passes it on to Spark.

// warehouse returns the folder in which the engine may keep a catalog's tables,
// or "": a cluster and a Hive metastore may hold tables from before.
func (s *session) warehouse(c *catalog) (dir string, temporary bool) {
	built := c.built()
	dir, placed := built[settings.Warehouse]
	if !placed {
		dir, _ = spark.Warehouse(c.id) // without a home, Spark cannot start and will say so
	}
	if rest, ok := strings.CutPrefix(dir, "file:"); ok && (strings.HasPrefix(rest, "///") || !strings.HasPrefix(rest, "//")) {
		dir = rest
	}
	dir = spark.Absolute(built[cwdKey], dir)
	if s.gateway.options.Remote != "" || cmp.Or(built["spark.sql.catalogImplementation"], "in-memory") != "in-memory" ||
		!filepath.IsAbs(dir) || strings.ContainsAny(dir, `:%#{}[]*?\`) {
		return "", false
	}
	return filepath.Clean(dir), !placed
}

// removeWarehouse removes the temporary warehouse, which is never one that the user placed.
func (c *catalog) removeWarehouse() error {
	dir, err := spark.Warehouse(c.id)
	if err != nil {
		return nil //nolint:nilerr // without a home there is no folder
	}
	return os.RemoveAll(filepath.Dir(dir))
}

// recordStatement notes what a statement that the engine has run did to the session.
func (s *session) recordStatement(f *frame, result *engine.Result) {
	if text := result.View; text != nil {
		// To be defined again, it needs just the views that it read.
		st := *f.state
		st.views = map[string]*view{}
		for _, name := range text.Uses {
			if v := f.state.views[name]; v != nil {
				st.views[name] = v
			}
		}
		query := &frame{message: connect.SQL(text.Query), state: &st, words: wordsOf(text.Query), listings: result.Listings, named: true, reads: true}
		query.words.follow(st.views)
		v := &view{name: text.Name, frame: query, embedded: true, isText: true}
		s.changeViews(func(views map[string]*view) { views[st.viewKey(v.name)] = v })
	}
	if result.DroppedView != "" {
		s.changeViews(func(views map[string]*view) { delete(views, f.state.viewKey(result.DroppedView)) })
	}
	if result.Database != "" {
		use := connect.Statement("USE " + types.Quote(result.Database))
		s.record(&entry{key: useKey, early: true, use: use, apply: func(ctx context.Context, l *link) error { return l.Run(ctx, use) }})
	}
}

const useKey = "database"

// follow adds the words of the SQL views that are mentioned, since Spark resolves those anew at each use.
func (w words) follow(views map[string]*view) {
	for before := -1; before != len(w); {
		before = len(w)
		for _, v := range views {
			if v.isText && w.mention(v.name) {
				maps.Copy(w, v.frame.words)
			}
		}
	}
}

// define creates a SQL view on Spark, among the views of its own moment. It needs session.turn.
func (l *link) define(ctx context.Context, key string, v *view) error {
	if err := v.frame.checkTables(); err != nil {
		return err
	}
	used := words{}
	for _, input := range v.frame.state.views {
		used.add(input.name)
	}
	if err := l.reach(ctx, v.frame.state, used); err != nil {
		return err
	}
	l.views[key] = &view{name: v.name} // it may or may not be there
	err := l.Run(ctx, connect.Statement("CREATE OR REPLACE TEMPORARY VIEW "+v.name+" AS "+v.frame.relation().GetSql().GetQuery()))
	if err == nil {
		l.views[key] = v
	}
	return err
}

// takeOverCatalog gives Spark the engine's databases and tables, for good. It needs session.turn.
func (l *link) takeOverCatalog(ctx context.Context) error {
	c, given := l.owner.sharedCatalog(), false
	err := c.tables.Cede(func(databases []string, all []*tables.Table) error {
		c.changed.Store(true)
		given = true
		return l.Adopt(ctx, databases, all)
	})
	if err != nil || !given {
		return err
	}
	// The other sessions' frames and views must be resolved before this one changes a table.
	g := l.owner.gateway
	g.mu.Lock()
	sessions := slices.Collect(maps.Values(g.sessions))
	g.mu.Unlock()
	for _, s := range sessions {
		if s == l.owner || s.sharedCatalog() != c {
			continue
		}
		err := s.onSpark(ctx, "tables that several sessions share", func(ctx context.Context, l *link) error { return l.catchUp(ctx) }, nil)
		if err != nil && s.ctx.Err() == nil {
			return err
		}
	}
	return nil
}

var settingStatement = regexp.MustCompile(`^\s*(?i:set\s+(spark\.[\w.]+)\s*=\s*(\w[\w.+/:-]*|-\d+)|reset\s+(spark\.[\w.]+))\s*;?\s*$`)

// setBySQL runs SET or RESET of one key if the table of settings can vouch for it, and otherwise returns nil.
func (s *session) setBySQL(sql *pb.SQL) *engine.Result {
	match := settingStatement.FindStringSubmatch(sql.GetQuery())
	if match == nil || strings.Contains(match[2], "--") || len(sql.GetNamedArguments())+len(sql.GetPosArguments()) > 0 {
		return nil
	}
	key, value, st := match[1]+match[3], match[2], s.present()
	if s.unrecorded(st) != "" || settings.ScopeOf(key) != settings.Session || st.settings.CheckChange(key) != nil {
		return nil
	}
	if value != "" {
		if settings.Check(key, value) != nil {
			return nil
		}
		s.changeSettings(func(values settings.Values) { values[key] = value })
		return engine.Pair(key, value)
	}
	if _, built := s.sharedCatalog().built()[key]; built { // Spark goes back to the builder's value
		return nil
	}
	s.changeSettings(func(values settings.Values) { delete(values, key) })
	return engine.Done()
}
