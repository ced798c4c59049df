package generate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

var toolsStep = step{"tools", `You are given passages of a procedure manual, and the tools of an agent that must follow it.
Name the tools that the passages govern, and those needed to reach them, such as logins and look-ups.
Name none if the passages put no condition on any tool.`, object(schema{"tools": listOf(text)})}

func (d *draft) pickTools(ctx context.Context, all []trace.Tool) ([]trace.Tool, error) {
	// Schemas are left out here, since there may be hundreds.
	brief := make([]trace.Tool, len(all))
	for i, t := range all {
		brief[i] = trace.Tool{Name: t.Name, Description: t.Description, Effect: t.Effect}
	}
	input := map[string]any{"passages": d.passages, "tools": brief}
	return ask(ctx, d.client, toolsStep, input, func(a struct{ Tools []string }) ([]trace.Tool, error) {
		var problems []error
		for _, name := range a.Tools {
			_, err := find(all, name)
			problems = append(problems, err)
		}
		unpicked := func(t trace.Tool) bool { return !slices.Contains(a.Tools, t.Name) }
		return slices.DeleteFunc(slices.Clone(all), unpicked), errors.Join(problems...)
	})
}

func toolNames(tools []trace.Tool) []string {
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	return names
}

func find(tools []trace.Tool, name string) (trace.Tool, error) {
	names := toolNames(tools)
	if i := slices.Index(names, name); i >= 0 {
		return tools[i], nil
	}
	return trace.Tool{}, unknown("tool", name, names)
}

func unknown(what, name string, known []string) error {
	if near := plain.Nearest(name, known); near != "" {
		return fmt.Errorf("got the %s %q, want one that was given; did you mean %q?", what, name, near)
	}
	return fmt.Errorf("got the %s %q, want one that was given", what, name)
}

// hasArgument passes any name if the tool's schema lists none.
func hasArgument(t trace.Tool, name string) error {
	if properties, ok := t.InputSchema["properties"].(map[string]any); ok && properties[name] == nil {
		return fmt.Errorf("%s: %w", t.Name, unknown("argument", name, jsonval.Keys(properties)))
	}
	return nil
}

// fits checks arguments against a tool's schema. It leaves out the validator's
// words, which vary from run to run and so would defeat the cache.
func fits(t trace.Tool, args map[string]any) error {
	for _, name := range jsonval.Keys(args) {
		if err := hasArgument(t, name); err != nil {
			return err
		}
	}
	if t.InputSchema == nil {
		return nil
	}
	resolved, err := resolve(t)
	if err != nil {
		return err
	}
	var plain any // The validator takes a json.Number for a string.
	if json.Unmarshal([]byte(jsonval.Text(args)), &plain) != nil || resolved.Validate(plain) != nil {
		return fmt.Errorf("%s: got the arguments %s, want ones that fit its input_schema", t.Name, jsonval.Text(args))
	}
	return nil
}

func resolve(t trace.Tool) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	var resolved *jsonschema.Resolved
	err := json.Unmarshal([]byte(jsonval.Text(t.InputSchema)), &s)
	if err == nil {
		resolved, err = s.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("the input schema of %s: %w", t.Name, err)
	}
	return resolved, nil
}
