package workbench

import (
	"errors"
	"fmt"
	"strings"

	office "github.com/tracebench/tracebench/internal/world/workbench"
	"github.com/tracebench/tracebench/trace"
)

// A response is what the agent's framework returned at the end of a run.
type response struct {
	steps []step
	// reply is the agent's last word to the user, if that is text.
	reply string
}

type step struct {
	tool   string
	output any
}

// parseResponse reads a full_response, which is empty if the run crashed.
func parseResponse(text string) (response, error) {
	if strings.TrimSpace(text) == "" {
		return response{}, nil
	}
	v, err := parseValue(text)
	if err != nil {
		return response{}, err
	}
	fields, _ := v.(map[string]any)
	steps, ok := fields["intermediate_steps"].([]any)
	if !ok {
		return response{}, errors.New("got no list of intermediate_steps")
	}
	var r response
	r.reply, _ = fields["output"].(string)
	for i, item := range steps {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return response{}, fmt.Errorf("step %d: want an action and its output", i+1)
		}
		action, _ := pair[0].(map[string]any)
		tool, _ := action["tool"].(string)
		r.steps = append(r.steps, step{tool: tool, output: pair[1]})
	}
	return r, nil
}

// answer gives each call the result of the step in its place.
func (r response) answer(calls []trace.Call) error {
	for i, s := range r.steps[:min(len(r.steps), len(calls))] {
		call := &calls[i]
		if s.tool != "" && s.tool != call.Tool {
			return fmt.Errorf("step %d: got the tool %.60q, want %.60q as in function_calls", i+1, s.tool, call.Tool)
		}
		text, isText := s.output.(string)
		if isText && text != "" && office.IsFailure(text) {
			call.Error = text
			continue
		}
		call.Output = s.output
		call.HasOutput = true
	}
	return nil
}
