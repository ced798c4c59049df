package bench

import (
	"errors"
	"fmt"
	"time"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/conflict"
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

// patience is far above any query's time, so that a busy machine changes no figure.
const patience = 10 * time.Minute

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
		published := ratio(mantraValidated, mantraCases)
		e.Rows[0].Measures = []harness.Measure{{Name: "share", Kind: harness.ShareMeasure, Published: published}}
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
		fmt.Sprintf("Checks are mined from successful traces and repaired by search, with %d edits. "+
			"What is in conflict at the end is left for review.", len(report.Applied)),
		fmt.Sprintf("MANTRA validated %d of %d cases that a language model wrote for another domain.",
			mantraValidated, mantraCases),
	}
	return []harness.Experiment{e, mutantTable(c, e, report)}, nil
}

// mutantTable counts the bad runs that the checks fail.
func mutantTable(c *corpus, e harness.Experiment, report *mend.Report) harness.Experiment {
	t := subTable(e, "mutants", "checks")
	add := func(label string, score func(mend.Outcome) conflict.Score) {
		mutants := 0
		caught := 0
		for _, o := range report.Scenarios {
			mutants += score(o).Mutants
			caught += score(o).Caught()
		}
		t.Rows = append(t.Rows, c.row(label, false, false,
			figure("mutants", float64(mutants)), figure("caught", float64(caught))))
	}
	add("as mined", func(o mend.Outcome) conflict.Score { return o.Before })
	add("after repair", func(o mend.Outcome) conflict.Score { return o.Score })
	return t
}

// subTable returns an empty table of the same experiment.
func subTable(e harness.Experiment, title, heading string) harness.Experiment {
	return harness.Experiment{
		Name: e.Name, Title: e.Title + ", " + title, Dataset: e.Dataset, Data: e.Data, Heading: heading,
	}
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
	report, err := mend.Run(r.ctx, s, mend.Options{Workers: r.opts.Workers, Solver: smt.Options{Timeout: patience}})
	return s, report, err
}
