package option

import (
	"slices"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// The modes in which CSV and JSON are parsed.
const (
	Permissive    = "PERMISSIVE"
	DropMalformed = "DROPMALFORMED"
	FailFast      = "FAILFAST"
)

var malformedRecord = fault.Condition{Class: fault.General, Name: "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", SQLState: "22023"}

// Malformed says what becomes of a record that does not fit its schema.
type Malformed struct {
	Mode   string
	Column string // keeps the record's text, if the schema has it
}

// Malformed reads the options that say so.
func (s *Set) Malformed() Malformed {
	return Malformed{s.Choice("mode", Permissive, DropMalformed, FailFast), s.String("columnNameOfCorruptRecord", "_corrupt_record")}
}

// Split returns a struct without the column for corrupt records, and where that was, or -1.
func (m Malformed) Split(schema *types.Type) (*types.Type, int) {
	i := slices.IndexFunc(schema.Fields, func(f types.Field) bool { return f.Name == m.Column })
	if i < 0 {
		return schema, i
	}
	if schema.Fields[i].Type != types.String {
		panic(fault.Declined("a column for corrupt records that is not a string"))
	}
	return types.StructOf(slices.Delete(slices.Clone(schema.Fields), i, i+1)...), i
}

// Admit appends to rows what the mode makes of a row parsed from a record.
// The column for corrupt records goes at the place that Split gave.
func (m Malformed) Admit(rows []types.Row, row types.Row, place int, record string, sound bool) []types.Row {
	var corrupt any
	switch {
	case sound:
	case m.Mode == DropMalformed:
		return rows
	case m.Mode == FailFast:
		panic(malformedRecord.New("The record %.200q does not fit the schema, and the mode is FAILFAST.", record))
	default:
		corrupt = record
	}
	if place >= 0 {
		row = slices.Insert(row, place, corrupt)
	}
	return append(rows, row)
}
