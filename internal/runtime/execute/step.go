package execute

import (
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

type job struct {
	Job
	state *workflow.State
	steps map[string]*step
	// started is set once the inputs are known.
	started bool
	// writing is set once the turn of its first write has come.
	writing bool
	outputs []Output
}

// A step is a node within one run.
type step struct {
	*workflow.Node
	job *job
	// tool is what the workflow assumes of the tool that the node calls.
	tool workflow.Tool
	// writes is also set for a call that a dry run holds back.
	writes    bool
	uses      []string
	ancestors map[string]bool
	finished  bool
	// fits tests the arguments of a write against the tool's schema.
	fits func(map[string]any) error
	// tried counts the passes of a write that were sent.
	tried int
}

// A pass is a frame in which a TOOL node is due, with its arguments.
type pass struct {
	frame workflow.Frame
	args  map[string]any
}

func (r *run) add(given Job) error {
	w := given.Workflow
	state, err := workflow.NewState(w)
	if err != nil {
		return err
	}
	j := &job{Job: given, state: state, steps: map[string]*step{}}
	for i := range w.Nodes {
		n := &w.Nodes[i]
		s := &step{Node: n, job: j, writes: w.Effect(n) != trace.Read, uses: w.Uses(n), ancestors: w.Ancestors(n)}
		if n.Kind == workflow.ToolNode {
			r.equip(s)
		}
		s.fits = func(map[string]any) error { return nil }
		if t := slices.IndexFunc(r.tools, func(t trace.Tool) bool { return t.Name == n.Tool }); s.writes && t >= 0 {
			s.fits = argumentCheck(r.tools[t].InputSchema)
		}
		j.steps[n.ID], r.steps = s, append(r.steps, s)
	}
	r.jobs = append(r.jobs, j)
	r.secrets.Add(state.Static)
	return nil
}

func (r *run) first(ready func(*step) bool, kinds ...workflow.Kind) *step {
	for _, s := range r.steps {
		if !s.finished && slices.Contains(kinds, s.Kind) && ready(s) {
			return s
		}
	}
	return nil
}

func (r *run) readable() (reads []*step) {
	for _, s := range r.steps {
		if !s.finished && s.Kind == workflow.ToolNode && !s.writes && s.inTurn() {
			reads = append(reads, s)
		}
	}
	return reads
}

// inTurn reports whether all that comes before s has finished.
func (s *step) inTurn() bool {
	for id := range s.ancestors {
		if s.job.pending(id) {
			return false
		}
	}
	return true
}

// computable reports whether every value that s uses is there.
func (s *step) computable() bool {
	return s.job.started && !slices.ContainsFunc(s.uses, s.job.pending)
}

func (j *job) pending(id string) bool { return j.steps[id] != nil && !j.steps[id].finished }

func (j *job) knows(source string) bool { return !slices.ContainsFunc(expr.Names(source), j.pending) }

// due returns a node's frames, and those of them in which it is not skipped.
func (s *step) due() (frames, due []workflow.Frame, err error) {
	if frames, err = s.job.state.Frames(s.Node); err != nil {
		return nil, nil, err
	}
	for _, f := range frames {
		ok, err := s.job.state.Test(s.When, f)
		if err != nil {
			return nil, nil, err
		}
		if ok {
			due = append(due, f)
		}
	}
	return frames, due, nil
}

// plan works out all the calls of a TOOL node before any is made.
func (s *step) plan() ([]workflow.Frame, []pass, error) {
	frames, due, err := s.due()
	if err != nil {
		return nil, nil, err
	}
	passes := make([]pass, len(due))
	for i, f := range due {
		args, err := s.job.state.Args(s.Node, f)
		if err != nil {
			return nil, nil, err
		}
		passes[i] = pass{f, args}
	}
	return frames, passes, nil
}

// finish gives null to the frames that have no value.
func (s *step) finish(frames []workflow.Frame, values map[int]any) {
	all := make(map[int]any, len(frames))
	for _, f := range frames {
		all[f.Index] = values[f.Index]
	}
	s.job.state.Finish(s.Node, frames, all)
	s.finished = true
}
