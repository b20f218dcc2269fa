package json

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/option"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Shape is a type that grows as values are seen. The zero value has seen none.
type Shape struct {
	kind    kind        // null, array, object, or quoted for any scalar
	scalar  *types.Type // of a scalar
	element *Shape
	fields  map[string]*Shape
}

// Observe widens the shape of a file's rows to hold a record's.
func (c *Codec) Observe(rows *Shape, record string) {
	v, failure := c.read(record)
	var root Shape
	if v != nil {
		c.widen(&root, v)
	}
	inner := &root
	for inner.kind == array {
		inner = inner.element
	}
	switch {
	case failure == nil && inner.kind == null:
	case failure == nil && inner.kind == object:
		c.widenByObjects(rows, v)
	case c.Mode == option.FailFast:
		panic(fault.Declined("inferring a schema from malformed JSON under FAILFAST"))
	case c.Mode == option.Permissive:
		c.widen(rows, &value{kind: object, names: []string{c.Column}, items: []value{{kind: quoted, text: "?"}}})
	}
}

func (c *Codec) widenByObjects(rows *Shape, v *value) {
	if v.kind != array {
		c.widen(rows, v)
		return
	}
	for i := range v.items {
		c.widenByObjects(rows, &v.items[i])
	}
}

// Schema returns the schema of the rows that were observed.
func (c *Codec) Schema(rows *Shape) *types.Type {
	if t := c.settle(rows); t != nil && t.Kind == types.StructKind {
		return t
	}
	return types.StructOf()
}

// TypeOf returns the type that schema_of_json gives for a record.
func (c *Codec) TypeOf(record string) *types.Type {
	v, failure := c.read(record)
	if failure != nil {
		panic(fault.Declined("the schema of malformed JSON"))
	}
	var s Shape
	if v != nil {
		c.widen(&s, v)
	}
	switch t := c.settle(&s); {
	case t != nil:
		return t
	case s.kind == object:
		return types.StructOf()
	case s.kind == array && s.element.kind == object:
		return types.ArrayOf(types.StructOf(), true)
	}
	return types.String
}

func (c *Codec) widen(s *Shape, v *value) {
	switch {
	case v.kind == null, v.kind == quoted && v.text == "":
	case v.kind < array && s.kind == null:
		*s = Shape{kind: quoted, scalar: c.scalarType(v)}
	case v.kind < array && s.kind == quoted:
		s.scalar = scalar.Wider(s.scalar, c.scalarType(v))
	case v.kind != s.kind && s.kind != null:
		*s = Shape{kind: quoted, scalar: types.String}
	case v.kind == array:
		if s.kind == null {
			*s = Shape{kind: array, element: &Shape{}}
		}
		for i := range v.items {
			c.widen(s.element, &v.items[i])
		}
	default:
		c.widenFields(s, v)
	}
}

func (c *Codec) widenFields(s *Shape, v *value) {
	if s.kind == null {
		*s = Shape{kind: object, fields: map[string]*Shape{}}
	}
	seen := make(map[string]bool, len(v.names))
	for i, name := range v.names {
		if seen[name] {
			panic(fault.Declined("inferring a schema from a JSON object with a repeated key"))
		}
		if seen[name] = true; s.fields[name] == nil {
			s.fields[name] = &Shape{}
		}
		c.widen(s.fields[name], &v.items[i])
	}
}

func (c *Codec) scalarType(v *value) *types.Type {
	switch {
	case v.kind == quoted:
		return c.stringType(v.text)
	case c.primitivesAsString:
		return types.String
	case v.kind == boolean:
		return types.Boolean
	case v.kind == fraction && !c.prefersDecimal:
		return types.Double
	}
	if _, ok := scalar.Integer(v.text, types.Long); ok {
		return types.Long
	}
	d, ok := c.scalars.ParseDecimal(v.text)
	if !ok || d.Exponent() > 0 {
		panic(fault.Declined("prefersDecimal on a number with an exponent or without digits"))
	}
	if precision := max(d.NumDigits(), -int(d.Exponent())); precision <= types.MaxPrecision {
		return types.DecimalOf(precision, -int(d.Exponent()))
	}
	return types.Double
}

func (c *Codec) stringType(text string) *types.Type {
	if c.prefersDecimal {
		d, ok := c.scalars.ParseDecimal(strings.ReplaceAll(text, ",", ""))
		if scale := -int(d.Exponent()); ok && scale >= 0 && scale <= d.NumDigits() && d.NumDigits() <= types.MaxPrecision {
			return types.DecimalOf(d.NumDigits(), scale)
		}
	}
	if c.inferTimestamp && c.scalars.Is(text, types.Timestamp) {
		return types.Timestamp
	}
	return types.String
}

// settle returns a shape's type, or nil if Spark leaves it out.
func (c *Codec) settle(s *Shape) *types.Type {
	switch s.kind {
	case null:
		if !c.dropNullFields {
			return types.String
		}
	case array:
		if element := c.settle(s.element); element != nil {
			return types.ArrayOf(element, true)
		}
	case object:
		var fields []types.Field
		seen := map[string]bool{}
		for _, name := range slices.SortedFunc(maps.Keys(s.fields), compareAsJava) {
			if seen[strings.ToLower(name)] { // Spark merges them, or not, by what other keys their objects have
				panic(fault.Declined("inferring a schema from JSON keys that differ only in case"))
			}
			seen[strings.ToLower(name)] = true
			if t := c.settle(s.fields[name]); t != nil && name != "" {
				fields = append(fields, types.Field{Name: name, Type: t, Nullable: true})
			}
		}
		if fields != nil {
			return types.StructOf(fields...)
		}
	}
	return s.scalar
}

func compareAsJava(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}
