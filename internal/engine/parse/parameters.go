package parse

import (
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Substitute returns the text with each marker, :name or ?, replaced by its
// value's literal. Spark too does this to the text, before it parses it.
func Substitute(text string, named map[string]string, positional []string) string {
	if len(named)+len(positional) == 0 {
		return text
	}
	var result strings.Builder
	tokens, copied := lex(text), 0
	for i := 1; i < len(tokens); i++ {
		before, t := tokens[i-1], tokens[i]
		var value string
		switch {
		case t.key == "?" && len(positional) > 0:
			value, positional = positional[0], positional[1:]
		case t.key == ":" && tokens[i+1].kind == wordToken && startsOperand(before, t):
			i++
			value = named[tokens[i].text]
		default:
			continue
		}
		// What touches the value could run into it, as the minus of -:n would into -1.
		next := tokens[i+1]
		if value == "" || before.end == t.start && (before.kind != symbolToken || before.key == "." || before.key == "-" && value[0] == '-') ||
			next.start == tokens[i].end && (next.kind != symbolToken && next.kind != endToken || next.key == ".") {
			panic(fault.Declined("a parameter that has no value, or touches other text"))
		}
		result.WriteString(text[copied:t.start])
		result.WriteString(value)
		if copied = tokens[i].end; result.Len() > maxText {
			panic(fault.Declined("SQL text that is longer than %d bytes", maxText))
		}
	}
	return result.String() + text[copied:]
}

// startsOperand tells a marker's colon from that of a field's type or a variant's path.
func startsOperand(before, colon token) bool {
	if before.kind == wordToken {
		return (keywords[before.key] || plainTypes[before.key] != nil) && before.end < colon.start
	}
	return before.kind == symbolToken && before.key != ")" && before.key != "]"
}
