package encode

import (
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
)

// A Schedule stands for every order of some calls that a partial order allows.
type Schedule struct {
	// Events has an event for each call, in the order given.
	Events []*Event

	enc *Encoder
	// Calls run by rising position, and by index where positions are equal.
	positions []smt.Term
	precedes  [][]bool
	writes    map[*policy.Var][]scheduled
	counters  map[string]bool
}

// A scheduled write belongs to a call. To a counter, its value is the amount added.
type scheduled struct {
	write
	call int
}

// Schedule encodes calls made one at a time, in any order in which the first
// of each pair of indices comes before the second. The pairs must form no cycle.
//
// Nothing is asserted of an output: only the calls after it assume that it is
// truthful, so a later call that cannot happen hides no earlier violation.
func (e *Encoder) Schedule(calls []Call, before [][2]int) *Schedule {
	s := &Schedule{enc: e, precedes: closure(len(calls), before), writes: map[*policy.Var][]scheduled{}}
	for i, c := range calls {
		s.positions = append(s.positions, e.script.Declare(smt.Int, "position of "+c.Tool))
		s.Events = append(s.Events, e.event(c, func(p place) smt.Term { return s.lookUp(i, p) }))
	}
	for _, pair := range before {
		e.script.Assert(smt.Lt(s.positions[pair[0]], s.positions[pair[1]]))
	}
	s.counters = counters(s.Events)
	s.collectWrites()
	for _, ev := range s.Events {
		ev.truthful = smt.True
		if ev.Many == nil {
			ev.reveal()
		}
	}
	for i, ev := range s.Events {
		if ev.Many != nil {
			continue
		}
		runs := []smt.Term{ev.Active}
		for j, other := range s.Events {
			if other.truthful != smt.True {
				runs = append(runs, smt.Implies(s.Before(j, i), other.truthful))
			}
		}
		ev.oblige(smt.And(runs...))
	}
	return s
}

// Before says that call i has its place before call j, active or not.
func (s *Schedule) Before(i, j int) smt.Term {
	switch {
	case s.precedes[i][j]:
		return smt.True
	case i == j || s.precedes[j][i]:
		return smt.False
	case i < j:
		return smt.Le(s.positions[i], s.positions[j])
	}
	return smt.Lt(s.positions[i], s.positions[j])
}

// collectWrites lists all writes before it encodes any read, since two unordered
// calls may each read what the other writes. Parts that read the state get
// their definitions afterwards; in any one order these are not circular.
func (s *Schedule) collectWrites() {
	script := s.enc.script
	var definitions []func()
	for i, ev := range s.Events {
		if ev.Many != nil {
			continue
		}
		deferred := func(x *expr.Expr) smt.Term {
			if !x.Uses(expr.OpVar) && !x.Uses(expr.OpEntry) {
				return ev.Eval(x)
			}
			// A workflow may pass a fraction where the model expects a whole number.
			sort := Sort(x.Type)
			if x.Type == expr.Int {
				sort = smt.Real
			}
			name := script.Declare(sort, x.String())
			definitions = append(definitions, func() { script.Assert(smt.Eq(name, ev.Eval(x))) })
			return name
		}
		for _, effect := range ev.tool.Effects {
			w := scheduled{s.write(ev, effect, deferred), i}
			s.writes[w.v] = append(s.writes[w.v], w)
		}
	}
	for _, define := range definitions {
		define()
	}
}

// write encodes an effect, or for a counter the amount that it adds.
func (s *Schedule) write(ev *Event, effect policy.Effect, eval func(*expr.Expr) smt.Term) write {
	to := effect.To
	if !s.counters[effect.Set.Name] {
		return ev.write(effect, eval)
	}
	effect.To = to.Args[1]
	w := ev.write(effect, eval)
	if to.Op == expr.OpSub {
		w.value = smt.Sub(smt.IntOf(0), w.value)
	}
	return w
}

// lookUp returns what a place holds just before a call: the value of the last
// write to reach it, or else its initial value.
func (s *Schedule) lookUp(call int, p place) smt.Term {
	script := s.enc.script
	var hits []scheduled
	for _, w := range s.writes[p.v] {
		if w.when = smt.And(w.when, s.Before(w.call, call), smt.Eq(w.key, p.key)); w.when != smt.False {
			w.when = script.Name(w.when)
			hits = append(hits, w)
		}
	}
	value := s.enc.initial(p)
	if s.counters[p.v.Name] {
		return s.total(value, append(hits, s.restOfCount(call, p)...))
	}
	// A later entry of hits overrides an earlier one, unless it was itself overwritten.
	for i, w := range hits {
		stands := []smt.Term{w.when}
		for _, other := range hits[:i] {
			if later := s.Before(w.call, other.call); later != smt.False && other.value != w.value {
				stands = append(stands, smt.Not(smt.And(other.when, later)))
			}
		}
		value = script.Name(smt.Ite(smt.And(stands...), w.value, value))
	}
	for _, w := range s.strays(call, p) {
		stands := []smt.Term{w.when}
		for _, other := range hits {
			if s.precedes[w.call][other.call] {
				stands = append(stands, smt.Not(other.when))
			}
		}
		value = script.Name(smt.Ite(smt.And(stands...), w.value, value))
	}
	return value
}

// closure returns, for each pair of calls, whether a path leads from one to the other.
func closure(n int, edges [][2]int) [][]bool {
	reach := make([][]bool, n)
	for i := range reach {
		reach[i] = make([]bool, n)
	}
	for _, edge := range edges {
		reach[edge[0]][edge[1]] = true
	}
	for via := range n {
		for from := range n {
			for to := 0; to < n && reach[from][via]; to++ {
				reach[from][to] = reach[from][to] || reach[via][to]
			}
		}
	}
	return reach
}
