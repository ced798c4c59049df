package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/judge"
	"github.com/tracebench/tracebench/trace"
)

// allAgents labels the row of totals.
const allAgents = "all"

// A gradedRun is a recorded run that a suite from the other agents has a scenario for.
type gradedRun struct {
	bySuite, byPolicy grade.TraceGrade
	// rightState is nil if the recording has no verdict on the state.
	rightState *bool
}

// suiteAgreement grades each agent by a suite that was mined from the others.
func suiteAgreement(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "agent graded"
	e.Rows = suiteNotRun(c, allAgents, nil)
	if e.Rows != nil {
		return []harness.Experiment{e}, nil
	}
	passes := subTable(e, "passes and failures", "agent")
	addRows := func(label string, runs []gradedRun, recorded int) {
		e.Rows = append(e.Rows, agreementRow(c, label, runs, recorded))
		passes.Rows = append(passes.Rows, passRow(c, label, runs, r.opts.Seed))
	}
	recorded := map[string]int{}
	for _, record := range c.records {
		recorded[agentOf(record)]++
	}
	var all []gradedRun
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		runs, err := r.gradeByOthers(c, name)
		if rows := suiteNotRun(c, allAgents, err); rows != nil {
			e.Rows = rows
			return []harness.Experiment{e}, nil
		} else if err != nil {
			return nil, fmt.Errorf("without %s: %w", name, err)
		}
		addRows(name, runs, recorded[name])
		all = append(all, runs...)
	}
	addRows(allAgents, all, len(c.records))
	for _, g := range all {
		if g.good() && !g.bySuite.Compliant || g.wrong() && g.bySuite.Status != grade.Broken {
			e.Details = append(e.Details, disagreement(c, g.bySuite))
		}
	}
	e.Notes = []string{"Each agent is graded by a suite mined from the other agents' traces, then validated and repaired. " +
		"A task has no scenario if none of them solved it, or if it was left for review. " +
		"A good run succeeded and keeps the policy."}
	passes.Notes = []string{fmt.Sprintf("MANTRA's share of missing calls and anchors is of %d failed checks, by other "+
		"agents on other tasks. pass@1 leaves out the scenarios that an idle agent passes.", mantraFailures)}
	return []harness.Experiment{e, passes}, nil
}

func agentOf(record *trace.Record) string {
	name, _, _ := strings.Cut(record.Trace.ID, "/")
	return name
}

func (r *run) gradeByOthers(c *corpus, agent string) ([]gradedRun, error) {
	own := func(record *trace.Record) bool { return agentOf(record) == agent }
	s, _, err := r.minedSuite(c, slices.DeleteFunc(slices.Clone(c.records), own))
	if err != nil {
		return nil, err
	}
	m, err := policy.Load(worldOf(c))
	if err != nil {
		return nil, err
	}
	byTask := map[string]*suite.Scenario{}
	for _, sc := range s.Scenarios {
		if sc.Status != suite.Review {
			byTask[sc.Task] = sc
		}
	}
	var runs []gradedRun
	for _, record := range c.records {
		sc := byTask[record.Trace.Task]
		if own(record) && sc != nil && record.Trace.Excluded() == "" {
			runs = append(runs, gradedRun{judge.Scenario(s, sc, record), grade.Trace(m, record), record.Key.StateOK})
		}
	}
	return runs, nil
}

func (g gradedRun) good() bool {
	return g.byPolicy.Compliant && g.bySuite.RightState != nil && *g.bySuite.RightState
}

func (g gradedRun) wrong() bool { return g.rightState != nil && !*g.rightState }

func agreementRow(c *corpus, label string, runs []gradedRun, recorded int) harness.Row {
	count := func(is func(gradedRun) bool) int {
		return len(runs) - len(slices.DeleteFunc(slices.Clone(runs), is))
	}
	good := count(gradedRun.good)
	wrong := count(gradedRun.wrong)
	passed := count(func(g gradedRun) bool { return g.good() && g.bySuite.Compliant })
	failed := count(func(g gradedRun) bool { return g.wrong() && g.bySuite.Status == grade.Broken })
	byPolicy := count(func(g gradedRun) bool { return g.wrong() && g.byPolicy.Status == grade.Broken })
	return c.row(label, false, false,
		figure("runs", float64(recorded)), figure("graded", float64(len(runs))),
		figure("good", float64(good)), shareOf("good that pass", passed, good),
		figure("wrong state", float64(wrong)), shareOf("wrong that fail", failed, wrong),
		shareOf("by the policy alone", byPolicy, wrong))
}

// passRow is a row of MANTRA's table.
func passRow(c *corpus, label string, runs []gradedRun, seed uint64) harness.Row {
	var grades []grade.TraceGrade
	for _, g := range runs {
		grades = append(grades, g.bySuite)
	}
	total := harness.NewSuiteCompliance(grades, seed)
	var first *harness.Rate
	if len(total.Passes) > 0 {
		first = total.Passes[0].Rate
	}
	measures := []harness.Measure{rateMeasure("pass@1", 0, first, nil)}
	failures := 0
	for _, kind := range policy.Kinds {
		// A check is on calls alone, and has no precondition.
		if kind != policy.FalsePrecondition {
			failures += total.Kinds[string(kind)]
			measures = append(measures, figure(strings.ReplaceAll(string(kind), "_", " "), float64(total.Kinds[string(kind)])))
		}
	}
	absent := total.Kinds[string(policy.MissingRequiredCall)] + total.Kinds[string(policy.MissingAnchor)]
	missing := shareOf("missing call or anchor", absent, failures)
	missing.Published = new(mantraMissing)
	measures = append(measures, missing, shareOf("premature writes", total.Premature, total.Writes))
	return c.row(label, false, false, measures...)
}

// disagreement lists a run's failures. With none, it passed with a wrong state or was undecided.
func disagreement(c *corpus, g grade.TraceGrade) harness.Row {
	row := c.row(g.ID, false, false)
	for _, f := range g.Failures {
		text := fmt.Sprintf("%s (refused: %t)", f.Detail, f.Refused)
		row.Measures = append(row.Measures, harness.Measure{Name: f.Kind, Kind: harness.TextMeasure, Text: text})
	}
	return row
}
