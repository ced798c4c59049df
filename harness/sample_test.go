package harness_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

// fading is right in its first run, finds nothing in its second, and then fails.
type fading struct{ repeat, learnt int }

func (*fading) Name() string { return "fading" }

func (f *fading) Learn(_ context.Context, corpus iter.Seq[*trace.Trace]) error {
	f.learnt = len(slices.Collect(corpus))
	return nil
}

func (f *fading) Prepare(_ context.Context, b harness.Batch) (*harness.Usage, error) {
	f.repeat = b.Repeat
	return &harness.Usage{Requests: len(b.IDs)}, nil
}

func (f *fading) Predict(context.Context, *trace.Trace) ([]trace.Link, error) {
	if f.repeat > 1 {
		return nil, errors.New("tired")
	}
	return []trace.Link{{Edge: trace.Edge{Consumer: 1}}}[f.repeat:], nil
}

func fadingResult(t *testing.T, reversed bool, opts harness.Options) *harness.Result {
	var records []*trace.Record
	for id := 'a'; id <= 'z'; id++ {
		r := &trace.Record{Trace: *tracetest.Events(t, `{"call":"a"}`, `{"call":"b"}`, `{"call":"c"}`)}
		r.Trace.ID, r.Key = string(id), trace.Key{HasEdges: true, Edges: []trace.Edge{{Consumer: 1}, {Consumer: 2}}}
		records = append(records, r)
	}
	if reversed {
		slices.Reverse(records)
	}
	m := new(fading)
	r, err := harness.Evaluate(t.Context(), []*datasets.Dataset{datasets.New("d", records)}, []harness.Method{m}, opts)
	require.NoError(t, err)
	assert.Equal(t, len(records), m.learnt)
	return r
}

func TestSampleDependsOnTheSeedAlone(t *testing.T) {
	drawn := func(reversed bool, opts harness.Options) []harness.TraceScore {
		return fadingResult(t, reversed, opts).Scores[0].PerTrace
	}
	five := drawn(false, harness.Options{Sample: 5})
	assert.Len(t, five, 5)
	assert.ElementsMatch(t, five, drawn(true, harness.Options{Sample: 5}))
	assert.Equal(t, five, drawn(false, harness.Options{SampleEdges: 9}))
	assert.NotEqual(t, five, drawn(false, harness.Options{Sample: 5, Seed: 1}))

	r := fadingResult(t, false, harness.Options{Sample: 99, Seed: 7})
	assert.Equal(t, map[string]string{"sample": "26", "sample_seed": "7"}, r.Provenance.Datasets[0].Parameters)
	assert.Contains(t, r.Warnings[0], "all are scored")
}

func TestRepeatsAreNotMoreData(t *testing.T) {
	once, r := fadingResult(t, false, harness.Options{}), fadingResult(t, false, harness.Options{Repeats: 3})
	s := r.Scores[0]
	assert.Equal(t, 3*26, s.Usage.Requests)
	assert.Equal(t, 26, s.Repeats.Runs[1].Changed)
	assert.InDelta(t, 0.5/3, s.Repeats.Recall.Mean, 1e-9)
	assert.InDelta(t, 0.288675, s.Repeats.Recall.SD, 1e-6)
	assert.Nil(t, s.Repeats.Precision)
	assert.False(t, once.Finding())
	assert.True(t, r.Finding(), "the third run left traces unanswered")

	s.Repeats, s.Usage = nil, once.Scores[0].Usage
	assert.Equal(t, once.Scores[0], s)
}
