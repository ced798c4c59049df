package harness

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/tracebench/tracebench/internal/stats"
)

// A FlakyTask is one whose runs do not all agree, on one side or both.
type FlakyTask struct {
	Task string `json:"task"`
	// Base and New count the runs with more mistakes than that side's best.
	Base int `json:"base"`
	New  int `json:"new"`
}

// pool returns a copy whose items have every run, and the sum of them as counts.
func (s *series) pool() *series {
	p := *s
	p.items = slices.Clone(s.items)
	if s.scenarios {
		p.items = byScenario(s.items)
		p.asked = len(s.items)
		p.lapses = s.unanswered()
	}
	for i := range p.items {
		it := &p.items[i]
		if it.runs == nil {
			it.runs = [][]int{it.counts}
		}
		it.counts = sumCounts(it.runs)
		it.failure = cmp.Or(it.failure, it.laterFailure)
		p.pooled = max(p.pooled, len(it.runs))
	}
	if p.pooled > 1 {
		p.runs = 0
	}
	return &p
}

// byScenario makes one item of the runs of each scenario.
func byScenario(runs []item) []item {
	var items []item
	index := map[string]int{}
	for _, run := range runs {
		name := cmp.Or(run.task, run.id)
		if _, seen := index[name]; !seen {
			index[name] = len(items)
			items = append(items, item{id: name, digest: run.digest})
		}
		it := &items[index[name]]
		it.runs = append(it.runs, run.counts)
		it.failure = cmp.Or(it.failure, run.failure)
	}
	return items
}

func sumCounts(all [][]int) []int {
	total := slices.Clone(all[0])
	for _, counts := range all[1:] {
		for i, n := range counts {
			total[i] += n
		}
	}
	return total
}

// pooledRuns counts the runs that are summed in each item.
func (s *series) pooledRuns() int { return max(s.pooled, 1) }

// steady reports whether the series is known to have no noise.
func (s *series) steady() bool {
	if s.pooledRuns() == 1 {
		return s.deterministic && s.runs <= 1
	}
	return !slices.ContainsFunc(s.items, func(it item) bool { return varies(it.runs) })
}

func varies(runs [][]int) bool {
	return slices.ContainsFunc(runs, func(counts []int) bool { return !slices.Equal(counts, runs[0]) })
}

// test picks the way to tell a drop from noise. It looks at all items, since a
// method that varies on one may have been lucky on the others.
func (m match) test() Test {
	steady := m.wholeBase.steady() && m.wholeNext.steady()
	switch {
	case !steady && max(m.base.pooled, m.next.pooled) > 1:
		return WithinTasks
	case m.base.section.itemwise:
		return ItemByItem
	case steady:
		return Exact
	}
	return AcrossTasks
}

// unexplained reports whether a program that was run once shows no sign of noise:
// no run differs from another, and no trace got better.
func (p pairing) unexplained() bool {
	once := false
	for _, s := range []*series{p.base, p.next} {
		_, asksModel := s.costs[requestsCost]
		if asksModel || s.pooledRuns() > 1 && !s.steady() {
			return false
		}
		once = once || s.program && s.pooledRuns() == 1
	}
	return once && len(p.moved(-1)) == 0
}

// A taskRuns holds the counts of one task in each run.
type taskRuns struct {
	name string
	runs [][]int
}

// tasksByRun sums the items of each task, run by run.
func (s *series) tasksByRun() []taskRuns {
	var tasks []taskRuns
	index := map[string]int{}
	for _, it := range s.items {
		at, seen := index[it.task]
		if !seen || it.task == "" {
			index[it.task] = len(tasks)
			tasks = append(tasks, taskRuns{name: cmp.Or(it.task, it.id), runs: slices.Clone(it.runs)})
			continue
		}
		for run, counts := range it.runs {
			tasks[at].runs[run] = sumCounts([][]int{tasks[at].runs[run], counts})
		}
	}
	return tasks
}

// strata gives a metric by task and run. One run of a deterministic method
// stands for as many as the other side has.
func (p pairing) strata(m metric) []stats.Stratum {
	most := max(p.base.pooled, p.next.pooled)
	measure := func(s *series, runs [][]int) []stats.Cluster {
		if s.deterministic && len(runs) == 1 {
			runs = slices.Repeat(runs, most)
		}
		clusters := make([]stats.Cluster, len(runs))
		for i, counts := range runs {
			clusters[i] = m.of(counts)
		}
		return clusters
	}
	after := p.next.tasksByRun()
	strata := make([]stats.Stratum, len(after))
	for i, before := range p.base.tasksByRun() {
		strata[i] = stats.Stratum{Base: measure(p.base, before.runs), New: measure(p.next, after[i].runs)}
	}
	return strata
}

// collapseAlarms is how often noise may make some task look collapsed. It is
// small because it comes on top of the false alarms of the pooled test.
const collapseAlarms = 0.001

// collapsed lists the tasks whose every new run is worse than every run of the
// base, if there are enough runs to rule out chance. The noise of the other
// tasks could hide such a loss in the pooled rate.
func (p pairing) collapsed() []item {
	runs := float64(p.base.pooledRuns() + p.next.pooledRuns())
	deals := math.Exp(combin.LogGeneralizedBinomial(runs, float64(p.base.pooledRuns())))
	if float64(len(p.tasks[0])) > collapseAlarms*deals {
		return nil
	}
	faults := p.base.section.faults
	byFaults := func(a, b []int) int { return faults(a) - faults(b) }
	var tasks []item
	after := p.next.tasksByRun()
	for i, before := range p.base.tasksByRun() {
		if byFaults(slices.MinFunc(after[i].runs, byFaults), slices.MaxFunc(before.runs, byFaults)) > 0 {
			tasks = append(tasks, item{id: before.name})
		}
	}
	return tasks
}

// flaky lists the tasks that vary, those with most bad new runs first.
func (p pairing) flaky() []FlakyTask {
	if max(p.base.pooled, p.next.pooled) <= 1 {
		return nil
	}
	faults := p.base.section.faults
	bad := func(runs [][]int) int {
		best := slices.MinFunc(runs, func(a, b []int) int { return faults(a) - faults(b) })
		n := 0
		for _, counts := range runs {
			n += oneIf(faults(counts) > faults(best))
		}
		return n
	}
	var tasks []FlakyTask
	after := p.next.tasksByRun()
	for i, before := range p.base.tasksByRun() {
		if varies(before.runs) || varies(after[i].runs) {
			tasks = append(tasks, FlakyTask{Task: before.name, Base: bad(before.runs), New: bad(after[i].runs)})
		}
	}
	slices.SortStableFunc(tasks, func(a, b FlakyTask) int { return b.New - a.New })
	return tasks
}
