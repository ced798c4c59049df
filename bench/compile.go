package bench

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/internal/workflow/draw"
)

// timeExperiment stands apart so that every other gives the same bytes each time.
const timeExperiment = "compile-time"

var timedCorpora = []string{"sandbox", "tau-retail", "tau-airline"}

// compile compiles a corpus with the defaults. It returns nil for one that is absent.
func (r *run) compile(c *corpus) (*compiler.Build, error) {
	if c.absent() {
		return nil, nil
	}
	b, err := compiling.Compile(r.ctx, []*datasets.Dataset{c.data}, compiler.Options{Workers: r.opts.Workers})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return b, nil
}

func compileTime(r *run, _ *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	var tables []harness.Experiment
	for _, name := range timedCorpora {
		c, err := r.open(name)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		if _, err := r.compile(c); err != nil {
			return nil, err
		}
		seconds := time.Since(start).Round(10 * time.Millisecond).Seconds()
		t := harness.Experiment{
			Name: e.Name, Title: "Compile time of " + name, Dataset: name, Data: c.kind(), Heading: "corpus",
		}
		var measures []harness.Measure
		if !c.absent() {
			measures = []harness.Measure{figure("traces", float64(len(c.records))), figure("seconds", seconds)}
			t.Notes = []string{"Wall-clock time of one run on this machine, without reading or writing files. " +
				"It is the one measure that varies from run to run."}
		}
		t.Rows = []harness.Row{c.row(name, false, false, measures...)}
		tables = append(tables, t)
	}
	return tables, nil
}

func compileTables(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	b, err := r.compile(c)
	if err != nil {
		return nil, err
	}
	if b == nil {
		e.Heading, e.Rows = "outcome", []harness.Row{c.row("compiled", false, false)}
		return []harness.Experiment{e}, nil
	}
	for _, w := range b.Corpus.Warnings {
		r.result.Warn(c.name + ": " + w)
	}
	for _, w := range b.Workflows() {
		r.keepDrawing(c, w, nil)
	}
	found, sum := compiling.Account(b, r.opts.Seed)
	tables := []harness.Experiment{outcomeTable(c, e, found), coverageTable(c, e, sum)}
	if sum.Calls != nil {
		tables = append(tables, callTable(c, e, found, sum.Calls), bindingTable(c, e, found))
	}
	return tables, nil
}

func (r *run) keepDrawing(c *corpus, w *workflow.Workflow, v *verify.Verification) {
	d := draw.Describe(w)
	d.Dataset, d.Synthetic, d.Verification = c.name, c.data.Synthetic, v
	r.addDrawing(d)
}

// addDrawing lets a verified workflow take the place of the one that was only compiled.
func (r *run) addDrawing(d draw.Drawing) {
	if i := slices.IndexFunc(r.result.Drawings, func(o draw.Drawing) bool { return o.Dataset == d.Dataset && o.Name == d.Name }); i >= 0 {
		r.result.Drawings[i] = d
	} else {
		r.result.AddDrawing(d)
	}
}

func outcomeTable(c *corpus, e harness.Experiment, found []harness.Intent) harness.Experiment {
	e.Title, e.Heading = e.Title+": outcomes", "outcome"
	e.Notes = []string{"Every cluster counts, however small. For each refusal's reason, run tracebench compile " + c.name + " --out DIR."}
	clusters, jobs, allJobs := map[string]int{string(harness.Compiled): 0}, map[string]int{}, 0
	for _, in := range found {
		outcome := string(in.Status)
		if in.Status == harness.Refused {
			outcome += ": " + in.Cause
		}
		clusters[outcome]++
		jobs[outcome] += in.Jobs
		allJobs += in.Jobs
	}
	for _, outcome := range slices.Sorted(maps.Keys(clusters)) {
		e.Rows = append(e.Rows, c.row(outcome, false, false,
			figure("clusters", float64(clusters[outcome])), shareOf("share of clusters", clusters[outcome], len(found)),
			figure("jobs", float64(jobs[outcome])), shareOf("share of jobs", jobs[outcome], allJobs)))
	}
	return e
}

func coverageTable(c *corpus, e harness.Experiment, sum *harness.Compilation) harness.Experiment {
	e.Title, e.Heading = e.Title+": coverage", "runs"
	e.Notes = []string{"A trace is covered when each of its jobs supports a workflow. These are the traces compiled from, not held-out ones. The 95% interval is clustered by task."}
	e.Rows = []harness.Row{c.row("successful, with a write", false, false,
		figure("count", float64(sum.Writing)), figure("covered", float64(sum.Covered)), rateMeasure("coverage", 0, sum.Coverage, nil))}
	return e
}

func callTable(c *corpus, e harness.Experiment, found []harness.Intent, calls *harness.Calls) harness.Experiment {
	e.Title, e.Heading = e.Title+": calls per job", "per job"
	jobs := 0
	for _, in := range found {
		jobs += in.Supported
	}
	e.Notes = []string{
		fmt.Sprintf("Means over the %d jobs that support a workflow. Before is the recorded calls and agent turns, shared evenly among a trace's jobs. Turns include talk with the user, which a workflow does not do.", jobs),
		fmt.Sprintf("After is an estimate from playing each workflow against the recordings, counting every loop pass and page. For %d jobs a recording does not show some count, and the other jobs' mean stands in. Model calls are questions, and one to read the inputs. Warm means that credentials are already held.", calls.Imputed),
	}
	row := func(label string, cost harness.Cost) harness.Row {
		return c.row(label, false, false, figure("tool calls", cost.Tool), figure("model calls", cost.Model))
	}
	e.Rows = []harness.Row{row("before (recorded)", calls.Before), row("after, cold (estimated)", calls.Cold), row("after, warm (estimated)", calls.Warm)}
	return e
}

func bindingTable(c *corpus, e harness.Experiment, found []harness.Intent) harness.Experiment {
	e.Title, e.Heading = e.Title+": bindings", "binding"
	counts, all := map[string]int{}, 0
	for _, in := range found {
		for class, n := range in.Bindings {
			counts[class] += n
			all += n
		}
	}
	for _, class := range workflow.Classes {
		n := counts[string(class)]
		e.Rows = append(e.Rows, c.row(string(class), false, false, figure("arguments", float64(n)), shareOf("share", n, all)))
	}
	return e
}
