package secret

import (
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// addLogin notes what a call exchanged for a credential that a later one uses, however
// that looks and is named. If an argument has a telling name, the others are not it.
func (s *Set) addLogin(t *trace.Trace, at int) {
	call := t.Events[at].Call
	output, _ := call.Output.(map[string]any)
	var issued []string
	for name, v := range output {
		if text, ok := v.(string); ok && len(text) >= minInside && Name(name) {
			issued = append(issued, text)
		}
	}
	if issued == nil {
		return
	}
	var given []string
	named := false
	jsonval.Leaves(call.Args, func(path jsonval.Path, v any) {
		named = named || Path(path)
		if text, _ := jsonval.Scalar(v); len(text) >= minInside {
			given = append(given, text)
		}
	})
	// The look is bounded, so that a trace of many logins takes no more than its length.
	const reach = 100
	later := t.Events[at+1 : min(len(t.Events), at+reach)]
	earlier := t.Events[max(0, at-reach):at]
	if named || !slices.ContainsFunc(issued, func(text string) bool { return slices.ContainsFunc(later, takes(text)) }) {
		return
	}
	for _, text := range given {
		if !slices.ContainsFunc(earlier, shows(text)) {
			s.add(text)
		}
	}
}

func takes(value string) func(trace.Event) bool {
	return func(e trace.Event) bool { return e.Call != nil && holds(e.Call.Args, value) }
}

// shows finds where a value came from, if it is not the agent's own.
func shows(value string) func(trace.Event) bool {
	return func(e trace.Event) bool {
		if e.Call != nil {
			return holds(e.Call.Output, value)
		}
		return e.Role == trace.User && words.Contains(e.Text, value)
	}
}

func holds(whole any, value string) bool {
	found := false
	jsonval.Parts(whole, func(_ string, v any) bool {
		text, _ := jsonval.Scalar(v)
		found = found || words.Contains(text, value)
		return !found
	})
	return found
}
