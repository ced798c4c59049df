package loo

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/sandbox"
	"github.com/tracebench/tracebench/internal/world/worlds"
	"github.com/tracebench/tracebench/reports"
	"github.com/tracebench/tracebench/trace"
)

func test(t *testing.T, records []*trace.Record, opts Options) *harness.Result {
	t.Helper()
	if opts.World == nil {
		opts.World = func() world.World { return sandbox.New() }
	}
	if opts.Resolver.For == nil {
		opts.Resolver = Recorded
	}
	r := harness.NewResult("loo", 0)
	require.NoError(t, Run(t.Context(), r, []*datasets.Dataset{datasets.New("runs", records)}, opts))
	return r
}

func intent(name string) []*trace.Record {
	return slices.DeleteFunc(slices.Collect(sandbox.Generate(sandbox.Options{})), func(r *trace.Record) bool { return r.Key.Intent != name })
}

func TestRealRuns(t *testing.T) {
	for _, c := range []struct {
		world         string
		cases, passed int
	}{{"retail", 181, 145}, {"airline", 52, 1}} {
		source, err := worlds.Open(t.Context(), c.world, worlds.Options{DataDir: testenv.Data(t)})
		require.NoError(t, err)
		records := tracetest.Corpus(t, "tau-"+c.world)
		sum := test(t, records, Options{World: source.New}).Summary
		assert.Equal(t, c.cases, sum.Cases)
		assert.GreaterOrEqual(t, sum.Passed, c.passed)
		assert.Zero(t, sum.Wrong)
		assert.Equal(t, harness.LOOSummary{Cases: c.cases, Escalated: c.cases}, *test(t, records, Options{World: source.New, Resolver: None}).Summary.LOOSummary)
	}
}

func TestControlsAreNoFinding(t *testing.T) {
	testenv.Long(t)
	r := test(t, intent("send_money"), Options{Controls: true})
	require.Len(t, r.Holdouts, 5)
	assert.Equal(t, r.Summary.Cases, r.Summary.Passed)
	for _, control := range r.Holdouts[1:] {
		if control.Method == "fetch-all" {
			assert.Greater(t, control.Passed, r.Summary.Passed/2, "it is given the held-out trace's own writes")
			continue
		}
		assert.Less(t, control.Passed, r.Summary.Passed/2, control.Method)
	}
	assert.Positive(t, r.Holdouts[1].Wrong, "another customer's payment is a wrong state")
	assert.False(t, r.Finding())
}

func TestFetchAllBringsNothingIn(t *testing.T) {
	records := intent("add_todo")[:6]
	for _, r := range records {
		for i, e := range r.Trace.Events {
			if e.Role == trace.User {
				r.Trace.Events[i].Text = "Do the usual."
			}
		}
	}
	h := test(t, records, Options{Controls: true}).Holdouts[2]
	require.Equal(t, "fetch-all", h.Method)
	assert.Equal(t, h.Cases, h.Escalated)
}

func TestFaultsAreCaught(t *testing.T) {
	testenv.Long(t)
	records := intent("create_playlist")
	sound := test(t, records, Options{})
	require.Equal(t, sound.Summary.Cases, sound.Summary.Passed)
	for name, fault := range map[string]func(*workflow.Workflow){
		"swapped binding": func(w *workflow.Workflow) {
			w.Node("music_create_playlist").Args["name"] = w.Node("music_search_songs").Args["query"]
		},
		"dropped node": func(w *workflow.Workflow) { w.Nodes, w.Outputs = w.Nodes[:len(w.Nodes)-1], nil },
		"stop half way": func(w *workflow.Workflow) {
			w.Node("music_add_song").Args["song_id"] = workflow.Binding{Class: workflow.Constant, Expr: `"none"`}
		},
	} {
		r := test(t, records, Options{Amend: func(_ context.Context, w *workflow.Workflow) (*workflow.Workflow, error) {
			fault(w)
			return w, nil
		}})
		assert.Equal(t, r.Summary.Cases, r.Summary.Wrong, name)
		assert.NotEmpty(t, r.Holdouts[0].PerCase[0].Diff, name)
		assert.True(t, r.Finding(), name)
	}
}

func TestUnseenBranchEscalates(t *testing.T) {
	records, lookedUp, held := intent("send_money"), map[string]int{}, ""
	for _, r := range records {
		if slices.ContainsFunc(r.Trace.Calls(), func(c *trace.Call) bool { return c.Tool == "payments.find_user" }) {
			// A contact with no handle is looked up in all three runs.
			if lookedUp[r.Trace.Task]++; lookedUp[r.Trace.Task] == 3 {
				held = r.Trace.Task
			}
		}
	}
	require.NotEmpty(t, held)
	records = slices.DeleteFunc(records, func(r *trace.Record) bool { return lookedUp[r.Trace.Task] > 0 && r.Trace.Task != held })
	h := test(t, records, Options{}).Holdouts[0]
	assert.Positive(t, h.Escalated)
	for _, c := range h.PerCase {
		if c.Task == held {
			assert.Equal(t, "unseen branch", c.Kind, "its sister runs must not teach the branch")
			assert.Equal(t, harness.CaseEscalated, c.Outcome)
		}
	}
}

func TestRecordedResolverBringsNothingIn(t *testing.T) {
	r := test(t, intent("complete_todo"), Options{Amend: func(_ context.Context, w *workflow.Workflow) (*workflow.Workflow, error) {
		n := w.Node("todo_id")
		n.Candidates, n.Context = "", nil
		return w, nil
	}})
	assert.Greater(t, r.Summary.Escalated, r.Summary.Passed, "only an id that the user typed can pass")
	assert.Zero(t, r.Summary.Wrong)
}

func TestGateFailsOnOneMoreWrongCase(t *testing.T) {
	testenv.Long(t)
	records := intent("add_todo")
	base := test(t, records, Options{})
	worse := test(t, records, Options{})
	worse.Holdouts[0].PerCase[0].Outcome = harness.CaseWrong
	worse.SetHoldouts(worse.Holdouts, 0)
	r, err := harness.Gate(harness.Input{Name: "a", Result: base}, harness.Input{Name: "b", Result: worse}, harness.DefaultThresholds(), 0)
	require.NoError(t, err)
	assert.Equal(t, harness.Regressed, r.Verdict)
}

func TestComparisonNamesResolversAndKinds(t *testing.T) {
	testenv.Long(t)
	records := intent("add_todo")
	upper := harness.Input{Name: "a", Result: test(t, records, Options{})}
	lower := harness.Input{Name: "b", Result: test(t, records, Options{Resolver: None})}
	r, err := harness.Compare([]harness.Input{upper, upper}, "", 0)
	require.NoError(t, err)
	assert.Empty(t, r.Warnings)
	r, err = harness.Compare([]harness.Input{upper, lower}, "", 0)
	require.NoError(t, err)
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "a used the resolver recorded and b used none")
	var text strings.Builder
	require.NoError(t, reports.Render(&text, r, "markdown"))
	assert.Contains(t, text.String(), "upper bound")
	assert.Contains(t, text.String(), "lower bound")

	scored := harness.NewResult("eval", 0)
	scored.Scores = []harness.Score{{Dataset: "runs", Method: "compiler"}}
	_, err = harness.Gate(upper, harness.Input{Name: "c", Result: scored}, harness.DefaultThresholds(), 0)
	assert.ErrorContains(t, err, "got a result of eval in c, want one of loo as in a")
}

type neverResets struct{ world.World }

func (neverResets) Reset(context.Context) error { return nil }

type hidesState struct{ world.World }

func (hidesState) State(context.Context) (any, error) { return "ok", nil }

func TestAWorldThatCannotJudgeIsRefused(t *testing.T) {
	testenv.Long(t)
	sets := []*datasets.Dataset{datasets.New("runs", intent("complete_todo"))}
	for want, w := range map[string]world.World{"a reset must undo": neverResets{sandbox.New()}, "a state that shows": hidesState{sandbox.New()}} {
		opts := Options{World: func() world.World { return w }, Resolver: Recorded}
		opts.Compiler.Workers = 1
		assert.ErrorContains(t, Run(t.Context(), harness.NewResult("loo", 0), sets, opts), want)
	}
}

func TestRerunsWithNoTaskAreHeldOutTogether(t *testing.T) {
	var records []*trace.Record
	first := intent("add_todo")[0]
	for i := range 8 {
		r := *first
		r.Trace.ID, r.Trace.Task = strconv.Itoa(i), ""
		r.Trace.Events = append(slices.Clone(r.Trace.Events), trace.Event{Role: trace.User, Text: "Thanks" + strings.Repeat("!", i)})
		records = append(records, &r)
	}
	r := test(t, records, Options{Controls: true})
	for _, h := range r.Holdouts {
		if h.Method == "fetch-all" {
			assert.Equal(t, len(records), h.Passed, "the user gave every value")
			continue
		}
		assert.Equal(t, len(records), h.Escalated, "%s has nothing left to learn from", h.Method)
	}
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "name no task")
}
