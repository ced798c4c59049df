package cli

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// orderTraces writes n traces of one edge, each of its own task.
func orderTraces(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, `{"id": "t%[1]d", "events": [{"call": "find", "output": "W-%[1]dx"}, `+
			`{"call": "refund", "args": {"order": "W-%[1]dx"}}], "edges": [[0, 1]]}`+"\n", i)
	}
	return lines.String()
}

// lapsingModel is a scripted endpoint. It gives no edges with the chance that
// the skill names as FLAKY, or as LATER from the second time that it is asked.
func lapsingModel(t *testing.T) {
	var mu sync.Mutex
	asked := map[string]uint64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Messages []struct{ Content string } }
		if !assert.NoError(t, json.NewDecoder(r.Body).Decode(&request)) {
			return
		}
		skill := request.Messages[0].Content
		prompt := skill + request.Messages[1].Content
		mu.Lock()
		asked[prompt]++
		times := asked[prompt]
		mu.Unlock()
		chance := func(name string) float64 {
			found := regexp.MustCompile(name + `=([\d.]+)`).FindStringSubmatch(skill + " " + name + "=0")
			v, _ := strconv.ParseFloat(found[1], 64)
			return v
		}
		seed := fnv.New64a()
		fmt.Fprint(seed, prompt)
		luck := rand.New(rand.NewPCG(seed.Sum64(), times)).Float64()
		answer := `{"edges": [[0, 1]]}`
		if luck < chance("FLAKY") || times > 1 && luck < chance("LATER") {
			answer = `{"edges": []}`
		}
		fmt.Fprintf(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %q}}], `+
			`"usage": {"prompt_tokens": %d, "completion_tokens": 20}}`, answer, len(prompt)/4)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	t.Setenv("OPENAI_API_KEY", "")
}

func saveText(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

func TestGateOnAFlakyModel(t *testing.T) {
	t.Chdir(t.TempDir())
	lapsingModel(t)
	saveText(t, "traces.jsonl", orderTraces(40))
	for name, text := range map[string]string{
		"sound": "Find edges.", "flaky": "FLAKY=0.12", "later": "LATER=0.6",
		"one": "One FLAKY=0.05", "other": "Other FLAKY=0.05", "wordy": strings.Repeat("Find edges. ", 2000),
	} {
		saveText(t, name+".md", text)
		runWanting(t, exitOK, fmt.Sprintf(
			"eval traces.jsonl --method skill:%[1]s.md --model scripted --no-cache --repeats 10 -o %[1]s.json", name))
	}
	assert.Regexp(t, `(?s)^Gate: regressed.*Changed skill_digest.*tokens.*flaky tasks`,
		runWanting(t, exitFinding, "gate sound.json flaky.json"))
	assert.Regexp(t, `(?s)^Gate: regressed.*recall +1\.000 +0\.[45]`, runWanting(t, exitFinding, "gate sound.json later.json"))
	assert.Regexp(t, `^Gate: ok`, runWanting(t, exitOK, "gate one.json other.json --strict"))
	assert.Regexp(t, `^Gate: ok`, runWanting(t, exitOK, "gate other.json one.json --strict"))
	assert.Contains(t, runWanting(t, exitFinding, "gate sound.json wordy.json"), "tokens grew")
	runWanting(t, exitOK, "gate sound.json wordy.json --max-token-growth 1000")
}

func TestGateThroughAGitHistory(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	lapsingModel(t)
	git := func(args ...string) string {
		args = append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
		out, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	const eval = "eval traces.jsonl --method skill:SKILL.md --model scripted --no-cache --repeats 2 -o "
	// propose commits a file on a branch, and gates that against main's baseline.
	propose := func(branch, file, text string, status int) string {
		git("checkout", "-q", "-b", branch, "main")
		saveText(t, file, text)
		git("commit", "-qam", branch)
		saveText(t, "base.json", git("show", "main:baseline.json"))
		runWanting(t, exitOK, eval+"new.json")
		return runWanting(t, status, "gate base.json new.json")
	}
	merge := func(branch string) {
		git("checkout", "-q", "main")
		git("merge", "-q", branch)
	}

	git("init", "-q", "-b", "main")
	saveText(t, "traces.jsonl", orderTraces(3))
	saveText(t, "SKILL.md", "Find edges.")
	runWanting(t, exitOK, eval+"baseline.json")
	git("add", ".")
	git("commit", "-qm", "Start")

	assert.Regexp(t, `(?s)^Gate: ok.*Changed skill_digest`, propose("good", "SKILL.md", "Find the edges.", exitOK))
	merge("good")
	assert.Regexp(t, `(?s)^Gate: regressed.*t0 +lost +0 find +1 refund +order`,
		propose("bad", "SKILL.md", "FLAKY=1", exitFinding))
	assert.Regexp(t, `(?s)^Gate: ok.*t3 +added`, propose("added", "traces.jsonl", orderTraces(4), exitOK))
	merge("added")

	runWanting(t, exitOK, eval+"baseline.json")
	git("commit", "-qam", "Update the baseline")
	assert.Regexp(t, `(?s)^Gate: ok.*4 traces in 4 tasks`, propose("next", "SKILL.md", "Find all edges.", exitOK))
	// The updated baseline now protects the added trace.
	assert.Regexp(t, `(?s)does not pass.*t3 +removed`, propose("removed", "traces.jsonl", orderTraces(3), exitFinding))
	assert.Contains(t, runWanting(t, exitFinding, "gate base.json new.json --format junit"), `failures="1"`)
	runWanting(t, exitOK, "gate base.json new.json --allow-removed")
}
