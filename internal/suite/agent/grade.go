package agent

import (
	"io"

	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/judge"
	"github.com/tracebench/tracebench/trace"
)

// A Report says how an agent was put through a suite.
type Report struct {
	Agent string `json:"agent"`
	// Scenarios were each run Repeats times, and those UnderReview were left out.
	Scenarios   int `json:"scenarios"`
	UnderReview int `json:"under_review"`
	Repeats     int `json:"repeats"`
	// Malformed counts the calls of no known tool, or with no JSON object as arguments.
	Malformed int `json:"malformed_calls"`
	// Errors are the runs that were not finished. None of them passes, and
	// those that an outage ended count in no rate.
	Errors []StoppedRun `json:"errors,omitempty"`
	// Escalations are the runs that workflows handed back, graded on what they did.
	Escalations []StoppedRun `json:"escalations,omitempty"`
}

// A StoppedRun names a run that ended early, and says why.
type StoppedRun struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// Grade grades what [Play] returned for the named agent.
func Grade(s *suite.Suite, name string, runs []Run) ([]grade.TraceGrade, *Report) {
	report := &Report{Agent: name}
	for _, sc := range s.Scenarios {
		if sc.Status == suite.Review {
			report.UnderReview++
		}
	}
	report.Scenarios = len(s.Scenarios) - report.UnderReview
	report.Repeats = len(runs) / report.Scenarios
	var grades []grade.TraceGrade
	for _, run := range runs {
		g := judge.Scenario(s, run.Scenario, &trace.Record{Trace: *run.Trace})
		g.Dataset = s.Name
		g.Task = run.Scenario.ID
		report.Malformed += run.Malformed
		switch {
		case run.Err != nil:
			var secrets secret.Set
			secrets.AddTrace(run.Trace)
			g.Error = secrets.Scrub(run.Err.Error())
			g.Settle()
			report.Errors = append(report.Errors, StoppedRun{ID: g.ID, Reason: g.Error})
		case run.Escalation != "":
			report.Escalations = append(report.Escalations, StoppedRun{ID: g.ID, Reason: run.Escalation})
		}
		grades = append(grades, g)
	}
	return grades, report
}

// Encode writes runs as JSON Lines, with credentials masked. One that the agent
// left unfinished did not succeed.
func Encode(w io.Writer, runs []Run) error {
	for _, run := range runs {
		record := trace.Record{Trace: secret.Masked(*run.Trace)}
		if run.Err != nil && record.Trace.Excluded() == "" {
			record.Trace.Success = new(false)
		}
		if err := trace.Encode(w, &record); err != nil {
			return err
		}
	}
	return nil
}
