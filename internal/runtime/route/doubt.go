package route

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A bag of words cannot tell "pay it" from "don't pay it" or "did I pay it?".
// These English patterns only ever turn a dispatch into a fall-back.
var (
	negation = regexp.MustCompile(`(?i)\b(not|never|cannot|no longer|no need|\w+n['’]t|dont|doesnt|didnt|wont|cant|shouldnt)\b`)
	question = regexp.MustCompile(`(?i)(?:^|[.!?,:;—\n])\s*(how|what|why|when|where|who|which|did|does|` +
		`do (?:i|you|we)|(?:have|had) (?:i|you|we)|has|is|are|was|were|should)\b`)
	sequence = regexp.MustCompile(`(?i)\b(then|after that|afterwards|and also)\b`)
	undoing  = words.Terms("undo cancel cancelled cancelling delete remove stop decline " +
		"reject refuse reverse revert withdraw reopen")
)

// doubt says why a request with a workflow's words may not be asking for it, or returns "".
func (c candidate) doubt(request string) string {
	w := c.workflow
	request = quoted.ReplaceAllString(request, " ")
	if word := negation.FindString(request); word != "" {
		return fmt.Sprintf("the request says %q, which may reverse its meaning", word)
	}
	if word := sequence.FindString(request); word != "" {
		return fmt.Sprintf("the request says %q, so it may ask for several jobs", word)
	}
	for _, term := range words.Terms(request) {
		if slices.Contains(undoing, term) && c.profile.weights[term] == 0 {
			return fmt.Sprintf("the request speaks of undoing something, and those for %s did not", w.Name)
		}
	}
	writes := slices.ContainsFunc(w.Tools, func(t workflow.Tool) bool { return t.Effect != trace.Read })
	if m := question.FindStringSubmatch(request); m != nil && writes {
		return fmt.Sprintf("the request asks a question (%q), and %s makes changes", strings.ToLower(m[1]), w.Name)
	}
	return ""
}
