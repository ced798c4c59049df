package loo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A Script turns runs and answer keys into the calls that lead a world to their state.
type Script struct {
	catalog denoise.Catalog
	offered []trace.Tool
}

// NewScript returns the Script of a world that offers some tools.
func NewScript(opts compiler.Options, offered []trace.Tool) Script {
	catalog := denoise.Catalog{Tools: map[string]*trace.Tool{}, Aliases: opts.Aliases}
	for i, tool := range opts.Tools {
		catalog.Tools[tool.Name] = &opts.Tools[i]
	}
	return Script{catalog, offered}
}

// Run returns a run's calls without those that failed: the world may accept what
// failed by chance, and the retry would then count twice. Calls of tools that the
// world lacks are left out too, and lost names one of them that may write.
func (s Script) Run(t *trace.Trace) (calls []trace.Call, lost string) {
	for _, c := range t.Calls() {
		name, spec := s.catalog.Describe(t, c.Tool)
		tested := spec != nil && spec.Succeeds != "" && c.HasOutput
		switch {
		case c.Failed(), tested && toolio.Failure(spec.Succeeds, c.Args, c.Output) != "":
		case toolIndex(s.offered, name) >= 0:
			calls = append(calls, trace.Call{Tool: name, Args: c.Args})
		case spec == nil || spec.Effect != trace.Read:
			lost = name
		}
	}
	return calls, lost
}

// Key returns an answer key's actions, each under its tool's one name.
func (s Script) Key(t *trace.Trace, actions []trace.Call) []trace.Call {
	actions = slices.Clone(actions)
	for i := range actions {
		actions[i].Tool, _ = s.catalog.Describe(t, actions[i].Tool)
	}
	return actions
}

// MissingTool is the error for a run that writes with a tool which the world lacks.
func MissingTool(t *trace.Trace, tool string) error {
	return fmt.Errorf("trace %s calls %s, which the world does not have: is it the right --world?", t.ID, tool)
}

// Restore resets a world, and fails unless that brings back its initial state.
func Restore(ctx context.Context, w world.World, initial any) error {
	got, err := replay.Expected(ctx, w, nil)
	if err != nil {
		return err
	}
	if !jsonval.Equal(got, initial) {
		return errors.New("got another state after a reset than after the first, want the same: " +
			"a reset must undo every write, and the state must hold no clock or random id")
	}
	return nil
}
