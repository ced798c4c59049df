package synth

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A recording gives the engine one job's recorded calls and choices.
type recording struct {
	engine.Play
	job *intents.Job
	// start is the first step that no earlier job's write has made stale.
	start int
	// calls holds the steps that stood for each node, by frame index.
	calls map[string]map[int][]*denoise.Step
}

// A Count is how many calls a node would make for one job.
type Count = engine.Count

func newRecording(w *workflow.Workflow, j *intents.Job) (*recording, error) {
	state, err := workflow.NewState(w)
	if err != nil {
		return nil, err
	}
	state.SetClock(j.Run.Trace.Time)
	play := engine.Play{Values: state, Unseen: map[string]bool{}, Said: j.Run.Said}
	return &recording{play, j, startOf(j), map[string]map[int][]*denoise.Step{}}, nil
}

// Check succeeds if the workflow, given the job's outputs and choices, makes
// exactly the job's writes, as far as the recording shows. It also counts the calls
// of each node, in sorted order. Given inputs take the place of the job's own.
func Check(w *workflow.Workflow, j *intents.Job, given map[string]any) ([]Count, error) {
	return CheckSorted(w, w.Sorted(), j, given)
}

// A Contradiction is a node that would have done otherwise than a job did.
type Contradiction struct {
	Node *workflow.Node
	Err  error
}

func (c *Contradiction) Error() string { return c.Node.ID + ": " + c.Err.Error() }

func (c *Contradiction) Unwrap() error { return c.Err }

// CheckSorted is Check for a caller that has sorted the nodes.
func CheckSorted(w *workflow.Workflow, sorted []*workflow.Node, j *intents.Job, given map[string]any) ([]Count, error) {
	r, err := newRecording(w, j)
	if err != nil {
		return nil, err
	}
	counts := make([]Count, len(sorted))
	for _, in := range w.Inputs {
		if v, ok := given[in.Name]; ok {
			r.Values.Inputs[in.Name] = v
		} else {
			r.input(in)
		}
	}
	made, blind := map[*denoise.Step]bool{}, map[string]bool{}
	for i, n := range sorted {
		counts[i], err = r.play(w, n)
		if err != nil {
			return nil, &Contradiction{n, err}
		}
		blind[n.Tool] = blind[n.Tool] || r.Unseen[n.ID]
		for _, steps := range r.calls[n.ID] {
			for _, s := range steps {
				made[s] = true
			}
		}
	}
	for _, s := range j.Steps {
		if s.Writes() && !made[s] && !blind[s.Tool] {
			return nil, fmt.Errorf("the workflow would not make call %d, of %s", s.Index, s.Tool)
		}
	}
	return counts, nil
}

func (r *recording) input(in workflow.Input) {
	v, ok := Answer(r.job, in.Source, in.Optional)
	r.Unseen[inputExpr(in.Name)] = !ok
	delete(r.Values.Inputs, in.Name)
	if ok {
		r.Values.Inputs[in.Name] = v
	}
}

func inputExpr(name string) string { return workflow.InputsVar + "." + name }

func (r *recording) play(w *workflow.Workflow, n *workflow.Node) (Count, error) {
	r.calls[n.ID] = map[int][]*denoise.Step{}
	return r.Node(w, n, r)
}

// Answer returns the job's own choice.
func (r *recording) Answer(n *workflow.Node) engine.Result {
	var candidates []any
	if n.Optional {
		candidates, _ = r.Values.Candidates(n, workflow.Frame{}) // The play reports the error.
	}
	if v, ok := Choice(r.job, n, candidates); ok {
		return engine.Result{Value: v}
	}
	return engine.Result{Failure: engine.NeverRecorded}
}

// Output finds the step that stands for a call. An agent may have skipped a read, but no write.
func (r *recording) Output(n *workflow.Node, frame, page int, c engine.Call) engine.Result {
	steps := r.job.Steps
	if !c.Writes {
		steps = r.freshFirst(n)
	}
	// An agent may leave the counter out when it asks for the first page.
	var bare map[string]any
	if n.Pages != nil && page == 0 {
		bare = maps.Clone(c.Args)
		delete(bare, n.Pages.Arg)
	}
	for _, s := range steps {
		same := s.Tool == c.Tool && (sameArgs(s, c.Args) || bare != nil && sameArgs(s, bare))
		if same && (!c.Writes || !r.spent(s)) {
			r.calls[n.ID][frame] = append(r.calls[n.ID][frame], s)
			return engine.Result{Value: s.Output}
		}
	}
	if c.Writes {
		return engine.Result{Err: fmt.Errorf("no recorded call of %s has these arguments", c.Tool)}
	}
	return engine.Result{Failure: engine.NeverRecorded}
}

// freshFirst lists the job's steps from the last write that a node waits for, or
// that an earlier job made, so that a read made again after a change gets the
// later answer.
func (r *recording) freshFirst(n *workflow.Node) []*denoise.Step {
	from := r.start
	for _, order := range n.After {
		for _, steps := range r.calls[order.Node] {
			from = max(from, slices.Index(r.job.Steps, steps[0]))
		}
	}
	if from == 0 {
		return r.job.Steps
	}
	return slices.Concat(r.job.Steps[from:], r.job.Steps[:from])
}

// startOf returns the first of a job's steps that follows the writes of earlier jobs.
func startOf(j *intents.Job) int {
	if j.Part == 0 || len(j.Goals) == 0 {
		return 0
	}
	for _, s := range slices.Backward(j.Run.Steps) {
		if s.Writes() && s.Index < j.Goals[0][0].Index {
			return slices.IndexFunc(j.Steps, func(own *denoise.Step) bool { return own.Index > s.Index })
		}
	}
	return 0
}

// spent reports whether a step stands for some call already.
func (r *recording) spent(s *denoise.Step) bool {
	for _, frames := range r.calls {
		for _, steps := range frames {
			if slices.Contains(steps, s) {
				return true
			}
		}
	}
	return false
}

// sameArgs compares arguments, taking a missing one for null or its default.
func sameArgs(s *denoise.Step, args map[string]any) bool {
	if maps.EqualFunc(s.Args, args, jsonval.Equal) {
		return true
	}
	for _, pair := range [...][2]map[string]any{{s.Args, args}, {args, s.Args}} {
		for name, v := range pair[0] {
			if other, ok := pair[1][name]; ok && !jsonval.Equal(v, other) || !ok && v != nil && !isDefault(s, []string{name}, v) {
				return false
			}
		}
	}
	return true
}
