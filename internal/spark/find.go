// Package spark finds, starts and keeps real Spark.
package spark

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// FindPython returns the user's interpreter without running it:
// SPARKPROOF_PYTHON, the active virtual or conda environment, a .venv or venv
// in dir or above it, or the one on PATH. Links are not followed, because the
// link is what makes a virtual environment.
func FindPython(dir string) (string, error) {
	if named := os.Getenv("SPARKPROOF_PYTHON"); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("SPARKPROOF_PYTHON: %w", err)
		}
		return filepath.Abs(path)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	environments := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for {
		environments = append(environments, filepath.Join(dir, ".venv"), filepath.Join(dir, "venv"))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	var candidates []string
	for _, environment := range environments {
		if environment != "" {
			candidates = append(candidates, filepath.Join(environment, "bin", "python"))
		}
	}
	for _, candidate := range append(candidates, "python3", "python") {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("no Python found: activate your environment, or set SPARKPROOF_PYTHON")
}
