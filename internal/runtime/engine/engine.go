// Package engine is a run of workflows as a state machine. It does no I/O: a
// driver asks [Next] what to do, does it, and gives the result to [Apply].
//
//	for step := engine.Next(state); step.End == nil; step = engine.Next(state) {
//		err := engine.Apply(state, do(step))
//	}
//
// A run does all that it can before its first write, so that stopping leaves
// the world as it was. A driver that has waited for a person calls [Resume] in
// place of Apply. One that may be killed keeps what [Save] gives, for [Restore].
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tracebench/tracebench/internal/policy"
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
	// Request is the user's words.
	Request string `json:"request,omitempty"`
	// Clock is when the request was made. The engine reads no clock of its own.
	Clock  time.Time `json:"clock"`
	DryRun bool      `json:"dry_run,omitempty"`
	// CanApprove says that somebody can answer HUMAN nodes.
	CanApprove bool `json:"can_approve,omitempty"`
	// Pause says that the run can wait for inputs that are missing.
	Pause bool `json:"pause,omitempty"`
	// Policy is the text of a world model, which each write must be sure to satisfy.
	Policy string `json:"policy,omitempty"`
}

// A Step is what a run waits for: one of Inputs, Calls, Question and Approval,
// or nothing once End is set.
type Step struct {
	// ID goes into the result. Calls have their own.
	ID int
	// Job is the index of the workflow that wants inputs, an answer or an approval.
	Job int
	// Inputs is the workflow, with only the inputs that are still open.
	Inputs *workflow.Workflow
	// Calls is one write, or reads that may be made in any order or at once.
	Calls    []Call
	Question *Question
	Approval *Approval
	End      *Report
	// Pause says that what the driver has at hand is not for this step: it was
	// asked for these inputs already, or its answer is for another item of a loop.
	Pause bool

	// key is a digest of what a question or an approval shows.
	key string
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
	ID int
	// Value is an object of inputs, a tool's output, an answer, or true to approve.
	Value any
	// Err says why there is no value.
	Err error
	// Failure is Refused, TimedOut, NotTried or NeverRecorded. After any error
	// but the last two, a write may or may not have taken effect.
	Failure string
	// Interrupted says that the driver has been told to stop.
	Interrupted bool
}

// Refused is the Failure of a call that the tool marked as an error.
const Refused = "refused"

// A State is a run. Its setup and its entries settle all the rest.
type State struct {
	setup   Setup
	entries []Entry
	// saved counts the entries that Save has given out, or Restore has read.
	saved int
	// sure counts the writes that Save has given out as made.
	sure  int
	vault *Vault
	// replaying is set while Restore applies old entries, whose checks were passed at the time.
	replaying bool

	jobs []*job
	// steps holds every job's nodes, in job and file order.
	steps []*step
	// tasks are the nodes under way: several reads, a round of questions, or one other node.
	tasks   []task
	refresh *refresh
	// rechecks come before anything else after a wait.
	rechecks []*recheck
	// readings let the jobs share their reads.
	readings []reading
	// next is nil only while the engine is moving.
	next   *Step
	lastID int

	events []trace.Event
	// lasting counts the events that outlast a wait: those up to the last write.
	lasting    int
	sent       []Write
	secrets    secret.Set
	undeclared []string
	// facts is what the policy knows, and nil without one.
	facts       *policy.State
	model       *policy.Model
	interrupted bool
	// unsettled is the last write, if it is not known to have been made.
	unsettled *task

	// memory holds the answers and approvals that were given, by their steps' keys.
	memory map[string]any
	// resumed is set once the run has waited, and shown is what it last waited for.
	resumed bool
	shown   *Waiting
	// lost holds the references to secrets that the run no longer has.
	lost map[string]bool
}

// Start returns a run that waits for its first result, or has ended already.
func Start(setup Setup) (*State, error) {
	r := &State{setup: setup, memory: map[string]any{}, lost: map[string]bool{}}
	r.vault = newVault("0", &r.secrets)
	if err := r.readPolicy(); err != nil {
		return nil, err
	}
	for _, w := range setup.Workflows {
		if err := r.add(w); err != nil {
			return nil, fmt.Errorf("workflow %s: %w", w.Name, err)
		}
	}
	if setup.Request != "" {
		r.log(trace.Event{Role: trace.User, Text: setup.Request})
	}
	r.settle(r.checkTools(setup.Tools))
	r.lasting = len(r.events)
	return r, nil
}

// Next returns what a run waits for. It changes nothing.
func Next(r *State) Step { return *r.next }

// Apply moves a run, in place, to its next state. A result that the run does
// not wait for is an error, and changes nothing.
func Apply(r *State, result Result) error {
	if !r.awaits(result.ID) {
		return fmt.Errorf("got a result for step %d, which the run does not wait for", result.ID)
	}
	r.take(result)
	r.recollect()
	return nil
}

func (r *State) awaits(id int) bool {
	return id != 0 && id == r.next.ID || slices.ContainsFunc(r.next.Calls, func(c Call) bool { return c.ID == id })
}

func (r *State) take(result Result) {
	if result.Failure != "" && result.Err == nil {
		result.Err = errors.New(result.Failure)
	}
	r.interrupted = r.interrupted || result.Interrupted
	next := r.next
	r.next = nil
	entry := Entry{ID: result.ID, Job: next.Job, Key: next.key, Value: result.Value, Failure: result.Failure}
	if result.Err != nil {
		entry.Error = new(result.Err.Error())
	}
	if next.Inputs != nil {
		entry.Value = asked(next.Inputs, result.Value)
		r.note(entry)
		r.settle(r.takeInputs(r.jobs[next.Job], result))
		return
	}
	s, p := r.waiting(result.ID)
	entry.Job = s.job.index
	entry.Node = s.ID
	entry.Writes = s.writes
	r.note(entry)
	switch {
	case next.Calls != nil:
		r.takeOutput(s, p, result)
	case next.Question != nil:
		p.stop = r.takeAnswer(s, p, next.Question, result)
	default:
		p.stop = r.takeApproval(s, p, result)
	}
	r.settle(nil)
	if s.writes {
		r.lasting = len(r.events)
	}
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
		return r.wantInputs(r.jobs[i])
	}
	if len(r.rechecks) > 0 {
		return r.recheckNext()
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
	if j := r.staleJob(s); j != nil {
		r.refresh = newRefresh(j)
		return nil
	}
	if s == nil || r.setup.DryRun {
		r.end(nil)
		return nil
	}
	return r.begin(s)
}

// staleJob returns a job whose turn to write has come after another's writes.
// A job that skipped all its writes has a turn too, since one may now be due.
func (r *State) staleJob(next *step) *job {
	if next != nil && next.Kind != workflow.ToolNode {
		return nil
	}
	for _, j := range r.jobs {
		if next != nil && j.index > next.job.index {
			break
		}
		first := !j.writing
		j.writing = true
		if first && len(r.sent) > 0 {
			return j
		}
	}
	return nil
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
		if s.writes {
			s.carry(passes)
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
			r.finish(t.step, t.passes)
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
			p.stop = r.send(t.step, p)
		case t.Kind == workflow.LLMNode:
			p.stop = r.ask(t.step, p)
		case t.Kind == workflow.HumanNode:
			p.stop = r.approve(t.step, p)
		default:
			p.compute()
			t.job.noteDerived(t.Expr, p.value)
			// A guard that held for a secret may not hold for a reference to it.
			if r.replaying && t.Escalate != "" {
				p.end(true, nil)
			}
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
	if e.Call != nil {
		r.learn(e.Call)
	}
}
