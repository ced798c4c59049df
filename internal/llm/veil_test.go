package llm

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

func TestCredentialsAreMaskedThereAndBack(t *testing.T) {
	server := llmtest.New(t, llmtest.Script(
		llmtest.Reply{Calls: [][2]string{{"login", `{"as":"[secret-1]"}`}}},
		llmtest.Reply{Content: "Done."},
		llmtest.Reply{Content: `"[secret-1]"`},
	))
	client, err := New(Config{BaseURL: server.URL, Model: "m"})
	require.NoError(t, err)

	messages := []Message{User("Meine Kennung lautet Zebra7CANARY")}
	said, _, err := client.Turn(t.Context(), messages, nil, 0)
	require.NoError(t, err)
	assert.JSONEq(t, `{"as":"Zebra7CANARY"}`, said.ToolCalls[0].Function.Arguments)
	messages = append(messages, said, ToolResult(said.ToolCalls[0].ID, `{"token":"CANARY"}`))
	_, _, err = client.Turn(t.Context(), messages, nil, 0)
	require.NoError(t, err)

	schema := json.RawMessage(`{"type":"string","enum":["Zebra7CANARY"]}`)
	answer, _, err := client.Structured(t.Context(), Request{Name: "n", Messages: messages[:1], Schema: schema})
	require.NoError(t, err)
	assert.JSONEq(t, `"Zebra7CANARY"`, string(answer))

	require.Len(t, server.Requests(), 3)
	for _, r := range server.Requests() {
		assert.NotContains(t, r.Body, "CANARY")
	}
	assert.Equal(t, []string{"use [secret-1]", "EUR"}, veiledTexts([]string{"use Zebra7CANARY", "EUR"}))
}
