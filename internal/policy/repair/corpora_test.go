package repair_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/eval/repairs"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

// eachCorpus runs a test on the sandbox and on tau-retail, with the policy of each.
func eachCorpus(t *testing.T, test func(*testing.T, *datasets.Dataset, *worlds.Source, *repairs.Cache)) {
	for _, corpus := range []string{"sandbox", "tau-retail"} {
		t.Run(corpus, func(t *testing.T) {
			t.Parallel()
			var data datasets.Options
			if corpus != "sandbox" {
				data.Dir = testenv.Data(t, corpus)
			}
			c, name := &repairs.Cache{Options: repair.Solving(t)}, strings.TrimPrefix(corpus, "tau-")
			set, err := datasets.Open(corpus, data)
			require.NoError(t, err)
			c.Model, err = policy.Load(name)
			require.NoError(t, err)
			source, err := worlds.Open(t.Context(), name, worlds.Options{DataDir: data.Dir})
			require.NoError(t, err)
			defer source.Close()
			c.Tools, err = source.New().Tools(t.Context())
			require.NoError(t, err)
			test(t, set, source, c)
		})
	}
}

func TestEveryCompiledWorkflowIsProvedAfterRepair(t *testing.T) {
	testenv.Long(t)
	eachCorpus(t, func(t *testing.T, set *datasets.Dataset, _ *worlds.Source, c *repairs.Cache) {
		b, err := compiling.Compile(t.Context(), []*datasets.Dataset{set}, compiler.Options{Tools: c.Tools})
		require.NoError(t, err)
		before := map[verify.Verdict]int{}
		for _, in := range b.Intents {
			if in.Workflow != nil {
				out, err := c.Repair(t.Context(), in.Workflow)
				require.NoError(t, err)
				repair.AssertMinimal(t, in.Workflow, out, c.Model, c.Options)
				before[out.Before]++
			}
		}
		assert.Positive(t, before[verify.Violated])
		assert.Positive(t, before[verify.Proved])
	})
}

func TestRepairLosesOnlyCasesThatBrokeARule(t *testing.T) {
	testenv.Long(t)
	eachCorpus(t, func(t *testing.T, set *datasets.Dataset, source *worlds.Source, c *repairs.Cache) {
		plain, repaired := harness.NewResult("loo", 0), harness.NewResult("loo", 0)
		opts := loo.Options{World: source.New, Resolver: loo.Recorded}
		amended := opts
		var added sync.Map // "workflow input"
		amended.Amend = func(ctx context.Context, w *workflow.Workflow) (*workflow.Workflow, error) {
			mended, err := c.Amend(ctx, w)
			if err == nil {
				for _, in := range mended.Inputs[len(w.Inputs):] {
					added.Store(w.Name+" "+in.Name, true)
				}
			}
			return mended, err
		}
		require.NoError(t, loo.Run(t.Context(), repaired, []*datasets.Dataset{set}, amended))

		got := repaired.Holdouts[0]
		assert.Zero(t, got.Wrong)
		assert.Positive(t, got.Passed)
		assert.Zero(t, got.Reasons["unproved workflow"])
		t.Logf("passed: %d of %d", got.Passed, got.Cases)

		// A repair loses a case at a node that it added, or for want of an input that it added.
		// The quick corpus checks that premise. The other is run plain only if such a case is unexplained.
		unexplained := func(now harness.HoldoutCase) bool {
			if now.Kind == engine.MissingInput {
				name, why, _ := strings.Cut(now.Reason, ": input ")
				input, _, named := strings.Cut(why, ":")
				_, ours := added.Load(name + " " + input)
				return ours || !named
			}
			return now.Rule != "" && !slices.Contains(brokenRules(t, set, c.Model, now.ID), now.Rule)
		}
		if !set.Synthetic && !slices.ContainsFunc(got.PerCase, unexplained) {
			return
		}
		require.NoError(t, loo.Run(t.Context(), plain, []*datasets.Dataset{set}, opts))
		t.Logf("passed without the repair: %d", plain.Holdouts[0].Passed)
		for i, was := range plain.Holdouts[0].PerCase {
			if now := got.PerCase[i]; was.Outcome == harness.CasePassed && now.Outcome != harness.CasePassed {
				assert.Contains(t, brokenRules(t, set, c.Model, now.ID), now.Rule, "%s: %s", now.ID, now.Reason)
			}
		}
	})
}

// brokenRules lists those that grading finds a recorded run to break. A run
// that skipped a required read answers also for the rules that this left undecided.
func brokenRules(t *testing.T, set *datasets.Dataset, m *policy.Model, id string) (rules []string) {
	t.Helper()
	for record, err := range set.Records {
		require.NoError(t, err)
		if record.Trace.ID != id {
			continue
		}
		g := grade.Trace(m, record)
		for _, f := range g.Failures {
			rules = append(rules, f.Rule)
		}
		if g.Premature > 0 {
			rules = append(rules, g.Undecided...)
		}
	}
	return rules
}

func TestCacheGoesByMeaning(t *testing.T) {
	w, m := repair.Load(t, repair.SignIn, repair.Lend)
	c := &repairs.Cache{Model: m, Options: repair.Solving(t)}
	first, err := c.Amend(t.Context(), w)
	require.NoError(t, err)

	c.Solver = nil // Only a known meaning can be answered now.
	w.Name, w.Support.Traces = "other", 7
	second, err := c.Amend(t.Context(), w)
	require.NoError(t, err)
	assert.Equal(t, first.Nodes, second.Nodes)
	assert.Equal(t, 7, second.Support.Traces)

	w.Node("sign_in").When = `inputs.book != ""`
	_, err = c.Repair(t.Context(), w)
	assert.ErrorContains(t, err, "no solver")
}

func TestCacheDeclinesWhatIsNotProved(t *testing.T) {
	w, m := repair.Load(t, repair.Lend, `{id: burn, kind: TOOL, tool: burn}`)
	_, err := (&repairs.Cache{Model: m, Options: repair.Solving(t)}).Amend(t.Context(), w)
	assert.IsType(t, &loo.Declined{}, err)
}
