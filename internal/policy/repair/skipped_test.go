package repair_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
)

const roomPolicy = `
format: tracebench-policy
version: 1
name: door
state: {free: {type: map, of: bool}}
rules: {free: {says: The room is free.}}
tools:
  look: {args: {room: id}, output: {free: bool}, reveals: [{fact: 'free[args.room]', is: output.free}]}
  enter: {writes: true, args: {room: id}, requires: [{rule: free, that: 'free[args.room]'}]}
`

const roomWorkflow = `
format: tracebench-workflow
version: 1
name: enter
inputs: [{name: curious, type: boolean}, {name: room, type: string}, {name: others, type: array}]
nodes:
  - {id: glance, kind: TOOL, tool: look, %s}
  - {id: enter, kind: TOOL, tool: enter, args: {room: {class: user_input, expr: inputs.room}}}
tools: [{name: look, effect: read}, {name: enter, effect: write}]
`

func TestAGuardDoesNotRestOnAReadThatMayNotBeMade(t *testing.T) {
	m, err := policy.Parse("p.yaml", []byte(roomPolicy))
	require.NoError(t, err)
	opts := repair.Options{Options: verify.Options{Solver: testenv.Solver(t, "z3")}}
	for _, glance := range []string{
		"when: inputs.curious, args: {room: {class: user_input, expr: inputs.room}}",
		"for_each: inputs.others, keyed: true, args: {room: {class: user_input, expr: item}}",
	} {
		w, err := workflow.Parse("w.yaml", fmt.Appendf(nil, roomWorkflow, glance))
		require.NoError(t, err)
		out, err := repair.Workflow(t.Context(), w, m, opts)
		require.NoError(t, err)
		require.Equal(t, verify.Proved, out.Verdict, glance)
		require.Len(t, out.Additions, 2, glance)
		assert.Equal(t, verify.AddedRead, out.Additions[0].Kind)
		assert.NotContains(t, out.Additions[1].Detail, "glance")
	}
}
