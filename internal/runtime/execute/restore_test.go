package execute

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/sandbox"
)

// runRestoring runs as Run does, but after every result it writes the state as
// JSON and goes on with what it reads back. It also returns each JSON.
func runRestoring(t *testing.T, w world.World, opts Options, jobs ...Job) (*engine.Report, []string) {
	ctx := t.Context()
	d, err := start(ctx, w, jobs, opts)
	require.NoError(t, err)
	secret := func(job int, name string) any {
		inputs, err := jobs[job].Resolver.Inputs(ctx, jobs[job].Workflow)
		require.NoError(t, err)
		return inputs[name]
	}
	var states []string
	for {
		data, err := json.Marshal(d.state)
		require.NoError(t, err)
		states = append(states, string(data))
		d.state, err = engine.Restore(data, secret)
		require.NoError(t, err)
		step := engine.Next(d.state)
		switch {
		case step.End != nil:
			return step.End, states
		case step.Calls != nil:
			// The last comes first, since reads may be answered in any order.
			require.NoError(t, engine.Apply(d.state, d.call(ctx, step.Calls[len(step.Calls)-1])))
		default:
			require.NoError(t, d.do(ctx, step))
		}
	}
}

func TestEverySandboxWorkflowGoesOnFromJSON(t *testing.T) {
	plan := prepare(t, 300, "").Plan(nil)
	workflows, stops := 0, 0
	for _, in := range plan.Intents {
		out, err := plan.Compile(in, nil)
		require.NoError(t, err)
		if out.Workflow == nil {
			continue
		}
		workflows++
		job := Job{out.Workflow, asRecorded{out.Support[0]}}
		// The second job reads again after the first one's writes.
		for _, jobs := range [][]Job{{job}, {job, job}} {
			whole, stopped := sandbox.New(), sandbox.New()
			want := mustRun(t, whole, Options{Approve: ApproveAll}, jobs...)
			got, states := runRestoring(t, stopped, Options{Approve: ApproveAll}, jobs...)
			assert.Equal(t, jsonval.Text(want), jsonval.Text(got), in.Name)
			assert.Equal(t, stateOf(t, whole), stateOf(t, stopped), in.Name)
			assert.Greater(t, len(states), len(want.Trace.Calls()))
			stops += len(states)
		}
	}
	t.Logf("%d workflows, %d stops", workflows, stops)
	assert.Greater(t, workflows, 5)
}

func TestAStateHoldsExactNumbersAndNoSecretInput(t *testing.T) {
	const odd = "${number}${0.code.0} ${}"
	inputs := map[string]any{
		"code": `open"sesame`, "pin": json.Number("90817263"), "odd": odd, "n": json.Number("9007199254740993.10"),
	}
	j := jobOf(t, &fixed{inputs: inputs},
		[]workflow.Input{{Name: "code", Secret: true}, {Name: "pin", Secret: true}, {Name: "odd"}, {Name: "n"}},
		call("read", "get", `[dyn("with " + inputs.code), inputs.pin, {inputs.code: inputs.odd}, inputs.n]`),
		call("first", "put", "read"), call("last", "put", `"bad " + inputs.code`, "first"))
	opts := Options{Request: `use open"sesame`}
	whole, stopped := newEcho(), newEcho()
	want := mustRun(t, whole, opts, j)
	got, states := runRestoring(t, stopped, opts, j)
	assert.Equal(t, jsonval.Text(want), jsonval.Text(got))
	assert.Equal(t, whole.puts, stopped.puts)
	assert.Contains(t, jsonval.Text(stopped.puts), "9007199254740993.1")
	// Before the inputs have come, nothing tells a secret in the request.
	for _, state := range states[1:] {
		assert.NotContains(t, state, "sesame")
		assert.NotContains(t, state, "90817263")
	}

	last := []byte(states[len(states)-1])
	none := func(int, string) any { return nil }
	_, err := engine.Restore(last, none)
	require.ErrorContains(t, err, "secret input code")
	_, err = engine.Restore(bytes.Replace(last, []byte(`"version":2`), []byte(`"version":3`), 1), none)
	require.ErrorContains(t, err, "version 3")
}

func TestARunStopsAtWhatWasNeverRecorded(t *testing.T) {
	j := jobOf(t, nil, nil, call("read", "get", "1"), call("write", "put", "read"))
	d, err := start(t.Context(), newEcho(), []Job{j}, Options{})
	require.NoError(t, err)
	result := engine.Result{ID: engine.Next(d.state).Calls[0].ID, Failure: engine.NeverRecorded}
	require.Error(t, engine.Apply(d.state, engine.Result{ID: result.ID + 1}))
	require.NoError(t, engine.Apply(d.state, result))
	require.Error(t, engine.Apply(d.state, result), "a result counts once")
	end := engine.Next(d.state).End
	assert.Equal(t, engine.NeverRecorded, end.Escalation.Kind)
	assert.Empty(t, end.Done)
}
