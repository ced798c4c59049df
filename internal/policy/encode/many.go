package encode

import "github.com/tracebench/tracebench/internal/smt"

// strays returns, for each effect on p's variable that a Call with Many has, one
// of those calls that may have written p before the given call. The one that
// matters is the last, and the solver is free to choose it.
func (s *Schedule) strays(call int, p place) []scheduled {
	script := s.enc.script
	// The calls that came before a stray one are not followed, so it may see any state.
	anyState := func(p place) smt.Term { return script.Declare(Sort(p.v.Type), p.v.Name+" at some pass") }
	var found []scheduled
	for i, ev := range s.Events {
		if ev.Many == nil || s.precedes[call][i] {
			continue
		}
		for _, effect := range ev.tool.Effects {
			if effect.Set.Name != p.v.Name {
				continue
			}
			stray := s.enc.event(ev.Many(), anyState)
			w := s.write(stray, effect, stray.Eval)
			earlier := script.Declare(smt.Bool, "a pass came before")
			w.when = script.Name(smt.And(w.when, earlier, smt.Eq(w.key, p.key)))
			found = append(found, scheduled{w, i})
		}
	}
	return found
}

// restOfCount is strays for a counter. All that is known of a sum of many amounts
// is that one of them has its sign.
func (s *Schedule) restOfCount(call int, p place) []scheduled {
	script, zero := s.enc.script, smt.IntOf(0)
	found := s.strays(call, p)
	for i, w := range found {
		sum := script.Declare(smt.Real, "what many passes add")
		script.Assert(smt.Implies(smt.Gt(sum, zero), smt.Gt(w.value, zero)))
		script.Assert(smt.Implies(smt.Lt(sum, zero), smt.Lt(w.value, zero)))
		found[i].value = sum
	}
	return found
}
