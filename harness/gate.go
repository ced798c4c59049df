package harness

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
)

// falseAlarms is how often a whole gate may confirm a drop that is only noise.
const falseAlarms = 0.05

// Grounds are what a gate found besides the figures of its comparisons.
type Grounds struct {
	// Settings lists what was set differently, such as the model.
	Settings []SettingChange `json:"settings"`
	// Rows has one entry for each of the result's Comparisons, in their order.
	Rows []GateRow `json:"rows"`
}

// A SettingChange is one setting before and after. An unset one is empty.
type SettingChange struct {
	Name string `json:"name"`
	Base string `json:"base"`
	New  string `json:"new"`
}

// A GateRow says how one comparison was decided.
type GateRow struct {
	Test     Test `json:"test"`
	BaseRuns int  `json:"base_runs"`
	NewRuns  int  `json:"new_runs"`
	// Added and Removed hold the ids of the items that were not compared. An
	// item that was edited is in both.
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Blocking names the inconclusive metrics that fail the gate, strict or not.
	Blocking []string `json:"blocking,omitempty"`
	// RepeatsNeeded is about how many runs a side would settle an inconclusive drop.
	RepeatsNeeded int          `json:"repeats_needed,omitempty"`
	Flaky         []FlakyTask  `json:"flaky,omitempty"`
	Edges         []EdgeChange `json:"edges,omitempty"`
}

// A Test is the way that a drop is told from noise.
type Test string

// The tests.
const (
	// Exact takes every drop to be real, since neither side has noise.
	Exact Test = "exact"
	// ItemByItem lets no gain make up for a loss.
	ItemByItem Test = "item by item"
	// WithinTasks sets the repeats of each task against each other.
	WithinTasks Test = "within tasks"
	// AcrossTasks is the paired test, for one run of a method that may have noise.
	AcrossTasks Test = "across tasks"
)

// Blocked reports whether a doubt is too grave to pass.
func (g *Grounds) Blocked() bool {
	return g != nil && slices.ContainsFunc(g.Rows, func(row GateRow) bool { return len(row.Blocking) > 0 })
}

// Gate decides whether next is worse than base on the items that they share,
// beyond run-to-run noise. Rows are paired by data set, and by method unless
// each result holds only one. It returns an error if the results are not
// comparable.
func Gate(base, next Input, limits Thresholds, seed uint64) (*Result, error) {
	if err := limits.check(); err != nil {
		return nil, err
	}
	r := NewResult("gate", seed)
	r.Verdict = OK
	r.Thresholds = &limits
	r.Grounds = &Grounds{Settings: []SettingChange{}}
	matches, err := r.matchAll(base, next)
	if err != nil {
		return nil, err
	}
	r.Grounds.noteSettings(base.Result.Provenance.Parameters, next.Result.Provenance.Parameters)

	pairs := make([]pairing, len(matches))
	for i, m := range matches {
		pairs[i] = m.pairing
	}
	// The rates that could raise a false alarm share its chance (Bonferroni), so
	// that gating more rows does not fail more sound changes.
	tests := countTests(pairs)
	g := gatekeeper{limits: limits, tests: tests, seed: seed, outside: min(oneTail, falseAlarms/float64(max(tests, 1)))}
	for _, m := range matches {
		if err := r.addGated(g, m); err != nil {
			return nil, err
		}
	}
	r.adjustPValues()
	r.warnOfIdleLimits()
	return r, nil
}

// addGated decides one row, and adds it to the result.
func (r *Result) addGated(g gatekeeper, m match) error {
	sec := m.base.section
	c := Comparison{
		Dataset: m.next.dataset, Synthetic: m.next.data.Synthetic, Base: r.side(m.base), New: r.side(m.next),
		Item: sec.noun, Items: len(m.base.items), Tasks: len(m.tasks[0]), Level: 1 - 2*g.outside,
		Broken: m.moved(1), Fixed: m.moved(-1),
	}
	if c.Base.Resolver != c.New.Resolver {
		r.Warn(fmt.Sprintf("%s: %s used the resolver %s and %s used %s, so the difference is not the compiler's alone",
			c.Dataset, c.Base.Result, c.Base.Resolver, c.New.Result, c.New.Resolver))
	}
	var rulings []ruling
	for i := range sec.metrics {
		rulings = append(rulings, g.rule(m, i))
	}
	if !slices.ContainsFunc(rulings, func(u ruling) bool { return u.Base != nil && u.New != nil }) {
		return notComparable([]error{fmt.Errorf(
			"%s: got no figure of %s that exists in both results, want data with something to find",
			c.Dataset, c.New.Method)})
	}
	rulings = append(rulings, g.ruleCosts(m)...)
	if len(m.removed) > 0 {
		rulings = append(rulings, g.ruleRemoved(m))
	}
	if failing := sec.failingAmong(m.added); len(failing) > 0 {
		rulings = append(rulings, g.ruleAdded(failing, sec.noun))
	}

	row := GateRow{
		Test: m.test(), BaseRuns: m.base.pooledRuns(), NewRuns: m.next.pooledRuns(),
		Added: idsOf(m.added), Removed: idsOf(m.removed), Flaky: m.flaky(), Edges: m.edgeChanges(c.Broken),
	}
	for _, u := range rulings {
		c.Metrics = append(c.Metrics, u.Change)
		row.RepeatsNeeded = max(row.RepeatsNeeded, u.repeats)
		if u.blocking {
			row.Blocking = append(row.Blocking, u.Metric)
		}
		if u.Verdict == Inconclusive {
			r.Warn(fmt.Sprintf("%s: %s: inconclusive: %s", c.Dataset, c.New.Method, u.Reason))
		}
		if u.Verdict != OK && r.Verdict != Regressed {
			r.Verdict = u.Verdict
		}
	}
	r.Comparisons = append(r.Comparisons, c)
	r.Grounds.Rows = append(r.Grounds.Rows, row)
	r.Grounds.noteSettings(m.base.parameters, m.next.parameters)
	if !slices.ContainsFunc(r.Provenance.Datasets, func(d DatasetInfo) bool { return d.Name == m.next.data.Name }) {
		r.Provenance.Datasets = append(r.Provenance.Datasets, m.next.data)
	}
	return nil
}

func (g *Grounds) noteSettings(base, next map[string]string) {
	both := map[string]string{}
	maps.Copy(both, base)
	maps.Copy(both, next)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		change := SettingChange{Name: name, Base: base[name], New: next[name]}
		if change.Base != change.New && !slices.Contains(g.Settings, change) {
			g.Settings = append(g.Settings, change)
		}
	}
}

// adjustPValues applies Holm's correction over the rates that were tested and moved.
func (r *Result) adjustPValues() {
	var raw []float64
	var adjusted []*float64
	for _, c := range r.Comparisons {
		for _, m := range c.Metrics {
			if m.P != nil && *m.P < 1 {
				raw = append(raw, *m.P)
				adjusted = append(adjusted, m.PHolm)
			}
		}
	}
	for i, p := range stats.Holm(raw) {
		*adjusted[i] = p
	}
}

// warnOfIdleLimits names the floors and budgets that had nothing to hold.
func (r *Result) warnOfIdleLimits() {
	seen := map[string]bool{}
	for _, c := range r.Comparisons {
		for _, m := range c.Metrics {
			seen[m.Metric] = true
		}
	}
	warn := func(kind string, limits map[string]float64) {
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			if !seen[name] {
				r.Warn(fmt.Sprintf("the %s for %s was not applied, as these results have no such metric", kind, name))
			}
		}
	}
	warn("floor", r.Thresholds.Floors)
	warn("budget", r.Thresholds.Budgets)
}
