package execute

import (
	"errors"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A vault knows the secrets of a run.
type vault struct{ secret.Set }

func (v *vault) addInput(in workflow.Input, value any) {
	v.Add(map[string]any{in.Name: value})
	if in.Secret {
		jsonval.Leaves(value, func(_ jsonval.Path, leaf any) { v.Add(map[string]any{"secret": leaf}) })
	}
}

// noValue names the missing inputs, and the variables that would supply the secret ones.
func noValue(w *workflow.Workflow, missing []string) error {
	var variables []string
	for _, in := range w.Inputs {
		if in.Secret && slices.Contains(missing, in.Name) {
			variables = append(variables, "$"+w.Variable(in))
		}
	}
	text := "no value for " + strings.Join(missing, ", ")
	if len(variables) > 0 {
		text += "; set " + strings.Join(variables, ", ")
	}
	return errors.New(text)
}
