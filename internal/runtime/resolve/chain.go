package resolve

import (
	"context"
	"errors"
	"slices"

	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Chain asks each resolver for what those before it did not know.
type Chain []execute.Resolver

// Inputs shows each resolver only the inputs that are still open.
func (c Chain) Inputs(ctx context.Context, w *workflow.Workflow) (map[string]any, error) {
	values := map[string]any{}
	rest := *w
	rest.Inputs = slices.Clone(w.Inputs)
	for _, r := range c {
		found, err := r.Inputs(ctx, &rest)
		if err != nil {
			return nil, err
		}
		rest.Inputs = slices.DeleteFunc(rest.Inputs, func(in workflow.Input) bool {
			v, known := found[in.Name]
			if known {
				values[in.Name] = v
			}
			return known
		})
	}
	return values, nil
}

// Answer returns the first answer.
func (c Chain) Answer(ctx context.Context, q execute.Question) (any, error) {
	for _, r := range c {
		if v, err := r.Answer(ctx, q); !errors.Is(err, ErrNoAnswer) {
			return v, err
		}
	}
	return nil, ErrNoAnswer
}
