package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/sparkproof/sparkproof/internal/connect"
)

const (
	maxJVMs   = 8 // in all
	maxIdle   = 3 // past this, a new JVM replaces the one that was used longest ago
	waitLimit = 5 * time.Minute
	heartbeat = 30 * time.Second
	// wipeLimit is how long a JVM may take to clean up before it is replaced.
	wipeLimit = 30 * time.Second
)

// slots returns every slot, having made their private folder.
func slots() ([]slot, error) {
	home, err := Home()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(home, "spark")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, fmt.Errorf("%s is not a folder of yours: set SPARKPROOF_HOME", dir)
	}
	all := make([]slot, maxJVMs)
	for i := range all {
		all[i] = slot(filepath.Join(dir, strconv.Itoa(i)))
	}
	return all, os.Chmod(dir, 0o700)
}

// Lease takes a clean JVM for this process alone: a warm one if there is one
// for the spec, or else a new one, in which case starting is called first. A
// JVM that is not ready when ctx ends is stopped.
func Lease(ctx context.Context, spec Spec, starting func()) (*Server, error) {
	key := spec.Key()
	s, lease, err := claim(ctx, key)
	if err != nil {
		return nil, err
	}
	var server *Server
	if s.record().Key == key {
		server, err = s.attach(ctx)
	}
	if server == nil && ctx.Err() == nil {
		starting()
		if err = s.stop(); err == nil {
			err = s.launch(ctx, spec, key)
		}
		if err == nil {
			server, err = s.attach(ctx)
		}
		if err != nil {
			err = errors.Join(fmt.Errorf("starting Spark %s: %w", spec.Version, err), s.stop())
		}
	}
	if server == nil {
		lease.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}

	beat := time.NewTicker(heartbeat)
	released := make(chan struct{})
	go func() {
		for {
			select {
			case <-beat.C:
				s.touch()
			case <-released:
				return
			}
		}
	}()
	// Derby keeps a lock on a metastore that the user placed, which their next program needs.
	_, single := spec.Settings["spark.hadoop.javax.jdo.option.ConnectionURL"]
	pid := s.record().PID
	server.release = func() error {
		defer lease.Close()
		close(released)
		if s.record().PID != pid || single || server.wipe(context.Background()) != nil {
			return s.stop()
		}
		s.touch()
		return nil
	}
	return server, nil
}

// claim leases the best slot for a key, waiting while all are leased.
func claim(ctx context.Context, key string) (slot, *os.File, error) {
	all, err := slots()
	if err != nil {
		return "", nil, err
	}
	for deadline := time.Now().Add(waitLimit); time.Now().Before(deadline); {
		var matching, idle, empty []slot
		for _, s := range all {
			switch record := s.record(); {
			case record.Key == key:
				matching = append(matching, s)
			case record.PID == 0:
				empty = append(empty, s)
			case !isLocked(s.leasePath()):
				idle = append(idle, s)
			}
		}
		slices.SortFunc(idle, func(a, b slot) int { return a.lastUsed().Compare(b.lastUsed()) })
		choices := slices.Concat(matching, empty, idle)
		if len(idle) >= maxIdle {
			choices = slices.Concat(matching, idle, empty)
		}
		for _, s := range choices {
			if lease, err := tryLock(s.leasePath(), syscall.LOCK_EX); lease != nil || err != nil {
				return s, lease, err
			}
		}
		select {
		case <-ctx.Done():
			return "", nil, ctx.Err()
		case <-time.After(5 * pollEvery):
		}
	}
	return "", nil, fmt.Errorf("all %d local Sparks have been in use for %v: see `sparkproof spark status`", maxJVMs, waitLimit)
}

// attach connects to the slot's JVM and wipes it, in case its last user was killed.
func (s slot) attach(ctx context.Context) (*Server, error) {
	s.touch()
	port, err := s.awaitPort(ctx)
	if err != nil {
		return nil, err
	}
	client, err := connect.Dial(connect.Endpoint{
		Address: "127.0.0.1:" + port,
		Headers: map[string]string{"authorization": "Bearer " + s.record().Token},
	})
	if err != nil {
		return nil, err
	}
	server := &Server{client: client, slot: s, admin: client.NewSession()}
	server.admin.ID = adminSession
	if err := server.wipe(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return server, nil
}

// Status describes a running JVM.
type Status struct {
	PID     int       `json:"pid"`
	Version string    `json:"version"`
	Master  string    `json:"master"`
	State   string    `json:"state"` // starting, in use or idle
	Started time.Time `json:"started"`
	Used    time.Time `json:"used"`
	Log     string    `json:"log"`
}

// Running lists the user's JVMs.
func Running() ([]Status, error) {
	all, err := slots()
	running := []Status{}
	for _, s := range all {
		record := s.record()
		if record.PID == 0 {
			continue
		}
		state := "idle"
		if _, err := os.Stat(s.path("port")); err != nil {
			state = "starting"
		} else if isLocked(s.leasePath()) {
			state = "in use"
		}
		running = append(running, Status{record.PID, record.Version, record.Master, state, record.Started, s.lastUsed(), s.path("driver.log")})
	}
	return running, err
}

// Stop ends the user's JVMs, those in use too, and returns how many there were.
func Stop() (int, error) {
	all, err := slots()
	stopped := 0
	for _, s := range all {
		if s.alive() {
			stopped++
		}
		err = errors.Join(err, s.stop())
	}
	return stopped, err
}
