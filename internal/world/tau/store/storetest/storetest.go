// Package storetest drives a stored world from JSON text, for tests.
package storetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/tau/store"
)

// Dir returns a folder of corpora that holds the given tables.
func Dir(t *testing.T, corpus string, tables map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	db := filepath.Join(dir, corpus, "db")
	require.NoError(t, os.MkdirAll(db, 0o750))
	for name, text := range tables {
		require.NoError(t, os.WriteFile(filepath.Join(db, name+".json"), []byte(text), 0o600))
	}
	return dir
}

// Call returns a tool's output as JSON, or the message of its refusal, which
// must leave the state as it was.
func Call(t *testing.T, w world.World, tool, args string) string {
	t.Helper()
	v, err := jsonval.Decode([]byte(args))
	require.NoError(t, err)
	before := State(t, w)
	out, err := w.Call(t.Context(), tool, store.Obj(v))
	if err == nil {
		return jsonval.Text(out)
	}
	require.ErrorAs(t, err, new(*world.ToolError))
	require.Equal(t, before, State(t, w))
	return err.Error()
}

// State returns the state as JSON.
func State(t *testing.T, w world.World) string {
	t.Helper()
	state, err := w.State(t.Context())
	require.NoError(t, err)
	return jsonval.Text(state)
}
