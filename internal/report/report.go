// Package report renders results: for the terminal, as JSON and as JUnit XML.
package report

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
)

// JSON writes any command's result.
func JSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// Save renders a report to a file, whose folder it makes if need be. The path
// "-" means stdout, and "" that no report is wanted.
func Save(path string, stdout io.Writer, render func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case "-":
		return render(stdout)
	}
	var rendered bytes.Buffer
	if err := render(&rendered); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, rendered.Bytes(), 0o666)
}
