package functions

import (
	"crypto"
	_ "crypto/md5" // registers the digests
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	badCharset      = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_PARAMETER_VALUE.CHARSET", SQLState: "22023"}
	malformedCoding = fault.Condition{Class: fault.Runtime, Name: "MALFORMED_CHARACTER_CODING", SQLState: "22000"}
	malformedUTF8   = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_UTF8_STRING", SQLState: "22029"}
	malformedBinary = fault.Condition{Class: fault.IllegalArgument, Name: "CONVERSION_INVALID_INPUT", SQLState: "22018"}
)

// Character sets, binary encodings and digests.
func init() {
	str, bin := types.String, types.Binary
	declare([]function{
		{Name: "ascii", Args: args(str), Result: is(types.Integer),
			Eval: onText(unary(func(s string) int64 { r, size := utf8.DecodeRuneInString(s); return int64(r) * int64(min(size, 1)) }))},
		{Name: "chr", Aliases: []string{"char"}, Args: args(types.Long), Result: is(str), Eval: unary(func(n int64) string {
			if n < 0 {
				return ""
			}
			return string(rune(n % 256))
		})},
		{Name: "quote", Args: args(str), Result: is(str), Null: always,
			Eval: onText(unary(func(s string) string { return "'" + strings.ReplaceAll(s, "'", `\'`) + "'" }))},

		{Name: "encode", Args: args(str, str), Result: is(bin), Null: always, Eval: onText(binary(encodeText))},
		{Name: "decode", Args: args(anyType, anyType, repeated(anyType)), Rewrite: rewriteDecode},
		{Name: "decode text", Internal: true, Args: args(bin, str), Result: is(str), Null: always, Eval: binary(decodeText)},
		{Name: "is_valid_utf8", Args: args(str), Result: is(types.Boolean), Null: always, Eval: unary(utf8.ValidString)},
		{Name: "try_validate_utf8", Args: args(str), Result: is(str), Null: always,
			Eval: unary(func(s string) any { return orNull(s, utf8.ValidString(s)) })},
		{Name: "validate_utf8", Args: args(str), Result: is(str), Null: always, Eval: unary(func(s string) string {
			if !utf8.ValidString(s) {
				panic(malformedUTF8.New("%q is not valid UTF-8.", s))
			}
			return s
		})},
		{Name: "make_valid_utf8", Args: args(str), Result: is(str), Null: always, Eval: unary(repairUTF8)},

		{Name: "base64", Args: args(bin), Result: is(str), Eval: unary(toBase64)},
		{Name: "unbase64", Args: args(str), Result: is(bin), Eval: unary(fromBase64)},
		{Name: "to_binary", Args: all(args(str, optional(str)), constant(1), checkBinaryFormat), Result: is(bin), Eval: toBinary,
			Null: func(c *call) bool { return binaryFormat(c) != "base64" || c.Args[0].Nullable }},
		{Name: "try_to_binary", Args: all(args(str, optional(str)), constant(1)), Result: is(bin), Null: always,
			Compile: func(c *call, compiler *expr.Compiler) expr.Evaluator {
				convert := compiler.Strict(c, func(v []any) any { return toBinary(c, v) })
				return func(row types.Row) (value any) {
					_ = fault.Try(func() { value = convert(row) }) // any error, the argument's too, gives NULL
					return value
				}
			}},

		{Name: "md5", Args: args(bin), Result: is(str), Eval: unary(func(s string) any { return hexDigest(crypto.MD5, s) })},
		{Name: "sha1", Aliases: []string{"sha"}, Args: args(bin), Result: is(str), Eval: unary(func(s string) any { return hexDigest(crypto.SHA1, s) })},
		{Name: "sha2", Args: args(bin, types.Integer), Result: is(str), Null: always,
			Eval: binary(func(s string, bits int64) any { return hexDigest(sha2Digests[bits], s) })},
		{Name: "crc32", Args: args(bin), Result: is(types.Long), Eval: unary(func(s string) int64 { return int64(crc32.ChecksumIEEE([]byte(s))) })},
	})
}

var sha2Digests = map[int64]crypto.Hash{0: crypto.SHA256, 224: crypto.SHA224, 256: crypto.SHA256, 384: crypto.SHA384, 512: crypto.SHA512}

func hexDigest(kind crypto.Hash, s string) any {
	if kind == 0 {
		return nil
	}
	digest := kind.New()
	digest.Write([]byte(s))
	return hex.EncodeToString(digest.Sum(nil))
}

var charsets = map[string]encoding.Encoding{
	"us-ascii":   encoding.Nop,
	"utf-8":      encoding.Nop,
	"iso-8859-1": charmap.ISO8859_1,
	"utf-16be":   unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf-16le":   unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-16":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"utf-32":     utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

func charsetNamed(name string) encoding.Encoding {
	charset := charsets[strings.ToLower(name)]
	if charset == nil {
		panic(badCharset.New("%q is not one of US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 and UTF-32.", name))
	}
	return charset
}

func encodeText(s, charset string) string {
	encoded, err := charsetNamed(charset).NewEncoder().String(s)
	switch {
	case err != nil, strings.EqualFold(charset, "us-ascii") && !isASCII(s):
		panic(malformedCoding.New("%q has a character that %s lacks.", s, charset))
	case s == "":
		return s // with no byte order mark
	}
	return encoded
}

func decodeText(bytes, charset string) string {
	coding := charsetNamed(charset)
	s, err := coding.NewDecoder().String(bytes)
	switch {
	case err != nil, coding != encoding.Nop && strings.ContainsAny(s, "\ufffd\ufffe\ufeff"):
		panic(fault.Declined("decoding bytes that may be malformed"))
	case !utf8.ValidString(s), strings.EqualFold(charset, "us-ascii") && !isASCII(s):
		panic(malformedCoding.New("The bytes %X are not valid %s.", bytes, charset))
	}
	return s
}

// repairUTF8 puts U+FFFD for each longest run of bytes that could have started a character.
func repairUTF8(s string) string {
	repaired, _ := unicode.UTF8.NewDecoder().String(s) // it replaces, and never fails
	return repaired
}

// rewriteDecode tells the decoding of bytes from Oracle's decode(value, search, result, ..., default).
func rewriteDecode(c *call) *expr.Expr {
	if len(c.Args) == 2 {
		return sibling(c, "decode text", c.Args...)
	}
	var choices []*expr.Expr
	rest := c.Args[1:]
	for ; len(rest) > 1; rest = rest[2:] {
		choices = append(choices, sibling(c, "<=>", repeatable(c, c.Args[0]), rest[0]), rest[1])
	}
	if len(rest) == 0 {
		rest = []*expr.Expr{expr.Literal(nil, types.String)}
	}
	return sibling(c, "when", append(choices, rest[0])...)
}

// toBase64 breaks lines as MIME does.
func toBase64(s string) string {
	const width = 76
	var lines []string
	rest := base64.StdEncoding.EncodeToString([]byte(s))
	for ; len(rest) > width; rest = rest[width:] {
		lines = append(lines, rest[:width])
	}
	return strings.Join(append(lines, rest), "\r\n")
}

var (
	notBase64    = regexp.MustCompile(`[^A-Za-z0-9+/=]`)
	strictBase64 = regexp.MustCompile(`^[A-Za-z0-9+/\t-\r\x1c- ]*={0,2}$`)
)

// fromBase64 skips what is not of the alphabet, as MIME does.
func fromBase64(s string) string {
	bytes, ok := decodeBase64(s)
	if !ok || len(s) == 1 || strings.Count(s, "=") > 1 && !strings.Contains(s, "==") {
		panic(fault.Declined("malformed base64")) // for which Spark has no error condition
	}
	return bytes
}

func decodeBase64(s string) (string, bool) {
	coding := base64.RawStdEncoding
	if strings.Contains(s, "=") {
		coding = base64.StdEncoding
	}
	bytes, err := coding.DecodeString(notBase64.ReplaceAllString(s, ""))
	return string(bytes), err == nil
}

func binaryFormat(c *call) string {
	if len(c.Args) == 1 {
		return "hex"
	}
	format, _ := c.Args[1].Fold().(string)
	return strings.ToLower(format)
}

func checkBinaryFormat(c *call) {
	if format := binaryFormat(c); format != "hex" && format != "base64" && format != "utf-8" && format != "utf8" {
		panic(fault.Declined("to_binary with an unknown format"))
	}
}

func toBinary(c *call, v []any) any {
	s, format := v[0].(string), "hex"
	if len(v) > 1 {
		format = strings.ToLower(v[1].(string))
	}
	switch format {
	case "utf-8", "utf8":
		return wellFormed(s)
	case "hex":
		if bytes := decodeHex(s); bytes != nil {
			return bytes
		}
	case "base64":
		if !isASCII(s) || len(s) == 1 {
			panic(fault.Declined("malformed base64"))
		}
		if bytes, ok := decodeBase64(s); ok && strictBase64.MatchString(s) {
			return bytes
		}
	}
	panic(malformedBinary.New("%s cannot read %q as %s; try_to_binary gives NULL instead.", c.Name, s, format))
}
