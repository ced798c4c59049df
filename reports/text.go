package reports

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

const (
	pageWidth = 120
	// narrowest is the width below which a column of text is not squeezed.
	narrowest = 22
	gap       = "  "
)

func writeText(b *bytes.Buffer, r *harness.Result) error {
	for i, t := range layOut(r) {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintln(b, strings.Join(wrap(plain.Line(t.title), pageWidth), "\n"))
		if len(t.rows) > 0 {
			if err := textTable(b, t); err != nil {
				return err
			}
		}
		for _, n := range t.notes {
			fmt.Fprintln(b, "  - "+strings.Join(wrap(plain.Line(n), pageWidth-4), "\n    "))
		}
	}
	return nil
}

// textTable draws no borders, which leaves the width to the figures.
func textTable(b *bytes.Buffer, t table) error {
	header, rows := t.escaped(plain.Line)
	columns := t.columns
	var prose []string
	if last := len(columns) - 1; t.prose {
		columns, header = columns[:last], header[:last]
		for i, row := range rows {
			prose, rows[i] = append(prose, row[last]), row[:last]
		}
	} else {
		squeeze(columns, header, rows)
	}
	var drawn bytes.Buffer
	err := grid(&drawn, columns, header, rows,
		tablewriter.WithPadding(tw.Padding{Right: gap, Overwrite: true}),
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off}},
		}))
	lines := slices.Collect(strings.Lines(drawn.String()))
	for i, line := range lines {
		fmt.Fprintln(b, strings.TrimRight(strings.TrimSuffix(line, "──\n"), " \n"))
		// Unsqueezed, the rows are the last lines, one each.
		if row := i - (len(lines) - len(prose)); row >= 0 && prose[row] != "" {
			fmt.Fprintln(b, "    "+strings.Join(wrap(prose[row], pageWidth-4), "\n    "))
		}
	}
	return err
}

// grid draws cells exactly as they are given.
func grid(b *bytes.Buffer, columns []column, header []string, rows [][]string, opts ...tablewriter.Option) error {
	var align tw.CellAlignment
	for _, c := range columns {
		side := tw.AlignLeft
		if c.numeric {
			side = tw.AlignRight
		}
		align.PerColumn = append(align.PerColumn, side)
	}
	w := tablewriter.NewTable(b, append(opts,
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignmentConfig(align), tablewriter.WithRowAlignmentConfig(align),
		// The default follows the locale, and so would the bytes.
		tablewriter.WithEastAsian(tw.Off))...)
	w.Header(header)
	if err := w.Bulk(rows); err != nil {
		return err
	}
	return w.Render()
}

// squeeze breaks lines in cells until the table fits the page: first in wide
// text, then between each figure and its interval.
func squeeze(columns []column, header []string, rows [][]string) {
	widths := make([]int, len(columns))
	measure := func() (total int) {
		for i := range columns {
			widths[i] = blockWidth(header[i])
			for _, row := range rows {
				widths[i] = min(max(widths[i], blockWidth(row[i])), pageWidth)
			}
			total += widths[i] + len(gap)
		}
		return total - len(gap)
	}
	if measure() <= pageWidth {
		return
	}
	for i, c := range columns {
		if c.numeric {
			header[i] = strings.Replace(header[i], " ", "\n", 1)
		}
	}
	excess := measure() - pageWidth
	for i, c := range columns {
		if !c.numeric {
			excess -= max(widths[i]-narrowest, 0)
		}
	}
	for _, row := range rows {
		for i, c := range columns {
			if excess > 0 && c.numeric {
				row[i] = strings.Replace(row[i], " [", "\n[", 1)
			}
		}
	}
	for total := measure(); total > pageWidth; total-- {
		widest := -1
		for i, c := range columns {
			if !c.numeric && widths[i] > narrowest && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	for _, row := range rows {
		for i, c := range columns {
			if !c.numeric {
				row[i] = strings.Join(wrap(row[i], widths[i]), "\n")
			}
		}
	}
}

func blockWidth(s string) (width int) {
	for line := range strings.SplitSeq(s, "\n") {
		width = max(width, twwidth.Width(line))
	}
	return width
}

// wrap breaks at spaces only, so that a digest or a path can still be copied.
func wrap(s string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.SplitSeq(s, " ") {
		switch {
		case line == "":
			line = word
		case twwidth.Width(line)+1+twwidth.Width(word) > width:
			lines, line = append(lines, line), word
		default:
			line += " " + word
		}
	}
	return append(lines, line)
}
