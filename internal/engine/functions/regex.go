package functions

import (
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/javaregex"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	badRegex       = fault.Condition{Class: fault.Runtime, Name: "INVALID_PARAMETER_VALUE.PATTERN", SQLState: "22023"}
	badRegexGroup  = fault.Condition{Class: fault.Runtime, Name: "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", SQLState: "22023"}
	badReplacement = fault.Condition{Class: fault.Runtime, Name: "INVALID_REGEXP_REPLACE", SQLState: "22023"}
)

func init() {
	str, whole := types.String, types.Integer
	one := withDefault(whole, int64(1))
	declare([]function{
		{Name: "rlike", Aliases: []string{"regexp", "regexp_like"}, Args: args(str, str), Result: is(types.Boolean), NullIntolerant: true,
			Display: func(c *call) string { return shownAs(strings.ToUpper(c.Name))(c) },
			Compile: matching(func(_ *call, source string) *javaregex.Regexp { return validRegex(source) })},
		{Name: "like", Args: likeOperands, Result: is(types.Boolean), NullIntolerant: true, Display: displayLike, Compile: matching(likeRegex)},
		{Name: "ilike", Args: likeOperands, Rewrite: func(c *call) *expr.Expr {
			return sibling(c, "like", sibling(c, "lower", c.Args[0]), sibling(c, "lower", c.Args[1]), expr.Literal(c.Option, str))
		}},

		{Name: "regexp_extract", Args: args(str, str, one), Result: is(str), Eval: ternary(func(s, source string, group int64) any {
			return append(extractGroups(s, source, group, 1), "")[0]
		})},
		{Name: "regexp_extract_all", Args: args(str, str, one), Result: is(types.ArrayOf(str, true)),
			Eval: ternary(func(s, source string, group int64) any { return extractGroups(s, source, group, -1) })},
		{Name: "regexp_count", Args: args(str, str), Result: is(whole),
			Eval: binary(func(s, source string) int64 { return int64(len(userRegex(source).Find(s, -1))) })},
		{Name: "regexp_substr", Args: args(str, str), Result: is(str), Null: always, Eval: binary(func(s, source string) any {
			found := append(extractGroups(s, source, 0, 1), "")[0]
			return orNull(found, found != "")
		})},
		// Spark ignores the group, and counts in UTF-16.
		{Name: "regexp_instr", Args: args(str, str, withDefault(whole, int64(0))), Result: is(whole), Eval: binary(func(s, source string) int64 {
			if matches := userRegex(source).Find(s, 1); len(matches) > 0 {
				return int64(utf16Length(s[:matches[0][0]])) + 1
			}
			return 0
		})},
		{Name: "regexp_replace", Args: all(args(str, str, str, one), checkReplacePosition), Result: is(str), Eval: onText(replaceMatches)},
		{Name: "split", Args: args(str, str, withDefault(whole, int64(-1))), Result: is(types.ArrayOf(str, false)), Eval: ternary(splitText)},
	})
}

// userRegex raises Spark's error for a malformed pattern.
func userRegex(source string) *javaregex.Regexp {
	re, err := javaregex.Compile(source)
	if err != nil {
		panic(badRegex.New("The regular expression %q is malformed: %v.", source, err))
	}
	return re
}

// validRegex is for the functions that let Java's own exception through.
func validRegex(source string) *javaregex.Regexp {
	re, err := javaregex.Compile(source)
	if err != nil {
		panic(fault.Declined("a malformed regular expression"))
	}
	return re
}

// matching compiles a test against a pattern. Like Spark, it reads a constant pattern before any row.
func matching(compile func(c *call, source string) *javaregex.Regexp) func(*call, *expr.Compiler) expr.Evaluator {
	return func(c *call, compiler *expr.Compiler) expr.Evaluator {
		var re *javaregex.Regexp
		source := c.Args[1].Value
		if source != nil {
			re = compile(c, source.(string))
		}
		return compiler.Strict(c, func(v []any) any {
			if v[1] != source {
				source, re = v[1], compile(c, v[1].(string))
			}
			return re.Contains(v[0].(string))
		})
	}
}

// likeOperands moves the escape character to the call's Option.
func likeOperands(c *call) {
	c.Option = `\`
	if len(c.Args) == 3 {
		escape, _ := c.Args[2].Value.(string)
		if c.Args[2].Type != types.String || utf16Length(escape) != 1 {
			panic(fault.Declined("an escape that is not one character"))
		}
		c.Args, c.Option = c.Args[:2], escape
	}
	args(types.String, types.String)(c)
}

func displayLike(c *call) string {
	text := pattern("%s LIKE %s")(c)
	if c.Option != `\` {
		text += " ESCAPE '" + strings.ReplaceAll(c.Option.(string), "'", `\'`) + "'"
	}
	return text
}

func likeRegex(c *call, like string) *javaregex.Regexp {
	escape, _ := utf8.DecodeRuneInString(c.Option.(string))
	var source strings.Builder
	escaped, malformed := false, false
	for _, r := range wellFormed(like) {
		switch {
		case escaped:
			escaped, malformed = false, malformed || r != escape && r != '%' && r != '_'
			source.WriteString(javaregex.Quote(string(r)))
		case r == escape:
			escaped = true
		case r == '%':
			source.WriteString(".*")
		case r == '_':
			source.WriteString(".")
		default:
			source.WriteString(javaregex.Quote(string(r)))
		}
	}
	if escaped || malformed { // whether Spark raises its error depends on how it plans the query
		panic(fault.Declined("a LIKE pattern with a misplaced escape"))
	}
	return validRegex(`(?s)\A` + source.String() + `\z`)
}

// extractGroups checks the group only once something has matched.
func extractGroups(s, source string, group int64, limit int) []any {
	re := userRegex(source)
	matches := re.Find(s, limit)
	if len(matches) > 0 && (group < 0 || group > int64(re.Groups())) {
		panic(badRegexGroup.New("The regular expression %q has no group %d: its groups are 0 to %d.", source, group, re.Groups()))
	}
	found := make([]any, len(matches))
	for i, match := range matches {
		found[i] = re.Group(s, match, int(group))
	}
	return found
}

func checkReplacePosition(c *call) {
	if position, ok := foldedArg(c, 3).(int64); ok && position < 1 {
		panic(mismatch("VALUE_OUT_OF_RANGE", "The position of regexp_replace counts from 1, but is %d.", position))
	}
}

func replaceMatches(_ *call, v []any) any {
	s, re, skipped := v[0].(string), userRegex(v[1].(string)), v[3].(int64)-1
	start := inCharacters.offset(s, skipped)
	switch {
	case int64(utf16Length(s[:start])) != inCharacters.count(s[:start]):
		panic(fault.Declined("regexp_replace from a position past a surrogate pair"))
	case skipped > 0 && start == len(s):
		return s
	}
	replaced, err := re.Replace(s[start:], v[2].(string), checkLength)
	if err != nil {
		panic(badReplacement.New("The replacement %q is malformed: %v.", v[2], err))
	}
	return s[:start] + replaced
}

func splitText(s, source string, limit int64) []any {
	var parts []string
	if limit <= 0 {
		limit = -1
	}
	if source == "" && s != "" {
		parts = strings.SplitN(wellFormed(s), "", int(min(limit, int64(len(s)))))
	} else {
		parts = validRegex(source).Split(s, int(limit))
	}
	values := make([]any, len(parts))
	for i, part := range parts {
		values[i] = part
	}
	return values
}
