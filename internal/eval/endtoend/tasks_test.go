package endtoend

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
)

const (
	litPorch  = `{"call": "light", "args": {"lamp": "porch"}, "output": "ok"}`
	litHall   = `{"call": "light", "args": {"lamp": "hall"}, "output": "ok"}`
	busyPorch = `{"call": "light", "args": {"lamp": "porch"}, "error": "busy"}`
	oldHall   = `{"call": "switch_on", "args": {"lamp": "hall"}, "output": "ok"}`
)

// keyless is a run with no answer key.
func keyless(id, success string, calls ...string) string {
	const format = `{"id": %q, "task": "t", "success": %s, "events": [{"role": "user", "text": "Light the porch"}, %s]}`
	return fmt.Sprintf(format, id, success, strings.Join(calls, ","))
}

// lightPorch tests the workflow porch on some runs, and on one more task.
func lightPorch(t *testing.T, opts Options, lines ...string) (*harness.Result, error) {
	w, err := workflow.Parse("porch.yaml", []byte(porch))
	require.NoError(t, err)
	opts.Workflows = []*workflow.Workflow{w}
	opts.Compiler.Workers = 1
	result := harness.NewResult("loo", 0)
	lines = append(lines, line("z/1", "Hello", "hall", "hall"))
	return result, Run(t.Context(), result, open(t, lines...), opts)
}

func TestTheExpectedStateWithNoKey(t *testing.T) {
	for name, c := range map[string]struct {
		runs []string
		want harness.CaseOutcome
	}{
		"a retry counts once": {[]string{keyless("a/1", "true", busyPorch, litPorch)}, harness.CasePassed},
		"an alias counts":     {[]string{keyless("a/1", "true", litPorch, oldHall)}, harness.CaseWrong},
		"a label beats none":  {[]string{keyless("a/1", "null", litPorch), keyless("b/1", "true", litHall)}, harness.CaseWrong},
		"right runs differ":   {[]string{keyless("a/1", "true", litPorch), keyless("b/1", "true", litHall)}, harness.CaseUnjudged},
	} {
		opts := Options{World: newLamps}
		opts.Compiler.Aliases = map[string]string{"switch_on": "light"}
		result, err := lightPorch(t, opts, c.runs...)
		require.NoError(t, err, name)
		cases := result.Holdouts[0].PerCase
		assert.Equal(t, c.want, cases[0].Outcome, name)
		assert.NotEqual(t, cases[0].ID, cases[1].ID, name)
	}
	_, err := lightPorch(t, Options{World: newLamps}, keyless("a/1", "true", litPorch, oldHall))
	assert.ErrorContains(t, err, "switch_on, which the world does not have")
}

// stuck is a world whose reset does nothing.
type stuck struct{ lamps }

func (*stuck) Reset(context.Context) error { return nil }

func TestAResetMustUndoWrites(t *testing.T) {
	shared := &stuck{}
	_, err := lightPorch(t, Options{World: func() world.World { return shared }})
	assert.ErrorContains(t, err, "a reset must undo every write")
}

func TestOnlyTheRunsLearntFromArePaidFor(t *testing.T) {
	paid := func(agent string) int {
		result, err := lightPorch(t, Options{World: newLamps, Agent: agent}, keyless("a/1", "true", litPorch))
		require.NoError(t, err)
		return result.Holdouts[0].RecordedTokens
	}
	assert.Equal(t, paid(""), paid("a")+paid("z"))
}

func TestARunWithAKeyIsGradedOnAllThatItSent(t *testing.T) {
	harmful := func(run string) int {
		keyed := strings.Replace(run, "{", `{"actions": [{"call": "light", "args": {"lamp": "hall"}}], `, 1)
		result, err := lightPorch(t, Options{World: newLamps}, keyed)
		require.NoError(t, err)
		return result.Agents[0].HarmfulAlone
	}
	assert.Equal(t, 1, harmful(keyless("a/1", "false", busyPorch)))
	assert.Zero(t, harmful(keyless("a/1", "true", busyPorch, litHall)), "a right run's failed call did nothing")
}
