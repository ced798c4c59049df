// Package execute runs workflows against a world. It does all that it can
// before the first write, so that stopping leaves the state as it was.
package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// What zero means in Options. Calls mostly wait, so workers are not cores.
const (
	DefaultTimeout = 30 * time.Second
	DefaultWorkers = 8
)

// A Question is one pass of an LLM node. Secrets in it are masked.
type Question struct {
	Node *workflow.Node
	// Candidates is nil if the question is open.
	Candidates []any
	// Context holds the values of Node.Context by id, and in a loop "item".
	Context map[string]any
}

// A Resolver supplies what a workflow cannot compute. It is asked one thing at
// a time, and any error of its own is an escalation.
type Resolver interface {
	// Inputs leaves out those that it does not know.
	Inputs(context.Context, *workflow.Workflow) (map[string]any, error)
	Answer(context.Context, Question) (any, error)
}

// A Job is a workflow with the source of its inputs and answers.
type Job struct {
	Workflow *workflow.Workflow
	Resolver Resolver
}

// An Approval is one pass of a HUMAN node. Secrets in it are withheld.
type Approval struct {
	Workflow string
	Node     *workflow.Node
	// Calls are what a yes allows, and empty if the node confirms nothing.
	Calls   []trace.Call
	Context map[string]any
}

// ApproveAll says yes to everything.
func ApproveAll(context.Context, Approval) (bool, error) { return true, nil }

// Options control a run.
type Options struct {
	// Request is the user's words.
	Request string
	// Approve answers HUMAN nodes. If it is nil, they escalate.
	Approve func(context.Context, Approval) (bool, error)
	// DryRun asks for no approval, and calls only what the world or Tools
	// declares a read. It hands nothing over to a person.
	DryRun bool
	// Tools is what the user declares of the world's tools.
	Tools []trace.Tool
	// Timeout bounds one call.
	Timeout time.Duration
	// Workers bounds the reads in flight, and changes no result.
	Workers int
}

type run struct {
	Options
	world world.World
	tools []trace.Tool
	jobs  []*job
	// steps holds every job's nodes, in job and file order.
	steps   []*step
	events  []trace.Event
	sent    []Write
	secrets vault
	// undeclared is for Report.Undeclared.
	undeclared []string
}

// Run runs valid workflows as one unit. An escalation is no error. If ctx ends
// during the run, the report of what was done comes with the error.
func Run(ctx context.Context, w world.World, jobs []Job, opts Options) (*Report, error) {
	opts.Timeout, opts.Workers = cmp.Or(opts.Timeout, DefaultTimeout), cmp.Or(opts.Workers, DefaultWorkers)
	r := &run{Options: opts, world: w}
	var err error
	if r.tools, err = within(ctx, opts.Timeout, w.Tools); err != nil {
		return nil, fmt.Errorf("list the world's tools: %w", err)
	}
	for _, j := range jobs {
		if err := r.add(j); err != nil {
			return nil, fmt.Errorf("workflow %s: %w", j.Workflow.Name, err)
		}
	}
	if opts.Request != "" {
		r.log(trace.Event{Role: trace.User, Text: opts.Request})
	}
	stop := r.all(ctx)
	if stop == nil {
		return r.report(nil), nil
	}
	if ctx.Err() != nil {
		stop.Kind = Interrupted
	}
	return r.report(stop), ctx.Err()
}

func (r *run) all(ctx context.Context) *Escalation {
	for _, j := range r.jobs {
		if stop := r.checkTools(j); stop != nil {
			return stop
		}
	}
	for _, j := range r.jobs {
		if stop := r.readInputs(ctx, j); stop != nil {
			return stop
		}
	}
	for {
		moved, stop := r.advance(ctx)
		if !moved || stop != nil {
			return stop
		}
	}
}

// advance does the least committing thing that can be done now: computing,
// then reading, asking, checking what is to come, approving, and last writing.
func (r *run) advance(ctx context.Context) (moved bool, stop *Escalation) {
	if s := r.first((*step).inTurn, workflow.TransformNode, workflow.DecisionNode); s != nil {
		return true, r.evaluate(ctx, s)
	}
	if reads := r.readable(); len(reads) > 0 {
		return true, r.read(ctx, reads)
	}
	if s := r.first((*step).inTurn, workflow.LLMNode); s != nil {
		return true, r.evaluate(ctx, s)
	}
	// These change nothing and see only values, so they need not wait for a
	// write that they merely follow.
	if s := r.first((*step).computable, workflow.TransformNode, workflow.DecisionNode, workflow.LLMNode); s != nil {
		return true, r.evaluate(ctx, s)
	}
	if moved, stop = r.lookAhead(); moved || stop != nil || r.DryRun {
		return moved, stop
	}
	if s := r.first((*step).computable, workflow.HumanNode); s != nil {
		return true, r.evaluate(ctx, s)
	}
	if s := r.first((*step).inTurn, workflow.ToolNode); s != nil {
		first := !s.job.writing
		if s.job.writing = true; first && len(r.sent) > 0 {
			return true, r.refresh(ctx, s.job)
		}
		return true, r.write(ctx, s)
	}
	return false, nil
}

var errTimeout = errors.New("no answer in time")

// within returns in time even if f ignores its context.
func within[T any](ctx context.Context, limit time.Duration, f func(context.Context) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (%s)", errTimeout, limit))
	defer cancel()
	answered := make(chan result, 1)
	go func() {
		v, err := f(ctx)
		answered <- result{v, err}
	}()
	var got result
	select {
	case got = <-answered:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if got.err != nil && ctx.Err() != nil {
		got.err = context.Cause(ctx)
	}
	return got.value, got.err
}
