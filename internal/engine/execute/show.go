package execute

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/functions"
	"github.com/sparkproof/sparkproof/internal/engine/plan"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

const minCellWidth = 3

func (x *executor) show(node *plan.Node, op plan.Show) *table {
	in := x.run(node.Input())
	if in.failure != nil {
		return in.stopped(true)
	}
	rows := in.Rows()
	if len(rows) > op.Rows && op.Rows > 0 && !in.Ordered {
		panic(declineOrder("a limit"))
	}
	if len(in.columns) == 0 && op.Vertical {
		panic(fault.Declined("a vertical show of no columns"))
	}
	header := plan.Map(op.Names, types.EscapeControls)
	cells := plan.Map(rows[:min(len(rows), op.Rows)], func(row types.Row) []string {
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = truncated(types.EscapeControls(functions.Pretty(x.settings, value, in.columns[i].Type)), op.Truncate)
		}
		return texts
	})
	var text strings.Builder
	if op.Vertical {
		drawRecords(&text, header, cells)
	} else {
		drawGrid(&text, append([][]string{header}, cells...), op.Truncate > 0)
	}
	switch {
	case op.Vertical && len(cells) == 0:
		text.WriteString("(0 rows)")
	case len(rows) > op.Rows && op.Rows == 1:
		text.WriteString("only showing top 1 row")
	case len(rows) > op.Rows:
		fmt.Fprintf(&text, "only showing top %d rows", op.Rows)
	}
	out := source([][]types.Row{{{text.String()}}})
	out.Ordered, out.Promised, out.Chosen = in.Ordered, in.Promised, in.Chosen
	return out
}

// truncated counts UTF-16 units, as the JVM does.
func truncated(text string, limit int) string {
	if limit <= 0 || len(text) <= limit {
		return text
	}
	units, suffix := utf16.Encode([]rune(text)), ""
	if len(units) <= limit {
		return text
	}
	if limit > len("...") {
		limit, suffix = limit-len("..."), "..."
	}
	if unit := units[limit-1]; unit >= 0xd800 && unit < 0xdc00 {
		panic(fault.Declined("a show that cuts a character in half"))
	}
	return string(utf16.Decode(units[:limit])) + suffix
}

// wideRanges are the characters that Spark draws two columns wide.
var wideRanges = [][2]rune{{0x1100, 0x115f}, {0x2e80, 0xa4cf}, {0xac00, 0xd7a3}, {0xf900, 0xfaff}, {0xfe10, 0xfe19}, {0xfe30, 0xfe6f}, {0xff00, 0xff60}, {0xffe0, 0xffe6}}

func width(text string) (columns int) {
	for _, r := range text {
		columns += utf16.RuneLen(r)
		for _, wide := range wideRanges {
			if wide[0] <= r && r <= wide[1] {
				columns++
			}
		}
	}
	return columns
}

func padding(text string, to int) string { return strings.Repeat(" ", to-width(text)) }

func drawGrid(text *strings.Builder, rows [][]string, alignRight bool) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell), minCellWidth)
		}
	}
	rule := "+" + strings.Join(plan.Map(widths, func(w int) string { return strings.Repeat("-", w) }), "+") + "+\n"
	text.WriteString(rule)
	for r, row := range rows {
		for i, cell := range row {
			if row[i] = cell + padding(cell, widths[i]); alignRight {
				row[i] = padding(cell, widths[i]) + cell
			}
		}
		if text.WriteString("|" + strings.Join(row, "|") + "|\n"); r == 0 {
			text.WriteString(rule)
		}
	}
	text.WriteString(rule)
}

func drawRecords(text *strings.Builder, names []string, rows [][]string) {
	nameWidth, valueWidth := minCellWidth, minCellWidth
	for i, name := range names {
		nameWidth = max(nameWidth, width(name))
		for _, row := range rows {
			valueWidth = max(valueWidth, width(row[i]))
		}
	}
	for r, row := range rows {
		title := fmt.Sprintf("-RECORD %d", r)
		text.WriteString(title + strings.Repeat("-", max(0, nameWidth+valueWidth+5-len(title))) + "\n")
		for i, cell := range row {
			text.WriteString(" " + names[i] + padding(names[i], nameWidth) + " | " + cell + padding(cell, valueWidth) + " \n")
		}
	}
}
