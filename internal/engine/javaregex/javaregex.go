// Package javaregex matches Java's regular expressions as Java 17 does.
//
// A pattern is translated twice: for Go's regexp, which runs in linear time and
// serves wherever it is exact, and for regexp2, which backtracks as Java does.
// A construct or an input on which neither is known to agree with Java is
// declined, by a panic with a [fault.Decline].
package javaregex

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

const (
	cacheSize     = 512
	maxPattern    = 1 << 16 // bytes, as written
	maxTranslated = 1 << 22 // bytes, once classes are spelled out
	maxNesting    = 100
	// Java recurses for each round of a loop over a group, and overflows its stack not far above this.
	maxRounds = 1000
	timeLimit = 5 * time.Second // for one input
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	traits
	linear       *regexp.Regexp // nil if the pattern needs backtracking
	backtracking func() *regexp2.Regexp
}

// SyntaxError says why Java rejects a pattern or a replacement.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

var cache, _ = lru.New[string, *Regexp](cacheSize) // it fails only for a size below 1

// Compile returns the compiled pattern, or a [SyntaxError].
func Compile(pattern string) (*Regexp, error) {
	if re, ok := cache.Get(pattern); ok {
		return re, nil
	}
	if len(pattern) > maxPattern || !utf8.ValidString(pattern) {
		panic(unsupported("more than 64 KB, or malformed UTF-8"))
	}
	source, traits, err := translate(pattern, true)
	if err != nil {
		return nil, err
	}
	re := &Regexp{traits: traits}
	re.linear, _ = regexp.Compile(source) // it rejects lookarounds, atomic groups and references
	re.backtracking = sync.OnceValue(func() *regexp2.Regexp {
		source, _, _ := translate(pattern, false)
		compiled, err := regexp2.Compile(source)
		if err != nil {
			panic(unsupported("this structure"))
		}
		compiled.MatchTimeout = timeLimit
		return compiled
	})
	cache.Add(pattern, re)
	return re, nil
}

func unsupported(what string) *fault.Decline {
	return fault.Declined("a regular expression with %s", what)
}

// Match holds the byte offsets at which each group starts and ends, or -1.
type Match []int

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.leaky) }

// Group returns what a group matched in s, or "" if it took no part.
func (re *Regexp) Group(s string, m Match, group int) string {
	if group > 0 && re.leaky[group-1] {
		panic(unsupported("a capture inside a loop or a lookaround"))
	}
	if m[2*group] < 0 {
		return ""
	}
	return s[m[2*group]:m[2*group+1]]
}

// Contains reports whether the pattern matches anywhere in s.
func (re *Regexp) Contains(s string) bool {
	if re.check(s); re.isLinearOn(s) {
		return re.linear.MatchString(s)
	}
	return len(re.backtrack(s, 1)) > 0
}

// Find returns the first limit matches in s; all, if limit is negative.
func (re *Regexp) Find(s string, limit int) [][]int {
	// Go skips an empty match that follows another match at once. Java does not.
	if re.check(s); re.isLinearOn(s) && (limit == 1 || !re.empty) {
		return re.linear.FindAllStringSubmatchIndex(s, limit)
	}
	matches := re.backtrack(s, limit)
	for _, m := range matches {
		// After an empty match Java moves on by one UTF-16 unit.
		if _, size := utf8.DecodeRuneInString(s[m[1]:]); m[0] == m[1] && size == utf8.UTFMax && limit != 1 {
			panic(unsupported(splitsPair))
		}
	}
	return matches
}

const splitsPair = "a match that could split a surrogate pair"

func (re *Regexp) isLinearOn(s string) bool {
	last, _ := utf8.DecodeLastRuneInString(s)
	return re.linear != nil && (!re.dollar || !strings.ContainsRune(lineEnds, last))
}

// check declines an input on which Java's answer has quirks that we do not follow.
func (re *Regexp) check(s string) {
	if !utf8.ValidString(s) {
		panic(unsupported("malformed UTF-8 as input"))
	}
	if re.recursive && len(s) > maxRounds {
		panic(unsupported("a repeated group over a long text"))
	}
	for _, r := range s {
		switch {
		case r < utf8.RuneSelf:
		case r > 0xFFFF && (re.emptyAnywhere || re.looksBehind):
			panic(unsupported(splitsPair))
		case re.boundary && unicode.In(r, unicode.L, unicode.Nd, unicode.Mn): // Java 19 changed its mind
			panic(unsupported("a word boundary among letters beyond ASCII"))
		case re.properties && !Knows(r):
			panic(unsupported("a Unicode property of a character newer than Java 17"))
		}
	}
}

func (re *Regexp) backtrack(s string, limit int) (matches [][]int) {
	offsets := make([]int, 0, len(s)+1)
	for offset := range s {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, len(s))
	deadline, late := time.Now().Add(timeLimit), false
	err := re.backtracking().FindRunesMatches([]rune(s), 0, func(view regexp2.MatchView) bool {
		match := make([]int, 0, 2*re.Groups()+2)
		for group := range re.Groups() + 1 {
			if start, length, ok := view.GroupRange(group); ok {
				match = append(match, offsets[start], offsets[start+length])
			} else {
				match = append(match, -1, -1)
			}
		}
		matches, late = append(matches, match), time.Now().After(deadline)
		return len(matches) != limit && !late
	})
	if err != nil || late {
		panic(unsupported("too much backtracking"))
	}
	return matches
}

// Split cuts s at each match, into at most limit parts if that is positive.
// Empty parts at the end are kept.
func (re *Regexp) Split(s string, limit int) (parts []string) {
	start := 0
	for _, m := range re.Find(s, -1) {
		if len(parts) == limit-1 {
			break
		}
		if m[1] > 0 { // an empty match at the very start makes no empty part
			parts, start = append(parts, s[start:m[0]]), m[1]
		}
	}
	return append(parts, s[start:])
}

// Replace replaces each match in s. In the replacement, $1 and ${name} stand for
// groups, and a backslash quotes. It calls grown with the result's length so far.
func (re *Regexp) Replace(s, replacement string, grown func(length int64)) (string, error) {
	var out strings.Builder
	end := 0
	for _, m := range re.Find(s, -1) {
		out.WriteString(s[end:m[0]])
		end = m[1]
		for rest := replacement; rest != ""; grown(int64(out.Len())) {
			switch special := strings.IndexAny(rest, `\$`); {
			case special < 0:
				out.WriteString(rest)
				rest = ""
			case special == len(rest)-1:
				return "", SyntaxError("it ends with " + rest[special:])
			case rest[special] == '\\':
				out.WriteString(rest[:special] + rest[special+1:special+2])
				rest = rest[special+2:]
			default:
				group, after := re.reference(rest[special+1:])
				if group < 0 {
					return "", SyntaxError(`a $ names no group; write \$ for a dollar sign`)
				}
				out.WriteString(rest[:special] + re.Group(s, m, group))
				rest = after
			}
		}
	}
	return out.String() + s[end:], nil
}

// reference reads the group, or -1, that follows a $.
func (re *Regexp) reference(text string) (group int, rest string) {
	if name, rest, closed := strings.Cut(text[1:], "}"); text[0] == '{' && closed && re.names[name] > 0 {
		return re.names[name], rest
	}
	return groupNumber(text, re.Groups())
}

// groupNumber reads as many digits as still make the number of a group; -1 if none do.
func groupNumber(text string, groups int) (group int, rest string) {
	for group = -1; text != "" && text[0] >= '0' && text[0] <= '9'; text = text[1:] {
		longer := max(group, 0)*10 + int(text[0]-'0')
		if longer > groups {
			break
		}
		group = longer
	}
	return group, text
}
