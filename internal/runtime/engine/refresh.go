package engine

import (
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A refresh makes again the reads that feed a job's writes, since an earlier job
// has written after them, and redoes what rests on an answer that changed.
type refresh struct {
	job     *job
	queue   []*step
	changed map[string]bool
	// current is the step being redone, and before its old value.
	current *step
	before  any
}

func newRefresh(j *job) *refresh {
	f := &refresh{job: j, changed: map[string]bool{}}
	feeds := map[string]bool{}
	for _, n := range slices.Backward(j.workflow.Sorted()) {
		s := j.steps[n.ID]
		// A guard is repeated too: its proof assumed that nothing changed since its reads.
		if !s.writes && !feeds[n.ID] && n.Escalate == "" {
			continue
		}
		for _, id := range s.uses {
			feeds[id] = true
		}
		if s.finished && !s.writes {
			f.queue = slices.Insert(f.queue, 0, s)
		}
	}
	return f
}

func (f *refresh) stale(s *step) bool {
	return slices.ContainsFunc(s.uses, func(id string) bool { return f.changed[id] })
}

// excuses reports whether the run may go on after a stop. A search may no
// longer find what it did, but the id that it gave still holds.
func (f *refresh) excuses(stop *Escalation) bool {
	if f == nil || stop == nil {
		return false
	}
	_, isID := f.before.(string)
	return isID && stop.Kind == ToolError && !f.stale(f.current)
}

// refreshNext notes what the last step changed, and begins the next.
func (r *State) refreshNext() *Escalation {
	f := r.refresh
	if f.current != nil {
		after, _ := f.job.state.Value(f.current.ID)
		f.changed[f.current.ID] = !jsonval.Equal(f.before, after)
	}
	for i, s := range f.queue {
		if s.Kind == workflow.ToolNode || f.stale(s) {
			f.queue = f.queue[i+1:]
			f.current = s
			f.before, _ = f.job.state.Value(s.ID)
			return r.begin(s)
		}
	}
	for _, s := range f.job.steps {
		// A yes was for the old arguments, and a skipped write may now be due.
		if (s.writes || s.Kind == workflow.HumanNode) && f.stale(s) {
			s.finished = false
		}
	}
	r.refresh = nil
	return nil
}
