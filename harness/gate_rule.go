package harness

import (
	"fmt"
	"math"
	"strings"

	"github.com/tracebench/tracebench/internal/stats"
)

const (
	// graveDrop is too large to let through on a doubt.
	graveDrop = 0.10
	// leastRepeats can confirm the loss of a single task: its 8 runs fall that
	// way by chance once in 70.
	leastRepeats = 4
	// mostNamed keeps a reason to a line or two.
	mostNamed = 5
)

// A gatekeeper rules on metrics. Its intervals leave the chance outside beyond each end.
type gatekeeper struct {
	limits  Thresholds
	outside float64
	tests   int
	seed    uint64
}

// A ruling is a change with its verdict.
type ruling struct {
	Change
	// blocking makes an inconclusive verdict fail the gate.
	blocking bool
	// repeats is about how many would settle it.
	repeats int
}

func (u ruling) with(verdict Verdict, format string, args ...any) ruling {
	u.Verdict = verdict
	u.Reason = fmt.Sprintf(format, args...)
	u.blocking = false
	u.repeats = 0
	return u
}

// doubt is an inconclusive verdict.
func (u ruling) doubt(blocking bool, format string, args ...any) ruling {
	u = u.with(Inconclusive, format, args...)
	u.blocking = blocking
	return u
}

func (u ruling) fails() bool { return u.Verdict == Regressed || u.blocking }

// rule decides the section's metric at index i.
func (g gatekeeper) rule(m match, i int) ruling {
	metric := m.base.section.metrics[i]
	if metric.mustNotRise {
		return ruleCount(m, i)
	}
	u := g.ruleDrop(m.pairing, i, m.test())
	if floor, ok := g.limits.Floors[metric.name]; ok {
		whole := metric.of(m.wholeNext.total())
		if whole.Trials == 0 {
			return u.with(Regressed, "%s has a denominator of 0, so it does not reach its floor of %g", u.Metric, floor)
		}
		if whole.Rate() < floor-stats.Slack {
			return u.with(Regressed, "%s is %.6g, under its floor of %g", u.Metric, whole.Rate(), floor)
		}
	}
	if !u.fails() && m.base.unanswered()+m.next.unanswered() > 0 {
		u = g.ruleAnswered(m, i, u)
	}
	if !u.fails() && max(m.base.runs, m.next.runs) > 1 {
		u = g.ruleTotals(m.overRuns(i), u)
	}
	return u
}

// total sums the counts of every item and run.
func (s *series) total() []int {
	if s.runs > 1 {
		return s.allRuns
	}
	all := make([][]int, len(s.items))
	for i, it := range s.items {
		all[i] = it.counts
	}
	return sumCounts(all)
}

// ruleCount fails if the count rose on any item, whatever fell on others.
func ruleCount(m match, i int) ruling {
	metric := m.base.section.metrics[i]
	u := ruling{Change: change(metric, m.tasks[i], 0, 0, 0)}
	u.Verdict = OK
	var worse []item
	for at, it := range m.base.items {
		if metric.of(m.next.items[at].counts).Hits > metric.of(it.counts).Hits {
			worse = append(worse, it)
		}
	}
	if len(worse) > 0 {
		return u.with(Regressed, "%s rose on %s, and no gain offsets that", u.Metric, listed(worse, m.base.section.noun))
	}
	return u
}

// measure gives a rate before and after, with the interval of the test.
func (g gatekeeper) measure(p pairing, i int, test Test) Change {
	metric := p.base.section.metrics[i]
	if test == AcrossTasks {
		return change(metric, p.tasks[i], g.outside, g.tests, g.seed)
	}
	total := stats.Total(p.tasks[i])
	c := Change{Metric: metric.name, Kind: RateMeasure}
	if total.Base.Trials > 0 {
		c.Base = new(total.Base.Rate())
	}
	if total.New.Trials > 0 {
		c.New = new(total.New.Rate())
	}
	if c.Base == nil || c.New == nil {
		return c
	}
	c.Difference = &Rate{total.Delta(), total.Delta(), total.Delta()}
	c.Detectable = new(0.0)
	if test == WithinTasks {
		d, _ := stats.Within(p.strata(metric), g.outside, g.seed) // Both sides have trials.
		c.Difference.Low = d.Low
		c.Difference.High = d.High
		c.P = new(d.P)
		c.PHolm = new(d.P)
		c.Detectable = new(d.Detectable)
	}
	return c
}

// ruleDrop decides whether a rate fell, beyond the tolerance and the noise.
func (g gatekeeper) ruleDrop(p pairing, i int, test Test) ruling {
	u := ruling{Change: g.measure(p, i, test)}
	u.Verdict = OK
	if u.Difference == nil {
		return u.with(OK, "%s has a denominator of 0 on one side or both, and was not compared", u.Metric)
	}
	sec := p.base.section
	if sec.itemwise {
		lost := p.lost(sec.metrics[i])
		if float64(len(lost)) > g.limits.Tolerances[u.Metric]*float64(len(p.base.items))+stats.Slack {
			return u.with(Regressed, "%s fell on %s, and no gain offsets that", u.Metric, listed(lost, sec.noun))
		}
	}
	drop := -u.Difference.Value
	tolerance := g.limits.tolerance(u.Metric)
	if drop <= tolerance+stats.Slack || test == ItemByItem {
		return u
	}
	fell := fmt.Sprintf("%s fell by %.4f, from %.4f to %.4f, beyond the tolerance of %g",
		u.Metric, drop, *u.Base, *u.New, tolerance)
	noiseKnown := (p.base.pooled > 1 || p.base.deterministic) && (p.next.pooled > 1 || p.next.deterministic)
	collapsed := p.collapsed()
	switch {
	case test == Exact:
		return u.with(Regressed, "%s, and neither side has run-to-run noise", fell)
	case u.Difference.High < -stats.Slack:
		return u.with(Regressed, "%s, and the interval excludes 0", fell)
	case len(collapsed) > 0:
		return u.with(Regressed, "%s, and every new run of %s is worse than every run of the base",
			fell, listed(collapsed, "task"))
	case noiseKnown && -u.Difference.Low < graveDrop:
		return u.with(OK, "%s fell by %.4f, which is within run-to-run noise; the repeats rule out a drop of over %.4f",
			u.Metric, drop, -u.Difference.Low)
	case p.unexplained():
		u = u.doubt(true, "%s, and no %s got better; one run of a program cannot show that this is noise, "+
			"so evaluate both sides with --repeats %d", fell, sec.noun, leastRepeats)
		u.repeats = leastRepeats
		return u
	}
	repeats := repeatsNeeded(u.Change, min(p.base.pooledRuns(), p.next.pooledRuns()))
	grave := drop >= graveDrop-stats.Slack
	advice := fmt.Sprintf("about %d repeats on each side (--repeats %d) would settle it", repeats, repeats)
	if grave {
		advice = "a drop of 10 points or more never passes, and " + advice
	}
	u = u.doubt(grave, "%s, but the interval includes 0; %s", fell, advice)
	u.repeats = repeats
	return u
}

// repeatsNeeded takes the detectable drop to shrink with the root of the runs.
func repeatsNeeded(c Change, runs int) int {
	needed := max(leastRepeats, runs+1)
	if c.Detectable == nil {
		return needed
	}
	ratio := *c.Detectable / c.Difference.Value
	return max(needed, int(math.Ceil(float64(runs)*ratio*ratio)))
}

// lost lists the items that passed in every run of the base, and in no new one.
func (p pairing) lost(m metric) []item {
	var items []item
	for i, it := range p.base.items {
		was := m.of(it.counts)
		now := m.of(p.next.items[p.partner[i]].counts)
		if was.Trials > 0 && was.Hits == was.Trials && now.Trials > 0 && now.Hits == 0 {
			items = append(items, it)
		}
	}
	return items
}

// ruleAnswered looks again at the items that both sides answered. A time-out in
// the base lowers the bar, and one in the new result sheds its wrong edges, so
// either can hide a drop elsewhere.
func (g gatekeeper) ruleAnswered(m match, i int, u ruling) ruling {
	second := g.ruleDrop(m.answered(), i, m.test())
	if second.Verdict == OK || u.Verdict != OK && !second.fails() {
		return u
	}
	return u.doubt(second.fails(),
		"%s fell by %.4f on the %ss that both results answered, and the unanswered ones hide that: evaluate them again",
		u.Metric, -second.Difference.Value, m.base.section.noun)
}

// ruleTotals looks at repeats that were saved without counts by trace. They can
// show that the first run was lucky, but cannot confirm a drop.
func (g gatekeeper) ruleTotals(total stats.Pair, u ruling) ruling {
	if drop := -total.Delta(); drop > g.limits.tolerance(u.Metric)+stats.Slack {
		return u.doubt(drop >= graveDrop-stats.Slack,
			"%s fell by %.4f over all the repeats, which were saved without counts by trace: evaluate again",
			u.Metric, drop)
	}
	return u
}

// ruleRemoved keeps the loss of an item from hiding how it would have fared.
func (g gatekeeper) ruleRemoved(m match) ruling {
	u := ruling{Change: Change{Metric: "removed", Kind: NumberMeasure, Base: new(0.0), New: new(float64(len(m.removed)))}}
	what := listed(m.removed, m.base.section.noun)
	if g.limits.AllowRemoved {
		return u.with(OK, "%s of the base went missing or changed, which was allowed", what)
	}
	return u.doubt(true, "%s of the base went missing or changed: restore that, or accept it with --allow-removed", what)
}

// failingAmong lists the items that are not welcome as additions.
func (s *section) failingAmong(items []item) []item {
	var failing []item
	for _, it := range items {
		failed := s.failing != nil && s.failing(it.counts)
		for _, m := range s.metrics {
			failed = failed || m.mustNotRise && !m.mayArrive && m.of(it.counts).Hits > 0
		}
		if failed {
			failing = append(failing, it)
		}
	}
	return failing
}

// ruleAdded keeps a failure from passing because the base has nothing to set against it.
func (g gatekeeper) ruleAdded(failing []item, noun string) ruling {
	u := ruling{Change: Change{Metric: "added_failing", Kind: NumberMeasure}}
	u.Base = new(0.0)
	u.New = new(float64(len(failing)))
	if g.limits.AllowAddedFailures {
		return u.with(OK, "%s, which was allowed", addedAndFailed(failing, noun))
	}
	return u.doubt(true, "%s: %s", addedAndFailed(failing, noun), addedCure)
}

const addedCure = "fix that, or accept it with --allow-added-failures"

func addedAndFailed(failing []item, noun string) string {
	return listed(failing, noun) + " that the base lacks did not pass"
}

// listed writes "2 traces (a, b)".
func listed(items []item, noun string) string {
	ids := idsOf(items[:min(len(items), mostNamed)])
	if len(items) > mostNamed {
		ids = append(ids, "…")
	}
	if len(items) != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s (%s)", len(items), noun, strings.Join(ids, ", "))
}

func (t Thresholds) tolerance(metric string) float64 {
	if own, ok := t.Tolerances[metric]; ok {
		return own
	}
	return t.MaxDrop
}
