package grade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

const (
	// mostOpenCalls bounds the calls of unknown outcome that are tried both ways, since each doubles the work.
	mostOpenCalls = 6
	// LongestDetail keeps a reason to about two lines of a report.
	LongestDetail = 200
)

// Findings are what the rules say of one reading of a trace.
type Findings struct {
	Failures  []Failure
	Guesses   []Failure
	Undecided []string
}

// New starts the grade of a record, with the fields that no rule decides.
func New(record *trace.Record) TraceGrade {
	t := &record.Trace
	g := TraceGrade{
		ID:         t.ID,
		Task:       t.Task,
		Calls:      len(t.Calls()),
		Failures:   []Failure{},
		RightState: cmp.Or(record.Key.StateOK, t.Success),
	}
	if reason := t.Excluded(); reason != "" {
		var secrets secret.Set
		secrets.AddTrace(t)
		g.Excluded = plain.Clip(secrets.Scrub(reason), LongestDetail)
		g.RightState = nil
	}
	if slices.ContainsFunc(t.Events, func(e trace.Event) bool { return e.Orphan }) {
		g.Gaps = append(g.Gaps, "the log holds the result of a call that it does not show")
	}
	return g
}

// A breach names a failure, whichever reading it is in.
type breach struct {
	rule string
	call int
}

// Judge adds to g what holds however the calls of unknown outcome ended: those
// with no result, and those whose answer was lost, as in a time-out. Each may have
// worked or failed, so a rule that turns on which is undecided. Only the calls of
// tools that matter are tried both ways.
func (g *TraceGrade) Judge(
	t *trace.Trace, m *policy.Model, matters func(tool string) bool, read func([]policy.Call) Findings,
) {
	isOpen := func(call *trace.Call) bool {
		tool := t.Tool(call.Tool)
		reads := tool != nil && tool.Effect == trace.Read
		return matters(call.Tool) && (unanswered(call) || lost(call) && !reads)
	}
	g.judge(t, m, isOpen, read)
}

func (g *TraceGrade) judge(
	t *trace.Trace, m *policy.Model, isOpen func(*trace.Call) bool, read func([]policy.Call) Findings,
) {
	var open []int
	for i, call := range t.Calls() {
		if isOpen(call) {
			open = append(open, i)
		}
	}
	calls := Calls(t, m)
	// Nothing is sure after an open call that is not tried both ways.
	lastSure := len(calls)
	if len(open) > mostOpenCalls {
		g.Gaps = append(g.Gaps, fmt.Sprintf("%d calls have no result", len(open)))
		lastSure = open[mostOpenCalls]
		open = open[:mostOpenCalls]
	}

	readings := make([]Findings, 1<<len(open))
	// found counts the readings that have each failure.
	found := map[breach]int{}
	for failed := range readings {
		for bit, i := range open {
			calls[i].Failed = failed>>bit&1 == 1
		}
		readings[failed] = read(calls)
		own := map[breach]bool{}
		for _, f := range readings[failed].Failures {
			own[breach{f.Rule, f.Call}] = true
		}
		for at := range own {
			found[at]++
		}
	}
	sure := func(f Failure) bool { return f.Call <= lastSure && found[breach{f.Rule, f.Call}] == len(readings) }

	g.Guesses = readings[0].Guesses
	for i, reading := range readings {
		for _, rule := range reading.Undecided {
			g.Undecided = once(g.Undecided, rule)
		}
		for _, f := range reading.Failures {
			if !sure(f) {
				g.Undecided = once(g.Undecided, f.Rule)
			} else if i == 0 {
				g.Failures = append(g.Failures, f)
			}
		}
		if i > 0 && len(g.Guesses) == 0 {
			for _, f := range reading.Guesses {
				g.Undecided = once(g.Undecided, f.Rule)
			}
		}
	}
}

// CountCalls counts the writes, and the calls to tools that neither the model nor others lists.
func (g *TraceGrade) CountCalls(t *trace.Trace, m *policy.Model, others []trace.Tool) {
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
