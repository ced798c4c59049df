package toolio

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// Tool converts one decoded tool definition, in any shape that [Read] takes.
// The result shares its schemas with v.
func Tool(v any) (trace.Tool, error) {
	outer, ok := v.(map[string]any)
	if !ok {
		return trace.Tool{}, fmt.Errorf("got a JSON %s, want an object with a name", jsonval.Kind(v))
	}
	d := &definition{objects: []map[string]any{outer}}
	// OpenAI's chat shape nests the definition under the name of its type.
	if inner := get[map[string]any](d, "function", "custom"); inner != nil {
		d.objects = append(d.objects, inner)
	}
	t := trace.Tool{
		Name:         get[string](d, "name"),
		Description:  get[string](d, "description"),
		InputSchema:  get[map[string]any](d, "input_schema", "inputSchema", "parameters"),
		OutputSchema: get[map[string]any](d, "output_schema", "outputSchema"),
		Effect:       d.effect(),
		Succeeds:     get[string](d, "succeeds"),
		Previews:     get[string](d, "previews"),
		Static:       get[string](d, "static"),
	}
	if err := CheckTest(t.Succeeds); t.Succeeds != "" && err != nil {
		return trace.Tool{}, fmt.Errorf("succeeds: %w", err)
	}
	if err := CheckPreviews(t.Previews); t.Previews != "" && err != nil {
		return trace.Tool{}, fmt.Errorf("previews: %w", err)
	}
	// A provider's built-in tool, such as web_search, has only a type.
	if kind, _ := outer["type"].(string); kind != "function" && kind != "custom" && len(d.objects) == 1 {
		t.Name = cmp.Or(t.Name, kind)
	}
	switch {
	case d.err != nil:
		return trace.Tool{}, d.err
	case strings.TrimSpace(t.Name) == "":
		return trace.Tool{}, errors.New(`got a tool with no "name", want one`)
	}
	return t, nil
}

// A definition is searched outermost object first, and keeps its first error.
type definition struct {
	objects []map[string]any
	err     error
}

// get returns the value of the first of the keys that is present and not null.
func get[T any](d *definition, keys ...string) T {
	var zero T
	for _, object := range d.objects {
		for _, key := range keys {
			if object[key] == nil {
				continue
			}
			v, ok := object[key].(T)
			if !ok && d.err == nil {
				d.err = fmt.Errorf("%s: got a JSON %s, want a JSON %s", key, jsonval.Kind(object[key]), jsonval.Kind(zero))
			}
			return v
		}
	}
	return zero
}

func (d *definition) effect() trace.Effect {
	switch effect := trace.Effect(strings.ToLower(strings.TrimSpace(get[string](d, "effect")))); effect {
	case trace.Read, trace.Write, trace.Irreversible:
		return effect
	case "":
	default:
		d.err = fmt.Errorf("effect: got %.40q, want read, write or irreversible", effect)
		return ""
	}
	annotations := get[map[string]any](d, "annotations")
	hints := &definition{objects: []map[string]any{annotations}}
	readOnly, destructive := get[bool](hints, "readOnlyHint"), get[bool](hints, "destructiveHint")
	d.err = cmp.Or(d.err, hints.err)
	switch {
	case readOnly:
		return trace.Read
	case annotations["destructiveHint"] != nil && !destructive:
		return trace.Write
	case destructive, annotations["readOnlyHint"] != nil: // MCP's default is destructive.
		return trace.Irreversible
	}
	return ""
}
