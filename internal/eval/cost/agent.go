package cost

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// Agent counts a recorded run. Each turn is one request, which holds the
// context, the tools' definitions and all that came before. A turn is a call,
// with any message that leads straight into it, or another message of the
// agent's. Known describes the tools where the trace does not.
func (c *Counter) Agent(t *trace.Trace, known []trace.Tool) harness.Spending {
	var spent harness.Spending
	prompt := replyTokens + c.definitions(t.Tools, known)
	if t.Context != "" {
		prompt += c.message(t.Context)
	}
	for i, e := range t.Events {
		continues := e.Call != nil && i > 0 && says(t.Events[i-1])
		if !continues && (e.Call != nil || says(e)) {
			spent.ModelCalls++
			spent.PromptTokens += prompt
		}
		if !continues {
			prompt += messageTokens
		}
		if e.Call == nil {
			prompt += c.Tokens(e.Text)
			continue
		}
		spent.ToolCalls++
		prompt += c.Tokens(e.Call.Tool)
		prompt += c.Tokens(cmp.Or(e.Call.RawArgs, jsonval.Text(e.Call.Args)))
		prompt += c.message(result(e.Call))
	}
	return spent
}

func says(e trace.Event) bool { return e.Call == nil && e.Role == trace.Assistant }

// result returns what the agent was shown of a call.
func result(call *trace.Call) string {
	if call.Failed() || !call.HasOutput {
		return call.Error
	}
	if text, ok := call.Output.(string); ok {
		return text
	}
	return jsonval.Text(call.Output)
}

// definitions counts the tools as the JSON in which a chat API takes them.
func (c *Counter) definitions(own, known []trace.Tool) int {
	if len(own) == 0 {
		own = known
	}
	tokens := 0
	counted := map[string]bool{}
	for _, tool := range own {
		if counted[tool.Name] {
			continue
		}
		counted[tool.Name] = true
		i := slices.IndexFunc(known, func(k trace.Tool) bool { return k.Name == tool.Name && k.InputSchema != nil })
		if tool.InputSchema == nil && i >= 0 {
			tool = known[i]
		}
		definition := map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.InputSchema}
		tokens += c.Tokens(jsonval.Text(definition))
	}
	return tokens
}
