package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/engine/analyze"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxViewDepth is Spark's limit on views within views, with room for those that DataFrames hide.
const maxViewDepth = 50

// TextView is a temporary view made by SQL. Spark keeps its text, and resolves
// that anew at each use, so it follows the views that it names.
type TextView struct {
	Name  string // in backticks
	Query string
	Uses  []string // the views that it read when it was made, through others too

	settings *conf.Settings
}

// View implements [analyze.Session].
func (r *request) View(name string) *analyze.Frame {
	name = strings.ToLower(name)
	if !r.hasView(name) {
		return nil
	}
	r.mu.Lock()
	first, text := r.views[name], r.texts[name]
	r.mu.Unlock()
	if r.used[name] = first; text == nil || first == nil {
		return first
	}
	then := *text.settings
	then.Database = r.settings.Database
	if r.viewDepth++; r.viewDepth > maxViewDepth || then != *r.settings {
		panic(fault.Declined("a SQL view that is nested too deeply, or was made under other settings"))
	}
	defer func() { r.viewDepth-- }()
	var frame *analyze.Frame
	analyzer := analyze.New(r, r.settings)
	analyzer.Listings = r.analyzer.Listings
	if fault.Try(func() { frame = analyzer.Relation(connect.SQL(text.Query)) }) != nil ||
		string(frame.Node.Schema().JSON()) != string(first.Node.Schema().JSON()) {
		panic(fault.Declined("a SQL view whose columns have changed"))
	}
	if text.settings.Database != r.settings.Database && frame.Node.Anywhere(dependsOnDatabase) {
		panic(fault.Declined("a SQL view that was made in another database"))
	}
	return frame.AsView()
}

func (r *request) createTextView(c *parse.Command) *TextView {
	if len(c.Name) != 1 {
		panic(fault.Declined("a temporary view with a qualified name"))
	}
	frame, key := r.query(c.Query), strings.ToLower(c.Name[0])
	names := plan.Map(frame.Node.Schema().Fields, func(f types.Field) string { return strings.ToLower(f.Name) })
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		panic(fault.Declined("a SQL view with a repeated column"))
	}
	for name, used := range r.used {
		if name == key || r.hasView(key) && (used.Through(key) || used.Node.Anywhere((*plan.Node).HasSubquery)) {
			panic(fault.Declined("a SQL view that may read itself"))
		}
	}
	view := &TextView{Name: types.Quote(c.Name[0]), Query: c.Query, Uses: slices.Sorted(maps.Keys(r.used)), settings: r.settings}
	r.setView(c.Name[0], c.Replace, frame, view)
	return view
}

func (r *request) setView(name string, replace bool, frame *analyze.Frame, text *TextView) {
	key := strings.ToLower(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch old, exists := r.views[key]; {
	case replace:
	case exists && old != nil:
		panic(viewExists.New("There is already a temporary view %s.", types.Quote(name)))
	case exists:
		panic(fault.Declined("a view that Spark may hold"))
	}
	r.views[key], r.texts[key], r.spellings[key] = frame, text, name
}
