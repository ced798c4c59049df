package review

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite/conflict"
)

func TestAWitnessReadsAsATraceWithoutSecrets(t *testing.T) {
	c := describe(conflict.Finding{Kind: conflict.Forward, At: 1, Facts: map[policy.Place]any{{Var: "status", Key: "b1"}: "out"}, Witness: []policy.Call{
		{Tool: "login", Args: map[string]any{"user": "kim", "password": "plum-orchard-4471"}, Confirmed: policy.False},
		{Tool: "lend", Args: map[string]any{"book": "b1", "note": "plum-orchard-4471"}, Confirmed: policy.True},
	}})
	assert.Equal(t, []string{
		`at the start, status["b1"] = "out"`,
		`login {"password":"[secret]","user":"kim"}`,
		"the user confirms",
		`lend {"book":"b1","note":"[secret]"} (at fault)`,
	}, c.Trace)
}
