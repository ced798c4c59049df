package conflict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
)

// maxCalls bounds a scenario's calls, each of which is encoded in every slot.
const maxCalls = 256

// A Space is a scenario's runs, encoded once. It takes no notice of the
// scenario's checks, so any number of candidates can be tried against it.
type Space struct {
	solver   smt.Solver
	model    *policy.Model
	scenario *suite.Scenario
	facts    map[policy.Place]any
	script   *smt.Script
	enc      *encode.Encoder
	slots    []slot
	demands  []demand

	obeys, reaches smt.Term
	// good holds the runs seen so far that obey the model and reach the goal.
	good []replay
	// admits holds the checks, by their text, proved to pass all such runs.
	admits map[string]bool
}

// A slot holds one of the scenario's calls, or none.
type slot struct {
	events    []*encode.Event
	confirmed smt.Term
	// choice is the index of the call, or -1.
	choice smt.Term
}

// A demand is one precondition of one of the scenario's calls.
type demand struct {
	call, index int
	policy.Requirement
	kept smt.Term // In every slot.
}

// NewSpace encodes the runs of at most horizon calls.
func NewSpace(solver smt.Solver, m *policy.Model, sc *suite.Scenario, horizon int) (*Space, error) {
	switch {
	case m == nil:
		return nil, fmt.Errorf("scenario %s: got the model %q, want one of the suite's", sc.ID, sc.Model)
	case horizon < 1 || horizon > suite.MaxHorizon:
		return nil, fmt.Errorf("scenario %s: got horizon %d, want 1 to %d", sc.ID, horizon, suite.MaxHorizon)
	case len(sc.Calls) > maxCalls:
		return nil, fmt.Errorf("scenario %s: got %d calls, want at most %d; split the scenario",
			sc.ID, len(sc.Calls), maxCalls)
	}
	s := &Space{solver: solver, model: m, scenario: sc, facts: knownFacts(m, sc), script: &smt.Script{},
		admits: map[string]bool{}}
	primed := *m
	setUp := s.setUp()
	primed.Tools = append([]*policy.Tool{setUp}, m.Tools...)
	s.enc = encode.New(&primed, s.script, symbolic.Lengths{})
	state, _ := s.enc.Step(s.enc.Initial(), encode.Call{Tool: setUp.Name, Confirmed: smt.True})
	open := smt.True
	for i := range horizon {
		sl := slot{confirmed: s.script.Declare(smt.Bool, fmt.Sprintf("call %d is confirmed", i+1)), choice: smt.IntOf(-1)}
		calls := make([]encode.Call, len(sc.Calls))
		active := make([]smt.Term, len(sc.Calls))
		for k, c := range sc.Calls {
			active[k] = s.script.Declare(smt.Bool, fmt.Sprintf("call %d is %s", i+1, c.Tool))
			calls[k] = encode.Call{Tool: c.Tool, Active: active[k], Confirmed: sl.confirmed,
				Arg: s.values(c.Args, nil), Output: s.values(c.Output, revealing(m.Tool(c.Tool)))}
			sl.choice = smt.Ite(active[k], smt.IntOf(k), sl.choice)
		}
		state, sl.events = s.enc.Step(state, calls...)
		// Empty slots come last, so that a run has one encoding.
		used := s.script.Name(smt.Or(active...))
		s.script.Assert(smt.Implies(used, open))
		open = used
		s.slots = append(s.slots, sl)
	}
	s.collectDemands()
	s.obeys = s.script.Name(s.keeps(func(demand) bool { return true }))
	s.reaches = s.script.Name(s.goal())
	return s, nil
}

// knownFacts merges what the scenario's outputs reveal with its state. The state wins.
func knownFacts(m *policy.Model, sc *suite.Scenario) map[policy.Place]any {
	facts := map[policy.Place]any{}
	start := m.Start(sc.State)
	for _, c := range slices.Backward(sc.Calls) {
		tool := m.Tool(c.Tool)
		call := policy.Call{Tool: c.Tool, Args: c.Args, Output: c.Output}
		if tool == nil || c.Output == nil {
			continue
		}
		for _, r := range tool.Reveals {
			if place, ok := start.Place(r.Fact, call); ok && start.Eval(r.Is, call) != nil {
				facts[place] = start.Eval(r.Is, call)
			}
		}
	}
	maps.Copy(facts, sc.State)
	maps.DeleteFunc(facts, func(p policy.Place, value any) bool { return m.Var(p.Var) == nil || value == nil })
	return facts
}

// setUp is a tool that assigns the known facts. Unlike an assertion, it can
// override a variable's initial value, and reads of it fold to constants.
func (s *Space) setUp() *policy.Tool {
	tool := &policy.Tool{Name: "\x00set up"}
	for _, p := range slices.SortedFunc(maps.Keys(s.facts), func(a, b policy.Place) int {
		return cmp.Or(cmp.Compare(a.Var, b.Var), cmp.Compare(a.Key, b.Key))
	}) {
		v := s.model.Var(p.Var)
		set := &expr.Expr{Op: expr.OpVar, Name: p.Var, Type: v.Type}
		if v.Map {
			set.Op = expr.OpEntry
			set.Args = []*expr.Expr{{Op: expr.OpLiteral, Type: expr.ID, Value: p.Key}}
		}
		to := &expr.Expr{Op: expr.OpLiteral, Type: set.Type, Value: s.facts[p]}
		tool.Effects = append(tool.Effects, policy.Effect{Set: set, To: to})
	}
	return tool
}

// revealing lists the output fields that show the state. They are left free:
// with fixed values, no run could read a record after changing it.
func revealing(tool *policy.Tool) []string {
	if tool == nil {
		return nil
	}
	var paths []string
	for _, r := range tool.Reveals {
		r.Is.Walk(func(e *expr.Expr) {
			if e.Op == expr.OpOutput {
				paths = append(paths, e.Path.String())
			}
		})
	}
	return paths
}

// values gives the parts of a JSON value. One that is absent may be anything.
func (s *Space) values(whole any, free []string) encode.Values {
	return func(path jsonval.Path, t expr.Type) smt.Term {
		if slices.Contains(free, path.String()) {
			return smt.Term{}
		}
		term, _ := s.enc.Literal(jsonval.At(whole, path), t)
		return term
	}
}

func (s *Space) collectDemands() {
	for k, ev := range s.slots[0].events {
		for index, o := range ev.Obligations {
			holds := make([]smt.Term, len(s.slots))
			for i, sl := range s.slots {
				holds[i] = sl.events[k].Obligations[index].Holds
			}
			s.demands = append(s.demands, demand{k, index, o.Requirement, s.script.Name(smt.And(holds...))})
		}
	}
}

func (s *Space) keeps(chosen func(demand) bool) smt.Term {
	var kept []smt.Term
	for _, d := range s.demands {
		if chosen(d) {
			kept = append(kept, d.kept)
		}
	}
	return smt.And(kept...)
}
