package query

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// describeCSV adds the options for CSV as spreadsheets write it. Head is the
// start of the data, which may be the whole of it, or nil if it cannot be seen.
func describeCSV(head []byte, whole bool, extension string, options map[string]string) (err error) {
	lines := strings.FieldsFunc(string(head), func(r rune) bool { return r == '\n' || r == '\r' })
	if whole && len(lines) == 0 {
		return errors.New("the file is empty")
	}
	options["header"], options["inferSchema"], options["escape"] = "true", "true", `"`
	// Spark is stricter about line ends where a value may span lines.
	if !whole || options["encoding"] != "" || slices.ContainsFunc(lines, func(line string) bool { return strings.Count(line, `"`)%2 == 1 }) {
		options["multiLine"] = "true"
	}
	if options["sep"], err = delimiter([]byte(lineEnds.Replace(string(head))), extension); err != nil || len(lines) == 0 {
		return err
	}
	names := strings.Split(lines[0], options["sep"])[1:]
	if len(names) > 1 && strings.Join(names, "") == "" {
		return errors.New("the first line looks like a title, and must be the header")
	}
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, " ") }) {
		options["ignoreLeadingWhiteSpace"] = "true"
	}
	return nil
}

// delimiter returns the one that cuts the header and the first rows into the same number of fields.
func delimiter(head []byte, extension string) (string, error) {
	const rows = 100
	candidates := ",;\t|"
	if extension == ".tsv" {
		candidates = "\t,;|"
	}
	var fitting []string
	var ragged error
	for _, candidate := range candidates {
		reader := csv.NewReader(bytes.NewReader(head))
		reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = candidate, true, -1
		header, err := reader.Read()
		fits := len(header) > 1
		for i := 0; i < rows && err == nil; i++ {
			var record []string
			record, err = reader.Read()
			blank := len(record) == 1 && strings.TrimSpace(record[0]) == ""
			cutShort := len(head) > headBytes/4 && reader.InputOffset() == int64(len(head))
			if err == nil && !blank && !cutShort && len(record) != len(header) {
				// Under a header of one name, a rare mark is only text.
				if line, _ := reader.FieldPos(0); fits || i == 0 || candidate == rune(candidates[0]) {
					ragged = cmp.Or(ragged, fmt.Errorf("line %d has %d fields between %q marks, but the header, which must be the first line, has %d", line, len(record), candidate, len(header)))
				}
				fits = false
				break
			}
		}
		if fits {
			fitting = append(fitting, string(candidate))
		}
	}
	switch len(fitting) {
	case 0:
		return candidates[:1], ragged
	case 1:
		return fitting[0], nil
	}
	return "", fmt.Errorf("the delimiter may be any of %q: read it with CREATE TEMP VIEW ... USING csv and the option sep", fitting)
}
