package secret

import "github.com/tracebench/tracebench/internal/jsonval"

// AddMarked notes the arguments that their schema marks as credentials.
func (s *Set) AddMarked(schema, args map[string]any) {
	visitMarked(schema, args, s.AddCredential)
}

// Marks reports whether a schema marks one of the arguments as a credential.
func Marks(schema, args map[string]any) bool {
	found := false
	visitMarked(schema, args, func(any) { found = true })
	return found
}

func visitMarked(schema, args map[string]any, visit func(any)) {
	if schema == nil {
		return
	}
	jsonval.Leaves(args, func(path jsonval.Path, v any) {
		if part := jsonval.SchemaAt(schema, path); part["format"] == "password" || part["writeOnly"] == true {
			visit(v)
		}
	})
}
