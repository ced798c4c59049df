// Package grade checks recorded traces against a world model, with no solver
// and no judge.
package grade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
)

// Run adds to r a grade for every trace, in order, and each data set's totals.
// It is an error if the policy has the name of an argument or output field wrong.
func Run(ctx context.Context, r *harness.Result, sets []*datasets.Dataset, m *policy.Model) error {
	fields := NewFields(m)
	for _, set := range sets {
		var grades []harness.TraceGrade
		var unknown []string
		known := 0
		for record, err := range set.Records {
			if err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			fields.Add(&record.Trace)
			g := Trace(m, record)
			g.Dataset = set.Name
			grades, known = append(grades, g), known+g.Calls-g.UnknownCalls
			unknown = append(unknown, g.UnknownTools...)
		}
		if err := checkSomeRun(set.Name, grades); err != nil {
			return err
		}
		if known == 0 {
			return fmt.Errorf("%s: nothing to grade: got %d traces and no call to a tool of the policy %q; is it the right policy?", set.Name, len(grades), m.Name)
		}
		r.AddDataset(set)
		if slices.Sort(unknown); len(unknown) > 0 {
			unknown = slices.Compact(unknown)
			r.Warn(fmt.Sprintf("%s: calls to tools that the policy lacks were not checked, and their traces are undecided: %.300s. List them under `tools`.", set.Name, strings.Join(unknown, ", ")))
		}
		total := Total(m, grades, r.Provenance.Seed)
		total.Dataset, total.Synthetic = set.Name, set.Synthetic
		r.Traces, r.Compliance = append(r.Traces, grades...), append(r.Compliance, total)
	}
	var undecided []string
	for _, g := range r.Traces {
		for _, rule := range g.Undecided {
			undecided = once(undecided, rule)
		}
	}
	doubts, err := fields.Check(undecided)
	for _, doubt := range doubts {
		r.Warn(doubt)
	}
	return err
}

// checkSomeRun refuses a data set whose traces are all excluded.
func checkSomeRun(dataset string, grades []harness.TraceGrade) error {
	if len(grades) == 0 || slices.ContainsFunc(grades, func(g harness.TraceGrade) bool { return g.Excluded == "" }) {
		return nil
	}
	return fmt.Errorf("%s: nothing to grade: got %d traces, and each is empty or ended in an outage (the first is %s)",
		dataset, len(grades), grades[0].Excluded)
}

// Total sums grades up, with a line for each of the model's rules.
func Total(m *policy.Model, grades []harness.TraceGrade, seed uint64) harness.Compliance {
	rules := make([]harness.RuleTally, len(m.Rules))
	for i, rule := range m.Rules {
		rules[i] = harness.RuleTally{Rule: rule.Name, Says: rule.Says, Passage: rule.Passage}
		for _, tool := range m.Tools {
			rules[i].Guess = rules[i].Guess || slices.ContainsFunc(tool.Requires, func(r policy.Requirement) bool {
				return r.Rule == rule.Name && r.That.Uses(expr.OpConfirmed)
			})
		}
	}
	total := harness.NewCompliance(grades, rules, seed)
	total.Policy = m.Name
	return total
}
