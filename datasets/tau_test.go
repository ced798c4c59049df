package datasets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/trace"
)

const tauRun = `[{"task_id": 4, "trial": 2, "reward": 1.0,
 "info": {"task": {"actions": []}, "reward_info": {"info": {"r_actions": false}}},
 "traj": [{"role": "system", "content": "Rules."},
  {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "list_all_airports", "arguments": "{}"}}]},
  {"role": "tool", "tool_call_id": "c", "content": "{}"}]}]`

func TestTauByPath(t *testing.T) {
	dir := t.TempDir()
	save := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	save("a.json", "\ufeff"+tauRun)
	save("settings.json", `{"seed": 1}`)
	d, records := load(t, dir, datasets.Options{})
	require.Len(t, records, 1)
	got := records[0].Trace
	assert.Equal(t, []string{"a/4-2", "4", "Rules.", "airline"}, []string{got.ID, got.Task, got.Context, d.Parameters["domain"]})
	assert.Equal(t, trace.Key{Actions: []trace.Call{}, StateOK: new(false)}, records[0].Key)
	assert.Equal(t, []string{"files passed over, as they hold no log that is recognised: 1 (settings.json)"}, d.Warnings)

	for text, want := range map[string]string{
		strings.Replace(tauRun, "airports", "product_types", 1): "want one domain",
		strings.Replace(tauRun, `"traj"`, `"other"`, 1):         "b.json:1: run 1",
		tauRun[:10]: "b.json:1: the JSON ends early",
	} {
		save("b.json", text)
		_, err := datasets.Open(dir, datasets.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestExplicitPlaylists(t *testing.T) {
	plain, _ := load(t, "sandbox", datasets.Options{Size: 100})
	explicit, _ := load(t, "sandbox", datasets.Options{Size: 100, ExplicitPlaylists: true})
	assert.NotEqual(t, plain.Digest, explicit.Digest)
	assert.Equal(t, "true", explicit.Parameters["explicit_playlists"])
}

func TestRealTau(t *testing.T) {
	type census struct{ runs, tasks, empty, successes, calls, verdicts int }
	for name, want := range map[string]census{
		"tau-retail":  {345, 115, 1, 212, 2570, 232},
		"tau-airline": {300, 50, 5, 140, 1738, 269},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Data(t, name)
			d, records := load(t, name, datasets.Options{Dir: dir})
			got, tasks, writers := census{runs: len(records)}, map[string]bool{}, map[string]bool{}
			for _, r := range records {
				tasks[r.Trace.Task] = true
				if len(r.Trace.Events) == 0 {
					got.empty++
				}
				assert.Equal(t, r.Trace.Outage != "", r.Trace.Success == nil, r.Trace.ID)
				if r.Trace.Success != nil && *r.Trace.Success {
					got.successes++
				}
				if r.Key.StateOK != nil {
					got.verdicts++
				}
				assert.False(t, r.Key.HasEdges)
				assert.Equal(t, len(r.Trace.Events) == 0, r.Key.Actions == nil, r.Trace.ID)
				for _, c := range r.Trace.Calls() {
					got.calls++
					tool := r.Trace.Tool(c.Tool)
					require.NotNil(t, tool, c.Tool)
					assert.NotEqual(t, c.HasOutput, c.Failed())
					if c.Failed() {
						continue
					}
					for _, arg := range tool.InputSchema["required"].([]any) {
						assert.Contains(t, c.Args, arg, c.Tool)
					}
					if *r.Trace.Success && tool.Effect != trace.Read {
						writers[r.Trace.ID] = true
					}
				}
			}
			got.tasks = len(tasks)
			assert.Equal(t, want, got)
			assert.Equal(t, want.empty, d.Counts["empty_runs"])
			assert.Len(t, d.Warnings, 1)
			if name == "tau-retail" {
				assert.Len(t, writers, 181)
			}
			byPath, _ := load(t, filepath.Join(dir, name), datasets.Options{})
			assert.Equal(t, d.Digest, byPath.Digest)
			_, again := load(t, "-", datasets.Options{Stdin: encode(t, records)})
			assert.Equal(t, d.Digest, datasets.New("again", again).Digest)
		})
	}
}

func TestTauRunsOnLines(t *testing.T) {
	const run = `{"task_id": %d, "reward": 1, "traj": [{"role": "user", "content": "Hello."}]}`
	read := func(layout string) *datasets.Dataset {
		d, err := datasets.Open("-", datasets.Options{Stdin: strings.NewReader(fmt.Sprintf(layout, 1, 2))})
		require.NoError(t, err)
		return d
	}
	lines := read(run + "\r\n\r\n" + run)
	assert.Equal(t, 2, lines.Counts["runs"])
	assert.Equal(t, read("["+run+","+run+"]").Digest, lines.Digest)
}
