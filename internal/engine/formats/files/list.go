// Package files is Spark's file sources on the local file system: it finds a
// table's files and partitions, deals them out to tasks, and commits writes.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// The engine is for test-sized data; past these limits it declines.
const (
	maxFiles     = 10_000
	maxFileBytes = 64 << 20
	maxValues    = 5_000_000 // in one scan
	maxFolders   = 64        // in depth, which also ends a loop of links
)

var pathNotFound = fault.AnalysisCondition("PATH_NOT_FOUND", "42K03")

// file is a data file as it was when it was listed.
type file struct {
	path      string
	size      int64
	partition []any // the values of the partition columns
}

// uri writes the file's path as java.net.URI does, which leaves most punctuation and letters alone.
func (f *file) uri() string {
	uri := []byte("file://")
	for _, r := range f.path {
		if !unicode.IsControl(r) && !unicode.In(r, unicode.Z) && !strings.ContainsRune("\"#%<>?[\\]^`{|}", r) {
			uri = utf8.AppendRune(uri, r)
			continue
		}
		for _, c := range []byte(string(r)) {
			uri = fmt.Appendf(uri, "%%%02X", c)
		}
	}
	return string(uri)
}

// localPath returns the absolute form of a path or a file: URI.
func localPath(settings *conf.Settings, path string) string {
	if rest, ok := strings.CutPrefix(path, "file:"); ok && (strings.HasPrefix(rest, "///") || strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "//")) {
		path = filepath.Clean(rest)
	}
	// Hadoop takes a colon for the end of a scheme, even in a file's name.
	if path == "" || strings.ContainsAny(path, ":\\") || strings.HasPrefix(path, "//") {
		panic(fault.Declined("a path that is not a plain local one"))
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(settings.Dir, path)
	}
	return must(filepath.Abs(path))
}

// must declines when the file system fails, so that Spark reports it in its own way.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err == nil {
		return
	}
	for errors.Unwrap(err) != nil { // down to the cause, which names no path
		err = errors.Unwrap(err)
	}
	panic(fault.Declined("a file system's error (%v)", err))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	check(err)
	return true
}

// within reports whether a path is a folder or lies inside it.
func within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// roots returns the files and folders that a path or a glob names.
func roots(path string) []string {
	var found []string
	if strings.ContainsAny(path, "{}[]*?") {
		for _, pattern := range expandGlob(path) {
			found = append(found, must(filepath.Glob(pattern))...)
		}
	} else if exists(path) {
		found = []string{path}
	}
	if len(found) == 0 {
		panic(pathNotFound.New("Nothing exists at file:%s.", path))
	}
	return found
}

// expandGlob turns one of Hadoop's globs, which may hold {alternatives}, into Go's.
func expandGlob(glob string) []string {
	before, rest, opened := strings.Cut(glob, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !opened && !strings.Contains(glob, "}") {
		return []string{strings.ReplaceAll(glob, "[!", "[^")}
	}
	if !closed || strings.Contains(choices, "{") || strings.Count(glob, "{") > 8 {
		panic(fault.Declined("a glob with nested, unmatched or very many braces"))
	}
	var globs []string
	for choice := range strings.SplitSeq(choices, ",") {
		if globs = append(globs, expandGlob(before+choice+after)...); len(globs) > maxFiles {
			panic(fault.Declined("a glob of more than %d alternatives", maxFiles))
		}
	}
	return globs
}

func matchesGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return must(filepath.Match(glob, name)) })
}

// hidden reports whether Spark passes over a file or folder of this name.
func hidden(name string) bool {
	if strings.HasPrefix(name, "_metadata") || strings.HasPrefix(name, "_common_metadata") || name == "_spark_metadata" {
		panic(fault.Declined("a folder with summary files or a stream's log"))
	}
	return strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "._COPYING_")
}

// walk collects the files under some roots.
type walk struct {
	files []*file
	seen  map[string]bool
}

func (l *walk) add(path string, depth int) {
	info := must(os.Stat(path))
	switch {
	case strings.Contains(path, ":") || !info.IsDir() && !info.Mode().IsRegular():
		panic(fault.Declined("a path that is not a plain local one"))
	case depth > maxFolders || len(l.files) > maxFiles:
		panic(fault.Declined("more than %d files, or folders more than %d deep", maxFiles, maxFolders))
	case l.seen[path]:
		panic(fault.Declined("paths that overlap"))
	case info.IsDir():
		for _, entry := range must(os.ReadDir(path)) {
			if !hidden(entry.Name()) {
				l.add(filepath.Join(path, entry.Name()), depth+1)
			}
		}
	case !hidden(filepath.Base(path)):
		l.files = append(l.files, &file{path: path, size: info.Size()})
	}
	l.seen[path] = true
}
