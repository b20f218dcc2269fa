package json

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var arrayAsStruct = fault.Condition{Class: fault.Runtime, Name: "MALFORMED_RECORD_IN_PARSING.CANNOT_PARSE_JSON_ARRAYS_AS_STRUCTS", SQLState: "22023"}

// fit says how well a value suited its type.
type fit uint8

const (
	whole   fit = iota
	partial     // a field inside it is NULL instead, and the record is malformed
	unfit       // there is no value
)

// Decoder turns records into values of one type.
type Decoder struct {
	*Codec
	t       *types.Type
	corrupt int // the place of the column for corrupt records, or -1
	places  map[*types.Type]map[string]int
}

// Decoder returns a decoder of a struct, an array or a map.
func (c *Codec) Decoder(t *types.Type) *Decoder {
	d := &Decoder{Codec: c, places: map[*types.Type]map[string]int{}}
	d.t, d.corrupt = c.Split(t)
	return d
}

// Append appends a record's rows. An array or a map is the one value of its row.
func (d *Decoder) Append(rows []types.Row, record string) []types.Row {
	v, failure := d.read(record)
	if v == nil && failure == nil {
		return rows
	}
	if failure != nil && failure.resumes {
		panic(fault.Declined("JSON with a syntax error inside a string or a nested value"))
	}
	found, how := []any{nil}, unfit
	if v != nil && v.kind != null {
		found, how = d.root(v)
	}
	for _, result := range found {
		row, ok := result.([]any)
		if d.t.Kind != types.StructKind {
			row = types.Row{result}
		} else if !ok {
			row = make(types.Row, len(d.t.Fields))
		}
		rows = d.Admit(rows, row, d.corrupt, record, how == whole)
	}
	return rows
}

func (d *Decoder) root(v *value) ([]any, fit) {
	var result any
	how := unfit
	switch {
	case v.kind == array && d.t.Kind == types.StructKind && d.FromFile:
		if result, how = d.elements(v, d.t, false); how != unfit {
			return result.([]any), how
		}
	case v.kind == array && d.t.Kind == types.StructKind && d.Mode == option.FailFast:
		panic(arrayAsStruct.New("The record %.200q is an array, but the schema is a struct and the mode is FAILFAST.", v.source))
	case v.kind == object && d.t.Kind == types.ArrayKind && d.t.Elem.Kind == types.StructKind:
		result, how = d.fields(v, d.t.Elem)
		result = []any{result}
	default:
		result, how = d.convert(v, d.t)
	}
	return []any{result}, how
}

func (d *Decoder) convert(v *value, t *types.Type) (any, fit) {
	switch {
	case v.kind == null:
		return nil, whole
	case v.kind == object && t.Kind == types.StructKind:
		return d.fields(v, t)
	case v.kind == array && t.Kind == types.ArrayKind:
		return d.elements(v, t.Elem, true)
	case v.kind == object && t.Kind == types.MapKind:
		values, how := d.elements(v, t.Elem, true)
		if how == unfit {
			return nil, unfit
		}
		return types.Map{Keys: d.keys(v), Values: values.([]any)}, how
	}
	if result, ok := d.atom(v, t); ok {
		return result, whole
	}
	return nil, unfit
}

func (d *Decoder) keys(v *value) []any {
	keys, seen := make([]any, len(v.names)), map[string]bool{}
	for i, name := range v.names {
		if seen[name] { // Spark keeps both, and each function makes something else of them
			panic(fault.Declined("a JSON object with a repeated key, read as a map"))
		}
		keys[i], seen[name] = name, true
	}
	return keys
}

func (d *Decoder) elements(v *value, t *types.Type, nullable bool) (any, fit) {
	values, worst := make([]any, len(v.items)), whole
	for i := range v.items {
		element, how := d.convert(&v.items[i], t)
		if how == unfit || element == nil && !nullable {
			return nil, unfit
		}
		values[i], worst = element, max(worst, how)
	}
	return values, worst
}

func (d *Decoder) fields(v *value, t *types.Type) (any, fit) {
	places := d.places[t]
	if places == nil {
		places = map[string]int{}
		for i, field := range t.Fields {
			places[field.Name] = i
		}
		d.places[t] = places
	}
	row, worst := make(types.Row, len(t.Fields)), whole
	for i, name := range v.names {
		place, wanted := places[name]
		if !wanted {
			continue
		}
		result, how := d.convert(&v.items[i], t.Fields[place].Type)
		if how != unfit {
			row[place] = result
		}
		worst = max(worst, min(how, partial))
	}
	return row, worst
}

var nonNumbers = map[string]float64{
	"NaN": types.NaN, "Infinity": math.Inf(1), "+Infinity": math.Inf(1), "+INF": math.Inf(1), "-Infinity": math.Inf(-1), "-INF": math.Inf(-1),
}

func (d *Decoder) atom(v *value, t *types.Type) (any, bool) {
	number := v.kind == integer || v.kind == fraction
	switch {
	case t == types.String && v.kind == quoted:
		return v.text, true
	case t == types.String && d.Verbatim:
		return v.source, true
	case t == types.String:
		return string(copier{d.scalars}.copy(nil, v)), true
	case t == types.Boolean:
		return v.text == "true", v.kind == boolean
	case t == types.Byte && v.kind == integer: // Jackson takes an unsigned byte too
		n, ok := scalar.Integer(v.text, types.Short)
		return t.Wrap(n), ok && n >= math.MinInt8 && n <= math.MaxUint8
	case t.IsIntegral() && v.kind == integer:
		return scalar.Integer(v.text, t)
	case t.IsFloating() && number:
		return floatOf(d.scalars, v, t), true
	case t.IsFloating() && v.kind == quoted:
		x, ok := nonNumbers[v.text]
		if ok = ok && d.nonNumbers; !ok && v.text != "" && d.Mode == option.FailFast {
			panic(fault.Declined("a JSON string for a floating-point column under FAILFAST"))
		}
		return x, ok
	case t.IsDecimal() && (number || v.kind == quoted):
		return d.scalars.Decimal(v.text, t)
	case t == types.Timestamp && v.kind == integer:
		seconds, ok := scalar.Integer(v.text, types.Long)
		return seconds * 1_000_000, ok
	case t.IsDatetime() && v.kind == quoted && v.text != "":
		when, ok := d.scalars.Datetime(v.text, t)
		if !ok && t == types.Date && !d.scalars.HasPattern(t) {
			if _, days := scalar.Integer(v.text, types.Integer); days {
				panic(fault.Declined("a JSON date given as a count of days"))
			}
		}
		return when, ok
	case t == types.Binary && v.kind == quoted:
		if decoded, err := base64.StdEncoding.DecodeString(v.text); err == nil && !strings.ContainsAny(v.text, "\r\n") {
			return string(decoded), true
		}
		panic(fault.Declined("JSON binary that is not plain Base64"))
	case t == types.Null, t == types.Calendar, t.IsInterval():
		panic(fault.Declined("JSON read as %s", t))
	}
	return nil, false
}

func floatOf(scalars *scalar.Codec, v *value, t *types.Type) float64 {
	if x, ok := nonNumbers[v.text]; ok {
		return x
	}
	x, _ := scalars.ParseFloat(v.text, t)
	if x == 0 && v.kind == integer && v.text[0] == '-' {
		panic(fault.Declined("the JSON number -0"))
	}
	return x
}

// HasStringKeys reports whether the keys of every map in a type are strings.
func HasStringKeys(t *types.Type) bool {
	return (t.Key == nil || t.Key == types.String) && (t.Elem == nil || HasStringKeys(t.Elem)) &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !HasStringKeys(f.Type) })
}
