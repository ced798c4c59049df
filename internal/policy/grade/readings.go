package grade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

const (
	// mostOpenCalls bounds the unanswered calls that are tried both ways, since each doubles the work.
	mostOpenCalls = 6
	// longestDetail keeps a reason to about two lines of a report.
	longestDetail = 200
)

// findings are what the rules say of one reading of a trace.
type findings struct {
	failures  []harness.Failure
	guesses   []harness.Failure
	undecided []string
}

// newGrade fills in what no rule decides.
func newGrade(record *trace.Record) harness.TraceGrade {
	t := &record.Trace
	g := harness.TraceGrade{
		ID:         t.ID,
		Task:       t.Task,
		Calls:      len(t.Calls()),
		Failures:   []harness.Failure{},
		RightState: cmp.Or(record.Key.StateOK, t.Success),
	}
	if reason := t.Excluded(); reason != "" {
		var secrets secret.Set
		secrets.AddTrace(t)
		g.Excluded = plain.Clip(secrets.Scrub(reason), longestDetail)
		g.RightState = nil
	}
	if slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Orphan }) {
		g.Gaps = append(g.Gaps, "the log holds the result of a call that it does not show")
	}
	return g
}

// judge adds to g what holds however the unanswered calls ended. Each may have
// worked or failed, so a rule that turns on which is undecided. Only the calls of
// tools that matter are tried both ways.
func judge(g *harness.TraceGrade, t *trace.Trace, matters func(tool string) bool, read func([]policy.Call) findings) {
	var open []int
	for i, call := range t.Calls() {
		if call.Unanswered && !call.Failed() && matters(call.Tool) {
			open = append(open, i)
		}
	}
	calls := Calls(t)
	// Nothing is sure after an open call that is not tried both ways.
	lastSure := len(calls)
	if len(open) > mostOpenCalls {
		g.Gaps = append(g.Gaps, fmt.Sprintf("%d calls have no result", len(open)))
		lastSure = open[mostOpenCalls]
		open = open[:mostOpenCalls]
	}

	readings := make([]findings, 1<<len(open))
	for failed := range readings {
		for bit, i := range open {
			calls[i].Failed = failed>>bit&1 == 1
		}
		readings[failed] = read(calls)
	}
	sure := func(f harness.Failure) bool {
		lacks := func(other findings) bool {
			return !slices.ContainsFunc(other.failures, func(o harness.Failure) bool {
				return o.Rule == f.Rule && o.Call == f.Call
			})
		}
		return f.Call <= lastSure && (len(readings) == 1 || !slices.ContainsFunc(readings, lacks))
	}

	g.Guesses = readings[0].guesses
	for i, reading := range readings {
		for _, rule := range reading.undecided {
			g.Undecided = once(g.Undecided, rule)
		}
		for _, f := range reading.failures {
			if !sure(f) {
				g.Undecided = once(g.Undecided, f.Rule)
			} else if i == 0 {
				g.Failures = append(g.Failures, f)
			}
		}
		if i > 0 && len(g.Guesses) == 0 {
			for _, f := range reading.guesses {
				g.Undecided = once(g.Undecided, f.Rule)
			}
		}
	}
}

// countCalls counts the writes, and the calls to tools that neither the model nor others lists.
func countCalls(g *harness.TraceGrade, t *trace.Trace, m *policy.Model, others []trace.Tool) {
	early := map[int]bool{}
	for _, f := range g.Failures {
		if awaitsCall(policy.Kind(f.Kind)) {
			early[f.Call] = true
		}
	}
	for i, call := range t.Calls() {
		tool := m.Tool(call.Tool)
		switch {
		case tool == nil && !slices.ContainsFunc(others, func(o trace.Tool) bool { return o.Name == call.Tool }):
			g.UnknownCalls++
			g.UnknownTools = once(g.UnknownTools, call.Tool)
		case tool != nil && tool.Writes:
			g.Writes++
			if early[i] {
				g.Premature++
			}
		}
	}
}

func awaitsCall(kind policy.Kind) bool {
	return kind == policy.MissingAnchor || kind == policy.WrongOrder
}
