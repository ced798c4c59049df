package harness_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/bench"
	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/testenv"
)

var sweep = flag.Bool("sweep", false, "simulate the gate at every noise level in docs/reproducing.md")

// regressions counts the seeded comparisons, out of n, that the gate fails.
func regressions(t *testing.T, n int, limits harness.Thresholds, draw func(*rand.Rand) (base, next []harness.TraceScore)) (failed int) {
	t.Helper()
	seeds := make([]uint64, n)
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	for verdict := range parallel.Map(slices.Values(seeds), 0, func(seed uint64) harness.Verdict {
		base, next := draw(rand.New(rand.NewPCG(seed, 1)))
		r, err := harness.Gate(input("base", base), input("new", next), limits, seed)
		if !assert.NoError(t, err) {
			return ""
		}
		return r.Verdict
	}) {
		if verdict == harness.Regressed {
			failed++
		}
	}
	return failed
}

// A simulated run gives the compiler's answer, except on random tasks where it
// lapses into that of most-recent. So its mistakes are real ones, and come in
// clusters.
func TestSimulatedGateOnNestools(t *testing.T) {
	d, err := datasets.Open("nestools", datasets.Options{Dir: testenv.Data(t, "nestools")})
	require.NoError(t, err)
	var methods []harness.Method
	for _, name := range []string{"compiler", "most-recent"} {
		m, err := bench.Method(name, bench.MethodOptions{})
		require.NoError(t, err)
		methods = append(methods, m)
	}
	r, err := harness.Evaluate(t.Context(), []*datasets.Dataset{d}, methods, harness.Options{})
	require.NoError(t, err)
	good, bad := r.Scores[0], r.Scores[1]
	require.Equal(t, good.Traces, good.Clustered.Clusters, "each trace is a task")

	// run loses the given F1 on average.
	run := func(rng *rand.Rand, loss float64) []harness.TraceScore {
		trials := func(s harness.Score) float64 { return float64(2*s.TP + s.FP + s.FN) }
		odds := loss * trials(good) / ((good.F1.Value - loss - bad.F1.Value) * trials(bad))
		traces := slices.Clone(good.PerTrace)
		for i := range traces {
			if rng.Float64() < odds/(1+odds) {
				traces[i] = bad.PerTrace[i]
			}
		}
		return traces
	}
	simulate := func(noise float64) (alarms, caught int) {
		failures := func(drop float64) int {
			return regressions(t, 1000, harness.DefaultThresholds(), func(rng *rand.Rand) (base, next []harness.TraceScore) {
				return run(rng, noise), run(rng, noise+drop)
			})
		}
		alarms, caught = failures(0), failures(0.02)
		t.Logf("noise %.3f: %d of 1000 false alarms, %d of 1000 drops caught", noise, alarms, caught)
		return alarms, caught
	}
	alarms, caught := simulate(0.01)
	assert.LessOrEqual(t, alarms, 50)
	assert.GreaterOrEqual(t, caught, 900)
	if *sweep {
		for _, noise := range []float64{0, 0.02, 0.05} {
			alarms, _ := simulate(noise)
			assert.LessOrEqual(t, alarms, 50)
		}
	}
}

// Here a task has 5 traces, which all lose edges, or all gain wrong ones,
// together. No tolerance hides a false alarm.
func TestSimulatedFalseAlarmsWithSharedTasks(t *testing.T) {
	testenv.Long(t)
	alarms := func(n, tasks int, named bool) int {
		run := func(rng *rand.Rand) (traces []harness.TraceScore) {
			for task := range tasks {
				s := harness.TraceScore{TP: 2 + task%2}
				if named {
					s.Task = fmt.Sprint(task)
				}
				if rng.Float64() < 0.3 {
					s.TP, s.FN = s.TP-2, 2
				}
				if rng.Float64() < 0.3 {
					s.FP = 2
				}
				for range 5 {
					s.ID = fmt.Sprint(len(traces))
					traces = append(traces, s)
				}
			}
			return traces
		}
		failed := regressions(t, n, harness.Thresholds{}, func(rng *rand.Rand) (base, next []harness.TraceScore) { return run(rng), run(rng) })
		t.Logf("%d tasks, named %t: %d of %d false alarms", tasks, named, failed, n)
		return failed
	}
	assert.LessOrEqual(t, alarms(1000, 15, true), 50)
	assert.Greater(t, alarms(100, 15, false), 15, "ignoring tasks must show")
	if *sweep {
		assert.LessOrEqual(t, alarms(1000, 200, true), 50)
	}
}
