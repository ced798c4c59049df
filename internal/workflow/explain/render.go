package explain

import (
	"regexp"
	"strings"

	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/workflow/draw"
)

// Text explains a valid workflow for a terminal.
func Text(w *workflow.Workflow) string {
	var b strings.Builder
	b.WriteString("Workflow " + plain.Line(w.Name) + "\n" + opt("%s\n", plain.Line(w.Description)))
	for _, section := range outline(w) {
		b.WriteString("\n" + section.text + "\n")
		writeItems(&b, section.under, "  ", plain.Line)
	}
	return b.String()
}

// Markdown explains a valid workflow, and ends with its Mermaid drawing.
func Markdown(w *workflow.Workflow) string {
	var b strings.Builder
	b.WriteString("# Workflow " + markdownText(w.Name) + "\n" + opt("\n%s\n", markdownText(w.Description)))
	for _, section := range outline(w) {
		b.WriteString("\n## " + section.text + "\n\n")
		writeItems(&b, section.under, "- ", markdownText)
	}
	return b.String() + "\n## Drawing\n\n```mermaid\n" + draw.New(w, "").Mermaid() + "```\n"
}

func writeItems(b *strings.Builder, items []item, prefix string, escape func(string) string) {
	for _, it := range items {
		b.WriteString(prefix + escape(it.text) + "\n")
		writeItems(b, it.under, "  "+prefix, escape)
	}
}

// An underscore inside a word is not markup.
var (
	markup     = regexp.MustCompile("[\\\\`*\\[\\]<>&|~$#]|\\b_|_\\b|^[-+]")
	listNumber = regexp.MustCompile(`^(\d+)([.)])`)
)

func markdownText(s string) string {
	return listNumber.ReplaceAllString(markup.ReplaceAllString(strings.TrimSpace(plain.Line(s)), `\$0`), `$1\$2`)
}
