package cost

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

func TestEachTurnIsSentAllThatCameBefore(t *testing.T) {
	c := NewCounter()
	require.Equal(t, 2, c.Tokens("hello world"))
	run := &trace.Trace{Context: "hello world", Events: []trace.Event{
		{Role: trace.User, Text: "hello"},
		{Role: trace.Assistant, Text: "wait"},
		{Call: &trace.Call{Tool: "find", Args: map[string]any{}, Output: "hello world", HasOutput: true}},
		{Role: trace.Assistant, Text: "done"},
		{Role: trace.User, Text: "thanks"},
	}}
	const first = replyTokens + messageTokens + 2 + messageTokens + 1
	const second = first + messageTokens + 3 + messageTokens + 2
	assert.Equal(t, harness.Spending{ModelCalls: 2, PromptTokens: first + second, ToolCalls: 1}, c.Agent(run, nil))

	tools := []trace.Tool{{Name: "find", Description: "Find it.", InputSchema: map[string]any{"type": "object"}}}
	definition := c.Tokens(`{"description":"Find it.","name":"find","parameters":{"type":"object"}}`)
	assert.Equal(t, first+second+2*definition, c.Agent(run, tools).PromptTokens)
	run.Tools = []trace.Tool{{Name: "find"}}
	assert.Equal(t, first+second+2*definition, c.Agent(run, tools).PromptTokens, "a bare name is filled in")
}

func TestAMeterCountsWhatAServerIsSent(t *testing.T) {
	c := NewCounter()
	var sent harness.Spending
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Messages []llm.Message
			Format   struct {
				Schema struct {
					Name   string
					Schema json.RawMessage
				} `json:"json_schema"`
			} `json:"response_format"`
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		sent.ModelCalls++
		sent.PromptTokens += replyTokens + c.Tokens(string(body.Format.Schema.Schema))
		for _, m := range body.Messages {
			sent.PromptTokens += c.message(m.Content)
		}
		answer := map[string]string{"inputs": `{"city":"Oslo"}`, "answer": `{"answer":"b"}`}[body.Format.Schema.Name]
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, answer)
	}))
	defer server.Close()
	client, err := llm.New(llm.Config{BaseURL: server.URL, Model: "scripted"})
	require.NoError(t, err)

	const request = "Book the later one to Oslo."
	meter := c.NewMeter()
	resolver := meter.Resolver(resolve.Model(client, request), request)
	for _, inputs := range [][]workflow.Input{nil, {{Name: "city", Type: "string"}}} {
		_, err = resolver.Inputs(t.Context(), &workflow.Workflow{Name: "book", Inputs: inputs})
		require.NoError(t, err)
	}
	node := &workflow.Node{Question: "Which flight?", Type: "string"}
	_, err = resolver.Answer(t.Context(), execute.Question{Node: node, Candidates: []any{"a", "b"}})
	require.NoError(t, err)
	assert.Equal(t, 2, sent.ModelCalls)
	assert.Equal(t, sent, meter.spent)
}
