package loo

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world/worlds"
	"github.com/tracebench/tracebench/trace"
)

func onRecordings(t *testing.T, records []*trace.Record, opts Options) *harness.Result {
	t.Helper()
	opts.Resolver = Recorded
	r := harness.NewResult("loo", 0)
	require.NoError(t, Run(t.Context(), r, []*datasets.Dataset{datasets.New("runs", records)}, opts))
	return r
}

func TestRecordingsPassNothingThatTheRealWorldFails(t *testing.T) {
	source, err := worlds.Open(t.Context(), "retail", worlds.Options{DataDir: testenv.Data(t)})
	require.NoError(t, err)
	records := tracetest.Corpus(t, "tau-retail")
	inWorld := test(t, records, Options{World: source.New}).Holdouts[0]
	played := onRecordings(t, records, Options{}).Holdouts[0]
	require.Equal(t, inWorld.Cases, played.Cases)
	assert.GreaterOrEqual(t, float64(played.Cases-played.Unjudged), 0.7*float64(played.Cases))
	for i, c := range played.PerCase {
		if c.Outcome != harness.CaseUnjudged {
			assert.Equal(t, inWorld.PerCase[i].Outcome, c.Outcome, c.ID)
		}
	}
}

func TestRecordingsNeedNoLabelsAndCatchFaults(t *testing.T) {
	records := intent("add_todo")
	for _, r := range records {
		r.Trace.Success = nil
		r.Key = trace.Key{}
	}
	sound := onRecordings(t, records, Options{})
	assert.Greater(t, sound.Summary.Passed, sound.Summary.Cases/2)
	assert.False(t, sound.Finding())
	assert.Contains(t, strings.Join(sound.Warnings, "\n"), "no success label")
	assert.Less(t, sound.Holdouts[0].Cost.PromptTokens, sound.Holdouts[0].Cost.AgentPromptTokens)

	drop := func(_ context.Context, w *workflow.Workflow) (*workflow.Workflow, error) {
		w.Nodes = w.Nodes[:len(w.Nodes)-1]
		w.Outputs = nil
		return w, nil
	}
	faulty := onRecordings(t, records, Options{Amend: drop})
	assert.Zero(t, faulty.Summary.Passed)
	assert.True(t, faulty.Finding())
}

// play returns the world of the first run. Of its tools, only get reads.
func play(runs ...*trace.Trace) *playback {
	catalog := denoise.Catalog{Tools: map[string]*trace.Tool{
		"get": {Effect: trace.Read}, "pay": {Effect: trace.Write}, "ship": {Effect: trace.Write},
	}}
	return newRecordings(runs, catalog).playback(runs[0])
}

func runOf(t *testing.T, task string, right bool, events ...string) *trace.Trace {
	run := tracetest.Events(t, events...)
	run.Task = task
	run.Success = &right
	return run
}

func send(t *testing.T, p *playback, tool, args string) (any, error) {
	v, err := jsonval.Decode([]byte(args))
	require.NoError(t, err)
	return p.Call(t.Context(), tool, v.(map[string]any))
}

func get(args, output string) string {
	return `{"call":"get","args":` + args + `,"output":` + output + `}`
}

const (
	payA  = `{"call":"pay","args":{"id":"a"},"output":{"id":"a","status":"paid"}}`
	payB  = `{"call":"pay","args":{"id":"b"},"output":"ok"}`
	shipA = `{"call":"ship","args":{"id":"a","items":["x","y"]},"output":"ok"}`
	idA   = `{"id":"a"}`
	idB   = `{"id":"b"}`
)

func TestAReadAfterAWriteIsAnotherRead(t *testing.T) {
	for name, c := range map[string]struct {
		args, output string
		stands       bool
	}{
		"the written record":      {idA, `{"id":"a","status":"due","tries":0}`, false},
		"its id":                  {`{"name":"kim"}`, `"a"`, false},
		"no argument":             {`{}`, `{"name":"kim"}`, false},
		"a figure":                {idB, `{"balance":5}`, false},
		"a listing":               {idB, `[{"id":"c"}]`, false},
		"a wrapped listing":       {idB, `{"state":"ok","found":[]}`, false},
		"a copy of the record":    {idB, `{"id":"b","bills":[{"id":"a","status":"due"}]}`, false},
		"a field seen to change":  {idB, `{"id":"b","credit":5}`, false},
		"an unaffected other one": {idB, `{"id":"b","status":"due"}`, true},
	} {
		const idC = `{"id":"c"}`
		witness := runOf(t, "other", true, get(idC, `{"id":"c","credit":2}`), payB, get(idC, `{"id":"c","credit":1}`))
		p := play(runOf(t, "t", true, get(c.args, c.output), payA), witness)
		_, err := send(t, p, "get", c.args)
		require.NoError(t, err)
		_, err = send(t, p, "pay", idA)
		require.NoError(t, err)
		_, err = send(t, p, "get", c.args)
		assert.Equal(t, c.stands, err == nil, name)
		assert.Equal(t, c.stands, p.carried, name)
	}

	due := get(idA, `{"id":"a","status":"due"}`)
	rereadAfterPaying := func(others ...*trace.Trace) any {
		p := play(append([]*trace.Trace{runOf(t, "t", true, due, payA)}, others...)...)
		_, _ = send(t, p, "get", idA)
		_, _ = send(t, p, "pay", idA)
		got, _ := send(t, p, "get", idA)
		return got
	}
	assert.Equal(t, map[string]any{"id": "a", "status": "paid"}, rereadAfterPaying(), "the write returned the record")
	assert.Nil(t, rereadAfterPaying(runOf(t, "other", true, due, payA, get(idA, `{"id":"a","status":"held"}`))))

	p := play(runOf(t, "t", true, payA, get(idA, `"paid"`)))
	_, err := send(t, p, "get", idA)
	assert.ErrorIs(t, err, execute.ErrNeverRecorded, "a later answer is not given earlier")
}

func TestOnlyATasksOwnRunsAnswerAndOnlyIfTheyAgree(t *testing.T) {
	due := get(idA, `"due"`)
	for name, c := range map[string]struct {
		task   string
		others []*trace.Trace
		want   any
	}{
		"a failed sister": {"t", []*trace.Trace{runOf(t, "t", false, due)}, "due"},
		"another task":    {"t", []*trace.Trace{runOf(t, "u", true, due)}, nil},
		"no task":         {"", []*trace.Trace{runOf(t, "", true, due)}, nil},
		"two answers":     {"t", []*trace.Trace{runOf(t, "t", true, due), runOf(t, "t", true, get(idA, `"late"`))}, nil},
	} {
		got, _ := send(t, play(append([]*trace.Trace{runOf(t, c.task, true, payA)}, c.others...)...), "get", idA)
		assert.Equal(t, c.want, got, name)
	}
}

func TestWritesAreComparedWithThoseOfRightRuns(t *testing.T) {
	type call struct{ tool, args string }
	pay := call{"pay", idA}
	ship := call{"ship", `{"id":"a","items":["x","y"]}`}
	for name, c := range map[string]struct {
		calls []call
		want  harness.CaseOutcome
	}{
		"the same":              {[]call{pay, ship}, harness.CasePassed},
		"half":                  {[]call{pay}, harness.CaseWrong},
		"none":                  {nil, harness.CaseWrong},
		"a failed run's":        {[]call{{"pay", idB}}, harness.CaseWrong},
		"nobody's":              {[]call{{"pay", `{"id":"c"}`}}, harness.CaseWrong},
		"another order":         {[]call{ship, pay}, harness.CaseUnjudged},
		"a list in other order": {[]call{pay, {"ship", `{"id":"a","items":["y","x"]}`}}, harness.CaseUnjudged},
		"one twice":             {[]call{pay, ship, ship}, harness.CaseUnjudged},
		"an unrecorded read":    {[]call{pay, ship, {"get", idA}}, harness.CaseUnjudged},
	} {
		p := play(runOf(t, "t", true, payA, shipA), runOf(t, "t", false, payB))
		var calls []trace.Call
		for _, each := range c.calls {
			args, err := jsonval.Decode([]byte(each.args))
			require.NoError(t, err)
			calls = append(calls, trace.Call{Tool: each.tool, Args: args.(map[string]any)})
		}
		got, err := repeat(t.Context(), p, calls)
		require.NoError(t, err)
		p.judge(&got, new(secret.Set))
		assert.Equal(t, c.want, got.Outcome, name)
		assert.Equal(t, c.want == harness.CaseWrong, got.Diff != nil, name)
	}
}

func TestAPreviewIsNoWrite(t *testing.T) {
	run := runOf(t, "t", true, `{"call":"pay","args":{"id":"a","quote":true},"output":5}`, payA)
	pay := &trace.Tool{Effect: trace.Write, Previews: "has(args.quote)"}
	p := newRecordings([]*trace.Trace{run}, denoise.Catalog{Tools: map[string]*trace.Tool{"pay": pay}}).playback(run)
	_, err := send(t, p, "pay", idA)
	require.NoError(t, err)
	var c harness.HoldoutCase
	p.judge(&c, new(secret.Set))
	assert.Equal(t, harness.CasePassed, c.Outcome)
}

func TestAnInputMayComeFromTheContext(t *testing.T) {
	run := runOf(t, "t", true, `{"call":"pay","args":{"id":"cust_17"},"output":"ok"}`)
	source := &workflow.Source{Tool: "pay", Arg: []string{"id"}}
	w := &workflow.Workflow{Inputs: []workflow.Input{{Name: "id", Source: source}}}
	resolver := Recorded.For(intents.Whole(denoise.Clean(run, nil, denoise.Catalog{})))
	_, err := resolver.Inputs(t.Context(), w)
	require.ErrorIs(t, err, errUnfounded)
	run.Context = "You are helping the customer cust_17."
	inputs, err := resolver.Inputs(t.Context(), w)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"id": "cust_17"}, inputs)
}
