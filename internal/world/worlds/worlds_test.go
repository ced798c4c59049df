package worlds

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world/sandbox"
)

func TestBuiltInWorldsAreIndependent(t *testing.T) {
	source, err := Open(t.Context(), "sandbox", Options{})
	require.NoError(t, err)
	defer source.Close()
	assert.False(t, source.Shared)
	used, idle := source.New(), source.New()
	for r := range sandbox.Generate(sandbox.Options{Size: 10}) {
		for _, c := range r.Trace.Calls() {
			_, _ = used.Call(t.Context(), c.Tool, c.Args)
		}
	}
	changed, err := used.State(t.Context())
	require.NoError(t, err)
	initial, err := idle.State(t.Context())
	require.NoError(t, err)
	assert.False(t, jsonval.Equal(changed, initial))
}

func TestToolsNeedNoDatabase(t *testing.T) {
	for _, name := range []string{"retail", "airline", "workbench"} {
		opts := Options{DataDir: t.TempDir()}
		_, tools, err := Tools(t.Context(), name, opts)
		require.NoError(t, err)
		assert.NotEmpty(t, tools)
		_, err = Open(t.Context(), name, opts)
		require.ErrorContains(t, err, "fetch")
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{"": Forms, "Retail": "did you mean retail", "mcp: ": "want a command", "mcp:http://": "malformed URL"} {
		_, err := Open(t.Context(), spec, Options{})
		require.ErrorContains(t, err, want)
	}
}
