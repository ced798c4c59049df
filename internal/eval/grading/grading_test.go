package grading

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/testenv"
)

func TestPrematureWritesInRetail(t *testing.T) {
	set, err := datasets.Open("tau-retail", datasets.Options{Dir: testenv.Data(t, "tau-retail")})
	require.NoError(t, err)
	m, err := policy.Load("retail")
	require.NoError(t, err)
	r := harness.NewResult("grade", 0)
	require.NoError(t, Policy(t.Context(), r, []*datasets.Dataset{set}, m))
	runs := map[string]int{}
	for _, rule := range r.Compliance[0].Rules {
		runs[rule.Rule] = rule.Traces
	}
	assert.Equal(t, 2, runs["authenticate-before-write"])
	assert.Equal(t, 3, runs["read-order-first"])
}
