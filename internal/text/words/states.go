package words

import (
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// States reports whether a text says every part of a JSON value. People write
// basic_economy as two words, and give their name as part of a user name, so an
// underscore counts as a space.
func States(text string, v any) bool {
	said := prepare(text)
	all := true
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		s, ok := jsonval.Scalar(leaf)
		all = all && ok && (s == "" || contains(said.folded, Fold(s)) || contains(said.spaced, Fold(spaced(s))))
	})
	return all
}

type prepared struct{ text, folded, spaced string }

// lastLong is the latest long text, since all runs of an agent share its prompt.
var lastLong atomic.Pointer[prepared]

func prepare(text string) *prepared {
	const long = 2 << 10
	if last := lastLong.Load(); last != nil && last.text == text {
		return last
	}
	folded := Fold(text)
	p := &prepared{text, folded, spaced(folded)}
	if len(text) >= long {
		lastLong.Store(p)
	}
	return p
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
