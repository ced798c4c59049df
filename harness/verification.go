package harness

import (
	"slices"

	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/stats"
)

// policyData names the entry of the provenance that identifies the policy.
const policyData = "policy"

// SetVerifications puts verdicts in the result. The policy's digest lets a gate
// refuse to compare verdicts under different rules.
func (r *Result) SetVerifications(all []verify.Verification, policyDigest string) {
	r.Workflows = all
	r.Provenance.Datasets = append(r.Provenance.Datasets, DatasetInfo{Name: policyData, Digest: policyDigest})
}

func (r *Result) unproved() bool {
	return slices.ContainsFunc(r.Workflows, func(v verify.Verification) bool { return v.Verdict != verify.Proved })
}

var verificationSection = section{
	noun:     "workflow",
	itemwise: true,
	counts:   []string{"unproved"},
	metrics: []metric{
		{name: "unproved", mustNotRise: true, of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: 1} }},
	},
	faults: func(c []int) int { return c[0] },
	series: func(r *Result) []series {
		if len(r.Workflows) == 0 {
			return nil
		}
		s := series{dataset: policyData, method: "verify", unit: "workflow", mayDiffer: true}
		for _, d := range r.Provenance.Datasets {
			if d.Name == policyData {
				s.policy = d.Digest
			}
		}
		for _, v := range r.Workflows {
			unproved := 0
			if v.Verdict != verify.Proved {
				unproved = 1
			}
			s.items = append(s.items, item{id: v.Name, counts: []int{unproved}})
		}
		return []series{s}
	},
}
