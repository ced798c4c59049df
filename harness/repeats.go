package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/trace"
)

// Usage is what a model's answers cost when they were first given, as its
// server declared. A replay from a cache reports the same.
type Usage struct {
	Requests     int `json:"requests"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
}

// Repeats shows how a method varies between runs over the same traces.
type Repeats struct {
	// Runs starts with the run that the score itself describes.
	Runs []Run `json:"runs"`
	// A spread is nil unless at least two runs have that rate.
	Precision *Spread `json:"precision"`
	Recall    *Spread `json:"recall"`
	F1        *Spread `json:"f1"`
}

// A Run is one of a score's repeats, with the same intervals as a [Score].
type Run struct {
	Unanswered int   `json:"unanswered"`
	TP         int   `json:"tp"`
	FP         int   `json:"fp"`
	FN         int   `json:"fn"`
	Precision  *Rate `json:"precision"`
	Recall     *Rate `json:"recall"`
	F1         *Rate `json:"f1"`
	// Changed counts the traces whose counts differ from the first run's.
	Changed int `json:"changed"`
	// Error describes the first unanswered trace.
	Error string `json:"error,omitempty"`
	// Traces holds those that did not fare as in the first run.
	Traces []RunTrace `json:"traces,omitempty"`
}

// A RunTrace is how one trace fared in a later run.
type RunTrace struct {
	// Trace is a position in the score's PerTrace.
	Trace int    `json:"trace"`
	TP    int    `json:"tp"`
	FP    int    `json:"fp"`
	FN    int    `json:"fn"`
	Error string `json:"error,omitempty"`
}

// A Spread describes one rate over the runs. SD is the sample standard deviation.
type Spread struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

// scoreRuns scores part, a sample of whole, once for each repeat.
func scoreRuns(ctx context.Context, whole, part *datasets.Dataset, methods []Method, opts Options) ([]Score, error) {
	batch, err := newBatch(ctx, whole, part, methods)
	if err != nil {
		return nil, err
	}
	var first []Score
	usage := make([]*Usage, len(methods))
	for batch.Repeat = range max(opts.Repeats, 1) {
		spent := make([]time.Duration, len(methods))
		if err := prepare(ctx, part, methods, batch, usage, spent); err != nil {
			return nil, err
		}
		scores, err := scoreAll(ctx, part, methods, opts)
		if err != nil {
			return nil, err
		}
		if opts.Timed {
			for i := range scores {
				scores[i].Seconds += spent[i].Seconds()
			}
		}
		if first == nil {
			if err := checkScored(scores); err != nil {
				return nil, fmt.Errorf("%s: nothing to evaluate: %w", part.Name, err)
			}
			first = scores
		}
		for i := range first {
			first[i].Usage = usage[i]
			if opts.Repeats > 1 {
				first[i].addRun(&scores[i])
			}
		}
	}
	return first, nil
}

// newBatch lists the ids, if any method needs them. That also finds a bad
// line before a model has been paid.
func newBatch(ctx context.Context, whole, part *datasets.Dataset, methods []Method) (b Batch, err error) {
	b.Dataset = part.Name
	if !slices.ContainsFunc(methods, func(m Method) bool { _, ok := m.(Batcher); return ok }) {
		return b, nil
	}
	for r := range records(ctx, whole, &err) {
		b.AllIDs = append(b.AllIDs, r.Trace.ID)
	}
	for r := range records(ctx, part, &err) {
		if r.Key.HasEdges {
			b.IDs = append(b.IDs, r.Trace.ID)
		}
	}
	return b, err
}

// prepare hands the batch to each [Batcher], and adds to that method's usage and time.
func prepare(
	ctx context.Context, d *datasets.Dataset, methods []Method, b Batch, usage []*Usage, spent []time.Duration,
) error {
	var readErr error
	b.Traces = func(yield func(*trace.Trace) bool) {
		for r := range records(ctx, d, &readErr) {
			if blind := r.Trace; r.Key.HasEdges && !yield(&blind) {
				return
			}
		}
	}
	for i, m := range methods {
		batcher, ok := m.(Batcher)
		if !ok || len(b.IDs) == 0 {
			continue
		}
		start := time.Now()
		u, err := batcher.Prepare(ctx, b)
		spent[i] += time.Since(start)
		switch sum := usage[i]; {
		case readErr != nil:
			return readErr
		case err != nil:
			return fmt.Errorf("%s: %s: %w", d.Name, m.Name(), err)
		case u != nil && sum != nil:
			usage[i] = &Usage{sum.Requests + u.Requests, sum.InputTokens + u.InputTokens, sum.OutputTokens + u.OutputTokens}
		case u != nil:
			usage[i] = u
		}
	}
	return nil
}

func (s *Score) addRun(o *Score) {
	run := Run{Unanswered: o.Unanswered, TP: o.TP, FP: o.FP, FN: o.FN, Precision: o.Precision, Recall: o.Recall, F1: o.F1}
	for i, t := range o.PerTrace {
		was := s.PerTrace[i]
		if t.TP != was.TP || t.FP != was.FP {
			run.Changed++
		}
		if t != was {
			run.Traces = append(run.Traces, RunTrace{Trace: i, TP: t.TP, FP: t.FP, FN: t.FN, Error: t.Error})
		}
	}
	if o != s {
		s.mergeFaults(o.Faults)
		s.Seconds += o.Seconds
	}
	if o.Unanswered > 0 {
		run.Error = o.firstError()
	}
	if s.Repeats == nil {
		s.Repeats = new(Repeats)
	}
	r := s.Repeats
	r.Runs = append(r.Runs, run)
	r.Precision = spread(r.Runs, func(r Run) *Rate { return r.Precision })
	r.Recall = spread(r.Runs, func(r Run) *Rate { return r.Recall })
	r.F1 = spread(r.Runs, func(r Run) *Rate { return r.F1 })
}

func spread(runs []Run, of func(Run) *Rate) *Spread {
	var values []float64
	for _, run := range runs {
		if r := of(run); r != nil {
			values = append(values, r.Value)
		}
	}
	if len(values) < 2 {
		return nil
	}
	s := &Spread{Mean: values[0], Min: slices.Min(values), Max: slices.Max(values)}
	if s.Min < s.Max { // Rounding would give equal runs a spread.
		// These fail only on an empty list.
		s.Mean, _ = stats.Mean(values)
		s.SD, _ = stats.StandardDeviationSample(values)
	}
	return s
}

// laterRuns returns the repeats after the one that the score describes.
func (s *Score) laterRuns() []Run {
	if s.Repeats == nil || len(s.Repeats.Runs) == 0 {
		return nil
	}
	return s.Repeats.Runs[1:]
}

// incomplete reports whether any run left a trace unanswered.
func (s *Score) incomplete() bool {
	return s.Unanswered > 0 || slices.ContainsFunc(s.laterRuns(), func(r Run) bool { return r.Unanswered > 0 })
}
