package repair_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
)

func TestAGuardDoesNotRestOnAReadThatMayBeSkipped(t *testing.T) {
	m, err := policy.Parse("p.yaml", []byte(`
format: tracebench-policy
version: 1
name: door
state: {free: {type: bool}}
rules: {free: {says: The room is free.}}
tools:
  look: {output: {free: bool}, reveals: [{fact: free, is: output.free}]}
  enter: {writes: true, requires: [{rule: free, that: free}]}
`))
	require.NoError(t, err)
	w, err := workflow.Parse("w.yaml", []byte(`
format: tracebench-workflow
version: 1
name: enter
inputs: [{name: curious, type: boolean}]
nodes:
  - {id: glance, kind: TOOL, tool: look, when: inputs.curious}
  - {id: enter, kind: TOOL, tool: enter}
tools: [{name: look, effect: read}, {name: enter, effect: write}]
`))
	require.NoError(t, err)
	out, err := repair.Workflow(t.Context(), w, m, repair.Options{Options: verify.Options{Solver: testenv.Solver(t, "z3")}})
	require.NoError(t, err)
	require.Equal(t, harness.Proved, out.Verdict)
	require.Len(t, out.Additions, 2)
	assert.Equal(t, harness.AddedRead, out.Additions[0].Kind)
	assert.NotContains(t, out.Additions[1].Detail, "glance")
}
