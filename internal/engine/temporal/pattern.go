package temporal

import (
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Policy is the value of spark.sql.legacy.timeParserPolicy.
type Policy = string

// The policies.
const (
	Corrected Policy = "CORRECTED" // java.time
	Legacy    Policy = "LEGACY"    // java.text, which is followed only where it agrees with java.time
	Exception Policy = "EXCEPTION" // java.time, with an error for text that only java.text reads
)

// pattern is a compiled date pattern, such as yyyy-MM-dd.
type pattern struct {
	elements []element
	policy   Policy
	hasEra   bool // which makes y the year of the era
}

// element is a run of one pattern letter, literal text, or an optional section.
type element struct {
	letter  byte // or literal, or optional
	count   int
	text    string
	section []element

	// A number has from fewest to most digits; for anything else, most is zero.
	fewest, most int
	// reserved counts the digits that a number leaves for those of fixed width that follow it.
	reserved int
}

const (
	literal  = '\''
	optional = '['

	anyWidth = 19
	// maxPattern is the longest pattern, in bytes. It bounds the nesting of sections too.
	maxPattern = 1000
)

// longestRun holds the letters that Spark allows, and how often each may be repeated.
var longestRun = map[byte]int{
	'G': 4, 'y': 6, 'Q': 4, 'q': 4, 'M': 4, 'L': 4, 'd': 2, 'D': 3, 'E': 4, 'F': 1,
	'a': 1, 'H': 2, 'k': 2, 'K': 2, 'h': 2, 'm': 2, 's': 2, 'S': 9,
	'V': 2, 'z': 4, 'O': 4, 'X': 5, 'x': 5, 'Z': 5,
}

// badPattern is a decline because Spark's error comes when it generates code
// or at the first row, depending on the plan.
func badPattern() *fault.Decline { return fault.Declined("a date pattern that Spark may reject") }

func compilePattern(text string, policy Policy, parsing bool) pattern {
	// For a parser of fractions, Spark splits the pattern at quotes in a way of its own.
	if len(text) > maxPattern || !utf8.ValidString(text) || parsing && strings.Contains(text, "S") && strings.Contains(text, "''") {
		panic(badPattern())
	}
	p, s := pattern{policy: policy}, scanner(text)
	if p.elements = p.compileSection(&s, parsing); s != "" {
		panic(badPattern())
	}
	if policy == Legacy && !p.legacyAlike(parsing) {
		panic(fault.Declined("this date pattern under the legacy time parser"))
	}
	return p
}

// compileSection stops at a closing bracket, which the end of the pattern implies.
func (p *pattern) compileSection(s *scanner, parsing bool) (elements []element) {
	leader := -1 // the number that leads the current run of adjacent ones
	for *s != "" && (*s)[0] != ']' {
		var e element
		switch first, size := utf8.DecodeRuneInString(string(*s)); {
		case s.skip("["):
			e = element{letter: optional, section: p.compileSection(s, parsing)}
			s.skip("]")
		case s.skip("'"):
			e = element{letter: literal, text: s.quoted()}
		case 'a' <= first && first <= 'z', 'A' <= first && first <= 'Z', strings.ContainsRune("#{}", first):
			e = s.run(parsing)
			p.hasEra = p.hasEra || e.letter == 'G'
		default:
			e, *s = element{letter: literal, text: string(first)}, (*s)[size:]
		}
		switch {
		case e.most == 0, e.letter == 'S' && e.fewest != e.most:
			leader = -1
		case leader >= 0 && e.fewest == e.most:
			elements[leader].reserved += e.most
		case leader >= 0:
			elements[leader].reserved = 0
			fallthrough
		default:
			leader = len(elements)
		}
		elements = append(elements, e)
	}
	return elements
}

// quoted reads up to a closing quote. Two quotes stand for one, inside or out.
func (s *scanner) quoted() string {
	var parts []string
	for more := true; more; more = s.skip("'") {
		part, rest, closed := strings.Cut(string(*s), "'")
		if !closed {
			panic(badPattern())
		}
		parts, *s = append(parts, part), scanner(rest)
	}
	if text := strings.Join(parts, "'"); text != "" {
		return text
	}
	return "'"
}

// run reads a letter and its repeats.
func (s *scanner) run(parsing bool) element {
	e := element{letter: (*s)[0]}
	for s.skip(string(e.letter)) {
		e.count++
	}
	if e.count > longestRun[e.letter] || e.letter == 'V' && e.count != 2 || e.letter == 'O' && e.count%3 != 1 ||
		parsing && e.among("EFQq") {
		panic(badPattern())
	}
	switch {
	case e.among("GEaVzOXxZ"), e.among("MLQq") && e.count > 2:
	case e.letter == 'S' && parsing:
		e.fewest, e.most = 1, e.count
	case e.letter == 'D' && e.count > 1:
		e.fewest, e.most = e.count, 3
	case e.letter == 'S', e.count == 2:
		e.fewest, e.most = e.count, e.count
	default:
		e.fewest, e.most = e.count, anyWidth
	}
	return e
}

func (e *element) among(letters string) bool { return strings.IndexByte(letters, e.letter) >= 0 }

// signedPastWidth reports whether the element is a year that takes a plus when it outgrows its letters.
func (e *element) signedPastWidth() bool { return e.letter == 'y' && e.count >= 4 }

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")
)

// name returns a field's value in words.
func (e *element) name(value int64) string {
	var short, full string
	switch e.letter {
	case 'a':
		return []string{"AM", "PM"}[value]
	case 'G':
		short, full = []string{"BC", "AD"}[value], []string{"Before Christ", "Anno Domini"}[value]
	case 'Q', 'q':
		short, full = []string{"Q1", "Q2", "Q3", "Q4"}[value-1], []string{"1st", "2nd", "3rd", "4th"}[value-1]+" quarter"
	case 'E':
		short, full = weekdayNames[value][:3], weekdayNames[value]
	default:
		short, full = monthNames[value-1][:3], monthNames[value-1]
	}
	if e.count == 4 {
		return full
	}
	return short
}

// offsetStyle is how a run of X, x or Z writes an offset.
type offsetStyle struct {
	zero           string
	separator      string
	minutesIfAny   bool
	secondsAllowed bool
}

func (e *element) offsetStyle() offsetStyle {
	count := e.count
	if e.letter == 'Z' && count < 4 {
		count = 2
	}
	style := offsetStyle{zero: "Z", minutesIfAny: count == 1, secondsAllowed: count > 3}
	if count == 3 || count == 5 {
		style.separator = ":"
	}
	if e.letter == 'x' || e.letter == 'Z' && count == 2 {
		if style.zero = "+00"; count > 1 {
			style.zero += style.separator + "00"
		}
	}
	return style
}

// localizedOffset reports whether the element is an offset that follows GMT.
func (e *element) localizedOffset() bool { return e.letter == 'O' || e.letter == 'Z' && e.count == 4 }
