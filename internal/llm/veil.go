package llm

import (
	"encoding/json"
	"maps"
	"regexp"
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
	// What a server added was written from masked text and is never unmasked,
	// but may quote a value that only a later message showed to be a credential.
	for i, m := range b.Messages {
		b.Messages[i] = mapExtras(m, func(key, text string) string {
			if sealed.MatchString(key) {
				return text
			}
			return veil.Hide(text)
		})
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

// sealed matches the keys of a server's own tokens, which any change would void.
var sealed = regexp.MustCompile(`(?i)signature|encrypted|^(data|id|type|format)$`)

// mapExtras returns a copy of a message with each string that a server added changed.
func mapExtras(m Message, change func(key, text string) string) Message {
	m.Extra = mapFields(m.Extra, change)
	m.ToolCalls = slices.Clone(m.ToolCalls)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Extra = mapFields(call.Extra, change)
	}
	return m
}

func mapFields(fields Fields, change func(key, text string) string) Fields {
	if len(fields) == 0 {
		return nil
	}
	changed := Fields{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		// A field was decoded from JSON, so neither step can fail.
		v, _ := decodeJSON(fields[key])
		changed[key], _ = json.Marshal(mapStrings(key, v, change))
	}
	return changed
}

// mapStrings goes in the order of the keys, since masks are numbered as they are met.
func mapStrings(key string, v any, change func(key, text string) string) any {
	switch v := v.(type) {
	case string:
		return change(key, v)
	case []any:
		for i, item := range v {
			v[i] = mapStrings(key, item, change)
		}
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(v)) {
			v[inner] = mapStrings(inner, v[inner], change)
		}
	}
	return v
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
