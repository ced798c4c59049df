package bench

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/trace"
)

// The paper's Venmo scenario, summed over its three instances.
const (
	venmoRuns   = 3.0
	venmoBefore = 34.0
	venmoAfter  = 11.0
)

// leastInstances is the fewest runs that can tell an input from a constant.
const leastInstances = 2

// A study is what became of one scenario.
type study struct {
	runs int
	// refusal is empty if every job of every run has a workflow.
	refusal string
	// after is the estimate with logins already held, and cold that without.
	after, cold float64
}

func appWorldCases(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "scenario"
	e.Notes = []string{
		"The first two rows are published, and were compiled by a language model. " +
			"We do not know their scenarios' ids, so no row is matched to them and none gets a verdict.",
		"Each scenario is compiled by itself, and counts as compiled only if every job of its traces has a workflow " +
			"that all its traces support. Calls are summed over its traces.",
		"After is an estimate from the same recordings, with logins already held as in the paper; cold includes them. " +
			"No workflow was run in AppWorld. Without repeats is the cheap rival: " +
			"the recorded calls, less look-ups of documentation and exact repeats.",
	}
	e.Rows = []harness.Row{
		c.row("published: Venmo money request", false, false, outcomeText("compiled"),
			publishedCount("runs", venmoRuns), publishedCount("calls before", venmoBefore),
			publishedCount("calls after", venmoAfter)),
		c.row("published: Spotify and Todoist", false, false, outcomeText("refused")),
	}
	instances := map[string][]*trace.Trace{}
	for _, record := range c.records {
		// Instances of a scenario are different requests, not attempts at one.
		t := record.Trace
		t.Task = t.ID
		instances[record.Trace.Task] = append(instances[record.Trace.Task], &t)
	}
	pooled := scenarios(c.records)
	for _, name := range slices.Sorted(maps.Keys(instances)) {
		s, err := r.study(instances[name])
		if err != nil {
			return nil, fmt.Errorf("%s: scenario %s: %w", c.name, name, err)
		}
		e.Rows = append(e.Rows, c.row(name, false, false, s.measures(pooled[name])...))
	}
	return []harness.Experiment{e}, nil
}

func (r *run) study(traces []*trace.Trace) (study, error) {
	s := study{runs: len(traces)}
	opts := compiler.Options{Support: max(len(traces), leastInstances), Workers: r.opts.Workers}
	prepared, err := compiler.Prepare(r.ctx, traces, opts)
	if err != nil {
		return s, err
	}
	if len(prepared.Runs) < len(traces) {
		s.refusal = "a trace has no useful call"
		return s, nil
	}
	b, err := compiler.Compile(r.ctx, traces, nil, opts)
	if err != nil {
		return s, err
	}
	found, _ := compiling.Account(b, r.opts.Seed)
	for _, in := range found {
		switch {
		case in.Status == harness.Refused:
			s.refusal = in.Cause
			return s, nil
		case in.Supported < in.Jobs:
			s.refusal = "a trace does not fit the workflow"
			return s, nil
		}
		s.after += in.Calls.Warm.Tool * float64(in.Supported)
		s.cold += in.Calls.Cold.Tool * float64(in.Supported)
	}
	return s, nil
}

func (s study) measures(recorded scenario) []harness.Measure {
	outcome := "compiled"
	after := figure("calls after", math.Round(s.after))
	cold := figure("cold", math.Round(s.cold))
	if s.refusal != "" {
		outcome = "refused: " + s.refusal
		after.Value = nil
		cold.Value = nil
	}
	return []harness.Measure{
		outcomeText(outcome), figure("runs", float64(s.runs)), figure("calls before", float64(recorded.calls)),
		after, cold, figure("without repeats", float64(recorded.calls-recorded.removable)),
	}
}

func outcomeText(text string) harness.Measure {
	return harness.Measure{Name: "outcome", Kind: harness.TextMeasure, Text: text}
}

func publishedCount(name string, n float64) harness.Measure {
	return harness.Measure{Name: name, Kind: harness.NumberMeasure, Published: &n}
}
