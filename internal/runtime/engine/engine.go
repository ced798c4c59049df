// Package engine is a run of workflows as a state machine. It does no I/O: a
// driver asks [Next] what to do, does it, and gives the result to [Apply].
//
//	for step := engine.Next(state); step.End == nil; step = engine.Next(state) {
//		err := engine.Apply(state, do(step))
//	}
//
// A run does all that it can before its first write, so that stopping leaves
// the world as it was. Between any two results, it can be saved as JSON.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A Setup is all that a run knows when it starts.
type Setup struct {
	// Workflows are valid, and run as one unit. Each is a job.
	Workflows []*workflow.Workflow `json:"workflows"`
	// Tools is what the world says of its tools, and Declared what the user says.
	Tools    []trace.Tool `json:"tools"`
	Declared []trace.Tool `json:"declared,omitempty"`
	// Request is the user's words. The engine cannot tell a secret input in it
	// until the inputs have come, so a driver that saves the state withholds those first.
	Request string `json:"request,omitempty"`
	// Clock is when the request was made. The engine reads no clock of its own.
	Clock  time.Time `json:"clock"`
	DryRun bool      `json:"dry_run,omitempty"`
	// CanApprove says that somebody can answer HUMAN nodes.
	CanApprove bool `json:"can_approve,omitempty"`
}

// A Step is what a run waits for: one of Inputs, Calls, Question and Approval,
// or nothing once End is set.
type Step struct {
	// ID goes into the result. Calls have their own.
	ID int
	// Job is the index of the workflow that wants inputs, an answer or an approval.
	Job    int
	Inputs *workflow.Workflow
	// Calls is one write, or reads that may be made in any order or at once.
	Calls    []Call
	Question *Question
	Approval *Approval
	End      *Report
}

// A Call is one use of a tool. Its arguments may hold secrets.
type Call struct {
	// ID is the same for the pages of one listing, which come one after another.
	ID     int
	Tool   string
	Args   map[string]any
	Writes bool
}

// An Approval is one pass of a HUMAN node. Secrets in it are withheld.
type Approval struct {
	Workflow string
	Node     *workflow.Node
	// Calls are what a yes allows, and empty if the node confirms nothing.
	Calls   []trace.Call
	Context map[string]any
}

// A Result is what came of a step, or of one of its calls.
type Result struct {
	ID int `json:"id"`
	// Value is an object of inputs, a tool's output, an answer, or true to approve.
	Value any `json:"value"`
	// Err says why there is no value.
	Err error `json:"-"`
	// Failure is Refused, TimedOut, NotTried or NeverRecorded. A call with an
	// error and no Failure may or may not have taken effect.
	Failure string `json:"failure,omitempty"`
	// Interrupted says that the driver has been told to stop.
	Interrupted bool `json:"interrupted,omitempty"`
}

// A State is a run. Its setup and its results settle all the rest, so they are
// all that its JSON holds.
type State struct {
	setup   Setup
	results []Result

	jobs []*job
	// steps holds every job's nodes, in job and file order.
	steps []*step
	// tasks are the nodes under way: several reads, a round of questions, or one other node.
	tasks   []task
	refresh *refresh
	// readings let the jobs share their reads.
	readings []reading
	// next is nil only while the engine is moving.
	next   *Step
	lastID int

	events     []trace.Event
	sent       []Write
	secrets    secret.Set
	undeclared []string
}

// Start returns a run that waits for its first result, or has ended already.
func Start(setup Setup) (*State, error) {
	r := &State{setup: setup}
	for _, w := range setup.Workflows {
		if err := r.add(w); err != nil {
			return nil, fmt.Errorf("workflow %s: %w", w.Name, err)
		}
	}
	if setup.Request != "" {
		r.log(trace.Event{Role: trace.User, Text: setup.Request})
	}
	r.settle(r.checkTools())
	return r, nil
}

// Next returns what a run waits for. It changes nothing.
func Next(r *State) Step { return *r.next }

// Apply moves a run, in place, to its next state. A result that the run does
// not wait for is an error, and changes nothing.
func Apply(r *State, result Result) error {
	next := r.next
	isCall := slices.ContainsFunc(next.Calls, func(c Call) bool { return c.ID == result.ID })
	if !isCall && (next.ID == 0 || next.ID != result.ID) {
		return fmt.Errorf("got a result for step %d, which the run does not wait for", result.ID)
	}
	if result.Failure != "" && result.Err == nil {
		result.Err = errors.New(result.Failure)
	}
	r.results = append(r.results, result)
	r.next = nil
	if next.Inputs != nil {
		r.settle(r.takeInputs(r.jobs[next.Job], result))
		return nil
	}
	s, p := r.waiting(result.ID)
	switch {
	case isCall:
		r.takeOutput(s, p, result)
	case next.Question != nil:
		p.stop = r.takeAnswer(s, p, next.Question, result)
	default:
		p.stop = r.takeApproval(s, p, result)
	}
	r.settle(nil)
	return nil
}

// waiting returns the pass that was given an id.
func (r *State) waiting(id int) (*step, *pass) {
	for _, t := range r.tasks {
		for _, p := range t.passes {
			if p.id == id {
				return t.step, p
			}
		}
	}
	return nil, nil
}

func (r *State) newID() int {
	r.lastID++
	return r.lastID
}

// settle moves until the run waits for something, or has ended.
func (r *State) settle(stop *Escalation) {
	for stop == nil && r.next == nil {
		switch {
		case r.tasks != nil:
			stop = r.proceed()
		case r.refresh != nil:
			stop = r.refreshNext()
		default:
			stop = r.advance()
		}
		if r.refresh.excuses(stop) {
			stop = nil
		}
	}
	if stop != nil {
		r.end(stop)
	}
}

// advance starts the least committing thing that can be done now: computing,
// then reading, asking, checking what is to come, approving, and last writing.
func (r *State) advance() *Escalation {
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return !j.started }); i >= 0 {
		r.wantInputs(r.jobs[i])
		return nil
	}
	if s := r.first((*step).inTurn, workflow.TransformNode, workflow.DecisionNode); s != nil {
		return r.begin(s)
	}
	if reads := r.readable(); len(reads) > 0 {
		return r.begin(reads...)
	}
	if round := r.round((*step).inTurn); round != nil {
		return r.begin(round...)
	}
	// These change nothing and see only values, so they need not wait for a
	// write that they merely follow.
	if s := r.first((*step).computable, workflow.TransformNode, workflow.DecisionNode); s != nil {
		return r.begin(s)
	}
	if round := r.round((*step).computable); round != nil {
		return r.begin(round...)
	}
	if moved, stop := r.lookAhead(); moved || stop != nil {
		return stop
	}
	s := cmp.Or(r.first((*step).computable, workflow.HumanNode), r.first((*step).inTurn, workflow.ToolNode))
	if s == nil || r.setup.DryRun {
		r.end(nil)
		return nil
	}
	if s.Kind == workflow.ToolNode && !s.job.writing {
		s.job.writing = true
		if len(r.sent) > 0 {
			r.refresh = newRefresh(s.job)
			return nil
		}
	}
	return r.begin(s)
}

// A task is a node under way.
type task struct {
	*step
	passes []*pass
}

func (r *State) begin(steps ...*step) *Escalation {
	var tasks []task
	for _, s := range steps {
		passes, err := s.plan()
		if err != nil {
			return s.fail(err)
		}
		for _, p := range passes {
			p.id = r.newID()
		}
		tasks = append(tasks, task{s, passes})
	}
	r.tasks = tasks
	return nil
}

// proceed sets what the tasks wait for, or else ends them.
func (r *State) proceed() *Escalation {
	var stop *Escalation
	if t := r.tasks[0]; t.Kind == workflow.ToolNode && !t.writes {
		stop = r.read()
	} else {
		for _, t := range r.tasks {
			stop = r.oneByOne(t)
			if stop != nil || r.next != nil {
				break
			}
		}
	}
	if r.next != nil {
		return nil
	}
	if stop == nil {
		for _, t := range r.tasks {
			t.finish(t.passes)
		}
	}
	r.tasks = nil
	return stop
}

// oneByOne takes a node's passes in turn, up to the first that waits or fails.
func (r *State) oneByOne(t task) *Escalation {
	for _, p := range t.passes {
		switch {
		case p.done:
		case t.Kind == workflow.ToolNode:
			r.next = &Step{Calls: []Call{{p.id, t.Tool, p.args, true}}}
		case t.Kind == workflow.LLMNode:
			p.stop = r.ask(t.step, p)
		case t.Kind == workflow.HumanNode:
			p.stop = r.approve(t.step, p)
		default:
			p.compute()
		}
		if stop := t.stopAt(p); stop != nil || r.next != nil {
			return stop
		}
	}
	return nil
}

func (r *State) log(e trace.Event) {
	r.events = append(r.events, e)
	r.secrets.AddTrace(&trace.Trace{Events: []trace.Event{e}})
}
