package harness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/suite/agent"
	"github.com/tracebench/tracebench/internal/testenv"
	"github.com/tracebench/tracebench/internal/testenv/tracetest"
	"github.com/tracebench/tracebench/trace"
)

// repeated is a result on tasks of 1 to 5 edges, all of which a failed run misses.
func repeated(name string, tasks, repeats int, fails func(task, run int) bool) harness.Input {
	first := make([]harness.TraceScore, tasks)
	all := new(harness.Repeats)
	for at := range repeats {
		var run harness.Run
		for task := range tasks {
			s := harness.TraceScore{ID: fmt.Sprint("t", task), TP: 1 + task%5}
			if fails(task, at) {
				s = harness.TraceScore{ID: s.ID, FN: s.TP}
			}
			if at == 0 {
				first[task] = s
			}
			run.TP += s.TP
			run.FN += s.FN
			if s != first[task] {
				run.Changed++
				run.Traces = append(run.Traces, harness.RunTrace{Trace: task, TP: s.TP, FN: s.FN})
			}
		}
		all.Runs = append(all.Runs, run)
	}
	in := input(name, first)
	if repeats > 1 {
		in.Result.Scores[0].Repeats = all
	}
	return in
}

func never(int, int) bool { return false }

func gate(t *testing.T, base, next harness.Input, set ...func(*harness.Thresholds)) *harness.Result {
	t.Helper()
	limits := harness.DefaultThresholds()
	for _, change := range set {
		change(&limits)
	}
	r, err := harness.Gate(base, next, limits, 0)
	require.NoError(t, err)
	return r
}

func TestSimulatedGateWithRepeats(t *testing.T) {
	testenv.Long(t)
	trials := 200
	if *sweep {
		trials = 1000
	}
	seeds := make([]uint64, trials)
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	simulate := func(before, after float64) map[harness.Verdict]int {
		verdicts := map[harness.Verdict]int{}
		for verdict := range parallel.Map(slices.Values(seeds), 0, func(seed uint64) harness.Verdict {
			rng := rand.New(rand.NewPCG(seed, 2))
			base := repeated("base", 40, 10, func(int, int) bool { return rng.Float64() < before })
			next := repeated("new", 40, 10, func(int, int) bool { return rng.Float64() < after })
			r, err := harness.Gate(base, next, harness.DefaultThresholds(), seed)
			if !assert.NoError(t, err) {
				return ""
			}
			return r.Verdict
		}) {
			verdicts[verdict]++
		}
		t.Logf("failures from %g to %g: %v", before, after, verdicts)
		return verdicts
	}
	assert.GreaterOrEqual(t, simulate(0.01, 0.08)[harness.Regressed], trials*95/100)
	// An inconclusive verdict is a false alarm too, for a strict gate.
	assert.GreaterOrEqual(t, simulate(0.05, 0.05)[harness.OK], trials*95/100)
}

func TestWithoutNoiseAnyDropRegresses(t *testing.T) {
	oneTask := func(task, _ int) bool { return task == 4 }
	base := repeated("a", 40, 1, never)
	next := repeated("b", 40, 1, oneTask)
	r := gate(t, base, next)
	assert.Equal(t, harness.Inconclusive, r.Verdict)
	assert.False(t, r.Finding())
	assert.GreaterOrEqual(t, r.Grounds.Rows[0].RepeatsNeeded, 4)
	assert.Contains(t, r.Comparisons[0].Metrics[0].Reason, "--repeats")

	base.Result.Scores[0].Deterministic = true
	assert.Equal(t, harness.Inconclusive, gate(t, base, next).Verdict, "the new side may still have noise")
	next.Result.Scores[0].Deterministic = true
	assert.Equal(t, harness.Regressed, gate(t, base, next).Verdict)

	assert.Equal(t, harness.Regressed, gate(t, repeated("a", 40, 2, never), repeated("b", 40, 2, oneTask)).Verdict)
	stored := gate(t, repeated("compiler", 40, 1, never), repeated("file:b.jsonl", 40, 1, oneTask))
	assert.Equal(t, harness.Regressed, stored.Verdict, "a stored result is known by its method's name")
}

func TestALargeDropNeverPasses(t *testing.T) {
	r := gate(t, input("a", missing(0, 10)), input("b", missing(1, 10)))
	assert.Equal(t, harness.Inconclusive, r.Verdict)
	assert.Equal(t, []string{"recall"}, r.Grounds.Rows[0].Blocking)
	assert.True(t, r.Finding())
	assert.False(t, gate(t, input("a", missing(0, 11)), input("b", missing(1, 11))).Finding())

	few := gate(t, repeated("a", 2, 2, never), repeated("b", 2, 2, func(task, run int) bool { return task == run }))
	assert.True(t, few.Finding(), "too few repeats to call it noise")
}

func TestEveryRepeatCounts(t *testing.T) {
	later := func(task, run int) bool { return run > 0 && (task+run)%2 == 0 }
	r := gate(t, repeated("a", 40, 10, never), repeated("b", 40, 10, later))
	assert.Equal(t, harness.Regressed, r.Verdict)
	assert.InDelta(t, 0.55, *r.Comparisons[0].Metrics[2].New, 1e-9)
	assert.Len(t, r.Grounds.Rows[0].Flaky, 40)
	assert.Equal(t, harness.FlakyTask{Task: "t1", New: 5}, r.Grounds.Rows[0].Flaky[0])

	fixed := repeated("a", 40, 1, never)
	fixed.Result.Scores[0].Deterministic = true
	r = gate(t, fixed, repeated("b", 40, 10, func(task, run int) bool { return task == 4 && run > 1 }))
	assert.Equal(t, harness.Regressed, r.Verdict)
	assert.Len(t, r.Comparisons[0].Broken, 1)

	lapsing := repeated("b", 40, 2, later)
	lapsing.Result.Scores[0].Repeats.Runs[1].Unanswered = 20
	_, err := harness.Gate(fixed, lapsing, harness.DefaultThresholds(), 0)
	assert.ErrorContains(t, err, "20 of 80 trace runs unanswered")
}

func TestNoiseElsewhereHidesNoCollapsedTask(t *testing.T) {
	noisy := func(task, run int) bool { return task > 0 && task%10 == run }
	collapsed := func(task, run int) bool { return task == 0 || noisy(task, run) }
	r := gate(t, repeated("a", 40, 10, noisy), repeated("b", 40, 10, collapsed))
	assert.Equal(t, harness.Regressed, r.Verdict)
	assert.Contains(t, r.Comparisons[0].Metrics[2].Reason, "every new run of 1 task (t0)")
}

func TestCostIsGated(t *testing.T) {
	costing := func(repeats, tokens int) harness.Input {
		in := repeated("a", 10, repeats, never)
		in.Result.Scores[0].Usage = &harness.Usage{Requests: 10 * repeats, InputTokens: tokens * 10 * repeats}
		in.Result.Scores[0].Seconds = float64(20 * repeats)
		return in
	}
	base := costing(1, 100)
	assert.Equal(t, harness.OK, gate(t, base, costing(5, 199)).Verdict)
	assert.Equal(t, harness.Regressed, gate(t, base, costing(1, 200)).Verdict)
	assert.Equal(t, harness.Inconclusive, gate(t, base, costing(1, 0)).Verdict, "undeclared tokens are not free")
	assert.Equal(t, harness.OK, gate(t, base, costing(1, 200), func(l *harness.Thresholds) { l.MaxGrowth["tokens"] = 3 }).Verdict)
	for name, spent := range map[string]float64{"tokens": 100, "requests": 1, "seconds": 2} {
		assert.Equal(t, harness.OK, gate(t, base, base, func(l *harness.Thresholds) { l.Budgets[name] = spent }).Verdict, name)
		assert.True(t, gate(t, base, base, func(l *harness.Thresholds) { l.Budgets[name] = spent - 0.5 }).Finding(), name)
	}
}

// linker answers every trace with the same edges.
type linker []trace.Edge

func (linker) Name() string { return "linker" }

func (l linker) Predict(context.Context, *trace.Trace) ([]trace.Link, error) {
	links := make([]trace.Link, len(l))
	for i, e := range l {
		links[i].Edge = e
	}
	return links, nil
}

// evaluated scores l on a trace for each id, whose user is given.
func evaluated(t *testing.T, l linker, opts harness.Options, users ...string) harness.Input {
	var records []*trace.Record
	for i, user := range users {
		r := &trace.Record{Trace: *tracetest.Events(t,
			`{"call":"login","args":{"user":"`+user+`"},"output":{"access_token":"canary-8f3a91bc77"}}`,
			`{"call":"find","output":{"id":"W-1042"}}`,
			`{"call":"pay","args":{"access_token":"canary-8f3a91bc77","order":"W-1042","note":"hello"}}`)}
		r.Trace.ID = fmt.Sprint("t", i)
		r.Key = trace.Key{HasEdges: true, Edges: []trace.Edge{{Producer: 0, Consumer: 2}}}
		records = append(records, r)
	}
	r, err := harness.Evaluate(t.Context(), []*datasets.Dataset{datasets.New("d", records)}, []harness.Method{l}, opts)
	require.NoError(t, err)
	return harness.Input{Name: "r", Result: r}
}

func TestBrokenTracesShowTheirEdges(t *testing.T) {
	opts := harness.Options{Inspect: 1, Repeats: 2}
	base := evaluated(t, linker{{Consumer: 2}, {Consumer: 1}}, opts, "kim")
	next := evaluated(t, linker{{Producer: 1, Consumer: 2}, {Consumer: 1}}, opts, "kim")
	want := []harness.EdgeChange{
		{ID: "t0", Change: "lost", Edge: trace.Edge{Consumer: 2}, Producer: "login", Consumer: "pay", Args: []string{"access_token"}, New: 2},
		{ID: "t0", Change: "gained", Edge: trace.Edge{Producer: 1, Consumer: 2}, Producer: "find", Consumer: "pay", Args: []string{"order"}, New: 2},
	}
	assert.Equal(t, want, gate(t, base, next).Grounds.Rows[0].Edges)
	assert.NotContains(t, fmt.Sprint(next.Result.Scores[0].Faults), "canary")

	base.Result.Scores[0].Faults = nil
	assert.Empty(t, gate(t, base, next).Grounds.Rows[0].Edges, "the base's mistakes are unknown")
}

func TestTimeIsKeptOnlyOnRequest(t *testing.T) {
	assert.Zero(t, evaluated(t, nil, harness.Options{}, "kim").Result.Scores[0].Seconds)
	timed := evaluated(t, nil, harness.Options{Timed: true, Repeats: 100}, "kim")
	assert.Positive(t, timed.Result.Scores[0].Seconds)
	assert.Equal(t, "seconds", gate(t, timed, timed).Comparisons[0].Metrics[3].Metric)
}

func TestSuitesChange(t *testing.T) {
	right := linker{{Consumer: 2}}
	on := func(users ...string) harness.Input { return evaluated(t, right, harness.Options{}, users...) }
	base := on("a", "b")
	allow := func(l *harness.Thresholds) { l.AllowRemoved = true }

	r := gate(t, base, on("a", "b", "c"))
	assert.Equal(t, harness.OK, r.Verdict)
	assert.Equal(t, []string{"t2"}, r.Grounds.Rows[0].Added)
	assert.Equal(t, harness.Regressed, gate(t, base, evaluated(t, nil, harness.Options{}, "a", "b", "c")).Verdict)
	for name, next := range map[string]harness.Input{"removed": on("a"), "edited": on("a", "x", "c")} {
		r := gate(t, base, next)
		assert.True(t, r.Finding(), name)
		assert.Equal(t, []string{"t1"}, r.Grounds.Rows[0].Removed, name)
		assert.Equal(t, harness.OK, gate(t, base, next, allow).Verdict, name)
	}
	_, err := harness.Gate(base, on("x", "y"), harness.Thresholds{AllowRemoved: true}, 0)
	assert.ErrorContains(t, err, "got no trace that is the same")
}

func TestAnAddedWorkflowIsWelcomeIfProved(t *testing.T) {
	verified := func(all ...verify.Verification) harness.Input {
		r := harness.NewResult("verify", 0)
		r.SetVerifications(all, "digest")
		return harness.Input{Result: r}
	}
	one := verify.Verification{Name: "one", Verdict: verify.Proved}
	two := verify.Verification{Name: "two", Verdict: verify.Proved}
	assert.Equal(t, harness.OK, gate(t, verified(one), verified(one, two)).Verdict)
	assert.True(t, gate(t, verified(one, two), verified(one)).Finding())
	unproved := verified(one, verify.Verification{Name: "two"})
	assert.True(t, gate(t, verified(one), unproved).Finding())
	assert.Equal(t, harness.OK, gate(t, verified(one), unproved, allowAdded).Verdict)
}

func allowAdded(l *harness.Thresholds) { l.AllowAddedFailures = true }

func TestAnAddedTraceMustComply(t *testing.T) {
	assert.Equal(t, harness.OK, gate(t, graded("c"), graded("c", "c", "x")).Verdict)
	assert.True(t, gate(t, graded("c"), graded("c", "b")).Finding())
	assert.Equal(t, harness.OK, gate(t, graded("c"), graded("c", "b"), allowAdded).Verdict)

	twoSets := graded("c", "b")
	twoSets.Result.Traces[1].Dataset = "e"
	twoSets.Result.Compliance = append(twoSets.Result.Compliance, harness.Compliance{Dataset: "e"})
	_, err := harness.Gate(graded("c"), twoSets, harness.DefaultThresholds(), 0)
	assert.ErrorContains(t, err, "--allow-added-failures")
	assert.Equal(t, harness.OK, gate(t, graded("c"), twoSets, allowAdded).Verdict)
}

func TestAnAddedTraceHidesNoEditFromAnOldBase(t *testing.T) {
	base := input("a", missing(0, 10))
	next := input("b", missing(0, 11))
	next.Result.Provenance.Datasets[0].Digest = "other"
	_, err := harness.Gate(base, next, harness.DefaultThresholds(), 0)
	assert.ErrorContains(t, err, "too old to show an edited trace")
	assert.Equal(t, harness.OK, gate(t, base, next, func(l *harness.Thresholds) { l.AllowRemoved = true }).Verdict)
}

func TestAProgramRunOnceMayNotOnlyGetWorse(t *testing.T) {
	program := func(repeats int, misses ...int) harness.Input {
		in := repeated("mine", 60, repeats, func(task, _ int) bool { return slices.Contains(misses, task) })
		for i := range in.Result.Scores[0].PerTrace {
			in.Result.Scores[0].PerTrace[i].Digest = "same"
		}
		return in
	}
	assert.True(t, gate(t, program(1), program(1, 4)).Finding())
	assert.True(t, gate(t, program(1), program(3, 4)).Finding())
	assert.True(t, gate(t, program(3, 9), program(1, 4, 9)).Finding())
	assert.False(t, gate(t, program(1, 0), program(1, 4)).Finding(), "changes both ways may be noise")

	skill := program(1, 4)
	skill.Result.Scores[0].Usage = &harness.Usage{Requests: 60}
	assert.False(t, gate(t, program(1), skill).Finding(), "a model is known to have noise")
}

// graded has a trace for each letter: c complies, b is broken and x is excluded.
// Each word is a task.
func graded(words ...string) harness.Input {
	statuses := map[rune]grade.Status{'c': grade.Compliant, 'b': grade.Broken, 'x': grade.Excluded}
	r := harness.NewResult("grade", 0)
	r.Provenance.Datasets = []harness.DatasetInfo{{Name: "d", Digest: fmt.Sprint(words)}}
	r.Compliance = []harness.Compliance{{Dataset: "d", ScenarioDigests: map[string]string{}}}
	for task, word := range words {
		name := fmt.Sprint("s", task)
		r.Compliance[0].ScenarioDigests[name] = "checks"
		for run, letter := range word {
			r.Traces = append(r.Traces, grade.TraceGrade{
				ID: fmt.Sprint(name, "/", run), Dataset: "d", Task: name, Scenario: name,
				Status: statuses[letter], Compliant: letter == 'c',
			})
		}
	}
	return harness.Input{Result: r}
}

func TestComplianceIsGatedItemByItem(t *testing.T) {
	assert.Equal(t, harness.Regressed, gate(t, graded("c", "b", "b"), graded("b", "c", "c")).Verdict)
	assert.Equal(t, harness.OK, gate(t, graded("c", "b"), graded("c", "c")).Verdict)
	assert.True(t, gate(t, graded("c", "b"), graded("c", "x")).Finding(), "emptying a run removes it")

	weakened := graded("c", "c")
	weakened.Result.Compliance[0].ScenarioDigests["s1"] = "fewer checks"
	assert.True(t, gate(t, graded("c", "b"), weakened).Finding())

	played := func(words ...string) harness.Input {
		in := graded(words...)
		in.Result.SuiteRun = &agent.Report{}
		return in
	}
	assert.Equal(t, harness.OK, gate(t, played("cccb", "cccc"), played("bccc", "cccc")).Verdict, "repeats have no order")
	assert.Equal(t, harness.Regressed, gate(t, played("cccc", "bbbc"), played("bbbb", "cccc")).Verdict)
}

func TestANewWrongStateIsNotOffset(t *testing.T) {
	tested := func(first, second harness.CaseOutcome) harness.Input {
		r := harness.NewResult("loo", 0)
		r.Provenance.Datasets = []harness.DatasetInfo{{Name: "d", Digest: "abc"}}
		cases := []harness.HoldoutCase{{ID: "a", Outcome: first}, {ID: "b", Outcome: second}}
		r.SetHoldouts([]harness.Holdout{{Dataset: "d", PerCase: cases}}, 0)
		return harness.Input{Result: r}
	}
	base := tested(harness.CaseEscalated, harness.CaseWrong)
	assert.Equal(t, harness.Regressed, gate(t, base, tested(harness.CaseWrong, harness.CasePassed)).Verdict)
	assert.Equal(t, harness.OK, gate(t, base, tested(harness.CaseEscalated, harness.CasePassed)).Verdict)
}
