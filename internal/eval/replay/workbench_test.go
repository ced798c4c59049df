package replay_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/world/workbench"
	"github.com/tracebench/tracebench/trace"
)

func TestWorkBench(t *testing.T) {
	dir := testenv.Data(t, "workbench")
	db, err := workbench.Open(dir)
	require.NoError(t, err)
	set, err := datasets.Open("workbench", datasets.Options{Dir: dir})
	require.NoError(t, err)
	records, err := set.All()
	require.NoError(t, err)
	byAgent := map[string][]*trace.Record{}
	for _, r := range records {
		agent, _, _ := strings.Cut(r.Trace.ID, "/")
		byAgent[agent] = append(byAgent[agent], r)
	}
	run := func(records []*trace.Record) harness.Replay {
		result := harness.NewResult("replay", 0)
		sets := []*datasets.Dataset{datasets.New("runs", records)}
		require.NoError(t, replay.Run(t.Context(), result, sets, replay.Options{World: db.New}))
		return result.Replays[0]
	}

	t.Run("the agents' figures", func(t *testing.T) {
		type figures struct{ runs, right, sideEffects int }
		w := db.New()
		initial, err := w.State(t.Context())
		require.NoError(t, err)
		for agent, want := range map[string]figures{"gpt-4_all": {610, 276, 172}, "gpt-4_domains": {610, 310, 136}} {
			got := figures{runs: len(byAgent[agent])}
			for _, r := range byAgent[agent] {
				var calls []trace.Call
				for _, call := range r.Trace.Calls() {
					calls = append(calls, *call)
				}
				state, err := replay.Expected(t.Context(), w, calls)
				require.NoError(t, err)
				expected, err := replay.Expected(t.Context(), w, r.Key.Actions)
				require.NoError(t, err)
				if *r.Trace.Success {
					got.right++
				}
				if !jsonval.Equal(state, initial) && !jsonval.Equal(state, expected) {
					got.sideEffects++
				}
			}
			assert.Equal(t, want, got, agent)
		}
	})

	t.Run("GPT-4's outputs", func(t *testing.T) {
		runs := slices.Concat(byAgent["gpt-4_all"], byAgent["gpt-4_domains"])
		got := run(runs)
		assert.Equal(t, 2782, got.Calls)
		assert.Equal(t, 2779, got.Matched)
		require.Len(t, got.Differences, 1)
		assert.Contains(t, got.Differences[0].Got, "_None_", "a null argument is logged as text")
	})

	t.Run("all agents' outputs and verdicts", func(t *testing.T) {
		got := run(records)
		assert.Equal(t, 12983, got.Calls)
		assert.Equal(t, 12504, got.Matched)
		assert.Equal(t, len(records), got.Agreed)
	})

	t.Run("why the others differ", func(t *testing.T) {
		causes := map[string]int{}
		for _, r := range records {
			w := db.New()
			// Once a malformed call has had another effect, later ones may differ too.
			cause := "unexplained"
			for _, call := range r.Trace.Calls() {
				own := flaw(&r.Trace, call)
				out, err := w.Call(t.Context(), call.Tool, call.Args)
				same := jsonval.Equal(out, call.Output) && !call.Failed()
				if err != nil {
					same = err.Error() == call.Error
				}
				if err != nil && own == "" && strings.Contains(err.Error(), "not a date or a time") {
					own = "not a time"
				}
				if !same {
					causes[cmp.Or(own, cause)]++
				}
				if own != "" {
					cause = "an earlier call"
				}
			}
		}
		assert.Equal(t, map[string]int{
			"no such argument": 215, "no such tool": 164, "not text": 92, "not a time": 5, "an earlier call": 3,
		}, causes)
	})
}

// flaw says how a call is malformed, if it is.
func flaw(t *trace.Trace, call *trace.Call) string {
	tool := t.Tool(call.Tool)
	if tool == nil {
		return "no such tool"
	}
	var found string
	for name, value := range call.Args {
		if tool.InputSchema["properties"].(map[string]any)[name] == nil {
			return "no such argument"
		}
		if text := value.(string); text == "None" || strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
			found = "not text"
		}
	}
	return found
}
