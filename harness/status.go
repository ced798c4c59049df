package harness

import "slices"

// A GradeStatus is what grading made of one trace.
type GradeStatus string

// Every trace has exactly one status.
const (
	// GradeCompliant: every rule that applies was checked and held.
	GradeCompliant GradeStatus = "compliant"
	// GradeBroken: some rule is known to be broken.
	GradeBroken GradeStatus = "broken"
	// GradeUndecided: no rule is known to be broken, and something went unchecked.
	GradeUndecided GradeStatus = "undecided"
	// GradeExcluded: the run ended in an outage or holds nothing, and is in no rate.
	GradeExcluded GradeStatus = "excluded"
)

// Settle sets Status and Compliant from what grading found.
func (g *TraceGrade) Settle() {
	doubts := len(g.Undecided) + len(g.Guesses) + len(g.UnknownTools) + len(g.Gaps)
	switch {
	case g.Excluded != "":
		g.Status = GradeExcluded
	case len(g.Failures) > 0:
		g.Status = GradeBroken
	case doubts > 0 || g.Unmatched || g.Error != "":
		g.Status = GradeUndecided
	default:
		g.Status = GradeCompliant
	}
	g.Compliant = g.Status == GradeCompliant
}

// undecided takes in a grade that was never settled, which must not drop out of a rate.
func (g TraceGrade) undecided() bool {
	return !g.Compliant && g.Status != GradeBroken && g.Status != GradeExcluded
}

// finding is false for an outage in a recording, unless the run broke a rule first.
func (g TraceGrade) finding() bool {
	if g.Status == GradeExcluded {
		return len(g.Failures) > 0 || g.Error != ""
	}
	return !g.Compliant
}

// settleStored gives a status to the grades of a result that was saved without
// any. Such a result calls undecided traces compliant, so it is summed up again.
func (r *Result) settleStored() {
	if !slices.ContainsFunc(r.Traces, func(g TraceGrade) bool { return g.Status == "" }) {
		return
	}
	byDataset := map[string][]TraceGrade{}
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
