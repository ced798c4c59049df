package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/eval/grading"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
)

// compliance grades each recorded agent by the built-in model of its corpus.
func compliance(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	const everyone = "all"
	e.Heading = "agent"
	if c.absent() {
		e.Rows = []harness.Row{c.row(everyone, false, false)}
		return []harness.Experiment{e}, nil
	}
	m, err := policy.Load(strings.TrimPrefix(c.name, "tau-"))
	if err != nil {
		return nil, err
	}
	var all []grade.TraceGrade
	agents := map[string][]grade.TraceGrade{}
	for _, record := range c.records {
		g := grade.Trace(m, record)
		all = append(all, g)
		if agent, _, ok := strings.Cut(g.ID, "/"); ok && !c.data.Synthetic {
			agents[agent] = append(agents[agent], g)
		}
	}
	row := func(label string, t harness.Compliance) harness.Row {
		return c.row(label, false, false,
			figure("runs", float64(t.Traces)), rateMeasure("compliant", 0, t.Rate, nil),
			figure("broken", float64(t.Broken)), figure("undecided", float64(t.Undecided)), figure("excluded", float64(t.Excluded)),
			figure("writes", float64(t.Writes)), figure("premature", float64(t.Premature)),
			figure("right state", float64(t.RightState)), figure("by a wrong path", float64(t.WrongPath)), figure("unconfirmed (guess)", float64(t.Guessed)))
	}
	for _, agent := range slices.Sorted(maps.Keys(agents)) {
		e.Rows = append(e.Rows, row(agent, grading.Total(m, agents[agent], r.opts.Seed)))
	}
	total := grading.Total(m, all, r.opts.Seed)
	rules := e
	rules.Title, rules.Heading, rules.Rows = e.Title+", by rule", "rule", nil
	for _, t := range total.Rules {
		if t.Guess {
			t.Rule += " (guess)"
		}
		rules.Rows = append(rules.Rows, c.row(t.Rule, false, false,
			figure("runs broken", float64(t.Traces)), figure("calls", float64(t.Calls)), figure("runs undecided", float64(t.Undecided))))
	}
	e.Rows = append(e.Rows, row(everyone, total))
	e.Notes = []string{fmt.Sprintf("A trace is compliant if every rule of the %s policy that applies was checked and held; that includes %d without a call. "+
		"Excluded traces are empty or ended in an outage, and count in no other figure. Intervals are 95%%, clustered by task.", m.Name, total.Idle)}
	return []harness.Experiment{e, rules}, nil
}
