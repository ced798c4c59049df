package harness

import (
	"strings"

	"github.com/tracebench/tracebench/internal/stats"
)

// Only a gate reads these sections: a compiler has no noise to compare.
var (
	coverageSection = section{
		noun:   "run",
		counts: []string{"covered", "uncovered"},
		metrics: []metric{
			{name: "coverage", of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: c[0] + c[1]} }},
		},
		faults: func(c []int) int { return c[1] },
	}
	intentSection = section{
		noun:     "intent",
		counts:   []string{"refused"},
		itemwise: true,
		metrics: []metric{{
			name: "refused", mustNotRise: true, mayArrive: true,
			of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: 1} },
		}},
		faults: func(c []int) int { return c[0] },
	}
)

// compileSeries gives the rows of a compilation, if other is one too.
func compileSeries(in Input, other *Result) []*series {
	sum := in.Result.Compilation
	if sum == nil || other.Compilation == nil {
		return nil
	}
	var names, digests []string
	synthetic := false
	for _, d := range in.Result.Provenance.Datasets {
		if d.Name != policyData {
			names = append(names, d.Name)
			digests = append(digests, d.Digest)
			synthetic = synthetic || d.Synthetic
		}
	}
	data := DatasetInfo{Name: strings.Join(names, ", "), Digest: strings.Join(digests, "+"), Synthetic: synthetic}
	blank := series{
		dataset: data.Name, data: data, deterministic: true, source: in.Name, command: in.Result.Provenance.Command,
	}

	intents := blank
	intents.section = &intentSection
	intents.method = "compile (intents)"
	intents.mayDiffer = true
	for _, intent := range in.Result.Intents {
		intents.items = append(intents.items, item{id: intent.Name, counts: []int{oneIf(intent.Status == Refused)}})
	}

	runs := blank
	runs.section = &coverageSection
	runs.method = "compile"
	for _, run := range sum.Runs {
		counts := []int{oneIf(run.Covered), oneIf(!run.Covered)}
		runs.items = append(runs.items, item{id: run.ID, task: run.Task, counts: counts})
	}
	if len(sum.Runs) < sum.Writing || len(other.Compilation.Runs) < other.Compilation.Writing {
		// One of the two was saved with its totals alone.
		runs.items = []item{{id: "all", counts: []int{sum.Covered, sum.Writing - sum.Covered}}}
	}

	var all []*series
	for _, s := range []*series{&runs, &intents} {
		if len(s.items) > 0 {
			all = append(all, s.pool())
		}
	}
	return all
}
