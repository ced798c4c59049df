package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite/agent"
	"github.com/tracebench/tracebench/internal/suite/mine"
	"github.com/tracebench/tracebench/internal/suite/review"
)

func pageOpening(t *testing.T, r *harness.Result) string {
	t.Helper()
	header, _, _ := strings.Cut(render(t, r, "html"), "</header>")
	return header
}

func TestSuitesOfSyntheticDataAreLabelled(t *testing.T) {
	for _, synthetic := range []bool{true, false} {
		checked := &harness.Result{Validation: &review.Validation{Suite: "shop"}, Scenarios: []review.ScenarioVerdict{{ID: "a"}}}
		for _, r := range []*harness.Result{{Mining: &mine.Census{}}, {SuiteRun: &agent.Report{}}, checked} {
			r.Provenance.Datasets = []harness.DatasetInfo{{Name: "shop", Synthetic: synthetic}}
			title, _, _ := strings.Cut(render(t, r, "text"), "\n")
			assert.Equal(t, synthetic, strings.Contains(title, "synthetic"), title)
			assert.Equal(t, synthetic, records(t, r)[0]["synthetic"] == "true", title)
		}
		assert.Equal(t, synthetic, strings.Contains(render(t, checked, "junit"), "synthetic"))
	}
	graded := &harness.Result{Compliance: []harness.Compliance{{Synthetic: true, Passes: []harness.Pass{{K: 1}}, Rules: []harness.RuleTally{{Rule: "a"}}}}}
	for _, record := range records(t, graded) {
		assert.Equal(t, "true", record["synthetic"], record["record"])
	}
}

func TestRecordedAnswersAreAnUpperBound(t *testing.T) {
	for resolver, bound := range map[string]bool{"recorded": true, "llm": false} {
		r := &harness.Result{Holdouts: []harness.Holdout{{Dataset: "d", Resolver: resolver}}}
		assert.Equal(t, bound, strings.Contains(pageOpening(t, r), "upper bound"), resolver)
		assert.Equal(t, bound, strings.Contains(render(t, r, "junit"), "upper bound"), resolver)
	}
}

func TestJUnitOfExperimentsHasTheirRowsAndNotes(t *testing.T) {
	r := reproduced(harness.RealData)
	r.Experiments[0].Notes = []string{"An upper bound."}
	r.Holdouts = []harness.Holdout{{PerCase: []harness.HoldoutCase{{Outcome: harness.CasePassed}, {Outcome: harness.CaseWrong}}}}
	junit := render(t, r, "junit")
	assert.Contains(t, junit, `name="tracebench reproduce" tests="2" failures="0" errors="0" skipped="2"`)
	assert.Contains(t, junit, "An upper bound.")
}

func TestPageOpensWithEscalatedRuns(t *testing.T) {
	r := &harness.Result{SuiteRun: &agent.Report{}, Traces: []grade.TraceGrade{{Compliant: true}, {}}}
	assert.NotContains(t, pageOpening(t, r), "escalated")
	r.SuiteRun.Escalations = []agent.StoppedRun{{ID: "a"}}
	assert.Contains(t, pageOpening(t, r), "1 of 2 runs escalated")
}

func TestNotesExplainOnlyFiguresThatAreShown(t *testing.T) {
	r := &harness.Result{Comparisons: []harness.Comparison{{Metrics: []harness.Change{{Metric: "unproved"}}}}}
	assert.NotContains(t, render(t, r, "text"), "Brackets")
	r.Comparisons[0].Metrics[0].Difference = &harness.Rate{}
	assert.Contains(t, render(t, r, "text"), "Brackets")
}

func TestCSVOfHoldoutsHasTheIntervalByTask(t *testing.T) {
	r := &harness.Result{Holdouts: []harness.Holdout{{Clustered: &harness.Rate{Value: 0.5, Low: 0.25, High: 0.75}}}}
	assert.Subset(t, records(t, r)[0], map[string]string{"passed_by_task_low": "0.25", "passed_by_task_high": "0.75"})
}

func TestARateThatWasNotComparedIsNotShownAsOK(t *testing.T) {
	r := gated(harness.OK, false)
	r.Comparisons[0].Metrics[0].New = nil
	assert.Regexp(t, `f1 +1\.000 +n/a +n/a +n/a\n`, render(t, r, "text"))
}
