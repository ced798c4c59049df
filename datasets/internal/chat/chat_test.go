package chat

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/trace"
)

func TestRead(t *testing.T) {
	var messages []Message
	require.NoError(t, json.Unmarshal([]byte(`[
		{"role":"system","content":"Be brief."},
		{"role":"tool","content":"stray"},
		{"role":"user","content":[{"type":"text","text":"Hi"},{"type":"image_url"}]},
		{"role":"assistant","tool_calls":[{"id":"x","function":{"name":"a","arguments":"{\"n\":1}"}},{"id":"y","function":{"name":"b","arguments":""}}]},
		{"role":"tool","tool_call_id":"y","content":"00123"},
		{"role":"tool","tool_call_id":"x","content":"[true]"},
		{"role":"assistant","content":"Wait.","tool_calls":[{"id":"x","function":{"name":"c"}},{"function":{"name":"d"}},{"function":{"name":"e","arguments":"{"}}]},
		{"role":"tool","tool_call_id":"x","content":"Error: no"},
		{"role":"tool","tool_call_id":"z","content":"12"}]`), &messages))
	got, err := Read(messages)
	require.NoError(t, err)
	none := map[string]any{}
	assert.Equal(t, &Conversation{Context: "Be brief.", Unanswered: 1, Orphans: 1, BadArguments: 1, Events: []trace.Event{
		{Role: trace.System, Text: "stray", Orphan: true},
		{Role: trace.User, Text: "Hi"},
		{Call: &trace.Call{Tool: "a", Args: map[string]any{"n": json.Number("1")}, Output: []any{true}, HasOutput: true}},
		{Call: &trace.Call{Tool: "b", Args: none, Output: "00123", HasOutput: true}},
		{Role: trace.Assistant, Text: "Wait."},
		{Call: &trace.Call{Tool: "c", Args: none, Output: "Error: no", HasOutput: true}},
		{Call: &trace.Call{Tool: "d", Args: none, Output: json.Number("12"), HasOutput: true}},
		{Call: &trace.Call{Tool: "e", Args: none, RawArgs: "{", Unanswered: true}},
	}}, got)

	_, err = Read([]Message{{Role: "robot"}})
	assert.ErrorContains(t, err, `message 1: got the role "robot"`)
}
