package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
)

// input holds no totals or rates, since a gate must not need them.
func input(name string, traces []harness.TraceScore) harness.Input {
	r := harness.NewResult("eval", 0)
	r.Provenance.Datasets = []harness.DatasetInfo{{Name: "logs", Digest: "abc"}}
	r.Scores = []harness.Score{{Dataset: "logs", Method: name, Unit: harness.ByCall, PerTrace: traces}}
	return harness.Input{Name: name, Result: r}
}

// missing makes n traces of one edge, which the first k miss.
func missing(k, n int) []harness.TraceScore {
	traces := make([]harness.TraceScore, n)
	for i := range traces {
		traces[i] = harness.TraceScore{ID: fmt.Sprint("t", i), TP: 1}
		if i < k {
			traces[i].TP, traces[i].FN = 0, 1
		}
	}
	return traces
}

func TestVerdicts(t *testing.T) {
	oneTask := missing(20, 100)
	sameTask := missing(0, 100)
	for i := range 20 {
		oneTask[i].Task, sameTask[i].Task = "x", "x"
	}
	for name, c := range map[string]struct {
		base, next []harness.TraceScore
		set        func(*harness.Thresholds)
		want       harness.Verdict
		finding    bool
	}{
		"identical":            {missing(1, 2), missing(1, 2), nil, harness.OK, false},
		"better":               {missing(30, 100), missing(0, 100), nil, harness.OK, false},
		"six tasks":            {missing(0, 100), missing(6, 100), nil, harness.Regressed, true},
		"five tasks":           {missing(0, 100), missing(5, 100), nil, harness.Inconclusive, false},
		"one task":             {sameTask, oneTask, nil, harness.Inconclusive, true},
		"predicts nothing":     {missing(0, 10), missing(10, 10), nil, harness.Regressed, true},
		"exactly at tolerance": {missing(0, 2000), missing(10, 2000), nil, harness.OK, false},
		"strict":               {missing(0, 100), missing(5, 100), func(l *harness.Thresholds) { l.Strict = true }, harness.Inconclusive, true},
		"own tolerance":        {missing(0, 100), missing(8, 100), func(l *harness.Thresholds) { l.MaxDrop, l.Tolerances["recall"] = 0.05, 0.1 }, harness.OK, false},
		"at floor":             {missing(1, 10), missing(1, 10), func(l *harness.Thresholds) { l.Floors["recall"] = 0.9 }, harness.OK, false},
		"under floor":          {missing(2, 10), missing(2, 10), func(l *harness.Thresholds) { l.Floors["recall"] = 0.9 }, harness.Regressed, true},
		"floor without figure": {missing(3, 3), missing(3, 3), func(l *harness.Thresholds) { l.Floors["precision"] = 0.1 }, harness.Regressed, true},
	} {
		limits := harness.DefaultThresholds()
		if c.set != nil {
			c.set(&limits)
		}
		slices.Reverse(c.next)
		r, err := harness.Gate(input("a", c.base), input("b", c.next), limits, 0)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, r.Verdict, name)
		assert.Equal(t, c.finding, r.Finding(), name)
	}
}

func TestNotComparable(t *testing.T) {
	for want, spoil := range map[string]func(*harness.Result){
		"other data":      func(r *harness.Result) { r.Provenance.Datasets[0].Digest = "x" },
		"no digest":       func(r *harness.Result) { r.Provenance.Datasets = nil },
		"{sample=5}":      func(r *harness.Result) { r.Provenance.Datasets[0].Parameters = map[string]string{"sample": "5"} },
		"got unit tool":   func(r *harness.Result) { r.Scores[0].Unit = harness.ByTool },
		"1 of 10 traces":  func(r *harness.Result) { r.Scores[0].PerTrace[0].Error = "timed out" },
		"a row for a":     func(r *harness.Result) { r.Scores = append(r.Scores, harness.Score{Dataset: "logs", Method: "c"}) },
		"t0 of size 0":    func(r *harness.Result) { r.Scores[0].PerTrace[0].TP = 0 },
		"nothing to pair": func(r *harness.Result) { r.Scores = nil },
	} {
		next := input("b", missing(0, 10))
		spoil(next.Result)
		_, err := harness.Gate(input("a", missing(0, 10)), next, harness.DefaultThresholds(), 0)
		assert.ErrorContains(t, err, want)
	}
}

func TestCompareCorrectsOverAllResults(t *testing.T) {
	r, err := harness.Compare([]harness.Input{input("a", missing(1, 50)), input("b", missing(9, 50)), input("c", missing(0, 50))}, "", 0)
	require.NoError(t, err)
	worse, better := r.Comparisons[0], r.Comparisons[1]
	recall := worse.Metrics[2]
	assert.InDelta(t, -0.16, recall.Difference.Value, 1e-9)
	assert.InDelta(t, 2.0/256, *recall.P, 1e-9, "the sign test on 8 traces")
	assert.InDelta(t, 6*2.0/256, *recall.PHolm, 1e-9)
	assert.Len(t, worse.Broken, 8)
	assert.Empty(t, worse.Fixed)
	assert.Equal(t, "t0", better.Fixed[0].ID)
	assert.False(t, r.Finding())
}

func TestReadThresholds(t *testing.T) {
	read := func(text string) (harness.Thresholds, error) {
		path := filepath.Join(t.TempDir(), "gate.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return harness.ReadThresholds(path)
	}
	got, err := read("\ufeff# Ours.\r\n---\r\nversion: 1 # one\r\n\r\nstrict: true\r\nfloors:\r\n  f1: 0.9\r\ntolerances: {recall: 1}\r\nbudgets: {tokens: 900}\r\nmax_growth: {requests: 1.5}\r\n")
	require.NoError(t, err)
	want := harness.DefaultThresholds()
	want.Strict, want.Floors["f1"], want.Tolerances["recall"] = true, 0.9, 1
	want.Budgets["tokens"] = 900
	want.MaxGrowth["requests"] = 1.5
	assert.Equal(t, want, got)

	for text, want := range map[string]string{
		"":                                      "got 0 YAML documents",
		"version: 1\nbudgets: {cents: 1}":       `gate.yaml:2: got the cost "cents"`,
		"version: 1\nmax_growth: {tokens: 0.5}": "gate.yaml:2: tokens: got 0.5",
		"strict: true":                          "got no version",
		"version: 2":                            "gate.yaml:1: got version 2",
		"version: 1\nmaxdrop: 0":                `gate.yaml:2: got the key "maxdrop"`,
		"version: 1\nfloors:\n  f2: 0.5":        `gate.yaml:3: got the metric "f2"`,
		"version: 1\nfloors:\n  f1: 90":         "gate.yaml:3: f1: got 90",
		"version: 1\nfloors:\n  f1:":            "gate.yaml:3: f1: got ",
		"version: 1\nmax_drop: 0,5":             "gate.yaml:2: max_drop: got 0,5",
		"version: 1\nmax_drop: nan":             "gate.yaml:2: max_drop: got NaN",
		"version: 1\nversion: 1":                "gate.yaml:2:",
		"version: 1\n---\nfloors: {f1: .9}":     "got 2 YAML documents",
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestUnansweredTracesCannotHideADrop(t *testing.T) {
	for name, c := range map[string]struct {
		base, next harness.TraceScore
		lost       int
		want       harness.Verdict
	}{
		"in base":     {harness.TraceScore{FN: 30, Error: "timed out"}, harness.TraceScore{TP: 30}, 20, harness.Inconclusive},
		"in new":      {harness.TraceScore{FP: 30}, harness.TraceScore{Error: "timed out"}, 0, harness.OK},
		"and no drop": {harness.TraceScore{FN: 30, Error: "timed out"}, harness.TraceScore{TP: 30}, 0, harness.OK},
	} {
		base, next := input("a", append(missing(0, 200), c.base)), input("b", append(missing(c.lost, 200), c.next))
		r, err := harness.Gate(base, next, harness.DefaultThresholds(), 0)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, r.Verdict, name)
		assert.Equal(t, c.next.Error != "", len(r.Comparisons[0].Fixed) == 0, "%s: only an answer fixes a trace", name)
		assert.Equal(t, c.next.Error != "", len(r.Comparisons[0].Broken) > c.lost, "%s: losing an answer breaks a trace", name)
	}
}

// These repeats are stored with their totals alone.
func TestALuckyFirstRunHidesNoDrop(t *testing.T) {
	// Each number is how many of 10 edges a run missed.
	repeated := func(name string, misses ...int) harness.Input {
		in := input(name, missing(misses[0], 10))
		if len(misses) > 1 {
			r := new(harness.Repeats)
			for _, k := range misses {
				r.Runs = append(r.Runs, harness.Run{TP: 10 - k, FN: k, Changed: max(k-misses[0], misses[0]-k)})
			}
			in.Result.Scores[0].Repeats = r
		}
		return in
	}
	for name, c := range map[string]struct {
		base, next []int
		floor      float64
		want       harness.Verdict
	}{
		"steady":                 {[]int{1}, []int{1, 1, 1}, 0.9, harness.OK},
		"as unsteady as before":  {[]int{0, 4}, []int{0, 3, 3}, 0, harness.OK},
		"worse later":            {[]int{0}, []int{0, 3, 3}, 0, harness.Inconclusive},
		"base was better later":  {[]int{3, 0, 0}, []int{3, 3, 3}, 0, harness.Inconclusive},
		"under floor later":      {[]int{0, 3, 3}, []int{0, 3, 3}, 0.9, harness.Regressed},
		"floor outranks a doubt": {[]int{0}, []int{1, 3, 3}, 0.9, harness.Regressed},
	} {
		limits := harness.DefaultThresholds()
		limits.Floors["recall"] = c.floor
		r, err := harness.Gate(repeated("a", c.base...), repeated("b", c.next...), limits, 0)
		require.NoError(t, err)
		assert.Equal(t, c.want, r.Verdict, name)
		assert.Equal(t, c.want != harness.OK, r.Finding(), name)
	}
	assert.Empty(t, gate(t, repeated("a", 0), repeated("b", 0, 0, 0)).Warnings)
}
