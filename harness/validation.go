package harness

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
	"github.com/tracebench/tracebench/internal/suite/review"
)

// SetValidation puts the outcome of checking a suite in the result.
func (r *Result) SetValidation(sum *review.Validation, verdicts []review.ScenarioVerdict, synthetic bool) {
	r.Validation = sum
	r.Scenarios = verdicts
	// Checks and models are left out of the digest: a gate is for changes to them.
	digest := sha256.New()
	for _, v := range verdicts {
		fmt.Fprintf(digest, "%q\n", v.ID)
	}
	info := DatasetInfo{Name: sum.Suite, Digest: fmt.Sprintf("%x", digest.Sum(nil)), Synthetic: synthetic}
	r.Provenance.Datasets = append(r.Provenance.Datasets, info)
}

func underReview(v review.ScenarioVerdict) bool { return v.Status == "review" }

func (r *Result) leftForReview() bool {
	return slices.ContainsFunc(r.Scenarios, underReview)
}

var validationSection = section{
	noun:     "scenario",
	itemwise: true,
	counts:   []string{"review"},
	metrics: []metric{
		{name: "review", mustNotRise: true, of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: 1} }},
	},
	faults: func(c []int) int { return c[0] },
	series: func(r *Result) []series {
		if r.Validation == nil {
			return nil
		}
		s := series{dataset: r.Validation.Suite, method: "suite check", unit: "scenario", mayDiffer: true}
		for _, v := range r.Scenarios {
			s.items = append(s.items, item{id: v.ID, counts: []int{oneIf(underReview(v))}})
		}
		return []series{s}
	},
}
