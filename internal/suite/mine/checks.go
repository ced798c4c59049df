package mine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
)

// A sieve keeps the proposed checks that every successful run passes.
type sieve struct {
	runs  [][]policy.Call
	kept  []suite.Check
	texts map[string]bool
	names map[string]int
}

// try keeps the first of some wordings of a check that the runs pass.
func (s *sieve) try(name string, wordings ...*check.Expr) {
	for _, e := range wordings {
		if slices.ContainsFunc(s.runs, func(run []policy.Call) bool { return !e.Holds(run) }) {
			continue
		}
		if !s.texts[e.String()] {
			s.names[name]++
			if s.names[name] > 1 {
				name = fmt.Sprintf("%s-%d", name, s.names[name])
			}
			s.kept = append(s.kept, suite.Check{Name: name, That: e})
			s.texts[e.String()] = true
		}
		return
	}
}

func combine(op check.Op, parts []*check.Expr) *check.Expr {
	if len(parts) == 1 {
		return parts[0]
	}
	return &check.Expr{Op: op, Args: parts}
}

// anyOf applies a form to each of some steps, of which one must satisfy it.
func anyOf(steps []*step, form func(*step) *check.Expr) *check.Expr {
	parts := make([]*check.Expr, len(steps))
	for i, s := range steps {
		parts[i] = form(s)
	}
	return combine(check.OpOr, parts)
}

func made(s *step) *check.Expr { return &check.Expr{Op: check.OpCall, Call: s.pattern} }

func before(first []*step, then check.Pattern) *check.Expr {
	return anyOf(first, func(s *step) *check.Expr { return &check.Expr{Op: check.OpBefore, First: s.pattern, Call: then} })
}

// loosely names only the ids that the model declares, so that a check also covers
// a write with a wrong detail.
func (s *step) loosely() check.Pattern {
	p := check.Pattern{Tool: s.tool.Name, Args: maps.Clone(s.pattern.Args)}
	maps.DeleteFunc(p.Args, func(name string, _ check.Value) bool {
		return !slices.ContainsFunc(s.tool.Args, func(f policy.Field) bool {
			return f.Type == expr.ID && f.Path.Name() == name
		})
	})
	return p
}

func (t *task) checks(reads, goal []*step) []suite.Check {
	s := &sieve{runs: t.runs, texts: map[string]bool{}, names: map[string]int{}}
	common := t.where((*step).always)
	for _, c := range common {
		s.try("call-"+c.tool.Name, made(c))
	}
	t.outcomes(s)
	// Runs that open in different ways, say with two kinds of look-up, share the choice.
	if len(t.openings) > 1 && !slices.ContainsFunc(t.openings, (*step).always) {
		s.try("opening", anyOf(t.openings, made))
		for _, next := range slices.Concat(reads, goal) {
			if !slices.Contains(t.openings, next) {
				s.try("opening-before-"+next.tool.Name, before(t.openings, check.Pattern{Tool: next.tool.Name}))
			}
		}
	}
	for _, first := range common {
		name := first.tool.Name + "-before-"
		for _, next := range reads {
			if first.tool != next.tool && !first.tool.Writes && (first.feeds(next) || slices.Contains(t.openings, first)) {
				s.try(name+next.tool.Name, before([]*step{first}, check.Pattern{Tool: next.tool.Name}))
			}
		}
		for _, next := range goal {
			s.try(name+next.tool.Name, before([]*step{first}, next.loosely()), before([]*step{first}, next.pattern))
		}
	}
	for _, w := range goal {
		s.try("once-"+w.tool.Name, &check.Expr{Op: check.OpOnce, Call: w.pattern})
		if t.confirmed(w) {
			s.try("confirm-"+w.tool.Name, &check.Expr{Op: check.OpConfirmed, Call: w.loosely()},
				&check.Expr{Op: check.OpConfirmed, Call: w.pattern})
		}
	}
	t.noOtherWrite(s)
	return s.kept
}

// outcomes handles runs whose writes differ: the writes of any one of them will do.
func (t *task) outcomes(s *sieve) {
	var choices []*check.Expr
	for run := range t.runs {
		var parts []*check.Expr
		for _, w := range t.where(func(w *step) bool { return w.tool.Writes && w.made[run] > 0 && !w.always() }) {
			parts = append(parts, made(w))
		}
		if len(parts) == 0 {
			return
		}
		choice := combine(check.OpAnd, parts)
		if !slices.ContainsFunc(choices, func(c *check.Expr) bool { return c.String() == choice.String() }) {
			choices = append(choices, choice)
		}
	}
	s.try("outcome", combine(check.OpOr, choices))
}

// confirmed reports whether a user was seen to confirm w. Passing the check is not
// enough, because a log without the user's messages always passes it.
func (t *task) confirmed(w *step) bool {
	return slices.ContainsFunc(slices.Concat(t.runs...), func(c policy.Call) bool {
		return c.Confirmed == policy.True && w.pattern.Matches(c.Tool, c.Args)
	})
}

// noOtherWrite forbids every write that no successful run attempted.
func (t *task) noOtherWrite(s *sieve) {
	var unused []*check.Expr
	for _, tool := range t.model.Tools {
		if !tool.Writes {
			continue
		}
		never := &check.Expr{Op: check.OpNever, Call: check.Pattern{Tool: tool.Name}}
		for _, w := range t.where(func(w *step) bool { return w.tool == tool }) {
			never.Call.Except = append(never.Call.Except, w.pattern.Args)
		}
		if len(never.Call.Except) == 0 {
			unused = append(unused, never)
		} else {
			s.try("no-other-"+tool.Name, never)
		}
	}
	if len(unused) > 0 {
		s.try("no-other-write", combine(check.OpAnd, unused))
	}
}
