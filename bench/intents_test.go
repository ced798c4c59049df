package bench

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv"
)

// labelled has one letter for each item, in both strings.
func labelled(clusters, classes string) contingency {
	t := contingency{}
	for i := range clusters {
		t[cell{clusters[i : i+1], classes[i : i+1]}]++
	}
	return t
}

func TestPurityAndRand(t *testing.T) {
	for _, c := range []struct {
		clusters, classes string
		purity, rand      float64
	}{
		{"1122", "bbaa", 1, 1},
		{"1123", "aabb", 1, 4.0 / 7},
		{"1212", "aabb", 0.5, -0.5},
		{"1111", "abcd", 0.25, 0},
		// The example of Manning, Raghavan and Schütze, Introduction to Information
		// Retrieval, 16.3: of 136 pairs, 40 share a cluster, 44 a class and 20 both.
		{"11111122222233333", "xxxxxoxoooodxxddd", 12.0 / 17, 0.2429},
	} {
		table := labelled(c.clusters, c.classes)
		assert.InDelta(t, c.purity, *table.purity(), 1e-9, c.clusters)
		assert.InDelta(t, c.rand, *table.adjustedRand(), 1e-4, c.clusters)
	}
	assert.Nil(t, labelled("", "").purity())
	assert.Nil(t, labelled("", "").adjustedRand())
	assert.Nil(t, labelled("111", "aaa").adjustedRand())
}

func TestSandboxIntentsArePure(t *testing.T) {
	testenv.Long(t)
	row := findRow(t, reproduce(t, datasets.Options{}, "sandbox-intents"), "sandbox-intents", "")
	assert.GreaterOrEqual(t, *row.Measures[0].Value, 0.97)
	assert.GreaterOrEqual(t, *row.Measures[1].Value, 0.85)
}

func TestCompileTimeRunsAlone(t *testing.T) {
	r := reproduce(t, datasets.Options{Dir: t.TempDir(), Size: 30}, "sandbox-intents", timeExperiment)
	require.Len(t, r.Provenance.Datasets, 1)
	assert.Equal(t, 30.0, *findRow(t, r, timeExperiment, "sandbox").Measures[0].Value)
	assert.Equal(t, harness.NotRun, findRow(t, r, timeExperiment, "tau-retail").Status)
}

func TestT1IntentsGetNoVerdict(t *testing.T) {
	testenv.Long(t)
	data := datasets.Options{Dir: t.TempDir()}
	writeT1(t, data.Dir, "train")
	row := findRow(t, reproduce(t, data, "t1-intents"), "t1-intents", "domains")
	assert.Equal(t, harness.DifferentData, row.Status)
	assert.Equal(t, 0.930, *row.Measures[0].Published)
	// Every domain of the fixture asks the same, so no cluster can favour one.
	assert.InDelta(t, 1.0/9, *row.Measures[0].Value, 0.01)
}
