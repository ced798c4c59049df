package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world/sandbox"
)

func TestAPatternNeedsNoClient(t *testing.T) {
	all, err := workflow.LoadDir("../../cli/testdata/v2/workflows")
	require.NoError(t, err)
	task := Task{Prompt: "Please remind una.dunwick@example.com to call Al tomorrow", World: sandbox.New()}
	out, err := Workflows{Router: route.New(all)}.Serve(t.Context(), task)
	require.NoError(t, err)
	require.Empty(t, out.Escalation)
	calls := out.Trace.Calls()
	assert.Equal(t, "call Al", calls[len(calls)-1].Args["title"])
}
