// Package execute is the local driver of the engine: it makes a run's calls in
// a world, and puts its questions to resolvers.
package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// What zero means in Options. Calls mostly wait, so workers are not cores.
const (
	DefaultTimeout = 30 * time.Second
	DefaultWorkers = 8
)

// What the engine puts to a resolver and an approver.
type (
	Question = engine.Question
	Approval = engine.Approval
)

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

// ApproveAll says yes to everything.
func ApproveAll(context.Context, Approval) (bool, error) { return true, nil }

// Options control a run.
type Options struct {
	// Request is the user's words.
	Request string
	// Clock is when the request was made. If it is zero, the world's own clock
	// is read, or else the machine's.
	Clock time.Time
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

type driver struct {
	Options
	world world.World
	jobs  []Job
	// mu guards state while reads are in flight.
	mu    sync.Mutex
	state *engine.State
}

// Run runs valid workflows as one unit. An escalation is no error. If ctx ends
// during the run, the report of what was done comes with the error.
func Run(ctx context.Context, w world.World, jobs []Job, opts Options) (*engine.Report, error) {
	d, err := start(ctx, w, jobs, opts)
	if err != nil {
		return nil, err
	}
	step := engine.Next(d.state)
	for ; step.End == nil; step = engine.Next(d.state) {
		if err := d.do(ctx, step); err != nil {
			return nil, err
		}
	}
	// Dates that were counted from the clock can be learnt again only with it.
	if slices.ContainsFunc(jobs, func(j Job) bool { return j.Workflow.UsesNow() }) {
		step.End.Trace.Time = d.Clock
	}
	if step.End.Escalation == nil {
		return step.End, nil
	}
	return step.End, ctx.Err()
}

func start(ctx context.Context, w world.World, jobs []Job, opts Options) (*driver, error) {
	opts.Timeout = cmp.Or(opts.Timeout, DefaultTimeout)
	opts.Workers = cmp.Or(opts.Workers, DefaultWorkers)
	if opts.Clock.IsZero() {
		opts.Clock = timeIn(w)
	}
	tools, err := within(ctx, opts.Timeout, w.Tools)
	if err != nil {
		return nil, fmt.Errorf("list the world's tools: %w", err)
	}
	setup := engine.Setup{
		Tools: tools, Declared: opts.Tools, Request: opts.Request,
		Clock: opts.Clock, DryRun: opts.DryRun, CanApprove: opts.Approve != nil,
	}
	for _, j := range jobs {
		setup.Workflows = append(setup.Workflows, j.Workflow)
	}
	state, err := engine.Start(setup)
	return &driver{Options: opts, world: w, jobs: jobs, state: state}, err
}

func timeIn(w world.World) time.Time {
	if clock, ok := w.(world.Clock); ok {
		return clock.Now()
	}
	return time.Now()
}

// do takes a step, and gives the engine what came of it.
func (d *driver) do(ctx context.Context, step engine.Step) error {
	result := engine.Result{ID: step.ID}
	switch {
	case step.Inputs != nil:
		result.Value, result.Err = d.jobs[step.Job].Resolver.Inputs(ctx, step.Inputs)
	case step.Question != nil:
		result.Value, result.Err = d.jobs[step.Job].Resolver.Answer(ctx, *step.Question)
	case step.Approval != nil:
		result.Value, result.Err = d.Approve(ctx, *step.Approval)
	default:
		fetch := func(c engine.Call) error { return d.fetch(ctx, c) }
		errs := parallel.Map(slices.Values(step.Calls), min(d.Workers, len(step.Calls)), fetch)
		return errors.Join(slices.Collect(errs)...)
	}
	_, err := d.apply(ctx, result)
	return err
}

func (d *driver) apply(ctx context.Context, result engine.Result) (engine.Step, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	result.Interrupted = ctx.Err() != nil
	err := engine.Apply(d.state, result)
	return engine.Next(d.state), err
}

// fetch makes a call, and those for its further pages.
func (d *driver) fetch(ctx context.Context, c engine.Call) error {
	for {
		next, err := d.apply(ctx, d.call(ctx, c))
		i := slices.IndexFunc(next.Calls, func(page engine.Call) bool { return page.ID == c.ID })
		if err != nil || i < 0 {
			return err
		}
		c = next.Calls[i]
	}
}

func (d *driver) call(ctx context.Context, c engine.Call) engine.Result {
	if err := ctx.Err(); err != nil {
		return engine.Result{ID: c.ID, Err: err, Failure: engine.NotTried}
	}
	output, err := within(ctx, d.Timeout, func(ctx context.Context) (any, error) {
		return d.world.Call(ctx, c.Tool, c.Args)
	})
	refusal, refused := errors.AsType[*world.ToolError](err)
	switch {
	case refused && refusal.Unmarked:
		// The tool's test of success may know better, so the engine judges.
		return engine.Result{ID: c.ID, Value: refusal.Output}
	case refused:
		return engine.Result{ID: c.ID, Err: err, Failure: engine.Refused}
	case errors.Is(err, ErrNeverRecorded):
		return engine.Result{ID: c.ID, Err: err, Failure: engine.NeverRecorded}
	case errors.Is(err, errTimeout):
		return engine.Result{ID: c.ID, Err: err, Failure: engine.TimedOut}
	}
	return engine.Result{ID: c.ID, Value: output, Err: err}
}

// ErrNeverRecorded is the error of a world made of recordings, for a call that they do not hold.
var ErrNeverRecorded = errors.New("no result was recorded")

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
