package engine

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/catalog"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/parse"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// writeTable is saveAsTable and insertInto.
func (r *request) writeTable(write *pb.WriteOperation, mode files.Mode, input *plan.Node) (unordered bool) {
	name := parse.Identifier(write.GetTable().GetTableName())
	switch method := write.GetTable().GetSaveMethod(); {
	case method == pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_SAVE_AS_TABLE:
		t := &catalog.Table{Format: write.GetSource(), Options: write.GetOptions(), PartitionBy: write.GetPartitioningColumns()}
		t.Database, t.Name = r.qualify(name)
		return r.save(t, mode, input)
	case method == pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO && len(write.GetPartitioningColumns())+len(write.GetOptions()) == 0 &&
		slices.Contains([]string{"", "parquet", "csv", "json"}, write.GetSource()):
		return r.insert(&parse.Command{Name: name, Replace: mode == files.Overwrite}, input)
	}
	panic(fault.Declined("insertInto with options, partitions or a format"))
}

// save makes a table of a query's rows.
func (r *request) save(t *catalog.Table, mode files.Mode, input *plan.Node) (unordered bool) {
	if !r.tables.HasDatabase(t.Database) || r.hasView(t.Name) {
		panic(fault.Declined("saving a table under a view's name, or in no known database"))
	}
	t.Schema = input.Schema()
	r.tables.Define(t)
	output, old := t.Prepare(r.settings, files.Overwrite, false), r.tables.Table(t.Database, t.Name)
	switch {
	case old == nil || mode == files.Overwrite:
		if old != nil && input.Anywhere(func(node *plan.Node) bool { return tableOf(node) == old }) {
			panic(fault.Declined("overwriting a table that the same query reads"))
		}
		answer := r.rowsFor(output, assign(r.settings, t, input, columnNames(input.Schema()), nil))
		r.tables.Create(t, func() { output.Commit(answer.Partitions) })
		return mayBeMisplaced(answer)
	case mode == files.ErrorIfExists:
		panic(t.Exists())
	case mode == files.Ignore:
		return false
	case !strings.EqualFold(t.Format, old.Format) || !slices.Equal(t.PartitionBy, old.PartitionBy) || len(t.Options) > 0 && !maps.Equal(t.Options, old.Options):
		panic(fault.Declined("appending to a table that is defined otherwise"))
	}
	return r.insert(&parse.Command{Name: []string{t.Database, t.Name}, Into: columnNames(input.Schema())}, input)
}

func (r *request) insert(c *parse.Command, input *plan.Node) (unordered bool) {
	t := r.existing(c.Name)
	r.tables.CheckUnread(t)
	if c.PartitionBy != nil && !slices.Equal(c.PartitionBy, t.PartitionBy) || c.Replace && len(c.Fixed) > 0 && len(c.Fixed) < len(t.PartitionBy) {
		panic(fault.Declined("an insert that names only some partition columns"))
	}
	if c.Replace && input.Anywhere(func(node *plan.Node) bool { return tableOf(node) == t }) {
		panic(fault.Declined("overwriting a table that the same query reads"))
	}
	names, mode := c.Into, files.Append
	if names == nil {
		names = slices.DeleteFunc(columnNames(t.Schema), func(name string) bool { _, fixed := c.Fixed[name]; return fixed })
	}
	if c.Replace {
		mode = files.Overwrite
	}
	output := t.Prepare(r.settings, mode, r.settings.Files.DynamicOverwrite || len(c.Fixed) > 0)
	answer := r.rowsFor(output, assign(r.settings, t, input, names, c.Fixed))
	if len(c.Fixed) > 0 && len(answer.Rows()) == 0 {
		panic(fault.Declined("an insert that makes an empty partition"))
	}
	output.Commit(answer.Partitions)
	return mayBeMisplaced(answer)
}

func columnNames(schema *types.Type) []string {
	return plan.Map(schema.Fields, func(f types.Field) string { return f.Name })
}

// assign returns rows of a table's schema, from an input whose columns go by
// some of the table's names, and from fixed values for the rest.
func assign(settings *conf.Settings, t *catalog.Table, input *plan.Node, names []string, fixed map[string]string) *plan.Node {
	if len(names) != len(input.Columns) || len(names)+len(fixed) != len(t.Schema.Fields) {
		panic(fault.Declined("an insert with too few or too many columns"))
	}
	values := plan.Map(t.Schema.Fields, func(f types.Field) *expr.Expr {
		if text, ok := fixed[f.Name]; ok {
			if f.Type != types.String && !canonicalValue.MatchString(text) || text == "" {
				panic(fault.Declined("the partition value %q", text))
			}
			return functions.Cast(settings, expr.Literal(text, types.String), f.Type, functions.ANSICast)
		}
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, f.Name) })
		switch {
		case i >= 0 && input.Columns[i].Type.AsNullable().Equal(f.Type):
			return input.Columns[i]
		case i < 0 || !assignable(input.Columns[i].Type, f.Type):
			panic(fault.Declined("an insert whose columns do not suit the table"))
		}
		return functions.Cast(settings, input.Columns[i], f.Type, functions.ANSICast)
	})
	columns := make([]*expr.Expr, len(values))
	for i, value := range values {
		columns[i] = plan.ColumnFor(value, t.Schema.Fields[i].Name)
	}
	return plan.New(plan.Project{}, values, columns, input)
}

// canonicalValue matches a number or a date that is spelled as its folder is.
var canonicalValue = regexp.MustCompile(`^(0|[1-9]\d*|\d{4}-\d\d-\d\d)$`)

// assignable is the part of the ANSI rules for storing a value that needs no look inside a nested one.
func assignable(from, to *types.Type) bool {
	return from == types.Null || from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime() ||
		to == types.String && (from.IsNumeric() || from.IsDatetime() || from == types.Boolean)
}
