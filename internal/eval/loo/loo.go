// Package loo runs leave-one-out state tests: it compiles without one task,
// runs that task's jobs in a fresh world, and compares the final state.
package loo

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/eval/cost"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/runtime/resolve"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

// A Resolver answers the inputs and questions of one held-out job.
type Resolver struct {
	Name string
	For  func(*intents.Job) execute.Resolver
	// Send, in place of For, puts all the jobs of a case to a model together.
	Send resolve.Send
}

// Recorded is the default resolver, and the upper bound.
var Recorded = Resolver{Name: "recorded", For: func(j *intents.Job) execute.Resolver { return recorded{j} }}

// None answers nothing, and is the lower bound.
var None = Resolver{Name: "none", For: func(*intents.Job) execute.Resolver { return resolve.None }}

// Options configure [Run].
type Options struct {
	// World returns a world for one case. If it is always the same one,
	// Compiler.Workers must be 1. If it is nil, each task's recordings stand in.
	World func() world.World
	// Workflows, if there are any, are tested in place of compiled ones.
	Workflows []*workflow.Workflow
	Compiler  compiler.Options
	Resolver  Resolver
	// Controls adds the methods that the compiler has to beat.
	Controls bool
	// Amend, if set, changes each of the compiler's workflows before it runs.
	// A *Declined error makes its cases escalate.
	Amend func(context.Context, *workflow.Workflow) (*workflow.Workflow, error)
	Seed  uint64
}

// Declined says why a workflow must not run.
type Declined struct{ Kind, Reason string }

func (d *Declined) Error() string { return d.Reason }

// small is the number of traces up to which time matters more than memory.
const small = 2000

// A trial is one call of Run.
type trial struct {
	Options
	corpus  *compiler.Corpus
	traces  []*trace.Trace
	origins map[*trace.Trace]compiling.Origin
	methods []method
	// tools are the world's and the user's.
	tools   []trace.Tool
	script  Script
	counter *cost.Counter
	// recordings is nil if there is a world.
	recordings *recordings
	warnings   []string
	// initial is the state after a reset, and stateMoves says that a case expects another.
	initial    any
	stateMoves atomic.Bool
}

// A method is a way of acting on a held-out run.
type method struct {
	name    string
	control bool
	act     action
}

type action func(context.Context, *fold, *denoise.Run, world.World) (harness.HoldoutCase, error)

// Run tests every successful run that writes. It gives result a row for each
// data set and method, the compiler first.
func Run(ctx context.Context, result *harness.Result, sets []*datasets.Dataset, opts Options) error {
	t := &trial{Options: opts, counter: cost.NewCounter()}
	tasks, err := t.prepare(ctx, sets)
	if err != nil {
		return err
	}
	if len(t.origins) <= small {
		// Each fold's workflows are thrown away, so collecting often would take a quarter of the time.
		const heapGrowthPercent = 400
		defer compiling.AllowGarbage(heapGrowthPercent)()
	}
	if err := t.openWorld(ctx); err != nil {
		return err
	}
	t.methods = []method{{"compiler", false, t.workflows(t.compiled("compiler", nil), true)}}
	if opts.Workflows != nil {
		t.methods = []method{{"given", false, t.workflows(t.given(ctx), true)}}
	}
	if opts.Controls {
		controls, err := t.controls(ctx)
		if err != nil {
			return err
		}
		t.methods = append(t.methods, controls...)
	}

	type outcome struct {
		runs  []*denoise.Run
		cases [][]harness.HoldoutCase
		err   error
	}
	results := make([]harness.Holdout, len(sets)*len(t.methods))
	holding := progress.Start(ctx, "holding out tasks", len(tasks))
	defer holding.Done()
	for o := range parallel.Map(slices.Values(tasks), opts.Compiler.Workers, func(runs []*denoise.Run) outcome {
		cases, err := t.holdOut(ctx, runs)
		return outcome{runs, cases, err}
	}) {
		if o.err != nil {
			return o.err
		}
		holding.Add(1)
		for i, r := range o.runs {
			first := slices.Index(sets, t.origins[r.Trace].Dataset) * len(t.methods)
			for m, c := range o.cases[i] {
				results[first+m].PerCase = append(results[first+m].PerCase, c)
			}
		}
	}
	if t.recordings == nil && !t.stateMoves.Load() {
		return errors.New("nothing to test: got the initial state after every case's expected writes, " +
			"want a state that shows them; check the world with tracebench replay")
	}
	for i := range results {
		h := &results[i]
		set := sets[i/len(t.methods)]
		m := t.methods[i%len(t.methods)]
		h.Dataset = set.Name
		h.Synthetic = set.Synthetic
		h.Method = m.name
		h.Control = m.control
		h.Resolver = opts.Resolver.Name
		if !m.control {
			h.RecordedTokens = t.recordedTokens(set)
		}
	}
	result.SetHoldouts(slices.DeleteFunc(results, func(h harness.Holdout) bool { return h.PerCase == nil }), opts.Seed)
	warnOfCarried(result)
	for _, set := range sets {
		result.AddDataset(set)
	}
	result.Warnings = slices.Concat(result.Warnings, t.corpus.Warnings, t.warnings)
	if slices.ContainsFunc(t.corpus.Runs, func(r *denoise.Run) bool { return r.Trace.Task == "" }) {
		result.Warnings = append(result.Warnings, "some traces name no task, so only those that open with the same "+
			"words were held out together; a rerun in other words would leak its answer, so give each trace a task")
	}
	return nil
}

// openWorld readies the world, or the recordings that stand in for it.
func (t *trial) openWorld(ctx context.Context) (err error) {
	if t.World == nil {
		t.recordings = newRecordings(t.traces, t.script.catalog)
		if slices.ContainsFunc(t.corpus.Runs, func(r *denoise.Run) bool { return r.Trace.Success == nil }) {
			t.warnings = append(t.warnings, "some traces have no success label, so each is taken as right; "+
				"a pass then means that the workflows did what the agent did")
		}
		return nil
	}
	t.initial, err = replay.Expected(ctx, t.World(), nil)
	if err != nil {
		return err
	}
	return t.checkLabels(ctx)
}

// recordedTokens counts the prompt tokens of all the runs of a data set, right or not.
func (t *trial) recordedTokens(set *datasets.Dataset) int {
	tokens := 0
	for run, origin := range t.origins {
		if origin.Dataset == set {
			tokens += t.counter.Agent(run, t.tools).PromptTokens
		}
	}
	return tokens
}

// prepare returns the cases, grouped by task.
func (t *trial) prepare(ctx context.Context, sets []*datasets.Dataset) ([][]*denoise.Run, error) {
	var tools []trace.Tool
	var err error
	if t.World != nil {
		tools, err = t.World().Tools(ctx)
		if err != nil {
			return nil, err
		}
	}
	t.traces, t.origins, err = compiling.Pool(sets, true)
	if err != nil {
		return nil, err
	}
	opts := t.Compiler
	opts.Tools = slices.Concat(opts.Tools, tools)
	t.tools = opts.Tools
	t.script = NewScript(opts, tools)
	t.corpus, err = compiler.Prepare(ctx, t.traces, opts)
	if err != nil {
		return nil, err
	}
	var tasks [][]*denoise.Run
	index := map[string]int{}
	for _, r := range t.corpus.Runs {
		if !slices.ContainsFunc(r.Steps, (*denoise.Step).Writes) {
			continue
		}
		for _, s := range r.Steps {
			if t.World != nil && s.Writes() && toolIndex(tools, s.Tool) < 0 {
				return nil, MissingTool(r.Trace, s.Tool)
			}
		}
		if _, ok := index[r.Task]; !ok {
			index[r.Task] = len(tasks)
			tasks = append(tasks, nil)
		}
		tasks[index[r.Task]] = append(tasks[index[r.Task]], r)
	}
	if len(tasks) == 0 {
		return nil, errors.New("nothing to test: got no successful trace that writes")
	}
	return tasks, nil
}
