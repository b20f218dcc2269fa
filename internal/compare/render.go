package compare

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/temporal"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// Lines renders a result as text, with at most limit entries of each kind. It
// counts rows from 1, and returns nothing for equal tables.
func Lines(r *Result, limit int) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	some := func(count int, what string, show func(i int)) {
		for i := range min(count, limit) {
			show(i)
		}
		if count > limit {
			add("and %d more %s", count-limit, what)
		}
	}
	leaves := func(all []Leaf) {
		some(len(all), "values", func(i int) {
			add("  %s: expected %s, got %s", all[i].Path, Format(all[i].Expected, all[i].Type), Format(all[i].Actual, all[i].Type))
		})
	}
	some(len(r.Schema), "differences in the schema", func(i int) { add("%s", r.Schema[i]) })
	if r.Misplaced != nil {
		expected, actual := r.Misplaced[left], r.Misplaced[right]
		add("the order differs from row %d: expected %s, got %s", expected.Index+1, Format(expected.Values, r.Compared), Format(actual.Values, r.Compared))
	}
	if r.Lone != nil {
		add("expected row %d is missing, and actual row %d is extra:", r.Missing[0].Index+1, r.Extra[0].Index+1)
		leaves(r.Lone)
		return lines
	}
	some(len(r.Missing), "missing rows", func(i int) { add("missing row %d: %s", r.Missing[i].Index+1, Format(r.Missing[i].Values, r.Compared)) })
	some(len(r.Extra), "extra rows", func(i int) { add("extra row %d: %s", r.Extra[i].Index+1, Format(r.Extra[i].Values, r.Compared)) })
	some(len(r.Changed), "changed rows", func(i int) {
		add("changed %s:", Format(pick(r.Changed[i].Expected.Values, r.Key), types.StructOf(pick(r.Compared.Fields, r.Key)...)))
		leaves(r.Changed[i].Leaves)
	})
	var counts []string
	for column, count := range r.ChangesByColumn() {
		if count > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", types.QuoteIfNeeded(r.Compared.Fields[column].Name), count))
		}
	}
	if counts != nil {
		add("changed rows by column: %s", strings.Join(counts, ", "))
	}
	return lines
}

func (d SchemaDifference) String() string {
	switch {
	case d.Aspect == MissingField:
		return fmt.Sprintf("missing column %s (%s)", d.Path, d.Expected)
	case d.Aspect == ExtraField:
		return fmt.Sprintf("extra column %s (%s)", d.Path, d.Actual)
	case d.Path == "":
		return fmt.Sprintf("order of columns: expected %s; got %s", d.Expected, d.Actual)
	}
	return fmt.Sprintf("%s of %s: expected %s; got %s", d.Aspect, d.Path, d.Expected, d.Actual)
}

// Format writes a value so that different ones of a type never look alike: text
// is quoted and escaped, and timestamps are in UTC.
func Format(value any, t *types.Type) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "NULL"
	case Absent:
		return "nothing"
	case string:
		if t == types.Binary {
			return fmt.Sprintf("X'%X'", v)
		}
		return strconv.Quote(v)
	case float64:
		if t == types.Float {
			return strconv.FormatFloat(v, 'g', -1, 32)
		}
	case int64:
		switch {
		case t == types.Date:
			return temporal.DateText(v)
		case t.IsTimestamp():
			return temporal.TimestampText(v, time.UTC)
		case t.IsInterval():
			return temporal.IntervalText(v, t)
		}
	case types.Interval:
		return temporal.CalendarText(v)
	case types.Map:
		if len(v.Keys) > len(v.Values) { // see foreign
			return v.Keys[0].(string)
		}
		for i, key := range v.Keys {
			parts = append(parts, Format(key, t.Key)+": "+Format(v.Values[i], t.Elem))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for i, part := range v {
			if parts = append(parts, Format(part, t.At(i))); t.Kind == types.StructKind {
				parts[i] = types.QuoteIfNeeded(t.Fields[i].Name) + "=" + parts[i]
			}
		}
		if t.Kind == types.StructKind {
			return "(" + strings.Join(parts, ", ") + ")"
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprint(value)
}
