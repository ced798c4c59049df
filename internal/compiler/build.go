package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/compiler/learn"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/progress"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// ErrNothing means that no trace is an example to learn from.
var ErrNothing = errors.New("nothing to compile")

// A Build is the compiler's work on a corpus.
type Build struct {
	// Intents are in the plan's order, with the rare ones last.
	Intents []Built
	// Corpus has the traces that were learnt from, and Tally counts all.
	Corpus *Corpus
	Tally  *Tally

	plan *Plan
	// doubts gives the guards that a run without a write would argue for.
	doubts func(*trace.Trace) []learn.Doubt
}

// Compile compiles or refuses every intent of the traces. A workflow is marked
// as synthetic if a trace that supports it is.
func Compile(ctx context.Context, traces []*trace.Trace, synthetic map[*trace.Trace]bool, opts Options) (*Build, error) {
	b, err := New(withGravestEffects(opts, traces)).compile(ctx, traces)
	if err != nil {
		return nil, err
	}
	b.Tally = newTally()
	b.Tally.addBuild(b)
	if err := b.Tally.check(); err != nil {
		return nil, err
	}
	isSynthetic := func(j *intents.Job) bool { return synthetic[j.Run.Trace] }
	for _, in := range b.Intents {
		if in.Workflow != nil {
			in.Workflow.Support.Synthetic = slices.ContainsFunc(in.Support, isSynthetic)
		}
	}
	return b, nil
}

func (c *Compiler) compile(ctx context.Context, traces []*trace.Trace) (*Build, error) {
	corpus, err := prepareSettled(ctx, traces, c.opts)
	if err != nil {
		return nil, err
	}
	b := &Build{Corpus: corpus}
	programs, err := c.programs(ctx, traces)
	if err != nil {
		return nil, err
	}
	b.doubts = func(t *trace.Trace) []learn.Doubt { return c.learner.Doubts(programs, t) }
	runs := map[string]*denoise.Run{}
	for _, r := range corpus.Runs {
		runs[r.Trace.ID] = r
	}
	learnt, taken := map[string]bool{}, map[string]bool{}
	for _, p := range programs {
		built := corpus.account(p, runs)
		b.Intents = append(b.Intents, built)
		taken[strings.ToLower(built.Name)] = true
		for _, t := range p.Runs {
			learnt[t.ID] = true
		}
	}
	plan := corpus.Plan(func(r *denoise.Run) bool { return !learnt[r.Trace.ID] })
	b.plan = plan
	task := progress.Start(ctx, "compiling intents", len(plan.Intents)+len(plan.Rare))
	defer task.Done()
	all := slices.Concat(plan.Intents, plan.Rare)
	for _, in := range all {
		in.Name = freeName(in.Name, taken)
	}
	type compiled struct {
		Built
		err error
	}
	for done := range parallel.Map(slices.Values(all), c.opts.Workers, func(in *Intent) compiled {
		out, err := plan.Compile(in, nil)
		return compiled{Built{in, out}, err}
	}) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		in, out := done.Intent, done.Outcome
		if done.err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, done.err)
		}
		if w := out.Workflow; w != nil {
			if len(programs) > 0 {
				// These are the requests for which no sure program was found, so words alone must not reach them.
				w.Terms = nil
				w.Lookalike = 0
			}
			w.Description = cmp.Or(w.Description, describe(w))
			if err := workflow.Validate(w); err != nil {
				problems := strings.ReplaceAll(err.Error(), "\n", "; ")
				out = Outcome{Cause: Invalid, Reason: "the workflow that was built is not valid: " + problems}
			}
		}
		b.Intents = append(b.Intents, Built{in, out})
		task.Add(1)
	}
	return b, nil
}

// Workflows returns those that were built, in the order of their intents.
func (b *Build) Workflows() []*workflow.Workflow {
	var all []*workflow.Workflow
	for _, in := range b.Intents {
		if in.Workflow != nil {
			all = append(all, in.Workflow)
		}
	}
	return all
}

// Replace puts others in the place of [Build.Workflows], one for one.
func (b *Build) Replace(workflows []*workflow.Workflow) {
	for i, in := range b.Intents {
		if in.Workflow != nil {
			b.Intents[i].Workflow = workflows[0]
			workflows = workflows[1:]
		}
	}
}

// Invalid is the cause when a workflow was built but failed validation.
const Invalid Cause = "invalid workflow"

// A Built is an intent with its workflow or refusal.
type Built struct {
	*Intent
	Outcome
}

// describe names only tools, because a request would bring its user's data along.
func describe(w *workflow.Workflow) string {
	var reads, writes []string
	for _, n := range w.Sorted() {
		list := &writes
		if w.Effect(n) == trace.Read {
			list = &reads
		}
		if n.Kind == workflow.ToolNode && !slices.Contains(*list, n.Tool) {
			*list = append(*list, n.Tool)
		}
	}
	switch {
	case len(reads)+len(writes) == 0:
		return "Answers without calling a tool."
	case len(writes) == 0:
		return "Answers from " + strings.Join(reads, ", ") + ", and changes nothing."
	case len(reads) == 0:
		return "Calls " + strings.Join(writes, ", ") + "."
	}
	return "Calls " + strings.Join(writes, ", ") + ", using " + strings.Join(reads, ", ") + "."
}
