package mine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
)

// mostGoals bounds the ways to do one task, since the solver is given each of them.
const mostGoals = 8

// A step stands for the calls that do the same thing: reads that agree on the arguments
// that the model declares and on their answer, or writes that match one pattern.
type step struct {
	tool    *policy.Tool
	pattern check.Pattern
	// example has its secrets withheld.
	example suite.Call
	// index is its place among the task's steps.
	index int
	// runs counts the runs in which it succeeded, of which last is the latest.
	runs int
	last *run
}

// A task holds the successful runs of one problem.
type task struct {
	*habits
	name    string
	runs    []*run
	secrets secret.Set
	// ignored holds the arguments that this task alone shows to vary.
	ignored map[argument]bool
	// steps are in the order of their first call.
	steps []*step
	byKey map[string]*step
	// goals are the writes of the runs, the commonest first.
	goals    []*goal
	unknown  map[string]bool
	warnings []string
}

// A goal is one way to do a task: some writes, with repeats, and the runs that made them.
type goal struct {
	steps []*step
	runs  []*run
}

func newTask(h *habits, name string, runs []*run) *task {
	t := &task{habits: h, name: name, runs: runs, unknown: map[string]bool{}}
	for _, r := range runs {
		t.secrets.AddTrace(r.trace)
		t.addUnexplained(r.trace)
	}
	t.gather()
	if ways := len(t.goals); ways > mostGoals {
		t.ignored = t.disputed()
		t.gather()
		t.warn("its traces make %d different sets of writes, so the arguments on which most differ are not checked", ways)
	}
	if len(t.goals) > mostGoals {
		t.warn("only the %d commonest of its %d sets of writes pass", mostGoals, len(t.goals))
		t.goals = t.goals[:mostGoals]
		t.runs = nil
		for _, g := range t.goals {
			t.runs = append(t.runs, g.runs...)
		}
		t.gather()
	}
	return t
}

func (t *task) warn(format string, args ...any) {
	t.warnings = append(t.warnings,
		fmt.Sprintf("Task %s: %s. Give a `task` only to runs of one problem.", t.name, fmt.Sprintf(format, args...)))
}

// gather files each call under its step, and each run under its goal.
func (t *task) gather() {
	t.steps = nil
	t.goals = nil
	t.byKey = map[string]*step{}
	byWrites := map[string]*goal{}
	for _, r := range t.runs {
		var writes []*step
		for i, c := range r.calls {
			if s := t.note(r, i); s != nil && isWrite(t.model, c) {
				writes = append(writes, s)
			}
		}
		slices.SortFunc(writes, func(a, b *step) int { return a.index - b.index })
		var key []byte
		for _, s := range writes {
			key = fmt.Append(key, s.index, " ")
		}
		g := byWrites[string(key)]
		if g == nil {
			g = &goal{steps: writes}
			byWrites[string(key)] = g
			t.goals = append(t.goals, g)
		}
		g.runs = append(g.runs, r)
	}
	slices.SortStableFunc(t.goals, func(a, b *goal) int {
		return cmp.Or(len(b.runs)-len(a.runs), len(a.steps)-len(b.steps))
	})
}

// disputed returns the arguments of writes that have no value in common to most runs.
func (t *task) disputed() map[argument]bool {
	runs := map[argument]map[string]int{}
	for _, s := range t.where(func(s *step) bool { return s.tool.Writes }) {
		for name, v := range s.pattern.Args {
			arg := argument{s.tool.Name, name}
			if runs[arg] == nil {
				runs[arg] = map[string]int{}
			}
			runs[arg][v.String()] += s.runs
		}
	}
	disputed := map[argument]bool{}
	for arg, byValue := range runs {
		most := slices.Max(slices.Collect(maps.Values(byValue)))
		disputed[arg] = len(byValue) > 1 && most <= len(t.runs)/2
	}
	return disputed
}

// note files a call of one run under its step.
func (t *task) note(r *run, i int) *step {
	c := r.calls[i]
	tool := t.model.Tool(c.Tool)
	if tool == nil {
		t.unknown[c.Tool] = true
		return nil
	}
	shown := t.shown(tool, c)
	pattern := t.pattern(tool, shown, r.invented[i])
	key := pattern.String()
	s := t.byKey[key]
	if s == nil {
		s = &step{tool: tool, pattern: pattern, index: len(t.steps)}
		t.byKey[key] = s
		t.steps = append(t.steps, s)
	}
	if s.runs == 0 {
		s.example = shown
	}
	if !c.Failed && s.last != r {
		s.runs++
		s.last = r
	}
	return s
}

// shown returns a call as a suite may hold it.
func (t *task) shown(tool *policy.Tool, c policy.Call) suite.Call {
	shown := suite.Call{Tool: c.Tool, Args: map[string]any{}, Fails: c.Failed}
	for name, v := range c.Args {
		// An agent's notes may repeat anything that it was told.
		notes := !tool.Writes && !suite.Declares(tool, name) && suite.IsProse(v)
		shown.Args[name] = v
		if notes || t.hidden(name, v) {
			shown.Args[name] = secret.Withheld
		}
	}
	if !c.Failed {
		shown.Output = t.output(tool, c.Output)
	}
	return shown
}

// pattern matches the calls that do what one did.
func (t *task) pattern(tool *policy.Tool, c suite.Call, invented map[string]bool) check.Pattern {
	args := maps.Clone(c.Args)
	maps.DeleteFunc(args, func(name string, v any) bool {
		if !tool.Writes {
			return !suite.Declares(tool, name)
		}
		arg := argument{c.Tool, name}
		return t.varies[arg] > 0 || t.ignored[arg] || invented[name] && suite.IsProse(v)
	})
	fixed := check.Args{}
	for name, v := range args {
		if v == secret.Withheld {
			fixed[name] = check.Value{}
		} else if t.keepsOrder(t.name, tool, name) {
			fixed[name] = check.Is(v)
		}
	}
	maps.DeleteFunc(args, func(name string, _ any) bool {
		_, done := fixed[name]
		return done
	})
	p := check.Pattern{Tool: c.Tool, Args: t.unordered(c.Tool, args), Returns: suite.Answer(tool, c.Output)}
	maps.Copy(p.Args, fixed)
	return p
}

func (t *task) where(keep func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(t.steps), func(s *step) bool { return !keep(s) })
}

// writes returns the steps of all the goals, each once.
func (t *task) writes() []*step {
	return t.where(func(s *step) bool { return s.tool.Writes && s.runs > 0 })
}

// required returns the hand-overs that every run made.
func (t *task) required() []*step {
	return t.where(func(s *step) bool { return t.handOvers[s.tool.Name] && s.runs == len(t.runs) })
}

// isAbout reports whether a read takes only values that another step takes.
func (s *step) isAbout(other *step) bool {
	taken := map[string]bool{}
	texts(other.example.Args, taken)
	for name := range s.pattern.Args {
		if text, _ := jsonval.Scalar(s.example.Args[name]); !taken[text] && text != secret.Withheld {
			return false
		}
	}
	return true
}

// declared returns the step's pattern with only the arguments that the model can tell apart.
func (s *step) declared() check.Pattern {
	p := check.Pattern{Tool: s.tool.Name, Args: maps.Clone(s.pattern.Args)}
	maps.DeleteFunc(p.Args, func(name string, _ check.Value) bool { return !suite.Declares(s.tool, name) })
	return p
}
