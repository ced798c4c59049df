package spans

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// The roles of a step, besides those of a message.
const (
	called   = "call"
	returned = "tool"
)

// A step is a message, a call or a call's result.
type step struct {
	role, text string
	id, name   string
	// args is nil when not recorded.
	args, result any
	answered     bool
	failure      string
	// An executed call has a span. A recalled one was first seen in the history
	// that a model was sent.
	executed, recalled bool
}

// An exchange is what a model was sent and what it answered.
type exchange struct {
	input, output []*step
	tools         []trace.Tool
	// cut is set if messages were not JSON, as when an exporter shortened them.
	cut bool
}

// readExchange returns nil for a span that records no messages or tools.
func readExchange(attrs object) (*exchange, error) {
	x := &exchange{}
	if system := attrs["gen_ai.system_instructions"]; system != nil {
		parts, ok := decoded(system).([]any)
		if !ok {
			parts = []any{system}
		}
		x.input = fromParts(object{"role": trace.System, "parts": parts})
	}
	x.input = append(x.input, x.messages(attrs, "gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt")...)
	x.output = x.messages(attrs, "gen_ai.output.messages", "llm.output_messages", "gen_ai.completion")
	for _, s := range slices.Concat(x.input, x.output) {
		if s.role == called && s.name == "" {
			return nil, fmt.Errorf("got the tool call %.40q with no name, want one", s.id)
		}
	}
	definitions := x.list(attrs["gen_ai.tool.definitions"])
	for _, t := range indexed(attrs, "llm.tools") {
		definitions = append(definitions, decoded(t["tool.json_schema"]))
	}
	for _, t := range indexed(attrs, "llm.request.functions") {
		t["parameters"] = decoded(t["parameters"])
		definitions = append(definitions, t)
	}
	for _, d := range definitions {
		if tool, err := toolio.Tool(d); err == nil {
			x.tools = append(x.tools, tool)
		} else {
			x.cut = true
		}
	}
	if len(x.input)+len(x.output)+len(x.tools) == 0 && !x.cut {
		return nil, nil
	}
	return x, nil
}

// decoded returns the object or list that v spells, once or twice over, or v.
func decoded(v any) any {
	inner := v
	for range 2 {
		s, ok := inner.(string)
		if !ok {
			break
		}
		inner, _ = jsonval.Decode([]byte(s))
	}
	switch inner.(type) {
	case object, []any:
		return inner
	}
	return v
}

func (x *exchange) list(v any) []any {
	list, ok := decoded(v).([]any)
	x.cut = x.cut || !ok && v != nil && v != ""
	return list
}

// messages reads the first of the spellings that the span uses: one list, or
// an attribute for each field of each message.
func (x *exchange) messages(attrs object, whole string, prefixes ...string) []*step {
	var steps []*step
	for _, m := range x.list(attrs[whole]) {
		message, _ := m.(object)
		steps = append(steps, fromParts(message)...)
	}
	for _, prefix := range prefixes {
		if len(steps) > 0 {
			break
		}
		for _, message := range indexed(attrs, prefix) {
			steps = append(steps, fromFields(message)...)
		}
	}
	return steps
}

// indexed gathers the attributes PREFIX.N.KEY into an object for each N.
func indexed(attrs object, prefix string) []object {
	byIndex := map[int]object{}
	prefix += "."
	for name, v := range attrs {
		rest, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		digits, key, ok := strings.Cut(rest, ".")
		if i, err := strconv.Atoi(digits); ok && err == nil && strconv.Itoa(i) == digits {
			if byIndex[i] == nil {
				byIndex[i] = object{}
			}
			byIndex[i][key] = v
		}
	}
	var list []object
	for _, i := range slices.Sorted(maps.Keys(byIndex)) {
		list = append(list, byIndex[i])
	}
	return list
}

func role(name string) string {
	switch strings.ToLower(name) {
	case trace.System, "developer":
		return trace.System
	case trace.User, "human":
		return trace.User
	case "tool", "function":
		return returned
	}
	return trace.Assistant
}

// fromParts reads a message of the GenAI conventions.
func fromParts(m object) []*step {
	parts, ok := field(m, "parts", "content").([]any)
	if !ok {
		parts = []any{m["content"]}
	}
	var texts []string
	var results, calls []*step
	for _, p := range parts {
		if s, ok := p.(string); ok {
			texts = append(texts, s)
		}
		switch part, _ := p.(object); part["type"] {
		case "text":
			texts = append(texts, text(part, "content", "text"))
		case "tool_call":
			calls = append(calls, &step{role: called, id: text(part, "id"), name: text(part, "name"), args: part["arguments"]})
		case "tool_call_response":
			results = append(results, &step{role: returned, id: text(part, "id"), result: field(part, "response", "result")})
		}
	}
	if said := strings.Join(texts, "\n"); said != "" {
		results = append(results, &step{role: role(text(m, "role")), text: said, id: text(m, "tool_call_id"), result: said})
	}
	return append(results, calls...)
}

// fromFields reads a message of OpenInference, or of the older GenAI attributes.
func fromFields(m object) []*step {
	content := field(m, "message.content", "content")
	if content == nil {
		var texts []string
		for _, part := range indexed(m, "message.contents") {
			if s := text(part, "message_content.text"); s != "" && part["message_content.type"] != "reasoning" {
				texts = append(texts, s)
			}
		}
		content = strings.Join(texts, "\n")
	}
	who, id := role(text(m, "message.role", "role")), text(m, "message.tool_call_id", "tool_call_id")
	if who == returned || who == trace.User && id != "" {
		return []*step{{role: returned, id: id, result: content}}
	}
	steps := fromParts(object{"role": who, "content": content})
	for _, c := range append(indexed(m, "message.tool_calls"), indexed(m, "tool_calls")...) {
		steps = append(steps, &step{role: called, id: text(c, "tool_call.id", "id"),
			name: text(c, "tool_call.function.name", "name"), args: field(c, "tool_call.function.arguments", "arguments")})
	}
	if name := text(m, "message.function_call_name"); name != "" {
		steps = append(steps, &step{role: called, name: name, args: m["message.function_call_arguments_json"]})
	}
	return steps
}

// key is shared by the copies of a step that later requests repeat.
func (s *step) key() string {
	if s.role != called {
		return s.role + "\x00" + s.text
	}
	args := decoded(s.args)
	if args == nil || args == "" {
		args = object{}
	}
	return s.name + "\x01" + jsonval.Key(args)
}
