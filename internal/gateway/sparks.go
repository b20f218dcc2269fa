package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/settings"
	"github.com/sparkproof/sparkproof/internal/spark"
)

const defaultMaster = "local[2]"

// cleanUpLimit bounds each request that only tidies Spark up.
const cleanUpLimit = 10 * time.Second

// sparks holds the real Sparks that a gateway's catalogs live on. Catalogs that
// need the same JVM share one, which is given back when the last has left.
type sparks struct {
	options Options
	remote  connect.Endpoint

	turn    *semaphore.Weighted // guards the rest; a wait for a JVM can be canceled
	hosts   map[string]*host
	located map[[3]string]spark.Installation
	failed  failedStart
}

// failedStart spares each test of a suite the wait for the same failure.
type failedStart struct {
	key   string
	err   error
	until time.Time
}

type host struct {
	*spark.Server
	key      string
	catalogs int
}

func newSparks(options Options) (*sparks, error) {
	p := &sparks{options: options, turn: semaphore.NewWeighted(1), hosts: map[string]*host{}, located: map[[3]string]spark.Installation{}}
	var err error
	if options.Remote != "" {
		if p.remote, err = connect.ParseURL(options.Remote); err != nil {
			return nil, fmt.Errorf("--remote: %w", err)
		}
	}
	return p, nil
}

// python returns the interpreter of a session with these settings, if there is one.
func (p *sparks) python(values settings.Values) string {
	if python := cmp.Or(values[pythonKey], p.options.Python); python != "" {
		return python
	}
	python, _ := spark.FindPython(values[cwdKey]) // SPARK_HOME may do without
	return python
}

// enter returns the Spark that a catalog lives on, and finds one if need be.
func (p *sparks) enter(ctx context.Context, c *catalog, env map[string]string, reason string) (*host, error) {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.turn.Release(1)
	for _, h := range p.hosts {
		if h.Dead() {
			_ = p.release(h) // all that can fail is tidying, which the next lease does again
		}
	}
	if c.host != nil && p.hosts[c.host.key] == c.host {
		return c.host, nil
	}

	key, open := "", func() (*spark.Server, error) { return spark.Remote(p.remote) }
	if p.options.Remote == "" {
		spec, err := p.spec(ctx, c.built(), env)
		if err != nil {
			return nil, err
		}
		key, open = spec.Key(), func() (*spark.Server, error) {
			if p.failed.key == key && time.Now().Before(p.failed.until) {
				return nil, p.failed.err
			}
			server, err := spark.Lease(ctx, spec, func() { p.options.Notify("starting Spark for " + reason) })
			if err != nil && ctx.Err() == nil {
				p.failed = failedStart{key, err, time.Now().Add(time.Minute)}
			}
			return server, err
		}
	}
	if p.hosts[key] == nil {
		server, err := open()
		if err != nil {
			return nil, err
		}
		p.hosts[key] = &host{Server: server, key: key}
	}
	c.host = p.hosts[key]
	c.host.catalogs++
	return c.host, nil
}

var localMaster = regexp.MustCompile(`^local($|\[)`)

func (p *sparks) spec(ctx context.Context, built settings.Values, env map[string]string) (spark.Spec, error) {
	if master := built[settings.Master]; !localMaster.MatchString(master) {
		return spark.Spec{}, &spark.AbsentError{Remedy: fmt.Sprintf("the master %q is not local. Use local[N], or reach the cluster with --remote", master)}
	}
	python := p.python(built)
	where := [3]string{python, env["SPARK_HOME"], env["JAVA_HOME"]}
	installation, ok := p.located[where]
	if !ok {
		var err error
		if installation, err = spark.Locate(ctx, python, env); err != nil {
			return spark.Spec{}, err
		}
		p.located[where] = installation
	}
	return spark.Spec{Installation: installation, Settings: inScope(built, settings.JVM), Env: env, Dir: built[cwdKey]}, nil
}

func inScope(values settings.Values, scope settings.Scope) settings.Values {
	chosen := settings.Values{}
	for key, value := range values {
		if settings.ScopeOf(key) == scope {
			chosen[key] = value
		}
	}
	return chosen
}

// leave takes a catalog, whose sessions are closed, off its Spark.
func (p *sparks) leave(c *catalog) {
	if !c.linked.Load() {
		return // and never waits for another catalog's JVM to start
	}
	_ = p.turn.Acquire(context.Background(), 1) // cannot fail
	defer p.turn.Release(1)
	h := c.host
	if h == nil || p.hosts[h.key] != h {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	var err error
	if h.catalogs--; h.catalogs == 0 {
		err = p.release(h)
	} else if !h.Dead() {
		err = h.Drop(ctx, c.id)
	}
	if err != nil {
		p.options.Notify("could not tidy Spark up: " + err.Error())
	}
}

func (p *sparks) release(h *host) error {
	delete(p.hosts, h.key)
	return h.Close()
}

func (p *sparks) close() (err error) {
	_ = p.turn.Acquire(context.Background(), 1) // cannot fail
	defer p.turn.Release(1)
	for _, h := range p.hosts {
		err = errors.Join(err, p.release(h))
	}
	return err
}

// Warm leaves a local Spark running that will suit sessions with these options.
func Warm(ctx context.Context, options Options) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	built := settings.Values{settings.Master: defaultMaster, cwdKey: dir}
	maps.Copy(built, options.Conf)
	options.Remote = ""
	p, err := newSparks(options)
	if err != nil {
		return err
	}
	if _, err := p.enter(ctx, &catalog{settings: built}, spark.Environment(), "later runs"); err != nil {
		return err
	}
	return p.close()
}
