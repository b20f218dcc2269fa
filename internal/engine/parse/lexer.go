package parse

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// The limits past which text is declined.
const (
	maxText  = 16 << 20 // bytes
	maxDepth = 400      // brackets within brackets, or operators over operators
	maxNodes = 1 << 20  // of expressions, counting those that CASE repeats
)

type kind uint8

const (
	endToken    kind = iota
	wordToken        // a keyword or a name
	quotedToken      // a name in backticks
	numberToken
	stringToken
	symbolToken
	strayToken // a character that is no part of SQL, or a quote that is never closed
)

type token struct {
	kind       kind
	text       string
	key        string // a symbol, or a word in upper case; empty for other kinds
	start, end int
	partner    int // for a bracket, the index of its match, or else zero
}

// symbols has each symbol before those that begin it.
var symbols = strings.Fields("<=> >>> /*+ <> != <= >= !< !> == << >> || |> :: -> => */ ; ( ) , . [ ] ! = < > + - * / % ~ & | ^ : ?")

var (
	fraction    = regexp.MustCompile(`^(?i)(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?:bd|[fd])?`)
	wholeNumber = regexp.MustCompile(`^(?i)\d+[lsy]?$`)
)

type lexer struct {
	text string
	at   int
	// angles counts the words ARRAY, MAP and STRUCT that no > has followed yet.
	// While there is one, Spark reads >> as two symbols, even after array(...).
	angles int
}

// lex returns the text's tokens, of which the last is the end.
func lex(text string) []token {
	if len(text) > maxText || !utf8.ValidString(text) {
		panic(fault.Declined("SQL text that is not UTF-8 or is longer than %d bytes", maxText))
	}
	if strings.Contains(text, "${") { // Spark fills these in, even inside quotes
		panic(fault.Declined("a variable in SQL text"))
	}
	l := lexer{text: text}
	var tokens []token
	var open []int
	for {
		t := l.next()
		switch t.key {
		case "(", "[":
			if open = append(open, len(tokens)); len(open) > maxDepth {
				panic(tooDeep())
			}
		case ")", "]":
			if n := len(open) - 1; n >= 0 && (tokens[open[n]].key == "(") == (t.key == ")") {
				tokens[open[n]].partner, t.partner, open = len(tokens), -1, open[:n]
			}
		case "ARRAY", "MAP", "STRUCT":
			l.angles++
		case ">":
			l.angles = max(0, l.angles-1)
		}
		if tokens = append(tokens, t); t.kind == endToken {
			return tokens
		}
	}
}

func tooDeep() *fault.Decline { return fault.Declined("SQL nested more than %d deep", maxDepth) }

func (l *lexer) next() token {
	l.skipBlanks()
	kind, length := l.measure(l.text[l.at:])
	t := token{kind: kind, text: l.text[l.at : l.at+length], start: l.at, end: l.at + length}
	if kind == wordToken || kind == symbolToken {
		t.key = strings.ToUpper(t.text)
	}
	if l.at = t.end; kind == strayToken {
		l.at = len(l.text) // nothing after it matters
	}
	return t
}

func (l *lexer) measure(rest string) (kind, int) {
	switch {
	case rest == "":
		return endToken, 0
	case rest[0] >= utf8.RuneSelf || rest[0] == '$' || rest[0] < ' ':
		panic(fault.Declined("SQL with $, a control character or one beyond ASCII outside quotes"))
	case rest[0] == '`':
		return quotedLength(quotedToken, rest, false)
	case isQuote(rest[0]):
		return quotedLength(stringToken, rest, true)
	case len(rest) > 1 && (rest[0] == 'r' || rest[0] == 'R') && isQuote(rest[1]):
		if i := strings.IndexByte(rest[2:], rest[1]); i >= 0 {
			return stringToken, i + 3
		}
	case isDigit(rest[0]) || rest[0] == '.':
		// A number that runs into a letter is none: 1x is a name, and 1.x a field.
		if n := len(fraction.FindString(rest)); n > 0 && wordLength(rest[n:]) == 0 {
			return numberToken, n
		}
	}
	if n := wordLength(rest); n > 0 {
		if strings.HasPrefix(rest[n:], "://") {
			panic(fault.Declined("SQL with a URL outside quotes"))
		}
		if isDigit(rest[0]) && wholeNumber.MatchString(rest[:n]) {
			return numberToken, n
		}
		return wordToken, n
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) && (l.angles == 0 || !strings.HasPrefix(symbol, ">>")) {
			return symbolToken, len(symbol)
		}
	}
	return strayToken, 1
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func wordLength(text string) (n int) {
	for n < len(text) && (isDigit(text[n]) || text[n] == '_' || text[n]|0x20 >= 'a' && text[n]|0x20 <= 'z') {
		n++
	}
	return n
}

// quotedLength measures up to the closing quote. A doubled quote does not close.
func quotedLength(kind kind, text string, escapes bool) (kind, int) {
	for i := 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return kind, i + 1
		}
	}
	return strayToken, 1
}

func (l *lexer) skipBlanks() {
	for {
		rest := strings.TrimLeft(l.text[l.at:], " \t\n\f\r\v\u00a0")
		l.at = len(l.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			l.at += lineCommentLength(rest)
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			l.at += blockCommentLength(rest)
		default:
			return
		}
	}
}

// lineCommentLength lets a backslash at the end of a line continue the comment.
func lineCommentLength(text string) int {
	for i := range len(text) {
		if text[i] == '\r' || text[i] == '\n' && text[i-1] != '\\' {
			return i
		}
	}
	return len(text)
}

// blockCommentLength follows nested comments. It declines the overlapping
// marks, such as /*/, which Spark's lexer can read in more than one way.
func blockCommentLength(text string) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch mark := text[i:min(i+3, len(text))]; {
		case mark == "/*/" || mark == "/*+" || mark == "*/*" && depth > 1:
			panic(fault.Declined("a SQL comment with overlapping marks or a hint in it"))
		case strings.HasPrefix(mark, "/*"):
			depth, i = depth+1, i+1
		case strings.HasPrefix(mark, "*/"):
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	panic(fault.Declined("a SQL comment that is not closed"))
}
