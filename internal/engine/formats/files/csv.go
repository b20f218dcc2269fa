package files

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/csv"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var csvFormat = format{
	supports: (*types.Type).IsAtomic,
	newReader: func(settings *conf.Settings, options *option.Set) reader {
		r := csvReader{Codec: csv.New(functions.TextCasts(), settings, options, false), parallelism: settings.Parallelism}
		encoding, _ := options.Lookup("encoding", "charset")
		if r.latin1 = strings.EqualFold(encoding, "ISO-8859-1"); !r.latin1 {
			namesUTF8(options)
		}
		options.Choice("samplingRatio", "1.0", "1")
		return r
	},
	newWriter: func(settings *conf.Settings, options *option.Set, schema *types.Type) writer {
		codec := csv.New(functions.TextCasts(), settings, options, true)
		namesUTF8(options)
		options.Choice("lineSep", "\n")
		var header []byte
		if codec.Header {
			header = append(codec.AppendHeader(nil, schema), '\n')
		}
		return lineWriter(options, ".csv", header, func(out []byte, row types.Row) []byte {
			if longer := codec.Append(out, row, schema); len(longer) > len(out) {
				return append(longer, '\n')
			}
			return out // a lone NULL is lost
		})
	},
}

type csvReader struct {
	*csv.Codec
	latin1      bool
	parallelism int
}

func (r csvReader) decode(text string) string {
	if r.latin1 {
		return must(charmap.ISO8859_1.NewDecoder().String(text))
	}
	return text
}

// records returns a split's records, with its header.
func (r csvReader) records(part split) (records []csv.Record) {
	if r.MultiLine {
		return r.Records(r.decode(part.text()))
	}
	for line := range part.lines("") {
		if !r.Skips(line) {
			records = append(records, r.Line(r.decode(line)))
		}
	}
	return records
}

func (r csvReader) splits(f *file) bool { return !r.MultiLine && !f.compressed() }

func (r csvReader) check(schema, wanted *types.Type) { checkWanted(r.Malformed, schema, wanted) }

func (r csvReader) read(s *scan, part split) (rows []types.Row) {
	decoder, records := r.Decoder(s.data, s.wanted), r.records(part)
	if r.Header && part.start == 0 && len(records) > 0 {
		columns, _ := r.Split(s.data)
		if !r.EnforceSchema && !slices.EqualFunc(records[0].Fields, columns.Fields, func(name string, f types.Field) bool { return strings.EqualFold(name, f.Name) }) {
			panic(fault.Declined("a CSV header that does not match the schema"))
		}
		records = records[1:]
	}
	s.spend(len(records) * (1 + len(s.wanted.Fields)))
	for _, record := range records {
		rows = decoder.Append(rows, record)
	}
	return rows
}

func (r csvReader) infer(files []*file) *types.Type {
	if len(files) == 0 {
		return nil
	}
	checkTotalSize(files)
	tasks, ordered := pack(files, r.splits, r.parallelism)
	ordered = ordered && !r.MultiLine // which lists files in another way
	var parts [][]csv.Record
	for _, part := range slices.Concat(tasks...) {
		records := r.records(part)
		if len(records) == 0 {
			continue
		}
		if !ordered && part.start == 0 && len(parts) > 0 && !slices.Equal(r.Names(records[0]), r.Names(parts[0][0])) {
			panic(fault.Declined("CSV files with different headers, of which any may come first"))
		}
		parts = append(parts, records)
	}
	if len(parts) == 0 {
		return types.StructOf()
	}
	first := parts[0][0]
	if r.blankStart(files) {
		panic(fault.Declined("CSV that starts with a line of tabs"))
	}
	columns := slices.Repeat([]*types.Type{types.Null}, len(first.Fields))
	if r.InferSchema {
		columns = r.inferTypes(first, parts, columns)
	}
	return csv.Schema(r.Names(first), columns)
}

// inferTypes declines if the types depend on how the parts are shared among tasks.
func (r csvReader) inferTypes(first csv.Record, parts [][]csv.Record, blank []*types.Type) []*types.Type {
	observe := func(columns []*types.Type, records []csv.Record) {
		for i, record := range records {
			if isHeader := r.MultiLine && i == 0 || !r.MultiLine && record.Text == first.Text; !r.Header || !isHeader {
				r.Observe(columns, record)
			}
		}
	}
	forwards, backwards, apart := slices.Clone(blank), slices.Clone(blank), slices.Clone(blank)
	for i, part := range parts {
		if observe(forwards, part); len(parts) == 1 {
			return forwards
		}
		observe(backwards, parts[len(parts)-1-i])
		alone := slices.Clone(blank)
		observe(alone, part)
		for j, t := range alone {
			apart[j] = r.Wider(apart[j], t)
		}
	}
	if !slices.EqualFunc(forwards, backwards, (*types.Type).Equal) || !slices.EqualFunc(forwards, apart, (*types.Type).Equal) {
		panic(fault.Declined("CSV files whose inferred types depend on their order"))
	}
	return forwards
}

// blankStart reports whether a file starts with a line that reading skips but
// the search for a header does not, because that trims only spaces.
func (r csvReader) blankStart(files []*file) bool {
	return slices.ContainsFunc(files, func(f *file) bool {
		for line := range f.whole().lines("") {
			if !r.Skips(line) {
				break
			}
			if strings.Trim(line, " ") != "" && strings.TrimFunc(line, func(c rune) bool { return c <= ' ' }) == "" {
				return true
			}
		}
		return false
	})
}
