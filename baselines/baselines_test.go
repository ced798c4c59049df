package baselines_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

func predict(t *testing.T, name string, opts baselines.Options, tr *trace.Trace, corpus ...*trace.Trace) []trace.Edge {
	t.Helper()
	m, ok := baselines.New(name, opts)
	require.True(t, ok, name)
	if l, ok := m.(harness.Learner); ok {
		require.NoError(t, l.Learn(t.Context(), slices.Values(corpus)))
	}
	links, err := m.Predict(t.Context(), tr)
	require.NoError(t, err)
	var edges []trace.Edge
	for _, l := range links {
		edges = append(edges, l.Edge)
	}
	return edges
}

func TestRules(t *testing.T) {
	masks := tracetest.Events(t, `{"call":"a"}`, `{"call":"b"}`,
		`{"call":"c","args":{"x":{"$masked":"k"}}}`, `{"call":"d","args":{"x":[{"$masked":"k"}]}}`)
	logins := tracetest.Events(t, `{"call":"shop.login"}`, `{"call":"shop.login"}`, `{"call":"mail.login"}`,
		`{"call":"shop.cart","args":{"access_token":{"$masked":"k"}}}`, `{"call":"shop.search"}`)
	values := tracetest.Events(t, `{"role":"user","text":"A-1"}`, `{"call":"a","output":{"id":"A-1"}}`,
		`{"call":"b","output":[1.0]}`, `{"call":"c","args":{"id":"A-1","n":1}}`)
	for _, c := range []struct {
		name  string
		trace *trace.Trace
		want  string
	}{
		{"adjacency", masks, "[{0 1} {1 2} {2 3}]"},
		{"all-pairs", values, "[{0 1} {0 2} {1 2}]"},
		{"most-recent", masks, "[{1 2} {1 3}]"},
		{"second-recent", masks, "[{0 2} {0 3}]"},
		{"earliest", masks, "[{0 2} {0 3}]"},
		{"unique", masks, "[]"},
		{"all-survivors", masks, "[{0 2} {1 2} {0 3} {1 3}]"},
		{"same-app-login", logins, "[{1 3}]"},
		{"nearest-login", logins, "[{2 3}]"},
		{"first-login", logins, "[{0 3}]"},
		{"all-logins", logins, "[{0 3} {1 3} {2 3}]"},
		{"value-match", values, "[{0 2} {1 2}]"},
	} {
		assert.Equal(t, c.want, fmt.Sprint(predict(t, c.name, baselines.Options{}, c.trace)), c.name)
	}

	drawn := map[string]bool{}
	for seed := range uint64(40) {
		edges := predict(t, "random", baselines.Options{Seed: seed}, masks)
		assert.Equal(t, edges, predict(t, "random", baselines.Options{Seed: seed}, masks))
		drawn[fmt.Sprint(edges)] = true
	}
	assert.Len(t, drawn, 4, "two survivors for each of two uses")
}

func TestThresholdCountsTraces(t *testing.T) {
	abc := tracetest.Events(t, `{"call":"a"}`, `{"call":"b"}`, `{"call":"c"}`)
	acac := tracetest.Events(t, `{"call":"a"}`, `{"call":"c"}`, `{"call":"a"}`, `{"call":"c"}`)
	run := func(name string, threshold int) string {
		return fmt.Sprint(predict(t, name, baselines.Options{Threshold: threshold}, abc, abc, acac))
	}
	assert.Equal(t, "[{0 1} {1 2}]", run("directly-follows", 1))
	assert.Equal(t, "[]", run("directly-follows", 2))
	assert.Equal(t, "[{0 2}]", run("recurring-pairs", 2))
	assert.Equal(t, "[]", run("recurring-pairs", 3))
}

// The counts were made by scripts that share no code with the project.
func TestReferenceCounts(t *testing.T) {
	for corpus, want := range map[string]map[string][2]int{
		"t1-sample": {
			"adjacency": {540, 930}, "all-pairs": {585, 2760}, "most-recent": {555, 585}, "second-recent": {30, 360},
			"earliest": {225, 585}, "unique": {225, 225}, "all-survivors": {585, 1680},
		},
		"nestools": {"adjacency": {1131, 2036}, "most-recent": {1336, 1521}},
		"nestful":  {"adjacency": {307, 500}, "most-recent": {344, 367}},
	} {
		records := tracetest.Corpus(t, corpus)
		for name, counts := range want {
			var got [2]int
			for _, r := range records {
				for _, e := range predict(t, name, baselines.Options{}, &r.Trace) {
					got[1]++
					if slices.Contains(r.Key.Edges, e) {
						got[0]++
					}
				}
			}
			assert.Equal(t, counts, got, "correct and predicted for %s on %s", name, corpus)
		}
	}
}
