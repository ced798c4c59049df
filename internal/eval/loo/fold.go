package loo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A fold is the corpus without one task. It compiles only the intents that are asked for.
type fold struct {
	plan  *compiler.Plan
	built map[string]built
}

type built struct {
	name     string
	workflow *workflow.Workflow
	held     map[string]string
	err      error
}

// configured stands for the environment of a deployed workflow. It supplies the
// constants that were not stored, as the runs that it was compiled from had them.
type configured struct {
	execute.Resolver
	held map[string]string
}

func (c configured) Inputs(ctx context.Context, w *workflow.Workflow) (map[string]any, error) {
	found, err := c.Resolver.Inputs(ctx, w)
	inputs := map[string]any{}
	maps.Copy(inputs, found)
	for name, value := range c.held {
		inputs[name] = value
	}
	return inputs, err
}

// sameTask takes runs with no task for one task if they open with the same words.
func sameTask(a, b *denoise.Run) bool {
	return a.Task == b.Task || (a.Trace.Task == "" || b.Trace.Task == "") && a.Opening != "" && a.Opening == b.Opening
}

// holdOut tests the runs of one task, and returns each one's case for each method.
func (t *trial) holdOut(ctx context.Context, runs []*denoise.Run) ([][]harness.HoldoutCase, error) {
	f := &fold{t.corpus.Plan(func(r *denoise.Run) bool { return !sameTask(r, runs[0]) }), map[string]built{}}
	cases := make([][]harness.HoldoutCase, len(runs))
	for i, r := range runs {
		judge, err := t.judgeOf(ctx, f, r)
		if err != nil {
			return nil, fmt.Errorf("trace %s: %w", r.Trace.ID, err)
		}
		for _, m := range t.methods {
			c, err := judge(m.act)
			if err != nil || ctx.Err() != nil {
				return nil, fmt.Errorf("trace %s: %w", r.Trace.ID, cmp.Or(err, ctx.Err()))
			}
			c.ID = r.Trace.ID
			c.Task = r.Task
			if m.control {
				c.Reason = ""
				c.Diff = nil
			} else {
				c.AgentSpent = t.counter.Agent(r.Trace, t.tools)
			}
			if c.Outcome != harness.CasePassed {
				c.Reason = r.Secrets().Scrub(c.Reason)
				for i, line := range c.Diff {
					c.Diff[i] = r.Secrets().Scrub(line)
				}
			}
			cases[i] = append(cases[i], c)
		}
	}
	return cases, nil
}

// A judge acts on one held-out run in a fresh world, and names the outcome.
type judge func(action) (harness.HoldoutCase, error)

func (t *trial) judgeOf(ctx context.Context, f *fold, r *denoise.Run) (judge, error) {
	if t.recordings != nil {
		return func(act action) (harness.HoldoutCase, error) {
			p := t.recordings.playback(r.Trace)
			c, err := act(ctx, f, r, p)
			p.judge(&c, r.Secrets())
			return c, err
		}, nil
	}
	w := t.World()
	want, err := replay.Expected(ctx, w, t.actions(r))
	if err != nil {
		return nil, err
	}
	if !jsonval.Equal(want, t.initial) {
		t.stateMoves.Store(true)
	}
	return func(act action) (harness.HoldoutCase, error) {
		return t.judgeState(ctx, w, want, func() (harness.HoldoutCase, error) { return act(ctx, f, r, w) })
	}, nil
}

// actions returns the calls that give a run's expected state: the task's own,
// or else those of the run, which succeeded.
func (t *trial) actions(r *denoise.Run) []trace.Call {
	if actions := t.origins[r.Trace].Actions; actions != nil {
		return t.script.Key(r.Trace, actions)
	}
	calls, _ := t.script.Run(r.Trace) // prepare has refused a run with a lost write.
	return calls
}

func callsOf(r *denoise.Run) []trace.Call {
	var calls []trace.Call
	for i, c := range r.Trace.Calls() {
		calls = append(calls, trace.Call{Tool: r.Calls[i].Tool, Args: c.Args})
	}
	return calls
}

// judgeState acts in a fresh world, and names the outcome by the state alone: what
// the executor believes it did is not taken on trust.
func (t *trial) judgeState(ctx context.Context, w world.World, want any,
	act func() (harness.HoldoutCase, error)) (harness.HoldoutCase, error) {
	if err := Restore(ctx, w, t.initial); err != nil {
		return harness.HoldoutCase{}, err
	}
	c, err := act()
	if err != nil {
		return c, err
	}
	got, err := w.State(ctx)
	switch stopped := c.Kind != ""; {
	case stopped && jsonval.Equal(got, t.initial):
		c.Outcome = harness.CaseEscalated
	case jsonval.Equal(got, want):
		c.Outcome = harness.CasePassed
	default:
		c.Outcome = harness.CaseWrong
		c.Diff = replay.Diff(want, got)
	}
	return c, err
}

const unknownIntent = "unknown intent"

// A supplier finds the workflow for a held-out job.
type supplier func(context.Context, *fold, *intents.Document) built

// compiled returns the supplier that compiles along the allowed edges.
func (t *trial) compiled(name string, allowed compiler.EdgeFilter) supplier {
	return func(ctx context.Context, f *fold, d *intents.Document) built {
		in := f.plan.Match(d)
		if in == nil {
			return built{err: &Declined{unknownIntent, "too few other traces call " + strings.Join(d.Job.Writes(false), " and ")}}
		}
		b, ok := f.built[name+" "+in.Name]
		if !ok {
			b = t.build(ctx, f.plan, in, allowed)
			b.name = in.Name
			f.built[name+" "+in.Name] = b
		}
		return b
	}
}

// workflows returns the method that runs a held-out run's jobs as one unit.
func (t *trial) workflows(supply supplier, metered bool) action {
	return func(ctx context.Context, f *fold, r *denoise.Run, w world.World) (c harness.HoldoutCase, err error) {
		var jobs []execute.Job
		meter := t.counter.NewMeter()
		sent := resolve.NewDialogue(r.Said)
		counted := resolve.NewDialogue(r.Said)
		for _, d := range t.corpus.Jobs(r) {
			b := supply(ctx, f, d)
			if b.name != "" {
				c.Intents = append(c.Intents, b.name)
			}
			if declined, ok := errors.AsType[*Declined](b.err); ok {
				c.Kind = declined.Kind
				c.Reason = declined.Reason
				return c, nil
			} else if b.err != nil {
				return c, b.err
			}
			byResolver, all := decided(b.workflow)
			c.Decided += byResolver
			c.Arguments += all
			resolver := sent.Join(b.workflow, t.Resolver.Send)
			if t.Resolver.Send == nil {
				resolver = t.Resolver.For(d.Job)
			}
			if metered {
				resolver = meter.Join(resolver, counted, b.workflow)
			}
			if t.Workflows != nil {
				resolver = resolve.Chain{resolve.Environment, resolver}
			}
			jobs = append(jobs, execute.Job{Workflow: b.workflow, Resolver: configured{resolver, b.held}})
		}
		opts := execute.Options{Request: r.Said, Clock: r.Trace.Time, Workers: 1, Approve: execute.ApproveAll}
		report, err := execute.Run(ctx, w, jobs, opts)
		if err == nil && metered {
			c.Spent = meter.Spent(report)
		}
		if err == nil && report.Escalation != nil {
			e := report.Escalation
			// A wrong key is not a safe stop.
			if e.Cause != nil && llm.Fatal(e.Cause) {
				return c, e.Cause
			}
			c.Kind = e.Kind
			c.Rule = e.Rule
			c.Reason = strings.TrimSpace(e.Workflow+" "+e.Node) + ": " + e.Reason
		}
		return c, err
	}
}

func (t *trial) build(ctx context.Context, plan *compiler.Plan, in *compiler.Intent, edges compiler.EdgeFilter) built {
	out, err := plan.Compile(in, edges)
	switch {
	case err != nil:
		return built{err: err}
	case out.Workflow == nil:
		return built{err: &Declined{"refused intent", in.Name + ": " + out.Reason}}
	case edges == nil && t.Amend != nil:
		out.Workflow, err = t.Amend(ctx, out.Workflow)
	}
	return built{workflow: out.Workflow, held: out.Held, err: err}
}
