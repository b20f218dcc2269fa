package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/engine"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// What statements answer is held against real Spark in python/tests/gateway.
// This is about those that the engine must leave alone.
func TestADeclinedStatementChangesNothing(t *testing.T) {
	warehouse, tables, session := t.TempDir(), catalog.New(), engine.NewSession()
	tables.Place(warehouse, false)
	session.Share(tables)
	for _, text := range []string{"CREATE TABLE t AS SELECT 1 AS a", "CREATE TABLE held (a INT)", "CREATE TEMP VIEW v AS SELECT * FROM held"} {
		must(session.Execute(t.Context(), connect.Statement(text)))
	}
	foreign := filepath.Join(warehouse, "taken", "notes.txt")
	must(0, errors.Join(os.Mkdir(filepath.Dir(foreign), 0o700), os.WriteFile(foreign, nil, 0o600)))

	declines := func(texts ...string) {
		for _, text := range texts {
			_, err := session.Execute(t.Context(), connect.Statement(text))
			if _, declined := errors.AsType[*fault.Decline](err); !declined {
				t.Errorf("%s: got %v, want a decline", text, err)
			}
		}
	}
	declines(
		"CREATE TABLE taken AS SELECT 1 AS a", "CREATE TABLE `../out` (a INT)", "DROP DATABASE `..` CASCADE", "DROP DATABASE default CASCADE",
		"CREATE TABLE u (a INT) STORED AS PARQUET", "CREATE TABLE u (a INT) USING parquet LOCATION 'x'", "CREATE TABLE u (a INT NOT NULL)",
		"CREATE TABLE u USING csv AS SELECT array(1) AS a", "CREATE TABLE u AS SELECT 1 / 0 AS a",
		"INSERT OVERWRITE t SELECT * FROM t", "INSERT OVERWRITE t VALUES ('1')", "INSERT OVERWRITE t VALUES (3000000000)", "INSERT OVERWRITE t VALUES (1, 2)",
		"DROP TABLE t extra", "DROP VIEW t", "DROP TABLE held", "INSERT INTO held VALUES (1)", "CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM v",
	)
	expect(t, session, connect.Table("t"), "[[1]]")
	must(os.Stat(foreign))
	if entries := must(os.ReadDir(warehouse)); len(entries) != 3 {
		t.Errorf("the warehouse holds %v, want held, t and taken", entries)
	}

	must(0, tables.Cede(func([]string, []*catalog.Table) error { return nil }))
	declines("DROP TABLE t", "SELECT * FROM t", "SHOW TABLES", "CREATE DATABASE d")
}
