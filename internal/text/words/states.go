package words

import (
	"regexp"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// States reports whether a text says every part of a JSON value. People write
// basic_economy as two words, and give their name as part of a user name, so an
// underscore counts as a space.
func States(text string, v any) bool {
	all := true
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		s, ok := jsonval.Scalar(leaf)
		all = all && ok && (s == "" || Contains(text, s) || Contains(spaced(text), spaced(s)))
	})
	return all
}

func spaced(s string) string { return strings.ReplaceAll(s, "_", " ") }

var writtenNumber = regexp.MustCompile(`(?:^|[^\w.@#-])(\d+(?:,\d{3})*(?:\.\d+)?)\b`)

// Numbers returns the numbers written in a text, in order and without commas.
func Numbers(text string) []string {
	var numbers []string
	for _, m := range writtenNumber.FindAllStringSubmatch(text, -1) {
		numbers = append(numbers, strings.ReplaceAll(m[1], ",", ""))
	}
	return numbers
}
