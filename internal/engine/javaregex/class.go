package javaregex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/rangetable"
)

// set is a set of characters, as ranges in any order.
type set [][2]rune

func setOf(characters string) (s set) {
	for _, r := range characters {
		s = append(s, [2]rune{r, r})
	}
	return s
}

// ranges makes a set from pairs of first and last characters.
func ranges(ends string) (s set) {
	for pair := range slices.Chunk([]rune(ends), 2) {
		s = append(s, [2]rune(pair))
	}
	return s
}

// complement returns its ranges sorted and apart.
func (s set) complement() set {
	rest, next := set{}, rune(0)
	for _, span := range slices.SortedFunc(slices.Values(s), func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) }) {
		if span[0] > next {
			rest = append(rest, [2]rune{next, span[0] - 1})
		}
		next = max(next, span[1]+1)
	}
	if next <= unicode.MaxRune {
		rest = append(rest, [2]rune{next, unicode.MaxRune})
	}
	return rest
}

func (s set) intersect(other set) set {
	return append(s.complement(), other.complement()...).complement()
}

// source spells the set out in the syntax that both dialects share.
func (s set) source() string {
	switch {
	case len(s) == 0:
		return `[^\x{0}-\x{10ffff}]`
	case len(s) == 1 && s[0][0] == s[0][1]:
		return Quote(string(s[0][0]))
	}
	var source strings.Builder
	for _, span := range s.complement().complement() {
		fmt.Fprintf(&source, `\x{%x}-\x{%x}`, span[0], span[1])
	}
	return "[" + source.String() + "]"
}

// span returns a range of characters. Ignoring case affects only ASCII.
func (p *parser) span(first, last rune) set {
	s := set{{first, last}}
	for r := max(first, 'A'); p.ignoreCase && r <= min(last, 'z'); r++ {
		if isLetter(r) {
			s = append(s, [2]rune{r ^ ' ', r ^ ' '})
		}
	}
	return s
}

// class reads what follows a [.
func (p *parser) class() set {
	p.descend()
	negated := p.accept("^")
	s := p.members()
	if p.accept("&&") {
		// Only a&&[b] is read alike by every Java.
		if len(s) == 0 || !p.accept("[") {
			panic(unsupported("this use of &&"))
		}
		if s = s.intersect(p.class()); !strings.HasPrefix(p.rest, "]") {
			panic(unsupported("this use of &&"))
		}
	}
	p.next()
	if p.depth--; negated {
		return s.complement()
	}
	return s
}

// members reads a class up to its ] or &&. A ] that comes first is a member.
func (p *parser) members() (s set) {
	for first := true; !strings.HasPrefix(p.rest, "&&") && (first || !strings.HasPrefix(p.rest, "]")); first = false {
		low := p.next()
		switch low {
		case '[':
			s = append(s, p.class()...).complement().complement()
			continue
		case '\\':
			if named := p.namedClass(); named != nil {
				s = append(s, named...).complement().complement()
				continue
			}
			low = p.escaped()
		}
		high := low
		if !strings.HasPrefix(p.rest, "-]") && !strings.HasPrefix(p.rest, "-[") && p.accept("-") {
			if high = p.next(); high == '\\' {
				high = p.escaped()
			}
			if high < low {
				panic(SyntaxError(fmt.Sprintf("the range %c-%c runs backwards", low, high)))
			}
		}
		s = append(s, p.span(low, high)...)
	}
	return s
}

var shorthands = map[byte]set{
	'd': ranges("09"),
	'w': ranges("09AZ__az"),
	's': ranges("\t\r  "),
	'h': append(setOf(" \t\u00a0\u1680\u180e\u202f\u205f\u3000"), ranges("\u2000\u200a")...),
	'v': ranges("\n\r\u0085\u0085\u2028\u2029"),
}

var posixClasses = map[string]set{
	"Lower": ranges("az"), "Upper": ranges("AZ"), "ASCII": ranges("\x00\x7f"), "Alpha": ranges("AZaz"), "Digit": ranges("09"),
	"Alnum": ranges("09AZaz"), "Punct": ranges("!/:@[`{~"), "Graph": ranges("!~"), "Print": ranges(" ~"), "Blank": setOf(" \t"),
	"Cntrl": ranges("\x00\x1f\x7f\x7f"), "XDigit": ranges("09AFaf"), "Space": shorthands['s'],
}

var propertyName = regexp.MustCompile(`^[pP](?:\{(\w+)\}|([A-Z]))`)

// namedClass reads what follows a backslash if that is a class such as \d or \p{L}.
func (p *parser) namedClass() (s set) {
	if p.rest == "" || strings.HasPrefix(p.rest, "v-") { // there, Java may mean a vertical tab
		return nil
	}
	letter := p.rest[0]
	if match := p.acceptMatch(propertyName); match != nil {
		s = p.property(match[1] + match[2])
	} else if s = shorthands[letter|' ']; s != nil {
		p.next()
	}
	if s != nil && letter < 'a' {
		return s.complement()
	}
	return s
}

func (p *parser) property(name string) set {
	short := strings.TrimPrefix(name, "Is")
	if p.ignoreCase && slices.Contains([]string{"Lower", "Upper", "Ll", "Lu", "Lt"}, short) {
		panic(unsupported("a class of one case while ignoring case"))
	}
	if s := posixClasses[name]; s != nil {
		return s
	}
	p.properties = true
	var s set
	add := func(table *unicode.RangeTable) {
		rangetable.Visit(table, func(r rune) {
			if last := len(s) - 1; last >= 0 && s[last][1] == r-1 {
				s[last][1] = r
			} else {
				s = append(s, [2]rune{r, r})
			}
		})
	}
	switch {
	case unicode.Categories[short] != nil && short != "Cs":
		add(unicode.Categories[short])
	case name == "IsLetter":
		add(unicode.L)
	case name == "IsDigit":
		add(unicode.Nd)
	case name == "IsAlphabetic":
		add(rangetable.Merge(unicode.L, unicode.Nl, unicode.Other_Alphabetic))
	case short != name && slices.Contains(steadyScripts, short):
		add(unicode.Scripts[short])
	default:
		panic(unsupported("this Unicode property"))
	}
	return s
}

// steadyScripts have the same members in Go as in Java, among the characters that Java [Knows].
var steadyScripts = []string{"Latin", "Greek", "Cyrillic", "Arabic", "Hebrew", "Han", "Hiragana", "Katakana", "Hangul", "Thai", "Devanagari"}

// Knows reports whether Java 17, whose Unicode is 13, gives a character the properties that Go does.
func Knows(r rune) bool {
	const reclassified = "\u0c04\u0f82\u0f83\u1734\U00011080\U00011081\U00016fe2\U00016fe3"
	return unicode.Is(rangetable.Assigned("13.0.0"), r) && !strings.ContainsRune(reclassified, r)
}

var (
	hexEscape   = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
	octalEscape = regexp.MustCompile(`^0([0-3][0-7]{2}|[0-7]{1,2})`)
	lowEscape   = regexp.MustCompile(`^\\u([dD][c-fC-F][[:xdigit:]]{2})`)
)

// escaped reads the character that follows a backslash.
func (p *parser) escaped() rune {
	code := func(digits string, base int) rune {
		n, _ := strconv.ParseInt(digits, base, 32)
		return rune(n)
	}
	if match := p.acceptMatch(octalEscape); match != nil {
		return code(match[1], 8)
	}
	if match := p.acceptMatch(hexEscape); match != nil {
		r := code(match[1]+match[2]+match[3], 16)
		if match[3] != "" && r >= 0xD800 && r < 0xDC00 {
			if low := p.acceptMatch(lowEscape); low != nil {
				return utf16.DecodeRune(r, code(low[1], 16))
			}
		}
		if utf16.IsSurrogate(r) || r > unicode.MaxRune {
			panic(unsupported("an escape that is not a character"))
		}
		return r
	}
	r := p.next()
	switch control := strings.IndexRune("tnrfae", r); {
	case control >= 0:
		return rune("\t\n\r\f\a\x1b"[control])
	case strings.ContainsRune("CEFIJKLMOTUYgijlmoqy", r):
		panic(SyntaxError(fmt.Sprintf(`\%c is not an escape`, r)))
	case isLetter(r), r >= '0' && r <= '9':
		panic(unsupported(fmt.Sprintf(`this use of \%c`, r)))
	}
	return r
}
