package types

import (
	"fmt"
	"regexp"
	"strings"
)

// plain holds, for each type without parameters, its name in SQL and in JSON.
var plain = map[*Type]struct{ sql, json string }{
	Null:         {"void", "void"},
	Boolean:      {"boolean", "boolean"},
	Byte:         {"tinyint", "byte"},
	Short:        {"smallint", "short"},
	Integer:      {"int", "integer"},
	Long:         {"bigint", "long"},
	Float:        {"float", "float"},
	Double:       {"double", "double"},
	String:       {"string", "string"},
	Binary:       {"binary", "binary"},
	Date:         {"date", "date"},
	Timestamp:    {"timestamp", "timestamp"},
	TimestampNTZ: {"timestamp_ntz", "timestamp_ntz"},
	Calendar:     {"interval", "interval"},
}

var intervalFields = map[Kind][]string{
	YearMonthKind: {"year", "month"},
	DayTimeKind:   {"day", "hour", "minute", "second"},
}

// String returns the type as dtypes shows it, such as array<int>.
func (t *Type) String() string {
	switch t.Kind {
	case DecimalKind:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case YearMonthKind, DayTimeKind:
		names := intervalFields[t.Kind]
		if t.Start == t.End {
			return "interval " + names[t.Start]
		}
		return "interval " + names[t.Start] + " to " + names[t.End]
	case ArrayKind:
		return fmt.Sprintf("array<%s>", t.Elem)
	case MapKind:
		return fmt.Sprintf("map<%s,%s>", t.Key, t.Elem)
	case StructKind:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = field.Name + ":" + field.Type.String()
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	}
	return plain[t].sql
}

// SQL returns the type as generated column names show it, such as ARRAY<INT>.
func (t *Type) SQL() string {
	switch t.Kind {
	case ArrayKind:
		return "ARRAY<" + t.Elem.SQL() + ">"
	case MapKind:
		return "MAP<" + t.Key.SQL() + ", " + t.Elem.SQL() + ">"
	case StructKind:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = QuoteIfNeeded(field.Name) + ": " + field.Type.SQL()
			if !field.Nullable {
				fields[i] += " NOT NULL"
			}
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return strings.ToUpper(t.String())
}

// Name returns the type as printSchema shows it, such as long or array.
func (t *Type) Name() string {
	switch t.Kind {
	case ArrayKind:
		return "array"
	case MapKind:
		return "map"
	case StructKind:
		return "struct"
	}
	if names, ok := plain[t]; ok {
		return names.json
	}
	return t.String()
}

var bareName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// QuoteIfNeeded puts a name in backticks unless it is a plain identifier.
func QuoteIfNeeded(name string) string {
	if bareName.MatchString(name) {
		return name
	}
	return Quote(name)
}

// Quote puts a name in backticks.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

var controlEscapes = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`)

// EscapeControls keeps text on one line, as show and printSchema do.
func EscapeControls(text string) string { return controlEscapes.Replace(text) }
