package loo

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

func TestGivenWorkflowsAreJudged(t *testing.T) {
	records := intent("create_playlist")
	var w *workflow.Workflow
	opts := Options{Amend: func(_ context.Context, compiled *workflow.Workflow) (*workflow.Workflow, error) {
		w = compiled
		return nil, &Declined{"kept", "it is tested below"}
	}}
	opts.Compiler.Workers = 1
	test(t, records, opts)
	// A workflow that was written by hand does not say where recordings show its inputs.
	for i := range w.Inputs {
		w.Inputs[i].Source = nil
	}
	given := Options{Workflows: []*workflow.Workflow{w}}
	r := test(t, records, given)
	assert.Equal(t, "given", r.Holdouts[0].Method)
	assert.Equal(t, r.Summary.Cases, r.Summary.Passed)
	assert.Contains(t, r.Warnings, NotHeldOut)

	other := test(t, intent("add_todo"), given)
	assert.Equal(t, map[string]int{unknownIntent: other.Summary.Cases}, other.Holdouts[0].Reasons)

	// A case runs at the time of its trace.
	for _, record := range records {
		record.Trace.Time = time.Unix(60, 0).UTC()
	}
	onTime := workflow.Node{ID: "on_time", Kind: workflow.DecisionNode, Expr: "now == 60", Escalate: "late"}
	w.Nodes = slices.Insert(w.Nodes, 0, onTime)
	assert.Equal(t, r.Summary.Cases, test(t, records, given).Summary.Passed)

	w.Node("music_create_playlist").Args["name"] = workflow.Binding{Class: workflow.Constant, Expr: `"Mine"`}
	w.Inputs = slices.DeleteFunc(w.Inputs, func(in workflow.Input) bool { return in.Name == "name" })
	assert.Equal(t, r.Summary.Cases, test(t, records, given).Summary.Wrong)
	assert.Positive(t, onRecordings(t, records, given).Summary.Wrong)
}

func TestARightRunThatMissesItsStateIsNamed(t *testing.T) {
	records := slices.DeleteFunc(intent("add_todo"), func(r *trace.Record) bool { return !*r.Trace.Success })
	const warning = "do not reach their own expected state"
	assert.NotContains(t, strings.Join(test(t, records, Options{}).Warnings, "\n"), warning)
	records[0].Key.Actions = []trace.Call{}
	warnings := strings.Join(test(t, records, Options{}).Warnings, "\n")
	require.Contains(t, warnings, warning)
	assert.Contains(t, warnings, "(1): "+records[0].Trace.ID)
}
