package conflict

import (
	"slices"

	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
)

// passes says that a run passes all the checks.
func (s *Space) passes(checks []suite.Check) smt.Term {
	terms := make([]smt.Term, len(checks))
	for i, c := range checks {
		terms[i] = s.holds(c.That)
	}
	return s.script.Name(smt.And(terms...))
}

// holds is check.Expr.Holds as a term.
func (s *Space) holds(e *check.Expr) smt.Term {
	var parts []smt.Term
	for _, arg := range e.Args {
		parts = append(parts, s.holds(arg))
	}
	hits := s.matching(e.Call)
	switch e.Op {
	case check.OpOr:
		return s.script.Name(smt.Or(parts...))
	case check.OpCall:
		return s.atLeast(1, hits)
	case check.OpNever:
		return smt.Not(s.atLeast(1, hits))
	case check.OpOnce:
		return smt.Not(s.atLeast(2, hits))
	case check.OpConfirmed:
		for i, hit := range hits {
			parts = append(parts, smt.Implies(hit, s.slots[i].confirmed))
		}
	case check.OpBefore:
		earlier := smt.False
		for i, first := range s.matching(e.First) {
			parts = append(parts, smt.Implies(hits[i], earlier))
			earlier = s.script.Name(smt.Or(earlier, first))
		}
	}
	return s.script.Name(smt.And(parts...))
}

func (s *Space) matching(p check.Pattern) []smt.Term {
	return s.where(func(k int) bool { return p.Matches(s.scenario.Calls[k].Tool, s.scenario.Calls[k].Args) })
}

// where says, for each slot, that it holds one of the chosen calls.
func (s *Space) where(chosen func(call int) bool) []smt.Term {
	options := make([][]smt.Term, len(s.slots))
	for k := range s.scenario.Calls {
		if chosen(k) {
			for i, sl := range s.slots {
				options[i] = append(options[i], sl.events[k].Active)
			}
		}
	}
	hits := make([]smt.Term, len(s.slots))
	for i := range hits {
		hits[i] = s.script.Name(smt.Or(options[i]...))
	}
	return hits
}

// atLeast counts in unary, which keeps the query propositional.
func (s *Space) atLeast(n int, hits []smt.Term) smt.Term {
	counts := append([]smt.Term{smt.True}, slices.Repeat([]smt.Term{smt.False}, n)...)
	for _, hit := range hits {
		for j := n; j > 0; j-- {
			counts[j] = s.script.Name(smt.Or(counts[j], smt.And(counts[j-1], hit)))
		}
	}
	return counts[n]
}

// goal is suite.Scenario.Reaches as a term.
func (s *Space) goal() smt.Term {
	parts := []smt.Term{smt.Not(s.atLeast(1, s.where(s.stray)))}
	for _, p := range s.scenario.Goal {
		n := s.listed(p)
		hits := s.matching(p)
		parts = append(parts, s.atLeast(n, hits), smt.Not(s.atLeast(n+1, hits)))
	}
	return smt.And(parts...)
}

// listed counts the times that the goal asks for a pattern.
func (s *Space) listed(p check.Pattern) (n int) {
	for _, other := range s.scenario.Goal {
		if other.String() == p.String() {
			n++
		}
	}
	return n
}

// stray reports whether a call is a write that the goal lacks.
func (s *Space) stray(call int) bool {
	c := s.scenario.Calls[call]
	tool := s.model.Tool(c.Tool)
	matches := func(p check.Pattern) bool { return p.Matches(c.Tool, c.Args) }
	return tool != nil && tool.Writes && !slices.ContainsFunc(s.scenario.Goal, matches)
}
