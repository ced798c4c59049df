package datasets_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/testenv/tracetest/logs"
	"github.com/tracebench/tracebench/trace"
)

// FuzzOpen has a seed for each reader. What one takes must be a valid trace.
func FuzzOpen(f *testing.F) {
	run := logs.Run{ID: "r", System: "s", Request: "q", Reply: "a", Calls: []logs.Call{{Tool: "f", Args: logs.Object{"x": "y"}, Output: logs.Object{"z": true}}}}
	for _, format := range logs.Formats() {
		f.Add(logs.Write(format, []logs.Run{run}))
	}
	f.Add([]byte("ID,Filled_Template,Filled_Plan\n1,user: hi,\"x = a()\nf(p=x)\"\n"))
	f.Add([]byte(`{"method":"post","url":"/shop/auth/token","data":{"username":"u","password":"secret"}}` + "\n" + `{"method":"get","url":"/shop/orders/12","data":{"access_token":"a.e30.c"}}`))
	f.Add([]byte(`[{"input":"q","output":[{"name":"a","label":"var1","arguments":{}},{"name":"b","label":"var2","arguments":{"x":"is $var1.y$"}}]}]`))
	f.Add([]byte(`{"test_id":1,"task":"q","api":[{"api_name":"a","parameters":{"x":{"type":"str"}}}],"call":[{"api_name":"a","parameters":{},"responses":["API_call_0"]},{"api_name":"a","parameters":{"x":"API_call_0"}}]}`))
	f.Add([]byte(`[{"task_id":1,"trial":0,"reward":1,"info":{},"traj":[{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"get_order_details","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c","content":"Error"}]}]`))
	dir := f.TempDir()
	require.NoError(f, os.WriteFile(filepath.Join(dir, "log-spec.json"), []byte(`[{"name":"a"},{"name":"b"}]`), 0o600))
	path := filepath.Join(dir, "log-data.json")
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		set, err := datasets.Open(path, datasets.Options{})
		if err != nil {
			require.ErrorContains(t, err, dir)
			return
		}
		records, err := set.All()
		if err != nil {
			require.ErrorContains(t, err, dir)
		}
		for _, r := range records {
			var line bytes.Buffer
			require.NoError(t, trace.Encode(&line, r))
			_, err = trace.Decode(line.Bytes())
			require.NoError(t, err)
		}
	})
}
