package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// largeModel has a log-in, a log-out, and a read and a write for each of 73
// kinds of record. All share the session, the record of what was read, the last
// record touched, and a quota of writes.
func largeModel(t *testing.T, quota int) *policy.Model {
	var state, tools strings.Builder
	for i := range 73 {
		fmt.Fprintf(&state, "  open%d: {type: map, of: bool}\n", i)
		fmt.Fprintf(&tools, `  read%d:
    args: {k: id}
    output: {open: bool}
    requires: [{rule: session, that: session}]
    reveals: [{fact: 'open%[1]d[args.k]', is: output.open}]
    effects: [{set: 'seen[args.k]', to: 'true'}, {set: last, to: args.k}]
  write%[1]d:
    writes: true
    args: {k: id}
    requires:
      - {rule: session, that: session}
      - {rule: read-first, that: 'seen[args.k] && seen[last]'}
      - {rule: open-only, that: 'open%[1]d[args.k]'}
      - {rule: quota, that: 'used < %d'}
    effects: [{set: 'open%[1]d[args.k]', to: 'false'}, {set: used, to: used + 1}, {set: last, to: args.k}]
`, i, quota)
	}
	m, err := policy.Parse("large.yaml", []byte(`format: tracebench-policy
version: 1
name: large
state:
  session: {type: bool, initial: false}
  seen: {type: map, of: bool, initial: false}
  last: {type: id, initial: ""}
  used: {type: int, initial: 0}
`+state.String()+`rules:
  session: {says: Be logged in., passage: One}
  read-first: {says: Read a record before changing it., passage: Two}
  open-only: {says: Change only open records., passage: Three}
  quota: {says: Keep to the quota., passage: Four}
tools:
  login: {effects: [{set: session, to: 'true'}]}
  logout: {requires: [{rule: session, that: session}], effects: [{set: session, to: 'false'}]}
`+tools.String()))
	require.NoError(t, err)
	require.Len(t, m.Tools, 148)
	return m
}

// largeWorkflow has 20 calls: nine unordered pairs of a read and a guarded write
// between a log-in and a log-out, which allows 18!/2^9, about 10^13, orders.
func largeWorkflow(t *testing.T) *workflow.Workflow {
	w := &workflow.Workflow{Format: workflow.Format, Version: workflow.Version, Name: "large"}
	call := func(tool string, effect trace.Effect, args map[string]workflow.Binding, after ...workflow.Order) {
		w.Tools = append(w.Tools, workflow.Tool{Name: tool, Effect: effect})
		w.Nodes = append(w.Nodes, workflow.Node{ID: tool, Kind: workflow.ToolNode, Tool: tool, Args: args, After: after})
	}
	call("login", trace.Read, nil)
	var writes []workflow.Order
	for i := 0; i < 72; i += 8 {
		input, read, guard, write := fmt.Sprint("k", i), fmt.Sprint("read", i), fmt.Sprint("guard", i), fmt.Sprint("write", i)
		w.Inputs = append(w.Inputs, workflow.Input{Name: input, Type: "string"})
		args := map[string]workflow.Binding{"k": {Class: workflow.UserInput, Expr: "inputs." + input}}
		call(read, trace.Read, args, workflow.Order{Node: "login"})
		w.Nodes = append(w.Nodes, workflow.Node{ID: guard, Kind: workflow.DecisionNode, Expr: read + ".open", Escalate: "Closed."})
		call(write, trace.Write, args, workflow.Order{Node: guard})
		writes = append(writes, workflow.Order{Node: write})
	}
	call("logout", trace.Read, nil, writes...)
	require.NoError(t, workflow.Validate(w))
	require.Len(t, w.Tools, 20)
	return w
}

func TestLargeModelGetsADefiniteAnswer(t *testing.T) {
	testenv.Long(t)
	opts := verify.Options{Solver: testenv.Solver(t, "z3")}
	report, err := verify.Workflow(t.Context(), largeWorkflow(t), largeModel(t, 9), opts)
	require.NoError(t, err)
	require.Equal(t, verify.Proved, report.Verdict, report.Reason)

	// Only a write that comes after all eight others breaks this quota.
	report, err = verify.Workflow(t.Context(), largeWorkflow(t), largeModel(t, 8), opts)
	require.NoError(t, err)
	require.Equal(t, verify.Violated, report.Verdict, report.Reason)
	require.Equal(t, "quota", report.Violations[0].Rule)
	require.Len(t, report.Violations[0].Steps, 19)
}
