// Package worker runs users' Python functions in their own interpreter, with no JVM.
//
// A worker process (pool.go, serve.py) runs PySpark's own worker code, so the
// conversions are PySpark's. This package plays the JVM's part: it writes tasks
// and reads results (task.go), as Arrow or as pickles (pickle.go, unpickle.go).
package worker

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

//go:embed serve.py
var source string

// The statuses of a message.
const (
	done   = 0
	raised = 1
)

const (
	maxIdle        = 16
	maxReplyBytes  = 1 << 30
	maxReportBytes = 64 << 10
)

// Spec says how a worker is started.
type Spec struct {
	Python string
	Env    []string
	Dir    string
}

// Pool keeps workers warm. Its zero value is ready, and has started none.
type Pool struct {
	mu     sync.Mutex
	idle   []*process // the one used longest ago comes first
	closed bool
}

// Close stops the idle workers. A busy one stops when its task ends or is canceled.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		idle.stop()
	}
	p.idle, p.closed = nil, true
}

// crash says that a worker died, with whatever Python could say of it.
type crash struct{ report string }

func (c *crash) Error() string { return c.report }

// exchange gives a task to a worker, and returns its reply.
func (p *Pool) exchange(ctx context.Context, spec Spec, task []byte) (status byte, reply []byte, err error) {
	w := p.take(spec)
	if w == nil {
		if w, err = start(ctx, spec); err != nil {
			return 0, nil, err
		}
	}
	if status, reply, err = w.exchange(ctx, task); err == nil {
		p.put(w)
	}
	return status, reply, err
}

func (p *Pool) take(spec Spec) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.idle) {
		if !reflect.DeepEqual(w.spec, spec) {
			continue
		}
		p.idle = slices.Delete(p.idle, i, i+1)
		select {
		case <-w.exited:
			w.stop()
		default:
			return w
		}
	}
	return nil
}

func (p *Pool) put(w *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, w); p.closed || len(p.idle) > maxIdle {
		p.idle[0].stop()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

type process struct {
	spec           Spec
	command        *exec.Cmd
	tasks, replies *os.File
	lifeline       *os.File // never written: the worker ends itself when this closes
	exited         chan struct{}
}

// start declines if there is no worker to be had, since no code of the user's has run.
func start(ctx context.Context, spec Spec) (*process, error) {
	var read, write [3]*os.File
	var err error
	for i := 0; i < len(read) && err == nil; i++ {
		read[i], write[i], err = os.Pipe()
	}
	command := exec.Command(spec.Python, "-c", source) //nolint:gosec,noctx // the user's interpreter, which outlives the request
	command.Env, command.Dir, command.Stdout, command.Stderr = spec.Env, spec.Dir, os.Stderr, os.Stderr
	command.ExtraFiles = []*os.File{read[0], write[1], read[2]}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that what a function starts ends with it
	w := &process{spec: spec, command: command, tasks: write[0], replies: read[1], lifeline: write[2], exited: make(chan struct{})}
	if err == nil {
		err = command.Start()
	}
	closeAll(command.ExtraFiles...)
	if err != nil {
		closeAll(w.tasks, w.replies, w.lifeline)
		return nil, fault.Declined("a Python function, since no worker would start (%v)", err)
	}
	go func() {
		_ = command.Wait() // ProcessState says how it ended
		w.kill()           // its children would hold the pipes open
		close(w.exited)
	}()

	_, version, err := w.exchange(ctx, nil)
	if _, crashed := errors.AsType[*crash](err); crashed {
		return nil, fault.Declined("a Python function, since %s cannot run PySpark's worker", spec.Python)
	} else if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(string(version), conf.Line+".") {
		w.stop()
		return nil, fault.Declined("a Python function, since %s has pyspark %s", spec.Python, version)
	}
	return w, nil
}

// exchange sends a task, if there is one, and waits for a message. An error stops the worker.
func (w *process) exchange(ctx context.Context, task []byte) (status byte, reply []byte, err error) {
	keep := context.AfterFunc(ctx, w.kill)
	if task != nil {
		// A worker that has died shows in its reply.
		_, _ = w.tasks.Write(binary.BigEndian.AppendUint64([]byte{done}, uint64(len(task))))
		_, _ = w.tasks.Write(task)
	}
	status, reply, err = w.receive()
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		w.stop()
	}
	return status, reply, err
}

func (w *process) receive() (status byte, reply []byte, err error) {
	var header [9]byte
	n, err := io.ReadFull(w.replies, header[:])
	if err == nil && header[0] <= raised {
		size := binary.BigEndian.Uint64(header[1:])
		if size > maxReplyBytes {
			return 0, nil, fault.Declined("a Python function's result of more than %d bytes", maxReplyBytes)
		}
		reply, n = make([]byte, size), 0
		if _, err = io.ReadFull(w.replies, reply); err == nil {
			return header[0], reply, nil
		}
	}
	rest, _ := io.ReadAll(io.LimitReader(w.replies, maxReportBytes)) // as much as there is
	w.stop()
	return 0, nil, &crash{strings.TrimSpace(w.command.ProcessState.String() + "\n" + string(header[:n]) + string(rest))}
}

func (w *process) kill() {
	_ = syscall.Kill(-w.command.Process.Pid, syscall.SIGKILL) // they may all have ended
}

func (w *process) stop() {
	select {
	case <-w.exited: // its id may be another's by now
	default:
		w.kill()
		<-w.exited
	}
	closeAll(w.tasks, w.replies, w.lifeline)
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nothing is buffered, and it may be nil or closed
	}
}
