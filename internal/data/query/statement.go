package query

import (
	"regexp"
	"slices"
	"strings"
)

// The engine's parser gives up on what only Spark knows, and yet all such text
// must be cut into statements. So this file reads no more than quotes, comments and brackets.

// token is a word, a quoted text or one other character.
type token struct {
	text  string
	start int
	open  bool // a quote or a comment that is never closed
}

func (t token) key() string { return strings.ToUpper(t.text) }

var tokenPattern = regexp.MustCompile(`^(?s:[rR]'[^']*'|[rR]"[^"]*"|'(?:\\.|''|[^'\\])*'|"(?:\\.|""|[^"\\])*"|` + "`(?:``|[^`])*`" + `|[\pL\pN_]+|.)`)

// scan returns the first token at or after a place. At the end, its text is empty.
func scan(text string, at int) token {
	for {
		rest := strings.TrimLeft(text[at:], " \t\n\f\r\v\u00a0")
		at = len(text) - len(rest)
		length := 0
		switch {
		case strings.HasPrefix(rest, "--"):
			for length < len(rest) && rest[length] != '\r' && (rest[length] != '\n' || rest[length-1] == '\\') {
				length++
			}
		case strings.HasPrefix(rest, "/*"):
			if length = commentLength(rest); length < 0 {
				return token{rest, at, true}
			}
		default:
			found := tokenPattern.FindString(rest)
			if found == "'" || found == `"` || found == "`" {
				return token{rest, at, true}
			}
			return token{text: found, start: at}
		}
		at += length
	}
}

// commentLength follows nested comments, and returns -1 if they do not end.
func commentLength(text string) int {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// statement is a part of some input. Its tokens' places are in that input.
type statement struct {
	input      string
	start, end int
	tokens     []token
	closed     bool // a semicolon ends it
}

func (s statement) text() string { return s.input[s.start:s.end] }

// key returns a token in upper case, or "" if there is none.
func (s statement) key(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].key()
}

// split cuts input at its semicolons. A script keeps its own.
func split(input string) (statements []statement) {
	s := statement{input: input}
	for t := scan(input, 0); t.text != ""; t = scan(input, t.start+len(t.text)) {
		script := s.key(0) == "BEGIN" || s.key(1) == ":" && s.key(2) == "BEGIN"
		switch {
		case t.text != ";" || script:
			if len(s.tokens) == 0 {
				s.start = t.start
			}
			s.closed = t.text == ";" && s.key(len(s.tokens)-1) == "END" && s.endsScript()
			s.tokens, s.end = append(s.tokens, t), t.start+len(t.text)
		case len(s.tokens) > 0:
			s.closed, s.end = true, t.start // a hint or a value of SET may look like a comment
		}
		if s.closed {
			statements, s = append(statements, s), statement{input: input}
		}
	}
	if len(s.tokens) > 0 {
		statements = append(statements, s)
	}
	return statements
}

// endsScript reports whether each BEGIN and CASE so far has had its END.
func (s statement) endsScript() bool {
	depth := 0
	for i := range s.tokens {
		switch key := s.key(i); {
		case key == "BEGIN", key == "CASE" && s.key(i-1) != "END":
			depth++
		case key == "END" && !slices.Contains([]string{"IF", "WHILE", "LOOP", "REPEAT", "FOR"}, s.key(i+1)):
			depth--
		}
	}
	return depth <= 0
}

// isQuery reports whether the statement only gives rows.
func (s statement) isQuery() bool {
	switch s.key(0) {
	case "SELECT", "VALUES", "TABLE", "(":
		return true
	case "WITH", "FROM": // which may lead up to a change
		for i := range s.tokens {
			key, next := s.key(i), s.key(i+1)
			if key == "INSERT" && (next == "INTO" || next == "OVERWRITE" || next == "WITH") || key == "MERGE" && (next == "INTO" || next == "WITH") ||
				s.key(i-1) == ")" && (key == "UPDATE" || key == "DELETE") {
				return false
			}
		}
		return true
	}
	return false
}

// isSetUp reports whether the statement changes nothing that outlives the session.
func (s statement) isSetUp() bool {
	kind := 1
	if s.key(1) == "OR" {
		kind = 3
	}
	return slices.Contains([]string{"SET", "RESET", "USE", "DECLARE"}, s.key(0)) ||
		s.key(0) == "CREATE" && (s.key(kind) == "TEMP" || s.key(kind) == "TEMPORARY")
}

var afterTables = []string{"WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "SELECT", "VALUES", "VIEW"}

// quotedTables returns the strings that stand where Spark takes only a table.
func (s statement) quotedTables() (found []token) {
	// FROM is also a word of trim, extract and IS DISTINCT FROM.
	type level struct{ selects, listsTables bool }
	levels := []level{{selects: s.key(0) == "FROM"}}
	for i, t := range s.tokens {
		l, before := &levels[len(levels)-1], s.key(i-1)
		switch key := t.key(); {
		case key == "(":
			levels = append(levels, level{})
		case key == ")" && len(levels) > 1:
			levels = levels[:len(levels)-1]
		case key == "FROM" && l.selects && before != "DISTINCT":
			l.listsTables = true
		case slices.Contains(afterTables, key):
			l.selects, l.listsTables = l.selects || key == "SELECT", false
		case t.open || key[0] != '\'' && key[0] != '"':
		case l.listsTables && (before == "FROM" && s.key(i-2) != "DISTINCT" || before == "JOIN" || before == ","),
			i == 1 && (before == "TABLE" || before == "DESCRIBE" || before == "DESC"):
			found = append(found, t)
		}
	}
	return found
}

// inPlace returns the statement's text at its own line and column.
func (s statement) inPlace() string {
	before := s.input[:s.start]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Repeat("\n", strings.Count(before, "\n")) + strings.Repeat(" ", len([]rune(before[lineStart:]))) + s.text()
}
