package mend

import (
	"context"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/internal/suite/conflict"
)

const bySearch = "search"

// Search is the Proposer that needs no language model. It offers only edits that
// change the verdict on a finding's witness.
type Search struct{}

// A searcher collects the edits for one case.
type searcher struct {
	model *policy.Model
	*suite.Scenario
	edits []Edit
}

// Propose implements Proposer.
func (Search) Propose(_ context.Context, r Request) ([]Edit, error) {
	s := &searcher{model: r.Model}
	votes := map[Edit]int{}
	for _, c := range r.Cases {
		s.Scenario = c.Scenario
		var own []Edit
		for _, f := range c.Findings {
			if f.Rule != "" {
				own = append(own, Edit{Op: DropPrecondition, Model: s.Model, Tool: f.Tool, Rule: f.Rule,
					Old: f.Condition, Why: "The scenarios do without it."})
			}
			switch {
			case r.Shared && f.Kind == conflict.Backward:
				own = append(own, s.preconditions(f)...)
			case r.Shared:
			case f.Kind == conflict.Backward:
				s.weaken(f)
			case f.Kind == conflict.Forward || f.Kind == conflict.OffGoal:
				s.strengthen(f)
			}
		}
		for i, e := range own {
			if slices.Index(own, e) < i {
				continue // A scenario votes once for an edit.
			}
			votes[e]++
			if votes[e] == quorum || !r.Shared {
				s.edits = append(s.edits, e)
			}
		}
	}
	return s.edits, nil
}

// add offers a check under a name that is free.
func (s *searcher) add(name string, that *check.Expr, f conflict.Finding) {
	e := Edit{Op: AddCheck, Scenario: s.ID, Check: name, That: that.String(), Why: f.Reason}
	sameText := func(o Edit) bool { return o.Op == AddCheck && o.That == e.That }
	if that.Holds(f.Witness) || slices.ContainsFunc(s.edits, sameText) {
		return
	}
	if name == f.Rule {
		e.Rule = f.Rule
	}
	sameName := func(o Edit) bool { return o.Check == e.Check }
	for n := 2; indexOf(s.Checks, e.Check) >= 0 || slices.ContainsFunc(s.edits, sameName); n++ {
		e.Check = fmt.Sprintf("%s-%d", name, n)
	}
	s.edits = append(s.edits, e)
}

// strengthen offers checks that reject a run which should not have passed.
func (s *searcher) strengthen(f conflict.Finding) {
	for _, p := range s.Goal {
		s.add("must-"+p.Tool, &check.Expr{Op: check.OpCall, Call: p}, f)
		s.add("once-"+p.Tool, &check.Expr{Op: check.OpOnce, Call: p}, f)
	}
	if f.At < 0 {
		return
	}
	call := f.Witness[f.At]
	tool := s.model.Tool(call.Tool)
	targets := []check.Pattern{{Tool: call.Tool}, check.Exactly(call.Tool, call.Args)}
	if i := slices.IndexFunc(s.Goal, func(p check.Pattern) bool { return p.Matches(call.Tool, call.Args) }); i >= 0 {
		targets = slices.Insert(targets, 1, s.Goal[i])
	} else if tool != nil && tool.Writes {
		s.add("no-other-"+call.Tool, &check.Expr{Op: check.OpNever, Call: s.exceptGoal(targets[0])}, f)
		return
	}
	if f.Kind != conflict.Forward {
		return
	}
	i := slices.IndexFunc(tool.Requires, func(r policy.Requirement) bool { return r.That.String() == f.Condition })
	for _, target := range targets {
		if tool.Requires[i].That.Uses(expr.OpConfirmed) {
			s.add(f.Rule, &check.Expr{Op: check.OpConfirmed, Call: target}, f)
		}
		s.order(tool.Requires[i].That, target, f)
	}
	s.add(f.Rule, &check.Expr{Op: check.OpNever, Call: targets[len(targets)-1]}, f)
}

// order offers orderings between a call and those that set what its condition reads.
func (s *searcher) order(condition *expr.Expr, target check.Pattern, f conflict.Finding) {
	start := s.model.Start(f.Facts)
	var all []check.Pattern
	condition.Walk(func(e *expr.Expr) {
		if e.Op != expr.OpVar && e.Op != expr.OpEntry {
			return
		}
		place, known := start.Place(e, f.Witness[f.At])
		loose, exact := s.setters(start, place, known)
		s.add(f.Rule, anyBefore(loose, target), f)
		s.add(f.Rule, anyBefore(exact, target), f)
		all = append(all, loose...)
		for _, p := range exact {
			s.add(f.Rule, anyBefore([]check.Pattern{p}, target), f)
			// The other call may be what made the condition false.
			if slices.ContainsFunc(f.Witness[:f.At], func(c policy.Call) bool { return p.Matches(c.Tool, c.Args) }) {
				s.add(f.Rule, anyBefore([]check.Pattern{target}, s.asInGoal(p)), f)
				s.add(f.Rule, &check.Expr{Op: check.OpNever, Call: p}, f)
			}
		}
	})
	s.add(f.Rule, anyBefore(all, target), f)
}

// setters returns patterns for the calls that set a place. The loose ones name
// only the arguments that decide it, so that they fit runs outside the scenario too.
func (s *searcher) setters(start *policy.State, place policy.Place, known bool) (loose, exact []check.Pattern) {
	for _, tool := range s.model.Tools {
		for _, effect := range tool.Effects {
			if effect.Set.Name != place.Var {
				continue
			}
			if effect.Set.Op == expr.OpVar {
				loose = append(loose, check.Pattern{Tool: tool.Name})
			}
			for _, c := range s.Calls {
				at, ok := start.Place(effect.Set, policy.Call{Args: c.Args, Output: c.Output})
				if c.Tool != tool.Name || known && ok && at != place {
					continue
				}
				keyed := check.Pattern{Tool: c.Tool, Args: check.Args{}}
				effect.Set.Walk(func(e *expr.Expr) {
					if e.Op == expr.OpArg && len(e.Path) > 0 && c.Args[e.Path[0].Key] != nil {
						keyed.Args[e.Path[0].Key] = check.Is(c.Args[e.Path[0].Key])
					}
				})
				loose = append(loose, keyed)
				exact = append(exact, check.Exactly(c.Tool, c.Args))
			}
		}
	}
	return loose, exact
}

// anyBefore requires one of the firsts before a call. With none it always holds.
func anyBefore(firsts []check.Pattern, call check.Pattern) *check.Expr {
	either := &check.Expr{Op: check.OpOr}
	for _, first := range firsts {
		if !slices.ContainsFunc(either.Args, func(e *check.Expr) bool { return e.First.String() == first.String() }) {
			either.Args = append(either.Args, &check.Expr{Op: check.OpBefore, First: first, Call: call})
		}
	}
	return either
}

// asInGoal returns the goal's pattern for an exact call, if it has one.
func (s *searcher) asInGoal(exact check.Pattern) check.Pattern {
	args := map[string]any{}
	for name, v := range exact.Args {
		args[name] = v.In[0]
	}
	if i := slices.IndexFunc(s.Goal, func(p check.Pattern) bool { return p.Matches(exact.Tool, args) }); i >= 0 {
		return s.Goal[i]
	}
	return exact
}

func (s *searcher) exceptGoal(p check.Pattern) check.Pattern {
	for _, g := range s.Goal {
		if g.Tool == p.Tool {
			p.Except = append(slices.Clip(p.Except), g.Args)
		}
	}
	return p
}
