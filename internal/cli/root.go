// Package cli is the command line: flags in, exit status out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// status is an exit status. A command that has already told the user what
// happened returns one as its error. Any other error is printed and ends in
// statusCannot.
type status int

const (
	statusClean  status = 0 // ran, and nothing is wrong
	statusFound  status = 1 // ran, and found something
	statusCannot status = 2 // could not do the job
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line, given without the program's name, and returns
// the exit status. Ctrl-C, SIGTERM and SIGHUP cancel the command's context.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	root := &cobra.Command{
		Use:           "sparkproof",
		Short:         "Test and debug Apache Spark pipelines, quickly",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, command.CommandPath())
	})
	root.AddCommand(
		recheckCommand(),
		serveCommand(),
		sparkCommand(),
		sqlCommand(),
		testCommand(),
	)
	root.SetArgs(args)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return int(statusClean)
	}
	if code, ok := errors.AsType[status](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "sparkproof:", err)
	return int(statusCannot)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
