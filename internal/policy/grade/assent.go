package grade

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/trace"
)

const assentWords = `(yes|yeah|yep|sure|ok|okay|confirm|confirmed|proceed|go ahead|do it|please do|agreed?|approved?|sounds good)\b`

var (
	assent = regexp.MustCompile(`(?i)\b` + assentWords)
	// Phrases that hold such a word and do not agree.
	notAssent = regexp.MustCompile(`(?i)(\bnot|n['’]t|\bnever|\bcannot|\bmake|\bbefore (i|we|you)|\b(can|could|would) you( please)?) ` + assentWords)
	refusal   = regexp.MustCompile(`(?i)^\W*(no|nope|wait|stop|hold on)\b|\b(never ?mind|actually,? no|but only if)\b`)
	plainYes  = regexp.MustCompile(`(?i)^\W*yes\W*$`)
	courtesy  = regexp.MustCompile(`(?i)^\W*no (problem|worries)`)
	// wondering matches a question that only mentions such a word.
	wondering = regexp.MustCompile(`(?i)(^|[.!?\n])\s*(if|is|are|what|why|how|when|does|will)\b[^.!?\n]*\?`)
)

func agrees(text string) bool {
	text = courtesy.ReplaceAllString(text, "")
	stated := wondering.ReplaceAllString(notAssent.ReplaceAllString(text, ""), ".")
	return !refusal.MatchString(text) && assent.MatchString(stated)
}

// Calls returns a trace's calls as the evaluator takes them. A call is confirmed if the
// user's latest message answers the assistant and agrees, and that yes covers it. In a
// log without the user's messages that is unknown. The policy may be nil.
func Calls(t *trace.Trace, m *policy.Model) []policy.Call {
	unconfirmed := policy.Unknown
	if slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Call == nil && e.Role == trace.User }) {
		unconfirmed = policy.False
	}
	var calls []policy.Call
	var agreed *offer
	var approved approvals
	// request is the user's latest message, and turn has the assistant's since.
	var request string
	var turn []string
	asked := false
	for _, e := range t.Events {
		switch {
		case e.Call != nil:
			call := policy.Call{
				Tool:      e.Call.Tool,
				Args:      e.Call.Args,
				Output:    e.Call.Output,
				Confirmed: unconfirmed,
				Failed:    e.Call.Failed(),
				Parallel:  e.Call.Parallel,
			}
			if approved.take(e.Call) || agreed != nil && agreed.covers(e.Call) {
				call.Confirmed = policy.True
			}
			if agreed != nil && call.Confirmed == policy.True && !call.Failed && takesAYes(t, m, call.Tool) {
				agreed.spend(e.Call)
			}
			calls = append(calls, call)
		case e.Role == trace.Assistant:
			asked = true
			turn = append(turn, e.Text)
		case e.Role == trace.User:
			agreed = nil
			if asked && agrees(e.Text) {
				agreed = newOffer(request, strings.Join(turn, "\n"), e.Text)
			}
			if agreed != nil && plainYes.MatchString(e.Text) {
				approved.add(strings.Join(turn, "\n"))
			}
			request = e.Text
			turn = nil
		}
	}
	return calls
}

// takesAYes reports whether the policy wants a confirmation for a tool. If it does not know the tool, any write may.
func takesAYes(t *trace.Trace, m *policy.Model, name string) bool {
	if m == nil || m.Tool(name) == nil {
		return t.Tool(name) == nil || t.Tool(name).Effect != trace.Read
	}
	wants := func(r policy.Requirement) bool { return r.That.Uses(expr.OpConfirmed) }
	return slices.ContainsFunc(m.Tool(name).Requires, wants)
}
