package endtoend

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

const unrouted = "unrouted"

// compile is the product: what `compile` writes, served as `run DIR` serves it.
func (t *trial) compile(ctx context.Context, traces []*trace.Trace) (server, error) {
	workflows, err := t.workflows(ctx, traces)
	if err != nil {
		return nil, err
	}
	router := route.New(workflows)
	return func(ctx context.Context, r request, w world.World) (harness.HoldoutCase, error) {
		d := router.Route(r.text)
		if d.Workflow == nil {
			return harness.HoldoutCase{Kind: unrouted, Reason: d.Reason}, nil
		}
		return t.execute(ctx, d, r, w)
	}, nil
}

func (t *trial) workflows(ctx context.Context, traces []*trace.Trace) ([]*workflow.Workflow, error) {
	if t.Workflows != nil {
		return t.Workflows, nil
	}
	return t.compiler.Routable(ctx, traces)
}

func (t *trial) execute(ctx context.Context, d route.Decision, r request, w world.World) (harness.HoldoutCase, error) {
	c := harness.HoldoutCase{Intents: []string{d.Workflow.Name}}
	slots := resolve.NewSlots(d.Workflow, d.Inputs)
	text := slots.Scrub(r.text)
	job := execute.Job{Workflow: d.Workflow, Resolver: resolve.None}
	meter := t.counter.NewMeter()
	// With no model, no prompt is sent, so none is counted.
	if t.Model != nil {
		job.Resolver = meter.Resolver(t.Model(text), text)
	}
	if t.Amend != nil {
		var err error
		job.Workflow, err = t.Amend(ctx, job.Workflow)
		if declined, ok := errors.AsType[*loo.Declined](err); ok {
			c.Kind = declined.Kind
			c.Reason = declined.Reason
			return c, nil
		}
		if err != nil {
			return c, err
		}
	}
	job.Resolver = resolve.Chain{slots, job.Resolver}
	opts := execute.Options{Request: text, Clock: r.time, Workers: 1, Approve: execute.ApproveAll}
	report, err := execute.Run(ctx, w, []execute.Job{job}, opts)
	if err != nil {
		return c, err
	}
	c.Spent = meter.Spent(report)
	stop := report.Escalation
	if stop == nil {
		return c, nil
	}
	// A wrong key is not a safe stop.
	if stop.Cause != nil && llm.Fatal(stop.Cause) {
		return c, stop.Cause
	}
	c.Kind = stop.Kind
	c.Rule = stop.Rule
	c.Reason = strings.TrimSpace(stop.Workflow+" "+stop.Node) + ": " + stop.Reason
	return c, nil
}

// judge names a case's outcome by the state that it leaves. To stop is never to
// pass, even where nothing had to change.
func (t *trial) judge(ctx context.Context, w world.World, k *task, serve server) (harness.HoldoutCase, error) {
	if err := w.Reset(ctx); err != nil {
		return harness.HoldoutCase{}, err
	}
	c, err := serve(ctx, k.request, w)
	if err != nil {
		return c, err
	}
	got, err := w.State(ctx)
	if err != nil {
		return c, err
	}
	c.ID = k.id
	c.Task = k.id
	stopped, untouched := c.Kind != "", jsonval.Equal(got, t.initial)
	switch {
	case stopped && untouched:
		c.Outcome = harness.CaseEscalated
	case !k.known:
		c.Outcome = harness.CaseUnjudged
		c.Reason = "no answer key and no successful trace says what the state should be"
	case !stopped && jsonval.Equal(got, k.want):
		c.Outcome = harness.CasePassed
	default:
		c.Outcome = harness.CaseWrong
		c.Diff = replay.Diff(k.want, got)
		k.harmed = !untouched && !jsonval.Equal(got, k.want)
	}
	if c.Outcome != harness.CasePassed {
		k.scrub(&c)
	}
	return c, ctx.Err()
}

func (k *task) scrub(c *harness.HoldoutCase) {
	var secrets secret.Set
	for _, r := range k.runs {
		secrets.AddTrace(r.Trace)
	}
	c.Reason = secrets.Scrub(c.Reason)
	c.Diff = slices.Clone(c.Diff)
	for i, line := range c.Diff {
		c.Diff[i] = secrets.Scrub(line)
	}
}
