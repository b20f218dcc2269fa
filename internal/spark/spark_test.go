package spark

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(writePrivate(path, content), os.Chmod(path, 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestLocateSaysWhatIsMissing(t *testing.T) {
	home, java := t.TempDir(), t.TempDir()
	env := map[string]string{"SPARK_HOME": home, "JAVA_HOME": java}
	for _, step := range [][2]string{
		{"holds no Spark", filepath.Join(home, "jars", "spark-core_2.13-4.1.0-preview2.jar")},
		{"Install pyspark 4", filepath.Join(home, "jars", "spark-connect_2.13-4.1.0-preview2.jar")},
		{"Install Java", filepath.Join(java, "bin", "java")},
	} {
		_, err := Locate(t.Context(), "", env)
		if absent, ok := errors.AsType[*AbsentError](err); !ok || !strings.Contains(absent.Remedy, step[0]) {
			t.Fatalf("got %v, want %s", err, step[0])
		}
		write(t, step[1], "")
	}
	if found, err := Locate(t.Context(), "", env); err != nil || found.Version != "4.1.0-preview2" {
		t.Fatal(found, err)
	}
}

func TestKeyChangesWithWhatAJVMHolds(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.jar"), "1")
	spec := Spec{Settings: map[string]string{"spark.jars": "a.jar"}, Env: map[string]string{}, Dir: dir}
	for _, step := range []struct {
		changes bool
		do      func()
	}{
		{false, func() {
			spec.Env["PYTEST_CURRENT_TEST"], spec.Env["SPARK_REMOTE"], spec.Python = "t", "sc://a", "other"
		}},
		{true, func() { spec.Env["AWS_PROFILE"] = "production" }},
		{true, func() { spec.Version = "4.3.0" }},
		{true, func() { write(t, filepath.Join(dir, "a.jar"), "rebuilt") }},
	} {
		before := spec.Key()
		if step.do(); (spec.Key() != before) != step.changes {
			t.Errorf("wrong for %+v", spec)
		}
	}
}

func TestSettingsCannotOpenTheJVM(t *testing.T) {
	file := string(Spec{Settings: map[string]string{"spark.authenticate": "false", "a": "b\nspark.ui.enabled=true"}}.properties("/slot"))
	if !strings.Contains(file, "\nspark.authenticate=true\n") || strings.Contains(file, "spark.ui.enabled=true") {
		t.Fatal(file)
	}
}

func TestAWorkersEnvironmentStaysText(t *testing.T) {
	const awkward = "it's $(echo no) `echo no` \\\n"
	workers := Workers{Python: "/usr/bin/env", Env: map[string]string{"A": awkward, "B": "mine", "C;echo": "x", "PYTHONPATH": "/p"}, Path: []string{"/it's"}}
	command := exec.Command("/bin/sh", "-c", workers.script())
	command.Env = []string{"B=spark's", "PYTHONPATH=/spark"}
	output, err := command.Output()
	for _, want := range []string{"A=" + awkward, "B=spark's\n", "PYTHONPATH=/it's:/p:/spark\n"} {
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%q lacks %q: %v", output, want, err)
		}
	}
}

func TestClaimPrefersAWarmJVMAndBoundsTheIdleOnes(t *testing.T) {
	t.Setenv("SPARKPROOF_HOME", t.TempDir())
	all, err := slots()
	if err != nil {
		t.Fatal(err)
	}
	for i, key := range []string{"a", "b", "c"} {
		write(t, all[i].path("record.json"), `{"PID": -1, "Key": "`+key+`"}`)
		write(t, all[i].path("used"), "")
		alive, err := tryLock(all[i].path("alive"), syscall.LOCK_EX)
		if err != nil {
			t.Fatal(err)
		}
		defer alive.Close()
	}
	// Each lease is held, so the second claim of "b" cannot share the first's.
	for _, c := range []struct {
		key  string
		want slot
	}{{"d", all[0]}, {"b", all[1]}, {"b", all[3]}} {
		got, lease, err := claim(t.Context(), c.key)
		if err != nil || got != c.want {
			t.Fatalf("%s: got %s, want %s: %v", c.key, got, c.want, err)
		}
		defer lease.Close()
	}
}

func TestWipingFollowsNoLink(t *testing.T) {
	home, users := t.TempDir(), t.TempDir()
	s := slot(filepath.Join(home, "spark", "0"))
	write(t, s.path("catalogs", "id"), "")
	write(t, filepath.Join(scratch(home, "id"), "table"), "")
	write(t, filepath.Join(users, "data"), "")
	if err := errors.Join(os.Symlink(users, filepath.Join(scratch(home, "id"), "link")), s.removeSessionFiles()); err != nil {
		t.Fatal(err)
	}
	_, ours := os.Stat(scratch(home, "id"))
	if _, theirs := os.Stat(filepath.Join(users, "data")); theirs != nil || ours == nil {
		t.Fatal(theirs, ours)
	}
}
