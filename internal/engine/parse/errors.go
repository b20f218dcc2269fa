package parse

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

var (
	syntaxError    = fault.Condition{Class: fault.Parse, Name: "PARSE_SYNTAX_ERROR", SQLState: "42601"}
	emptyStatement = fault.Condition{Class: fault.Parse, Name: "PARSE_EMPTY_STATEMENT", SQLState: "42617"}
)

var (
	// needOperand holds the symbols that something must follow, and noOperand those that cannot be it.
	needOperand = setOf("+ - / % ~ ! & | ^ || = == != <> <=> < <= >= << >> >>> -> => :: , . [")
	noOperand   = setOf("/ % & | ^ || = == != <> <=> < <= >= << -> => :: , . ) ] ;")

	// keywords holds every word to which Spark gives a meaning inside a query.
	keywords = setOf(`
		AGGREGATE ALL AND ANTI ANY APPROX ARRAY AS ASC BERNOULLI BETWEEN BOTH BUCKET BY CASE CHANGES CLUSTER COLLATE COLLECTION
		COMMENT CROSS CUBE CURRENT DAY DAYS DEFINED DELAY DELIMITED DESC DISTANCE DISTINCT DISTRIBUTE DIV DROP ELSE END ESCAPE
		ESCAPED EXACT EXCEPT EXCLUDE EXCLUSIVE EXISTS EXTEND FALSE FIELDS FILTER FIRST FOLLOWING FOR FORMAT FROM FULL GROUP
		GROUPING HAVING HOUR HOURS IDENTIFIED IGNORE ILIKE IN INCLUDE INCLUSIVE INNER INTERSECT INTERVAL IS ITEMS JOIN KEYS LAST
		LATERAL LEADING LEFT LEVEL LIKE LIMIT LINES LOCAL MAP MAX MICROSECOND MICROSECONDS MILLISECOND MILLISECONDS MINUS MINUTE
		MINUTES MONTH MONTHS NANOSECOND NANOSECONDS NATURAL NEAREST NOT NULL NULLS OF OFFSET ON OR ORDER OUT OUTER OVER PARTITION
		PERCENT PIVOT PLACING PRECEDING QUALIFY RANGE RECORDREADER RECORDWRITER RECURSION RECURSIVE REDUCE REGEXP REPEATABLE
		RESPECT RIGHT RLIKE ROLLUP ROW ROWS SECOND SECONDS SELECT SEMI SERDE SERDEPROPERTIES SET SETS SIMILARITY SINGLE SOME SORT
		STREAM STRUCT SYSTEM SYSTEM_TIME SYSTEM_VERSION TABLE TABLESAMPLE TERMINATED THEN TIME TIMESTAMP TO TRAILING TRANSFORM
		TRUE UNBOUNDED UNION UNKNOWN UNPIVOT USING VALUES VERSION VIEW WATERMARK WEEK WEEKS WHEN WHERE WINDOW WITH WITHIN WITHOUT
		YEAR YEARS ZONE`)
)

// unexpected returns the fault for a token that the rules cannot follow.
func (p *parser) unexpected() error {
	t := p.peek(0)
	open := slices.IndexFunc(p.tokens[:p.at+1], func(t token) bool { return (t.key == "(" || t.key == "[") && t.partner == 0 })
	switch {
	case strings.Trim(p.text, " \t\n\r") == "":
		return emptyStatement.New("The SQL text is empty.")
	case t.kind == strayToken && strings.ContainsAny(t.text, "'\"`"):
		return p.errorAt(syntaxError, t, "This quote is never closed")
	case open >= 0 && p.tokens[max(0, len(p.tokens)-2)].kind != strayToken:
		return p.errorAt(syntaxError, p.tokens[open], "This bracket is never closed")
	case !p.complete && !p.hopeless() && t.kind == wordToken && keywords[t.key]:
		return fault.Declined("SQL with %s in this place", t.key)
	case !p.complete && !p.hopeless():
		return fault.Declined("SQL that its parser cannot follow")
	case t.kind == endToken:
		return p.errorAt(syntaxError, t, "The text ends too soon")
	}
	return p.errorAt(syntaxError, t, "%s is out of place", t.text)
}

// hopeless reports whether no query or expression has the next token after those before it.
func (p *parser) hopeless() bool {
	t := p.peek(0)
	var before, earlier token
	if p.at > 0 {
		before = p.tokens[p.at-1]
	}
	if p.at > 1 {
		earlier = p.tokens[p.at-2]
	}
	switch {
	case t.kind == strayToken:
		return true
	case t.kind == endToken:
		return needOperand[before.key] || before.key == ">" && !p.hasNestedType()
	case (t.key == ")" || t.key == "]") && t.partner == 0:
		return true
	case noOperand[t.key]:
		return p.at == 0 || needOperand[before.key] || before.key == "(" && t.key != ")"
	case t.kind == numberToken:
		// A number follows only a symbol or a keyword, but for a path such as a:b.1.
		return t.text[0] != '.' && (before.isPlainName() || before.kind == numberToken)
	}
	return t.isPlainName() && before.isPlainName() && (earlier.isPlainName() || earlier.kind == numberToken)
}

func (t token) isPlainName() bool { return t.isName() && !keywords[t.key] }

func (p *parser) hasNestedType() bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool { return t.key == "ARRAY" || t.key == "MAP" || t.key == "STRUCT" })
}

// object notes an error in text that is well formed so far.
func (p *parser) object(condition fault.Condition, at token, format string, args ...any) {
	switch {
	case p.objection == nil:
		p.objection = p.errorAt(condition, at, format, args...)
	case p.objection.Condition != condition:
		panic(fault.Declined("SQL with errors of more than one kind"))
	}
}

// errorAt returns an error that gives a token's line and column, and points at it.
func (p *parser) errorAt(condition fault.Condition, at token, format string, args ...any) *fault.Error {
	const margin = 100 // characters shown on each side
	lineStart := strings.LastIndexByte(p.text[:at.start], '\n') + 1
	before := []rune(strings.ReplaceAll(p.text[lineStart:at.start], "\t", " "))
	after, _, _ := strings.Cut(p.text[at.start:], "\n")
	shown := string(before[max(0, len(before)-margin):])
	return condition.New("%.200s (line %d, column %d):\n%s%.*s\n%s^\n",
		fmt.Sprintf(format, args...), 1+strings.Count(p.text[:lineStart], "\n"), 1+len(before),
		shown, margin, strings.TrimRight(after, "\r"), strings.Repeat(" ", utf8.RuneCountInString(shown)))
}
