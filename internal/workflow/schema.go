package workflow

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

// Schema returns the JSON Schema of a workflow's file. It is made from the
// types and from Validate's tables, so it cannot drift from them.
func Schema() ([]byte, error) {
	s, err := jsonschema.For[Workflow](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Kind]():         enum(kinds...),
		reflect.TypeFor[Class]():        enum(Classes...),
		reflect.TypeFor[trace.Effect](): enum(effects...),
	}})
	if err != nil {
		return nil, err
	}
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", "tracebench workflow"
	s.Properties["format"] = enum(Format)
	s.Properties["version"].Enum = []any{firstVersion, Version}
	s.Properties["inputs"].Items.Properties["slot"] = enum(slots...)
	for _, list := range []string{"inputs", "nodes", "outputs"} {
		s.Properties[list].Items.Properties["type"] = enum(jsonTypes...)
	}
	s.Properties["tools"].Items.Properties["returns"].Items.Properties["type"] = enum(toolio.ShapeTypes...)
	node := s.Properties["nodes"].Items
	for _, kind := range kinds {
		own := ownKeys[kind]
		node.AllOf = append(node.AllOf, &jsonschema.Schema{
			If:   &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"kind": enum(kind)}},
			Then: &jsonschema.Schema{Required: own[:1], PropertyNames: enum(slices.Concat(sharedKeys, own)...)},
		})
	}
	data, err := json.MarshalIndent(s, "", "  ")
	return append(data, '\n'), err
}

func enum[S ~string](values ...S) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}
