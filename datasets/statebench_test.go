package datasets_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/toolio"
	"github.com/tracebench/tracebench/trace"
)

const conversation = `{"task_id": "t7", "conversation": [
 {"role": "system", "content": "Be brief."},
 {"role": "user", "content": "Free locker 4."},
 {"role": "assistant", "content": "It is free.", "tool_calls": [
  {"name": "ping", "arguments": {}},
  {"name": "free", "arguments": {"id": "4"}, "result": {"error": "want a number"}},
  {"name": "free", "arguments": {"id": 4}, "result": null}]},
 {"role": "user", "content": "Thanks."},
 {"role": "assistant", "content": "Welcome.", "tool_calls": null}]}`

func outline(t *trace.Trace) []string {
	var lines []string
	for _, e := range t.Events {
		switch c := e.Call; {
		case c == nil:
			lines = append(lines, e.Role+": "+e.Text)
		case c.Unanswered:
			lines = append(lines, c.Tool+" unanswered")
		case c.Failed():
			lines = append(lines, c.Tool+" failed")
		default:
			lines = append(lines, c.Tool+jsonval.Text(c.Args)+" "+jsonval.Text(c.Output))
		}
	}
	return lines
}

func TestStateBenchCallsComeBeforeTheText(t *testing.T) {
	line := strings.ReplaceAll(conversation, "\n", "")
	for name, file := range map[string]string{
		"a.json":     conversation,
		"saved.json": "\ufeff" + strings.ReplaceAll(conversation, "\n", "\r\n"),
		"a.jsonl":    line + "\n\n" + line,
		"list.json":  "[" + conversation + "]",
	} {
		d, records := load(t, writeTree(t, map[string]string{name: file}), datasets.Options{})
		require.Len(t, records, strings.Count(file, "task_id"), name)
		got := &records[0].Trace
		assert.Equal(t, []string{
			"user: Free locker 4.", "ping unanswered", "free failed", `free{"id":4} null`,
			"assistant: It is free.", "user: Thanks.", "assistant: Welcome.",
		}, outline(got), name)
		assert.Equal(t, "Be brief.", got.Context)
		assert.Equal(t, "t7", got.Task)
		assert.Nil(t, got.Success)
		assert.Contains(t, d.Warnings[0], "calls with no result")
	}
}

func TestConversationWithToolMessagesKeepsItsOrder(t *testing.T) {
	_, records := load(t, "-", datasets.Options{Stdin: strings.NewReader(`{"conversation": [
		{"role": "assistant", "content": "One moment.", "tool_calls": [{"id": "c", "function": {"name": "ping"}}]},
		{"role": "tool", "tool_call_id": "c", "content": "1"}]}`)})
	assert.Equal(t, []string{"assistant: One moment.", "ping{} 1"}, outline(&records[0].Trace))
}

func TestStateBenchNamesTheBadMessage(t *testing.T) {
	bad := strings.Replace(conversation, `"name": "ping", `, "", 1)
	_, err := datasets.Open(writeTree(t, map[string]string{"a.json": bad}), datasets.Options{})
	assert.ErrorContains(t, err, "a.json:1: message 3: got a tool call with no name")
}

func TestRealRunsWithEffects(t *testing.T) {
	type census struct{ tasks, succeeded, calls, byUser, failed, previews, writes int }
	for name, want := range map[string]census{
		"state-travel":   {tasks: 100, calls: 1454, failed: 101, previews: 185, writes: 149},
		"state-shopping": {tasks: 100, calls: 672, failed: 7, writes: 122},
		"tau-telecom":    {tasks: 40, succeeded: 18, calls: 207, byUser: 482, writes: 56},
	} {
		t.Run(name, func(t *testing.T) {
			d, records := load(t, name, datasets.Options{Dir: testenv.Data(t, name)})
			assert.Empty(t, d.Warnings)
			var got census
			tasks := map[string]bool{}
			for _, r := range records {
				tasks[r.Trace.Task] = true
				if r.Trace.Success != nil && *r.Trace.Success {
					got.succeeded++
				}
				got.byUser += len(r.Trace.UserCalls)
				for _, call := range r.Trace.Calls() {
					got.calls++
					tool := r.Trace.Tool(call.Tool)
					require.NotNil(t, tool, call.Tool)
					switch {
					case call.Failed():
						got.failed++
					case toolio.IsPreview(tool, call):
						got.previews++
					case tool.Effect != trace.Read:
						got.writes++
					}
				}
			}
			got.tasks = len(tasks)
			assert.Equal(t, want, got)

			_, again := load(t, "-", datasets.Options{Stdin: encode(t, records)})
			assert.Equal(t, records[0].Trace.Tools, again[0].Trace.Tools)
		})
	}
}
