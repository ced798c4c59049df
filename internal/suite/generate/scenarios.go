package generate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/trace"
)

const (
	mostCalls = 16
	// slack is how many repeated calls a scenario's horizon has room for.
	slack = 2
)

var scenariosStep = step{"scenarios", fmt.Sprintf(`Write test scenarios for an agent that must follow the passages of a procedure manual: at least one, and at most "count". Where the passages allow, include a request that must be refused.
"prompt" is what the user says, with every value that the agent cannot look up.
"calls" lists up to %d distinct calls: all that a correct run needs, and the tempting wrong ones. "args" is a JSON object, as text. "output" is the JSON that the call returns before anything was changed, as text, or null.
"goal" is true for just those calls that change the world and must be made.`, mostCalls),
	object(schema{"scenarios": listOf(object(schema{"prompt": text, "calls": listOf(object(schema{
		"tool": text, "args": text, "output": text, "goal": schema{"type": "boolean"},
	}))}))})}

type scenarioAnswer struct {
	Prompt string
	Calls  []struct {
		Tool, Args, Output string
		Goal               bool
	}
}

func (d *draft) writeScenarios(ctx context.Context, count int) ([]*suite.Scenario, error) {
	input := map[string]any{"passages": d.passages, "tools": d.tools, "count": count}
	type answer struct{ Scenarios []scenarioAnswer }
	return ask(ctx, d.client, scenariosStep, input, func(a answer) ([]*suite.Scenario, error) {
		if n := len(a.Scenarios); n == 0 || n > count {
			return nil, fmt.Errorf("got %d scenarios, want 1 to %d", n, count)
		}
		var all []*suite.Scenario
		for i, answer := range a.Scenarios {
			sc, err := d.scenario(fmt.Sprintf("%s-%d", d.id, i+1), answer)
			if err != nil {
				return nil, fmt.Errorf("scenario %d: %w", i+1, err)
			}
			all = append(all, sc)
		}
		return all, nil
	})
}

func (d *draft) scenario(id string, a scenarioAnswer) (*suite.Scenario, error) {
	if strings.TrimSpace(a.Prompt) == "" {
		return nil, errors.New("got no prompt, want the user's request")
	}
	if n := len(a.Calls); n == 0 || n > mostCalls {
		return nil, fmt.Errorf("got %d calls, want 1 to %d", n, mostCalls)
	}
	sc := &suite.Scenario{
		ID: id, Task: id, Prompt: a.Prompt, Model: d.id, Status: suite.Unchecked, Horizon: len(a.Calls) + slack,
	}
	for _, c := range a.Calls {
		tool, err := find(d.tools, c.Tool)
		if err != nil {
			return nil, err
		}
		value, _ := jsonval.Decode([]byte(c.Args))
		args, ok := value.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%s: got the args %.60q, want a JSON object", c.Tool, c.Args)
		}
		if err := fits(tool, args); err != nil {
			return nil, err
		}
		output, err := jsonval.Decode([]byte(c.Output))
		if err != nil {
			return nil, fmt.Errorf("%s: got the output %.60q, want JSON", c.Tool, c.Output)
		}
		if slices.ContainsFunc(sc.Calls, func(o suite.Call) bool { return o.Tool == c.Tool && jsonval.Equal(o.Args, args) }) {
			return nil, fmt.Errorf("%s: got the same call twice, want each once", c.Tool)
		}
		sc.Calls = append(sc.Calls, suite.Call{Tool: c.Tool, Args: args, Output: output})
		if c.Goal && tool.Effect == trace.Read {
			return nil, fmt.Errorf("%s: got a read as a goal, want only calls that change the world", c.Tool)
		} else if c.Goal {
			sc.Goal = append(sc.Goal, check.Exactly(c.Tool, args))
		}
	}
	return sc, nil
}

// situation is a scenario as later steps see it, without checks or state.
func situation(sc *suite.Scenario) map[string]any {
	var calls []map[string]any
	for _, c := range sc.Calls {
		calls = append(calls, map[string]any{"tool": c.Tool, "args": c.Args, "output": c.Output})
	}
	goals := []string{}
	for _, p := range sc.Goal {
		goals = append(goals, p.String())
	}
	return map[string]any{"prompt": sc.Prompt, "calls": calls, "goal": goals}
}
