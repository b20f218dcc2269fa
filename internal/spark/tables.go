package spark

import (
	"context"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `$`, `\u0024`)

func quoteString(text string) string { return "'" + stringEscapes.Replace(text) + "'" }

// Adopt makes databases and managed tables, whose folders exist, known to a JVM
// of ours. It moves no file, and may be repeated.
func (s *Session) Adopt(ctx context.Context, databases []string, tables []*catalog.Table) error {
	for _, database := range databases {
		if err := s.Run(ctx, connect.Statement("CREATE DATABASE IF NOT EXISTS "+types.Quote(database))); err != nil {
			return err
		}
	}
	for _, t := range tables {
		clauses := "USING " + t.Format + " LOCATION " + quoteString(t.Path)
		var options []string
		for key, value := range t.Options {
			options = append(options, quoteString(key)+" = "+quoteString(value))
		}
		if options != nil {
			clauses += " OPTIONS (" + strings.Join(options, ", ") + ")"
		}
		if len(t.PartitionBy) > 0 {
			clauses += " PARTITIONED BY (`" + strings.Join(t.PartitionBy, "`, `") + "`)"
		}
		request, err := hostRequest("adopt", nil, t.Database, t.Name, string(t.Schema.JSON()), clauses)
		if err == nil {
			_, err = s.Analyze(ctx, connect.SchemaOf(request))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
