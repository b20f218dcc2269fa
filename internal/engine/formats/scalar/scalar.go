// Package scalar turns single values into the text of CSV and JSON, and back.
// Spark uses Java's parsers there, which are stricter than its casts.
package scalar

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Casts are the conversions that the text formats share with casts. They are
// handed in because package functions, which has them, imports this one.
type Casts struct {
	Format       func(settings *conf.Settings, value any, t *types.Type) string
	ParseFloat   func(text string, t *types.Type) (float64, bool)
	ParseDecimal func(text string) (types.Decimal, bool)
}

// Codec converts values under one set of options. It is for one goroutine.
type Codec struct {
	Casts
	settings conf.Settings

	patterns   map[*types.Type]string // those that the options give
	parsers    map[*types.Type]*temporal.Parser
	formatters map[*types.Type]*temporal.Formatter
}

// New reads the options that CSV and JSON share.
func New(casts Casts, settings *conf.Settings, options *option.Set) *Codec {
	c := &Codec{Casts: casts, settings: *settings}
	c.settings.ANSI = false // so that a tiny decimal has an exponent, as Java writes it
	options.Choice("locale", "EN-US")
	c.readTimeOptions(options)
	return c
}

// Text writes a value that is neither NULL nor nested.
func (c *Codec) Text(value any, t *types.Type) string {
	if t.IsDatetime() {
		return c.datetimeText(value.(int64), t)
	}
	return c.Format(&c.settings, value, t)
}

// Integer reads a value of an integral type.
func Integer(text string, t *types.Type) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, t.Bits())
	if err != nil && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) }) &&
		strings.TrimFunc(strings.TrimLeft(text, "+-"), unicode.IsDigit) == "" {
		panic(fault.Declined("a number whose digits are not ASCII"))
	}
	return n, err == nil
}

// Boolean reads true or false, in any case.
func Boolean(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// Decimal reads a value of a decimal type. Commas count for nothing, wherever they are.
func (c *Codec) Decimal(text string, t *types.Type) (types.Decimal, bool) {
	d, ok := c.ParseDecimal(strings.ReplaceAll(text, ",", ""))
	if !ok {
		return d, false
	}
	return t.Fit(d)
}

// Wider returns the type that inference gives a column with values of two types.
func Wider(a, b *types.Type) *types.Type {
	switch {
	case a.Equal(b), b == types.Null:
		return a
	case a == types.Null:
		return b
	case !a.IsNumeric() || !b.IsNumeric():
		return types.String
	case a == types.Double || b == types.Double:
		return types.Double
	case a.IsIntegral() && b.IsIntegral():
		return types.Long
	}
	a, b = types.DecimalFor(a), types.DecimalFor(b)
	scale := max(a.Scale, b.Scale)
	if precision := scale + max(a.Precision-a.Scale, b.Precision-b.Scale); precision <= types.MaxPrecision {
		return types.DecimalOf(precision, scale)
	}
	return types.Double
}
