// Package json reads and writes JSON as Spark does through Jackson, whose
// dialect has single quotes and NaN, keeps repeated keys, and ignores whatever
// follows the first value.
package json

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

type kind uint8

const (
	null kind = iota
	boolean
	integer
	fraction
	quoted
	array
	object
)

// value is parsed JSON.
type value struct {
	kind   kind
	text   string   // a string's content, or how another scalar is spelled
	source string   // as it stands in the input
	names  []string // of an object's items
	items  []value
}

// dialect says what is allowed beyond the standard.
type dialect struct{ singleQuotes, nonNumbers, controls, comments, bareNames, leadingZeros, anyEscape bool }

// Jackson refuses deeper and longer input, each entry point in its own way.
const (
	maxDepth        = 900
	maxNumberLength = 900
	maxNameLength   = 50_000
)

// syntaxError stops the parser.
type syntaxError struct {
	// resumes says that Spark may catch the error in the conversion of a field
	// and read on from wherever Jackson stopped, which we cannot follow.
	resumes bool
}

type parser struct {
	dialect
	input   string
	at      int
	depth   int
	inField int  // how many conversions of fields Spark would have under way
	named   bool // a name has been read, but not yet the start of its value
}

// parse returns the first value in the input, or neither result if it is blank.
func (d dialect) parse(input string) (parsed *value, failure *syntaxError) {
	if !utf8.ValidString(input) || strings.Contains(input[:min(4, len(input))], "\x00") {
		panic(fault.Declined("JSON that is not UTF-8"))
	}
	defer func() {
		switch raised := recover().(type) {
		case nil:
		case *syntaxError:
			failure = raised
		default:
			panic(raised)
		}
	}()
	p := parser{dialect: d, input: input}
	if p.space(); p.at == len(input) {
		return nil, nil
	}
	v := p.value(false)
	return &v, nil
}

// read parses a record. Given bytes, Jackson skips a byte order mark.
func (c *Codec) read(record string) (*value, *syntaxError) {
	if c.Verbatim && len(record) > len(byteOrderMark) {
		record = strings.TrimPrefix(record, byteOrderMark)
	}
	return c.parse(record)
}

const byteOrderMark = "\uFEFF"

// Parses reports whether a record is free of syntax errors.
func (c *Codec) Parses(record string) bool {
	_, failure := c.read(record)
	return failure == nil
}

// fail stops parsing. At the end of the input Jackson fails again each time it
// is asked to go on, unless it has just read a name.
func (p *parser) fail() {
	panic(&syntaxError{resumes: p.inField > 0 && (p.at < len(p.input) || p.named)})
}

func (p *parser) peek() byte {
	if p.at == len(p.input) {
		p.fail()
	}
	return p.input[p.at]
}

func (p *parser) accept(word string) bool {
	found := strings.HasPrefix(p.input[p.at:], word)
	if found {
		p.at += len(word)
	}
	return found
}

func (p *parser) space() {
	for p.at < len(p.input) {
		switch c := p.input[p.at]; {
		case c == ' ', c == '\t', c == '\n', c == '\r':
			p.at++
		case p.comments && p.accept("//"):
			p.span(func(r rune) bool { return r != '\n' && r != '\r' })
		case p.comments && p.accept("/*"):
			for !p.accept("*/") {
				p.peek()
				p.at++
			}
		default:
			return
		}
	}
}

// span consumes and returns the characters that pass a test.
func (p *parser) span(test func(rune) bool) string {
	rest := p.input[p.at:]
	length := len(rest) - len(strings.TrimLeftFunc(rest, test))
	p.at += length
	return rest[:length]
}

// value parses a value. Jackson reads a field's number or literal along with
// its name, but a string or nested value only once Spark converts it.
func (p *parser) value(ofField bool) (v value) {
	start, outer := p.at, p.inField
	c := p.peek()
	if ofField && strings.IndexByte(`{["'`, c) >= 0 {
		p.inField++
		p.named = false
	}
	switch {
	case c == '{':
		v = p.collection(object, "}")
	case c == '[':
		v = p.collection(array, "]")
	case c == '"', c == '\'' && p.singleQuotes:
		v = value{kind: quoted, text: p.string()}
	default:
		v = p.scalar()
	}
	v.source, p.inField, p.named = p.input[start:p.at], outer, false
	return v
}

func (p *parser) collection(k kind, closer string) value {
	if p.depth++; p.depth > maxDepth {
		panic(fault.Declined("JSON nested more than %d deep", maxDepth))
	}
	v := value{kind: k}
	p.at++
	for p.space(); !p.accept(closer); p.space() {
		if len(v.items) > 0 {
			p.expect(",")
		}
		if k == object {
			v.names, p.named = append(v.names, p.name()), true
			p.expect(":")
		}
		v.items = append(v.items, p.value(k == object))
	}
	p.depth--
	return v
}

func (p *parser) expect(mark string) {
	if p.space(); !p.accept(mark) {
		p.fail()
	}
	p.space()
}

func (p *parser) name() (name string) {
	if c := p.peek(); c == '"' || c == '\'' && p.singleQuotes {
		name = p.string()
	} else if p.bareNames {
		name = p.span(func(r rune) bool { return isWordPart(r) || strings.ContainsRune("@#*+-", r) })
		if name == "" {
			p.fail()
		}
	} else {
		p.fail()
	}
	if len(name) >= maxNameLength {
		panic(fault.Declined("a JSON key of %d bytes or more", maxNameLength))
	}
	return name
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isWordPart(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || isDigit(r) }

func (p *parser) scalar() value {
	for _, word := range []string{"null", "true", "false", "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"} {
		if !p.accept(word) {
			continue
		}
		switch {
		case p.span(func(r rune) bool { return r != '$' && isWordPart(r) }) != "":
		case word == "null":
			return value{kind: null, text: word}
		case word == "true", word == "false":
			return value{kind: boolean, text: word}
		case p.nonNumbers:
			return value{kind: fraction, text: word}
		}
		p.fail()
	}
	return p.number()
}

func (p *parser) number() value {
	start, k := p.at, integer
	digits := func() string {
		run := p.span(isDigit)
		if run == "" {
			p.fail()
		}
		return run
	}
	p.accept("-")
	if whole := digits(); len(whole) > 1 && whole[0] == '0' && !p.leadingZeros {
		p.fail()
	}
	if p.accept(".") {
		k = fraction
		digits()
	}
	if p.accept("e") || p.accept("E") {
		k, _ = fraction, p.accept("+") || p.accept("-")
		digits()
	}
	if p.at-start > maxNumberLength {
		panic(fault.Declined("a JSON number of more than %d digits", maxNumberLength))
	}
	if p.depth == 0 && p.at < len(p.input) && !strings.ContainsRune(" \t\r\n", rune(p.peek())) {
		p.fail()
	}
	return value{kind: k, text: p.input[start:p.at]}
}

func (p *parser) string() string {
	quote := rune(p.peek())
	plain := func(r rune) bool { return r != quote && r != '\\' && (r >= ' ' || p.controls) }
	p.at++
	first := p.span(plain)
	if p.accept(string(quote)) {
		return first
	}
	content := []byte(first)
	for !p.accept(string(quote)) {
		if !p.accept(`\`) {
			p.fail()
		}
		content = append(utf8.AppendRune(content, p.escape()), p.span(plain)...)
	}
	return string(content)
}

func (p *parser) escape() rune {
	if i := strings.IndexByte(escapeLetters, p.peek()); i >= 0 {
		p.at++
		return rune(escaped[i])
	}
	if !p.accept("u") {
		r, size := utf8.DecodeRuneInString(p.input[p.at:])
		if r != '/' && (r != '\'' || !p.singleQuotes) && !p.anyEscape {
			p.fail()
		}
		p.at += size
		return r
	}
	r := p.codeUnit()
	if !utf16.IsSurrogate(r) {
		return r
	}
	if p.accept(`\u`) {
		if r = utf16.DecodeRune(r, p.codeUnit()); r != utf8.RuneError {
			return r
		}
	}
	panic(fault.Declined("half a surrogate pair in JSON"))
}

// The short escapes, and what each stands for.
const (
	escapeLetters = `"\bfnrt`
	escaped       = "\"\\\b\f\n\r\t"
)

func (p *parser) codeUnit() rune {
	digits := p.input[p.at:min(p.at+4, len(p.input))]
	unit, err := strconv.ParseUint(digits, 16, 16)
	if err != nil || len(digits) < 4 {
		p.fail()
	}
	p.at += 4
	return rune(unit)
}
