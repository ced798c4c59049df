package resolve

import (
	"context"
	"fmt"
	"os"

	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Environment supplies the secret inputs whose variables are set, and answers no question.
var Environment execute.Resolver = environment{}

type environment struct{ none }

func (environment) Inputs(_ context.Context, w *workflow.Workflow) (map[string]any, error) {
	values := map[string]any{}
	for _, in := range w.Inputs {
		value, _, err := fromEnvironment(w, in)
		if err != nil {
			return nil, err
		}
		if value != nil {
			values[in.Name] = value
		}
	}
	return values, nil
}

// fromEnvironment returns a secret input's value and its text, or nil. An empty
// variable counts as unset, since that is what CI makes of a missing secret.
func fromEnvironment(w *workflow.Workflow, in workflow.Input) (value any, text string, err error) {
	text = os.Getenv(w.Variable(in))
	if !in.Secret || text == "" {
		return nil, "", nil
	}
	s, err := inputSlot(w, in)
	if err == nil {
		value, err = s.parse(text)
	}
	if err != nil {
		return nil, "", fmt.Errorf("$%s: %w", w.Variable(in), err)
	}
	return value, text, nil
}
