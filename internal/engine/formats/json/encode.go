package json

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Append appends a value as JSON.
func (c *Codec) Append(out []byte, value any, t *types.Type) []byte {
	switch v := value.(type) {
	case nil:
		return append(out, "null"...)
	case float64:
		return appendFloat(out, c.scalars, v, t)
	case string:
		if t == types.Binary {
			v = base64.StdEncoding.EncodeToString([]byte(v))
		}
		return appendString(out, v, false)
	case types.Map:
		out = append(out, '{')
		for i, key := range v.Keys {
			out = c.Append(appendName(out, c.keyText(key, t.Key), false), v.Values[i], t.Elem)
		}
		return append(out, '}')
	case []any:
		if t.Kind == types.StructKind {
			return c.appendStruct(out, v, t)
		}
		out = append(out, '[')
		for _, element := range v {
			out = c.Append(separate(out), element, t.Elem)
		}
		return append(out, ']')
	}
	if t.IsNumeric() || t == types.Boolean {
		return append(out, c.scalars.Text(value, t)...)
	}
	return appendString(out, c.scalars.Text(value, t), false)
}

func (c *Codec) appendStruct(out []byte, values []any, t *types.Type) []byte {
	out = append(out, '{')
	for i, field := range t.Fields {
		if values[i] != nil || !c.omitNulls {
			out = c.Append(appendName(out, field.Name, false), values[i], field.Type)
		}
	}
	return append(out, '}')
}

// keyText shows a map's key as the JVM shows Spark's inner value: a date is a count of days.
func (c *Codec) keyText(key any, t *types.Type) string {
	if n, ok := key.(int64); ok {
		return strconv.FormatInt(n, 10)
	}
	if !t.IsAtomic() || t == types.Binary {
		panic(fault.Declined("JSON of a map whose keys are %s", t.Name()))
	}
	return c.scalars.Text(key, t)
}

// separate appends a comma, unless an array or object has just begun.
func separate(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func appendName(out []byte, name string, escapePairs bool) []byte {
	return append(appendString(separate(out), name, escapePairs), ':')
}

func appendFloat(out []byte, scalars *scalar.Codec, x float64, t *types.Type) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return appendString(out, scalars.Text(x, t), false)
	}
	return append(out, scalars.Text(x, t)...)
}

// appendString quotes text. Jackson escapes surrogate pairs when it writes
// bytes, but not when it writes characters.
func appendString(out []byte, text string, escapePairs bool) []byte {
	if !utf8.ValidString(text) {
		panic(fault.Declined("a string that is not valid UTF-8"))
	}
	out = append(out, '"')
	for _, r := range text {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			out = append(out, '\\', escapeLetters[i])
		case r < ' ':
			out = fmt.Appendf(out, `\u%04X`, r)
		case r > 0xFFFF && escapePairs:
			high, low := utf16.EncodeRune(r)
			out = fmt.Appendf(out, `\u%04X\u%04X`, high, low)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

// copier writes parsed JSON again as Jackson does: compactly, and with each
// fraction passed through a double.
type copier struct{ scalars *scalar.Codec }

func (c copier) copy(out []byte, v *value) []byte { return c.write(out, v, true) }

func (c copier) write(out []byte, v *value, escapePairs bool) []byte {
	switch v.kind {
	case quoted:
		return appendString(out, v.text, escapePairs)
	case integer:
		n, _ := c.scalars.ParseDecimal(v.text)
		return append(out, n.String()...)
	case fraction:
		return appendFloat(out, c.scalars, floatOf(c.scalars, v, types.Double), types.Double)
	case array:
		out = append(out, '[')
		for i := range v.items {
			out = c.write(separate(out), &v.items[i], escapePairs)
		}
		return append(out, ']')
	case object:
		out = append(out, '{')
		for i, name := range v.names {
			out = c.write(appendName(out, name, escapePairs), &v.items[i], escapePairs)
		}
		return append(out, '}')
	}
	return append(out, v.text...)
}
