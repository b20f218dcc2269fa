package files

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var pairs = types.StructOf(types.Field{Name: "n", Type: types.Long}, types.Field{Name: "k", Type: types.String})

func inFolder(t *testing.T) *conf.Settings {
	return conf.Read(map[string]string{"sparkproof.cwd": t.TempDir()})
}

func attempt(f func()) (err error) {
	defer fault.Catch(&err)
	f()
	return nil
}

func wantDecline(t *testing.T, f func()) {
	t.Helper()
	if err := attempt(f); !strings.Contains(fmt.Sprint(err), "does not cover") {
		t.Fatalf("got %v, want a decline", err)
	}
}

func readAll(table *Table) (rows []types.Row, ordered bool) {
	var request Request
	for i := range table.Schema.Fields {
		request.Columns = append(request.Columns, i)
	}
	partitions, ordered := table.Scan(request)
	for _, read := range partitions {
		rows = append(rows, read()...)
	}
	return rows, ordered
}

func snapshot(folder string) map[string]string {
	contents := map[string]string{}
	check(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		contents[path] = string(content)
		return err
	}))
	return contents
}

func TestFailedWriteChangesNothing(t *testing.T) {
	// The last folder's name is too long, which shows only once the others are in place.
	rows := []types.Row{{int64(1), "a"}, {int64(2), "b"}, {int64(3), strings.Repeat("z", 300)}}
	for name, w := range map[string]Write{
		"overwrite": {Path: "t", Mode: Overwrite},
		"dynamic":   {Path: "t", Mode: Overwrite, Options: map[string]string{"partitionOverwriteMode": "dynamic"}},
		"append":    {Path: "t", Mode: Append},
		"new":       {Path: "new/folder"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := inFolder(t)
			Prepare(settings, Write{Path: "t", PartitionBy: []string{"k"}}, pairs).Commit([][]types.Row{rows[:1]})
			before := snapshot(settings.Dir)
			w.PartitionBy = []string{"k"}
			wantDecline(t, func() { Prepare(settings, w, pairs).Commit([][]types.Row{rows}) })
			if diff := cmp.Diff(before, snapshot(settings.Dir)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOverwriteOfItsOwnInputIsSeenThroughALink(t *testing.T) {
	settings := inFolder(t)
	Prepare(settings, Write{Path: "t"}, pairs).Commit([][]types.Row{{{int64(1), "a"}}})
	check(os.Symlink(filepath.Join(settings.Dir, "t"), filepath.Join(settings.Dir, "link")))
	table := Open(settings, "", []string{"link"}, nil, nil)
	for path, want := range map[string]bool{"t": true, ".": true, "t/inner": false, "t2": false} {
		if destroys := Prepare(settings, Write{Path: path, Mode: Overwrite}, pairs).Destroys(table); destroys != want {
			t.Errorf("overwriting %s destroys the input: %v, want %v", path, destroys, want)
		}
	}
}

func TestFilesAreListedOnce(t *testing.T) {
	settings := inFolder(t)
	save := func(mode Mode, n int64) {
		Prepare(settings, Write{Path: "t", Mode: mode}, pairs).Commit([][]types.Row{{{n, "a"}}})
	}
	save(Append, 1)
	table := Open(settings, "", []string{"t"}, nil, nil)
	save(Append, 2)
	if rows, _ := readAll(table); !cmp.Equal(rows, []types.Row{{int64(1), "a"}}) {
		t.Errorf("after an append the table has %v", rows)
	}
	save(Overwrite, 3)
	if raised := fault.Try(func() { readAll(table) }); raised == nil || raised.Condition != missingFile {
		t.Errorf("after an overwrite: got %v, want %s", raised, missingFile.Name)
	}
}

func TestOrderIsKnownUnlessSizesTie(t *testing.T) {
	short, long := []types.Row{{int64(1), "a"}}, []types.Row{{int64(2), "longer"}}
	for _, c := range []struct {
		tasks [][]types.Row
		want  bool
	}{
		{[][]types.Row{short}, true},
		{[][]types.Row{short, long}, true},
		{[][]types.Row{short, short}, false},
	} {
		settings := inFolder(t)
		Prepare(settings, Write{Format: "json", Path: "t"}, pairs).Commit(c.tasks)
		if _, got := readAll(Open(settings, "json", []string{"t"}, nil, nil)); got != c.want {
			t.Errorf("%+v: the order is known: %v", c, got)
		}
	}
}

func TestEveryLineBelongsToOneSplit(t *testing.T) {
	const text = "\uFEFFone\r\n\r\ntwo\nthree\rfour\r\n"
	f := &file{path: filepath.Join(t.TempDir(), "f"), size: int64(len(text))}
	check(os.WriteFile(f.path, []byte(text), 0o600))
	for cut := int64(1); cut < f.size; cut++ {
		got := slices.AppendSeq(slices.Collect(split{f, 0, cut}.lines("")), split{f, cut, f.size}.lines(""))
		if want := []string{"one", "", "two", "three", "four"}; !slices.Equal(got, want) {
			t.Errorf("cut at %d: got %q, want %q", cut, got, want)
		}
	}
}

func TestDamagedParquetIsDeclined(t *testing.T) {
	settings := inFolder(t)
	Prepare(settings, Write{Path: "t"}, pairs).Commit([][]types.Row{{{int64(1), "a"}}})
	path := must(filepath.Glob(filepath.Join(settings.Dir, "t", "part-*")))[0]
	content := must(os.ReadFile(path))
	read := func() { readAll(Open(settings, "", []string{"t"}, nil, nil)) }

	check(os.WriteFile(path, []byte(strings.Replace(string(content), "a", "b", 1)), 0o600))
	wantDecline(t, read)

	check(os.Remove(checksumPath(path)))
	for length := 0; length < len(content); length += 7 {
		check(os.WriteFile(path, content[:length], 0o600))
		wantDecline(t, read)
	}
}

func TestWhatIsNotReadIsDeclined(t *testing.T) {
	settings := inFolder(t)
	wantDecline(t, func() { Open(settings, "csv", []string{"."}, map[string]string{"modifiedAfter": "2020"}, pairs) })
	wantDecline(t, func() { Open(settings, "orc", []string{"."}, nil, pairs) })
	wantDecline(t, func() {
		Prepare(settings, Write{Path: "t", Options: map[string]string{"parquet.block.size": "1"}}, pairs)
	})
	wantDecline(t, func() { Prepare(settings, Write{Path: "s3a://bucket/t"}, pairs) })
	wantDecline(t, func() { Prepare(settings, Write{Mode: Overwrite}, pairs) })
}
