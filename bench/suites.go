package bench

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/judge"
	"github.com/tracebench/tracebench/internal/suite/mend"
	"github.com/tracebench/tracebench/internal/suite/mine"
	"github.com/tracebench/tracebench/trace"
)

// What MANTRA (Anand, Chatzi, Raha and Schmuck, arXiv:2605.06334) published.
const (
	mantraCases     = 66
	mantraValidated = 63
	mantraFailures  = 10895
	mantraMissing   = 0.76
)

// suiteFunnel mines a suite from every run, and validates and repairs it.
func suiteFunnel(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "stage"
	row := func(label string, n mend.Counts) harness.Row {
		all := n.Validated + n.Repaired + n.Review
		return c.row(label, false, false, figure("scenarios", float64(all)), figure("valid", float64(all-n.Review)),
			shareOf("share", all-n.Review, all), figure("in conflict", float64(n.Review)))
	}
	_, report, err := r.minedSuite(c, c.records)
	if rows := suiteNotRun(c, "at the end", err); rows != nil {
		e.Rows = rows
		e.Rows[0].Measures = []harness.Measure{{Name: "share", Kind: harness.ShareMeasure, Published: ratio(mantraValidated, mantraCases)}}
		return []harness.Experiment{e}, nil
	} else if err != nil {
		return nil, err
	}
	e.Rows = append(e.Rows, row("before repair", report.Before))
	for i, n := range report.Rounds {
		e.Rows = append(e.Rows, row(fmt.Sprint("after round ", i+1), n))
	}
	end := row("at the end", report.Final())
	end.Measures[2].Published = ratio(mantraValidated, mantraCases)
	e.Rows = append(e.Rows, end)
	e.Notes = []string{
		fmt.Sprintf("Checks are mined from successful runs and repaired by search, with %d edits. What is in conflict at the end is left for review. Agreement is over the runs that passed or failed.", len(report.Applied)),
		fmt.Sprintf("MANTRA validated %d of %d cases that a language model wrote for another domain.", mantraValidated, mantraCases),
	}
	return []harness.Experiment{e}, nil
}

// suiteNotRun returns a row if the corpus or the solver is absent.
func suiteNotRun(c *corpus, label string, err error) []harness.Row {
	switch {
	case c.absent():
		return []harness.Row{c.row(label, false, false)}
	case errors.Is(err, smt.ErrMissing):
		return []harness.Row{{Label: label, Status: harness.NotRun, Remedy: err.Error()}}
	}
	return nil
}

// minedSuite returns nothing for an absent corpus.
func (r *run) minedSuite(c *corpus, records []*trace.Record) (*suite.Suite, *mend.Report, error) {
	if c.absent() {
		return nil, nil, nil
	}
	m, err := policy.Load(worldOf(c))
	if err != nil {
		return nil, nil, err
	}
	mined := newCorpus(c.name, c.data, records).data
	s, _, err := mine.Run(r.ctx, m, mined.Name, mined.Records)
	if err != nil {
		return nil, nil, err
	}
	report, err := mend.Run(r.ctx, s, mend.Options{Workers: r.opts.Workers})
	return s, report, err
}

// An agreement sets a suite's verdicts against the recorded state verdicts.
type agreement struct {
	// cells is indexed by whether the run passed, and whether its state was right.
	cells                            map[[2]bool]int
	noScenario, noVerdict, undecided int
}

func (a *agreement) add(g grade.TraceGrade, right *bool) {
	switch {
	case g.Status == grade.Excluded:
		a.noVerdict++
	case g.Unmatched:
		a.noScenario++
	case right == nil:
		a.noVerdict++
	case g.Status == grade.Undecided:
		a.undecided++
	default:
		a.cells[[2]bool{g.Compliant, *right}]++
	}
}

func (a *agreement) row(c *corpus, label string) harness.Row {
	both, neither := a.cells[[2]bool{true, true}], a.cells[[2]bool{false, false}]
	lenient, strict := a.cells[[2]bool{true, false}], a.cells[[2]bool{false, true}]
	return c.row(label, false, false,
		figure("pass, right state", float64(both)), figure("pass, wrong state", float64(lenient)),
		figure("fail, right state", float64(strict)), figure("fail, wrong state", float64(neither)),
		shareOf("agreement", both+neither, both+neither+lenient+strict),
		figure("undecided", float64(a.undecided)), figure("no scenario", float64(a.noScenario)), figure("no verdict", float64(a.noVerdict)))
}

// suiteAgreement grades each agent by a suite that was mined from the others.
func suiteAgreement(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	const everyone = "all"
	e.Heading = "agent graded"
	if e.Rows = suiteNotRun(c, everyone, nil); e.Rows != nil {
		return []harness.Experiment{e}, nil
	}
	agents := map[string][]*trace.Record{}
	for _, record := range c.records {
		name, _, _ := strings.Cut(record.Trace.ID, "/")
		agents[name] = append(agents[name], record)
	}
	total, kinds := agreement{cells: map[[2]bool]int{}}, map[policy.Kind]int{}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		others := slices.DeleteFunc(slices.Clone(c.records), func(o *trace.Record) bool { return slices.Contains(agents[name], o) })
		s, _, err := r.minedSuite(c, others)
		if rows := suiteNotRun(c, everyone, err); rows != nil {
			e.Rows = rows
			return []harness.Experiment{e}, nil
		} else if err != nil {
			return nil, fmt.Errorf("without %s: %w", name, err)
		}
		byTask := map[string]*suite.Scenario{}
		for _, sc := range s.Scenarios {
			if sc.Status != suite.Review {
				byTask[sc.Task] = sc
			}
		}
		own := agreement{cells: map[[2]bool]int{}}
		for _, record := range agents[name] {
			g := judge.Scenario(s, byTask[record.Trace.Task], record)
			own.add(g, record.Key.StateOK)
			total.add(g, record.Key.StateOK)
			decided := g.Compliant || g.Status == grade.Broken
			if right := record.Key.StateOK; decided && right != nil && *right != g.Compliant {
				e.Details = append(e.Details, disagreement(c, g))
			}
			for _, f := range g.Failures {
				kinds[policy.Kind(f.Kind)]++
			}
		}
		e.Rows = append(e.Rows, own.row(c, name))
	}
	failures := suiteFailures(c, e, kinds)
	e.Rows = append(e.Rows, total.row(c, everyone))
	e.Notes = []string{"Each agent is graded by a suite mined from the other agents' successful runs, then validated and repaired. A task has no scenario if none of them solved it, or if it was left for review."}
	return []harness.Experiment{e, failures}, nil
}

// disagreement lists a run's failures. With none, it passed with a wrong state.
func disagreement(c *corpus, g grade.TraceGrade) harness.Row {
	row := c.row(g.ID, false, false)
	for _, f := range g.Failures {
		row.Measures = append(row.Measures, harness.Measure{Name: f.Kind, Kind: harness.TextMeasure, Text: fmt.Sprintf("%s (refused: %t)", f.Detail, f.Refused)})
	}
	return row
}

func suiteFailures(c *corpus, e harness.Experiment, kinds map[policy.Kind]int) harness.Experiment {
	e.Title, e.Heading, e.Rows, e.Details = e.Title+", failures by kind", "kind", nil, nil
	all := 0
	for _, n := range kinds {
		all += n
	}
	row := func(label string, n int) harness.Row {
		return c.row(label, false, false, figure("failures", float64(n)), shareOf("share", n, all))
	}
	for _, kind := range policy.Kinds {
		// A check is on calls alone, and has no precondition.
		if kind != policy.FalsePrecondition {
			e.Rows = append(e.Rows, row(strings.ReplaceAll(string(kind), "_", " "), kinds[kind]))
		}
	}
	missing := row("missing call or anchor", kinds[policy.MissingRequiredCall]+kinds[policy.MissingAnchor])
	missing.Measures[1].Published = new(mantraMissing)
	e.Rows = append(e.Rows, missing)
	e.Notes = []string{fmt.Sprintf("MANTRA's share is of %d failed checks, by other agents on other tasks. Missing confirmations are guesses, and are not counted.", mantraFailures)}
	return e
}
