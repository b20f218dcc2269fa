package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

func text(name string) types.Field { return types.Field{Name: name, Type: types.String} }

func optionalText(name string) types.Field {
	return types.Field{Name: name, Type: types.String, Nullable: true}
}

func flag(name string) types.Field { return types.Field{Name: name, Type: types.Boolean} }

func oneColumn(name string, values []string) (*types.Type, []types.Row) {
	return types.StructOf(text(name)), plan.Map(values, func(value string) types.Row { return types.Row{value} })
}

// show answers SHOW and DESCRIBE.
func (r *request) show(c *parse.Command) (schema *types.Type, rows []types.Row) {
	switch c.Verb {
	case parse.ShowDatabases:
		r.tables.Check()
		return oneColumn("namespace", matching(r.tables.Databases(), c.Pattern))
	case parse.ShowColumns:
		schema, _ := r.columnsOf(c.Name)
		return oneColumn("col_name", columnNames(schema))
	case parse.ShowPartitions:
		t := r.existing(c.Name)
		if len(t.PartitionBy) == 0 {
			panic(fault.Declined("the partitions of a table that has none"))
		}
		return oneColumn("partition", t.Partitions(r.settings))
	case parse.ShowTables:
		database := r.settings.Database
		if c.Name != nil {
			database = databaseName(c.Name)
		}
		tables, views := r.namesIn(database, c.Pattern)
		return types.StructOf(text("namespace"), text("tableName"), flag("isTemporary")), slices.Concat(
			plan.Map(tables, func(name string) types.Row { return types.Row{database, name, false} }),
			plan.Map(views, func(name string) types.Row { return types.Row{"", name, true} }))
	}
	return r.describe(c.Name)
}

func (r *request) describe(name []string) (*types.Type, []types.Row) {
	schema, partitionBy := r.columnsOf(name)
	rows := plan.Map(schema.Fields, func(f types.Field) types.Row { return types.Row{f.Name, f.Type.String(), catalog.Comment(f)} })
	if len(partitionBy) > 0 {
		heading := []types.Row{{"# Partition Information", "", ""}, {"# col_name", "data_type", "comment"}}
		rows = slices.Concat(rows, heading, rows[len(rows)-len(partitionBy):])
	}
	columns := []types.Field{text("col_name"), text("data_type"), optionalText("comment")}
	for i, what := range []string{"name", "data type", "comment"} {
		columns[i].Metadata = types.WithMetadata("", "comment", what+" of the column")
	}
	return types.StructOf(columns...), rows
}

// columnsOf returns the schema and the partition columns of a view or table.
func (r *request) columnsOf(name []string) (schema *types.Type, partitionBy []string) {
	if view := r.View(name[0]); view != nil && len(name) == 1 {
		schema = view.Node.Schema()
	} else {
		t := r.existing(name)
		schema, partitionBy = t.Schema, t.PartitionBy
	}
	for _, f := range schema.Fields {
		// Spark abridges a wide struct, and takes only text for a comment.
		if _, isText := catalog.Comment(f).(string); strings.Count(f.Type.String(), ":") > 25 || !isText && catalog.Comment(f) != nil {
			panic(fault.Declined("describing a wide struct or an odd comment"))
		}
	}
	return schema, partitionBy
}

// namesIn returns the tables of a database and the temporary views that match a pattern.
func (r *request) namesIn(database, pattern string) (tables, views []string) {
	r.tables.Check()
	r.tables.Require(database)
	r.mu.Lock()
	views = slices.Sorted(maps.Keys(r.views))
	r.mu.Unlock()
	views = slices.DeleteFunc(views, func(name string) bool { return !r.hasView(name) })
	return matching(plan.Map(r.tables.Tables(database), func(t *catalog.Table) string { return t.Name }), pattern), matching(views, pattern)
}

var plainPattern = regexp.MustCompile(`^[\w*|]{1,1000}$`)

// matching returns the names that match a pattern, in which * is any text and | divides alternatives.
func matching(names []string, pattern string) []string {
	if !plainPattern.MatchString(pattern) || slices.ContainsFunc(names, func(name string) bool { return !plainPattern.MatchString(name) }) {
		panic(fault.Declined("listing by a regular expression, or listing unusual names"))
	}
	matcher := regexp.MustCompile("(?i)^(?:" + strings.ReplaceAll(pattern, "*", ".*") + ")$")
	return slices.DeleteFunc(names, func(name string) bool { return !matcher.MatchString(name) })
}
