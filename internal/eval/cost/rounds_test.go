package cost

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/llm"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// depot lists its boxes, and how many moves it has seen.
type depot struct {
	world.World
	boxes []any
	reads int
	moves []string
}

func (d *depot) Tools(context.Context) ([]trace.Tool, error) {
	return []trace.Tool{{Name: "look"}, {Name: "move"}}, nil
}

func (d *depot) Call(_ context.Context, tool string, args map[string]any) (any, error) {
	if tool == "move" {
		d.moves = append(d.moves, args["what"].(string))
		return "moved", nil
	}
	d.reads++
	return map[string]any{"boxes": d.boxes, "moved": fmt.Sprint(len(d.moves))}, nil
}

// moving asks for a box, then for a part of it; street and town wait for nothing.
func moving() *workflow.Workflow {
	ask := func(id, candidates string, shown ...string) workflow.Node {
		return workflow.Node{
			ID: id, Kind: workflow.LLMNode, Question: id + "?", Type: "string", Candidates: candidates, Context: shown,
		}
	}
	return &workflow.Workflow{
		Name:   "moving",
		Inputs: []workflow.Input{{Name: "owner", Type: "string"}},
		Tools:  []workflow.Tool{{Name: "look", Effect: trace.Read}, {Name: "move", Effect: trace.Write}},
		Nodes: []workflow.Node{
			{ID: "look", Kind: workflow.ToolNode, Tool: "look", Args: map[string]workflow.Binding{"of": {Expr: "inputs.owner"}}},
			ask("street", ""), ask("box", "look.boxes", "look"), ask("town", ""), ask("part", `[box + "-lid", box + "-base"]`),
			{ID: "move", Kind: workflow.ToolNode, Tool: "move", Args: map[string]workflow.Binding{
				"what": {Expr: `part + " " + street + " " + town`},
			}},
		},
	}
}

// converse runs jobs against scripted replies, which must all be asked for, and returns the prompts.
func converse(t *testing.T, d *depot, request string, jobs int, replies ...string) (prompts []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []llm.Message }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		reply := replies[min(len(prompts), len(replies)-1)]
		prompts = append(prompts, body.Messages[1].Content)
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, reply)
	}))
	defer server.Close()
	client, err := llm.New(llm.Config{BaseURL: server.URL, Model: "scripted"})
	require.NoError(t, err)

	meter := NewCounter().NewMeter()
	sent := resolve.NewDialogue(request)
	counted := resolve.NewDialogue(request)
	var all []execute.Job
	for range jobs {
		w := moving()
		resolver := meter.Join(sent.Join(w, resolve.Sender(client, 0)), counted, w)
		all = append(all, execute.Job{Workflow: w, Resolver: resolver})
	}
	report, err := execute.Run(t.Context(), d, all, execute.Options{Request: request, Workers: 1})
	require.NoError(t, err)
	require.Nil(t, report.Escalation, strings.Join(prompts, "\n"))
	require.Len(t, prompts, len(replies))
	assert.Equal(t, len(prompts), meter.Spent(report).ModelCalls)
	assert.Equal(t, d.reads+len(d.moves), meter.Spent(report).ToolCalls)
	return prompts
}

func TestQuestionsThatWaitForNothingShareARequest(t *testing.T) {
	d := &depot{boxes: []any{"B11", "B22"}}
	prompts := converse(t, d, "Move my lid", 1,
		`{"owner":"kim"}`, `{"answer":"B22"}`, `{"street":"High","town":"Ely","part":"B22-lid"}`)
	assert.Equal(t, []string{"B22-lid High Ely"}, d.moves)
	assert.Contains(t, prompts[2], `"earlier_answers":`+jsonval.Text(map[string]any{"box": "B22"}))
}

func TestTheOnlyCandidateIsTakenUnaskedIfTheUserNamedIt(t *testing.T) {
	const rest = `{"street":"High","town":"Ely","part":"B11-lid"}`
	converse(t, &depot{boxes: []any{"B11"}}, "Move the lid of B11", 1, `{"owner":"kim"}`, rest)
	converse(t, &depot{boxes: []any{"B11"}}, "Move the lid of B99", 1, `{"owner":"kim"}`, `{"answer":"B11"}`, rest)
}

func TestJobsShareRequestsAndReadsUntilAWrite(t *testing.T) {
	start := []string{
		`{"1_owner":"kim","2_owner":"kim"}`,
		`{"1_box":"B11","2_box":"B22"}`,
		`{"1_street":"High","1_town":"Ely","1_part":"B11-lid","2_street":"Low","2_town":"Rye","2_part":"B22-base"}`,
	}
	d := &depot{boxes: []any{"B11", "B22"}}
	prompts := converse(t, d, "Move two", 2, append(start, `{"2_box":"B22"}`)...)
	assert.Equal(t, []string{"B11-lid High Ely", "B22-base Low Rye"}, d.moves)
	assert.Equal(t, 2, d.reads)
	assert.Contains(t, prompts[3], `"moved":"1"`)

	// An answer that changes after the write takes with it those that rest on it.
	d = &depot{boxes: []any{"B11", "B22"}}
	converse(t, d, "Move two", 2, append(start, `{"2_box":"B11"}`, `{"2_part":"B11-base"}`)...)
	assert.Equal(t, []string{"B11-lid High Ely", "B11-base Low Rye"}, d.moves)
}
