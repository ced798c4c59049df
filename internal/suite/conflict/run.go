package conflict

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
)

// shortLists is the size that lists are held to when a run has one too long to show.
const shortLists = 100

var errReplay = errors.New("the solver's run did not replay on the concrete evaluator")

// A run is a concrete answer from the solver.
type run struct {
	facts map[policy.Place]any
	steps []step
}

// A step is one of the scenario's calls, with the values that the model reads filled in.
type step struct {
	index int
	policy.Call
}

// A replay is what the concrete evaluator makes of a run.
type replay struct {
	run
	// calls have the scenario's own arguments, on which patterns are decided.
	calls []policy.Call
	// broken gives the first step to break each precondition, by call and index.
	broken map[[2]int]int
	// possible is false if an output contradicts the state.
	possible, obeys bool
}

func (s *Space) replay(r run) replay {
	state := s.model.Start(r.facts)
	out := replay{run: r, broken: map[[2]int]int{}, obeys: true}
	for i, st := range r.steps {
		for index, o := range state.Step(st.Call) {
			out.obeys = out.obeys && o.Holds == policy.True
			if _, seen := out.broken[[2]int{st.index, index}]; !seen && o.Holds == policy.False {
				out.broken[[2]int{st.index, index}] = i
			}
		}
		st.Args = s.scenario.Calls[st.index].Args
		out.calls = append(out.calls, st.Call)
	}
	out.possible = len(state.Contradicted) == 0
	return out
}

func (s *Space) isGood(r replay) bool { return r.obeys && s.scenario.Reaches(s.model, r.calls) }

// exists asks for a run, without reading it.
func (s *Space) exists(ctx context.Context, goal smt.Term) (*smt.Model, error) {
	if goal == smt.False {
		return nil, nil
	}
	result := s.solver.Check(ctx, s.script, goal)
	if result.Status == smt.Unknown {
		return nil, errors.New(result.Reason)
	}
	return result.Model, nil
}

// solve returns a run that meets the goal, or nil if there is none.
func (s *Space) solve(ctx context.Context, goal smt.Term) (*run, error) {
	m, err := s.exists(ctx, goal)
	if m == nil {
		return nil, err
	}
	r, err := s.decode(m)
	if err != nil {
		m, _ = s.exists(ctx, smt.And(goal, s.enc.ListsAtMost(shortLists)))
		if m != nil {
			return s.decode(m)
		}
	}
	return r, err
}

func (s *Space) decode(m *smt.Model) (*run, error) {
	var events []*encode.Event
	var r run
	for _, sl := range s.slots {
		k := m.Int(sl.choice)
		if k < 0 || k >= len(sl.events) {
			break
		}
		events = append(events, sl.events[k])
		r.steps = append(r.steps, step{index: k})
	}
	d := s.enc.Decoder(m)
	facts, calls := d.Run(events...)
	if err := d.Err(); err != nil {
		return nil, err
	}
	for i, c := range calls {
		r.steps[i].Call = c
	}
	maps.Copy(facts, s.facts)
	r.facts = facts
	return &r, nil
}

// shrink leaves out calls, and confirms the rest, for as long as the run still
// shows the same thing. The solver pads a run with whatever is harmless.
func (s *Space) shrink(r run, shows func(replay) bool) replay {
	try := func(steps []step) bool {
		played := s.replay(run{r.facts, steps})
		ok := played.possible && shows(played)
		if ok {
			r.steps = steps
		}
		return ok
	}
	for changed := true; changed; {
		changed = false
		for i := len(r.steps) - 1; i >= 0; i-- {
			if try(slices.Delete(slices.Clone(r.steps), i, i+1)) {
				changed = true
			} else if r.steps[i].Confirmed != policy.True {
				steps := slices.Clone(r.steps)
				steps[i].Confirmed = policy.True
				changed = try(steps) || changed
			}
		}
	}
	return s.replay(r)
}
