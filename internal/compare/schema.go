package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Aspect is the way in which two schemas differ.
type Aspect string

// The aspects.
const (
	MissingField Aspect = "missing"
	ExtraField   Aspect = "extra"
	Order        Aspect = "order"
	Type         Aspect = "type"
	Nullability  Aspect = "nullability"
	Metadata     Aspect = "metadata"
)

// SchemaDifference is one difference between two schemas.
type SchemaDifference struct {
	Path     string `json:"path"` // such as items.element.price; empty for the order of columns
	Aspect   Aspect `json:"aspect"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// Schemas compares two struct types, at every depth.
func Schemas(expected, actual *types.Type, options Options) (differences []SchemaDifference) {
	add := func(path string, aspect Aspect, expected, actual string) {
		if expected != actual {
			differences = append(differences, SchemaDifference{path, aspect, expected, actual})
		}
	}
	nullable := map[bool]string{true: "nullable", false: "not null"}
	// An option's path leaves out the steps into arrays and maps, which the shown one has.
	var walk func(e, a types.Field, path, shown string)
	walk = func(e, a types.Field, path, shown string) {
		if options.Nullability {
			add(shown, Nullability, nullable[e.Nullable], nullable[a.Nullable])
		}
		if options.Metadata {
			add(shown, Metadata, cmp.Or(e.Metadata, "{}"), cmp.Or(a.Metadata, "{}"))
		}
		switch e, a := e.Type, a.Type; {
		case e.Kind != a.Kind || !e.IsNested():
			add(shown, Type, e.String(), a.String())
		case e.Kind == types.StructKind:
			pairs, alone := options.pairFields(e, a, path)
			for _, field := range pick(e.Fields, alone[left]) {
				add(join(shown, types.QuoteIfNeeded(field.Name)), MissingField, field.Type.String(), "")
			}
			for _, field := range pick(a.Fields, alone[right]) {
				add(join(shown, types.QuoteIfNeeded(field.Name)), ExtraField, "", field.Type.String())
			}
			add(shown, Order, names(pick(e.Fields, pairs[left])), names(pick(a.Fields, slices.Sorted(slices.Values(pairs[right])))))
			for i, field := range pick(e.Fields, pairs[left]) {
				walk(field, a.Fields[pairs[right][i]], join(path, field.Name), join(shown, types.QuoteIfNeeded(field.Name)))
			}
		default:
			step := ".element"
			if e.Kind == types.MapKind {
				step = ".value"
				walk(types.Field{Type: e.Key}, types.Field{Type: a.Key}, join(path, mapKey), shown+".key")
			}
			walk(types.Field{Type: e.Elem, Nullable: e.ContainsNull}, types.Field{Type: a.Elem, Nullable: a.ContainsNull}, path, shown+step)
		}
	}
	walk(types.Field{Type: expected}, types.Field{Type: actual}, "", "")
	return differences
}

// mapKey is a step that no option's path has: a map's keys are whole and exact.
const mapKey = "\x00"

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func names(fields []types.Field) string {
	all := make([]string, len(fields))
	for i, field := range fields {
		all[i] = types.QuoteIfNeeded(field.Name)
	}
	return strings.Join(all, ", ")
}

// pairFields pairs the fields of two structs by name, and repeated names in turn.
func (o Options) pairFields(expected, actual *types.Type, path string) (pairs, alone sides) {
	waiting := map[string][]int{}
	for i, field := range actual.Fields {
		if !slices.Contains(o.Ignore, join(path, field.Name)) {
			waiting[field.Name] = append(waiting[field.Name], i)
		}
	}
	for i, field := range expected.Fields {
		if places := waiting[field.Name]; len(places) > 0 {
			pairs, waiting[field.Name] = sides{append(pairs[left], i), append(pairs[right], places[0])}, places[1:]
		} else if !slices.Contains(o.Ignore, join(path, field.Name)) {
			alone[left] = append(alone[left], i)
		}
	}
	alone[right] = slices.Concat(slices.Collect(maps.Values(waiting))...)
	slices.Sort(alone[right])
	return pairs, alone
}

// check refuses options that would silently do nothing.
func (o Options) check(expected, actual *types.Type) error {
	known := map[string]bool{}
	var collect func(t *types.Type, path string)
	collect = func(t *types.Type, path string) {
		if t.Elem != nil {
			collect(t.Elem, path)
		}
		for _, field := range t.Fields {
			known[join(path, field.Name)] = true
			collect(field.Type, join(path, field.Name))
		}
	}
	collect(expected, "")
	collect(actual, "")
	for _, path := range slices.Concat(o.Key, o.Ignore, slices.Sorted(maps.Keys(o.Tolerances))) {
		if !known[path] {
			return fmt.Errorf("neither side has a column %q; the expected columns are %s", path, names(expected.Fields))
		}
	}
	for _, t := range append(slices.Collect(maps.Values(o.Tolerances)), o.Tolerance) {
		if valid := t.Absolute >= 0 && t.Relative >= 0 && t.Time >= 0; !valid || math.IsInf(t.Absolute+t.Relative, 0) {
			return fmt.Errorf("a tolerance must be finite and not negative, unlike %+v", t)
		}
	}
	return nil
}
