// Package synth turns the jobs of one intent into a workflow. It works
// backwards from the writes: each argument is explained by an expression that
// is true on the recordings, and a read is added only when an explanation needs it.
package synth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// Options carry what is known from outside the intent.
type Options struct {
	// Static has the scope of each look-up that is declared static, and never varied.
	Static map[string]string
	// Contrary are the jobs in which a like request did not lead to these writes,
	// and Signs tell some of them from the intent's own.
	Contrary []*intents.Job
	Signs    []intents.Sign
	// Strays are jobs of other clusters that may be of this intent all the same.
	Strays []*intents.Job
	// Allowed, if set, limits the edges along which values may be traced.
	Allowed func(*denoise.Run, trace.Edge) bool
	Workers int
}

// A Refusal says why an intent has no workflow.
type Refusal struct {
	Reason string
	// Traces are the ids of the traces at fault.
	Traces []string
}

func (r *Refusal) Error() string { return r.Reason }

const (
	// maxSample bounds the jobs that the search looks at first. Every job is
	// then checked, and those that contradict the result join the search.
	maxSample = 80
	maxRounds = 4
	// maxFresh bounds those that join it in one round.
	maxFresh = 20
)

// A Result is a workflow and the jobs that it is consistent with.
type Result struct {
	Workflow *workflow.Workflow
	Support  []*intents.Job
	// Counts has, for each of those jobs, an entry for each node in sorted order.
	Counts [][]Count
}

// Synthesize returns an intent's workflow, or a
// *Refusal. The jobs have the same effects, and are in a canonical order.
func Synthesize(jobs []*intents.Job, opts Options) (Result, error) {
	sample := spread(jobs)
	for round := 1; ; round++ {
		w, err := build(sample, opts)
		if err != nil {
			return Result{}, err
		}
		result, sorted := Result{Workflow: w}, w.Sorted()
		var against, fresh []*intents.Job
		var cause error
		type verdict struct {
			job    *intents.Job
			counts []Count
			err    error
		}
		for v := range parallel.Map(slices.Values(jobs), opts.Workers, func(j *intents.Job) verdict {
			counts, err := CheckSorted(w, sorted, j, nil)
			return verdict{j, counts, err}
		}) {
			j, err := v.job, v.err
			if err == nil {
				result.Support, result.Counts = append(result.Support, j), append(result.Counts, v.counts)
				continue
			}
			against = append(against, j)
			cause = cmp.Or(cause, err)
			if len(fresh) < maxFresh && !slices.Contains(sample, j) {
				fresh = append(fresh, j)
			}
		}
		if len(fresh) > 0 && round < maxRounds {
			sample = append(sample, fresh...)
			continue
		}
		if !Tolerable(len(against), len(jobs)) {
			return Result{}, &Refusal{
				Reason: fmt.Sprintf("no one procedure fits: the best contradicts %d of %d jobs (%v)", len(against), len(jobs), cause),
				Traces: intents.Traces(against),
			}
		}
		if len(against) > 0 {
			const format = "jobs of this intent that did something else, and do not count as support: %d"
			w.Notes = append(w.Notes, fmt.Sprintf(format, len(against)))
		}
		w.Tools = withResults(w.Tools, result.Support)
		return result, nil
	}
}

// Tolerable reports whether a workflow stands, though so many of its intent's jobs contradict it.
func Tolerable(against, jobs int) bool { return few(against, jobs) }

// spread samples jobs from as many tasks as it can.
func spread(jobs []*intents.Job) []*intents.Job {
	var first, again []*intents.Job
	seen := map[string]bool{}
	for _, j := range jobs {
		if seen[j.Run.Task] {
			again = append(again, j)
		} else {
			first, seen[j.Run.Task] = append(first, j), true
		}
	}
	return append(first, again...)[:min(len(jobs), maxSample)]
}

func build(jobs []*intents.Job, opts Options) (*workflow.Workflow, error) {
	b := &builder{w: &workflow.Workflow{Format: workflow.Format, Version: workflow.Version}, opts: opts}
	b.unabridged = map[string]string{}
	for _, j := range jobs {
		r, err := newRecording(b.w, j)
		if err != nil {
			return nil, err
		}
		b.recordings = append(b.recordings, r)
		b.secrets.Merge(j.Run.Secrets())
	}
	grow := b.writes
	if len(jobs[0].Goals) == 0 {
		grow = b.answers
	}
	if err := grow(); err != nil {
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			return nil, refusal
		}
		return nil, &Refusal{Reason: err.Error()}
	}
	b.keep()
	b.inform()
	b.readsFirst()
	b.confirm()
	return b.w, nil
}
