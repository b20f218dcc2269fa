package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sparkproof": func() { os.Exit(Main(os.Args[1:])) }})
}

// The scripts run where there is no Spark. `exits N ARGS...` runs the command and checks its status.
func TestSQL(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/sql",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TZ", "UTC")
			env.Setenv("SPARKPROOF_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("SPARKPROOF_PYTHON", filepath.Join(env.WorkDir, "no-python"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec("sparkproof", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}
