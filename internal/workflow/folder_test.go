package workflow_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/files/fileset"
	"github.com/tracebench/tracebench/internal/workflow"
)

func TestLoadDirFinishesAChangeThatWasCutShort(t *testing.T) {
	dir := t.TempDir()
	const old = "old"
	journal := `{"version": 1, "steps": [{"name": "a.yaml", "remove": true, "was": "` + fileset.Digest([]byte(old)) + `"}]}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.yaml"), []byte(old), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, fileset.Prefix+"journal"), []byte(journal), 0o600))
	_, err := workflow.LoadDir(dir)
	assert.ErrorContains(t, err, "got no *.yaml file")
}
