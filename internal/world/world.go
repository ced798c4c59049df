package world

import (
	"context"
	"time"

	"github.com/tracebench/tracebench/trace"
)

// A World is a set of tools over some state. It is safe for concurrent use,
// and nobody changes a value that it takes or returns.
type World interface {
	// Tools lists the tools with their schemas and effects.
	Tools(ctx context.Context) ([]trace.Tool, error)
	// Call runs a tool. A *ToolError means that the tool answered no; after
	// any other error it is not known whether the call took effect.
	Call(ctx context.Context, tool string, args map[string]any) (any, error)
	// Reset returns to the initial state, cheaply.
	Reset(ctx context.Context) error
	// State returns a JSON value that is equal exactly for equal states. It
	// may leave out what has not changed since the reset.
	State(ctx context.Context) (any, error)
}

// A Clock is a World with a time of its own, which its requests count from.
type Clock interface {
	Now() time.Time
}

// A ToolError is a tool's own refusal of a call.
type ToolError struct {
	Message string
	// Unmarked is set if the tool answered as on success, with an Output that
	// reads as an error. It is then less sure that the call changed nothing.
	Unmarked bool
	Output   any
}

func (e *ToolError) Error() string { return e.Message }

// Refuse returns a *ToolError.
func Refuse(message string) error { return &ToolError{Message: message} }
