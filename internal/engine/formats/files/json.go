package files

import (
	"iter"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/json"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var jsonFormat = format{
	supports: func(t *types.Type) bool { return !t.Has(types.CalendarKind) },
	newReader: func(settings *conf.Settings, options *option.Set) reader {
		r := jsonReader{json.New(functions.TextCasts(), settings, options), lineSeparator(options, ""), options.Bool("multiLine", false)}
		r.FromFile, r.Verbatim = true, !namesUTF8(options)
		options.Choice("samplingRatio", "1.0", "1")
		return r
	},
	newWriter: func(settings *conf.Settings, options *option.Set, schema *types.Type) writer {
		codec, separator := json.New(functions.TextCasts(), settings, options), lineSeparator(options, "\n")
		namesUTF8(options)
		return lineWriter(options, ".json", nil, func(out []byte, row types.Row) []byte {
			return append(codec.Append(out, row, schema), separator...)
		})
	},
}

type jsonReader struct {
	*json.Codec
	separator string
	multiLine bool
}

func (r jsonReader) records(part split) iter.Seq[string] {
	if !r.multiLine {
		return part.lines(r.separator)
	}
	if part.compressed() {
		panic(fault.Declined("compressed multi-line JSON"))
	}
	return slices.Values([]string{part.text()})
}

func (r jsonReader) infer(files []*file) *types.Type {
	if len(files) == 0 {
		return nil
	}
	checkTotalSize(files)
	var rows json.Shape
	for _, f := range files {
		for record := range r.records(f.whole()) {
			r.Observe(&rows, record)
		}
	}
	return r.Schema(&rows)
}

func (r jsonReader) splits(f *file) bool { return !r.multiLine && !f.compressed() }

func (r jsonReader) check(schema, wanted *types.Type) {
	if checkWanted(r.Malformed, schema, wanted); !json.HasStringKeys(wanted) {
		panic(fault.Declined("JSON read as a map whose keys are not strings"))
	}
}

func (r jsonReader) read(s *scan, part split) (rows []types.Row) {
	// Spark drops a record at the first field that fails a filter, and so never
	// meets a later syntax error, which would have made it a row of NULLs.
	isData := func(name string) bool { return name != r.Column }
	mayDropEarly := r.Mode == option.Permissive && slices.ContainsFunc(s.Filtered, isData) && !slices.ContainsFunc(s.NotNull, isData)
	decoder := r.Decoder(s.wanted)
	for record := range r.records(part) {
		if mayDropEarly && strings.Contains(record, ":") && !r.Parses(record) {
			panic(fault.Declined("a filter on JSON with a syntax error"))
		}
		before := len(rows)
		rows = decoder.Append(rows, record)
		s.spend((len(rows) - before) * (1 + len(s.wanted.Fields)))
	}
	return rows
}
