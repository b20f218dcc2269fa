package parquet

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var codecs = map[string]struct {
	codec     compress.Compression
	extension string
}{
	"NONE": {compress.Codecs.Uncompressed, ""}, "UNCOMPRESSED": {compress.Codecs.Uncompressed, ""},
	"SNAPPY": {compress.Codecs.Snappy, ".snappy"}, "GZIP": {compress.Codecs.Gzip, ".gz"},
	"ZSTD": {compress.Codecs.Zstd, ".zstd"}, "LZ4_RAW": {compress.Codecs.Lz4Raw, ".lz4raw"},
}

// Writer encodes files of one schema.
type Writer struct {
	Extension string // such as ".snappy.parquet"

	settings *conf.Settings
	codec    compress.Compression
	schema   *types.Type
	layouts  *schema.GroupNode
	root     *node
}

// NewWriter returns a writer of rows of a schema.
func NewWriter(t *types.Type, settings *conf.Settings, options *option.Set) *Writer {
	chosen, ok := codecs[options.Choice("compression", cmp.Or(settings.Files.Compression, "SNAPPY"),
		"NONE", "UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW")]
	if !ok {
		panic(options.Decline("compression"))
	}
	w := &Writer{Extension: chosen.extension + ".parquet", settings: settings, codec: chosen.codec, schema: t}
	w.layouts = w.layout("spark_schema", t, false).(*schema.GroupNode)
	w.root = describe(w.layouts)
	return w
}

// Encode returns the bytes of a file with these rows.
func (w *Writer) Encode(rows []types.Row) []byte {
	leaves := w.root.leaves(nil)
	s := shredder{columns: make([]column, len(leaves)),
		rebasing: rebasing{rebases(w.settings.Files.DateRebaseInWrite), rebases(w.settings.Files.Int96RebaseInWrite)}}
	for _, row := range rows {
		s.add(w.root, w.schema, row, 0)
	}
	properties := []parquet.WriterProperty{
		parquet.WithCompression(w.codec), parquet.WithVersion(parquet.V1_0),
		parquet.WithDictionaryDefault(false), parquet.WithDataPageSize(64 << 10),
	}
	for i, leaf := range leaves {
		// Bounds leave NaN out, and Spark, to which NaN is greatest, would trust them.
		if slices.ContainsFunc(s.columns[i].values, isNaN) {
			properties = append(properties, parquet.WithStatsPath(schema.ColumnPathFromNode(leaf.leaf), false))
		}
	}
	var content bytes.Buffer
	out := file.NewParquetWriter(&content, w.layouts,
		file.WithWriterProps(parquet.NewWriterProperties(properties...)), file.WithWriteMetadata(w.footer()))
	if len(rows) > 0 {
		group, err := out.AppendRowGroupChecked()
		assert(err)
		for i, leaf := range leaves {
			chunk, err := group.NextColumn()
			assert(err)
			s.columns[i].write(chunk, leaf)
		}
	}
	assert(out.Close())
	return content.Bytes()
}

// assert reports a bug of ours: writing to memory cannot otherwise fail.
func assert(err error) {
	if err != nil {
		panic(err)
	}
}

func (w *Writer) footer() metadata.KeyValueMetadata {
	entries := metadata.NewKeyValueMetadata()
	assert(entries.Append(versionKey, conf.Line+".0"))
	assert(entries.Append(schemaKey, string(w.schema.JSON())))
	dates, int96 := w.settings.Files.DateRebaseInWrite == "LEGACY", w.settings.Files.Int96RebaseInWrite == "LEGACY"
	if dates {
		assert(entries.Append(legacyDateKey, ""))
	}
	if int96 {
		assert(entries.Append(legacyInt96Key, ""))
	}
	if dates || int96 {
		assert(entries.Append(zoneKey, temporal.ZoneID(w.settings.Zone)))
	}
	return entries
}

func (n *node) leaves(found []*node) []*node {
	if n.leaf != nil {
		return append(found, n)
	}
	for _, child := range n.children {
		found = child.leaves(found)
	}
	return found
}

// shredder takes rows apart into columns with levels.
type shredder struct {
	columns  []column
	rebasing rebasing
}

func (s *shredder) add(n *node, t *types.Type, value any, repetition int16) {
	switch {
	case value == nil && !n.optional:
		panic(fault.Declined("a NULL where the schema allows none"))
	case value == nil:
		s.mark(n, n.defined-1, repetition)
	case n.leaf != nil:
		s.rebasing.check(n, t, value)
		s.mark(n, n.defined, repetition)
		s.columns[n.column].values = append(s.columns[n.column].values, value)
	case t.Kind == types.StructKind:
		for i, field := range value.([]any) {
			s.add(n.children[i], t.Fields[i].Type, field, repetition)
		}
	case t.Kind == types.ArrayKind:
		s.addEach(n, n.children[0], t.Elem, value.([]any), repetition)
	default:
		s.addEach(n, n.children[0], t.Key, value.(types.Map).Keys, repetition)
		s.addEach(n, n.children[1], t.Elem, value.(types.Map).Values, repetition)
	}
}

func (s *shredder) addEach(collection, part *node, t *types.Type, values []any, repetition int16) {
	if len(values) == 0 {
		s.mark(part, collection.defined, repetition)
	}
	for _, value := range values {
		s.add(part, t, value, repetition)
		repetition = collection.repeats
	}
}

// mark adds levels to every column under a field.
func (s *shredder) mark(n *node, definition, repetition int16) {
	if n.leaf != nil {
		c := &s.columns[n.column]
		c.definitions, c.repetitions = append(c.definitions, definition), append(c.repetitions, repetition)
	}
	for _, child := range n.children {
		s.mark(child, definition, repetition)
	}
}

func (c *column) write(writer file.ColumnChunkWriter, n *node) {
	millis := inMillis(n.leaf)
	integer := func(v any) int64 {
		if d, ok := v.(types.Decimal); ok {
			return d.CoefficientInt64()
		} else if millis {
			return temporal.FloorDiv(v.(int64), 1000)
		}
		return v.(int64)
	}
	switch w := writer.(type) {
	case *file.BooleanColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) bool { return v.(bool) })
	case *file.Int32ColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) int32 { return int32(integer(v)) })
	case *file.Int64ColumnChunkWriter:
		writeAll(c, w.WriteBatch, integer)
	case *file.Int96ColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) parquet.Int96 { return toInt96(v.(int64)) })
	case *file.Float32ColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) float32 { return float32(v.(float64)) })
	case *file.Float64ColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) float64 { return v.(float64) })
	case *file.ByteArrayColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) parquet.ByteArray { return []byte(v.(string)) })
	case *file.FixedLenByteArrayColumnChunkWriter:
		writeAll(c, w.WriteBatch, func(v any) parquet.FixedLenByteArray {
			return toFixed(v.(types.Decimal).Coefficient(), n.leaf.TypeLength())
		})
	}
}

func writeAll[T any](c *column, writeBatch func([]T, []int16, []int16) (int64, error), unbox func(any) T) {
	stored := make([]T, len(c.values))
	for i, value := range c.values {
		stored[i] = unbox(value)
	}
	_, err := writeBatch(stored, c.definitions, c.repetitions)
	assert(err)
}
