// Package resolve supplies a workflow's inputs and answers: from the command
// line, a model or a terminal.
package resolve

import (
	"context"
	"errors"

	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
)

// ErrNoAnswer means that a resolver does not know, so that another may.
var ErrNoAnswer = errors.New("no answer")

// None answers nothing.
var None execute.Resolver = none{}

type none struct{}

func (none) Inputs(context.Context, *workflow.Workflow) (map[string]any, error) { return nil, nil }

func (none) Answer(context.Context, execute.Question) (any, error) { return nil, ErrNoAnswer }
