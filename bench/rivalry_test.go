package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

// rivalryOn measures methods on tasks in which the compiler links calls 0 and 2
// and adjacency links the neighbours. The key sides with the compiler in the
// first won tasks, and with adjacency in the next lost.
func rivalryOn(t *testing.T, won, lost int, methods ...string) *harness.Rivalry {
	t.Helper()
	var records []*trace.Record
	for i := range won + lost {
		tr := tracetest.Events(t, `{"call":"find","output":{"id":"W-1042"}}`, `{"call":"wait","output":null}`,
			`{"call":"pay","args":{"id":"W-1042"},"output":null}`)
		tr.ID = fmt.Sprint(i)
		edges := []trace.Edge{{Producer: 0, Consumer: 2}}
		if i >= won {
			edges = []trace.Edge{{Producer: 0, Consumer: 1}, {Producer: 1, Consumer: 2}}
		}
		records = append(records, &trace.Record{Trace: *tr, Key: trace.Key{HasEdges: true, Edges: edges}})
	}
	r := &run{ctx: t.Context(), result: harness.NewResult("reproduce", 0)}
	r.result.Provenance.Parameters = map[string]string{}
	var e harness.Experiment
	shop := newCorpus("shop", &datasets.Dataset{Name: "shop", Digest: "shop"}, records)
	require.NoError(t, r.compare(shop, &e, comparison{methods: methods}))
	return e.Rivalry
}

func TestRivalryStanding(t *testing.T) {
	for _, c := range []struct {
		won, lost int
		want      harness.Standing
	}{
		{20, 0, harness.Ahead},
		{0, 20, harness.Behind},
		{12, 8, harness.Tied},
		{2, 0, harness.Tied}, // Two tasks can fall one way by chance.
	} {
		v := rivalryOn(t, c.won, c.lost, "adjacency", "compiler")
		assert.Equal(t, c.want, v.Standing, "%d won, %d lost", c.won, c.lost)
		assert.InDelta(t, v.F1-v.RivalF1, v.Difference.Value, 1e-12)
	}
}

func TestRivalIsTheStrongestBaseline(t *testing.T) {
	assert.Equal(t, "all-pairs", rivalryOn(t, 20, 0, "adjacency", "all-pairs", "compiler", "compiler-hard").Rival)
	assert.Equal(t, "directly-follows (best: 1)", rivalryOn(t, 0, 3, "all-pairs", "directly-follows", "compiler").Rival)
	assert.Nil(t, rivalryOn(t, 3, 0, "adjacency", "all-pairs"))
}
