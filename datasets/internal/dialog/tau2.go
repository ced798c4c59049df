package dialog

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/chat"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/trace"
)

// IsTau2 reports whether v is a τ²-bench results file, or one simulation of it.
func IsTau2(v any) bool {
	return at[[]any](v, "simulations") != nil || at[any](v, "termination_reason") != nil && at[any](v, "task_id") != nil
}

// Tau2 yields a trace or an error for each simulation.
func Tau2(v any) iter.Seq2[*trace.Record, error] {
	tasks := map[string]any{}
	for _, task := range at[[]any](v, "tasks") {
		tasks[label(task, "id")] = task
	}
	return each(v, "simulations", func(sim any) (*trace.Record, error) {
		return simulation(sim, tasks[label(sim, "task_id")], at[object](v, "info", "environment_info"))
	})
}

// each reads the runs listed under key, or v itself if it has no such list.
func each(v any, key string, read func(any) (*trace.Record, error)) iter.Seq2[*trace.Record, error] {
	return func(yield func(*trace.Record, error) bool) {
		runs := at[[]any](v, key)
		if runs == nil {
			yield(read(v))
		}
		for i, run := range runs {
			r, err := read(run)
			if err != nil {
				err = fmt.Errorf("%s[%d]: %w", key, i, err)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// outageReasons are the ends of a simulation that are not the agent's doing. A
// user_error is the simulated user's. Running out of steps, time or context is a failure.
var outageReasons = []string{"infrastructure_error", "unexpected_error", "user_error"}

func simulation(sim, task any, environment object) (*trace.Record, error) {
	messages := at[[]any](sim, "messages")
	reason := label(sim, "termination_reason")
	outage := slices.Contains(outageReasons, reason)
	if messages == nil && !outage || label(sim, "task_id") == "" {
		return nil, errors.New(`got no "task_id" or no "messages", want both`)
	}
	var agent, user chat.Builder
	agent.Say(trace.System, environment["policy"])
	agents, users := bySide(messages)
	if err := errors.Join(agent.Add(agents), user.Add(users)); err != nil {
		return nil, err
	}
	var tools []any
	for name, def := range at[object](environment, "tool_defs") {
		tools = append(tools, object{"name": name, "description": at[string](def, "doc"), "parameters": at[object](def, "params")})
	}
	r, err := newRecord(&agent, tools)
	if err != nil {
		return nil, err
	}
	r.Trace.ID, r.Trace.Task = label(sim, "id"), label(sim, "task_id")
	for _, e := range user.Finish().Events {
		if e.Call != nil {
			r.Trace.UserCalls = append(r.Trace.UserCalls, *e.Call)
		}
	}
	if reward, ok := jsonval.AsFloat(at[any](sim, "reward_info", "reward")); ok {
		r.Trace.Success = new(math.Abs(reward-1) <= 1e-6)
	}
	if match, ok := at[any](sim, "reward_info", "db_check", "db_match").(bool); ok {
		r.Key.StateOK = &match
	}
	if outage {
		r.Trace.Outage = reason
		r.Trace.Success = nil
		r.Key.StateOK = nil
	}
	if actions := at[[]any](task, "evaluation_criteria", "actions"); actions != nil {
		r.Key.Actions = []trace.Call{}
		for _, a := range actions {
			call := trace.Call{Tool: label(a, "name")}
			if chat.SetArguments(&call, at[any](a, "arguments")); call.Tool != "" && label(a, "requestor") != trace.User {
				r.Key.Actions = append(r.Key.Actions, call)
			}
		}
	}
	return r, nil
}

// bySide parts what the agent saw from the user's own calls and their results.
func bySide(messages []any) (agent, user []any) {
	for _, m := range messages {
		switch {
		case at[[]any](m, "tool_messages") != nil:
			a, u := bySide(at[[]any](m, "tool_messages"))
			agent, user = append(agent, a...), append(user, u...)
		case label(m, "requestor") == trace.User, label(m, "role") == trace.User && len(at[[]any](m, "tool_calls")) > 0:
			user = append(user, m)
		default:
			agent = append(agent, m)
		}
	}
	return agent, user
}
