package files

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/expr"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/formats/scalar"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

// nullPartition stands in a folder's name for NULL and for an empty string.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

var (
	conflictingFolders = fault.Condition{Class: fault.Runtime, Name: "CONFLICTING_DIRECTORY_STRUCTURES", SQLState: "KD009"}
	conflictingColumns = fault.Condition{Class: fault.Runtime, Name: "CONFLICTING_PARTITION_COLUMN_NAMES", SQLState: "KD009"}
)

func escapeName(name string) string {
	var escaped []byte
	for _, c := range []byte(name) {
		if c < ' ' && c != 0 || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

var escapedCharacter = regexp.MustCompile(`%[[:xdigit:]]{2}`)

// unescapeName takes each escape for a character, not for a byte of UTF-8.
func unescapeName(name string) string {
	return escapedCharacter.ReplaceAllStringFunc(name, func(escape string) string {
		return string(rune(must(strconv.ParseUint(escape[1:], 16, 8))))
	})
}

// partitionFolder is a folder of files, and what its path says of them.
type partitionFolder struct {
	path          string
	base          string   // the folder above the partitions
	names, values []string // the values are still escaped
}

func readFolder(path string, bases map[string]bool) *partitionFolder {
	f := &partitionFolder{path: path}
	for f.base = path; !bases[f.base] && f.base != filepath.Dir(f.base); f.base = filepath.Dir(f.base) {
		name, value, found := strings.Cut(filepath.Base(f.base), "=")
		if found && (name == "" || value == "") || strings.EqualFold(name, "_temporary") {
			panic(fault.Declined("a partition's folder without a name or a value"))
		}
		if found {
			f.names, f.values = slices.Insert(f.names, 0, unescapeName(name)), slices.Insert(f.values, 0, value)
		} else if f.names != nil {
			break
		}
	}
	if f.names == nil {
		f.base = path
	}
	return f
}

// discover returns the partition columns that the files' folders spell, and
// gives each file in a partition its values. The user's schema may be nil.
func discover(settings *conf.Settings, files []*file, bases map[string]bool, given *types.Type) []types.Field {
	var all, partitions []*partitionFolder
	members := map[string][]*file{}
	for _, f := range files {
		path := filepath.Dir(f.path)
		if members[path] = append(members[path], f); len(members[path]) == 1 {
			all = append(all, readFolder(path, bases))
		}
	}
	if partitions = slices.DeleteFunc(slices.Clone(all), func(f *partitionFolder) bool { return f.names == nil }); len(partitions) == 0 {
		return nil
	}
	checkLayout(all, partitions)
	columns := make([]types.Field, len(partitions[0].names))
	for i := range columns {
		columns[i] = partitionColumn(settings, partitions, i, given)
	}
	for _, folder := range partitions {
		values := make([]any, len(columns))
		for i, column := range columns {
			values[i] = partitionValue(settings, folder.values[i], column.Type)
		}
		for _, f := range members[folder.path] {
			f.partition = values
		}
	}
	return columns
}

func checkLayout(all, partitions []*partitionFolder) {
	first := partitions[0]
	for _, other := range all {
		if !strings.EqualFold(other.base, first.base) {
			panic(conflictingFolders.New("The files lie under both %s and %s. Set the option basePath to the table's folder, or read the two apart.",
				first.base, other.base))
		}
	}
	for _, other := range partitions {
		if !slices.EqualFunc(other.names, first.names, strings.EqualFold) {
			panic(conflictingColumns.New("The folders %s and %s have different partition columns.", first.path, other.path))
		}
		if !slices.Equal(other.names, first.names) {
			panic(fault.Declined("partition folders whose names differ only in case"))
		}
	}
}

func partitionColumn(settings *conf.Settings, partitions []*partitionFolder, i int, given *types.Type) types.Field {
	column := types.Field{Name: partitions[0].names[i], Type: types.Null, Nullable: true}
	if given != nil {
		if place := indexOf(given.Fields, column.Name); place >= 0 {
			column.Name, column.Type = given.Fields[place].Name, given.Fields[place].Type
			return column
		}
	}
	for _, folder := range partitions {
		a, b := column.Type, partitionType(settings, folder.values[i])
		if b == types.Double {
			a, b = b, a
		}
		// A double would lose some digits of a long or a decimal.
		if column.Type = functions.CommonType(false, a, b); column.Type == nil || a == types.Double && (b == types.Long || b.IsDecimal()) {
			column.Type = types.String
		}
	}
	return column
}

func indexOf(fields []types.Field, name string) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}

var (
	dateSyntax      = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	timestampSyntax = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d)?$`)
	oddTimeSyntax   = regexp.MustCompile(`^(\d\d:\d\d:\d\d|([+-]\d|\d{5})\d*-\d\d-\d\d)`)
)

func partitionType(settings *conf.Settings, raw string) *types.Type {
	switch {
	case raw == nullPartition:
		return types.Null
	case settings.Files.NoTypeInference:
		return types.String
	}
	for _, t := range []*types.Type{types.Integer, types.Long} {
		if _, ok := scalar.Integer(raw, t); ok {
			return t
		}
	}
	d, isDecimal := functions.ParseJavaDecimal(raw)
	_, isDouble := functions.ParseJavaFloat(raw, types.Double)
	switch text := unescapeName(raw); {
	case isDecimal && d.Exponent() > 0, oddTimeSyntax.MatchString(text):
		panic(fault.Declined("a partition's value that is a time of day, a far date or a power of ten"))
	case isDecimal && d.Exponent() == 0 && d.NumDigits() <= types.MaxPrecision:
		return types.DecimalOf(d.NumDigits(), 0)
	case isDouble:
		return types.Double
	case timestampSyntax.MatchString(text) && tryCast(settings, text, types.Timestamp) != nil:
		return types.Timestamp
	case dateSyntax.MatchString(raw) && tryCast(settings, raw, types.Date) != nil:
		return types.Date
	}
	return types.String
}

func tryCast(settings *conf.Settings, text string, to *types.Type) any {
	return functions.Cast(settings, expr.Literal(text, types.String), to, functions.TryCast).Fold()
}

func partitionValue(settings *conf.Settings, raw string, t *types.Type) (value any) {
	ok := false
	switch {
	case raw == nullPartition:
		return nil
	case t == types.String:
		return unescapeName(raw)
	case t.IsIntegral():
		value, ok = scalar.Integer(raw, t)
	case t.IsFloating():
		x, parsed := functions.ParseJavaFloat(raw, types.Double)
		value, ok = t.Round(x), parsed
	case t == types.Boolean:
		value, ok = scalar.Boolean(raw)
	case t.IsDecimal():
		// Spark does not rescale the value, so only one that is at the type's scale is safe.
		if d, parsed := functions.ParseJavaDecimal(raw); parsed && int(d.Exponent()) == -t.Scale {
			value, ok = t.Fit(d)
		}
	case t == types.Date:
		value = tryCast(settings, raw, t)
		ok = value != nil
	case t.IsTimestamp():
		value = tryCast(settings, unescapeName(raw), t)
		ok = value != nil
	}
	if !ok {
		panic(fault.Declined("a partition's value that does not suit the type %s", t))
	}
	return value
}
