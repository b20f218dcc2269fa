package gateway

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// words is a set of lower-case words. It tells, without parsing, which names a
// text might use: it may give too many, never too few.
type words map[string]bool

// anyName is the word of a text that computes names, and so might use any.
const anyName = "identifier"

func splitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func wordsOf(text string) words {
	w := words{}
	w.add(text)
	return w
}

func (w words) add(text string) {
	for _, word := range splitWords(text) {
		w[word] = true
	}
}

func (w words) hasAny(candidates ...string) bool {
	return slices.ContainsFunc(candidates, func(word string) bool { return w[word] })
}

// mention reports whether the text might use a name.
func (w words) mention(name string) bool {
	return w[anyName] || !slices.ContainsFunc(splitWords(name), func(word string) bool { return !w[word] })
}

// firstOf returns the first of the names that the text might use, or "".
func (w words) firstOf(names words) (first string) {
	for name := range names {
		if (first == "" || name < first) && w.mention(name) {
			first = name
		}
	}
	return first
}

var sqlToken = regexp.MustCompile(`--[^\n\r]*|(?s:/\*.*?\*/)|(?s:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|` + "`[^`]*`" + `|\$\{|[\pL\pN_]+`)

// statementHead returns the lower-case tokens of a SQL statement up to its first
// AS, which hold what it does and to what. A query's head is its first word. It
// returns nil if that cannot be told from the text.
func statementHead(text string) []string {
	head := []string{}
	for len(head) != 1 || !slices.Contains(harmlessStatements, head[0]) {
		at := sqlToken.FindStringIndex(text)
		if at == nil {
			break
		}
		token := strings.ToLower(text[at[0]:at[1]])
		text = text[at[1]:]
		switch {
		case token == "as" && len(head) > 0 && head[len(head)-1] != "view" && head[len(head)-1] != "table":
			return head
		case token == "${" && !slices.Equal(head[:min(1, len(head))], []string{"set"}), strings.HasPrefix(token, "/*") && strings.Contains(token[2:], "/*"):
			return nil
		case !strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "/*"):
			head = append(head, token)
		}
	}
	return head
}

// harmlessStatements begin the statements that leave a session as it is.
var harmlessStatements = []string{
	"select", "with", "values", "from", "table", "explain", "insert", "update", "delete", "merge",
}
