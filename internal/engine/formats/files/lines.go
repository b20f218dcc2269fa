package files

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/csv"
	"github.com/sparkproof/sparkproof/internal/engine/formats/json"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Parse reads partitions of strings as JSON or CSV records. The schema, if nil,
// is inferred. Unlike a file's records, these are always parsed whole.
func Parse(settings *conf.Settings, formatName string, partitions [][]string, given map[string]string, schema *types.Type) (*types.Type, [][]types.Row) {
	format, options := lookup(formatName, given)
	reader := format.newReader(settings, options).(recordParser)
	options.Close()
	if schema != nil {
		schema = schema.AsNullable()
	}
	var rows [][]types.Row
	// Spark raises some of these errors only when the rows are needed.
	if fault.Try(func() {
		schema, rows = reader.parse(partitions, schema)
		checkDistinctDeeply(schema)
		format.check(schema)
	}) != nil {
		panic(fault.Declined("an error in parsing a dataset of strings"))
	}
	return schema, rows
}

type recordParser interface {
	parse(partitions [][]string, schema *types.Type) (*types.Type, [][]types.Row)
}

func (r jsonReader) parse(partitions [][]string, schema *types.Type) (*types.Type, [][]types.Row) {
	r.Verbatim = false
	if schema == nil {
		var shape json.Shape
		for _, record := range slices.Concat(partitions...) {
			r.Observe(&shape, record)
		}
		schema = r.Schema(&shape)
	}
	if !json.HasStringKeys(schema) {
		panic(fault.Declined("JSON read as a map whose keys are not strings"))
	}
	decoder, rows := r.Decoder(schema), make([][]types.Row, len(partitions))
	for i, records := range partitions {
		for _, record := range records {
			rows[i] = decoder.Append(rows[i], record)
		}
	}
	return schema, rows
}

func (r csvReader) parse(partitions [][]string, schema *types.Type) (*types.Type, [][]types.Row) {
	parts := make([][]csv.Record, len(partitions))
	for i, lines := range partitions {
		for _, line := range lines {
			if strings.ContainsAny(line, "\r\n") || strings.Trim(line, " ") != "" && r.Skips(line) && line[0] <= ' ' {
				panic(fault.Declined("a CSV string with a line break, or of blanks other than spaces"))
			}
			if !r.Skips(line) {
				parts[i] = append(parts[i], r.Line(line))
			}
		}
	}
	all := slices.Concat(parts...)
	if len(all) == 0 || r.MultiLine || !r.EnforceSchema {
		panic(fault.Declined("no CSV strings, or ones read with multiLine or enforceSchema"))
	}
	if schema == nil {
		columns := slices.Repeat([]*types.Type{types.Null}, len(all[0].Fields))
		if r.InferSchema {
			columns = r.inferTypes(all[0], parts, columns)
		}
		schema = csv.Schema(r.Names(all[0]), columns)
	}
	decoder, rows := r.Decoder(schema, schema), make([][]types.Row, len(parts))
	for i, records := range parts {
		for _, record := range records {
			if !r.Header || record.Text != all[0].Text { // wherever it is repeated
				rows[i] = decoder.Append(rows[i], record)
			}
		}
	}
	return schema, rows
}
