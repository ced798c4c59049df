package mcp

import (
	"errors"

	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// schemaKey holds, in a tool's _meta, an output schema that is not of an
// object. Older clients reject such a schema in its usual place.
const schemaKey = "tracebench/outputSchema"

func definition(v any) (trace.Tool, error) {
	t, err := toolio.Tool(v)
	// These are for the user to declare.
	t.Succeeds = ""
	t.Previews = ""
	t.Static = ""
	object, _ := v.(map[string]any)
	if meta, ok := object["_meta"].(map[string]any); ok && t.OutputSchema == nil {
		t.OutputSchema, _ = meta[schemaKey].(map[string]any)
	}
	return t, err
}

// output turns the result of tools/call into the tool's value or refusal.
func output(v any) (any, error) {
	result, ok := v.(map[string]any)
	if !ok || result["resultType"] == "input_required" {
		return nil, errors.New("got no final result from the MCP server, want a tool's output")
	}
	read := toolio.Envelope(result)
	if read.Error != "" {
		return nil, world.Refuse(read.Error)
	}
	return read.Value, nil
}
