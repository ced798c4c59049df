package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/llm/llmtest"
)

func TestAModeratedRequestLeavesOneTraceUnanswered(t *testing.T) {
	skillProject(t, func(r llmtest.Request) llmtest.Reply {
		switch {
		case strings.Contains(r.Messages[1].Content, `"t7"`):
			return llmtest.Reply{Status: 403, Content: "This model requires moderation. Your input was flagged"}
		case strings.Contains(r.Messages[1].Content, `"t8"`):
			return llmtest.Reply{Body: `{"choices":[{"message":{"content":null},"finish_reason":"content_filter"}]}`}
		}
		return rightEdges
	})
	runWanting(t, exitFinding, evalSkill+"-o r.json")
	score := savedResult(t, "r.json").Scores[0]
	assert.Equal(t, 2, score.Unanswered)
	assert.Equal(t, skillTraces-2, score.TP)
}

func TestAnAccountsFailureStopsTheRunWhateverItsStatus(t *testing.T) {
	for cure, body := range map[string]string{
		"check OPENAI_API_KEY":       `[{"error":{"code":400,"message":"API key not valid."}}]`,
		"check the account's credit": `{"error":{"message":"Your credit balance is too low."}}`,
	} {
		s := skillProject(t, llmtest.Script(llmtest.Reply{Status: 400, Body: body}))
		assert.Contains(t, runWanting(t, exitFailure, evalSkill+"--concurrency 1"), cure)
		assert.Len(t, s.Requests(), 1)
	}
}

func TestSuiteRunCountsAFilteredRunAgainstTheModel(t *testing.T) {
	scriptedEndpoint(t, llmtest.Script(llmtest.Reply{
		Body: `{"choices":[{"message":{"content":"I will now"},"finish_reason":"content_filter"}]}`,
	}))
	require.NoError(t, lendingSuite(t).Save("s"))
	runWanting(t, exitFinding, "suite run s --model m -o r.json")
	r := savedResult(t, "r.json")
	require.Len(t, r.SuiteRun.Errors, 1)
	assert.Contains(t, r.SuiteRun.Errors[0].Reason, "content filter")
	assert.Zero(t, r.Compliance[0].Excluded)
}

func TestSuiteRunSendsReasoningBackAndRecordsRealToolNames(t *testing.T) {
	const first = `{"choices":[{"message":{"reasoning_content":"hm","tool_calls":[{"id":"c1",` +
		`"extra_content":{"thought_signature":"abc"},"function":{"name":"desk_hours","arguments":"{}"}}]}}]}`
	server := scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Body: first}, llmtest.Reply{Content: "Done."}))
	s := lendingSuite(t)
	hours := s.Tools[0]
	hours.Name = "desk.hours"
	s.Tools = append(s.Tools, hours)
	require.NoError(t, s.Save("s"))
	runWanting(t, exitFinding, "suite run s --model m --traces runs.jsonl")

	require.Len(t, server.Requests(), 2)
	second := server.Requests()[1].Body
	assert.Contains(t, second, `"reasoning_content":"hm"`)
	assert.Contains(t, second, `"thought_signature":"abc"`)
	assert.NotContains(t, second, `"name":"desk.hours"`)
	saved, err := os.ReadFile("runs.jsonl")
	require.NoError(t, err)
	assert.Contains(t, string(saved), `"call":"desk.hours"`)
}
