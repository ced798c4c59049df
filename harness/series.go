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
	// reference, if set, is the size of an item's answer key, which no method
	// can change.
	reference func(counts []int) int
	series    func(*Result) []series
}

// A metric is a figure made by summing over items. Its name is its key among
// the thresholds, and is unique across sections.
type metric struct {
	name string
	// mustNotRise marks a count of hits, any rise in which is a regression. Any
	// other metric is the rate of hits to trials, and higher is better.
	mustNotRise bool
	of          func(counts []int) stats.Cluster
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

var evalSection = section{
	noun:   "trace",
	counts: []string{"tp", "fp", "fn"},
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
		all[i] = series{dataset: s.Dataset, method: s.Method, unit: string(s.Unit), items: make([]item, len(s.PerTrace))}
		if s.Repeats != nil {
			sum := make([]int, 3)
			for _, run := range s.Repeats.Runs {
				sum[0], sum[1], sum[2] = sum[0]+run.TP, sum[1]+run.FP, sum[2]+run.FN
			}
			all[i].runs, all[i].allRuns = len(s.Repeats.Runs), sum
		}
		for j, t := range s.PerTrace {
			all[i].items[j] = item{id: t.ID, task: t.Task, counts: []int{t.TP, t.FP, t.FN}, failure: t.Error}
		}
	}
	return all
}
