// Package compiling runs the compiler over data sets, accounts for what came
// of it, and keeps a folder of workflows up to date.
package compiling

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// Invalid is the cause when a workflow was built but failed validation.
const Invalid compiler.Cause = "invalid workflow"

// large is the number of traces from which memory matters more than time.
const large = 20_000

// A Build is the compiler's work on some data sets.
type Build struct {
	// Intents are in the plan's order, with the rare ones last.
	Intents []Built
	corpus  *compiler.Corpus
	traces  int
}

// A Built is an intent with its workflow or refusal.
type Built struct {
	*compiler.Intent
	compiler.Outcome
}

// Compile compiles or refuses every intent of the data sets, taken together.
func Compile(ctx context.Context, sets []*datasets.Dataset, opts compiler.Options) (*Build, error) {
	traces, origins, err := Pool(sets, false)
	if err != nil {
		return nil, err
	}
	if len(traces) > large {
		// Nearly all of this heap stays in use, so letting it double only wastes memory.
		defer AllowGarbage(80)()
	}
	corpus, err := compiler.Prepare(ctx, traces, opts)
	if err != nil {
		return nil, err
	}
	if len(corpus.Runs) == 0 {
		return nil, fmt.Errorf("nothing to compile: got %d traces (%d failed, %d without a useful call), want successful runs that call tools",
			len(traces), corpus.Failed, corpus.Idle)
	}
	b := &Build{corpus: corpus, traces: len(traces)}
	plan := corpus.Plan(nil)
	for _, in := range slices.Concat(plan.Intents, plan.Rare) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		out, err := plan.Compile(in, nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
		if w := out.Workflow; w != nil {
			w.Description = cmp.Or(w.Description, describe(w))
			w.Support.Synthetic = slices.ContainsFunc(out.Support, func(j *intents.Job) bool { return origins[j.Run.Trace].Dataset.Synthetic })
			if err := workflow.Validate(w); err != nil {
				out = compiler.Outcome{Cause: Invalid, Reason: "the workflow that was built is not valid: " + strings.ReplaceAll(err.Error(), "\n", "; ")}
			}
		}
		b.Intents = append(b.Intents, Built{in, out})
	}
	return b, nil
}

// AllowGarbage lets the heap grow by a percentage between collections, unless
// the user has set GOGC.
func AllowGarbage(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}

// An Origin is where a pooled trace came from.
type Origin struct {
	Dataset *datasets.Dataset
	// Actions are those of the record's key, if they were asked for.
	Actions []trace.Call
}

// Pool reads the traces of all sets. An id that several sets use gets its
// set's name in front, since support is counted by id. Runs that ended in an
// outage are left out, with a warning on their set.
func Pool(sets []*datasets.Dataset, withActions bool) (traces []*trace.Trace, origins map[*trace.Trace]Origin, err error) {
	origins = map[*trace.Trace]Origin{}
	uses, shared := map[string]int{}, newSharer()
	for _, set := range sets {
		outages := 0
		for r, err := range set.Records {
			if err != nil {
				return nil, nil, err
			}
			if r.Trace.Outage != "" {
				outages++
				continue
			}
			t, origin := r.Trace, Origin{Dataset: set}
			if withActions {
				origin.Actions = r.Key.Actions
			}
			shared.compact(&t)
			traces, origins[&t] = append(traces, &t), origin
			uses[t.ID]++
		}
		warning := fmt.Sprintf("runs that ended in an outage, left out: %d", outages)
		if outages > 0 && !slices.Contains(set.Warnings, warning) {
			set.Warnings = append(set.Warnings, warning)
		}
	}
	for _, t := range traces {
		if uses[t.ID] > 1 {
			t.ID = origins[t].Dataset.Name + "/" + t.ID
		}
	}
	return traces, origins, nil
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

// Warnings say what the compiler had to assume.
func (b *Build) Warnings() []string { return b.corpus.Warnings }

func (in *Built) entry() harness.Intent {
	e := harness.Intent{
		Name: in.Name, Traces: len(intents.Traces(in.Jobs)), Tasks: intents.Tasks(in.Jobs), Jobs: len(in.Jobs),
		Supported: len(in.Support), Status: harness.Refused, Rare: in.Cause == compiler.TooRare,
		Cause: string(in.Cause), Reason: in.Reason, Conflicts: in.Traces,
	}
	if in.Workflow != nil {
		e.Status, e.Bindings = harness.Compiled, map[string]int{}
		for _, n := range in.Workflow.Nodes {
			for _, b := range n.Args {
				e.Bindings[string(b.Class)]++
			}
		}
	}
	return e
}
