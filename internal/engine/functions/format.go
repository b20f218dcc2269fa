package functions

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Format returns a value as a cast to string gives it.
func Format(settings *conf.Settings, value any, t *types.Type) string {
	return formatter{settings: settings, plainDecimals: settings.ANSI}.format(value, t)
}

// Pretty returns a value as show gives it.
func Pretty(settings *conf.Settings, value any, t *types.Type) string {
	return formatter{settings: settings, pretty: true, plainDecimals: true}.format(value, t)
}

type formatter struct {
	settings      *conf.Settings
	pretty        bool
	plainDecimals bool // never with an exponent
}

func (f formatter) format(value any, t *types.Type) string {
	switch v := value.(type) {
	case nil:
		if f.pretty {
			return "NULL"
		}
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case float64:
		return floatText(v, t)
	case string:
		if f.pretty && t == types.Binary {
			return fmt.Sprintf("[% X]", v)
		}
		return v
	case types.Decimal:
		if f.plainDecimals {
			return v.StringFixed(-v.Exponent())
		}
		return scientificText(v)
	case types.Map:
		entries := make([]string, len(v.Keys))
		for i, key := range v.Keys {
			entries[i] = f.format(key, t.Key) + " -> " + f.format(v.Values[i], t.Elem)
		}
		return "{" + strings.Join(entries, ", ") + "}"
	case []any:
		elements := make([]string, len(v))
		for i, element := range v {
			elements[i] = f.format(element, t.At(i))
		}
		if t.Kind == types.StructKind {
			return "{" + strings.Join(elements, ", ") + "}"
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	if t.IsIntegral() {
		return strconv.FormatInt(value.(int64), 10)
	}
	return temporalText(f.settings, value, t)
}

// scientificText writes a decimal as Java's BigDecimal does: with an exponent below 1e-6.
func scientificText(d types.Decimal) string {
	digits := d.Abs().Coefficient().String()
	exponent := len(digits) - 1 + int(d.Exponent())
	if exponent >= -6 {
		return d.StringFixed(-d.Exponent())
	}
	if len(digits) > 1 {
		digits = digits[:1] + "." + digits[1:]
	}
	if d.IsNegative() {
		digits = "-" + digits
	}
	return digits + "E" + strconv.Itoa(exponent)
}
