package resolve

import (
	"context"

	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Slots supplies the inputs that a pattern took from a request, and answers no question.
type Slots struct {
	inputs  map[string]any
	secrets secret.Set
}

// NewSlots takes what a pattern of w matched, or nil if none did. A pattern
// accounts for the whole request, so a slot that it lacks is null, and nobody is asked.
func NewSlots(w *workflow.Workflow, matched map[string]any) *Slots {
	s := &Slots{inputs: map[string]any{}}
	for _, in := range w.Inputs {
		if matched == nil || in.Slot == "" {
			continue
		}
		value := matched[in.Name]
		s.inputs[in.Name] = value
		if value != nil && (in.Secret || secret.Name(in.Name)) {
			s.secrets.AddCredential(value)
		}
	}
	return s
}

// Scrub withholds the secret slots from a text.
func (s *Slots) Scrub(text string) string { return s.secrets.Scrub(text) }

// Inputs returns the slots.
func (s *Slots) Inputs(context.Context, *workflow.Workflow) (map[string]any, error) {
	return s.inputs, nil
}

// Answer knows none.
func (s *Slots) Answer(context.Context, execute.Question) (any, error) { return nil, ErrNoAnswer }
