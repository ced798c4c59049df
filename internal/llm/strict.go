package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// OpenAI's limits. It is the strictest server, so what it takes, others do.
const (
	longestToolName = 64
	// mostChoices is for all the enums of a schema, and choiceBytes for one
	// that has over 250 values. Holding every schema to both is simpler.
	mostChoices = 1000
	choiceBytes = 15000
)

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	notInToolName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
	// notInChoice matches what JSON has to escape.
	notInChoice = regexp.MustCompile(`["\\\x00-\x1f]`)
	anyString   = regexp.MustCompile(jsonString)
	stringEnum  = regexp.MustCompile(`"enum"\s*:\s*\[(?:\s*` + jsonString + `\s*,?)*\]`)
)

// aliases give each name a distinct spelling that a strict server takes.
type aliases struct {
	// spell returns an acceptable form of name that ends in suffix.
	spell         func(name, suffix string) string
	alias, origin map[string]string
}

// newAliases serves acceptable names first, so that they keep their spelling.
func newAliases(names []string, spell func(name, suffix string) string) *aliases {
	a := &aliases{spell: spell, alias: map[string]string{}, origin: map[string]string{}}
	for _, name := range names {
		if spell(name, "") == name {
			a.of(name)
		}
	}
	for _, name := range names {
		a.of(name)
	}
	return a
}

// of returns a name's alias, and makes one if the name is new.
func (a *aliases) of(name string) string {
	if alias, known := a.alias[name]; known {
		return alias
	}
	alias := a.spell(name, "")
	for n := 2; a.taken(alias); n++ {
		alias = a.spell(name, "_"+strconv.Itoa(n))
	}
	a.alias[name] = alias
	a.origin[alias] = name
	return alias
}

func (a *aliases) taken(alias string) bool {
	_, taken := a.origin[alias]
	return taken
}

// name undoes of. Text that is no alias stays as it is.
func (a *aliases) name(alias string) string { return cmp.Or(a.origin[alias], alias) }

func spellTool(name, suffix string) string {
	name = cmp.Or(notInToolName.ReplaceAllString(name, "_"), "_")
	return name[:min(len(name), longestToolName-len(suffix))] + suffix
}

// spellChoice escapes as URLs do, which a model can read.
func spellChoice(choice, suffix string) string {
	return notInChoice.ReplaceAllStringFunc(choice, func(c string) string { return fmt.Sprintf("%%%02X", c[0]) }) + suffix
}

// A wireBody is a chat request as it is sent. The cache is keyed on the
// chatBody, so how a request is spelt for a server costs no cached answer.
type wireBody struct {
	Model               string                               `json:"model"`
	Messages            []map[string]any                     `json:"messages"`
	Temperature         *float64                             `json:"temperature,omitempty"`
	MaxTokens           int                                  `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                                  `json:"max_completion_tokens,omitempty"`
	ResponseFormat      *openai.ChatCompletionResponseFormat `json:"response_format,omitempty"`
	Tools               []openai.Tool                        `json:"tools,omitempty"`

	tools, choices *aliases
}

// strict spells a request so that a strict server takes it.
func strict(b chatBody) (wireBody, error) {
	w := wireBody{Model: b.Model, Temperature: b.Temperature}
	var names []string
	for _, tool := range b.Tools {
		names = append(names, tool.Function.Name)
	}
	w.tools = newAliases(names, spellTool)
	for _, tool := range b.Tools {
		function := *tool.Function
		function.Name = w.tools.of(function.Name)
		w.Tools = append(w.Tools, openai.Tool{Type: tool.Type, Function: &function})
	}
	for _, m := range b.Messages {
		w.Messages = append(w.Messages, m.wire(w.tools))
	}
	if b.ResponseFormat == nil {
		return w, nil
	}
	format := *b.ResponseFormat.JSONSchema
	schema, err := json.Marshal(format.Schema)
	if err != nil {
		return w, err
	}
	format.Schema, err = w.spellEnums(string(schema))
	w.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: b.ResponseFormat.Type, JSONSchema: &format}
	return w, err
}

// spellEnums works on the schema's text, since a model writes its answer's
// properties in the schema's order. Enums that are too large are left out: the
// answer is still checked against them here.
func (w *wireBody) spellEnums(schema string) (json.RawMessage, error) {
	var choices []string
	for _, enum := range stringEnum.FindAllString(schema, -1) {
		var values []string
		if err := json.Unmarshal([]byte(enum[strings.Index(enum, "["):]), &values); err != nil {
			return nil, err
		}
		choices = append(choices, values...)
	}
	spelt := newAliases(choices, spellChoice)
	size := 0
	for _, choice := range choices {
		size += len(spelt.of(choice))
	}
	if len(choices) > mostChoices || size > choiceBytes {
		v, err := decodeJSON([]byte(schema))
		if err != nil {
			return nil, err
		}
		dropEnums(v)
		return json.Marshal(v)
	}
	w.choices = spelt
	return json.RawMessage(stringEnum.ReplaceAllStringFunc(schema, func(enum string) string {
		list := strings.Index(enum, "[")
		return enum[:list] + respell(enum[list:], spelt.of)
	})), nil
}

func dropEnums(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		if _, isList := schema["enum"].([]any); isList {
			delete(schema, "enum")
		}
		for _, inner := range schema {
			dropEnums(inner)
		}
	case []any:
		for _, inner := range schema {
			dropEnums(inner)
		}
	}
}

// respell changes the strings in JSON text, and keeps all other bytes.
func respell(text string, change func(string) string) string {
	return anyString.ReplaceAllStringFunc(text, func(quoted string) string {
		var s string
		if json.Unmarshal([]byte(quoted), &s) != nil || change(s) == s {
			return quoted
		}
		changed, _ := json.Marshal(change(s)) // A string always encodes.
		return string(changed)
	})
}

// restore puts the real names and choices back into a reply.
func (w wireBody) restore(m *Message) {
	for i, call := range m.ToolCalls {
		m.ToolCalls[i].Function.Name = w.tools.name(call.Function.Name)
	}
	if w.choices != nil {
		m.Content = respell(m.Content, w.choices.name)
	}
}
