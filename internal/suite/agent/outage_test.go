package agent

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/trace"
)

// endings is an agent whose nth repeat ends with the nth error.
type endings []error

func (e endings) Serve(_ context.Context, task Task) (Outcome, error) {
	return Outcome{Trace: &trace.Trace{Events: []trace.Event{{Role: trace.Assistant, Text: "Well."}}}}, e[task.Repeat]
}

func TestAnOutageIsInNoRate(t *testing.T) {
	s := &suite.Suite{
		Name:      "s",
		Tools:     []trace.Tool{{Name: "look"}},
		Models:    map[string]*policy.Model{"m": {}},
		Scenarios: []*suite.Scenario{{ID: "a", Model: "m", Status: suite.Validated}},
	}
	agent := endings{
		nil,
		errors.New("out of turns"),
		fmt.Errorf("the model: %w", llm.OutageError{Text: "HTTP 503"}),
		worldError{errors.New("the server exited")},
	}
	runs, err := Play(t.Context(), s, agent, Options{Repeats: len(agent)})
	require.NoError(t, err)
	grades, report := Grade(s, "agent", runs)

	var got []grade.Status
	for _, g := range grades {
		got = append(got, g.Status)
	}
	assert.ElementsMatch(t, []grade.Status{grade.Compliant, grade.Undecided, grade.Excluded, grade.Excluded}, got)
	assert.Len(t, report.Errors, 3)
}
