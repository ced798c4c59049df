package resolve

import (
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A slot is the shape of one wanted value.
type slot struct {
	kind string
	// choices is nil if any value will do. For an array it lists the elements.
	choices []any
	// open allows other values beside the choices.
	open bool
}

func inputSlot(w *workflow.Workflow, in workflow.Input) (slot, error) {
	state, err := workflow.NewState(w)
	if err != nil {
		return slot{}, err
	}
	choices, err := state.Candidates(&workflow.Node{Candidates: in.Enum}, workflow.Frame{})
	return slot{kind: in.Type, choices: choices}, err
}

// spell writes a value as a person would type it.
func spell(v any) string {
	if text, ok := jsonval.Scalar(v); ok {
		return text
	}
	return jsonval.Text(v)
}

// parse reads typed text: a choice as it is spelt, a string as it stands, a
// list with commas, and anything else as JSON. Its error leaves the text out,
// since that may be a secret.
func (s slot) parse(text string) (any, error) {
	if s.kind == "array" && !strings.HasPrefix(strings.TrimSpace(text), "[") {
		list := []any{}
		element := slot{kind: "string", choices: s.choices}
		for part := range strings.SplitSeq(text, ",") {
			part = strings.TrimSpace(part)
			if part != "" {
				v, _ := element.parse(part) // Any text is a string.
				list = append(list, v)
			}
		}
		return list, nil
	}
	for _, c := range s.choices {
		if s.kind != "array" && spell(c) == text {
			return c, nil
		}
	}
	if s.kind == "string" {
		return text, nil
	}
	v, err := jsonval.Decode([]byte(text))
	switch {
	case err == nil && workflow.HasType(v, s.kind):
		return v, nil
	case s.kind == "":
		return text, nil
	}
	return nil, fmt.Errorf("got other text, want a JSON %s", s.kind)
}
