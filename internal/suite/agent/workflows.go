package agent

import (
	"context"
	"errors"

	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// Workflows serves a prompt with the workflow that the router picks.
type Workflows struct {
	Router *route.Router
	// Client supplies what no pattern does. Without it, a workflow that needs one escalates.
	Client *llm.Client
}

// handBack ends an escalated run, so that one without a call is graded and not taken for empty.
var handBack = trace.Event{Role: trace.Assistant, Text: "I am handing this task back."}

// Serve sees only the prompt, and approves every HUMAN node.
func (w Workflows) Serve(ctx context.Context, task Task) (Outcome, error) {
	out := Outcome{Trace: &trace.Trace{Events: []trace.Event{{Role: trace.User, Text: task.Prompt}}}}
	d := w.Router.Route(task.Prompt)
	if d.Workflow == nil {
		out.Escalation = "no workflow fits: " + d.Reason
		out.Trace.Events = append(out.Trace.Events, handBack)
		return out, nil
	}
	slots := resolve.NewSlots(d.Workflow, d.Inputs)
	request := slots.Scrub(task.Prompt)
	chain := resolve.Chain{slots, resolve.Environment}
	if w.Client != nil {
		chain = append(chain, resolve.Repeat(w.Client, request, task.Repeat))
	}
	resolver := &watched{Resolver: chain}
	report, err := execute.Run(ctx, task.World, []execute.Job{{Workflow: d.Workflow, Resolver: resolver}},
		execute.Options{Request: request, Approve: execute.ApproveAll})
	if report == nil {
		return out, err
	}
	out.Trace = report.Trace
	if stop := report.Escalation; stop != nil {
		out.Escalation = stop.Kind + ": " + stop.Reason
		out.Trace.Events = append(out.Trace.Events, handBack)
		if stop.Kind == engine.TimedOut {
			err = errors.Join(err, worldError{errors.New(out.Escalation)})
		}
	}
	return out, errors.Join(err, resolver.err)
}

// watched keeps a model's failure, which the executor takes for an escalation.
type watched struct {
	execute.Resolver
	err error
}

func (w *watched) Inputs(ctx context.Context, flow *workflow.Workflow) (map[string]any, error) {
	inputs, err := w.Resolver.Inputs(ctx, flow)
	w.err = errors.Join(w.err, err)
	return inputs, err
}

func (w *watched) Answer(ctx context.Context, q execute.Question) (any, error) {
	v, err := w.Resolver.Answer(ctx, q)
	if !errors.Is(err, resolve.ErrNoAnswer) {
		w.err = errors.Join(w.err, err)
	}
	return v, err
}
