package files

import (
	"bytes"
	"compress/gzip"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var textFormat = format{
	supports: func(t *types.Type) bool { return t == types.String },
	newReader: func(_ *conf.Settings, options *option.Set) reader {
		return textReader{lineSeparator(options, ""), options.Bool("wholetext", false)}
	},
	newWriter: func(_ *conf.Settings, options *option.Set, schema *types.Type) writer {
		checkOneColumn(schema)
		separator := lineSeparator(options, "\n")
		return lineWriter(options, ".txt", nil, func(out []byte, row types.Row) []byte {
			line, _ := row[0].(string)
			return append(append(out, line...), separator...)
		})
	},
}

func checkOneColumn(schema *types.Type) {
	if len(schema.Fields) != 1 {
		panic(fault.Declined("the text format with other than one column"))
	}
}

type textReader struct {
	separator string
	whole     bool
}

func (textReader) infer([]*file) *types.Type {
	return types.StructOf(types.Field{Name: "value", Type: types.String})
}

func (r textReader) splits(f *file) bool { return !r.whole && !f.compressed() }

func (textReader) check(schema, _ *types.Type) { checkOneColumn(schema) }

func (r textReader) read(s *scan, part split) (rows []types.Row) {
	if r.whole {
		return []types.Row{types.Row{part.text()}[:len(s.wanted.Fields)]}
	}
	for line := range part.lines(r.separator) {
		s.spend(1)
		rows = append(rows, types.Row{line}[:len(s.wanted.Fields)])
	}
	return rows
}

// lineWriter returns a writer of files that are a header and then text for each row.
func lineWriter(options *option.Set, extension string, header []byte, appendRow func([]byte, types.Row) []byte) writer {
	encode := func(rows []types.Row) []byte {
		content := bytes.Clone(header)
		for _, row := range rows {
			content = appendRow(content, row)
		}
		return content
	}
	if options.Choice("compression", "NONE", "UNCOMPRESSED", "GZIP") != "GZIP" {
		return writer{extension: extension, encode: encode}
	}
	return writer{extension: extension + ".gz", encode: func(rows []types.Row) []byte {
		var content bytes.Buffer
		packer := gzip.NewWriter(&content)
		must(packer.Write(encode(rows)))
		check(packer.Close())
		return content.Bytes()
	}}
}

// namesUTF8 declines any other encoding, and reports whether the options name one.
func namesUTF8(options *option.Set) (named bool) {
	for _, name := range []string{"encoding", "charset"} {
		named = options.Choice(name, "", "UTF-8") != "" || named
	}
	return named
}

var onlyCorruptColumn = fault.AnalysisCondition("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", "0A000")

// checkWanted raises Spark's error for a scan that wants nothing but corrupt records.
func checkWanted(malformed option.Malformed, schema, wanted *types.Type) {
	malformed.Split(schema)
	if len(wanted.Fields) == 1 && wanted.Fields[0].Name == malformed.Column {
		panic(onlyCorruptColumn.New("A query of files cannot use only the column %s. Cache the DataFrame first.", types.Quote(malformed.Column)))
	}
}
