package harness

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/trace"
)

// deterministic reports whether a method always gives the same answers. One that
// runs in this process is taken to, and a [Batcher] is not, unless it says otherwise.
func deterministic(m Method) bool {
	if d, ok := m.(interface{ Deterministic() bool }); ok {
		return d.Deterministic()
	}
	_, batches := m.(Batcher)
	return !batches
}

// unmarkedBuiltins are the built-in methods of results that do not say which are deterministic.
var unmarkedBuiltins = []string{
	"compiler", "compiler-hard", "adjacency", "directly-follows", "all-pairs", "recurring-pairs", "value-match",
	"most-recent", "second-recent", "earliest", "random", "unique", "all-survivors", "same-app-login",
	"nearest-login", "first-login", "all-logins",
}

// noiseless goes by the method's name in a result that is too old to say. Such
// a result has no digests of its traces.
func (s *Score) noiseless() bool {
	if len(s.PerTrace) == 0 || s.PerTrace[0].Digest != "" {
		return s.Deterministic
	}
	return s.Deterministic || strings.HasPrefix(s.Method, "file:") || slices.Contains(unmarkedBuiltins, s.Method)
}

// isProgram is true of an exec: method, whatever its label. A result without
// digests is too old to say.
func (s *Score) isProgram() bool {
	return len(s.PerTrace) > 0 && s.PerTrace[0].Digest != "" && !s.Deterministic && s.Usage == nil
}

// recordDigest identifies a trace with its answer key.
func recordDigest(r *trace.Record, enc *trace.Encoder) (string, error) {
	sum := sha256.New()
	if err := enc.Encode(sum, &trace.Record{Trace: r.Trace, Key: r.Key}); err != nil {
		return "", err
	}
	return short(fmt.Sprintf("%x", sum.Sum(nil))), nil
}

// addRuns gives each item of the score's series its counts in every run, unless
// the repeats were saved with their totals alone.
func (s *series) addRuns(runs []Run) {
	s.runs = len(runs)
	s.asked = len(runs) * len(s.items)
	s.allRuns = make([]int, len(evalCounts))
	whole := true
	for _, run := range runs {
		s.allRuns = sumCounts([][]int{s.allRuns, {run.TP, run.FP, run.FN}})
		s.lapses += run.Unanswered
		whole = whole && s.accountsFor(run)
	}
	if !whole {
		return
	}
	for i := range s.items {
		s.items[i].runs = slices.Repeat([][]int{s.items[i].counts}, len(runs))
	}
	for at, run := range runs {
		for _, t := range run.Traces {
			it := &s.items[t.Trace]
			it.runs[at] = []int{t.TP, t.FP, t.FN}
			if it.laterFailure == "" {
				it.laterFailure = t.Error
			}
		}
	}
}

// accountsFor reports whether the run's traces explain its totals.
func (s *series) accountsFor(run Run) bool {
	counts := make([][]int, len(s.items))
	for i, it := range s.items {
		counts[i] = it.counts
	}
	for _, t := range run.Traces {
		if t.Trace < 0 || t.Trace >= len(counts) || min(t.TP, t.FP, t.FN) < 0 {
			return false
		}
		counts[t.Trace] = []int{t.TP, t.FP, t.FN}
	}
	listed := len(counts) > 0 && len(run.Traces) >= run.Changed
	return listed && slices.Equal(sumCounts(counts), []int{run.TP, run.FP, run.FN})
}
