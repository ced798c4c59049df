package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The file in testdata/v2 stands for a user's own, so it is never regenerated.
func TestVersion2WorkflowOpensWhole(t *testing.T) {
	const file = "testdata/v2/workflows/remind.yaml"
	run := func(args ...string) string {
		var stdout, stderr bytes.Buffer
		require.Zero(t, Run(t.Context(), args, nil, &stdout, &stderr), &stderr)
		return stdout.String()
	}
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	stored, err := yaml.YAMLToJSON(data)
	require.NoError(t, err)
	keeps(t, stored, run("show", file, "--format", "json"))

	shown := run("show", file)
	assert.Contains(t, shown, "on day {days}\n    for example: Remind kim@example.com to call Al on day 2\n")
	assert.Contains(t, shown, "fills a choice slot: please, would you\n")
	assert.Contains(t, shown, "held in t1, t2\n    did not hold in t3\n")

	result := run("run", filepath.Dir(file), "--world", "sandbox", "--format", "json", "--now", "2031-12-31T09:00:00",
		"--log", filepath.Join(t.TempDir(), "log.jsonl"),
		"--request", "Would you remind una.dunwick@example.com to call Al tomorrow")
	keeps(t, []byte(`{"run": {"status": "completed", "done": [
		{"args": {"title": "call Al", "due_date": "2032-01-01"}}]}}`), result)
}
