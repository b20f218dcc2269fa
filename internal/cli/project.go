package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sparkproof/sparkproof/internal/gateway"
)

// project holds a project's defaults for the flags.
type project struct {
	engine gateway.Engine
	remote string
	conf   map[string]string
}

// loadProject reads the nearest sparkproof.toml, or pyproject.toml with a
// [tool.sparkproof] table, from dir up to the root of its repository.
func loadProject(dir string) (project, error) {
	loaded := project{conf: map[string]string{}}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return loaded, err
	}
	for {
		for _, name := range []string{"sparkproof.toml", "pyproject.toml"} {
			path := filepath.Join(dir, name)
			table, err := readTable(path)
			if err == nil && table != nil {
				err = loaded.fill(table)
			}
			if err != nil {
				return loaded, fmt.Errorf("%s: %w", path, err)
			}
			if table != nil {
				return loaded, nil
			}
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return loaded, nil
		}
		dir = filepath.Dir(dir)
	}
}

// readTable returns a file's table of defaults, or nil if there is none.
func readTable(path string) (map[string]any, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, err
	}
	document := map[string]any{}
	if err := toml.Unmarshal(text, &document); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	tools, _ := document["tool"].(map[string]any)
	if table, ok := tools["sparkproof"].(map[string]any); ok || filepath.Base(path) == "pyproject.toml" {
		return table, nil
	}
	return document, nil
}

func (p *project) fill(table map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, isText := table[key].(string)
		nested, isTable := table[key].(map[string]any)
		var err error
		switch {
		case key == "engine" && isText:
			err = p.engine.Set(text)
		case key == "remote" && isText:
			p.remote = text
		case key == "conf" && isTable:
			err = p.fillConf("", nested)
		default:
			err = errors.New("expected engine (a string), remote (a string) or conf (a table)")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// fillConf flattens nested tables, which is what TOML makes of an unquoted
// key such as spark.sql.ansi.enabled.
func (p *project) fillConf(prefix string, table map[string]any) error {
	for key, value := range table {
		switch value := value.(type) {
		case map[string]any:
			if err := p.fillConf(prefix+key+".", value); err != nil {
				return err
			}
		case string, bool, int64, float64:
			p.conf[prefix+key] = fmt.Sprint(value)
		default:
			return fmt.Errorf("%s must be a string, a number or a boolean", prefix+key)
		}
	}
	return nil
}
