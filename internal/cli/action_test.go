package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An actionRepo is a git repository on which the action's script is run.
type actionRepo struct {
	t   *testing.T
	dir string
}

func (r actionRepo) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), name, args...)
	cmd.Dir = r.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (r actionRepo) git(args ...string) string {
	author := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	out, err := r.command("git", append(author, args...)...).CombinedOutput()
	require.NoError(r.t, err, string(out))
	return strings.TrimSpace(string(out))
}

func (r actionRepo) commit(files map[string]string) string {
	for name, text := range files {
		require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
	}
	r.git("add", ".")
	r.git("commit", "--message", "change")
	return r.git("rev-parse", "HEAD")
}

// gate runs the script in a clone of the last commit alone, as actions/checkout
// makes, and returns the job's summary.
func (r actionRepo) gate(status int, env ...string) string {
	r.t.Helper()
	clone := actionRepo{t: r.t, dir: r.t.TempDir()}
	clone.git("clone", "--depth=1", "file://"+r.dir, ".")
	script, err := filepath.Abs(filepath.Join(checkout, "scripts", "action"))
	require.NoError(r.t, err)
	temp := r.t.TempDir()
	summary := filepath.Join(temp, "summary.md")
	cmd := clone.command("bash", script)
	cmd.Env = append(cmd.Env, "RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+summary, "GATE_TRACES=my traces.jsonl\n")
	cmd.Env = append(cmd.Env, env...)
	out, _ := cmd.CombinedOutput()
	require.Equal(r.t, status, cmd.ProcessState.ExitCode(), string(out))
	assert.Empty(r.t, clone.git("status", "--porcelain"))
	assert.NotContains(r.t, clone.git("worktree", "list"), "\n")
	text, err := os.ReadFile(summary)
	require.NoError(r.t, err)
	return string(text)
}

// actionLines has a line for each of so many traces. With the one edge, it is both a trace and a right answer.
func actionLines(traces int, withEvents bool) string {
	var lines strings.Builder
	for i := range traces {
		events := ""
		if withEvents {
			events = `"events": [{"call": "find", "args": {}, "output": 7}, {"call": "pay", "args": {"id": 7}}], `
		}
		fmt.Fprintf(&lines, `{"id": "t%d", %s"edges": [[0, 1]]}`+"\n", i, events)
	}
	return lines.String()
}

func TestActionScoresTheTracesOfTheBase(t *testing.T) {
	repo := actionRepo{t: t, dir: t.TempDir()}
	repo.git("init")
	right := actionLines(12, false)
	// The last ten answers are wrong.
	wrong := strings.Replace(strings.ReplaceAll(right, "[[0, 1]]", "[]"), "[]", "[[0, 1]]", 2)
	base := "GATE_BASE=" + repo.commit(map[string]string{
		"my traces.jsonl": actionLines(12, true), "answers": right, "gate.yaml": "version: 1\n",
	})
	const method, config = "GATE_METHOD=mine=exec:cat answers", "GATE_CONFIG=gate.yaml"

	repo.commit(map[string]string{"my traces.jsonl": actionLines(13, true), "answers": actionLines(13, false)})
	assert.Contains(t, repo.gate(0, base, method, config), "## Gate: ok")

	repo.commit(map[string]string{
		"my traces.jsonl": actionLines(2, true), "answers": wrong, "gate.yaml": "version: 1\nmax_drop: 1\n",
	})
	assert.Regexp(t, `(?s)## Gate: regressed.*edits the traces or thresholds`, repo.gate(1, base, method, config))

	for env, want := range map[string]string{
		"GATE_BASE=":                           "got no base commit",
		"GATE_BASE=" + strings.Repeat("0", 40): "cannot fetch the base",
		"GATE_TRACES=":                         "got no traces",
		"GATE_TRACES=$(touch ran)":             "$(touch ran) is not in the base commit",
		"GATE_EVAL_FLAGS=sandbox":              "want --NAME",
		"GATE_METHOD=file:absent":              "cannot score the base revision",
	} {
		assert.Contains(t, repo.gate(2, base, method, env), want)
	}
}

func TestActionPaysOnceForTheAnswersOfAFailedGate(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		answer := `{"edges": [[0, 1]]}`
		if strings.Contains(string(body), "Find nothing.") {
			answer = `{"edges": []}`
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}, "finish_reason": "stop"}]}`, answer)
	}))
	defer server.Close()
	repo := actionRepo{t: t, dir: t.TempDir()}
	repo.git("init")
	base := repo.commit(map[string]string{"my traces.jsonl": actionLines(12, true), "SKILL.md": "Find the edges."})
	repo.commit(map[string]string{"SKILL.md": "Find nothing."})
	env := []string{
		"GATE_BASE=" + base, "GATE_METHOD=skill:SKILL.md", "GATE_MODEL=scripted", "GATE_EVAL_FLAGS=--temperature=0",
		"OPENAI_BASE_URL=" + server.URL, "TRACEBENCH_CACHE=" + t.TempDir(),
	}
	for range 2 {
		summary := repo.gate(1, env...)
		assert.Contains(t, summary, "## Gate: regressed")
		assert.NotContains(t, summary, "edits the traces")
		assert.EqualValues(t, 2*12, requests.Load())
	}
}

func TestActionPassesEveryInputThroughTheEnvironment(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Description string }
		Runs   struct {
			Steps []struct {
				Run, Uses, If string
				Env           map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(checkoutFile(t, "action.yml")), &action))
	passed := map[string]string{}
	for _, step := range action.Runs.Steps {
		assert.NotContains(t, step.Run, "${{")
		if strings.Contains(step.Run, "scripts/action") {
			passed = step.Env
		}
	}
	read := regexp.MustCompile(`GATE_[A-Z_]+`).FindAllString(checkoutFile(t, "scripts/action"), -1)
	for input := range action.Inputs {
		name := "GATE_" + strings.ToUpper(strings.ReplaceAll(input, "-", "_"))
		assert.Equal(t, "${{ inputs."+input+" }}", passed[name])
		assert.Contains(t, read, name)
	}
	last := action.Runs.Steps[len(action.Runs.Steps)-1]
	assert.Contains(t, last.Uses, "actions/cache/save")
	assert.Contains(t, last.If, "always()")
}
