package mend

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/mine"
	"github.com/tracebench/tracebench/internal/testenv"
)

func TestMinedRetailSuite(t *testing.T) {
	set, err := datasets.Open("tau-retail", datasets.Options{Dir: testenv.Data(t, "tau-retail")})
	require.NoError(t, err)
	m, err := policy.Load("retail")
	require.NoError(t, err)
	s, _, err := mine.Run(t.Context(), m, set.Name, set.Records)
	require.NoError(t, err)
	r := mustRun(t, s, Options{})
	t.Logf("before %+v, rounds %+v, %d edits", r.Before, r.Rounds, len(r.Applied))
	for _, o := range r.Scenarios {
		if o.Status == suite.Review {
			t.Log(o.ID, len(o.Proposed), o.Findings[0].Reason)
		}
	}
	assert.GreaterOrEqual(t, len(s.Scenarios), 80)
	assert.LessOrEqual(t, r.Final().Review*20, len(s.Scenarios))
	for _, e := range r.Applied {
		assert.Empty(t, e.Model, "the model is not bent to the agents' habits")
	}
	again := mustRun(t, s, Options{})
	assert.Equal(t, r.Final(), again.Before)
	assert.Empty(t, again.Applied)
}
