package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	noSchema        = fault.AnalysisCondition("UNABLE_TO_INFER_SCHEMA", "42KD9")
	repeatedColumn  = fault.AnalysisCondition("COLUMN_ALREADY_EXISTS", "42711")
	unsupportedType = fault.AnalysisCondition("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "0A000")
)

// format is a kind of file. Each function reads the options that it obeys.
type format struct {
	supports  func(column *types.Type) bool
	newReader func(settings *conf.Settings, options *option.Set) reader
	newWriter func(settings *conf.Settings, options *option.Set, schema *types.Type) writer
}

// reader reads the files of one format.
type reader interface {
	// infer returns the files' schema, or nil.
	infer(files []*file) *types.Type
	splits(f *file) bool
	// check raises what Spark does before it reads some of a schema's columns.
	check(schema, wanted *types.Type)
	// read returns the scan's wanted data columns.
	read(s *scan, part split) []types.Row
}

var formats = map[string]format{"parquet": parquetFormat, "csv": csvFormat, "json": jsonFormat, "text": textFormat}

func lookup(name string, given map[string]string) (format, *option.Set) {
	name = strings.ToLower(cmp.Or(name, "parquet"))
	f, ok := formats[name]
	if !ok {
		panic(fault.Declined("the format %s", name))
	}
	options := option.New(name, given)
	// Jobs often pass these whatever the format, and one that does not know them ignores them.
	options.Ignore("header", "inferSchema", "sep", "delimiter", "multiLine", "mergeSchema", "overwriteSchema")
	return f, options
}

// Table is a set of files, listed once, and their schema.
type Table struct {
	// Schema has the data columns and then the partition columns.
	Schema  *types.Type
	Listing *Listing

	settings   *conf.Settings
	newReader  func() reader // a reader is for one goroutine
	files      []*file
	data       *types.Type   // what the files hold
	partitions []types.Field // what their folders say
}

// Open lists the files at some paths. The schema, if nil, is inferred.
func Open(settings *conf.Settings, formatName string, paths []string, given map[string]string, schema *types.Type) *Table {
	format, options := lookup(formatName, given)
	t := &Table{settings: settings, newReader: func() reader {
		_, options := lookup(formatName, given)
		return format.newReader(settings, options)
	}}
	reader := format.newReader(settings, options)
	t.list(formatName, paths, options, schema)

	if schema != nil {
		t.data = types.StructOf(slices.DeleteFunc(slices.Clone(schema.Fields), func(f types.Field) bool { return indexOf(t.partitions, f.Name) >= 0 })...)
	} else if t.data = reader.infer(t.files); t.data == nil {
		panic(noSchema.New("There is no file at %q from which to infer a schema. Give one with schema().", paths))
	}
	t.data = t.data.AsNullable()
	checkDistinctDeeply(t.data)
	checkDistinct(t.partitions)
	format.check(t.data)
	t.Listing.Data, t.Listing.Given = t.data, schema

	columns := slices.Clone(t.data.Fields)
	for _, column := range t.partitions {
		if i := indexOf(columns, column.Name); i >= 0 {
			columns[i] = column // the folder's value hides the file's
		} else {
			columns = append(columns, column)
		}
	}
	t.Schema = types.StructOf(columns...)
	if t.partitions != nil {
		t.files = slices.DeleteFunc(t.files, func(f *file) bool { return f.partition == nil })
	}
	return t
}

func (t *Table) list(format string, paths []string, options *option.Set, schema *types.Type) {
	if path, ok := options.Lookup("path"); ok && len(paths) > 0 {
		panic(options.Decline("path"))
	} else if ok {
		paths = []string{path}
	}
	base, hasBase := options.Lookup("basePath")
	filter, recursive := expandGlob(options.String("pathGlobFilter", "*")), options.Bool("recursiveFileLookup", false)
	options.Close()

	absolute := make([]string, len(paths))
	for i, path := range paths {
		absolute[i] = localPath(t.settings, path)
	}
	var found []*file
	t.Listing, found = newListing(format, absolute)
	named, bases := map[string]bool{}, map[string]bool{}
	for _, root := range t.Listing.Roots {
		if named[root] = true; must(os.Stat(root)).IsDir() {
			bases[root] = true
		} else if !hidden(filepath.Base(root)) {
			bases[filepath.Dir(root)] = true
		}
	}
	if hasBase {
		base = localPath(t.settings, base)
		if bases = map[string]bool{base: true}; !must(os.Stat(base)).IsDir() || slices.ContainsFunc(t.Listing.Roots, func(root string) bool { return !within(root, base) }) {
			panic(options.Decline("basePath"))
		}
	}
	if !recursive {
		t.partitions = discover(t.settings, found, bases, schema)
	}
	t.files = slices.DeleteFunc(found, func(f *file) bool {
		buried := !recursive && t.partitions == nil && !named[f.path] && !named[filepath.Dir(f.path)]
		return buried || !matchesGlob(filter, filepath.Base(f.path))
	})
}

// Size returns the bytes in the table's files, by which Spark chooses what to broadcast.
func (t *Table) Size() (bytes int64) {
	for _, f := range t.files {
		bytes += f.size
	}
	return bytes
}

// Partitioned reports whether the folders give any column.
func (t *Table) Partitioned() bool { return t.partitions != nil }

// IsPartition reports whether the folders give the schema's i-th column.
func (t *Table) IsPartition(i int) bool { return indexOf(t.partitions, t.Schema.Fields[i].Name) >= 0 }

func (f format) check(schema *types.Type) {
	for _, field := range schema.Fields {
		if !f.supports(field.Type) {
			panic(unsupportedType.New("This format cannot hold the column %s, which is %s.", types.Quote(field.Name), field.Type))
		}
	}
}

func checkDistinct(fields []types.Field) {
	seen := map[string]bool{}
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		if seen[name] {
			panic(repeatedColumn.New("More than one column is named %s.", types.Quote(field.Name)))
		}
		seen[name] = true
	}
}

func checkDistinctDeeply(t *types.Type) {
	if t == nil {
		return
	}
	checkDistinct(t.Fields)
	checkDistinctDeeply(t.Key)
	checkDistinctDeeply(t.Elem)
	for _, field := range t.Fields {
		checkDistinctDeeply(field.Type)
	}
}

// Columnar reports whether Spark may read the files in batches of columns.
func (t *Table) Columnar() bool {
	_, ok := t.newReader().(parquetReader)
	return ok
}
