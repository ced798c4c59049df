package cli

import (
	"fmt"
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/shell"
)

// A methodSpec is one value of --method: [LABEL=]METHOD.
type methodSpec struct{ label, method string }

// parseMethod takes for a label only what stands before any colon, since an
// equals sign after one belongs to a command or a path.
func parseMethod(text string) (methodSpec, error) {
	label, method, found := strings.Cut(text, "=")
	if !found || strings.Contains(label, ":") {
		return methodSpec{method: text}, nil
	}
	switch {
	case label == "" || method == "":
		return methodSpec{}, fmt.Errorf("got the method %q, want METHOD or LABEL=METHOD", withheld(text))
	case label != strings.TrimSpace(label), !utf8.ValidString(label), strings.ContainsFunc(label, unicode.IsControl):
		return methodSpec{}, fmt.Errorf("got the label %q, want one line of text with no space at its ends", label)
	}
	return methodSpec{label: label, method: method}, nil
}

// record keeps in each score of a labelled method what the label stands for.
func (spec methodSpec) record(scores []harness.Score) {
	if spec.label == "" {
		return
	}
	for i, s := range scores {
		if s.Method == spec.label {
			scores[i].Parameters = map[string]string{"method": withheld(spec.method)}
			maps.Copy(scores[i].Parameters, s.Parameters)
		}
	}
}

// withheld removes the credentials that a command sets.
func withheld(method string) string { return shell.Scrubber("")(method) }
