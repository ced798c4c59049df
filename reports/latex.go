package reports

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
)

// latexEscaper also braces "[" and "*", which the \\ or \item before them
// would take as an argument, and parts "--", which would turn a flag into a dash.
var latexEscaper = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`,
	"^", `\textasciicircum{}`, "~", `\textasciitilde{}`, "<", `\textless{}`, ">", `\textgreater{}`,
	"|", `\textbar{}`, "`", `\textasciigrave{}`, "[", "{[}", "]", "{]}", "*", "{*}", "--", "-{}-",
	`"`, `\texttt{\char34}`, "τ", `$\tau$`, "→", `$\rightarrow$`, "≥", `$\geq$`, "≤", `$\leq$`, "−", "$-$",
)

// Without further packages pdflatex sets Latin letters up to U+017F, less
// latexLacks, and stops at anything else but latexHas.
const (
	latexLacks = "«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ"
	latexHas   = "–—‘’“”•…€τ→≥≤−"
)

// escapeLaTeX spells out a character that would stop pdflatex, as \u65e5.
func escapeLaTeX(s string) string {
	var b strings.Builder
	for _, r := range plain.Line(s) {
		if r <= 0x17f && !strings.ContainsRune(latexLacks, r) || strings.ContainsRune(latexHas, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return latexEscaper.Replace(b.String())
}

// latexRows is as many rows as a page holds. A tabular cannot break, so a longer
// table continues in another.
const latexRows = 40

const latexNeeds = "% Needs \\usepackage{booktabs} and \\usepackage{graphicx}.\n"

func writeLaTeX(b *bytes.Buffer, r *harness.Result) error {
	b.WriteString(latexNeeds)
	for _, t := range layOut(r) {
		fmt.Fprintf(b, "\n\\subsection*{%s}\n", escapeLaTeX(t.title))
		header, pages := latexPages(t)
		for _, rows := range pages {
			tabular(b, t, header, rows)
		}
		latexNotes(b, t.notes)
	}
	return nil
}

// writeFloat writes t as a paper wants it. The caption and notes go with it, so
// that what its figures rest on is not lost on the way.
func writeFloat(b *bytes.Buffer, t table, label string) {
	b.WriteString(latexNeeds)
	header, pages := latexPages(t)
	caption := fmt.Sprintf("\\caption{%s}\\label{tab:%s}", escapeLaTeX(t.title), label)
	for i, rows := range pages {
		fmt.Fprintf(b, "\\begin{table}[htbp]\n\\centering\n%s\n\\smallskip\n", caption)
		tabular(b, t, header, rows)
		if i == len(pages)-1 {
			latexNotes(b, t.notes)
		}
		b.WriteString("\\end{table}\n")
		caption = fmt.Sprintf("\\caption{%s, continued}", escapeLaTeX(t.title))
	}
}

func latexPages(t table) (header []string, pages [][][]string) {
	header, rows := t.escaped(escapeLaTeX)
	perPage := latexRows
	if t.prose {
		perPage /= 5
	}
	return header, slices.Collect(slices.Chunk(rows, perPage))
}

func latexNotes(b *bytes.Buffer, notes []string) {
	if len(notes) == 0 {
		return
	}
	b.WriteString("\\begin{itemize}\\footnotesize\\raggedright\n")
	for _, n := range notes {
		fmt.Fprintf(b, "\\item %s\n", escapeLaTeX(n))
	}
	b.WriteString("\\end{itemize}\n")
}

// tabular writes a table that shrinks to the line if it is wider. Prose goes
// under its row, since as a column it would shrink the table past reading.
func tabular(b *bytes.Buffer, t table, header []string, rows [][]string) {
	n := len(t.columns)
	if t.prose {
		n--
	}
	b.WriteString("\\noindent\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n\\begin{tabular}{")
	for _, c := range t.columns[:n] {
		if c.numeric {
			b.WriteByte('r')
		} else {
			b.WriteByte('l')
		}
	}
	fmt.Fprintf(b, "}\n\\toprule\n%s \\\\\n\\midrule\n", strings.Join(header[:n], " & "))
	for _, row := range rows {
		fmt.Fprintf(b, "%s \\\\\n", strings.Join(row[:n], " & "))
		if t.prose && row[n] != "" {
			// JSON has no spaces to break at.
			prose := strings.ReplaceAll(row[n], ",", `,\allowbreak{}`)
			fmt.Fprintf(b, "\\multicolumn{%d}{@{\\qquad}p{0.9\\linewidth}}{\\footnotesize\\raggedright %s} \\\\\n", n, prose)
		}
	}
	b.WriteString("\\bottomrule\n\\end{tabular}}\\par\n")
}
