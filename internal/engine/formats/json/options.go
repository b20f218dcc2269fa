package json

import (
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
)

// Codec reads, infers and writes JSON under one set of options.
type Codec struct {
	option.Malformed
	// FromFile says that records come from a file, where an array at the top
	// holds rows.
	FromFile bool
	// Verbatim says that Jackson is given the bytes themselves, so that a
	// value which is read as a string keeps its spelling.
	Verbatim bool

	dialect
	scalars *scalar.Codec

	primitivesAsString, prefersDecimal, inferTimestamp, dropNullFields bool
	omitNulls                                                          bool
}

// New reads the options that concern a single record.
func New(casts scalar.Casts, settings *conf.Settings, options *option.Set) *Codec {
	return &Codec{
		Malformed: options.Malformed(),
		scalars:   scalar.New(casts, settings, options),
		dialect: dialect{
			singleQuotes: options.Bool("allowSingleQuotes", true),
			nonNumbers:   options.Bool("allowNonNumericNumbers", true),
			controls:     options.Bool("allowUnquotedControlChars", false),
			comments:     options.Bool("allowComments", false),
			bareNames:    options.Bool("allowUnquotedFieldNames", false),
			leadingZeros: options.Bool("allowNumericLeadingZeros", false),
			anyEscape:    options.Bool("allowBackslashEscapingAnyCharacter", false),
		},
		primitivesAsString: options.Bool("primitivesAsString", false),
		prefersDecimal:     options.Bool("prefersDecimal", false),
		inferTimestamp:     options.Bool("inferTimestamp", false),
		dropNullFields:     options.Bool("dropFieldIfAllNull", false),
		omitNulls:          options.Bool("ignoreNullFields", true),
	}
}
