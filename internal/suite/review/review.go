package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/conflict"
	"github.com/tracebench/tracebench/internal/suite/mend"
)

// A Case is a scenario that awaits a decision.
type Case struct {
	Scenario *suite.Scenario
	Findings []conflict.Finding
	// Proposed are in the order in which they apply.
	Proposed []mend.Edit
}

// The choices of a decision.
const (
	Accept = "accept"
	Reject = "reject"
	Drop   = "drop"
)

// Cases returns the scenarios that have conflicts, and changes nothing. The
// edits that repair would make are proposed too, and rejected ones are not.
func Cases(ctx context.Context, s *suite.Suite, opts mend.Options) ([]Case, error) {
	trial := *s
	trial.Models = maps.Clone(s.Models)
	trial.Edits = slices.Clone(s.Edits)
	trial.Scenarios = nil
	for _, sc := range s.Scenarios {
		trial.Scenarios = append(trial.Scenarios, sc.Clone())
	}
	report, err := mend.Run(ctx, &trial, opts)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, o := range report.Scenarios {
		if len(o.Initial) == 0 {
			continue
		}
		c := Case{Scenario: s.Scenario(o.ID), Findings: o.Initial}
		for _, logged := range report.Applied {
			// A precondition of a tool that the scenario never calls cannot settle it.
			calls := slices.ContainsFunc(c.Scenario.Calls, func(call suite.Call) bool { return call.Tool == logged.Tool })
			if logged.Scenario == o.ID || logged.Scenario == "" && logged.Model == c.Scenario.Model && calls {
				c.Proposed = append(c.Proposed, editOf(logged))
			}
		}
		c.Proposed = slices.DeleteFunc(append(c.Proposed, o.Proposed...), func(e mend.Edit) bool { return rejected(s, e) })
		cases = append(cases, c)
	}
	return cases, nil
}

func rejection(e mend.Edit) string { return Reject + " " + e.String() }

func rejected(s *suite.Suite, e mend.Edit) bool {
	return slices.ContainsFunc(s.Decisions, func(d suite.Decision) bool {
		return d.Choice == rejection(e) && (e.OnModel() || d.Scenario == e.Scenario)
	})
}

// Overruled returns an error if repair made an edit that a person had rejected.
func Overruled(s *suite.Suite, report *mend.Report) error {
	for _, logged := range report.Applied {
		if e := editOf(logged); rejected(s, e) {
			return fmt.Errorf("repair would make an edit that was rejected in review (%s%s: %s), so nothing was changed: "+
				"settle it with `suite review` or by hand, or pass --no-repair", e.Scenario, e.Model, e)
		}
	}
	return nil
}

// Pick returns the proposed edits that text names: all, or numbers with commas.
func (c Case) Pick(text string) ([]mend.Edit, error) {
	if len(c.Proposed) == 0 {
		return nil, fmt.Errorf("no edit is proposed for %s: edit its file, or drop it", c.Scenario.ID)
	}
	if text == "all" {
		return c.Proposed, nil
	}
	var numbers []int
	for part := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil || n < 1 || n > len(c.Proposed) {
			return nil, fmt.Errorf("got the edit %q, want all, or numbers from 1 to %d with commas", part, len(c.Proposed))
		}
		numbers = append(numbers, n)
	}
	slices.Sort(numbers)
	var edits []mend.Edit
	for _, n := range slices.Compact(numbers) {
		edits = append(edits, c.Proposed[n-1])
	}
	return edits, nil
}

// Decide records a choice in s, and validates every scenario again, since an
// edit of a model bears on all. After an error s must not be saved.
func Decide(
	ctx context.Context, s *suite.Suite, c Case, choice string, edits []mend.Edit, note string, opts mend.Options,
) error {
	var keys []string
	for _, f := range c.Findings {
		keys = append(keys, f.Key())
	}
	record := func(choice string) {
		s.Decisions = append(s.Decisions, suite.Decision{Scenario: c.Scenario.ID, Conflict: strings.Join(keys, ", "),
			Choice: choice, Note: note})
	}
	switch choice {
	case Drop:
		if len(s.Scenarios) == 1 {
			return fmt.Errorf("%s is the suite's only scenario: delete the folder instead", c.Scenario.ID)
		}
		s.Scenarios = slices.DeleteFunc(s.Scenarios, func(sc *suite.Scenario) bool { return sc == c.Scenario })
		record(Drop)
		return nil
	case Reject:
		for _, e := range c.Proposed {
			record(rejection(e))
		}
		c.Scenario.Status = suite.Review
		if len(c.Proposed) == 0 {
			record(Reject)
		}
		return nil
	}
	for _, e := range edits {
		if err := e.Apply(s, "review", 0); err != nil {
			return err
		}
		record(Accept + " " + e.String())
	}
	opts.NoRepair = true
	_, err := mend.Run(ctx, s, opts)
	return err
}
