package execute

import (
	"context"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// refresh makes again the reads that feed a job's writes, since an earlier job
// has written after them, and redoes what rests on an answer that changed.
func (r *run) refresh(ctx context.Context, j *job) *Escalation {
	sorted, feeds := j.Workflow.Sorted(), map[string]bool{}
	for _, n := range slices.Backward(sorted) {
		// A guard is repeated too: its proof assumed that nothing changed since its reads.
		feeds[n.ID] = feeds[n.ID] || n.Escalate != ""
		if s := j.steps[n.ID]; s.writes || feeds[n.ID] {
			for _, id := range s.uses {
				feeds[id] = true
			}
		}
	}
	changed := map[string]bool{}
	stale := func(s *step) bool {
		return slices.ContainsFunc(s.uses, func(id string) bool { return changed[id] })
	}
	for _, n := range sorted {
		s := j.steps[n.ID]
		if !s.finished || s.writes || !feeds[n.ID] {
			continue
		}
		before, _ := j.state.Value(n.ID)
		var stop *Escalation
		if s.Kind == workflow.ToolNode {
			stop = r.read(ctx, []*step{s})
			// A search may no longer find what it did, but the id that it gave still holds.
			if _, id := before.(string); id && stop != nil && stop.Kind == ToolError && !stale(s) {
				continue
			}
		} else if stale(s) {
			stop = r.evaluate(ctx, s)
		}
		if stop != nil {
			return stop
		}
		after, _ := j.state.Value(n.ID)
		changed[n.ID] = !jsonval.Equal(before, after)
	}
	for _, s := range j.steps {
		// A yes was for the old arguments, and a skipped write may now be due.
		if (s.writes || s.Kind == workflow.HumanNode) && stale(s) {
			s.finished = false
		}
	}
	return nil
}
