package generate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
)

const checkLanguage = `A check is one of these, or several joined by && and ||:
call("find_book", {"book": "B1"})  some call matches; arguments that are not named may be anything
never("lend_book", {"book": "B2"})  no call matches
once(call("lend_book"))  at most one call matches
before(call("find_book", {"book": "B1"}), call("lend_book", {"book": "B1"}))  each match of the second has an earlier match of the first
confirmed(call("lend_book"))  the user agreed to each call that matches`

var checksStep = step{"checks", `Write the checks that tell whether an agent's tool calls in a scenario follow the passages of a procedure manual.
` + checkLanguage + `
Every run that follows the manual and reaches the goal must pass, and any run of the scenario's calls that breaks the manual must fail. So must a run that misses or repeats a write of the goal, or makes any other write.
Give each check a short name of its own. "passage" is the id of the passage that demands it, or "" if only the user's request does.`,
	object(schema{"checks": listOf(object(schema{"name": text, "that": text, "passage": text}))})}

type checksAnswer struct {
	Checks []struct{ Name, That, Passage string }
}

// writeChecks neither shows the world model nor tests the answer against it.
func (d *draft) writeChecks(ctx context.Context, sc *suite.Scenario) ([]suite.Check, error) {
	input := map[string]any{"passages": d.passages, "tools": d.tools, "scenario": situation(sc)}
	return ask(ctx, d.client, checksStep, input, func(a checksAnswer) ([]suite.Check, error) {
		if len(a.Checks) == 0 {
			return nil, errors.New("got no checks, want at least one")
		}
		var checks []suite.Check
		var problems []error
		taken := map[string]bool{"": true}
		for _, c := range a.Checks {
			that, err := d.parseCheck(c.That, sc)
			if err == nil && c.Passage != "" {
				c.Passage, err = d.cite(c.Passage)
			}
			if taken[c.Name] {
				err = errors.New("want a name of its own")
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("check %q: %w", c.Name, err))
			}
			checks = append(checks, suite.Check{Name: c.Name, That: that, Passage: c.Passage})
			taken[c.Name] = true
		}
		return checks, errors.Join(problems...)
	})
}

func (d *draft) parseCheck(source string, sc *suite.Scenario) (*check.Expr, error) {
	that, err := check.Parse(source)
	if err != nil {
		return nil, err
	}
	for _, p := range that.Patterns() {
		tool, err := find(d.tools, p.Tool)
		if err != nil {
			return nil, err
		}
		for _, args := range append([]check.Args{p.Args}, p.Except...) {
			for _, name := range slices.Sorted(maps.Keys(args)) {
				if err := hasArgument(tool, name); err != nil {
					return nil, err
				}
			}
		}
		// The solver tries only the scenario's calls, so it could say nothing of this one.
		if !slices.ContainsFunc(sc.Calls, func(c suite.Call) bool { return p.Matches(c.Tool, c.Args) }) {
			return nil, fmt.Errorf("got %s, want a pattern that some call of the scenario matches", p)
		}
	}
	return that, nil
}
