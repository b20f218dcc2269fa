package functions

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/javaregex"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Functions of the case and class of characters.
func init() {
	str := types.String
	declare([]function{
		{Name: "upper", Aliases: []string{"ucase"}, Args: args(str), Result: is(str), Eval: unary(upperCase)},
		{Name: "lower", Aliases: []string{"lcase"}, Args: args(str), Result: is(str), Eval: unary(lowerCase)},
		{Name: "initcap", Args: args(str), Result: is(str), Eval: unary(func(s string) string { return recase(s, true) })},
		{Name: "mask", Result: is(str), Null: always, Compile: eager(onText(mask)),
			Args: all(exact(str, withDefault(str, "X"), withDefault(str, "x"), withDefault(str, "n"), withDefault(str, nil)), checkMasks)},
	})
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// knownCase declines characters whose case ICU, which has a newer Unicode, may map otherwise than Go.
func knownCase(s string) string {
	const recased = "\u019b\u0264\u0295\u0345\ua7d3\ua7d5\U0001171e"
	for _, r := range wellFormed(s) {
		pictograph := r >= 0x1F300 && r <= 0x1FAFF
		if r >= utf8.RuneSelf && (unicode.Is(unicode.Cn, r) && !pictograph || strings.ContainsRune(recased, r)) {
			panic(fault.Declined("the case of a character that is new to Unicode"))
		}
	}
	return s
}

func upperCase(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(knownCase(s))
}

func lowerCase(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return recase(s, false)
}

// recase lowers s; with capitals, it gives title case to whatever starts s or follows a space.
func recase(s string, capitals bool) string {
	var out strings.Builder
	for i, r := range knownCase(s) {
		switch first := capitals && (i == 0 || s[i-1] == ' '); {
		case first && r < utf8.RuneSelf:
			out.WriteRune(unicode.ToTitle(r))
		case first:
			out.WriteString(cases.Title(language.Und).String(string(r)))
		case r == 'İ':
			out.WriteString("i\u0307")
		case r == 'Σ' && endsWord(s[:i], s[i+len("Σ"):]):
			out.WriteRune('ς')
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

// endsWord is Unicode's Final_Sigma condition, on which x/text differs from ICU after a digit.
func endsWord(before, after string) bool {
	ignorable := func(r rune) bool {
		return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) ||
			strings.ContainsRune("'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a", r)
	}
	cased := func(r rune, _ int) bool {
		return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
	}
	return cased(utf8.DecodeLastRuneInString(strings.TrimRightFunc(before, ignorable))) &&
		!cased(utf8.DecodeRuneInString(strings.TrimLeftFunc(after, ignorable)))
}

func checkMasks(c *call) {
	for i := 1; i < len(c.Args); i++ {
		if s, ok := foldedArg(c, i).(string); ok && inCharacters.count(s) != 1 {
			panic(mismatch("INPUT_SIZE_NOT_ONE", "Argument %d of mask must be one character, not %q.", i+1, s))
		}
	}
}

// mask works on UTF-16, so each half of a surrogate pair is an "other" character.
func mask(_ *call, v []any) any {
	if v[0] == nil {
		return nil
	}
	var out strings.Builder
	for _, r := range v[0].(string) {
		cover, halves := v[4], 1
		switch {
		case r > 0xFFFF:
			halves = 2
		case !javaregex.Knows(r):
			panic(fault.Declined("masking a character that is new to Unicode"))
		case unicode.IsUpper(r):
			cover = v[1]
		case unicode.IsLower(r):
			cover = v[2]
		case unicode.IsDigit(r):
			cover = v[3]
		}
		switch cover, ok := cover.(string); {
		case !ok:
			out.WriteRune(r)
		case len(cover) == utf8.UTFMax:
			panic(fault.Declined("a mask beyond the basic plane"))
		default:
			out.WriteString(strings.Repeat(cover, halves))
		}
	}
	return out.String()
}
