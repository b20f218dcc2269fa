package json

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// lenient is the dialect of the functions that take parts out of JSON text.
var lenient = dialect{singleQuotes: true, controls: true}

// Path is a parsed argument of get_json_object.
type Path []step

type step struct {
	name  string // of a field; empty for a subscript
	index int    // everyElement for [*]
}

const everyElement = -1

var stepSyntax = regexp.MustCompile(`^(?:\.([^.\[]+)|\['([^']+)'\]|\[(\d+|\*)\])`)

// ParsePath reads a path, and reports whether it can match anything.
func ParsePath(text string) (Path, bool) {
	rest, ok := strings.CutPrefix(text, "$")
	var path Path
	for ok && rest != "" {
		match := stepSyntax.FindStringSubmatch(rest)
		if match == nil {
			ok = false
			break
		}
		next := step{name: match[1] + match[2], index: everyElement}
		if strings.TrimLeft(next.name, " \t\n\v\f\r") != next.name || strings.HasPrefix(next.name, "*") || len(match[3]) > 9 {
			panic(fault.Declined("a JSON path with a blank or * for a name, or a vast index"))
		}
		if index, err := strconv.Atoi(match[3]); err == nil {
			next.index = index
		}
		path, rest = append(path, next), rest[len(match[0]):]
	}
	if !ok && strings.ContainsAny(text, " \t\n\v\f\r") { // Spark's parser skips blanks in some places
		panic(fault.Declined("a JSON path with stray blanks"))
	}
	return path, ok
}

func (p Path) startsWithEvery() bool { return len(p) > 0 && p[0] == step{index: everyElement} }

// style is how a match is written, which depends on the wildcards above it.
type style uint8

const (
	bare      style = iota // a string loses its quotes
	listed                 // inside the array of a wildcard's matches
	flattened              // an array gives its elements
)

// Extract returns the text at a path, or nil.
func (c *Codec) Extract(record string, path Path) any {
	v, _ := lenient.parse(record)
	if v == nil {
		return nil
	}
	pieces, matched := finder{copier{c.scalars}, true}.find(v, path, bare)
	if !matched {
		return nil
	}
	return strings.Join(pieces, " ")
}

type finder struct {
	copier
	escapePairs bool
}

// find returns the values that Spark writes for a path, and whether it counts
// them as a match: a wildcard may write an empty array that is none.
func (f finder) find(v *value, path Path, how style) (pieces []string, matched bool) {
	switch {
	case len(path) == 0 && v.kind == quoted && how == bare:
		return []string{v.text}, true
	case len(path) == 0 && v.kind == array && how == flattened:
		pieces, count := f.findInEach(v, nil, how)
		return pieces, count > 0
	case len(path) == 0:
		return []string{string(f.write(nil, v, f.escapePairs))}, true
	case path[0].name != "":
		for i, name := range v.names {
			if !matched && name == path[0].name && v.items[i].kind != null {
				var more []string
				more, matched = f.find(&v.items[i], path[1:], how)
				pieces = append(pieces, more...)
			}
		}
		return pieces, matched
	case v.kind != array || path[0].index >= len(v.items):
		return nil, false
	case path[0].index != everyElement:
		if path[1:].startsWithEvery() {
			how = listed
		}
		return f.find(&v.items[path[0].index], path[1:], how)
	}
	return f.findEvery(v, path[1:], how)
}

func (f finder) findEvery(v *value, rest Path, how style) ([]string, bool) {
	unwrapsOne := how != listed && !rest.startsWithEvery()
	if rest.startsWithEvery() {
		rest, how = rest[1:], flattened
	}
	f.escapePairs = f.escapePairs && !unwrapsOne
	pieces, count := f.findInEach(v, rest, max(how, listed))
	list := strings.Join(pieces, ",")
	switch {
	case unwrapsOne && count == 0:
		return nil, false
	case unwrapsOne && count == 1:
		return []string{list}, true
	}
	return []string{"[" + list + "]"}, count > 0
}

func (f finder) findInEach(v *value, path Path, how style) (pieces []string, count int) {
	for i := range v.items {
		more, matched := f.find(&v.items[i], path, how)
		if pieces = append(pieces, more...); matched {
			count++
		}
	}
	return pieces, count
}

// Tuple returns the text of an object's fields. Names and results may be NULL.
func (c *Codec) Tuple(record string, names []any) []any {
	row := make([]any, len(names))
	v, _ := lenient.parse(record)
	for place, wanted := range names {
		for i := 0; v != nil && i < len(v.names); i++ {
			switch item := &v.items[i]; {
			case v.names[i] != wanted || item.kind == null:
			case item.kind == quoted:
				row[place] = item.text
			default:
				row[place] = string(copier{c.scalars}.copy(nil, item))
			}
		}
	}
	return row
}

// Length returns the length of a JSON array, or nil for anything else.
func Length(record string) any {
	if v, _ := lenient.parse(record); v != nil && v.kind == array {
		return int64(len(v.items))
	}
	return nil
}

// Keys returns the keys of a JSON object, or nil for anything else.
func Keys(record string) any {
	v, _ := lenient.parse(record)
	if v == nil || v.kind != object {
		return nil
	}
	keys := slices.Grow([]any{}, len(v.names))
	for _, name := range v.names {
		keys = append(keys, name)
	}
	return keys
}
