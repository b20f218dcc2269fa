package csv

import (
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// maxColumns is the default of the option that bounds a record's fields.
const maxColumns = 20480

// Record is the fields of one row. An empty field without quotes is the text of NULL.
type Record struct {
	Text   string
	Fields []string
}

// Skips reports whether Spark passes over a line: it is blank or a comment.
func (c *Codec) Skips(line string) bool {
	return strings.TrimFunc(line, isBlank) == "" || c.comment != "" && strings.HasPrefix(line, c.comment)
}

// Line splits a line.
func (c *Codec) Line(line string) Record {
	if strings.ContainsAny(line, "\r\n") || strings.HasPrefix(line, "\uFEFF") {
		panic(fault.Declined("a CSV record with a line break or a byte order mark"))
	}
	return Record{line, c.scanner(line, "\n").record()}
}

// Records splits a whole file, in which a quoted field may span lines.
func (c *Codec) Records(content string) []Record {
	content, newline := strings.TrimPrefix(content, "\uFEFF"), "\n"
	// The first line break, quoted or not, sets the kind for the file.
	if first, _, _ := strings.Cut(content, "\n"); strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	if content == "" || strings.Count(content, "\r") != strings.Count(content, "\r\n") {
		panic(fault.Declined("multi-line CSV that is empty or has a lone carriage return"))
	}
	var records []Record
	for s := c.scanner(content, newline); s.rest != ""; s.accept(newline) {
		line, _, _ := strings.Cut(s.rest, newline)
		if line == "" || c.comment != "" && strings.HasPrefix(line, c.comment) && !strings.Contains(line, "\n") {
			s.rest = s.rest[len(line):]
			continue
		}
		if c.Skips(line) && (c.trimLeading || c.trimTrailing || line == s.rest || !isBlank(rune(line[0]))) {
			panic(fault.Declined("a line of blanks in multi-line CSV"))
		}
		start := s.rest
		fields := s.record()
		records = append(records, Record{start[:len(start)-len(s.rest)], fields})
	}
	return records
}

type scanner struct {
	*Codec
	rest, newline string
}

func (c *Codec) scanner(text, newline string) *scanner {
	if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\uFFFF") {
		panic(fault.Declined("CSV that is not UTF-8 text"))
	}
	return &scanner{c, text, newline}
}

func isBlank(r rune) bool { return r <= ' ' }

func (s *scanner) accept(mark string) (found bool) {
	if mark != "" {
		s.rest, found = strings.CutPrefix(s.rest, mark)
	}
	return found
}

func (s *scanner) atEnd() bool {
	if s.newline != "\n" && strings.HasPrefix(s.rest, "\n") {
		panic(fault.Declined("multi-line CSV with mixed line breaks"))
	}
	return s.rest == "" || strings.HasPrefix(s.rest, s.newline) || strings.HasPrefix(s.rest, s.delimiter)
}

// takeWhile consumes bytes of the current field while they pass a test.
func (s *scanner) takeWhile(test func(rune) bool) string {
	start := s.rest
	for !s.atEnd() && test(rune(s.rest[0])) {
		s.rest = s.rest[1:]
	}
	return start[:len(start)-len(s.rest)]
}

func (s *scanner) record() []string {
	fields := []string{s.field()}
	for s.accept(s.delimiter) {
		fields = append(fields, s.field())
	}
	if len(fields) >= maxColumns {
		panic(fault.Declined("a CSV record of %d fields or more", maxColumns))
	}
	return fields
}

func (s *scanner) field() string {
	before := s.rest
	if s.trimLeading {
		s.takeWhile(isBlank)
	}
	text, fallback := "", s.null
	if s.accept(s.quote) {
		text, fallback = s.quoted(), s.empty
	} else {
		text = s.plain()
		s.checkLast(before, text)
	}
	if text == "" {
		return fallback
	}
	return text
}

func (s *scanner) plain() string {
	text := s.takeWhile(func(rune) bool { return true })
	if s.trimTrailing {
		return strings.TrimRightFunc(text, isBlank)
	}
	return text
}

// checkLast declines an unquoted field that comes out wrong in univocity's
// separate handling of the end of its input.
func (s *scanner) checkLast(raw, text string) {
	long := len(s.delimiter) > 1
	switch {
	case s.rest != "" && (s.rest != s.newline || text != ""):
	case text == "" && (raw != "" || long) && s.null != s.empty,
		text != "" && long && strings.HasPrefix(s.delimiter, text),
		s.quote != "" && strings.HasSuffix(raw, s.quote) && (s.trimTrailing || long):
		panic(fault.Declined("a CSV record that ends in blanks, a stray quote or part of a delimiter"))
	}
}

// checkSkippable declines a line that univocity may split in another way when
// it skips some fields than when it reads them all.
func (c *Codec) checkSkippable(line string) {
	if c.quote == "" || !strings.Contains(line, c.quote) {
		return
	}
	pair := c.quote + c.quote
	startsField := strings.HasPrefix(line, pair) || strings.Contains(line, c.delimiter+pair) || c.trimLeading && strings.Contains(line, pair)
	if len(c.delimiter) > 1 || c.escape == c.quote && startsField {
		panic(fault.Declined("some of the columns of CSV with these quotes"))
	}
}

func oddQuotes() *fault.Decline { return fault.Declined("a CSV field with quotes in odd places") }

// quoted reads a field after its opening quote.
func (s *scanner) quoted() string {
	var text strings.Builder
	for {
		i := strings.IndexAny(s.rest, s.quote+s.escape)
		if i < 0 { // the quote is never closed
			if text.WriteString(s.rest); text.Len() == 0 || s.MultiLine || s.trimTrailing {
				panic(oddQuotes())
			}
			s.rest = ""
			return text.String()
		}
		text.WriteString(strings.ReplaceAll(s.rest[:i], s.newline, "\n"))
		switch s.rest = s.rest[i:]; {
		case s.escape != "" && s.accept(s.escape+s.quote):
			text.WriteString(s.quote)
		case s.accept(s.quote):
			for s.accept(s.quote) { // of a run of quotes, only the last may close the field
				text.WriteString(s.quote)
			}
			return s.afterQuote(text.String())
		default:
			s.accept(s.escape)
			if !s.accept(s.escape) && s.rest == "" {
				panic(oddQuotes())
			}
			text.WriteString(s.escape)
		}
	}
}

// afterQuote ends a field at a quote. If more than blanks follows, the field
// gets its quotes back and runs on to the next delimiter.
func (s *scanner) afterQuote(text string) string {
	blanks := s.takeWhile(isBlank)
	if s.atEnd() {
		return text
	}
	if s.escape != s.quote && s.escape != "" && blanks == "" && strings.HasPrefix(s.rest, s.escape) || len(s.delimiter) > 1 {
		panic(oddQuotes())
	}
	tail := s.plain()
	if s.rest == "" && strings.Contains(tail, s.quote) && (blanks != "" || s.trimTrailing) {
		panic(oddQuotes())
	}
	return s.quote + text + s.quote + blanks + tail
}
