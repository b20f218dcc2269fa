package functions

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Searching, replacing and comparing strings.
func init() {
	str, whole := types.String, types.Integer
	declare([]function{
		containing("contains", strings.Contains),
		containing("startswith", strings.HasPrefix),
		containing("endswith", strings.HasSuffix),
		{Name: "instr", Args: args(str, str), Result: is(whole),
			Eval: onText(binary(func(s, part string) int64 { return locate(part, s, 1) }))},
		{Name: "locate", Aliases: []string{"position"}, Args: args(str, str, withDefault(whole, int64(1))), Result: is(whole),
			Null: func(c *call) bool { return anyNullable(c.Args[:2]) }, Compile: compileLocate},
		{Name: "find_in_set", Args: args(str, str), Result: is(whole),
			Eval: binary(func(item, list string) int64 { return int64(slices.Index(strings.Split(list, ","), item) + 1) })},

		{Name: "replace", Args: args(str, str, withDefault(str, "")), Result: is(str), Eval: ternary(replaceText)},
		{Name: "translate", Args: args(str, str, str), Result: is(str), Eval: onText(ternary(translateText))},

		{Name: "levenshtein", Args: args(str, str, optional(whole)), Result: is(whole), Eval: onText(levenshtein)},
		{Name: "soundex", Args: exact(str), Result: is(str), Eval: unary(soundex)},
		{Name: "luhn_check", Args: args(str), Result: is(types.Boolean), Null: always, Eval: unary(passesLuhn)},
	})
}

// containing declares a test of two strings or two binaries.
func containing(name string, holds func(s, part string) bool) function {
	return function{Name: name, Result: is(types.Boolean), Eval: binary(holds),
		Null: func(c *call) bool { return allBinary(c.Args) || anyNullable(c.Args) },
		Args: func(c *call) {
			if args(anyType, anyType)(c); !allBinary(c.Args) {
				args(types.String, types.String)(c)
			}
		}}
}

// locate finds the empty string at 1, wherever the search starts.
func locate(part, s string, start int64) int64 {
	from := inCharacters.offset(s, start-1)
	switch at := strings.Index(s[from:], part); {
	case start < 1 || at < 0:
		return 0
	case part == "":
		return 1
	default:
		return inCharacters.count(s[:from+at]) + 1
	}
}

// compileLocate gives 0, not NULL, for a NULL start.
func compileLocate(c *call, compiler *expr.Compiler) expr.Evaluator {
	start := compiler.Compile(c.Args[2])
	var from int64
	search := compiler.Strict(c.WithArgs(c.Args[:2]...), func(v []any) any {
		return locate(wellFormed(v[0].(string)), wellFormed(v[1].(string)), from)
	})
	return func(row types.Row) any {
		var ok bool
		if from, ok = start(row).(int64); !ok {
			return int64(0)
		}
		return search(row)
	}
}

func replaceText(s, old, replacement string) string {
	if old == "" {
		return s
	}
	checkLength(int64(strings.Count(s, old)) * int64(len(replacement)))
	return strings.ReplaceAll(s, old, replacement)
}

// translateText drops a character that has no counterpart, or whose counterpart is NUL.
func translateText(s, from, to string) string {
	counterparts, targets := map[rune]rune{}, []rune(to)
	for i, r := range slices.Backward([]rune(from)) {
		if counterparts[r] = -1; i < len(targets) && targets[i] != 0 {
			counterparts[r] = targets[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if counterpart, ok := counterparts[r]; ok {
			return counterpart
		}
		return r
	}, s)
}

// levenshtein gives -1 for a distance above the threshold.
func levenshtein(_ *call, v []any) any {
	a, b := []rune(v[0].(string)), []rune(v[1].(string))
	checkLength(int64(len(a)) * int64(len(b)))
	distances := make([]int64, len(b)+1)
	for j := range distances {
		distances[j] = int64(j)
	}
	for _, x := range a {
		diagonal := distances[0]
		distances[0]++
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, distances[j+1] = distances[j+1], min(diagonal, distances[j]+1, distances[j+1]+1)
		}
	}
	if len(v) > 2 && distances[len(b)] > v[2].(int64) {
		return int64(-1)
	}
	return distances[len(b)]
}

// soundex returns a string that does not start with an ASCII letter as it is.
func soundex(s string) string {
	const sounds = "0123012-02245501262301-202" // for A to Z: 0 parts equal sounds, and - does not
	var code []byte
	previous := byte('0')
	for i := range len(s) {
		letter, sound := s[i]&^' ', byte('0')
		switch {
		case letter >= 'A' && letter <= 'Z':
			sound = sounds[letter-'A']
		case i == 0:
			return s
		}
		switch {
		case i == 0:
			code = append(code, letter)
		case sound == '-':
			continue
		case sound != '0' && sound != previous:
			code = append(code, sound)
		}
		previous = sound
	}
	if s == "" {
		return s
	}
	return (string(code) + "000")[:4]
}

func passesLuhn(s string) bool {
	if !isASCII(s) {
		panic(fault.Declined("luhn_check beyond ASCII"))
	}
	sum := 0
	for i := range len(s) {
		digit := int(s[len(s)-1-i]) - '0'
		if digit < 0 || digit > 9 {
			return false
		}
		digit <<= i % 2
		sum += digit/10 + digit%10
	}
	return s != "" && sum%10 == 0
}
