package mend

import (
	"context"
	"slices"

	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/conflict"
)

// A drafted edit has passed the guards, and is applied once the scenario has no finding.
type drafted struct {
	Edit
	round int
}

// mendChecks edits a draft of each scenario, and keeps it only if it ends with
// no finding. Then its checks require the goal's calls, the goal is reachable and
// every rule is enforced, so emptying the checks cannot win.
func (m *mender) mendChecks(ctx context.Context) error {
	open := slices.DeleteFunc(slices.Clone(m.jobs), func(j *job) bool {
		return len(j.Findings) == 0 || j.held || has(j.Findings, conflict.Unknown)
	})
	redraft := func(solver smt.Solver, _ int, j *job) error { return m.redraft(ctx, solver, j) }
	if err := m.each(ctx, open, redraft); err != nil {
		return err
	}
	for _, j := range open {
		var unapplied []Edit
		for _, d := range j.draft {
			if len(j.Findings) > 0 {
				unapplied = append(unapplied, d.Edit)
			} else if err := d.Apply(m.suite, m.by, d.round); err != nil {
				return err
			}
		}
		j.Proposed = append(unapplied, j.Proposed...)
	}
	return nil
}

func (m *mender) redraft(ctx context.Context, solver smt.Solver, j *job) error {
	space, err := conflict.NewSpace(solver, m.model(j), j.scenario, m.suite.HorizonOf(j.scenario))
	if err != nil {
		return err
	}
	draft := j.scenario.Clone()
	findings := j.Findings
	for round := 1; round <= m.Rounds && !has(findings, conflict.Unknown); round++ {
		cases := []Case{{draft.Clone(), findings}}
		edits, err := m.propose(ctx, Request{Suite: m.suite, Model: m.model(j), Round: round, Cases: cases})
		if err != nil {
			return err
		}
		made := len(j.draft)
		var aside []Edit
		for _, e := range edits {
			if e.OnModel() {
				aside = append(aside, e)
				continue
			}
			checks, _, err := e.editChecks(m.suite, draft)
			if err == nil && !has(findings, conflict.Unreachable) && allowed(ctx, space, e, draft.Checks, checks, findings) {
				draft.Checks = checks
				j.draft = append(j.draft, drafted{e, round})
			}
		}
		// The search would only repeat itself; a language model may do better next time.
		if len(j.draft) > made {
			findings = space.Find(ctx, draft.Checks)
		} else if m.by == bySearch || round == m.Rounds || has(findings, conflict.Unreachable) {
			for _, e := range aside {
				m.suggest(j, e)
			}
			break
		}
		if len(findings) == 0 {
			j.Findings = nil
			j.round = round
			break
		}
	}
	return nil
}

// allowed is the guard on one edit of a check. Only a check with a backward
// conflict is replaced or dropped. A new text must have no such conflict, and must
// reject a run that the other sound checks pass. A solver's "unknown" refuses the edit.
func allowed(ctx context.Context, space *conflict.Space, e Edit,
	before, after []suite.Check, findings []conflict.Finding) bool {
	if e.Op != AddCheck {
		if sound, err := space.Admits(ctx, before[indexOf(before, e.Check)].That); sound || err != nil {
			return false
		}
	}
	if e.Op == DropCheck {
		return true
	}
	that := after[indexOf(after, e.Check)].That
	if sound, _ := space.Admits(ctx, that); !sound {
		return false
	}
	others := suite.Scenario{Checks: slices.DeleteFunc(slices.Clone(after), func(c suite.Check) bool {
		return c.Name == e.Check || slices.ContainsFunc(findings, func(f conflict.Finding) bool { return f.Check == c.Name })
	})}
	// A witness often settles it without a query.
	newlyRejected := func(f conflict.Finding) bool { return !that.Holds(f.Witness) && others.Passes(f.Witness) }
	if slices.ContainsFunc(findings, newlyRejected) {
		return true
	}
	idle, err := space.Implies(ctx, others.Checks, that)
	return !idle && err == nil
}

// suggest leaves an edit of the model for a person, if it would apply.
func (m *mender) suggest(j *job, e Edit) {
	if _, _, err := e.editModel(m.model(j)); err == nil && !slices.ContainsFunc(j.Proposed, e.same) {
		j.Proposed = append(j.Proposed, e)
	}
}

func (e Edit) same(other Edit) bool {
	other.Why = e.Why
	return e == other
}
