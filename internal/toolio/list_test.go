package toolio

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/trace"
)

func read(t *testing.T, text string) ([]trace.Tool, error) {
	path := filepath.Join(t.TempDir(), "tools.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Read(path)
}

func TestShapesAgree(t *testing.T) {
	const mcp = `{"name":"pay","description":"Pay.","inputSchema":{"type":"object"}}`
	want := []trace.Tool{{Name: "pay", Description: "Pay.", InputSchema: map[string]any{"type": "object"}}}
	for _, text := range []string{
		"[" + mcp + "]",
		"\ufeff[\r\n" + mcp + ",\r\n" + mcp + "]\r\n",
		`{"tools":[` + mcp + `]}`,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[` + mcp + `]}}`,
		`[{"type":"function","function":{"name":"pay","description":"Pay.","parameters":{"type":"object"}}}]`,
		`[{"type":"function","name":"pay","description":"Pay.","parameters":{"type":"object"}}]`,
		`[{"name":"pay","description":"Pay.","input_schema":{"type":"object"}}]`,
	} {
		got, err := read(t, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestEffects(t *testing.T) {
	for keys, want := range map[string]trace.Effect{
		`"annotations":{"title":"Pay"}`:                                "",
		`"annotations":{"readOnlyHint":true,"destructiveHint":true}`:   trace.Read,
		`"annotations":{"readOnlyHint":false,"destructiveHint":false}`: trace.Write,
		`"annotations":{"destructiveHint":true}`:                       trace.Irreversible,
		`"annotations":{"readOnlyHint":false}`:                         trace.Irreversible,
		`"annotations":{"readOnlyHint":true},"effect":"Write"`:         trace.Write,
		`"function":{"effect":"read"}`:                                 trace.Read,
	} {
		got, err := read(t, `[{"name":"pay",`+keys+`}]`)
		require.NoError(t, err)
		assert.Equal(t, want, got[0].Effect, keys)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		" ":                     "the file is empty",
		"[]":                    "empty list",
		"[\n{,":                 "tools.json:2: invalid JSON",
		`{"name":"a"}`:          "want a list of tools",
		`{"error":{"code":1}}`:  "error response",
		`[{"type":"function"}]`: `no "name"`,
		`[{"name":"a","annotations":{"readOnlyHint":"true"}}]`:               "readOnlyHint: got a JSON string, want a JSON boolean",
		"{\"tools\":[{\"name\":\"a\"},\n{\"name\":\"b\",\"effect\":\"x\"}]}": `tools.json:2: tool 2: effect: got "x"`,
		`[{"name":"a"},{"name":"a","effect":"read"}]`:                        "second, different tool",
	} {
		_, err := read(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}
