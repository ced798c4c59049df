package toolio

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"result":{"tools":[{"name":"a","inputSchema":{},"annotations":{"readOnlyHint":true}}]}}`))
	f.Add([]byte(`[{"type":"function","function":{"name":"a","parameters":{}}},{"name":"a","effect":"write"}]`))
	path := filepath.Join(f.TempDir(), "tools.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		tools, err := Read(path)
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		require.NotEmpty(t, tools)
		for _, tool := range tools {
			require.NotEmpty(t, tool.Name)
		}
	})
}
