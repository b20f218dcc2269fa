package javaregex

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// traits are the facts about a pattern that decide how it can be run.
type traits struct {
	// leaky has an entry for each group: whether Java may keep a capture from an attempt that failed.
	leaky []bool
	names map[string]int

	empty, emptyAnywhere bool // as in piece
	dollar               bool // has $ or \Z, which in Go's dialect match only at the very end
	boundary             bool
	looksBehind          bool
	properties           bool
	recursive            bool
}

// piece is a translated part of a pattern.
type piece struct {
	source        string
	empty         bool // may match no text
	emptyAnywhere bool // may do so away from the ends of lines
	varied        bool // has a choice in it
	atomic        bool // has a part that never gives back
	group         bool
	assertion     bool
}

type flags struct{ ignoreCase, multiline, dotAll bool }

type parser struct {
	traits
	flags
	rest   string
	linear bool // writes Go's dialect, not regexp2's
	depth  int
	behind bool  // inside a lookbehind
	open   []int // the groups that have not ended
	read   []int // the groups that references read
	size   int   // of the classes written so far

	mayBeEmpty map[int]bool // by group
}

func translate(pattern string, linear bool) (source string, found traits, err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case SyntaxError:
			err = value
		default:
			panic(value)
		}
	}()
	p := &parser{rest: unquote(pattern), linear: linear, mayBeEmpty: map[int]bool{}, traits: traits{names: map[string]int{}}}
	whole := p.alternatives()
	if p.rest != "" {
		panic(SyntaxError("a ) closes no group"))
	}
	if slices.ContainsFunc(p.read, func(group int) bool { return p.leaky[group-1] }) {
		panic(unsupported("a reference to a capture inside a loop or a lookaround"))
	}
	p.empty, p.emptyAnywhere = whole.empty, whole.emptyAnywhere
	return whole.source, p.traits, nil
}

var escapeOrQuotation = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.`)

// unquote turns each \Q...\E into escapes, before parsing, as Java does.
func unquote(pattern string) string {
	return escapeOrQuotation.ReplaceAllStringFunc(pattern, func(found string) string {
		if quoted, ok := strings.CutPrefix(found, `\Q`); ok {
			return Quote(strings.TrimSuffix(quoted, `\E`))
		}
		return found
	})
}

// Quote returns a pattern that matches just this text.
func Quote(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		if isLetter(r) {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		}
	}
	return pattern.String()
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// acceptMatch takes what an anchored expression matches, and returns its groups.
func (p *parser) acceptMatch(re *regexp.Regexp) []string {
	match := re.FindStringSubmatch(p.rest)
	if match != nil {
		p.rest = p.rest[len(match[0]):]
	}
	return match
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	if size == 0 {
		panic(SyntaxError("it ends inside a class or an escape"))
	}
	p.rest = p.rest[size:]
	return r
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxNesting {
		panic(unsupported("very deep nesting"))
	}
}

func (p *parser) alternatives() (whole piece) {
	var source strings.Builder
	for {
		empty, emptyAnywhere := true, true
		for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
			part := p.term()
			source.WriteString(part.source)
			empty, emptyAnywhere = empty && part.empty, emptyAnywhere && part.emptyAnywhere
			whole.varied, whole.atomic = whole.varied || part.varied, whole.atomic || part.atomic
		}
		whole.empty, whole.emptyAnywhere = whole.empty || empty, whole.emptyAnywhere || emptyAnywhere
		if !p.accept("|") {
			whole.source = source.String()
			return whole
		}
		source.WriteByte('|')
		whole.varied = true
	}
}

var (
	flagSwitch = regexp.MustCompile(`^\(\?([ims]*)(?:-([ims]*))?([:)])`)
	quantifier = regexp.MustCompile(`^(?:([?*+])|\{(\d{1,5})(,?)(\d{0,5})\})([?+]?)`)
	groupName  = regexp.MustCompile(`^<([a-zA-Z][a-zA-Z0-9]*)>`)
	lookaround = regexp.MustCompile(`^\?(?:<?[=!]|>)`)
)

const unbounded = 1 << 30

// term reads an atom and its quantifier.
func (p *parser) term() piece {
	groupsBefore, capturing := len(p.leaky), false
	var atom piece
	switch match := p.acceptMatch(flagSwitch); {
	case match != nil && match[3] == ")":
		p.flags = p.switched(match)
		return piece{empty: true, emptyAnywhere: true}
	case match != nil:
		atom = p.inside("(?:", p.switched(match))
	case p.accept("("):
		atom, capturing = p.group()
	default:
		atom = p.atom()
	}
	match := p.acceptMatch(quantifier)
	if match == nil {
		return atom
	}
	least, most := bounds(match)
	switch possessive := match[5] == "+"; {
	case atom.assertion, atom.empty && most > 1:
		panic(unsupported("a repetition of what may be empty"))
	case atom.atomic: // regexp2 merges the two loops, wrongly
		panic(unsupported("a repetition of an atomic part"))
	case atom.group && possessive, p.behind && (atom.group || possessive || most == unbounded):
		panic(unsupported("a repetition in this place"))
	case possessive:
		atom.source, atom.atomic = "(?>"+atom.source+strings.TrimSuffix(match[0], "+")+")", true
	default:
		atom.source += match[0]
	}
	if atom.group && most != 1 || match[2] != "" {
		if capturing {
			groupsBefore++
		}
		p.leakFrom(groupsBefore)
	}
	p.recursive = p.recursive || atom.group && atom.varied && most > maxRounds/10
	return piece{source: atom.source, empty: atom.empty || least == 0, emptyAnywhere: atom.emptyAnywhere || least == 0,
		varied: atom.varied || least != most, atomic: atom.atomic}
}

func bounds(match []string) (least, most int) {
	switch match[1] {
	case "?":
		return 0, 1
	case "*":
		return 0, unbounded
	case "+":
		return 1, unbounded
	}
	least, _ = strconv.Atoi(match[2])
	most, _ = strconv.Atoi(match[4])
	switch {
	case match[3] == "" && match[4] != "":
		panic(unsupported("a huge count"))
	case match[3] == "":
		return least, least
	case match[4] == "":
		return least, unbounded
	case most < least:
		panic(SyntaxError("the counts in " + match[0] + " are out of order"))
	}
	return least, most
}

func (p *parser) leakFrom(group int) {
	for i := group; i < len(p.leaky); i++ {
		p.leaky[i] = true
	}
}

func (p *parser) switched(match []string) flags {
	set := func(letter string, was bool) bool {
		return (was || strings.Contains(match[1], letter)) && !strings.Contains(match[2], letter)
	}
	return flags{set("i", p.ignoreCase), set("m", p.multiline), set("s", p.dotAll)}
}

// inside reads the rest of a group under the given flags.
func (p *parser) inside(opening string, inner flags) piece {
	outer := p.flags
	p.descend()
	p.flags = inner
	body := p.alternatives()
	if !p.accept(")") {
		panic(SyntaxError("a ( is never closed"))
	}
	p.flags, p.depth = outer, p.depth-1
	body.source, body.group = opening+body.source+")", true
	return body
}

// group reads what follows a (.
func (p *parser) group() (body piece, capturing bool) {
	if match := p.acceptMatch(lookaround); match != nil {
		groupsBefore, wasBehind := len(p.leaky), p.behind
		p.behind = p.behind || match[0][1] == '<'
		p.looksBehind = p.looksBehind || p.behind
		if p.behind && match[0] == "?>" {
			panic(unsupported("an atomic group in a lookbehind"))
		}
		body = p.inside("("+match[0], p.flags)
		p.behind = wasBehind
		p.leakFrom(groupsBefore)
		if body.atomic = match[0] == "?>"; !body.atomic {
			body = piece{source: body.source, empty: true, emptyAnywhere: true, assertion: true}
		}
		return body, false
	}
	p.leaky = append(p.leaky, false)
	if p.accept("?") {
		name := p.acceptMatch(groupName)
		switch {
		case name == nil:
			panic(unsupported("this kind of group or flag"))
		case p.names[name[1]] > 0:
			panic(SyntaxError("two groups are named " + name[1]))
		}
		p.names[name[1]] = len(p.leaky)
	}
	p.open = append(p.open, len(p.leaky))
	body = p.inside("(", p.flags)
	p.mayBeEmpty[p.open[len(p.open)-1]] = body.empty
	p.open = p.open[:len(p.open)-1]
	return body, true
}

const (
	lineEnds     = "\n\r\u0085\u2028\u2029"
	notInsideEnd = `(?!(?<=\r)\n)` // \r\n is one line end
	wordBoundary = `(?:(?<=[0-9A-Z_a-z])(?![0-9A-Z_a-z])|(?<![0-9A-Z_a-z])(?=[0-9A-Z_a-z]))`
)

func (p *parser) atom() piece {
	anchor := func(source string) piece { return piece{source: source, empty: true, assertion: true} }
	switch {
	case p.accept(`\A`), !p.multiline && p.accept("^"):
		return anchor(`\A`)
	case p.accept(`\z`):
		return anchor(`\z`)
	case p.accept(`\Z`), !p.multiline && p.accept("$"):
		p.dollar = true
		return anchor(p.dialect(`\z`, `(?=(?:\r\n|[`+lineEnds+`])?\z)`+notInsideEnd))
	case p.accept("^"):
		return anchor(`(?<![^` + lineEnds + `])(?!\z)` + notInsideEnd)
	case p.accept("$"):
		return anchor(`(?![^` + lineEnds + `])` + notInsideEnd)
	case strings.HasPrefix(p.rest, `\b{`):
		panic(unsupported("a grapheme boundary"))
	case p.accept(`\b`):
		p.boundary = true
		return anchor(p.dialect(`\b`, wordBoundary))
	case p.accept(`\B`): // not Go's, which also holds inside a character
		p.boundary, p.looksBehind = true, true
		return piece{source: "(?!" + wordBoundary + ")", empty: true, emptyAnywhere: true, assertion: true}
	case p.accept(`\k`):
		if name := p.acceptMatch(groupName); name != nil {
			return p.reference(p.names[name[1]])
		}
		panic(SyntaxError(`\k needs a group's name`))
	case len(p.rest) > 1 && p.rest[0] == '\\' && p.rest[1] >= '1' && p.rest[1] <= '9':
		var group int
		group, p.rest = groupNumber(p.rest[1:], len(p.leaky))
		return p.reference(group)
	}
	source := p.characters().source()
	if p.size += len(source); p.size > maxTranslated {
		panic(unsupported("very many classes"))
	}
	return piece{source: source}
}

func (p *parser) dialect(linear, backtracking string) string {
	if p.linear {
		return linear
	}
	return backtracking
}

func (p *parser) reference(group int) piece {
	if group <= 0 || slices.Contains(p.open, group) || p.ignoreCase || p.behind {
		panic(unsupported("a reference in this place"))
	}
	p.read = append(p.read, group)
	return piece{source: fmt.Sprintf(`\k<%d>`, group), empty: p.mayBeEmpty[group], emptyAnywhere: p.mayBeEmpty[group], varied: true}
}

// characters reads an atom that matches one character.
func (p *parser) characters() set {
	switch r := p.next(); r {
	case '*', '+', '?':
		panic(SyntaxError(fmt.Sprintf(`%c has nothing to repeat; write \%[1]c for the character`, r)))
	case '{':
		if p.rest != "" && p.rest[0] >= '0' && p.rest[0] <= '9' {
			panic(unsupported("a count in this place"))
		}
		panic(SyntaxError(`{ starts no count; write \{ for the character`))
	case '.':
		if p.dotAll {
			return set{}.complement()
		}
		return setOf(lineEnds).complement()
	case '[':
		return p.class()
	case '\\':
		if named := p.namedClass(); named != nil {
			return named
		}
		r = p.escaped()
		return p.span(r, r)
	default:
		return p.span(r, r)
	}
}
