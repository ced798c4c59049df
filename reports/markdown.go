package reports

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

// markdownEscaper leaves brackets alone, as every interval has them. They make
// a link only before "(" or as a definition, before ":".
var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "](", `]\(`, "]:", `]\:`,
)

func escapeMarkdown(s string) string { return markdownEscaper.Replace(plain.Line(s)) }

// mostMarkdown keeps a comparison well inside the 1 MiB that GitHub allows a
// step summary.
const mostMarkdown = 60_000

func writeMarkdown(b *bytes.Buffer, r *harness.Result) error {
	if err := markdownTables(b, layOut(r)); err != nil {
		return err
	}
	if b.Len() > mostMarkdown && (len(r.Comparisons) > 0 || r.Error != "") {
		b.Truncate(bytes.LastIndexByte(b.Bytes()[:mostMarkdown], '\n') + 1)
		b.WriteString("\nThe report is cut short here. The format json holds all of it.\n")
	}
	return nil
}

func markdownTables(b *bytes.Buffer, tables []table) error {
	for i, t := range tables {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(b, "## %s\n", escapeMarkdown(t.title))
		if len(t.rows) > 0 {
			b.WriteByte('\n')
			header, rows := t.escaped(escapeMarkdown)
			if err := grid(b, t.columns, header, rows, tablewriter.WithRenderer(renderer.NewMarkdown())); err != nil {
				return err
			}
		}
		if len(t.notes) > 0 {
			b.WriteByte('\n')
		}
		for _, n := range t.notes {
			fmt.Fprintf(b, "- %s\n", escapeMarkdown(n))
		}
	}
	return nil
}
