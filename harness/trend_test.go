package harness_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
)

// revision is a result in which each method misses the one edge of its first traces.
func revision(name, dataset string, missed int, methods ...string) harness.Input {
	const traces = 20
	r := harness.NewResult("eval", 0)
	r.Provenance.Datasets = []harness.DatasetInfo{{Name: dataset, Digest: "same"}}
	for _, method := range methods {
		s := harness.Score{Dataset: dataset, Method: method, Unit: harness.ByCall}
		for i := range traces {
			t := harness.TraceScore{ID: strconv.Itoa(i), TP: 1}
			if i < missed {
				t = harness.TraceScore{ID: t.ID, FN: 1}
			}
			s.PerTrace = append(s.PerTrace, t)
		}
		r.Scores = append(r.Scores, s)
	}
	return harness.Input{Name: name, Result: r}
}

func TestTrendStepsFromEachResultToTheNext(t *testing.T) {
	r, err := harness.CompareInOrder([]harness.Input{
		revision("a", "old name", 0, "v1"), revision("b", "old name", 8, "v2"), revision("c", "new name", 2, "v3"),
	}, 0)
	require.NoError(t, err)
	assert.Empty(t, r.Comparisons[0].Trend)
	trend := r.Comparisons[1].Trend
	require.Len(t, trend, 2)
	assert.Equal(t, 8, trend[0].Broken)
	assert.Equal(t, 6, trend[1].Fixed)
	const recall = 2
	fall := trend[0].Metrics[recall]
	assert.InDelta(t, -0.4, fall.Difference.Value, 1e-9)
	assert.InDelta(t, 0.3, trend[1].Metrics[recall].Difference.Value, 1e-9)
	// Eight tasks all fall or all rise 2 times in 256. F1 and recall moved in both steps.
	assert.InDelta(t, 2.0/256, *fall.P, 1e-9)
	assert.GreaterOrEqual(t, *fall.PHolm, 4**fall.P)
}

func TestTrendNeverJoinsOneMethodToAnotherBesideIt(t *testing.T) {
	for name, inputs := range map[string][]harness.Input{
		"added last":   {revision("a", "d", 0, "x"), revision("b", "d", 1, "x"), revision("c", "d", 2, "x", "y")},
		"then removed": {revision("a", "d", 0, "x"), revision("b", "d", 1, "x", "y"), revision("c", "d", 2, "y")},
	} {
		r, err := harness.CompareInOrder(inputs, 0)
		require.NoError(t, err, name)
		last := r.Comparisons[len(r.Comparisons)-1]
		assert.Equal(t, "y", last.New.Method, name)
		assert.Empty(t, last.Trend, name)
		assert.Regexp(t, "no trend", r.Warnings, name)
	}
}
