package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

type job struct {
	index    int
	workflow *workflow.Workflow
	run      *State
	// given holds the inputs as they came, and is nil until some have.
	given map[string]any
	state *workflow.State
	steps map[string]*step
	// started is set once the inputs are known.
	started bool
	// writing is set once the turn of its first write has come.
	writing bool
	outputs []Output
	// foreseen holds the steps whose secrets were looked for since a value last changed.
	foreseen map[*step]bool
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
	// secretArgs names the arguments that are, or may hold, credentials.
	secretArgs []string
	// tried counts the passes of a write that were sent.
	tried int
	// passes are those that gave the node its value, or that a write has begun.
	passes []*pass
	// epoch counts the run's writes before the node finished.
	epoch int
}

func (r *State) add(w *workflow.Workflow) error {
	state, err := workflow.NewState(w)
	if err != nil {
		return err
	}
	state.SetClock(r.setup.Clock)
	j := &job{index: len(r.jobs), workflow: w, run: r, state: state, steps: map[string]*step{}}
	j.foreseen = map[*step]bool{}
	for i := range w.Nodes {
		n := &w.Nodes[i]
		s := &step{Node: n, job: j, writes: w.Effect(n) != trace.Read, uses: w.Uses(n)}
		s.fits = func(map[string]any) error { return nil }
		if n.Kind == workflow.ToolNode {
			r.equip(s)
		}
		if s.writes {
			s.fits = argumentCheck(findTool(r.setup.Tools, n.Tool).InputSchema)
		}
		for name, b := range n.Args {
			if secret.Name(name) || secret.Name(b.Expr) {
				s.secretArgs = append(s.secretArgs, name)
			}
		}
		j.steps[n.ID] = s
		r.steps = append(r.steps, s)
	}
	for _, s := range j.steps {
		s.findAncestors()
	}
	r.jobs = append(r.jobs, j)
	r.secrets.Add(state.Static)
	return nil
}

// findAncestors is [workflow.Workflow.Ancestors], without reading each expression again for each node.
func (s *step) findAncestors() {
	if s.ancestors != nil {
		return
	}
	s.ancestors = map[string]bool{}
	needs := slices.Clone(s.uses)
	for _, order := range s.After {
		needs = append(needs, order.Node)
	}
	for _, id := range needs {
		before := s.job.steps[id]
		before.findAncestors()
		s.ancestors[id] = true
		maps.Copy(s.ancestors, before.ancestors)
	}
}

func (r *State) first(ready func(*step) bool, kinds ...workflow.Kind) *step {
	for _, s := range r.steps {
		if !s.finished && slices.Contains(kinds, s.Kind) && ready(s) {
			return s
		}
	}
	return nil
}

func (r *State) readable() (reads []*step) {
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

// plan opens a node's passes. It works out all the calls of a TOOL node before any is made.
func (s *step) plan() ([]*pass, error) {
	if s.Kind != workflow.HumanNode && s.job.needsLost(s.Exprs()...) {
		return nil, errLost
	}
	passes, err := open(s.job.state, s.Node)
	for _, p := range passes {
		err = cmp.Or(err, p.err)
	}
	for _, p := range passes {
		if err == nil && p.due && s.Kind == workflow.ToolNode {
			p.args, err = s.job.state.Args(s.Node, p.frame)
			for name, v := range p.args {
				s.job.noteDerived(s.Args[name].Expr, v)
			}
		}
	}
	return passes, err
}

func due(passes []*pass) []*pass {
	return slices.DeleteFunc(slices.Clone(passes), func(p *pass) bool { return !p.due })
}

// carry keeps, among a write's new passes, those that were sent before a wait.
func (s *step) carry(passes []*pass) {
	for i, p := range s.passes {
		if len(p.calls) > 0 {
			passes[i] = p
		}
	}
	s.passes = passes
}

func (r *State) finish(s *step, passes []*pass) {
	s.set(passes)
	s.finished = true
	if len(r.rechecks) == 0 {
		s.epoch = len(r.sent)
	}
}

func (s *step) set(passes []*pass) {
	record(s.job.state, s.Node, passes)
	clear(s.job.foreseen)
	s.passes = passes
}

// undo leaves a node to be done again.
func (s *step) undo() {
	record(s.job.state, &workflow.Node{ID: s.ID}, nil)
	clear(s.job.foreseen)
	s.passes = nil
	s.finished = false
}

func (s *step) computes() bool {
	return s.Kind == workflow.TransformNode || s.Kind == workflow.DecisionNode
}
