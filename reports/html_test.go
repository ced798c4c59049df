package reports

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/workflow/draw"
	"github.com/tracebench/tracebench/trace"
)

const markup = `</script><img src=x onerror="document.title='ran'"><!--`

// fixedMethod gives every trace the same edges.
type fixedMethod struct {
	name  string
	edges []trace.Edge
}

func (m fixedMethod) Name() string { return m.name }

func (m fixedMethod) Predict(context.Context, *trace.Trace) (links []trace.Link, _ error) {
	for _, e := range m.edges {
		links = append(links, trace.Link{Edge: e})
	}
	return links, nil
}

// inspectedResult scores 30 traces. The method "chain" is right on all but the
// last, which holds markup and an edge of each kind.
func inspectedResult(t *testing.T, inspect int) *harness.Result {
	t.Helper()
	chain := []trace.Edge{{Producer: 0, Consumer: 1}, {Producer: 1, Consumer: 2}}
	d := &datasets.Dataset{Name: "logs", Records: func(yield func(*trace.Record, error) bool) {
		for i := range 30 {
			id, last, key := fmt.Sprint("run-", i), "pay", chain
			if i == 29 {
				id, last, key = markup, markup, []trace.Edge{chain[0], {Producer: 0, Consumer: 2}}
			}
			r := &trace.Record{Trace: trace.Trace{ID: id}, Key: trace.Key{Edges: key, HasEdges: true}}
			for _, tool := range []string{"login", "find", last} {
				r.Trace.Events = append(r.Trace.Events, trace.Event{Call: &trace.Call{Tool: tool, Args: map[string]any{"note": "a private value"}}})
			}
			if !yield(r, nil) {
				return
			}
		}
	}}
	methods := []harness.Method{fixedMethod{name: "nothing"}, fixedMethod{"chain", chain}}
	r, err := harness.Evaluate(t.Context(), []*datasets.Dataset{d}, methods, harness.Options{Inspect: inspect})
	require.NoError(t, err)
	return r
}

func verifiedResult(t *testing.T) *harness.Result {
	t.Helper()
	w, err := workflow.Load("../internal/workflow/testdata/refund.yaml")
	require.NoError(t, err)
	w.Description, w.Node("refund").After[0].Why = markup, markup
	v := verify.Verification{Name: w.Name, Verdict: verify.Violated, Counterexample: &verify.Counterexample{
		Rule: "paid", Node: "refund", Requirement: "order.paid",
		Steps: []verify.Step{{Node: "details", Tool: "get_order", Output: markup}, {Node: "refund", Tool: "refund"}},
	}}
	d := draw.Describe(w)
	d.Verification = &v
	r := harness.NewResult("verify", 0)
	r.SetVerifications([]verify.Verification{v}, "digest")
	r.AddDrawing(d)
	return r
}

// largeResult has 100,000 traces, a tenth of them with a mistake.
func largeResult() *harness.Result {
	r := harness.NewResult("eval", 0)
	s := harness.Score{Dataset: "logs", Method: "m", Traces: 100_000}
	for i := range s.Traces {
		s.PerTrace = append(s.PerTrace, harness.TraceScore{ID: fmt.Sprint("run-", i), TP: 1, FP: i % 10 / 9})
		s.Mistakes = append(s.Mistakes, make([]harness.Mistake, i%10/9)...)
	}
	r.Scores = []harness.Score{s}
	return r
}

func TestPageOpensWithTheVerdict(t *testing.T) {
	gate, failed, differs := harness.NewResult("gate", 0), harness.NewResult("gate", 0), reproduced(harness.RealData)
	gate.Verdict, failed.Error, differs.Experiments[0].Rows[0].Status = harness.OK, "no baseline", harness.Differs
	for want, r := range map[string]*harness.Result{
		`"good">Gate: ok`:          gate,
		`"bad">Error: no baseline`: failed,
		`"open">Rows: 0 reproduced, 0 differ, 1 not run, 1 on different data`: reproduced(harness.RealData),
		`"bad">Rows: 0 reproduced, 1 differ, 1 not run, 0 on different data`:  differs,
		`"bad">1 workflow: 1 violated`:                                        verifiedResult(t),
	} {
		assert.Contains(t, render(t, r, "html"), "<h1 class="+want+"</h1>")
	}
}

func TestPageSaysWhatItLacks(t *testing.T) {
	const noEdges = "holds no calls or edges"
	assert.Contains(t, render(t, inspectedResult(t, 0), "html"), noEdges)
	assert.NotContains(t, render(t, inspectedResult(t, 3), "html"), noEdges)

	r := verifiedResult(t)
	for range 201 {
		r.AddDrawing(draw.Drawing{Name: "empty"})
	}
	assert.Contains(t, render(t, r, "html"), "Left out: 2 more workflows.")
	assert.Contains(t, render(t, r, "html"), "Not drawn: empty: got no nodes")
	r.Drawings, r.Undrawn = nil, 0
	assert.Contains(t, render(t, r, "html"), "holds no drawings")
	assert.Contains(t, render(t, r, "html"), "a run that breaks paid")

	page := render(t, largeResult(), "html")
	assert.Less(t, len(page), 1<<20)
	assert.Contains(t, page, "95000 traces, 5000 of them with mistakes")
	assert.Contains(t, page, "Left out here: 9500 more lines")
}

func TestInspectionsHoldTheWorstTracesAndNoValues(t *testing.T) {
	r := inspectedResult(t, 2)
	kept := r.Scores[1].Inspections
	require.Len(t, kept, 2)
	assert.Equal(t, harness.Inspection{
		Trace: 29, Calls: 3, Tools: []string{"login", "find", markup},
		Correct: []trace.Edge{{Consumer: 1}}, Wrong: []trace.Edge{{Producer: 1, Consumer: 2}}, Missed: []trace.Edge{{Consumer: 2}},
	}, kept[0])
	assert.Zero(t, kept[1].Trace)
	assert.NotContains(t, render(t, r, "json"), "private")
	assert.NotContains(t, render(t, inspectedResult(t, 0), "json"), "login")
	assert.NotContains(t, render(t, verifiedResult(t), "json"), "EUR", "static context is a value")
}
