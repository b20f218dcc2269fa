package csv

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Append appends a row, without a line break.
func (c *Codec) Append(out []byte, row types.Row, schema *types.Type) []byte {
	for i, value := range row {
		if i > 0 {
			out = append(out, c.delimiter...)
		}
		switch t := schema.Fields[i].Type; {
		case value == nil:
			out = c.appendStandIn(out, c.null)
		case !t.IsAtomic() || t == types.Binary:
			panic(fault.Declined("%s written as CSV", t.Name()))
		default:
			out = c.appendText(out, c.scalars.Text(value, t), i == 0)
		}
	}
	return out
}

// AppendHeader appends the names of the columns, without a line break.
func (c *Codec) AppendHeader(out []byte, schema *types.Type) []byte {
	for i, field := range schema.Fields {
		if i > 0 {
			out = append(out, c.delimiter...)
		}
		out = c.appendText(out, field.Name, i == 0)
	}
	return out
}

func (c *Codec) needsQuotes(text string) bool {
	return strings.ContainsAny(text, "\r\n"+c.quote) || strings.Contains(text, c.delimiter)
}

// appendStandIn appends the text for NULL or for an empty string.
func (c *Codec) appendStandIn(out []byte, text string) []byte {
	switch {
	case text == c.quote+c.quote, text == `""` && !c.quoteAll:
		return append(out, text...)
	case c.needsQuotes(text), strings.TrimFunc(text, isBlank) != text, strings.HasPrefix(text, cmp.Or(c.comment, "#")),
		c.quoteAll && (strings.Contains(text, c.escape) || text == `""`):
		panic(fault.Declined("a CSV nullValue or emptyValue that needs quotes"))
	case c.quoteAll:
		return append(out, c.quote+text+c.quote...)
	}
	return append(out, text...)
}

func (c *Codec) appendText(out []byte, text string, first bool) []byte {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		panic(fault.Declined("CSV that is not UTF-8 text"))
	}
	looksLikeComment := first && strings.HasPrefix(text, cmp.Or(c.comment, "#"))
	if c.trimLeading {
		text = strings.TrimLeftFunc(text, isBlank)
	}
	// Blanks at the end count towards the need for quotes, although they are dropped.
	quoted := c.quoteAll || looksLikeComment || c.needsQuotes(text)
	if c.trimTrailing && text != "" {
		if text = strings.TrimRightFunc(text, isBlank); text == "" {
			panic(fault.Declined("a CSV field of blanks, of which only trailing ones are dropped"))
		}
	}
	switch {
	case text == "":
		return c.appendStandIn(out, c.empty)
	case !quoted:
		return append(out, text...)
	}
	out = append(out, c.quote...)
	for i := range len(text) {
		if text[i] == c.quote[0] || text[i] == c.escape[0] {
			out = append(out, c.escape...)
		}
		out = append(out, text[i])
	}
	return append(out, c.quote...)
}
