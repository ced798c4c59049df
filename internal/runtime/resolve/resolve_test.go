package resolve

import (
	"bufio"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/llm/llmtest"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

func scripted(t *testing.T, answers ...string) (*llm.Client, *llmtest.Server) {
	var replies []llmtest.Reply
	for _, a := range answers {
		replies = append(replies, llmtest.Reply{Content: a})
	}
	server := llmtest.New(t, llmtest.Script(replies...))
	client, err := llm.New(llm.Config{BaseURL: server.URL, Model: "scripted", Concurrency: 1, Timeout: llm.DefaultTimeout})
	require.NoError(t, err)
	return client, server
}

func TestFlagsThenModelThenTerminal(t *testing.T) {
	w := &workflow.Workflow{Inputs: []workflow.Input{
		{Name: "zip", Type: "string"}, {Name: "code", Secret: true}, {Name: "key", Secret: true},
		{Name: "size", Type: "string", Enum: `["s", "m"]`}, {Name: "address", Type: "object"}, {Name: "count", Type: "integer"},
	}}
	given, err := NewGiven(w, []string{"zip=01234", "code=opensesame"}, nil)
	require.NoError(t, err)
	client, server := scripted(t, `{"size": "m", "address": "{\"city\": \"Ulm\"}", "count": null}`)
	var shown strings.Builder
	person := &Terminal{bufio.NewReader(strings.NewReader("two\n2\n")), &shown, func() ([]byte, error) { return []byte("hush"), nil }}

	got, err := Chain{given, Model(client, given.Scrub("Use opensesame, password: Hunter22")), person}.Inputs(t.Context(), w)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{
		"zip": "01234", "code": "opensesame", "key": "hush", "size": "m", "address": map[string]any{"city": "Ulm"}, "count": json.Number("2"),
	}, got)
	require.Len(t, server.Requests(), 1)
	assert.Contains(t, server.Requests()[0].Body, `"enum":["s","m"]`)
	assert.NotRegexp(t, `opensesame|Hunter22|zip|"key"`, server.Requests()[0].Body)
	assert.Contains(t, shown.String(), "want a JSON integer")
}

func TestModelChoosesAmongCandidates(t *testing.T) {
	q := execute.Question{Node: &workflow.Node{Type: "array"}, Candidates: []any{json.Number("7"), map[string]any{"a": true}}}
	client, server := scripted(t, `{"answer": ["8"]}`, `{"answer": ["7", "{\"a\":true}"]}`, `{"answer": null}`)
	got, err := Model(client, "both").Answer(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, q.Candidates, got)
	assert.Len(t, server.Requests(), 2)
	_, err = Model(client, "whatever").Answer(t.Context(), q)
	assert.ErrorIs(t, err, ErrNoAnswer)
}

func TestOnlyYesApproves(t *testing.T) {
	a := execute.Approval{Node: &workflow.Node{Question: "Go?\x1b[2J"}, Calls: []trace.Call{{Tool: "pay", Args: map[string]any{"to": "kim"}}}}
	for typed, want := range map[string]bool{"Y\r\n": true, "yes\n": true, "\n": false, "yep\n": false, "": false} {
		var shown strings.Builder
		got, err := (&Terminal{In: bufio.NewReader(strings.NewReader(typed)), Out: &shown}).Approve(t.Context(), a)
		require.NoError(t, err)
		assert.Equal(t, want, got, typed)
		assert.Contains(t, shown.String(), `pay {"to":"kim"}`)
		assert.NotContains(t, shown.String(), "\x1b")
	}
}
