package agent

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/trace"
)

// Grade adds to r the grades of what [Play] returned for the named agent.
func Grade(r *harness.Result, s *suite.Suite, name string, runs []Run) {
	summary := &harness.SuiteRun{Agent: name}
	// Results pair up only if their prompts and checks were the same.
	digest, unchecked := sha256.New(), 0
	for _, sc := range s.Scenarios {
		if sc.Status == suite.Review {
			summary.UnderReview++
			continue
		}
		if summary.Scenarios++; sc.Status == suite.Unchecked {
			unchecked++
		}
		fmt.Fprintf(digest, "%q %q\n", sc.ID, sc.Prompt)
		for _, c := range sc.Checks {
			fmt.Fprintln(digest, c.That)
		}
	}
	summary.Repeats = len(runs) / summary.Scenarios
	for _, run := range runs {
		g := grade.Scenario(s, run.Scenario, &trace.Record{Trace: *run.Trace})
		g.Dataset, g.Task = s.Name, run.Scenario.ID
		summary.Malformed += run.Malformed
		switch {
		case run.Err != nil:
			var secrets secret.Set
			secrets.AddTrace(run.Trace)
			g.Error = secrets.Scrub(run.Err.Error())
			g.Settle()
			summary.Errors = append(summary.Errors, harness.StoppedRun{ID: g.ID, Reason: g.Error})
		case run.Escalation != "":
			summary.Escalations = append(summary.Escalations, harness.StoppedRun{ID: g.ID, Reason: run.Escalation})
		}
		r.Traces = append(r.Traces, g)
	}
	total := harness.NewSuiteCompliance(r.Traces, r.Provenance.Seed)
	total.Dataset, total.Policy, total.Synthetic = s.Name, s.Name, r.Provenance.Parameters["world"] == "sandbox"
	r.Compliance, r.SuiteRun = []harness.Compliance{total}, summary
	r.Provenance.Datasets = append(r.Provenance.Datasets, harness.DatasetInfo{
		Name: s.Name, Digest: fmt.Sprintf("%x", digest.Sum(nil)), Synthetic: total.Synthetic,
		Parameters: map[string]string{"repeats": fmt.Sprint(summary.Repeats)},
	})
	if unchecked > 0 {
		r.Warn(fmt.Sprintf("%s: %d of the %d scenarios run are not validated, so their checks may be wrong. Run `suite check`.", s.Name, unchecked, summary.Scenarios))
	}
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
