package conflict

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
)

// Find returns the findings that the scenario would have with these checks.
func (s *Space) Find(ctx context.Context, checks []suite.Check) []Finding {
	found, err := s.unreachable(ctx)
	if err == nil && len(found) == 0 {
		found, err = s.conflicts(ctx, checks)
	}
	if err != nil {
		found = append(found, unknown(err))
	}
	rank := func(f Finding) int { return slices.Index(Kinds, f.Kind) }
	slices.SortStableFunc(found, func(a, b Finding) int { return rank(a) - rank(b) })
	return found
}

func (s *Space) conflicts(ctx context.Context, checks []suite.Check) ([]Finding, error) {
	found, err := s.backward(ctx, checks)
	if err != nil {
		return found, err
	}
	// With no backward conflict, the run that reaches the goal passes the checks.
	if len(found) > 0 {
		if m, err := s.exists(ctx, s.passes(checks)); err != nil {
			return found, err
		} else if m == nil {
			reason := fmt.Sprintf("no run of at most %d of the scenario's calls passes all the checks", len(s.slots))
			return append(found, Finding{Kind: Unsatisfiable, At: -1, Reason: reason}), nil
		}
	}
	lax, err := s.lax(ctx, checks)
	return append(found, lax...), err
}

// Admits reports whether every run that obeys the model and reaches the goal passes a check.
func (s *Space) Admits(ctx context.Context, that *check.Expr) (bool, error) {
	err := s.refute(ctx, []suite.Check{{That: that}})
	return s.admits[that.String()], err
}

// Implies reports whether every run that passes the checks passes that one too.
func (s *Space) Implies(ctx context.Context, checks []suite.Check, that *check.Expr) (bool, error) {
	m, err := s.exists(ctx, smt.And(s.passes(checks), smt.Not(s.holds(that))))
	return m == nil && err == nil, err
}

// counterexample returns a known good run that fails a check, or nil.
func (s *Space) counterexample(that *check.Expr) *replay {
	for i, r := range s.good {
		if !that.Holds(r.calls) {
			return &s.good[i]
		}
	}
	return nil
}

// refute finds, for each check, a good run that fails it or a proof that there
// is none. Each query covers all the checks that are still open.
func (s *Space) refute(ctx context.Context, checks []suite.Check) error {
	settled := func(c suite.Check) bool { return s.admits[c.That.String()] || s.counterexample(c.That) != nil }
	open := slices.Clone(checks)
	for left := len(open) + 1; ; left = len(open) {
		open = slices.DeleteFunc(open, settled)
		if len(open) == 0 {
			return nil
		} else if len(open) == left {
			return errReplay
		}
		if found, err := s.addGood(ctx, smt.Not(s.passes(open))); err != nil {
			return err
		} else if !found {
			for _, c := range open {
				s.admits[c.That.String()] = true
			}
		}
	}
}

// addGood looks for a run that obeys the model, reaches the goal and meets a condition.
func (s *Space) addGood(ctx context.Context, also smt.Term) (bool, error) {
	r, err := s.solve(ctx, smt.And(s.obeys, s.reaches, also))
	if r == nil {
		return false, err
	}
	played := s.replay(*r)
	if !played.possible || !s.isGood(played) {
		return false, errReplay
	}
	// Keep the shortest form too: it is the likeliest to fail a check that is too strict.
	s.good = append(s.good, s.shrink(*r, s.isGood), played)
	return true, nil
}

func (s *Space) backward(ctx context.Context, checks []suite.Check) ([]Finding, error) {
	err := s.refute(ctx, checks)
	var found []Finding
	for _, c := range checks {
		r := s.counterexample(c.That)
		if r == nil {
			continue
		}
		short := s.shrink(r.run, func(p replay) bool { return s.isGood(p) && !c.That.Holds(p.calls) })
		failure := c.That.Eval(short.calls)[0]
		found = append(found, Finding{Kind: Backward, Check: c.Name, Witness: short.calls, Facts: r.facts, At: failure.Call,
			Reason: fmt.Sprintf("a run obeys the model and reaches the goal, but fails %s (%s)", c.Name, failure.Kind)})
	}
	return found, err
}

// A lapse is something that a run which passes the checks should not do.
type lapse struct {
	Finding
	term smt.Term
	// at says whether a run does it, and at which call.
	at func(replay) (int, bool)
}

// lax returns the forward conflicts and the ways to miss the goal.
func (s *Space) lax(ctx context.Context, checks []suite.Check) ([]Finding, error) {
	lapses := append(s.breaches(), s.detours()...)
	held := suite.Scenario{Checks: checks}
	done := make([]bool, len(lapses))
	var err error
	for progress := true; progress; {
		var open []smt.Term
		for i, l := range lapses {
			if !done[i] {
				open = append(open, l.term)
			}
		}
		var r *run
		r, err = s.solve(ctx, smt.And(s.passes(checks), smt.Or(open...)))
		if r == nil {
			break
		}
		played := s.replay(*r)
		progress = false
		err = errReplay
		for i := range lapses {
			l := &lapses[i]
			shows := func(p replay) bool { _, ok := l.at(p); return ok && held.Passes(p.calls) }
			if !done[i] && played.possible && shows(played) {
				short := s.shrink(*r, shows)
				l.At, _ = l.at(short)
				l.Witness, l.Facts = short.calls, r.facts
				done[i] = true
				progress = true
			}
		}
	}
	var found []Finding
	for i, l := range lapses {
		if done[i] {
			found = append(found, l.Finding)
		}
	}
	return found, err
}

func (s *Space) breaches() []lapse {
	var all []lapse
	for _, d := range s.demands {
		tool := s.scenario.Calls[d.call].Tool
		f := Finding{Kind: Forward, Rule: d.Rule, Tool: tool, Condition: d.That.String(),
			subject: fmt.Sprintf("%d:%s", d.call+1, d.That),
			Reason:  fmt.Sprintf("a run passes the checks, but breaks %s at %s, where this is false: %s", d.Rule, tool, d.That)}
		all = append(all, lapse{f, smt.Not(d.kept), func(p replay) (int, bool) {
			at, ok := p.broken[[2]int{d.call, d.index}]
			return at, ok
		}})
	}
	return all
}

// detours are the ways to obey the model and miss the goal. They reveal the loss
// of a check that requires one of the goal's writes, or forbids another write.
func (s *Space) detours() []lapse {
	var all []lapse
	add := func(tool, subject, does string, term smt.Term, at func(replay) (int, bool)) {
		reason := "a run passes the checks and obeys the model, but " + does
		f := Finding{Kind: OffGoal, Tool: tool, subject: subject, Reason: reason}
		all = append(all, lapse{f, s.script.Name(smt.And(s.obeys, term)), func(p replay) (int, bool) {
			i, ok := at(p)
			return i, ok && p.obeys
		}})
	}
	for i, p := range s.scenario.Goal {
		hits := s.matching(p)
		number := strconv.Itoa(i + 1)
		never := smt.Not(s.atLeast(1, hits))
		add(p.Tool, "missing:"+number, "never makes the goal's "+p.String(), never, func(r replay) (int, bool) {
			return -1, !slices.ContainsFunc(r.calls, func(c policy.Call) bool { return p.Matches(c.Tool, c.Args) })
		})
		// No check can count past one, so a write listed twice is only required.
		if once := (&check.Expr{Op: check.OpOnce, Call: p}); s.listed(p) == 1 {
			add(p.Tool, "repeated:"+number, "repeats the goal's "+p.String(), s.atLeast(2, hits), func(r replay) (int, bool) {
				if failures := once.Eval(r.calls); len(failures) > 0 {
					return failures[0].Call, true
				}
				return -1, false
			})
		}
	}
	for k, c := range s.scenario.Calls {
		if s.stray(k) {
			made := s.atLeast(1, s.where(func(other int) bool { return other == k }))
			does := "makes a call of " + c.Tool + " that the goal lacks"
			add(c.Tool, "stray:"+strconv.Itoa(k+1), does, made, func(r replay) (int, bool) {
				at := slices.IndexFunc(r.steps, func(st step) bool { return st.index == k })
				return at, at >= 0
			})
		}
	}
	return all
}
