package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/files"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Table is a managed table. Its definition never changes.
type Table struct {
	Database, Name string
	Format         string
	Options        map[string]string
	Schema         *types.Type // with the partition columns last
	PartitionBy    []string
	Path           string

	dropped atomic.Bool
}

// Dropped reports whether the table has been dropped or replaced.
func (t *Table) Dropped() bool { return t.dropped.Load() }

// partitionTypes are those whose folder names surely come back as the same values.
var partitionTypes = []*types.Type{types.String, types.Byte, types.Short, types.Integer, types.Long, types.Date}

// Define checks the definition of a table, and completes it. It changes nothing.
func (c *Catalog) Define(t *Table) {
	c.Require(t.Database)
	checkName(t.Name)
	t.Path, t.Format = filepath.Join(c.Folder(t.Database), t.Name), cmp.Or(t.Format, "parquet")
	for key := range t.Options {
		if slices.Contains([]string{"path", "basepath", "partitionoverwritemode", "pathglobfilter", "recursivefilelookup"}, strings.ToLower(key)) {
			panic(fault.Declined("a table with the option %s", key))
		}
	}
	data := slices.Clone(t.Schema.AsNullable().Fields)
	var partitions []types.Field
	for _, name := range t.PartitionBy {
		i := slices.IndexFunc(data, func(f types.Field) bool { return f.Name == name })
		if i < 0 || !slices.Contains(partitionTypes, data[i].Type) || !validName.MatchString(name) || name[0] == '_' {
			panic(fault.Declined("a table partitioned by %s", types.Quote(name)))
		}
		partitions = append(partitions, data[i])
		data = slices.Delete(data, i, i+1)
	}
	t.Schema = types.StructOf(append(data, partitions...)...)
	for i, field := range t.Schema.Fields {
		if field.Metadata == types.AutoAlias {
			t.Schema.Fields[i].Metadata = ""
		}
	}
	if !onlyComments(t.Schema) || t.Schema.Has(types.NullKind) {
		panic(fault.Declined("a table with column metadata or a void column"))
	}
}

func onlyComments(t *types.Type) bool {
	return t == nil || onlyComments(t.Key) && onlyComments(t.Elem) && !slices.ContainsFunc(t.Fields, func(f types.Field) bool {
		comment, _ := Comment(f).(string)
		return !onlyComments(f.Type) || f.Metadata != "" && f.Metadata != types.WithMetadata("", "comment", comment)
	})
}

// Comment returns a column's comment, or nil.
func Comment(f types.Field) any {
	var entries map[string]any
	_ = json.Unmarshal([]byte(f.Metadata), &entries) // empty metadata has none
	return entries["comment"]
}

// Exists returns Spark's error for a table that is created twice.
func (t *Table) Exists() *fault.Error {
	return tableExists.New("There is already a table %s.%s.", types.Quote(t.Database), types.Quote(t.Name))
}

// Prepare checks a write of rows of the table's schema. An overwrite replaces
// every partition or, if it is dynamic, those that it writes.
func (t *Table) Prepare(settings *conf.Settings, mode files.Mode, dynamic bool) (output *files.Output) {
	options := map[string]string{"partitionOverwriteMode": "static"}
	if maps.Copy(options, t.Options); dynamic {
		options["partitionOverwriteMode"] = "dynamic"
	}
	write := files.Write{Format: t.Format, Path: t.Path, Mode: mode, PartitionBy: t.PartitionBy, Options: options}
	if fault.Try(func() { output = files.Prepare(settings, write, t.Schema) }) != nil {
		panic(fault.Declined("a table that cannot hold its columns"))
	}
	return output
}

// Open lists the table's files.
func (t *Table) Open(settings *conf.Settings) (listed *files.Table) {
	err := fault.Try(func() { listed = files.Open(settings, t.Format, []string{t.Path}, t.Options, t.Schema) })
	if err != nil || !listed.Schema.Equal(t.Schema) {
		panic(fault.Declined("a table whose folder has been changed from outside"))
	}
	return listed
}

// Create adds a table that was defined, in place of any of that name. Write
// must fill its folder or, if it is nil, the table is empty.
func (c *Catalog) Create(t *Table, write func()) {
	old := c.Table(t.Database, t.Name)
	if old != nil {
		c.checkDroppable(old)
	} else if entries, err := os.ReadDir(t.Path); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(fault.Declined("a new table whose folder is in use"))
	}
	if write != nil {
		write()
	} else {
		check(os.MkdirAll(t.Path, 0o755))
	}
	if old != nil {
		c.remove(old)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.databases[t.Database][t.Name] = t
}

// CheckUnread declines a change to a table that a frame reads. Whether such a
// frame sees the change depends on what Spark has listed and refreshed before.
func (c *Catalog) CheckUnread(t *Table) { c.checkUnheld(t, true) }

// checkDroppable lets a DataFrame outlive a table where it is sure to fail for want of its files.
func (c *Catalog) checkDroppable(t *Table) {
	entries, _ := os.ReadDir(t.Path) // a folder that cannot be read counts as empty
	c.checkUnheld(t, len(t.PartitionBy) > 0 || len(entries) == 0)
}

func (c *Catalog) checkUnheld(t *Table, frames bool) {
	if c.anyUser(func(u User) bool { return u.Holds(t, frames) }) {
		panic(fault.Declined("a change to a table that a DataFrame or view still reads"))
	}
}

// Drop removes a table and its folder.
func (c *Catalog) Drop(t *Table) {
	c.checkDroppable(t)
	check(os.RemoveAll(t.Path))
	c.remove(t)
}

func (c *Catalog) remove(t *Table) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t.dropped.Store(true)
	delete(c.databases[t.Database], t.Name)
}

// Truncate empties a table.
func (c *Catalog) Truncate(t *Table) {
	if c.CheckUnread(t); len(t.PartitionBy) > 0 { // Spark would keep the empty partitions
		panic(fault.Declined("truncating a partitioned table"))
	}
	check(os.RemoveAll(t.Path))
	check(os.MkdirAll(t.Path, 0o755))
}

// Partitions returns the folders of a partitioned table, in order.
func (t *Table) Partitions(settings *conf.Settings) []string {
	var folders []string
	for _, f := range t.Open(settings).Listing.Files {
		folders = append(folders, filepath.ToSlash(strings.TrimPrefix(filepath.Dir(f.Path), t.Path+string(filepath.Separator))))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// Overlaps reports whether a write to a path may touch the folder of a table.
func (c *Catalog) Overlaps(output *files.Output) bool {
	return !c.ceded.Load() && slices.ContainsFunc(c.Databases(), func(database string) bool {
		return slices.ContainsFunc(c.Tables(database), func(t *Table) bool { return output.Touches(t.Path) })
	})
}
