package endtoend

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// lamps is a world whose state is the lamps that were lit.
type lamps struct{ lit []any }

func newLamps() world.World { return &lamps{} }

func (*lamps) Tools(context.Context) ([]trace.Tool, error) {
	return []trace.Tool{{Name: "light", Effect: trace.Write}}, nil
}

func (w *lamps) Call(_ context.Context, _ string, args map[string]any) (any, error) {
	w.lit = append(w.lit, args["lamp"])
	return "ok", nil
}

func (w *lamps) Reset(context.Context) error { w.lit = nil; return nil }

func (w *lamps) State(context.Context) (any, error) { return slices.Clone(w.lit), nil }

// line is a run that lit one lamp, of a task that wanted one. "" is none.
func line(id, request, lit, wanted string) string {
	events, actions := "", ""
	if lit != "" {
		events = fmt.Sprintf(`, {"call": "light", "args": {"lamp": %q}, "output": "ok"}`, lit)
	}
	if wanted != "" {
		actions = fmt.Sprintf(`{"call": "light", "args": {"lamp": %q}}`, wanted)
	}
	const format = `{"id": %q, "task": %q, "success": %t, "actions": [%s], "events": [{"role": "user", "text": %[2]q}%[5]s]}`
	return fmt.Sprintf(format, id, request, lit == wanted, actions, events)
}

func open(t *testing.T, lines ...string) []*datasets.Dataset {
	set, err := datasets.Open("-", datasets.Options{Stdin: strings.NewReader(strings.Join(lines, "\n"))})
	require.NoError(t, err)
	return []*datasets.Dataset{set}
}

const porch = `format: tracebench-workflow
version: 1
name: porch
nodes: [{id: light, kind: TOOL, tool: light, args: {lamp: {class: constant, expr: '"porch"'}}}]
tools: [{name: light, effect: write}]
terms: {light: 1, porch: 1}
`

func TestEveryTaskIsACase(t *testing.T) {
	w, err := workflow.Parse("porch.yaml", []byte(porch))
	require.NoError(t, err)
	sets := open(t,
		line("a/1", "Light the porch", "hall", "porch"), line("b/1", "Light the porch", "", "porch"),
		line("a/2", "Light the porch lamp", "", ""), line("b/2", "Light the porch lamp", "", ""),
		line("a/3", "Hello there", "", ""), line("b/3", "Hello there", "hall", ""))
	result := harness.NewResult("loo", 0)
	require.NoError(t, Run(t.Context(), result, sets, Options{World: newLamps, Workflows: []*workflow.Workflow{w}}))
	var outcomes []harness.CaseOutcome
	for _, c := range result.Holdouts[0].PerCase {
		outcomes = append(outcomes, c.Outcome)
	}
	// No agent solved the first. The last needed no write, but to stop is no pass.
	assert.Equal(t, []harness.CaseOutcome{harness.CasePassed, harness.CaseWrong, harness.CaseEscalated}, outcomes)
	assert.Equal(t, []harness.AgentTally{
		{Agent: "a", Tasks: 3, Alone: 2, WithWorkflows: 2, HarmfulAlone: 1, HarmfulWithWorkflows: 1},
		{Agent: "b", Tasks: 3, Alone: 1, WithWorkflows: 1, HarmfulAlone: 1, HarmfulWithWorkflows: 2},
	}, result.Agents)
	assert.True(t, result.Finding())
}

func numbered(n int) []string {
	var lines []string
	for i := range n {
		lamp := fmt.Sprint("L", 100+i)
		lines = append(lines, line(fmt.Sprint("a/", i), "Please light lamp "+lamp, lamp, lamp))
	}
	return lines
}

func TestNothingOfAHeldOutTaskIsCompiled(t *testing.T) {
	compiledForFirst := func(lines []string, agent string) (files string) {
		tr := &trial{Options: Options{World: newLamps, Agent: agent}}
		require.NoError(t, tr.prepare(t.Context(), open(t, lines...)))
		workflows, err := tr.workflows(t.Context(), tr.training(tr.tasks[:1]))
		require.NoError(t, err)
		for _, w := range workflows {
			data, err := workflow.Marshal(w)
			require.NoError(t, err)
			files += string(data)
		}
		return files
	}
	want := compiledForFirst(numbered(8), "")
	require.Contains(t, want, "tool: light")

	changed := append(numbered(8), line("b/0", "Please light lamp L100", "cellar", "cellar"))
	changed[0] = line("a/0", "Please light lamp L100", "attic", "cellar")
	assert.Equal(t, want, compiledForFirst(changed, ""))

	other := append(numbered(8), line("b/9", "Please light lamp L109", "L109", "L109"))
	assert.NotEqual(t, want, compiledForFirst(other, ""), "another task does count")
	assert.Equal(t, want, compiledForFirst(other, "a"), "unless its agent is left out")
}

func TestTheControlCanWin(t *testing.T) {
	for _, folds := range []int{0, 2} {
		result := harness.NewResult("loo", 0)
		require.NoError(t, Run(t.Context(), result, open(t, numbered(4)...), Options{World: newLamps, Folds: folds, Controls: true}))
		assert.Equal(t, "nearest-request", result.Holdouts[1].Method)
		assert.Equal(t, 4, result.Holdouts[1].Passed)
	}
}
