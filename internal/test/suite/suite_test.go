package suite_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/test/suite"
)

// shell runs a script in place of a test runner, and returns its output too.
func shell(t *testing.T, script string) (suite.Result, string) {
	t.Helper()
	var output strings.Builder
	result, err := suite.Run(t.Context(), suite.Options{Command: []string{"sh", "-c", script}, Stdout: &output})
	if err != nil {
		t.Fatal(err)
	}
	return result, strings.TrimSpace(output.String())
}

func isolate(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("SPARKPROOF_HOME", home)
	t.Setenv("SPARK_REMOTE", "")
	return home
}

func TestJournal(t *testing.T) {
	isolate(t)
	result, _ := shell(t, `cat > "$SPARKPROOF_RUN/journal" <<END
{"event": "test", "test": "a", "file": "$PWD/a.py", "line": 3, "outcome": "passed", "classic": "rare"}
{"event": "test", "test": "b", "outcome": "failed", "classic": "common"}
{"event": "test", "test": "c", "outcome": "skipped", "classic": "common"}
{"event": "pytest", "status": 1}
{"event": "te
END
exit 1`)
	if result.Passed != 1 || result.Failed != 1 || result.Skipped != 1 || result.ExitStatus != 1 || !result.Complete() {
		t.Errorf("got %+v", result)
	}
	if first := result.Tests[0]; first.File != "a.py" || first.Line != 3 {
		t.Errorf("the first test is %+v", first)
	}
	want := []suite.Reason{{Text: "common", Count: 2, Test: "b"}, {Text: "rare", Count: 1, Test: "a"}}
	if diff := cmp.Diff(want, result.Classic); diff != "" {
		t.Error(diff)
	}
}

func TestIncomplete(t *testing.T) {
	isolate(t)
	for _, script := range []string{
		`echo '{"event": "pytest", "status": 5}' > "$SPARKPROOF_RUN/journal"; exit 5`,
		`echo '{"event": "blocked", "text": "it needs classic"}' > "$SPARKPROOF_RUN/journal"`,
	} {
		if result, _ := shell(t, script); result.Complete() {
			t.Errorf("%s: the run counts as complete", script)
		}
	}
}

func TestTheShimIsPrivateAndComesFirst(t *testing.T) {
	home := isolate(t)
	t.Setenv("PYTHONPATH", "mine")
	_, path := shell(t, `echo "$PYTHONPATH"`)
	shim, rest, _ := strings.Cut(path, ":")
	if !strings.HasPrefix(shim, home) || rest != "mine" {
		t.Fatalf("PYTHONPATH is %s", path)
	}
	if info, err := os.Stat(shim); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	if _, err := os.Stat(filepath.Join(shim, "sparkproof", "jvm", "__init__.py")); err != nil {
		t.Error(err)
	}
}

func TestTheUsersOwnRemoteIsKept(t *testing.T) {
	isolate(t)
	if _, url := shell(t, `echo "$SPARK_REMOTE"`); !strings.HasPrefix(url, "sc://127.0.0.1:") {
		t.Errorf("SPARK_REMOTE is %q", url)
	}
	t.Setenv("SPARK_REMOTE", "theirs")
	if _, url := shell(t, `echo "$SPARK_REMOTE"`); url != "theirs" {
		t.Errorf("SPARK_REMOTE is %q", url)
	}
}
