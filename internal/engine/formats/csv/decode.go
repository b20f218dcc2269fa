package csv

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Decoder turns records into rows.
type Decoder struct {
	*Codec
	wanted  []types.Field
	places  []int // of the wanted columns in a record
	corrupt int   // the place in a row of the column for corrupt records, or -1
	width   int   // how many fields a sound record has, or -1 for any number
}

// Decoder returns a decoder of some of a schema's columns. Spark looks at no
// others, so what is malformed depends on which are wanted.
func (c *Codec) Decoder(schema, wanted *types.Type) *Decoder {
	d := &Decoder{Codec: c}
	schema, _ = c.Split(schema)
	wanted, d.corrupt = c.Split(wanted)
	d.wanted, d.width = wanted.Fields, len(schema.Fields)
	place := 0
	for _, field := range d.wanted {
		place += slices.IndexFunc(schema.Fields[place:], func(f types.Field) bool { return f.Name == field.Name })
		d.places = append(d.places, place)
		place++
	}
	if len(d.wanted) < d.width && !c.MultiLine {
		d.width = -1
	}
	return d
}

// Append appends a record's row, unless the mode drops it.
func (d *Decoder) Append(rows []types.Row, record Record) []types.Row {
	if d.width < 0 && len(d.wanted) > 0 {
		d.checkSkippable(record.Text)
	}
	row, sound := make(types.Row, len(d.wanted)), d.width < 0 || d.width == len(record.Fields)
	for i, place := range d.places {
		if place >= len(record.Fields) || record.Fields[place] == d.null {
			continue
		}
		if value, ok := d.convert(record.Fields[place], d.wanted[i].Type); ok {
			row[i] = value
		} else {
			sound = false
		}
	}
	if !sound && d.corrupt >= 0 && d.MultiLine {
		panic(fault.Declined("the text of a corrupt record in multi-line CSV"))
	}
	return d.Admit(rows, row, d.corrupt, record.Text, sound)
}

func (c *Codec) convert(text string, t *types.Type) (any, bool) {
	switch {
	case t == types.String, t == types.Binary:
		return text, true
	case t.IsIntegral():
		return scalar.Integer(text, t)
	case t.IsFloating():
		return c.float(text, t)
	case t.IsDecimal():
		return c.scalars.Decimal(text, t)
	case t == types.Boolean:
		return scalar.Boolean(text)
	case t.IsDatetime():
		return c.scalars.Datetime(text, t)
	}
	panic(fault.Declined("CSV read as %s", t.Name()))
}

func (c *Codec) float(text string, t *types.Type) (float64, bool) {
	switch text {
	case c.nan:
		return types.NaN, true
	case c.negative:
		return math.Inf(-1), true
	case c.infinity:
		return math.Inf(1), true
	}
	return c.scalars.ParseFloat(text, t)
}

// Names returns the names of the columns, given the first record.
func (c *Codec) Names(first Record) []string {
	uses := map[string]int{}
	for _, name := range first.Fields {
		uses[strings.ToLower(name)]++
	}
	names := slices.Clone(first.Fields)
	for i, name := range names {
		if !c.Header || name == "" || name == c.null {
			names[i] = "_c" + strconv.Itoa(i)
		} else if uses[strings.ToLower(name)] > 1 {
			names[i] += strconv.Itoa(i)
		}
	}
	return names
}

// Observe widens the types of columns, which start as void, to hold a record.
func (c *Codec) Observe(columns []*types.Type, record Record) {
	for i, text := range record.Fields[:min(len(columns), len(record.Fields))] {
		if text != "" && text != c.null {
			columns[i] = c.Wider(columns[i], c.guess(text, columns[i]))
		}
	}
}

// guesses holds the kinds that inference tries, in order. It never goes back to an earlier one.
var guesses = []*types.Type{types.Integer, types.Long, types.DecimalOf(types.MaxPrecision, 0), types.Double, types.Date, types.Timestamp, types.Boolean, types.String}

func (c *Codec) guess(text string, soFar *types.Type) *types.Type {
	for _, t := range guesses[max(0, slices.IndexFunc(guesses, func(t *types.Type) bool { return t.Kind == soFar.Kind })):] {
		switch {
		case t.IsDecimal():
			if d, ok := c.scalars.ParseDecimal(text); ok && d.Exponent() == 0 && d.NumDigits() <= t.Precision {
				return types.DecimalOf(d.NumDigits(), 0)
			}
		case t.IsDatetime():
			if (t != types.Date || c.preferDate) && c.scalars.Is(text, t) {
				return t
			}
		default:
			if _, ok := c.convert(text, t); ok {
				return t
			}
		}
	}
	return types.String
}

// Wider returns the type of a column that holds values of two inferred types.
func (c *Codec) Wider(a, b *types.Type) *types.Type {
	if a != b && a.IsDatetime() && b.IsDatetime() && c.scalars.DatesAreTimestamps() {
		return types.Timestamp
	}
	return scalar.Wider(a, b)
}

// Schema returns the schema of columns with these names and observed types.
func Schema(names []string, columns []*types.Type) *types.Type {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		if fields[i] = (types.Field{Name: name, Type: columns[i], Nullable: true}); columns[i] == types.Null {
			fields[i].Type = types.String
		}
	}
	return types.StructOf(fields...)
}
