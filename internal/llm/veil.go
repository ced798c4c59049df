package llm

import (
	"encoding/json"
	"slices"

	"github.com/tracebench/tracebench/internal/secret"
)

// veiled returns a request with masks for its credentials. Every chat passes
// through it, so neither the endpoint nor the cache sees one.
func veiled(b chatBody) (chatBody, *secret.Veil) {
	veil := new(secret.Veil)
	for _, m := range b.Messages {
		mapText(m, func(text string) string {
			veil.Learn(text)
			return text
		})
	}
	b.Messages = slices.Clone(b.Messages)
	for i, m := range b.Messages {
		b.Messages[i] = mapText(m, veil.Hide)
	}
	if b.ResponseFormat != nil {
		format, schema := *b.ResponseFormat, *b.ResponseFormat.JSONSchema
		if raw, ok := schema.Schema.(json.RawMessage); ok {
			schema.Schema = json.RawMessage(veil.HideChoices(string(raw)))
		}
		format.JSONSchema = &schema
		b.ResponseFormat = &format
	}
	return b, veil
}

// mapText returns a copy of a message with its content and its calls' arguments changed.
func mapText(m Message, change func(string) string) Message {
	m.Content = change(m.Content)
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Function.Arguments = change(call.Function.Arguments)
	}
	return m
}

// veiledTexts masks each text by itself, so that its vector does not depend on the others.
func veiledTexts(texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		var veil secret.Veil
		veil.Learn(text)
		masked[i] = veil.Hide(text)
	}
	return masked
}
