package parquet

import (
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// maxChunkBytes is the most that a column chunk may unpack to.
const maxChunkBytes = 256 << 20

// File is a Parquet file whose footer has been read.
type File struct {
	reader   *file.Reader
	root     *node
	rebasing rebasing
}

func malformed() *fault.Decline { return fault.Declined("a file that is not sound Parquet") }

// declineCrash, when deferred, blames a panic on the file: arrow-go has no other way to reject some.
func declineCrash() {
	switch value := recover().(type) {
	case nil:
	case *fault.Decline, fault.Canceled:
		panic(value)
	default:
		panic(malformed())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(malformed())
	}
	return value
}

// Open reads a file's footer.
func Open(content parquet.ReaderAtSeeker, settings *conf.Settings) *File {
	defer declineCrash()
	f := &File{reader: must(file.NewParquetReader(content))}
	f.root = describe(f.reader.MetaData().Schema.Root())
	f.rebasing = rebasing{rebases(settings.Files.DateRebaseInRead), rebases(settings.Files.Int96RebaseInRead)}
	if version := f.entry(versionKey); version != nil {
		f.rebasing = rebasing{*version < "3.0.0" || f.entry(legacyDateKey) != nil, *version < "3.1.0" || f.entry(legacyInt96Key) != nil}
	}
	return f
}

func (f *File) entry(key string) *string {
	return f.reader.MetaData().KeyValueMetadata().FindValue(key)
}

// Schema returns the schema that Spark infers from the file.
func (f *File) Schema() *types.Type {
	t := f.root.t
	if text := f.entry(schemaKey); text != nil {
		t = types.FromJSON([]byte(*text))
	}
	if t == nil || t.Kind != types.StructKind {
		panic(fault.Declined("a Parquet column of a type that Spark may refuse, such as nanoseconds"))
	}
	return t.AsNullable()
}

// Request says what to read from a file.
type Request struct {
	Schema     *types.Type
	Start, End int64            // takes the row groups whose middles lie between these offsets
	Filtered   bool             // Spark may skip row groups by their statistics
	Spend      func(values int) // is told before values are read, and may decline
}

// Read returns rows. A column that the file lacks is NULL.
func (f *File) Read(request Request) []types.Row {
	defer declineCrash()
	var rows []types.Row
	for i := range f.reader.NumRowGroups() {
		group := &rowGroup{File: f, Request: request, chunks: f.reader.RowGroup(i)}
		if middle := group.middle(); middle < request.Start || middle >= request.End || group.chunks.NumRows() == 0 {
			continue
		}
		request.Spend(int(group.chunks.NumRows()))
		next, _ := group.fields(f.root, request.Schema)
		for range group.chunks.NumRows() {
			rows = append(rows, next())
		}
	}
	return rows
}

type rowGroup struct {
	*File
	Request
	chunks *file.RowGroupReader
}

func (g *rowGroup) middle() int64 {
	var start, size int64
	for i := range g.chunks.NumColumns() {
		chunk := must(g.chunks.MetaData().ColumnChunk(i))
		if size += chunk.TotalCompressedSize(); i == 0 {
			start = chunk.DataPageOffset()
			if offset := chunk.DictionaryPageOffset(); offset > 0 {
				start = min(start, offset)
			}
		}
	}
	return start + size/2
}

// assembler returns a function that gives a field's next value, and the columns that it consumes.
func (g *rowGroup) assembler(n *node, t *types.Type) (func() any, []*column) {
	present, columns := g.present(n, t)
	if len(columns) == 0 {
		panic(fault.Declined("a struct of which a Parquet file has no field"))
	}
	return func() any {
		if columns[0].definition() < n.defined {
			skip(columns)
			return nil
		}
		return present()
	}, columns
}

// present is like assembler, for a value that is known not to be NULL.
func (g *rowGroup) present(n *node, t *types.Type) (func() any, []*column) {
	switch {
	case n.leaf != nil:
		c := g.load(n, t)
		return c.take, []*column{c}
	case n.t == nil || n.t.Kind != t.Kind:
		panic(mismatch(t))
	case t.Kind == types.StructKind:
		next, columns := g.fields(n, t)
		return func() any { return next() }, columns
	case t.Kind == types.ArrayKind:
		element, columns := g.assembler(n.children[0], t.Elem)
		return func() any {
			elements := []any{}
			eachEntry(n, columns, func() { elements = append(elements, element()) })
			return elements
		}, columns
	}
	key, keyColumns := g.assembler(n.children[0], t.Key)
	value, valueColumns := g.assembler(n.children[1], t.Elem)
	columns := slices.Concat(keyColumns, valueColumns)
	return func() any {
		var m types.Map
		eachEntry(n, columns, func() { m.Keys, m.Values = append(m.Keys, key()), append(m.Values, value()) })
		return m
	}, columns
}

func (g *rowGroup) fields(n *node, t *types.Type) (func() types.Row, []*column) {
	var columns []*column
	assemblers := make([]func() any, len(t.Fields))
	for i, field := range t.Fields {
		if child := n.child(field.Name); child != nil {
			var more []*column
			assemblers[i], more = g.assembler(child, field.Type)
			columns = append(columns, more...)
		}
	}
	return func() types.Row {
		row := make(types.Row, len(assemblers))
		for i, next := range assemblers {
			if next != nil {
				row[i] = next()
			}
		}
		return row
	}, columns
}

func eachEntry(n *node, columns []*column, read func()) {
	lead := columns[0]
	if lead.definition() == n.defined {
		skip(columns)
		return
	}
	read()
	for lead.next < len(lead.repetitions) && lead.repetitions[lead.next] == n.repeats {
		read()
	}
}

// column holds a leaf's levels, and its values that are not NULL.
type column struct {
	definitions, repetitions []int16
	values                   []any
	next                     int // of the levels
}

func (c *column) definition() int16 { return c.definitions[c.next] }

func (c *column) take() any {
	value := c.values[0]
	c.values = c.values[1:]
	c.next++
	return value
}

func skip(columns []*column) {
	for _, c := range columns {
		c.next++
	}
}

func (g *rowGroup) load(n *node, t *types.Type) *column {
	widen := widening(n, t)
	chunk := must(g.chunks.MetaData().ColumnChunk(n.column))
	if chunk.TotalUncompressedSize() > maxChunkBytes {
		panic(fault.Declined("a Parquet column of more than %d MB", maxChunkBytes>>20))
	}
	if chunk.Compression() == compress.Codecs.Brotli || slices.ContainsFunc(chunk.Encodings(), isNovel) {
		panic(fault.Declined("a Parquet codec or encoding that Spark may lack"))
	}
	g.Spend(int(chunk.NumValues()))
	c := &column{definitions: make([]int16, chunk.NumValues()), repetitions: make([]int16, chunk.NumValues())}
	c.read(must(g.chunks.Column(n.column)))

	// Statistics that leave NaN out make Spark skip rows that its filter would keep.
	bounded := g.Filtered && t.IsFloating() && must(chunk.StatsSet()) && !strings.HasPrefix(g.reader.MetaData().GetCreatedBy(), "parquet-mr") &&
		must(chunk.Statistics()).HasMinMax()
	if bounded && slices.ContainsFunc(c.values, isNaN) {
		panic(fault.Declined("a filter on a Parquet file whose statistics hide NaN"))
	}
	decode := decoder(n)
	for i, stored := range c.values {
		c.values[i] = widen(decode(stored))
		g.rebasing.check(n, t, c.values[i])
	}
	return c
}

func isNovel(encoding parquet.Encoding) bool { return encoding > parquet.Encodings.RLEDict }

func isNaN(value any) bool {
	x, ok := value.(float64)
	return ok && math.IsNaN(x)
}

func (c *column) read(reader file.ColumnChunkReader) {
	defer reader.Close()
	switch r := reader.(type) {
	case *file.BooleanColumnChunkReader:
		readAll(c, r.ReadBatch, func(v bool) any { return v })
	case *file.Int32ColumnChunkReader:
		readAll(c, r.ReadBatch, func(v int32) any { return int64(v) })
	case *file.Int64ColumnChunkReader:
		readAll(c, r.ReadBatch, func(v int64) any { return v })
	case *file.Int96ColumnChunkReader:
		readAll(c, r.ReadBatch, fromInt96)
	case *file.Float32ColumnChunkReader:
		readAll(c, r.ReadBatch, func(v float32) any { return float64(v) })
	case *file.Float64ColumnChunkReader:
		readAll(c, r.ReadBatch, func(v float64) any { return v })
	case *file.ByteArrayColumnChunkReader:
		readAll(c, r.ReadBatch, func(v parquet.ByteArray) any { return string(v) })
	case *file.FixedLenByteArrayColumnChunkReader:
		readAll(c, r.ReadBatch, func(v parquet.FixedLenByteArray) any { return string(v) })
	}
}

func readAll[T any](c *column, readBatch func(int64, []T, []int16, []int16) (int64, int, error), box func(T) any) {
	stored := make([]T, len(c.definitions))
	levels, count, err := readBatch(int64(len(stored)), stored, c.definitions, c.repetitions)
	if err != nil || levels != int64(len(stored)) {
		panic(malformed())
	}
	c.values = make([]any, count)
	for i := range c.values {
		c.values[i] = box(stored[i])
	}
}
