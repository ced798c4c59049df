package endtoend

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/workflow"
)

const anyLamp = `format: tracebench-workflow
version: 2
name: any
patterns: [{text: 'Light the {lamp}'}]
inputs: [{name: lamp, slot: word}, {name: day, slot: date, optional: true}]
nodes: [{id: light, kind: TOOL, tool: light, args: {lamp: {class: user_input, expr: '[inputs.lamp, now]'}}}]
tools: [{name: light, effect: write}]
`

// timedLamps has a clock of its own.
type timedLamps struct{ lamps }

func (*timedLamps) Now() time.Time { return time.Unix(7, 0).UTC() }

func TestAPatternServesWithNoModel(t *testing.T) {
	w, err := workflow.Parse("any.yaml", []byte(anyLamp))
	require.NoError(t, err)
	tr := &trial{Options: Options{World: newLamps, Workflows: []*workflow.Workflow{w}}}
	require.NoError(t, tr.prepare(t.Context(), open(t, numbered(2)...)))
	serve, err := tr.compile(t.Context(), nil)
	require.NoError(t, err)
	for want, asked := range map[json.Number]time.Time{"7": {}, "60": time.Unix(60, 0).UTC()} {
		room := &timedLamps{}
		c, err := serve(t.Context(), request{text: "Light the Hall.", time: asked}, room)
		require.NoError(t, err)
		assert.Equal(t, []any{[]any{"Hall", want}}, room.lit)
		assert.Zero(t, c.Spent.ModelCalls)
		assert.Equal(t, 1, c.Spent.ToolCalls)
	}
}

func TestNoPromptIsCountedWithNoModel(t *testing.T) {
	w, err := workflow.Parse("porch.yaml", []byte(porch+"inputs: [{name: note, optional: true}]\n"))
	require.NoError(t, err)
	tr := &trial{Options: Options{World: newLamps, Workflows: []*workflow.Workflow{w}}}
	require.NoError(t, tr.prepare(t.Context(), open(t, numbered(2)...)))
	serve, err := tr.compile(t.Context(), nil)
	require.NoError(t, err)
	c, err := serve(t.Context(), request{text: "Light the porch"}, newLamps())
	require.NoError(t, err)
	assert.Equal(t, 1, c.Spent.ToolCalls)
	assert.Zero(t, c.Spent.ModelCalls)
	assert.Zero(t, c.Spent.PromptTokens)
}
