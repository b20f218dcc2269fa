package files

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const successMarker = "_SUCCESS"

// install puts files, named relative to the output's path, in place. It writes
// them to a hidden folder first, and deletes what they replace last, so that
// any failure can be undone.
func (o *Output) install(job string, contents map[string][]byte) {
	names := slices.Sorted(maps.Keys(contents))
	if !o.dynamic { // which leaves Spark's marker behind in its staging folder
		names = append(names, successMarker)
	}
	change := &change{staging: filepath.Join(o.path, "_temporary-"+job)}
	defer change.undo()
	change.makeFolder(o.path)
	old := o.replaced(names)
	change.makeFolder(change.staging)

	staged := map[string]string{}
	var targets []string
	for _, name := range names {
		path := filepath.Join(o.path, name)
		staged[checksumPath(path)], staged[path] = change.stage(checksums(contents[name])), change.stage(contents[name])
		targets = append(targets, checksumPath(path), path)
	}
	for _, path := range old {
		change.move(path, change.spareName())
	}
	for _, path := range targets {
		change.makeFolder(filepath.Dir(path))
		change.move(staged[path], path)
	}
	change.steps = nil
	_ = os.RemoveAll(change.staging) // the write has succeeded, and readers skip what may be left
}

// replaced returns what is at the output's path now and must give way.
func (o *Output) replaced(names []string) (paths []string) {
	marker := filepath.Join(o.path, successMarker)
	switch {
	case o.replaces:
		for _, entry := range must(os.ReadDir(o.path)) {
			paths = append(paths, filepath.Join(o.path, entry.Name()))
		}
		return paths
	case o.dynamic:
		for _, name := range names {
			paths = append(paths, filepath.Join(o.path, filepath.Dir(name)))
		}
	default:
		paths = []string{marker, checksumPath(marker)}
	}
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !exists(path) })
}

// change is a series of steps in the file system that can be taken back.
type change struct {
	staging string
	names   int
	steps   []func() error // each undoes one
}

func (c *change) spareName() string {
	c.names++
	return filepath.Join(c.staging, strconv.Itoa(c.names))
}

func (c *change) makeFolder(path string) {
	if !exists(path) {
		c.makeFolder(filepath.Dir(path))
		check(os.MkdirAll(path, 0o755)) // another writer may have made it meanwhile
		c.steps = append(c.steps, func() error { return os.Remove(path) })
	}
}

func (c *change) stage(content []byte) string {
	path := c.spareName()
	c.steps = append(c.steps, func() error { return os.Remove(path) })
	check(os.WriteFile(path, content, 0o644))
	return path
}

func (c *change) move(from, to string) {
	check(os.Rename(from, to))
	c.steps = append(c.steps, func() error { return os.Rename(to, from) })
}

// undo removes only empty folders and our own files, so old data that cannot
// be moved back stays in the staging folder.
func (c *change) undo() {
	for _, step := range slices.Backward(c.steps) {
		_ = step()
	}
}
