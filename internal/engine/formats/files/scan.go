package files

import (
	"cmp"
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Spark's defaults for dealing files out to tasks.
const (
	openCost          = 4 << 20
	maxPartitionBytes = 128 << 20
)

var (
	missingFile    = fault.Condition{Class: fault.General, Name: "FAILED_READ_FILE.FILE_NOT_EXIST", SQLState: "KD001"}
	unreadableFile = fault.Condition{Class: fault.General, Name: "FAILED_READ_FILE.NO_HINT", SQLState: "KD001"}
)

// FileName stands for a column that holds the URI of each row's file.
const FileName = -1

// Request says what a query takes from a table.
type Request struct {
	Columns []int // places in the table's schema, or FileName
	// Keep prunes partitions. It is shown a row of Columns in which only the partition columns are set.
	Keep func(types.Row) bool
	// Filtered names the data columns of the filters that follow, which Spark
	// also tries while it reads. NotNull names those in which they refuse NULL.
	Filtered, NotNull []string
}

// split is a range of a file's bytes.
type split struct {
	*file
	start, end int64
}

// scan is one reading of a table.
type scan struct {
	Request
	*Table
	reader reader
	wanted *types.Type // the data columns to read, in the files' order
	// sources says for each of Columns where it is in a row of wanted and then partition columns.
	sources []int
	spent   int
}

// Scan returns a function for each of Spark's partitions that reads its rows,
// and whether those rows and their order are known to be Spark's.
func (t *Table) Scan(request Request) (partitions []func() []types.Row, ordered bool) {
	s := t.newScan(request)
	files := slices.DeleteFunc(slices.Clone(t.files), func(f *file) bool {
		return f.size == 0 || request.Keep != nil && !request.Keep(s.arranger(f)(make(types.Row, len(s.wanted.Fields))))
	})
	// With all its files gone, a query fails however few rows it wants.
	if len(files) > 0 && !slices.ContainsFunc(files, func(f *file) bool { return exists(f.path) }) {
		panic(files[0].gone())
	}
	tasks, ordered := pack(files, s.reader.splits, t.settings.Parallelism)
	for _, task := range tasks {
		partitions = append(partitions, func() (rows []types.Row) {
			for _, part := range task {
				rows = append(rows, s.read(part)...)
			}
			return rows
		})
	}
	return partitions, ordered
}

func (t *Table) newScan(request Request) *scan {
	s := &scan{Request: request, Table: t, reader: t.newReader()}
	data := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(request.Columns), func(column int) bool {
		return column == FileName || t.IsPartition(column)
	}))))
	fields := make([]types.Field, len(data))
	for i, column := range data {
		fields[i] = t.Schema.Fields[column]
	}
	s.wanted = types.StructOf(fields...)
	s.reader.check(t.data, s.wanted)
	for _, column := range request.Columns {
		source, isData := slices.BinarySearch(data, column)
		if column == FileName {
			source = FileName
		} else if !isData {
			source = len(data) + indexOf(t.partitions, t.Schema.Fields[column].Name)
		}
		s.sources = append(s.sources, source)
	}
	return s
}

// arranger returns what makes rows of the requested columns from a file's data.
func (s *scan) arranger(f *file) func(data types.Row) types.Row {
	uri := f.uri()
	return func(data types.Row) types.Row {
		row := make(types.Row, len(s.sources))
		for i, source := range s.sources {
			switch {
			case source == FileName:
				row[i] = uri
			case source < len(data):
				row[i] = data[source]
			default:
				row[i] = f.partition[source-len(data)]
			}
		}
		return row
	}
}

func (s *scan) read(part split) (rows []types.Row) {
	if !exists(part.path) {
		panic(part.gone())
	}
	if raised := fault.Try(func() { rows = s.reader.read(s, part) }); raised != nil && len(s.Filtered) > 0 {
		panic(fault.Declined("a malformed record that a filter may spare"))
	} else if raised != nil {
		panic(unreadableFile.New("The file %s cannot be read. %s", part.path, raised.Message))
	}
	arrange := s.arranger(part.file)
	for i, row := range rows {
		rows[i] = arrange(row)
	}
	return rows
}

func (f *file) gone() *fault.Error {
	return missingFile.New("The file %s has gone since the DataFrame was made. Make the DataFrame again.", f.path)
}

func (s *scan) spend(values int) {
	if s.spent += values; s.spent > maxValues || values < 0 {
		panic(fault.Declined("reading more than %d values from files", maxValues))
	}
}

// pack deals files out to tasks as Spark does, the largest first. Their order
// is not known where sizes tie, because it then follows hashes of paths.
func pack(files []*file, splits func(*file) bool, parallelism int) (tasks [][]split, ordered bool) {
	var total int64
	for _, f := range files {
		total += f.size + openCost
	}
	limit := min(maxPartitionBytes, max(openCost, total/int64(parallelism)))
	var parts []split
	for _, f := range files {
		step := f.size
		if splits(f) {
			step = limit
		}
		for start := int64(0); start < f.size; start += step {
			parts = append(parts, split{f, start, min(start+step, f.size)})
		}
	}
	slices.SortStableFunc(parts, func(a, b split) int { return cmp.Compare(b.end-b.start, a.end-a.start) })

	ordered = true
	var filled int64
	for i, part := range parts {
		length := part.end - part.start
		if i == 0 || filled+length > limit {
			tasks, filled = append(tasks, nil), 0
		}
		tasks[len(tasks)-1], filled = append(tasks[len(tasks)-1], part), filled+length+openCost
		tied := i > 0 && part.file != parts[i-1].file && length == parts[i-1].end-parts[i-1].start
		ordered = ordered && !tied
	}
	return tasks, ordered
}
