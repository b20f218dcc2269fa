// Package csv reads and writes CSV as Spark does through univocity, whose
// dialect is not RFC 4180's: a backslash escapes a quote, and a stray quote
// turns the rest of its field into plain text.
package csv

import (
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
)

// Codec reads, infers and writes CSV under one set of options.
type Codec struct {
	option.Malformed
	Header, MultiLine, InferSchema bool
	// EnforceSchema says that a header is skipped unread.
	EnforceSchema bool

	delimiter                 string
	quote, escape, comment    string // one character, or empty for none
	trimLeading, trimTrailing bool
	quoteAll, escapeQuotes    bool
	null, empty               string
	nan, infinity, negative   string
	preferDate                bool
	scalars                   *scalar.Codec
}

// New reads the options, some of whose defaults differ in writing.
func New(casts scalar.Casts, settings *conf.Settings, options *option.Set, writing bool) *Codec {
	c := &Codec{
		Malformed:     options.Malformed(),
		Header:        options.Bool("header", false),
		MultiLine:     options.Bool("multiLine", false),
		InferSchema:   options.Bool("inferSchema", false),
		EnforceSchema: options.Bool("enforceSchema", true),
		delimiter:     ",",
		quote:         character(options, "quote", `"`),
		escape:        character(options, "escape", `\`),
		comment:       character(options, "comment", ""),
		trimLeading:   options.Bool("ignoreLeadingWhiteSpace", writing),
		trimTrailing:  options.Bool("ignoreTrailingWhiteSpace", writing),
		quoteAll:      options.Bool("quoteAll", false),
		escapeQuotes:  options.Bool("escapeQuotes", true),
		null:          options.String("nullValue", ""),
		empty:         options.String("emptyValue", ""),
		nan:           options.String("nanValue", "NaN"),
		infinity:      options.String("positiveInf", "Inf"),
		negative:      options.String("negativeInf", "-Inf"),
		preferDate:    options.Bool("preferDate", true) && settings.TimeParser != "LEGACY",
		scalars:       scalar.New(casts, settings, options),
	}
	if writing {
		c.empty = options.String("emptyValue", `""`)
	}
	if delimiter, ok := options.Lookup("sep", "delimiter"); ok {
		c.delimiter = strings.ReplaceAll(delimiter, `\t`, "\t")
	}
	if c.delimiter == "" || strings.ContainsAny(c.delimiter, "\\\r\n\x00"+c.quote+c.escape+c.comment) ||
		len(c.delimiter) > 1 && !writing && (c.trimLeading || c.trimTrailing) {
		panic(options.Decline("sep"))
	}
	if writing && (c.quote == "" || c.escape == "" || !c.escapeQuotes) {
		panic(options.Decline("quote, escape or escapeQuotes"))
	}
	options.Choice("unescapedQuoteHandling", "STOP_AT_DELIMITER")
	options.Choice("maxCharsPerColumn", "-1")
	return c
}

func character(options *option.Set, name, fallback string) string {
	value := strings.TrimPrefix(options.String(name, fallback), "\x00")
	if len(value) > 1 || value != "" && (value[0] <= ' ' || value[0] >= utf8.RuneSelf) {
		panic(options.Decline(name))
	}
	return value
}
