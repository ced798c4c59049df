package harness

import (
	"slices"

	"github.com/tracebench/tracebench/internal/policy/grade"
)

// undecided takes in a grade that was never settled, which must not drop out of a rate.
func undecided(g grade.TraceGrade) bool {
	return !g.Compliant && g.Status != grade.Broken && g.Status != grade.Excluded
}

// needsAttention is false for an outage in a recording, unless the run broke a rule first.
func needsAttention(g grade.TraceGrade) bool {
	if g.Status == grade.Excluded {
		return len(g.Failures) > 0 || g.Error != ""
	}
	return !g.Compliant
}

// settleStored gives a status to the grades of a result that was saved without
// any. Such a result calls undecided traces compliant, so it is summed up again.
func (r *Result) settleStored() {
	if !slices.ContainsFunc(r.Traces, func(g grade.TraceGrade) bool { return g.Status == "" }) {
		return
	}
	byDataset := map[string][]grade.TraceGrade{}
	for i := range r.Traces {
		g := &r.Traces[i]
		g.Settle()
		byDataset[g.Dataset] = append(byDataset[g.Dataset], *g)
	}
	for i, stored := range r.Compliance {
		grades := byDataset[stored.Dataset]
		total := NewCompliance(grades, nil, r.Provenance.Seed)
		if len(stored.Passes) > 0 {
			total = NewSuiteCompliance(grades, r.Provenance.Seed)
		}
		c := &r.Compliance[i]
		c.Broken = total.Broken
		c.Undecided = total.Undecided
		if total.Compliant != stored.Compliant {
			c.Compliant = total.Compliant
			c.Idle = total.Idle
			c.Rate = total.Rate
			c.Passes = total.Passes
		}
	}
}
