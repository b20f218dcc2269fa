package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProjectDefaults(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"pyproject.toml", "[tool.other]\nengine = 1", "{  map[]}"},
		{"pyproject.toml", "\ufeff[tool.sparkproof]\r\nengine = 'spark'\r\nconf.spark.a = 2\r\n", "{spark  map[spark.a:2]}"},
		{"sparkproof.toml", "remote = 'sc://c'\n[conf]\n\"spark.a\" = true", "{ sc://c map[spark.a:true]}"},
		{"sparkproof.toml", "engine = 'fast'", `sparkproof.toml: engine: "fast" is not`},
		{"sparkproof.toml", "engin = 'spark'", "sparkproof.toml: engin: expected"},
		{"sparkproof.toml", "\nengine = spark", "sparkproof.toml: line 2"},
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, c.file), []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := loadProject(filepath.Join(root, "tests"))
		if got := fmt.Sprint(loaded, err); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}
