package encode

import (
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/smt"
)

// counters finds the variables that these calls only add to or take from, each
// call at most once. Such writes commute, so their result is a sum; asking which
// came last would make the solver go through the orders one by one.
func counters(events []*Event) map[string]bool {
	counter := map[string]bool{}
	for _, ev := range events {
		written := map[string]bool{}
		for _, effect := range ev.tool.Effects {
			name, to := effect.Set.Name, effect.To
			adds := (to.Op == expr.OpAdd || to.Op == expr.OpSub) && to.Args[0].String() == effect.Set.String()
			soFar, seen := counter[name]
			counter[name] = adds && !written[name] && (soFar || !seen)
			written[name] = true
		}
	}
	return counter
}

// total adds to a counter's initial value the amounts that reach it.
func (s *Schedule) total(initial smt.Term, hits []scheduled) smt.Term {
	script, zero := s.enc.script, smt.IntOf(0)
	parts := []smt.Term{initial}
	for _, w := range hits {
		part := script.Name(smt.Ite(w.when, w.value, zero))
		// Redundant, but it bounds the sum without a case for each subset of the calls.
		script.Assert(smt.Ite(smt.Le(zero, w.value),
			smt.And(smt.Le(zero, part), smt.Le(part, w.value)),
			smt.And(smt.Le(w.value, part), smt.Le(part, zero))))
		parts = append(parts, part)
	}
	return script.Name(smt.Add(parts...))
}
