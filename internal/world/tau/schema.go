// Package tau describes the tools of τ-bench's retail and airline domains.
//
// A tool that changes no record is a read, one whose change a later call can
// take back is a write, and the others are irreversible.
package tau

import "github.com/tracebench/tracebench/trace"

type field struct {
	name   string
	schema map[string]any
}

func scalar(name, kind, about string) field {
	return field{name, map[string]any{"type": kind, "description": about}}
}

func text(name, about string) field { return scalar(name, "string", about) }

func choice(name, about string, values ...any) field {
	f := text(name, about)
	f.schema["enum"] = values
	return f
}

func list(name, about string, items map[string]any) field {
	f := scalar(name, "array", about)
	f.schema["items"] = items
	return f
}

func texts(name, about string) field { return list(name, about, map[string]any{"type": "string"}) }

// object requires every field: no tool of either domain has an optional one.
func object(fields ...field) map[string]any {
	properties := map[string]any{}
	required := []any{}
	for _, f := range fields {
		properties[f.name] = f.schema
		required = append(required, f.name)
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

func tool(name string, effect trace.Effect, about string, fields ...field) trace.Tool {
	return trace.Tool{Name: name, Description: about, Effect: effect, InputSchema: object(fields...)}
}

func calculate() trace.Tool {
	return tool("calculate", trace.Read, "Work out a sum.",
		text("expression", "Arithmetic on numbers with + - * / and brackets."))
}

func think() trace.Tool {
	return tool("think", trace.Read, "Note a thought. Nothing is looked up or changed.", text("thought", "The note."))
}

func transfer() trace.Tool {
	return tool("transfer_to_human_agents", trace.Read, "Hand the conversation to a person.",
		text("summary", "What the customer needs."))
}
