package harness

import (
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
)

// sections are the parts of a result that can be compared and gated. A new kind
// of result needs an entry here and nothing else.
var sections = []*section{&evalSection, &holdoutSection, &verificationSection, &validationSection, &complianceSection}

// A section describes one part of a result as series of items.
type section struct {
	// noun is what an item is called.
	noun string
	// counts names the counts of an item, in order.
	counts  []string
	metrics []metric
	// faults tells a fixed item from a broken one.
	faults func(counts []int) int
	// failing, if set, tells an item that may not be added from one that is welcome.
	failing func(counts []int) bool
	// reference, if set, is the size of an item's answer key, which no method
	// can change.
	reference func(counts []int) int
	series    func(*Result) []series
	// itemwise makes a gate hold each item to what it did in the base.
	itemwise bool
}

// A metric is a figure made by summing over items. Its name is its key among
// the thresholds, and is unique across sections.
type metric struct {
	name string
	// mustNotRise marks a count of hits, any rise in which is a regression. Any
	// other metric is the rate of hits to trials, and higher is better.
	mustNotRise bool
	// mayArrive marks such a count whose hits on added items are a normal outcome.
	mayArrive bool
	of        func(counts []int) stats.Cluster
}

// A series is how one method fared on one data set.
type series struct {
	dataset, method string
	// unit must be the same for two series to be comparable.
	unit  string
	items []item
	// runs counts the repeats, if there were any, and allRuns sums their counts.
	// The items are the first's.
	runs    int
	allRuns []int
	// resolver says what answered a leave-one-out test's questions.
	resolver string
	// outages is set if some items ended in one, and are in no rate.
	outages bool

	// The rest of this block is for a gate. In its copy of a series, the items'
	// counts are sums over pooled runs.
	pooled int
	// lapses counts the unanswered among the asked, which is items times repeats.
	lapses, asked int
	deterministic bool
	// program is set if the method asks no model that we know of, yet may have noise.
	program bool
	// scenarios is set if the items of a task are repeats of one scenario.
	scenarios bool
	// mayDiffer is set if the data is what is being judged, so that it may change.
	mayDiffer bool
	// policy is the digest of what judged the items, and rules lists its rules.
	policy, rules string
	parameters    map[string]string
	costs         map[string]float64

	// seriesOf fills in the rest.
	section *section
	data    DatasetInfo
	// source names the result, and command what made it.
	source, command string
}

// An item is what is paired. Those of one task are not independent, and one
// without a task is a task of its own.
type item struct {
	id, task string
	counts   []int
	// failure says why the item is unanswered.
	failure string
	// runs holds the counts of each repeat, and laterFailure why a later one is unanswered.
	runs         [][]int
	laterFailure string
	// digest, if known, identifies what the item was asked and judged by.
	digest string
	// void is set if the item is answered, yet counts in no rate.
	void     bool
	mistakes []Fault
}

func seriesOf(in Input) []*series {
	var all []*series
	for _, sec := range sections {
		for _, s := range sec.series(in.Result) {
			s.section, s.source, s.command = sec, in.Name, in.Result.Provenance.Command
			sets := in.Result.Provenance.Datasets
			if i := slices.IndexFunc(sets, func(d DatasetInfo) bool { return d.Name == s.dataset }); i >= 0 {
				s.data = sets[i]
			}
			all = append(all, &s)
		}
	}
	return all
}

func (s *series) unanswered() (n int) {
	for _, it := range s.items {
		if it.failure != "" {
			n++
		}
	}
	return n
}

var evalCounts = []string{"tp", "fp", "fn"}

var evalSection = section{
	noun:   "trace",
	counts: evalCounts,
	metrics: []metric{
		{name: "f1", of: func(c []int) stats.Cluster { return stats.Cluster{Hits: 2 * c[0], Trials: 2*c[0] + c[1] + c[2]} }},
		{name: "precision", of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: c[0] + c[1]} }},
		{name: "recall", of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: c[0] + c[2]} }},
	},
	faults:    func(c []int) int { return c[1] + c[2] },
	reference: func(c []int) int { return c[0] + c[2] },
	series:    evalSeries,
}

func evalSeries(r *Result) []series {
	all := make([]series, len(r.Scores))
	for i, s := range r.Scores {
		items := make([]item, len(s.PerTrace))
		for j, t := range s.PerTrace {
			items[j] = item{id: t.ID, task: t.Task, counts: []int{t.TP, t.FP, t.FN}, failure: t.Error, digest: t.Digest}
		}
		for _, f := range s.Faults {
			if f.Trace >= 0 && f.Trace < len(items) {
				items[f.Trace].mistakes = append(items[f.Trace].mistakes, f)
			}
		}
		all[i] = series{
			dataset: s.Dataset, method: s.Method, unit: string(s.Unit), items: items,
			deterministic: s.noiseless(), parameters: s.Parameters, costs: s.costs(), program: s.isProgram(),
		}
		if s.Repeats != nil {
			all[i].addRuns(s.Repeats.Runs)
		}
	}
	return all
}
