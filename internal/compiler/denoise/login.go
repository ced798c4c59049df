package denoise

import (
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/secret"
)

// LogsIn reports whether the step is a read that was given a credential, and
// whose tool declares that it returns one.
func (s *Step) LogsIn() bool {
	if s.Writes() || s.Spec == nil {
		return false
	}
	returned, _ := s.Spec.OutputSchema["properties"].(map[string]any)
	return hasCredential(s.Args) && hasCredential(returned)
}

func hasCredential(fields map[string]any) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(fields)), secret.Name)
}
