package javaregex

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// What patterns match is tested against Spark's recordings, in ../testdata/cases/regex.cases.

func firstGroups(pattern, text string) (found []string, err error) {
	defer fault.Catch(&err)
	re, err := Compile(pattern)
	if err != nil {
		return nil, err
	}
	for _, match := range re.Find(text, -1) {
		found = append(found, re.Group(text, match, re.Groups()))
	}
	return found, nil
}

func TestDeclines(t *testing.T) {
	for _, c := range []struct{ pattern, text, reason string }{
		{`(a*)*`, "a", "may be empty"},
		{`(?:a?+)?^.`, "ab", "atomic part"},
		{`(?:(a)b)*`, "aba", "capture inside"},
		{`(?<=a+)b`, "ab", "repetition in this place"},
		{`(?iu)é`, "É", "flag"},
		{`\p{InGreek}`, "α", "property"},
		{`\p{L}`, "\U00031350", "newer than Java 17"},
		{`\b`, "é", "word boundary"},
		{`x*`, "😀", "surrogate pair"},
		{`^|\W`, "😀", "surrogate pair"},
		{`a`, "\xff", "malformed UTF-8"},
		{`(a|b)*`, strings.Repeat("a", maxRounds+1), "long text"},
		{strings.Repeat("(", maxNesting+1), "", "deep nesting"},
		{strings.Repeat("[", maxNesting+1), "", "deep nesting"},
		{strings.Repeat("a", maxPattern+1), "", "64 KB"},
		{strings.Repeat(`\pL`, 1000), "", "many classes"},
	} {
		_, err := firstGroups(c.pattern, c.text)
		if decline, ok := errors.AsType[*fault.Decline](err); !ok || !strings.Contains(decline.Reason, c.reason) {
			t.Errorf("%.20q on %.20q: got %v, want a decline for %q", c.pattern, c.text, err, c.reason)
		}
	}
}

func TestDialectsAgree(t *testing.T) {
	const text = "one two_2,\tthrée 😀 [a-b]\r\nend"
	for _, pattern := range []string{`(\w+)\s(\S)?`, `(?i)O|[^\p{L}&&[^ ]]+`, `^.+|d$`, `(?s).{2,3}?,`, Quote("[a-b]"), `(e|en|end)(d*)`} {
		re, err := Compile(pattern)
		if err != nil || !re.isLinearOn(text) {
			t.Fatalf("%q does not run on Go's regexp: %v", pattern, err)
		}
		linear := re.Find(text, -1)
		if diff := cmp.Diff(linear, re.backtrack(text, -1)); diff != "" || len(linear) == 0 {
			t.Errorf("%q has %d matches:\n%s", pattern, len(linear), diff)
		}
	}
}

func TestCacheIsBounded(t *testing.T) {
	for length := range cacheSize + 10 {
		if _, err := Compile(strings.Repeat("a", length)); err != nil {
			t.Fatal(err)
		}
	}
	if cache.Len() != cacheSize {
		t.Errorf("the cache holds %d patterns, want %d", cache.Len(), cacheSize)
	}
}
