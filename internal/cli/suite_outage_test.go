package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

func TestSuiteRunExcludesAnOutageOfTheEndpoint(t *testing.T) {
	look := calling("look", `{"book":"b1"}`)
	scriptedEndpoint(t, byTurn(map[string][]llmtest.Reply{
		"down":    {look, {Status: 503}},
		"refused": {look, {Status: 400}},
	}))
	require.NoError(t, lendingSuite(t).Save("s"))
	for model, excluded := range map[string]int{"down": 1, "refused": 0} {
		runWanting(t, exitFinding, "suite run s --retries 0 -o r.json --model "+model)
		assert.Equal(t, excluded, savedResult(t, "r.json").Compliance[0].Excluded, model)
	}
}
