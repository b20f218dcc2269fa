package files

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/parquet"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var parquetFormat = format{
	supports: func(t *types.Type) bool { return !t.Has(types.CalendarKind) },
	newReader: func(settings *conf.Settings, options *option.Set) reader {
		return parquetReader{settings, options.Bool("mergeSchema", settings.Files.MergeSchema)}
	},
	newWriter: func(settings *conf.Settings, options *option.Set, schema *types.Type) writer {
		w := parquet.NewWriter(schema, settings, options)
		return writer{extension: w.Extension, encode: w.Encode}
	},
}

type parquetReader struct {
	settings *conf.Settings
	merge    bool
}

func (r parquetReader) infer(files []*file) (schema *types.Type) {
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b *file) int { return strings.Compare(a.path, b.path) }) {
		if schema == nil {
			schema = r.schemaOf(f)
		} else if r.merge {
			schema = parquet.Merge(schema, r.schemaOf(f))
		}
	}
	return schema
}

func (r parquetReader) schemaOf(f *file) *types.Type {
	content := must(os.Open(f.path))
	defer content.Close()
	return parquet.Open(content, r.settings).Schema()
}

func (parquetReader) splits(*file) bool { return true }

func (parquetReader) check(_, _ *types.Type) {}

func (r parquetReader) read(s *scan, part split) []types.Row {
	content := part.bytes()
	if int64(len(content)) != part.size {
		panic(fault.Declined("a Parquet file that has changed since the DataFrame was made"))
	}
	request := parquet.Request{Schema: s.wanted, Start: part.start, End: part.end, Filtered: len(s.Filtered) > 0, Spend: s.spend}
	return parquet.Open(bytes.NewReader(content), r.settings).Read(request)
}
