package grade

import (
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// approvals are what questions spelt out, as a workflow's do, and got a yes for.
// They last, since a run asks for several before it makes the first.
type approvals struct {
	calls []trace.Call
	// tools may be called any number of times.
	tools []string
}

// add reads the lines of a question that give a tool with its arguments, or list tools.
func (a *approvals) add(question string) {
	for line := range strings.SplitSeq(question, "\n") {
		if _, tools, lists := strings.Cut(line, workflow.Allows); lists {
			a.tools = append(a.tools, strings.Split(tools, ", ")...)
		}
		tool, text, shows := strings.Cut(line, " {")
		if !shows {
			continue
		}
		shown, _ := jsonval.Decode([]byte("{" + text))
		if args, ok := shown.(map[string]any); ok {
			a.calls = append(a.calls, trace.Call{Tool: tool, Args: args})
		}
	}
}

// take reports whether a call was approved, and uses that approval up.
func (a *approvals) take(call *trace.Call) bool {
	isShown := func(shown, made any) bool {
		return jsonval.Equal(shown, made) || strings.Contains(jsonval.Text(shown), secret.Withheld)
	}
	i := slices.IndexFunc(a.calls, func(shown trace.Call) bool {
		return shown.Tool == call.Tool && maps.EqualFunc(shown.Args, call.Args, isShown)
	})
	if i >= 0 && !call.Failed() {
		a.calls = slices.Delete(a.calls, i, i+1)
	}
	return i >= 0 || slices.Contains(a.tools, call.Tool)
}
