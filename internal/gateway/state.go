package gateway

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// The settings by which a client speaks to the gateway.
const (
	classicKey = "sparkproof.classic"
	contextKey = "sparkproof.context"
	cwdKey     = "sparkproof.cwd"
	envKey     = "sparkproof.env"
	pathKey    = "sparkproof.path"
	pythonKey  = "sparkproof.python"
	versionKey = "sparkproof.version"
)

// state is a session's settings and temporary views at one moment. It never
// changes, and nor do its maps: a frame keeps the state that it was built in.
type state struct {
	settings  settings.Values  // all that have been set, the gateway's own too
	runtime   settings.Values  // what a session on Spark must be told
	zone      string           // the machine's; empty if only a JVM can tell
	views     map[string]*view // those whose definition the gateway knows
	functions int              // counts the registrations so far
}

// view is a temporary view over a frame.
type view struct {
	name     string // as the client wrote it
	frame    *frame
	embedded bool // the engine has it
	isText   bool // SQL defined it, and its frame is the query
}

// viewKey returns the name under which Spark files a view.
func (st *state) viewKey(name string) string {
	name = unquote(name)
	if strings.EqualFold(strings.TrimSpace(st.settings["spark.sql.caseSensitive"]), "true") {
		return name
	}
	return strings.ToLower(name)
}

func unquote(name string) string {
	name = strings.TrimSpace(name)
	if len(name) > 1 && name[0] == '`' && name[len(name)-1] == '`' {
		return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
	}
	return name
}

// env returns the environment of the client's process, as far as it is known.
func (s *session) env(values settings.Values) map[string]string {
	var env map[string]string
	if json.Unmarshal([]byte(values[envKey]), &env) != nil {
		return s.gateway.env
	}
	return env
}

func (s *session) present() *state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// changeViews moves the session to a state with other views.
func (s *session) changeViews(change func(views map[string]*view)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := *s.state
	next.views = maps.Clone(next.views)
	change(next.views)
	s.state = &next
}

// changeSettings moves the session to a state with other settings, and tells the engine.
func (s *session) changeSettings(change func(settings.Values)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := *s.state
	next.settings, next.runtime = maps.Clone(next.settings), settings.Values{}
	change(next.settings)
	built := s.catalog.built()
	if next.zone == "" || !s.used {
		next.zone = settings.MachineZone(s.env(next.settings), built)
	}

	explicit := map[string]string{}
	if next.zone != "" {
		explicit[settings.TimeZone], next.runtime[settings.TimeZone] = next.zone, next.zone
	}
	if s.gateway.options.Remote != "" && s.gateway.options.Engine != Spark && settings.Recorded(next.settings[versionKey]) {
		// A cluster has defaults of its own, and must agree with the engine.
		next.runtime[settings.ANSI] = "true"
	}
	if s.clusterDecides() {
		clear(next.runtime)
	}
	if next.settings[classicKey] == "true" {
		// Spark's cache of plans knows nothing of a frame's moment.
		next.runtime["spark.connect.session.planCache.enabled"] = "false"
	}
	for key, value := range next.settings {
		if settings.Settable(key) && key != settings.Master {
			next.runtime[key] = value
		}
		if settings.ScopeOf(key) != settings.Own || key == classicKey || key == cwdKey || key == versionKey {
			explicit[key] = value
		}
	}
	// Spark takes these from a running session, and goes by the builder's.
	for _, key := range []string{settings.Master, settings.Parallelism} {
		delete(explicit, key)
		if value, ok := built[key]; ok {
			explicit[key] = value
		}
	}
	s.state = &next
	s.engine.Configure(explicit)
	s.catalog.tables.Place(s.warehouse(s.catalog))
	s.engine.Share(s.catalog.tables)
}

// clusterDecides reports whether settings are a cluster's affair alone.
func (s *session) clusterDecides() bool {
	return s.gateway.options.Remote != "" && s.gateway.options.Engine == Spark
}

// workers says how Spark is to run the session's Python workers: as children of
// the client's process would run.
func (s *session) workers(st *state, python string) spark.Workers {
	workers := spark.Workers{Python: python, Env: maps.Clone(s.env(st.settings))}
	_ = json.Unmarshal([]byte(st.settings[pathKey]), &workers.Path) // checked when set
	for key, value := range st.settings {
		if name, ok := strings.CutPrefix(key, "spark.executorEnv."); ok {
			workers.Env[name] = value
		}
	}
	for file := range strings.FieldsFuncSeq(st.settings["spark.submit.pyFiles"], func(r rune) bool { return r == ',' }) {
		workers.Path = append(workers.Path, strings.TrimSuffix(spark.Absolute(st.settings[cwdKey], file), "/"))
	}
	if st.settings[classicKey] == "true" {
		workers.Dir = st.settings[cwdKey]
	}
	return workers
}
