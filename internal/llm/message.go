package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// A Message is one turn of a conversation. Its JSON is what the cache stores
// and keys on, so a new field must be left out when it is empty.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content,omitempty"`
	Refusal    string     `json:"refusal,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Extra also holds the content, if that came as a list of parts.
	Extra Fields `json:"extra,omitempty"`
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID       string              `json:"id,omitempty"`
	Type     openai.ToolType     `json:"type"`
	Function openai.FunctionCall `json:"function"`
	Extra    Fields              `json:"extra,omitempty"`
}

// Fields are what a server added to a message or a call, such as its reasoning
// state. They mean nothing here, but it may refuse a history without them.
type Fields map[string]json.RawMessage

// System returns a message of instructions.
func System(text string) Message { return Message{Role: openai.ChatMessageRoleSystem, Content: text} }

// User returns a message to the model.
func User(text string) Message { return Message{Role: openai.ChatMessageRoleUser, Content: text} }

// ToolResult returns the answer to the tool call that has the given id.
func ToolResult(id, text string) Message {
	// An empty content is left out, and servers require one.
	return Message{Role: openai.ChatMessageRoleTool, ToolCallID: id, Content: cmp.Or(text, `""`)}
}

// readMessage reads an assistant's message as a server sends it. Position is
// its place in the conversation.
func readMessage(fields Fields, position int) (Message, error) {
	m := Message{Role: openai.ChatMessageRoleAssistant, Extra: fields.without("role", "refusal", "tool_calls")}
	if fields.get("content", &m.Content) == nil {
		delete(m.Extra, "content")
	} else {
		var parts []struct{ Type, Text, Refusal string }
		if err := fields.get("content", &parts); err != nil {
			return m, err
		}
		for _, part := range parts {
			// Other parts, such as the model's thinking, are no answer.
			if part.Type == "text" {
				m.Content += part.Text
			}
			m.Refusal += part.Refusal
		}
	}
	var calls []Fields
	if err := cmp.Or(fields.get("refusal", &m.Refusal), fields.get("tool_calls", &calls)); err != nil {
		return m, err
	}
	for i, given := range calls {
		call := ToolCall{Type: openai.ToolTypeFunction, Extra: given.without("id", "type", "function")}
		if err := cmp.Or(given.get("id", &call.ID), given.get("function", &call.Function)); err != nil {
			return m, err
		}
		// Some servers give no id, and then refuse a result without one.
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", position, i))
		m.ToolCalls = append(m.ToolCalls, call)
	}
	return m, nil
}

// wire returns the message as a server takes it.
func (m Message) wire(tools *aliases) map[string]any {
	object := map[string]any{"role": m.Role}
	if m.Content != "" {
		object["content"] = m.Content
	}
	if m.ToolCallID != "" {
		object["tool_call_id"] = m.ToolCallID
	}
	var calls []map[string]any
	for _, call := range m.ToolCalls {
		function := openai.FunctionCall{
			Name:      tools.of(call.Function.Name),
			Arguments: cmp.Or(strings.TrimSpace(call.Function.Arguments), "{}"),
		}
		calls = append(calls, call.Extra.addTo(map[string]any{"id": call.ID, "type": call.Type, "function": function}))
	}
	if calls != nil {
		object["tool_calls"] = calls
	}
	return m.Extra.addTo(object)
}

// get decodes a field, if it is there and not null.
func (f Fields) get(name string, into any) error {
	if f[name] == nil || string(f[name]) == "null" {
		return nil
	}
	return json.Unmarshal(f[name], into)
}

// without also drops null fields, which say nothing.
func (f Fields) without(names ...string) Fields {
	rest := maps.Clone(f)
	for _, name := range names {
		delete(rest, name)
	}
	maps.DeleteFunc(rest, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return rest
}

func (f Fields) addTo(object map[string]any) map[string]any {
	for name, value := range f {
		object[name] = value
	}
	return object
}

// decodeJSON keeps every digit of a number.
func decodeJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	err := decoder.Decode(&v)
	return v, err
}
