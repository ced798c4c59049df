package loo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// checkLabels warns of the runs that are marked right, and whose own calls do
// not lead to the state that their expected actions do.
func (t *trial) checkLabels(ctx context.Context) error {
	w := t.World()
	tools, err := w.Tools(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, run := range t.traces {
		actions := t.origins[run].Actions
		if run.Success == nil || !*run.Success || actions == nil {
			continue
		}
		want, err := replay.Expected(ctx, w, actions)
		if err != nil {
			return fmt.Errorf("trace %s: %w", run.ID, err)
		}
		var calls []trace.Call
		for _, c := range run.Calls() {
			name, _ := t.catalog.Describe(run, c.Tool)
			if !c.Failed() && toolIndex(tools, name) >= 0 {
				calls = append(calls, trace.Call{Tool: name, Args: c.Args})
			}
		}
		got, err := replay.Expected(ctx, w, calls)
		if err != nil {
			return fmt.Errorf("trace %s: %w", run.ID, err)
		}
		if !jsonval.Equal(got, want) {
			ids = append(ids, run.ID)
		}
	}
	if ids != nil {
		slices.Sort(ids)
		const format = "runs that are marked right do not reach their own expected state in this world, so the labels, " +
			"the expected actions or the world are at fault; they still teach and test the workflows (%d): %s"
		t.warnings = append(t.warnings, fmt.Sprintf(format, len(ids), strings.Join(ids, ", ")))
	}
	return nil
}
