package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/llm/llmtest"
	"github.com/tracebench/tracebench/internal/testenv"
)

const skillTraces = 40

var rightEdges = llmtest.Reply{Content: `{"edges":[[0,2]]}`}

// skillProject moves to a folder with traces and a skill, whose endpoint is a
// scripted server.
func skillProject(t *testing.T, answer func(llmtest.Request) llmtest.Reply) *llmtest.Server {
	s := llmtest.New(t, answer)
	t.Chdir(t.TempDir())
	t.Setenv("OPENAI_BASE_URL", s.URL)
	t.Setenv("OPENAI_API_KEY", "plum-orchard-4471")
	var traces []byte
	for i := range skillTraces {
		traces = fmt.Appendf(traces, `{"id":"t%d","intent":"hidden","edges":[[0,2]],"events":[{"role":"user","text":"hi"},{"call":"a"},{"call":"b"},{"call":"c"}]}`+"\n", i)
	}
	require.NoError(t, os.WriteFile("traces.jsonl", traces, 0o600))
	require.NoError(t, os.Mkdir("skill", 0o700))
	require.NoError(t, os.WriteFile("skill/SKILL.md", []byte("Follow the values."), 0o600))
	return s
}

const evalSkill = "eval traces.jsonl --method skill:skill --model scripted --cache cache "

func runWanting(t *testing.T, status int, line string) string {
	t.Helper()
	var out bytes.Buffer
	require.Equal(t, status, Run(t.Context(), strings.Fields(line), nil, &out, &out), out.String())
	return out.String()
}

func TestTheGateCatchesAnEditedSkill(t *testing.T) {
	s := skillProject(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Messages[0].Content, "previous call") {
			return llmtest.Reply{Content: `{"edges":[[1,2]]}`}
		}
		return rightEdges
	})
	runWanting(t, exitOK, evalSkill+"-o base.json")
	input := s.Requests()[0].Messages[1].Content
	assert.Contains(t, input, `{"index":2,"call":"c"`)
	assert.NotRegexp(t, "edges|hidden", input)

	t.Setenv("OPENAI_API_KEY", "")
	runWanting(t, exitOK, evalSkill+"--offline -o replay.json")
	base, _ := os.ReadFile("base.json")
	replay, _ := os.ReadFile("replay.json")
	assert.Equal(t, string(base), string(replay))
	runWanting(t, exitOK, "gate base.json replay.json")

	require.NoError(t, os.WriteFile("skill/hints.md", []byte("Take the previous call."), 0o600))
	assert.Contains(t, runWanting(t, exitFailure, evalSkill+"--offline"), "the cache has no answer")
	assert.Len(t, s.Requests(), skillTraces)
	runWanting(t, exitOK, evalSkill+"-o new.json")
	assert.Contains(t, runWanting(t, exitFinding, "gate base.json new.json"), "regressed")
}

func TestEdgesOutOfRangeLeaveATraceUnanswered(t *testing.T) {
	skillProject(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(r.Messages[1].Content, `"t7"`) {
			return llmtest.Reply{Content: `{"edges":[[0,2],[0,3]]}`}
		}
		return rightEdges
	})
	out := runWanting(t, exitFinding, evalSkill+"--repeats 2 -o r.json")
	assert.Contains(t, out, "edge [0, 3] is out of range")
	assert.Contains(t, out, "variation between runs")
	r, err := harness.ReadResult("r.json")
	require.NoError(t, err)
	s := r.Scores[0]
	assert.Equal(t, []int{skillTraces - 1, 1, 1, 2 * (skillTraces + 2)}, []int{s.TP, s.FN, s.Unanswered, s.Usage.Requests})
}

func TestAWrongKeyStopsTheRun(t *testing.T) {
	s := skillProject(t, func(r llmtest.Request) llmtest.Reply {
		return llmtest.Reply{Status: 401, Content: "no such key: " + r.Header.Get("Authorization")}
	})
	out := runWanting(t, exitFailure, evalSkill+"--concurrency 2")
	assert.Contains(t, out, "check OPENAI_API_KEY")
	assert.NotContains(t, out, "plum")
	assert.LessOrEqual(t, len(s.Requests()), 2)
}

func TestAKilledRunResumes(t *testing.T) {
	testenv.Long(t)
	const finished, hanging = 15, 4
	s := skillProject(t, func(r llmtest.Request) llmtest.Reply {
		return llmtest.Reply{Content: rightEdges.Content, Hang: r.Number >= finished && r.Number < finished+hanging}
	})
	cmd := exec.CommandContext(t.Context(), "tracebench", strings.Fields(evalSkill)...)
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { return len(s.Requests()) == finished+hanging }, time.Minute, 5*time.Millisecond)
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())

	assert.Contains(t, runWanting(t, exitOK, evalSkill), "15 from the cache")
	requests := s.Requests()
	require.Len(t, requests, skillTraces+hanging)
	for _, done := range requests[:finished] {
		for _, later := range requests[finished:] {
			assert.NotEqual(t, done.Body, later.Body)
		}
	}
	entries, _ := filepath.Glob("cache/*/*.json")
	assert.Len(t, entries, skillTraces)
}
