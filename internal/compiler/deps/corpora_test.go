package deps

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

// score returns the scores of compiler, compiler-hard, unique, value-match and a strong rival.
func score(t *testing.T, records []*trace.Record, rivalName string) []harness.Score {
	t.Helper()
	unique, _ := baselines.New("unique", baselines.Options{})
	valueMatch, _ := baselines.New("value-match", baselines.Options{})
	rival, _ := baselines.New(rivalName, baselines.Options{})
	result, err := harness.Evaluate(t.Context(), []*datasets.Dataset{datasets.New("corpus", records)},
		[]harness.Method{NewMethod(false), NewMethod(true), unique, valueMatch, rival}, harness.Options{})
	require.NoError(t, err)
	for _, s := range result.Scores {
		t.Log(s.Method, s.TP, s.FP, s.FN)
		// A digest covers the names, which a test may change.
		for i := range s.PerTrace {
			s.PerTrace[i].Digest = ""
		}
	}
	return result.Scores
}

func TestRealCorpora(t *testing.T) {
	for corpus, f1 := range map[string]float64{"t1-sample": 0.99, "nestools": 0.985, "nestful": 0.95} {
		t.Run(corpus, func(t *testing.T) {
			s := score(t, tracetest.Corpus(t, corpus), "schema-match")
			assert.GreaterOrEqual(t, s[0].F1.Value, s[4].F1.Value)
			assert.GreaterOrEqual(t, s[0].F1.Value, f1)
			assert.GreaterOrEqual(t, s[1].Precision.Value, 0.998)
			assert.GreaterOrEqual(t, s[1].Recall.Value, s[2].Recall.Value)
		})
	}
}

func TestDecoys(t *testing.T) {
	testenv.Long(t)
	s := score(t, tracetest.Corpus(t, "sandbox"), "last-output")
	assert.GreaterOrEqual(t, s[0].F1.Value, s[4].F1.Value)
	assert.GreaterOrEqual(t, s[1].Precision.Value, 0.998)
	assert.GreaterOrEqual(t, s[1].Recall.Value, 0.8)
	assert.Less(t, s[3].Precision.Value, 0.9)
}

func TestRenamingChangesNoScore(t *testing.T) {
	records := tracetest.Corpus(t, "t1-sample")
	before := score(t, records, "most-recent")
	var names []string
	rename := func(name string) string {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		return fmt.Sprintf("n%d", 99-slices.Index(names, name))
	}
	for _, r := range records {
		for _, c := range r.Trace.Calls() {
			args := map[string]any{}
			for name, v := range c.Args {
				args[rename(name)] = v
			}
			c.Tool, c.Args = rename(c.Tool), args
		}
	}
	assert.Equal(t, before, score(t, records, "most-recent"))
}
