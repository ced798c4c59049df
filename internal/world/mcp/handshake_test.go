//go:build unix

package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/internal/world/mcp"
)

// serveOlder knows only initialize. At server/discover it ends if its habit is
// "exit", and otherwise says nothing.
func serveOlder(habit string) {
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"x"}}`,
		"tools/list": `{"tools":[{"name":"echo","inputSchema":{"type":"object"}}]}`,
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct{ Arguments json.RawMessage }
		}
		if json.Unmarshal(lines.Bytes(), &m) != nil || m.Method == "server/discover" && habit == "exit" {
			return
		}
		results["tools/call"] = fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, m.Params.Arguments)
		if result, ok := results[m.Method]; ok {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", m.ID, result)
		}
	}
}

func TestOlderServersGetInitialize(t *testing.T) {
	for _, habit := range []string{"exit", "silent"} {
		t.Run(habit, func(t *testing.T) {
			t.Parallel()
			c := start(t.Context(), t, "OLDER="+habit)
			args := map[string]any{"a": json.Number("1.999999999999999999"), "b": json.Number("9007199254740993")}
			got, err := c.Call(t.Context(), "echo", args)
			require.NoError(t, err)
			assert.Equal(t, args, got)

			args = map[string]any{"error": "declined"}
			_, err = c.Call(t.Context(), "echo", args)
			assert.Equal(t, &world.ToolError{Message: `{"error":"declined"}`, Unmarked: true, Output: args}, err)
		})
	}
}

func TestAServerThatIsSlowToStartIsReached(t *testing.T) {
	t.Parallel()
	got, err := start(t.Context(), t, "sleep 3.2;").Call(t.Context(), "answer", map[string]any{"texts": []any{"up"}})
	require.NoError(t, err)
	assert.Equal(t, "up", got)
}

func TestTextOnStdoutIsNamed(t *testing.T) {
	for _, banner := range []string{"Server 1.2 is ready", "[INFO] ready"} {
		_, err := mcp.Start(t.Context(), "echo '"+banner+"'; cat >/dev/null", mcp.Options{Timeout: time.Minute})
		assertOrdinary(t, err, "the server wrote text to stdout", banner)
	}
}
