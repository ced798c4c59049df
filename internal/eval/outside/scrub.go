package outside

import (
	"regexp"
	"strings"

	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/shell"
	"github.com/tracebench/tracebench/trace"
)

// folders matches an absolute path up to its last name.
var folders = regexp.MustCompile(`(^|[\s"'(=]|file://)/(?:[^\s/"':]+/)+`)

// withhold removes the credentials that the environment holds or text sets.
func withhold(text string) string { return shell.Scrubber("")(text) }

// scrub makes someone else's words about t fit for a result.
func scrub(text string, t *trace.Trace) string {
	var known secret.Set
	known.AddTrace(t)
	return tail(known.Scrub(text))
}

// tail returns the end of text on one line, without credentials or folders.
func tail(text string) string {
	const keep = 500
	text = folders.ReplaceAllString(withhold(text), "${1}.../")
	r := []rune(strings.Join(strings.Fields(text), " "))
	if len(r) > keep {
		return "..." + string(r[len(r)-keep:])
	}
	return string(r)
}
