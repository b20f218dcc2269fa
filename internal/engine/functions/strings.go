package functions

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var stringOrBinary = oneOf(types.String, types.Binary)

// Measuring, cutting and joining strings.
func init() {
	str, whole := types.String, types.Integer
	declare([]function{
		{Name: "length", Aliases: []string{"len", "char_length", "character_length"}, Args: args(stringOrBinary), Result: is(whole),
			Eval: func(c *call, v []any) any { return unitsOf(c).count(v[0].(string)) }},
		{Name: "octet_length", Args: args(stringOrBinary), Result: is(whole), Eval: unary(func(s string) int64 { return int64(len(s)) })},
		{Name: "bit_length", Args: args(stringOrBinary), Result: is(whole), Eval: unary(func(s string) int64 { return 8 * int64(len(s)) })},

		{Name: "substring", Aliases: []string{"substr"}, Args: args(stringOrBinary, whole, withDefault(whole, int64(math.MaxInt32))), Result: likeArg(0),
			Eval: func(c *call, v []any) any { return unitsOf(c).substring(v[0].(string), v[1].(int64), v[2].(int64)) }},
		{Name: "left", Args: args(stringOrBinary, whole),
			Rewrite: func(c *call) *expr.Expr { return sibling(c, "substring", c.Args[0], integer(1), c.Args[1]) }},
		{Name: "right", Args: args(str, whole), Result: is(str), Null: always,
			Eval: binary(func(s string, n int64) string { return inCharacters.substring(s, -max(n, 0), n) })},
		{Name: "substring_index", Args: args(str, str, whole), Result: is(str), Eval: ternary(substringIndex)},
		{Name: "split_part", Args: args(str, str, whole), Result: is(str), Null: always, Eval: onText(ternary(splitPart))},
		{Name: "overlay", Args: all(args(stringOrBinary, stringOrBinary, whole, withDefault(whole, int64(-1))), sameTypes(0, 2)),
			Result: likeArg(0), Eval: overlay},

		trimming("trim", "BOTH", strings.Trim),
		trimming("ltrim", "LEADING", strings.TrimLeft),
		trimming("rtrim", "TRAILING", strings.TrimRight),
		{Name: "btrim", Args: args(str, optional(str)), Rewrite: func(c *call) *expr.Expr {
			return sibling(c, "trim", append(slices.Clone(c.Args[1:]), c.Args[0])...)
		}},
		{Name: "lpad", Args: padArgs, Result: likeArg(0), Eval: padding(func(s, fill string) string { return fill + s })},
		{Name: "rpad", Args: padArgs, Result: likeArg(0), Eval: padding(func(s, fill string) string { return s + fill })},
		{Name: "repeat", Args: args(str, whole), Result: is(str), Eval: binary(repeatText)},
		{Name: "space", Args: args(whole), Result: is(str), Eval: unary(func(n int64) string { return repeatText(" ", n) })},
		{Name: "reverse", Args: args(oneOf(str, types.Binary, anyArray)), Result: likeArg(0), Eval: reverseValue},

		{Name: "concat", Args: concatArgs, Compile: untilNull(concatenate), Result: func(c *call) *types.Type {
			if len(c.Args) == 0 {
				return str
			}
			return likeArgs(c)
		}},
		{Name: "concat_ws", Args: args(str, repeated(oneOf(types.ArrayOf(str, true), str))), Result: is(str), Null: nullLikeArg(0),
			Compile: eager(func(_ *call, v []any) any {
				if v[0] == nil {
					return nil
				}
				return joinTexts(v[1:], v[0].(string), nil)
			})},
		{Name: "elt", Args: eltArgs, Result: likeArg(1), Null: always, Conditional: true, Compile: compileElt},
	})
}

// wellFormed declines a string that is not UTF-8, which each of Spark's functions reads in its own way.
func wellFormed(s string) string {
	if !utf8.ValidString(s) {
		panic(fault.Declined("a string that is not valid UTF-8"))
	}
	return s
}

// onText declines before eval sees a string that is not [wellFormed].
func onText(eval func(*call, []any) any) func(*call, []any) any {
	return func(c *call, v []any) any {
		for i, arg := range c.Args {
			if s, ok := v[i].(string); ok && arg.Type == types.String {
				wellFormed(s)
			}
		}
		return eval(c, v)
	}
}

// units says what positions and lengths count.
type units bool

const (
	inCharacters units = false
	inBytes      units = true
)

func unitsOf(c *call) units { return c.Args[0].Type == types.Binary }

func (u units) count(s string) int64 {
	if u == inBytes {
		return int64(len(s))
	}
	return int64(utf8.RuneCountInString(wellFormed(s)))
}

// offset returns the byte at which the n-th unit starts, kept within s.
func (u units) offset(s string, n int64) int {
	if u == inBytes {
		return int(min(max(n, 0), int64(len(s))))
	}
	for offset := range s {
		if n--; n < 0 {
			return offset
		}
	}
	return len(s)
}

// substring counts from 1, or back from the end; 0 means 1.
func (u units) substring(s string, position, length int64) string {
	start := max(position-1, 0)
	if count := u.count(s); position < 0 {
		start = count + position
	}
	if u == inBytes && (start+length < math.MinInt32 || position < math.MinInt32/2) {
		panic(fault.Declined("a binary substring whose bounds overflow"))
	}
	return s[u.offset(s, start):u.offset(s, start+max(length, 0))]
}

// substringIndex counts delimiters that overlap, too.
func substringIndex(s, delimiter string, count int64) string {
	if delimiter == "" || count == 0 {
		return ""
	}
	if count == math.MinInt32 {
		panic(fault.Declined("substring_index with a count that overflows"))
	}
	for from := 0; count > 0; count-- {
		at := strings.Index(s[from:], delimiter)
		if at < 0 {
			return s
		}
		if from += at + 1; count == 1 {
			return s[:from-1]
		}
	}
	for until := len(s); ; count++ {
		at := strings.LastIndex(s[:until], delimiter)
		if at < 0 {
			return s
		}
		if until = at + len(delimiter) - 1; count == -1 {
			return s[until+1:]
		}
	}
}

func splitPart(s, delimiter string, n int64) string {
	parts := []string{s}
	if delimiter != "" {
		parts = strings.Split(s, delimiter)
	}
	if i, ok := ordinalIndex(n, len(parts)); ok {
		return parts[i]
	}
	return ""
}

func overlay(c *call, v []any) any {
	u, s, patch, position, length := unitsOf(c), v[0].(string), v[1].(string), v[2].(int64), v[3].(int64)
	if length < 0 {
		length = u.count(patch)
	}
	return u.substring(s, 1, types.Integer.Wrap(position-1)) + patch + u.substring(s, types.Integer.Wrap(position+length), math.MaxInt32)
}

// trimming declares a trim. The characters to remove, if given, come first and are evaluated last.
func trimming(name, side string, trim func(s, characters string) string) function {
	return function{Name: name, Args: args(types.String, optional(types.String)), Result: is(types.String),
		Display: func(c *call) string {
			if len(c.Args) == 1 {
				return shownAs(name)(c)
			}
			return pattern("TRIM(" + side + " %s FROM %s)")(c)
		},
		Compile: func(c *call, compiler *expr.Compiler) expr.Evaluator {
			return compiler.Strict(c.WithArgs(backwards(slices.Clone(c.Args))...), func(v []any) any {
				if len(v) == 1 {
					return trim(v[0].(string), " ")
				}
				return trim(wellFormed(v[0].(string)), wellFormed(v[1].(string)))
			})
		}}
}

func allBinary(some []*expr.Expr) bool {
	return !slices.ContainsFunc(some, func(arg *expr.Expr) bool { return arg.Type != types.Binary })
}

func padArgs(c *call) {
	args(anyType, anyType, optional(anyType))(c)
	if allBinary(c.Args[:1]) && allBinary(c.Args[2:]) {
		args(types.Binary, types.Integer, withDefault(types.Binary, "\x00"))(c)
		return
	}
	args(types.String, types.Integer, withDefault(types.String, " "))(c)
}

func padding(join func(s, fill string) string) func(*call, []any) any {
	return func(c *call, v []any) any {
		u, s, length, pad := unitsOf(c), v[0].(string), v[1].(int64), v[2].(string)
		missing := length - u.count(s)
		if u == inBytes && length < 0 || missing < math.MinInt32 {
			panic(fault.Declined("padding to this negative length"))
		}
		if missing <= 0 || pad == "" {
			return s[:u.offset(s, length)]
		}
		return join(s, repeatText(pad, missing/u.count(pad))+pad[:u.offset(pad, missing%u.count(pad))])
	}
}

func repeatText(s string, times int64) string {
	checkLength(int64(len(s)) * times)
	return strings.Repeat(s, int(max(times, 0)))
}

func reverseValue(c *call, v []any) any {
	switch c.Type {
	case types.String:
		return string(backwards([]rune(wellFormed(v[0].(string)))))
	case types.Binary:
		return string(backwards([]byte(v[0].(string))))
	}
	return backwards(slices.Clone(v[0].([]any)))
}

func backwards[T any](values []T) []T {
	slices.Reverse(values)
	return values
}

// sameTypes requires one type of the arguments from first up to end, or to the last.
func sameTypes(first, end int) func(*call) {
	return func(c *call) {
		for _, arg := range c.Args[first:min(end, len(c.Args))] {
			if !arg.Type.Same(c.Args[first].Type) {
				panic(differentTypes(c))
			}
		}
	}
}

// castWherePossible casts each of the arguments, in place, if an implicit cast allows.
func castWherePossible(c *call, some []*expr.Expr, p param) {
	for i, arg := range some {
		if t := implicitType(c.Settings.ANSI, arg.Type, p); t != nil {
			some[i] = Coerce(c.Settings, arg, t)
		}
	}
}

func concatArgs(c *call) {
	args(repeated(anyType))(c)
	switch {
	case allBinary(c.Args):
	case !slices.ContainsFunc(c.Args, func(arg *expr.Expr) bool { return arg.Type.Kind != types.ArrayKind }):
		unify(c, c.Args)
	default:
		castWherePossible(c, c.Args, types.String)
	}
	all(exact(repeated(oneOf(types.String, types.Binary, anyArray))), sameTypes(0, len(c.Args)))(c)
}

func concatenate(c *call, v []any) any {
	if c.Type.Kind == types.ArrayKind {
		return flattenArrays(v)
	}
	return joinTexts(v, "", nil)
}

// joinTexts joins strings and arrays of them. A NULL becomes ifNull, or is left out if that is NULL too.
func joinTexts(values []any, separator string, ifNull any) string {
	parts, length := make([]string, 0, len(values)), int64(0)
	var add func(values []any)
	add = func(values []any) {
		for _, value := range values {
			if value == nil {
				value = ifNull
			}
			switch value := value.(type) {
			case string:
				parts, length = append(parts, value), length+int64(len(value)+len(separator))
			case []any:
				add(value)
			}
		}
	}
	add(values)
	checkLength(length)
	return strings.Join(parts, separator)
}

func eltArgs(c *call) {
	args(types.Integer, anyType, repeated(anyType))(c)
	if !allBinary(c.Args[1:]) {
		args(types.Integer, repeated(types.String))(c)
	}
}

func compileElt(c *call, compiler *expr.Compiler) expr.Evaluator {
	parts := compiler.All(c.Args)
	return func(row types.Row) any {
		switch n, ok := parts[0](row).(int64); {
		case !ok:
			return nil
		case n < 1 || n >= int64(len(parts)):
			return failOrNull(c, badArrayIndex.New("elt has no choice %d among its %d.", n, len(parts)-1))
		default:
			return parts[n](row)
		}
	}
}
