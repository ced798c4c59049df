package cli

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/llm/llmtest"
	"github.com/tracebench/tracebench/internal/runtime/running"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/world/sandbox"
	"github.com/tracebench/tracebench/trace"
)

const picnic = `Please create a new to-do called "Plan the picnic" with due date Dec 25, 2031. (Account: una.dunwick@example.com)`

// scriptedEndpoint moves to an empty folder, with a scripted server as the model.
func scriptedEndpoint(t *testing.T, answer func(llmtest.Request) llmtest.Reply) *llmtest.Server {
	s := llmtest.New(t, answer)
	t.Chdir(t.TempDir())
	t.Setenv("OPENAI_BASE_URL", s.URL)
	t.Setenv("OPENAI_API_KEY", "plum-orchard-4471")
	t.Setenv("TRACEBENCH_CACHE", "cache")
	return s
}

func TestAFolderServesARequestWithAModel(t *testing.T) {
	testenv.Long(t)
	s := scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Content: `{"covers_all":true,"jobs":[{"workflow":"todo_add_todo",
		"inputs":{"title":"Plan the picnic","due_date":"Dec 25, 2031","priority":null}}]}`}))
	runWanting(t, exitOK, "compile sandbox --out all")
	for _, world := range []string{"sandbox", "mcp:tracebench serve"} {
		var out bytes.Buffer
		args := strings.Fields("run all --model scripted --input email=una.dunwick@example.com --yes --log runs.jsonl -o r.json")
		require.Equal(t, exitOK, Run(t.Context(), append(args, "--world", world, "--request", picnic, "--fallback", "exit 3"), nil, &out, &out), out.String())
		r, err := harness.ReadResult("r.json")
		require.NoError(t, err)
		e := r.Execution
		assert.Equal(t, running.RunCompleted, e.Status)
		assert.Equal(t, "todo_add_todo", e.Routing.Best)
		require.Len(t, e.Done, 1)
		assert.Equal(t, map[string]any{"access_token": "[secret]", "title": "Plan the picnic", "due_date": "2031-12-25"}, e.Done[0].Args)
	}
	require.Len(t, s.Requests(), 1, "the second run is answered from the cache")
	assert.NotContains(t, s.Requests()[0].Body, `"email"`, "a given input is not asked for")
}

const unlock = `format: tracebench-workflow
version: 1
name: unlock
inputs:
  - {name: word, type: string, secret: true}
  - {name: email, type: string}
nodes:
  - id: login
    kind: TOOL
    tool: todo.login
    args:
      username: {class: user_input, expr: inputs.email}
      password: {class: user_input, expr: inputs.word}
tools:
  - {name: todo.login, effect: read}
`

const addTodo = `format: tracebench-workflow
version: 1
name: add
inputs: [{name: title, type: string}, {name: token, type: string, secret: true}]
nodes:
  - id: add
    kind: TOOL
    tool: todo.add_todo
    args:
      access_token: {class: user_input, expr: inputs.token}
      title: {class: user_input, expr: inputs.title}
tools: [{name: todo.add_todo, effect: write}]
`

func TestAModelChoosesSeveralJobsOrNone(t *testing.T) {
	const jobs = `"jobs":[{"workflow":"add","inputs":{"title":"Ham"}},{"workflow":"add","inputs":{"title":"Jam"}}]}`
	s := scriptedEndpoint(t, llmtest.Script(
		llmtest.Reply{Content: `{"covers_all":true,` + jobs}, llmtest.Reply{Content: `{"covers_all":false,` + jobs}))
	require.NoError(t, os.Mkdir("all", 0o700))
	require.NoError(t, os.WriteFile("all/add.yaml", []byte(addTodo), 0o600))
	const run = "run all --world sandbox --model scripted --log runs.jsonl --input token=quince --request "
	assert.Regexp(t, `(?s)Ham.*Jam`, runWanting(t, exitOK, run+"both --dry-run"))
	assert.Len(t, s.Requests(), 1)
	assert.Contains(t, runWanting(t, exitOK, run+"both --pause"), "A model chose this")
	assert.Contains(t, runWanting(t, exitOK, run+"more --yes"), "found no workflows")
}

func TestResumeGivesAnInputToTheJobThatWaits(t *testing.T) {
	const job = `{"workflow":"add","inputs":{"title":null}}`
	scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Content: `{"covers_all":true,"jobs":[` + job + `,` + job + `]}`}))
	require.NoError(t, os.Mkdir("all", 0o700))
	require.NoError(t, os.WriteFile("all/add.yaml", []byte(addTodo), 0o600))
	const flags = " --world sandbox --state state --log runs.jsonl --input token=quince"
	runWanting(t, exitOK, "run all --model scripted --request both --pause --id two"+flags)
	assert.NotContains(t, runWanting(t, exitOK, "resume two --input title=Ham"+flags), "A model chose this")
	runWanting(t, exitOK, "resume two --input title=Jam -o r.json"+flags)
	r, err := harness.ReadResult("r.json")
	require.NoError(t, err)
	require.NotNil(t, r.Execution.Waiting)
	assert.Equal(t, "Ham", r.Execution.Waiting.Calls[0].Args["title"])
}

const runUnlock = "run unlock.yaml --world sandbox --model scripted --log runs.jsonl --input word=marmalade --request use:marmalade"

func TestASecretInputStaysOutOfTheLogOfAnEarlyStop(t *testing.T) {
	s := scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Status: 401, Content: "no such key"}))
	require.NoError(t, os.WriteFile("unlock.yaml", []byte(unlock), 0o600))
	out := runWanting(t, exitFailure, runUnlock)
	log, err := os.ReadFile("runs.jsonl")
	require.NoError(t, err)
	assert.Contains(t, string(log), "use:[secret]")
	assert.NotContains(t, out+string(log)+s.Requests()[0].Body, "marmalade")
}

func TestAPartOfASecretStaysOutOfTheResultAndTheLog(t *testing.T) {
	const cut = `format: tracebench-workflow
version: 2
name: cut
inputs: [{name: word, type: string, secret: true}]
nodes:
  - {id: head, kind: TRANSFORM, expr: 'inputs.word.substring(0, 7)'}
  - {id: kind, kind: TRANSFORM, expr: 'inputs.word == "" ? "guest" : "member"'}
  - id: read
    kind: TOOL
    tool: vault.get_passwords
    args:
      email: {class: user_input, expr: 'head.substring(1)'}
      kind: {class: user_input, expr: kind}
tools: [{name: vault.get_passwords, effect: read}]
`
	scriptedEndpoint(t, llmtest.Script())
	require.NoError(t, os.WriteFile("cut.yaml", []byte(cut), 0o600))
	out := runWanting(t, exitOK, "run cut.yaml --world sandbox --log runs.jsonl --input word=marmalade --format json")
	log, err := os.ReadFile("runs.jsonl")
	require.NoError(t, err)
	assert.Contains(t, string(log), "vault.get_passwords")
	assert.NotContains(t, out+string(log), "armala")
	assert.Contains(t, string(log), "member", "the secret only chose it")
}

func TestARunIsLoggedWhenItsTerminalCloses(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("SIGHUP cannot be delivered")
	}
	// Under nohup, the signal would stay ignored.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	s := scriptedEndpoint(t, llmtest.Script(llmtest.Reply{Hang: true}))
	require.NoError(t, os.WriteFile("unlock.yaml", []byte(unlock), 0o600))
	cmd := exec.CommandContext(t.Context(), "tracebench", strings.Fields(runUnlock)...)
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool { return len(s.Requests()) > 0 }, time.Minute, 5*time.Millisecond)
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
	log, err := os.ReadFile("runs.jsonl")
	require.NoError(t, err)
	assert.Contains(t, string(log), "Escalated (interrupted)")
}

func TestLeaveOneOutJudgesAModelsAnswers(t *testing.T) {
	testenv.Long(t)
	// The script knows the right inputs for each request, and may spoil one.
	var traces bytes.Buffer
	right := map[string]map[string]any{}
	var spoil atomic.Bool
	for r := range sandbox.Generate(sandbox.Options{}) {
		if r.Key.Intent != "add_todo" {
			continue
		}
		require.NoError(t, trace.Encode(&traces, r))
		inputs := map[string]any{}
		for _, c := range r.Trace.Calls() {
			if !c.Failed() {
				maps.Copy(inputs, c.Args)
			}
		}
		right[r.Trace.Events[0].Text] = inputs
	}
	s := scriptedEndpoint(t, func(r llmtest.Request) llmtest.Reply {
		facts, _ := jsonval.Decode([]byte(r.Messages[1].Content))
		opening, _, _ := strings.Cut(facts.(map[string]any)["request"].(string), "\n")
		in := right[opening]
		answer := map[string]any{"email": in["email"], "title": in["title"], "due_date": in["due_date"], "priority": nil}
		if spoil.Load() {
			answer["title"] = "Something else"
		}
		return llmtest.Reply{Content: jsonval.Text(answer)}
	})
	require.NoError(t, os.WriteFile("todos.jsonl", traces.Bytes(), 0o600))
	const loo = "loo todos.jsonl --world sandbox --resolver llm --model scripted --no-cache --no-controls -o r.json"
	runWanting(t, exitOK, loo)
	r, err := harness.ReadResult("r.json")
	require.NoError(t, err)
	assert.Equal(t, r.Summary.Cases, r.Summary.Passed)
	assert.Equal(t, "llm", r.Holdouts[0].Resolver)
	assert.NotContains(t, s.Requests()[0].Body, "access_token", "the model sees none of the held-out run's calls")

	spoil.Store(true)
	assert.Contains(t, runWanting(t, exitFinding, loo), "Something else")
}
