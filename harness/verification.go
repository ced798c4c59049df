package harness

import (
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
)

// A Verification says whether one workflow keeps to a policy.
type Verification struct {
	Name string `json:"name"`
	// File is the workflow's path, if it has one.
	File string `json:"file,omitempty"`
	// Verdict is on the workflow as the command left it, and Before as it found it.
	Verdict Proof `json:"verdict"`
	Before  Proof `json:"before"`
	// Reason says why the verdict is unknown, or why no repair was found.
	Reason string `json:"reason,omitempty"`
	// Bound is the length of the longest lists that were searched for a counterexample.
	Bound        int      `json:"bound"`
	UnknownTools []string `json:"unknown_tools,omitempty"`
	// Broken names every rule that the workflow could break as it was found.
	// Counterexamples has a run for each, and Counterexample is the first of those.
	Broken          []string          `json:"broken,omitempty"`
	Counterexample  *Counterexample   `json:"counterexample,omitempty"`
	Counterexamples []*Counterexample `json:"counterexamples,omitempty"`
	Additions       []Addition        `json:"additions,omitempty"`
}

// Runs returns every counterexample. A stored result may hold only the first.
func (v Verification) Runs() []*Counterexample {
	if len(v.Counterexamples) == 0 && v.Counterexample != nil {
		return []*Counterexample{v.Counterexample}
	}
	return v.Counterexamples
}

// A Proof says what is known of all the runs of a workflow.
type Proof string

// The verdicts on a workflow.
const (
	Proved   Proof = "proved"
	Violated Proof = "violated"
	Unknown  Proof = "unknown"
)

// A Counterexample is a run in which the call of Node breaks Rule.
type Counterexample struct {
	Rule    string `json:"rule"`
	Says    string `json:"says,omitempty"`
	Passage string `json:"passage,omitempty"`
	Node    string `json:"node"`
	// Requirement is the condition that was false, in CEL.
	Requirement string `json:"requirement"`
	// Initial holds the facts of the world that the run starts from.
	Initial map[string]any `json:"initial,omitempty"`
	// Steps end with the call that breaks the rule.
	Steps []Step `json:"steps"`
}

// A Step is one call of a counterexample, with the values that the policy looks at.
type Step struct {
	Node   string         `json:"node"`
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args,omitempty"`
	Output any            `json:"output,omitempty"`
}

// An Addition is something that a repair put in a workflow.
type Addition struct {
	Kind AdditionKind `json:"kind"`
	Rule string       `json:"rule"`
	// Node is the new node, or for an order the one that now comes first.
	Node string `json:"node"`
	// Before is the node that now waits for it.
	Before string `json:"before"`
	// Detail is a read's call or a guard's condition.
	Detail string `json:"detail,omitempty"`
}

// An AdditionKind says what a repair added.
type AdditionKind string

// The kinds of addition.
const (
	AddedOrder        AdditionKind = "order"
	AddedRead         AdditionKind = "read"
	AddedGuard        AdditionKind = "guard"
	AddedConfirmation AdditionKind = "confirmation"
)

// policyData names the entry of the provenance that identifies the policy.
const policyData = "policy"

// SetVerifications puts verdicts in the result. The policy's digest lets a gate
// refuse to compare verdicts under different rules.
func (r *Result) SetVerifications(all []Verification, policyDigest string) {
	r.Workflows = all
	r.Provenance.Datasets = append(r.Provenance.Datasets, DatasetInfo{Name: policyData, Digest: policyDigest})
}

func (r *Result) unproved() bool {
	return slices.ContainsFunc(r.Workflows, func(v Verification) bool { return v.Verdict != Proved })
}

var verificationSection = section{
	noun:   "workflow",
	counts: []string{"unproved"},
	metrics: []metric{
		{name: "unproved", mustNotRise: true, of: func(c []int) stats.Cluster { return stats.Cluster{Hits: c[0], Trials: 1} }},
	},
	faults: func(c []int) int { return c[0] },
	series: func(r *Result) []series {
		if len(r.Workflows) == 0 {
			return nil
		}
		s := series{dataset: policyData, method: "verify", unit: "workflow"}
		for _, v := range r.Workflows {
			unproved := 0
			if v.Verdict != Proved {
				unproved = 1
			}
			s.items = append(s.items, item{id: v.Name, counts: []int{unproved}})
		}
		return []series{s}
	},
}
