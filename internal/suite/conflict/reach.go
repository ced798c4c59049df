package conflict

import (
	"context"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
)

// unreachable returns nothing if some run obeys the model and reaches the goal,
// and otherwise the cause. Find stops at a cause, because with no good run every
// check would look free of backward conflicts.
func (s *Space) unreachable(ctx context.Context) ([]Finding, error) {
	if len(s.good) > 0 {
		return nil, nil
	}
	if found, err := s.addGood(ctx, smt.True); found || err != nil {
		return nil, err
	}
	f := Finding{Kind: Unreachable, At: -1}
	for _, p := range s.scenario.Goal {
		if !slices.ContainsFunc(s.scenario.Calls, func(c suite.Call) bool { return p.Matches(c.Tool, c.Args) }) {
			f.Tool = p.Tool
			f.Reason = fmt.Sprintf("none of the scenario's calls matches the goal's %s; add one to calls", p)
			return []Finding{f}, nil
		}
	}
	f.Reason = fmt.Sprintf("no run of at most %d calls obeys the model and reaches the goal", len(s.slots))
	if longer := min(len(s.scenario.Calls)+len(s.scenario.Goal), suite.MaxHorizon); longer > len(s.slots) {
		wide, err := NewSpace(s.solver, s.model, s.scenario, longer)
		if err != nil {
			return nil, err
		}
		if found, err := wide.addGood(ctx, smt.True); err != nil {
			return []Finding{f}, err
		} else if found {
			f.Witness, f.Facts = wide.good[0].calls, wide.good[0].facts
			f.Reason += fmt.Sprintf("; the horizon is the cause, so raise it to %d", len(f.Witness))
			return []Finding{f}, nil
		}
	}
	found, err := s.barriers(ctx, f)
	if len(found) == 0 {
		found = []Finding{f}
	}
	return found, err
}

// barriers returns a finding for each precondition that alone bars the goal.
func (s *Space) barriers(ctx context.Context, base Finding) ([]Finding, error) {
	var found []Finding
	tried := map[string]bool{}
	for _, d := range s.demands {
		f := base
		f.Rule = d.Rule
		f.Tool = s.scenario.Calls[d.call].Tool
		f.Condition = d.That.String()
		f.subject = f.Condition
		if tried[f.Key()] {
			continue
		}
		tried[f.Key()] = true
		same := func(call, index int) bool { return s.scenario.Calls[call].Tool == f.Tool && index == d.index }
		r, err := s.solve(ctx, smt.And(s.reaches, s.keeps(func(o demand) bool { return !same(o.call, o.index) })))
		if err != nil {
			return found, err
		} else if r == nil {
			continue
		}
		shows := func(p replay) bool {
			for key := range p.broken {
				if !same(key[0], key[1]) {
					return false
				}
			}
			return p.possible && len(p.broken) > 0 && s.scenario.Reaches(s.model, p.calls)
		}
		if !shows(s.replay(*r)) {
			return found, errReplay
		}
		short := s.shrink(*r, shows)
		f.Witness, f.Facts = short.calls, r.facts
		f.At = len(short.calls)
		for _, at := range short.broken {
			f.At = min(f.At, at)
		}
		f.Reason += fmt.Sprintf("; %s bars it at %s, where this is false: %s", f.Rule, f.Tool, f.Condition)
		found = append(found, f)
	}
	return found, nil
}
