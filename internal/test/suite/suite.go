// Package suite runs a user's tests, or any command, against a gateway, and
// returns the verdicts and who answered.
package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/gateway"
	"github.com/sparkproof/sparkproof/internal/spark"
)

// Options say what to run.
type Options struct {
	Gateway gateway.Options
	// Command is the program and its arguments. If it is empty, pytest is run
	// with the arguments in Pytest.
	Command []string
	Pytest  []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs the suite once. An error means that it could not be started.
// Cancelling the context interrupts it, as Ctrl-C would.
func Run(ctx context.Context, options Options) (result Result, err error) {
	started := time.Now()
	python, err := spark.FindPython(".")
	argv := options.Command
	if len(argv) == 0 {
		if err != nil {
			return result, err
		}
		argv = append([]string{python, "-m", "pytest"}, options.Pytest...)
	}
	folder, err := os.MkdirTemp("", "sparkproof-run-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(folder)
	shim, err := unpackShim(folder)
	if err != nil {
		return result, fmt.Errorf("unpacking the Python shim: %w", err)
	}

	options.Gateway.Python = python
	endpoint, err := gateway.Start(options.Gateway)
	if err != nil {
		return result, err
	}
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = options.Stdin, options.Stdout, options.Stderr
	command.Env = environment(argv[0], endpoint.URL(), shim, folder, options.Gateway)
	status, err := supervise(ctx, command)
	if err = errors.Join(err, endpoint.Close()); err != nil {
		return result, err
	}

	result = newResult(argv, endpoint.Tally())
	if options.Gateway.Engine == gateway.Both {
		result.Checks = endpoint.Tally().Checks.Listed()
	}
	result.ExitStatus, result.Interrupted, result.Seconds = status, ctx.Err() != nil, time.Since(started).Seconds()
	if err := result.readJournal(filepath.Join(folder, "journal")); err != nil {
		return result, err
	}
	if len(options.Command) == 0 && result.pytestStatus == nil && status != 0 && !result.Interrupted {
		result.block(fmt.Sprintf("pytest did not start (is it installed for %s?)", python))
	}
	return result, nil
}

// classicLaunchers would leave classic mode, or refuse to start, if they saw
// SPARK_REMOTE. The shim serves them instead.
var classicLaunchers = regexp.MustCompile(`^(i?python|pypy|py\.?test|pyspark|spark-submit)|\.py$`)

// environment is ours, with what python/sparkproof/run.py reads.
func environment(program, url, shim, folder string, options gateway.Options) []string {
	conf := []byte("{}")
	if len(options.Conf) > 0 {
		conf, _ = json.Marshal(options.Conf) // a map of strings cannot fail
	}
	path := shim
	if rest := os.Getenv("PYTHONPATH"); rest != "" {
		path += string(os.PathListSeparator) + rest
	}
	// A run inside another run's test is on its own.
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SPARKPROOF_PARENT=") || strings.HasPrefix(variable, "SPARKPROOF_CLASSIC=")
	})
	variables = append(variables,
		"PYTHONPATH="+path,
		"SPARKPROOF_URL="+url,
		"SPARKPROOF_RUN="+folder,
		"SPARKPROOF_ENGINE="+string(options.Engine),
		"SPARKPROOF_CONF="+string(conf),
	)
	if os.Getenv("SPARK_REMOTE") == "" && !classicLaunchers.MatchString(filepath.Base(program)) {
		variables = append(variables, "SPARK_REMOTE="+url)
	}
	return variables
}
