package analyze

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	unresolvedColumn   = fault.AnalysisCondition("UNRESOLVED_COLUMN.WITH_SUGGESTION", "42703")
	unresolvedInNone   = fault.AnalysisCondition("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "42703")
	unresolvedAmong    = fault.AnalysisCondition("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", "42703")
	ambiguousReference = fault.AnalysisCondition("AMBIGUOUS_REFERENCE", "42704")
	repeatedColumn     = fault.AnalysisCondition("COLUMN_ALREADY_EXISTS", "42711")
)

const namePartPattern = "(?:[^.`]+|`(?:[^`]|``)*`)"

var (
	namePart   = regexp.MustCompile(namePartPattern)
	dottedName = regexp.MustCompile("^" + namePartPattern + `(?:\.` + namePartPattern + ")*$")
)

// splitName splits a column's name at the dots that are not in backticks.
func splitName(name string) []string {
	if name != "" && !strings.ContainsAny(name, ".`") {
		return []string{name}
	}
	if !dottedName.MatchString(name) {
		panic(fault.Declined("a malformed column name"))
	}
	return plan.Map(namePart.FindAllString(name, -1), func(part string) string {
		if part[0] == '`' {
			return strings.ReplaceAll(part[1:len(part)-1], "``", "`")
		}
		return part
	})
}

func quoteName(parts []string) string { return strings.Join(plan.Map(parts, types.Quote), ".") }

func listNames(fields []field) string {
	const most = 30
	names := plan.Map(fields[:min(most, len(fields))], func(f field) string {
		if f.table != "" {
			return quoteName([]string{f.table, f.Name})
		}
		return types.Quote(f.Name)
	})
	if len(fields) > most {
		names = append(names, "...")
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// lookup returns the column, or the part of one, that a name means; or nil.
func (f *Frame) lookup(settings *conf.Settings, parts []string) *expr.Expr {
	if e := lookup(settings, f.fields, parts, true); e != nil {
		return e
	}
	return lookup(settings, f.hidden, parts, false)
}

func lookup(settings *conf.Settings, fields []field, parts []string, bare bool) *expr.Expr {
	var found []field
	collect := func(table, name string) {
		for _, f := range fields {
			if strings.EqualFold(f.Name, name) && (table == "" || strings.EqualFold(f.table, table)) &&
				!slices.ContainsFunc(found, func(known field) bool { return known.ID == f.ID }) {
				found = append(found, f)
			}
		}
	}
	used := 2
	if len(parts) > 1 && parts[0] != "" {
		collect(parts[0], parts[1])
	}
	if len(found) == 0 && bare {
		used = 1
		collect("", parts[0])
	}
	switch {
	case len(found) == 0:
		return nil
	case len(found) > 1:
		panic(ambiguousReference.New("%s could be any of %s.", quoteName(parts), listNames(found)))
	}
	column := *found[0].Expr
	column.Name = parts[used-1] // the output takes the spelling of the reference
	return descend(settings, &column, parts[used:])
}

// descend takes fields out of a value. The result is named after the last.
func descend(settings *conf.Settings, e *expr.Expr, fields []string) *expr.Expr {
	for _, name := range fields {
		part := *functions.Extract(settings, e, expr.Literal(name, types.String))
		part.Name, part.Named = name, true
		e = &part
	}
	return e
}

// otherMeanings are the bare names that Spark resolves to something when no column has them.
var otherMeanings = []string{
	"current_date", "current_timestamp", "current_time", "current_user", "current_path", "current_schema", "session_user", "user",
	"grouping__id", "_metadata", "all",
}

func notFound(parts []string, among []field) error {
	if mayBeQualified(parts, among) || slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(otherMeanings, strings.ToLower(part)) }) {
		return fault.Declined("the name %s", quoteName(parts))
	}
	if len(among) == 0 {
		return unresolvedInNone.New("There is no column %s.", quoteName(parts))
	}
	return unresolvedColumn.New("There is no column %s. The columns are %s.", quoteName(parts), listNames(among))
}

// column resolves a name as df[name] does.
func (f *Frame) column(settings *conf.Settings, name string) *expr.Expr {
	parts := splitName(name)
	if e := f.lookup(settings, parts); e != nil {
		return e
	}
	panic(notFound(parts, f.fields))
}

// named returns the columns that have exactly this name, dots and all.
func (f *Frame) named(name string) []*expr.Expr {
	found, _ := plan.Split(f.Node.Columns, func(c *expr.Expr) bool { return strings.EqualFold(c.Name, name) })
	return found
}

func checkDistinctNames(names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[strings.ToLower(name)] {
			panic(repeatedColumn.New("There is more than one column %s.", types.Quote(name)))
		}
		seen[strings.ToLower(name)] = true
	}
}

func namesOf(columns []*expr.Expr) []string {
	return plan.Map(columns, func(c *expr.Expr) string { return c.Name })
}
