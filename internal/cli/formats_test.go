package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest/logs"
	"github.com/tracebench/tracebench/internal/workflow"
)

// refunds are runs with dependencies, long integers and several scripts.
func refunds() []logs.Run {
	var runs []logs.Run
	for i := range 16 {
		email, order := fmt.Sprintf("kim%d@example.com", i), json.Number(fmt.Sprint(9007199254740993+2*i))
		status := []string{"paid", "shipped"}[i%2]
		runs = append(runs, logs.Run{
			ID: fmt.Sprintf("run-%02d", i), System: "You handle refunds.", Request: "Refund my last order, 谢谢. I am " + email, Reply: "Done.",
			Calls: []logs.Call{
				{Tool: "find_order", Args: logs.Object{"email": email}, Output: logs.Object{"order_id": order}},
				{Tool: "get_order", Args: logs.Object{"order_id": order}, Output: logs.Object{"status": status, "card": fmt.Sprintf("карта-%d", 700+i)}},
				{Tool: "refund", Args: logs.Object{"order_id": order, "to": fmt.Sprintf("карта-%d", 700+i)}, Output: logs.Object{"ok": true}},
			},
		})
	}
	return runs
}

func compileLog(t *testing.T, log []byte) map[string]string {
	t.Helper()
	dir := t.TempDir()
	path, out := filepath.Join(dir, "log.jsonl"), filepath.Join(dir, "out")
	require.NoError(t, os.WriteFile(path, log, 0o600))
	var said bytes.Buffer
	require.Equal(t, exitOK, Run(t.Context(), []string{"compile", path, "--out", out}, nil, &said, &said), said.String())
	files, err := workflow.Files(out)
	require.NoError(t, err)
	workflows := map[string]string{}
	for _, f := range files {
		data, err := os.ReadFile(f)
		require.NoError(t, err)
		workflows[filepath.Base(f)] = string(data)
	}
	return workflows
}

func TestEveryFormatCompilesToTheSameBytes(t *testing.T) {
	testenv.Long(t)
	want := compileLog(t, logs.Write("native", refunds()))
	require.Len(t, want, 1)
	require.Contains(t, fmt.Sprint(want), "find_order.order_id")
	for _, format := range logs.Formats() {
		runs := refunds()
		// A benchmark's runs always name a task, which is part of the traces' digest.
		if format == "tau2" || format == "inspect" {
			for i := range runs {
				runs[i].Task = fmt.Sprint("refunds/", i)
			}
		}
		assert.Equal(t, compileLog(t, logs.Write("native", runs)), compileLog(t, logs.Write(format, runs)), format)
	}

	changed := refunds()
	for _, run := range changed {
		run.Calls[2].Args["to"] = "voucher"
	}
	assert.NotEqual(t, want, compileLog(t, logs.Write("genai", changed)))
}
