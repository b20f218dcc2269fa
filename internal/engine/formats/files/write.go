package files

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	pathExists       = fault.AnalysisCondition("PATH_ALREADY_EXISTS", "42K04")
	allPartitions    = fault.AnalysisCondition("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "KD005")
	badPartitionType = fault.AnalysisCondition("INVALID_PARTITION_COLUMN_DATA_TYPE", "0A000")
)

// Mode says what a write does about a path that exists.
type Mode uint8

// The save modes.
const (
	ErrorIfExists Mode = iota
	Append
	Overwrite
	Ignore
)

// Write describes a save. If Path is empty, the options must give one.
type Write struct {
	Format, Path string
	Mode         Mode
	PartitionBy  []string
	Options      map[string]string
}

// writer encodes files of one schema.
type writer struct {
	extension string
	encode    func(rows []types.Row) []byte
}

// Output is a write that Spark would start. Nothing has been touched yet.
type Output struct {
	writer
	settings   *conf.Settings
	path       string
	replaces   bool // all that is at the path
	dynamic    bool // it replaces the partitions that it writes
	maxRecords int  // in a file

	schema           *types.Type
	data, partitions []int    // places in the schema
	names            []string // of the partition columns, as the user spelled them
}

// Prepare checks a write of rows of a schema. It returns nil if the mode says to do nothing.
func Prepare(settings *conf.Settings, w Write, schema *types.Type) *Output {
	format, options := lookup(w.Format, w.Options)
	o := &Output{settings: settings, schema: schema, names: w.PartitionBy}
	o.readOptions(w, options)
	data := o.splitColumns()
	if hasEmptyStruct(schema) || schema.Has(types.CalendarKind) || !hasRepeats(schema) && fault.Try(func() { checkDistinctDeeply(data) }) != nil {
		panic(fault.Declined("writing an empty struct, a calendar interval or a struct with a repeated field"))
	}
	if hasRepeats(schema) && strings.EqualFold(w.Format, "csv") {
		panic(fault.Declined("writing CSV with a repeated column"))
	}
	checkDistinct(schema.Fields)

	present := exists(o.path)
	switch {
	case present && w.Mode == ErrorIfExists:
		panic(pathExists.New(`The path file:%s already exists. Set the mode to "overwrite" to replace it.`, o.path))
	case present && w.Mode == Ignore:
		return nil
	case present && !must(os.Lstat(o.path)).IsDir():
		panic(fault.Declined("writing over a file or a link"))
	}
	o.replaces = present && w.Mode == Overwrite && !o.dynamic
	if raised := fault.Try(func() { format.check(data) }); raised != nil && o.replaces {
		panic(fault.Declined("an overwrite that Spark fails after it has deleted the old files"))
	} else if raised != nil {
		panic(raised)
	}
	o.writer = format.newWriter(settings, options, data)
	options.Close()
	return o
}

func (o *Output) readOptions(w Write, options *option.Set) {
	if path, ok := options.Lookup("path"); ok && w.Path != "" {
		panic(options.Decline("path"))
	} else if ok {
		w.Path = path
	}
	o.path = localPath(o.settings, w.Path)
	usual := "STATIC"
	if o.settings.Files.DynamicOverwrite {
		usual = "DYNAMIC"
	}
	o.dynamic = options.Choice("partitionOverwriteMode", usual, "STATIC", "DYNAMIC") == "DYNAMIC" && w.Mode == Overwrite && len(w.PartitionBy) > 0
	var err error
	if o.maxRecords, err = strconv.Atoi(options.String("maxRecordsPerFile", "0")); err != nil {
		panic(options.Decline("maxRecordsPerFile"))
	}
	if o.maxRecords <= 0 {
		o.maxRecords = maxValues
	}
}

func hasEmptyStruct(t *types.Type) bool {
	return t != nil && (t.Kind == types.StructKind && len(t.Fields) == 0 || hasEmptyStruct(t.Key) || hasEmptyStruct(t.Elem) ||
		slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasEmptyStruct(f.Type) }))
}

func hasRepeats(t *types.Type) bool { return fault.Try(func() { checkDistinct(t.Fields) }) != nil }

// splitColumns tells partition columns from data columns, and returns the schema of those.
func (o *Output) splitColumns() *types.Type {
	for _, name := range o.names {
		i := indexOf(o.schema.Fields, name)
		switch {
		case i < 0 || slices.Contains(o.partitions, i) || hasRepeats(o.schema):
			panic(fault.Declined("partitioning by a column that is missing or repeated"))
		case !o.schema.Fields[i].Type.IsAtomic():
			panic(badPartitionType.New("The column %s is %s, which cannot name a folder.", types.Quote(name), o.schema.Fields[i].Type))
		case o.schema.Fields[i].Type == types.Binary:
			panic(fault.Declined("partitioning by a binary column"))
		}
		o.partitions = append(o.partitions, i)
	}
	var fields []types.Field
	for i, field := range o.schema.Fields {
		if !slices.Contains(o.partitions, i) {
			o.data, fields = append(o.data, i), append(fields, field)
		}
	}
	if fields == nil && o.partitions != nil {
		panic(allPartitions.New("Partitioning by every column would leave nothing for the files."))
	}
	return types.StructOf(fields...)
}

// Changes reports whether the write may add or remove files at a table's paths.
func (o *Output) Changes(t *Table) bool {
	return o.Destroys(t) || slices.ContainsFunc(t.Listing.Roots, o.Touches)
}

// Touches reports whether the write may add or remove files at a path.
func (o *Output) Touches(path string) bool {
	target := resolved(o.path)
	return within(resolved(path), target) || within(target, resolved(path)) || within(o.path, path)
}

// Destroys reports whether Spark deletes some of a table's files before it runs the query.
func (o *Output) Destroys(t *Table) bool {
	target := resolved(o.path)
	return o.replaces && slices.ContainsFunc(t.files, func(f *file) bool { return within(f.path, o.path) || within(resolved(f.path), target) })
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Commit writes each task's rows. If it declines, nothing has changed.
func (o *Output) Commit(tasks [][]types.Row) {
	if len(tasks) == 0 {
		tasks = make([][]types.Row, 1)
	}
	groups := make([]map[string][]types.Row, len(tasks))
	for i, rows := range tasks {
		groups[i] = o.group(rows, i == 0)
	}
	job, counter := uuid.NewString(), "-c"
	if o.partitions != nil {
		counter = ".c"
	}
	contents := map[string][]byte{}
	for task, group := range groups {
		for folder, rows := range group {
			for i := 0; i == 0 || len(rows) > 0; i++ {
				count := min(len(rows), o.maxRecords)
				contents[filepath.Join(folder, fmt.Sprintf("part-%05d-%s%s%03d%s", task, job, counter, i, o.extension))] = o.encode(rows[:count])
				if rows = rows[count:]; len(contents) > maxFiles {
					panic(fault.Declined("writing more than %d files", maxFiles))
				}
			}
		}
	}
	o.install(job, contents)
}

// group returns a task's data by folder. The first task of a write without
// partitions leaves a file even if it has no rows, so that the schema is kept.
func (o *Output) group(rows []types.Row, first bool) map[string][]types.Row {
	if o.partitions == nil && (first || len(rows) > 0) {
		return map[string][]types.Row{"": rows}
	}
	groups := map[string][]types.Row{}
	for _, row := range rows {
		data := make(types.Row, len(o.data))
		for i, place := range o.data {
			data[i] = row[place]
		}
		folder := o.folder(row)
		groups[folder] = append(groups[folder], data)
	}
	return groups
}

func (o *Output) folder(row types.Row) string {
	parts := make([]string, len(o.partitions))
	for i, place := range o.partitions {
		text := nullPartition
		if value := row[place]; value != nil && value != "" {
			text = escapeName(functions.Format(o.settings, value, o.schema.Fields[place].Type))
		}
		parts[i] = escapeName(o.names[i]) + "=" + text
	}
	return filepath.Join(parts...)
}

// Path returns the absolute path of the folder that is written.
func (o *Output) Path() string { return o.path }
