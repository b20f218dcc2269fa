package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"
)

// How long an interrupted command has to notice a Ctrl-C that the terminal
// sent it too, and then to clean up.
const (
	noticeTime  = time.Second
	cleanupTime = 5 * time.Second
)

// supervise runs the command to its end and returns its exit status.
func supervise(ctx context.Context, command *exec.Cmd) (int, error) {
	// At a terminal it must stay in the foreground group, for debuggers and
	// Ctrl-C. Elsewhere a group of its own lets us reach its children.
	input, _ := command.Stdin.(*os.File)
	interactive := input != nil && term.IsTerminal(int(input.Fd()))
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: !interactive}
	command.WaitDelay = cleanupTime
	if err := command.Start(); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", command.Args[0], cmp.Or(errors.Unwrap(err), err))
	}
	target, delay := -command.Process.Pid, time.Duration(0)
	if interactive {
		target, delay = command.Process.Pid, noticeTime
	}
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()

	var interrupt, kill <-chan time.Time
	for cancelled := ctx.Done(); ; {
		select {
		case <-cancelled:
			cancelled, interrupt = nil, time.After(delay)
		case <-interrupt:
			_ = syscall.Kill(target, syscall.SIGINT)
			kill = time.After(cleanupTime)
		case <-kill:
			_ = syscall.Kill(target, syscall.SIGKILL)
		case err := <-done:
			if ctx.Err() != nil && !interactive {
				_ = syscall.Kill(target, syscall.SIGKILL) // a JVM ignores SIGINT
			}
			if command.ProcessState == nil {
				return 0, err
			}
			return command.ProcessState.ExitCode(), nil
		}
	}
}
