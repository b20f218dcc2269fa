package suite

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sparkproof/sparkproof/internal/spark"
	"github.com/sparkproof/sparkproof/python"
)

// unpackShim returns a private folder that holds the shim. It is named after
// the content and kept, so that Python's bytecode cache serves later runs.
// A user with no cache folder, as in some containers, gets one in fallback.
func unpackShim(fallback string) (string, error) {
	digest := sha256.New()
	err := fs.WalkDir(python.Source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := python.Source.ReadFile(path)
		fmt.Fprintf(digest, "%s %d %s", path, len(text), text)
		return err
	})
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("shim-%x", digest.Sum(nil)[:8])
	if home, err := spark.Home(); err == nil {
		if folder, err := unpackInto(home, name); err == nil {
			return folder, nil
		}
	}
	return unpackInto(fallback, name)
}

func unpackInto(parent, name string) (string, error) {
	folder := filepath.Join(parent, name)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	// Runs that start together each unpack their own, and the first rename wins.
	draft, err := os.MkdirTemp(parent, "unpacking-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, python.Source); err != nil {
		return "", err
	}
	if err := os.Rename(draft, folder); err != nil {
		if _, missing := os.Stat(folder); missing != nil {
			return "", err
		}
	}
	return folder, nil
}
