package compiling

import (
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/stats"
)

// Account returns an entry for each of b.Intents, without its file, and their
// summary. The seed is that of the coverage's interval.
func Account(b *compiler.Build, seed uint64) ([]harness.Intent, *harness.Compilation) {
	sum := &harness.Compilation{
		Traces: b.Traces, Failed: b.Corpus.Failed, Idle: b.Corpus.Idle, Labels: map[string]int{},
		Repeats: map[string]int{string(denoise.Retry): 0, string(denoise.FanOut): 0, string(denoise.Pagination): 0},
	}
	var entries []harness.Intent
	var all tally
	supported := map[*intents.Job]bool{}
	for _, in := range b.Intents {
		e := entry(in)
		if in.Workflow != nil {
			t := cost(in.Result)
			e.Calls = t.means()
			all.add(t)
		}
		for _, j := range in.Support {
			supported[j] = true
		}
		entries = append(entries, e)
	}
	sum.Calls = all.means()
	countLabels(b, sum)
	cover(b, sum, supported, seed)
	return entries, sum
}

func countLabels(b *compiler.Build, sum *harness.Compilation) {
	for _, label := range denoise.Labels {
		sum.Labels[string(label)] = 0
	}
	for _, r := range b.Corpus.Runs {
		for _, s := range r.Calls {
			sum.Labels[string(s.Label)]++
			if s.Repeat != "" {
				sum.Repeats[string(s.Repeat)]++
			}
		}
	}
}

func cover(b *compiler.Build, sum *harness.Compilation, supported map[*intents.Job]bool, seed uint64) {
	var tasks []stats.Cluster
	index := map[string]int{}
	for _, r := range b.Corpus.Runs {
		if !slices.ContainsFunc(r.Steps, (*denoise.Step).Writes) {
			continue
		}
		if _, seen := index[r.Task]; !seen {
			index[r.Task] = len(tasks)
			tasks = append(tasks, stats.Cluster{})
		}
		task := &tasks[index[r.Task]]
		sum.Writing++
		task.Trials++
		covered := !slices.ContainsFunc(b.Corpus.Jobs(r), func(d *intents.Document) bool { return !supported[d.Job] })
		sum.Runs = append(sum.Runs, harness.WritingRun{ID: r.Trace.ID, Task: r.Task, Covered: covered})
		if covered {
			sum.Covered++
			task.Hits++
		}
	}
	if sum.Writing > 0 {
		low, high := stats.ClusteredInterval(tasks, seed)
		sum.Coverage = &harness.Rate{Value: float64(sum.Covered) / float64(sum.Writing), Low: low, High: high}
	}
}

func entry(in compiler.Built) harness.Intent {
	e := harness.Intent{
		Name: in.Name, Traces: len(intents.Traces(in.Jobs)), Tasks: intents.Tasks(in.Jobs), Jobs: len(in.Jobs),
		Supported: len(in.Support), Status: harness.Refused, Rare: in.Cause == compiler.TooRare,
		Cause: string(in.Cause), Reason: in.Reason, Conflicts: in.Traces,
	}
	if in.Workflow != nil {
		e.Status = harness.Compiled
		e.Bindings = map[string]int{}
		for _, n := range in.Workflow.Nodes {
			for _, b := range n.Args {
				e.Bindings[string(b.Class)]++
			}
		}
	}
	return e
}
