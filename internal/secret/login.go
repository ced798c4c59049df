package secret

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

var (
	// accountKeys name who logs in. Beside the first four, a value of the agent's own is taken for a password.
	accountKeys = []string{"login", "username", "user_name", "userName", "user", "email", "account", "client_id"}
	loginKeys   = accountKeys[:4]
	// grantKeys are OAuth's settings.
	grantKeys = []string{"grant_type", "scope", "audience"}
)

// addLogin notes what a call logs in with, however that looks and is named. A login takes values
// of the agent's own, and either names an account of its own or gives a credential for later calls.
// If an argument has a telling name, the others are not it.
func (s *Set) addLogin(t *trace.Trace, at int) {
	// The look is bounded, so that a trace of many calls takes no more than its length.
	const reach = 100
	call := t.Events[at].Call
	later := t.Events[at+1 : min(len(t.Events), at+reach)]
	earlier := t.Events[max(0, at-reach):at]
	isOwn := func(text string) bool { return len(text) >= minInside && !slices.ContainsFunc(earlier, shows(text)) }
	asItself := false
	onlyAccount := true
	for name, v := range call.Args {
		if Name(name) {
			return
		}
		account, _ := v.(string)
		asItself = asItself || slices.Contains(loginKeys, name) && isOwn(account)
		onlyAccount = onlyAccount && slices.Contains(accountKeys, name)
	}
	if onlyAccount || !asItself && !slices.ContainsFunc(later, isLetInBy(call)) {
		return
	}
	var own []string
	// A call about something of the user's, such as a quote for an order, is no login.
	aboutSomething := false
	jsonval.Parts(call.Args, func(name string, v any) bool {
		text, _ := jsonval.Scalar(v)
		switch {
		case len(text) < minInside || slices.Contains(accountKeys, name) || slices.Contains(grantKeys, name):
		case !isOwn(text):
			aboutSomething = true
		case !asItself || !strings.Contains(text, " "):
			own = append(own, text)
		}
		return true
	})
	if aboutSomething && !asItself {
		return
	}
	for _, text := range own {
		s.add(text)
	}
}

// isLetInBy finds a call that passes a credential out of another's output.
func isLetInBy(login *trace.Call) func(trace.Event) bool {
	var issued []string
	output, _ := login.Output.(map[string]any)
	for name, v := range output {
		if text, ok := v.(string); ok && len(text) >= minInside && Name(name) {
			issued = append(issued, text)
		}
	}
	return func(e trace.Event) bool {
		if e.Call == nil {
			return false
		}
		for name, v := range e.Call.Args {
			text, _ := v.(string)
			if len(text) >= minInside && Name(name) && holds(login.Output, text) {
				return true
			}
		}
		return slices.ContainsFunc(issued, func(text string) bool { return holds(e.Call.Args, text) })
	}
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
		found = found || strings.Contains(text, value)
		return !found
	})
	return found
}
