package loo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// checkLabels warns of the runs that are marked right, and whose own calls do
// not lead to the state that their expected actions do.
func (t *trial) checkLabels(ctx context.Context) error {
	w := t.World()
	var ids []string
	for _, run := range t.traces {
		actions := t.origins[run].Actions
		if run.Success == nil || !*run.Success || actions == nil {
			continue
		}
		want, err := replay.Expected(ctx, w, t.script.Key(run, actions))
		if err != nil {
			return fmt.Errorf("trace %s: %w", run.ID, err)
		}
		calls, _ := t.script.Run(run)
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
		const format = "successful traces do not reach their own expected state in this world, so the labels, " +
			"the expected actions or the world are at fault; they still teach and test the workflows (%d): %s"
		t.warnings = append(t.warnings, fmt.Sprintf(format, len(ids), strings.Join(ids, ", ")))
	}
	return nil
}
