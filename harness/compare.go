package harness

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/stats"
)

// oneTail is the chance left beyond each end of a 95% interval.
const oneTail = 0.025

// Compare sets each later result against the first, row by row. If baseline
// names a method of the first result, every other row of every result is set
// against that method instead, and one result is enough.
func Compare(inputs []Input, baseline string, seed uint64) (*Result, error) {
	if len(inputs) == 0 || len(inputs) == 1 && baseline == "" {
		return nil, errors.New("nothing to compare: want two results, or one and the name of a method in it as --baseline")
	}
	groups := make([][]*series, len(inputs))
	for i, in := range inputs {
		var err error
		if groups[i], err = allSeries(in); err != nil {
			return nil, err
		}
	}
	var base []*series
	first := groups[0]
	groups[0] = nil
	for _, s := range first {
		if baseline == "" || s.method == baseline {
			base = append(base, s)
		} else {
			groups[0] = append(groups[0], s)
		}
	}
	if len(base) == 0 {
		return nil, fmt.Errorf("%s: got baseline %q, want one of its methods: %s", inputs[0].Name, baseline, strings.Join(methodsOf(first), ", "))
	}

	var pairs []pairing
	var problems []error
	for _, next := range groups {
		if len(next) > 0 {
			p, errs := pairAll(base, next, len(methodsOf(base)) > 1)
			pairs, problems = append(pairs, p...), append(problems, errs...)
		}
	}
	if len(problems) > 0 {
		return nil, notComparable(problems)
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%s: nothing to compare: got only %s, want another method or result", inputs[0].Name, baseline)
	}
	r := NewResult("compare", seed)
	r.addComparisons(pairs, oneTail)
	return r, nil
}

// notComparable gives each distinct problem a line.
func notComparable(problems []error) error {
	lines := []string{"the results are not comparable"}
	for _, p := range problems {
		if !slices.Contains(lines, p.Error()) {
			lines = append(lines, p.Error())
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// addComparisons adds one for each pairing, with intervals that leave the chance
// outside beyond each end.
func (r *Result) addComparisons(pairs []pairing, outside float64) {
	tests := countTests(pairs)
	var ps []float64
	var adjusted []*float64
	for _, p := range pairs {
		c := Comparison{
			Dataset: p.next.dataset, Synthetic: p.next.data.Synthetic, Base: r.side(p.base), New: r.side(p.next),
			Item: p.base.section.noun, Items: len(p.base.items), Level: 1 - 2*outside,
		}
		if c.Base.Resolver != c.New.Resolver {
			r.Warn(fmt.Sprintf("%s: %s used the resolver %s and %s used %s, so the difference is not the compiler's alone",
				c.Dataset, c.Base.Result, c.Base.Resolver, c.New.Result, c.New.Resolver))
		}
		for j, m := range p.base.section.metrics {
			tasks := p.tasks[j]
			ch := change(m, tasks, outside, tests, r.Provenance.Seed)
			if tested(m, tasks) {
				ps, adjusted = append(ps, *ch.P), append(adjusted, ch.PHolm)
			}
			c.Tasks, c.Metrics = len(tasks), append(c.Metrics, ch)
		}
		c.Broken, c.Fixed = p.moved(1), p.moved(-1)
		r.Comparisons = append(r.Comparisons, c)
		if !slices.ContainsFunc(r.Provenance.Datasets, func(d DatasetInfo) bool { return d.Name == c.Dataset }) {
			r.Provenance.Datasets = append(r.Provenance.Datasets, p.next.data)
		}
	}
	for i, p := range stats.Holm(ps) {
		*adjusted[i] = p
	}
}

// tested reports whether a metric could come out significant, and so counts
// among the tests to correct for.
func tested(m metric, tasks []stats.Pair) bool {
	total := stats.Total(tasks)
	return !m.mustNotRise && total.Base.Trials > 0 && total.New.Trials > 0 && slices.ContainsFunc(tasks, stats.Pair.Changed)
}

func countTests(pairs []pairing) (tests int) {
	for _, p := range pairs {
		for j, m := range p.base.section.metrics {
			if tested(m, p.tasks[j]) {
				tests++
			}
		}
	}
	return tests
}

func (r *Result) side(s *series) Side {
	side := Side{Result: s.source, Method: s.method, Unanswered: s.unanswered(), Resolver: s.resolver}
	if side.Unanswered > 0 {
		effect := "they count against it"
		if s.outages {
			effect = "those that ended in an outage count in no rate"
		}
		r.Warn(fmt.Sprintf("%s: %s in %s left %d of %d %ss unanswered, and %s",
			s.dataset, s.method, s.source, side.Unanswered, len(s.items), s.section.noun, effect))
	}
	if s.runs > 1 {
		r.Warn(fmt.Sprintf("%s: %s in %s has %d runs, and only the first is paired", s.dataset, s.method, s.source, s.runs))
	}
	return side
}

func change(m metric, tasks []stats.Pair, outside float64, tests int, seed uint64) Change {
	total := stats.Total(tasks)
	if m.mustNotRise {
		return Change{Metric: m.name, Kind: NumberMeasure, Base: new(float64(total.Base.Hits)), New: new(float64(total.New.Hits))}
	}
	share := func(c stats.Cluster) *float64 {
		if c.Trials == 0 {
			return nil
		}
		return new(c.Rate())
	}
	c := Change{Metric: m.name, Kind: RateMeasure, Base: share(total.Base), New: share(total.New)}
	if d, ok := stats.Paired(tasks, outside, tests, seed); ok {
		c.Difference, c.P, c.PHolm = &Rate{d.Value, d.Low, d.High}, new(d.P), new(d.P)
		if !math.IsInf(d.Detectable, 1) {
			c.Detectable = &d.Detectable
		}
	}
	return c
}

// moved lists the items whose faults rose, for a sign of 1, or fell, for -1. An
// answer lost or gained outweighs them: failing has no wrong edges, but fixes
// nothing.
func (p pairing) moved(sign int) []ItemChange {
	sec := p.base.section
	by := func(i int) int {
		base, next := p.base.items[i], p.next.items[p.partner[i]]
		rise := sec.faults(next.counts)*p.base.pooledRuns() - sec.faults(base.counts)*p.next.pooledRuns()
		switch {
		case base.failure == "" && next.failure != "":
			rise = max(rise, 1)
		case base.failure != "" && next.failure == "":
			rise = min(rise, -1)
		}
		return sign * rise
	}
	var order []int
	for i := range p.base.items {
		if by(i) > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(by(b), by(a)) })
	changes := make([]ItemChange, len(order))
	for at, i := range order {
		base, next := p.base.items[i], p.next.items[p.partner[i]]
		c := ItemChange{ID: base.id, Task: base.task, Base: map[string]int{}, New: map[string]int{}, Error: next.failure}
		if sign < 0 {
			c.Error = base.failure
		}
		for j, name := range sec.counts {
			c.Base[name], c.New[name] = base.counts[j], next.counts[j]
		}
		changes[at] = c
	}
	return changes
}
