package encode

import (
	"slices"

	"github.com/tracebench/tracebench/internal/smt"
)

// A State is the world after a fixed sequence of steps. It never changes, so
// several sequences can go on from one state.
type State struct {
	writes []write
}

// Initial returns the state before any call.
func (e *Encoder) Initial() State { return State{} }

// Step encodes one slot of a sequence, and returns an event for each call that
// could fill it. It asserts that at most one of them is active, and that the
// output of that one agrees with the facts that it reveals.
func (e *Encoder) Step(s State, calls ...Call) (State, []*Event) {
	next := State{slices.Clip(s.writes)}
	events := make([]*Event, len(calls))
	taken := smt.False
	for i, c := range calls {
		ev := e.event(c, func(p place) smt.Term { return e.lookUp(s, p) })
		e.script.Assert(smt.Not(smt.And(taken, ev.Active)))
		taken = e.script.Name(smt.Or(taken, ev.Active))
		ev.oblige(ev.Active)
		ev.reveal()
		e.script.Assert(ev.truthful)
		for _, effect := range ev.tool.Effects {
			next.writes = append(next.writes, ev.write(effect, ev.Eval))
		}
		events[i] = ev
	}
	return next, events
}

// Read returns the value in s of the model's variable of that name. The key is
// ignored unless the variable is a map.
func (e *Encoder) Read(s State, name string, key smt.Term) smt.Term {
	p := place{e.model.Var(name), key}
	if !p.v.Map {
		p.key = noKey
	}
	return e.lookUp(s, p)
}

func (e *Encoder) lookUp(s State, p place) smt.Term {
	value := e.initial(p)
	for _, w := range s.writes {
		if w.v == p.v {
			value = e.script.Name(smt.Ite(smt.And(w.when, smt.Eq(w.key, p.key)), w.value, value))
		}
	}
	return value
}
