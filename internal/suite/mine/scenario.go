package mine

import (
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
)

func (t *task) scenario(name string) *suite.Scenario {
	goal := t.goal()
	reads := t.reads(goal)
	sc := &suite.Scenario{
		ID: fileName(name), Task: name, Prompt: t.prompt, Model: fileName(t.model.Name), Status: suite.Unchecked,
		// One call more than the task needs leaves room for a wrong one.
		Horizon: len(reads) + len(goal) + 1,
	}
	for _, s := range goal {
		sc.Goal = append(sc.Goal, s.pattern)
	}
	goal = slices.Compact(goal)
	for _, s := range slices.Concat(reads, goal) {
		sc.Calls = append(sc.Calls, s.example)
	}
	sc.Calls = append(sc.Calls, t.wrongWrites(sc.Calls, goal)...)
	sc.State = t.state(sc.Calls)
	sc.Checks = t.checks(reads, goal)
	return sc
}

// reads picks the reads that a search may use. A read qualifies if every run made it,
// if a run began with it, or if it bears on the state and takes only the goal's values.
func (t *task) reads(goal []*step) []*step {
	about := map[string]bool{}
	for _, s := range goal {
		maps.Copy(about, s.takes)
	}
	return t.where(func(s *step) bool {
		relevant := len(s.tool.Reveals)+len(s.tool.Effects) > 0
		for name := range s.pattern.Args {
			text, _ := jsonval.Scalar(s.example.Args[name])
			relevant = relevant && about[text]
		}
		return !s.tool.Writes && s.ever() && (relevant || s.always() || slices.Contains(t.openings, s))
	})
}

// wrongWrites returns up to two writes outside the goal. The first is one that a run
// tried, or else the goal's with another argument. The second is of a tool that no run used.
func (t *task) wrongWrites(calls []suite.Call, goal []*step) []suite.Call {
	var wrong []suite.Call
	if tried := t.where(func(s *step) bool { return s.tool.Writes && !slices.Contains(goal, s) }); len(tried) > 0 {
		wrong = append(wrong, tried[0].example)
	} else if len(goal) > 0 {
		wrong = misdirected(goal[0], calls, goal)
	}
	known := map[string]any{}
	for _, c := range calls {
		maps.Copy(known, c.Args)
	}
	var other []suite.Call
	fewest := 0
	for _, tool := range t.model.Tools {
		if !tool.Writes || len(t.where(func(s *step) bool { return s.tool == tool })) > 0 {
			continue
		}
		args := maps.Clone(known)
		maps.DeleteFunc(args, func(name string, _ any) bool { return !declares(tool, name) })
		if missing := len(tool.Args) - len(args); other == nil || missing < fewest {
			other = []suite.Call{{Tool: tool.Name, Args: args}}
			fewest = missing
		}
	}
	return append(wrong, other...)
}

// misdirected changes one argument of a write, if it can to a value from another call.
func misdirected(s *step, calls []suite.Call, goal []*step) []suite.Call {
	names := slices.DeleteFunc(jsonval.Keys(s.example.Args), func(name string) bool {
		return s.example.Args[name] == secret.Withheld
	})
	var changes []map[string]any
	for _, name := range names {
		for _, c := range calls {
			if v, ok := c.Args[name]; ok {
				changes = append(changes, map[string]any{name: v})
			}
		}
	}
	for _, name := range names {
		if n, ok := jsonval.AsFloat(s.example.Args[name]); ok {
			changes = append(changes, map[string]any{name: jsonval.Float(n + 1)})
		} else if _, ok := s.example.Args[name].(string); ok {
			changes = append(changes, map[string]any{name: "another"})
		}
	}
	for _, change := range changes {
		args := maps.Clone(s.example.Args)
		maps.Copy(args, change)
		if !slices.ContainsFunc(goal, func(g *step) bool { return g.pattern.Matches(s.tool.Name, args) }) {
			return []suite.Call{{Tool: s.tool.Name, Args: args}}
		}
	}
	return nil
}

// state returns the facts about the given calls that the runs revealed before
// changing them. A fact on which the runs differ is left free.
func (t *task) state(calls []suite.Call) map[policy.Place]any {
	keys := map[string]bool{"": true}
	for _, c := range calls {
		texts(c.Args, keys)
		texts(c.Output, keys)
	}
	facts := map[policy.Place]any{}
	disputed := map[policy.Place]bool{}
	for _, run := range t.runs {
		for place, value := range t.revealed(run) {
			old, seen := facts[place]
			facts[place] = value
			disputed[place] = disputed[place] || seen && !jsonval.Equal(old, value)
		}
	}
	maps.DeleteFunc(facts, func(p policy.Place, v any) bool { return disputed[p] || !keys[p.Key] || t.hidden(p.Var, v) })
	return facts
}

func (t *task) revealed(run []policy.Call) map[policy.Place]any {
	facts := map[policy.Place]any{}
	settled := map[policy.Place]bool{}
	state := t.model.Start(nil)
	for _, c := range run {
		tool := t.model.Tool(c.Tool)
		if tool == nil || c.Failed {
			continue
		}
		place := func(e *expr.Expr) (policy.Place, bool) {
			if e.Op == expr.OpVar {
				return policy.Place{Var: e.Name}, true
			}
			key, ok := state.Eval(e.Args[0], c).(string)
			return policy.Place{Var: e.Name, Key: key}, ok
		}
		for _, r := range tool.Reveals {
			if p, ok := place(r.Fact); ok && !settled[p] && !secret.Path(r.Is.Path) && state.Eval(r.Is, c) != nil {
				facts[p] = state.Eval(r.Is, c)
				settled[p] = true
			}
		}
		for _, e := range tool.Effects {
			if p, ok := place(e.Set); ok && (e.When == nil || state.Eval(e.When, c) != false) {
				settled[p] = true
			}
		}
		state.Step(c)
	}
	return facts
}

// output keeps the fields that the model declares, less those that reveal a fact:
// they change as the run goes on.
func (t *task) output(tool *policy.Tool, v any) any {
	fields := slices.DeleteFunc(slices.Clone(tool.Output), func(f policy.Field) bool {
		reveals := false
		for _, r := range tool.Reveals {
			r.Is.Walk(func(e *expr.Expr) {
				reveals = reveals || e.Op == expr.OpOutput && (len(e.Path) == 0 || len(f.Path) == 0 || e.Path[0] == f.Path[0])
			})
		}
		return reveals
	})
	return t.project(v, fields, 0)
}

// project keeps the parts of v that the fields name. Depth says how far down their paths v lies.
func (t *task) project(v any, fields []policy.Field, depth int) any {
	if len(fields) == 0 {
		return nil
	}
	below := func(s jsonval.Step) []policy.Field {
		return slices.DeleteFunc(slices.Clone(fields), func(f policy.Field) bool {
			return len(f.Path) <= depth || f.Path[depth] != s
		})
	}
	switch v := v.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range v {
			if part := t.project(field, below(jsonval.Step{Key: key}), depth+1); part != nil && !secret.Name(key) {
				kept[key] = part
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = t.project(item, below(jsonval.Step{InList: true}), depth+1)
		}
		return kept
	}
	if t.hidden("", v) {
		return nil
	}
	return v
}
