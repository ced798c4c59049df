package datasets

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tracebench/tracebench/datasets/internal/dialog"
	"github.com/tracebench/tracebench/datasets/internal/source"
	"github.com/tracebench/tracebench/trace"
)

// oddities are the counts that come with a warning.
var oddities = []struct{ key, warning string }{
	{"skipped", "malformed records, skipped"},
	{"bad_arguments", "calls whose arguments are not JSON, or not an object, kept as raw_args"},
	{"unanswered_calls", "calls with no result, kept and marked unanswered"},
	{"orphan_results", "results with no call, kept as system messages marked orphan"},
	{"incomplete", "traces marked incomplete, which teach nothing and are not graded"},
	{"folded_requests", "requests that a later one continues, folded into it"},
	{"overlapping_requests", "requests that repeat another's call, with its id, but go another way; " +
		"those calls count twice"},
	{"missing_history", "requests whose previous_response_id is not in the log, kept without that history"},
	{"repeated_ids", "traces that repeat an earlier id or content, kept with a suffix"},
}

// A survey is what one pass over the logs found.
type survey struct {
	digest string
	// synthetic is set if any record is.
	synthetic bool
	counts    map[string]int
	first     map[string]string
	// refusal is about the first trace that a reader found incomplete.
	refusal error
	// previous holds the response ids that requests continue from.
	previous map[string]bool
	// requests are those of API traffic, and calls holds their calls.
	requests []request
	calls    map[uint64]bool
	// trajectories holds the entries of ATIF files, and included the files that others refer to.
	trajectories map[string][]int
	included     []string
}

func newSurvey() *survey {
	return &survey{
		counts: map[string]int{"traces": 0, "calls": 0, "skipped": 0}, first: map[string]string{},
		previous: map[string]bool{}, calls: map[uint64]bool{}, trajectories: map[string][]int{},
	}
}

func place(at source.Line) string { return fmt.Sprintf("%s:%d", at.Path, at.Number) }

func (s *survey) note(key, where string) {
	if s.counts[key]++; s.counts[key] == 1 {
		s.first[key] = where
	}
}

func (s *survey) link(e entry, history map[string]*dialog.Exchange) {
	if why := e.record.Trace.Incomplete; why != "" && e.reader != traceReader && s.refusal == nil {
		s.refusal = e.at.Errorf("calls may be missing: %s", why)
	}
	if e.reader == atifReader {
		path := filepath.Clean(e.file)
		s.trajectories[path] = append(s.trajectories[path], e.index)
		s.included = append(s.included, e.includes...)
	}
	x := e.exchange
	if x == nil {
		return
	}
	if x.Previous != "" {
		s.previous[x.Previous] = true
	}
	if x.Previous != "" && history[x.Previous] == nil {
		s.note("missing_history", place(e.at))
	}
	repeats := func(call dialog.CallLink) bool { return call.Named && s.calls[call.Hash] }
	if slices.ContainsFunc(e.links.Calls, repeats) {
		s.note("overlapping_requests", place(e.at))
	}
	for _, call := range e.links.Calls {
		s.calls[call.Hash] = true
	}
	if len(e.links.Steps) > 0 {
		s.requests = append(s.requests, request{e.index, e.links, cost{x.Usage(), x.Period}})
	}
}

func (s *survey) count(r *trace.Record, at source.Line, renamed bool) {
	s.counts["traces"]++
	s.synthetic = s.synthetic || r.Synthetic
	if renamed {
		s.note("repeated_ids", place(at))
	}
	if r.Trace.Incomplete != "" {
		s.note("incomplete", place(at)+": "+r.Trace.Incomplete)
	}
	for _, e := range r.Trace.Events {
		if e.Orphan {
			s.note("orphan_results", place(at))
		}
		if e.Call == nil {
			continue
		}
		s.counts["calls"]++
		if e.Call.RawArgs != "" {
			s.note("bad_arguments", place(at))
		}
		if e.Call.Unanswered {
			s.note("unanswered_calls", place(at))
		}
	}
}

func (s *survey) warnings() []string {
	var warnings []string
	for _, o := range oddities {
		if n := s.counts[o.key]; n > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %d (first at %s)", o.warning, n, s.first[o.key]))
		}
	}
	return warnings
}
