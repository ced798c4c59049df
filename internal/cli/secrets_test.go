package cli

import (
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

// leakyLog moves to a folder that holds one of the logs in testdata/secrets as log.jsonl.
func leakyLog(t *testing.T, name string) *llmtest.Server {
	data, err := os.ReadFile(filepath.Join("testdata", "secrets", name+".jsonl"))
	require.NoError(t, err)
	require.Contains(t, strings.ToLower(string(data)), "canary")
	endpoint := scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Content: `{"edges":[[0,1]]}`}))
	require.NoError(t, os.WriteFile("log.jsonl", data, 0o600))
	return endpoint
}

// assertNoCanary searches some output, and every file written beside the log.
func assertNoCanary(t *testing.T, output string) {
	assert.NotContains(t, strings.ToLower(output), "canary")
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == "log.jsonl" {
			return err
		}
		data, err := os.ReadFile(path)
		assert.NotContains(t, strings.ToLower(string(data)), "canary", path)
		return err
	}))
}

// sendServer returns a world with the tool send, and the arguments that it gets.
func sendServer(t *testing.T) (string, chan json.RawMessage) {
	got := make(chan json.RawMessage, 2)
	server := mcp.NewServer(&mcp.Implementation{Name: "send"}, nil)
	tool := &mcp.Tool{Name: "send", InputSchema: map[string]any{"type": "object"}}
	server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		got <- r.Params.Arguments
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: `{"ok":true}`}}}, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return "mcp:" + listener.URL, got
}

func TestNoSecretIsStoredAndTheWorkflowRuns(t *testing.T) {
	for _, c := range []struct{ log, arg, value, sent string }{
		{"curl", "command", "Zebra7CANARY", "curl -u admin:Zebra7CANARY https://api.example.com/orders/W1"},
		{"flag", "command", "Zebra7CANARY", "deploy --password Zebra7CANARY --order W1"},
		{"german-name", "passwort", "Zebra7CANARY", "Zebra7CANARY"},
		{"signed-url", "url", "Zebra7CANARY", "https://acct.blob.example.net/c/W1?sv=2022&sig=Zebra7CANARY"},
		{"webhook", "webhook_url", "T1/B1/CANARY", "https://hooks.chat.example/services/T1/B1/CANARY"},
		{"in-request", "order", "", "W1"},
		{"signature", "order", "", "W1"},
	} {
		t.Run(c.log, func(t *testing.T) {
			leakyLog(t, c.log)
			world, got := sendServer(t)
			output := runWanting(t, exitOK, "compile log.jsonl --out w -o compiled.json")
			run := "run w/send.yaml --input order=W1 --yes --log runs.jsonl -o ran.json --world " + world
			if c.value != "" {
				variable := "TRACEBENCH_SECRET_SEND_" + strings.ToUpper(c.arg)
				assert.Contains(t, runWanting(t, exitOK, run), "$"+variable)
				assert.Empty(t, got)
				t.Setenv(variable, c.value)
			}
			output += runWanting(t, exitOK, run)
			require.Len(t, got, 1, output)
			var args map[string]string
			require.NoError(t, json.Unmarshal(<-got, &args))
			assert.Equal(t, c.sent, args[c.arg])
			assertNoCanary(t, output)
		})
	}
}

func TestAnAllowedConstantIsStored(t *testing.T) {
	leakyLog(t, "signed-url")
	runWanting(t, exitOK, "compile log.jsonl --out w --allow-constant Zebra7CANARY99abcDEF")
	assert.Contains(t, runWanting(t, exitOK, "show w/send.yaml"), "sig=Zebra7CANARY99abcDEF")
}

func TestASkillSeesEqualMasksForEqualCredentials(t *testing.T) {
	endpoint := leakyLog(t, "to-model")
	output := runWanting(t, exitOK, "eval log.jsonl --method skill:builtin --model scripted --mistakes -o scored.json")
	require.Len(t, endpoint.Requests(), 1)
	body := endpoint.Requests()[0].Body
	assert.Equal(t, 2, strings.Count(body, "[secret-1]"))
	assert.Equal(t, 2, strings.Count(body, "[secret-2]"))
	assertNoCanary(t, output+body)
}
