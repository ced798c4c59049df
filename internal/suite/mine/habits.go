package mine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/trace"
)

// handOverShare is the share of a tool's calls that must end their run for it to be
// a hand-over. It is below 1, since an agent now and then goes on after one.
const handOverShare = 0.9

// A run is one successful trace.
type run struct {
	trace *trace.Trace
	calls []policy.Call
	// invented holds, for each call, the undeclared arguments of a write that nothing before it showed.
	invented []map[string]bool
}

func newRun(m *policy.Model, t *trace.Trace) *run {
	r := &run{trace: t, calls: grade.Calls(t, m)}
	var shown strings.Builder
	show := func(texts ...string) { shown.WriteString(strings.ToLower(strings.Join(texts, "\n")) + "\n") }
	show(t.Context)
	for _, e := range t.Events {
		if e.Call == nil {
			show(e.Text)
			continue
		}
		invented := map[string]bool{}
		if tool := m.Tool(e.Call.Tool); tool != nil && tool.Writes {
			jsonval.Leaves(e.Call.Args, func(path jsonval.Path, leaf any) {
				text, _ := jsonval.Scalar(leaf)
				if len(path) == 0 || suite.Declares(tool, path[0].Key) {
					return
				}
				if !strings.Contains(shown.String(), strings.ToLower(text)) {
					invented[path[0].Key] = true
				}
			})
		}
		r.invented = append(r.invented, invented)
		show(jsonval.Text(e.Call.Output), e.Call.Error)
	}
	return r
}

func isWrite(m *policy.Model, c policy.Call) bool {
	tool := m.Tool(c.Tool)
	return tool != nil && tool.Writes && !c.Failed
}

// writesOf returns the writes that took effect, without their outputs.
func writesOf(m *policy.Model, calls []policy.Call) []policy.Call {
	var writes []policy.Call
	for _, c := range calls {
		if isWrite(m, c) {
			writes = append(writes, policy.Call{Tool: c.Tool, Args: c.Args})
		}
	}
	return writes
}

// An argument is named by its tool and its own name.
type argument struct{ tool, name string }

// A tally holds, for each argument, the evidence for something less that against it.
type tally map[argument]int

// habits are what all the tasks show about the tools. A task with one run could show none of it.
type habits struct {
	model *policy.Model
	// varies is for arguments that agents make up afresh, such as a request's id.
	varies tally
	// ordered is for lists whose order matters, and orderedIn the same by task.
	ordered   tally
	orderedIn map[string]tally
	// lengths has a list's length in each call. Lists that are always as long as each other go together.
	lengths map[argument]string
	// handOvers are the tools that change nothing in the model, and end a run.
	handOvers map[string]bool
}

// learn takes each task's successful runs, and the writes of those that ended in a wrong state.
func learn(m *policy.Model, runs map[string][]*run, wrong map[string][][]policy.Call) *habits {
	h := &habits{model: m, varies: tally{}, ordered: tally{}, orderedIn: map[string]tally{}}
	var all []*run
	for _, task := range slices.Sorted(maps.Keys(runs)) {
		all = append(all, runs[task]...)
		h.learnVariation(runs[task])
	}
	h.learnLengths(all)
	h.learnHandOvers(all)
	for task := range runs {
		h.orderedIn[task] = h.orderEvidence(runs[task], wrong[task])
		for arg, n := range h.orderedIn[task] {
			h.ordered[arg] += n
		}
	}
	return h
}

// learnVariation compares the runs' writes to the same records. An argument varies if
// each run made up another value for it. A choice among values that were shown does not.
func (h *habits) learnVariation(runs []*run) {
	type use struct {
		argument
		subject string
	}
	values := map[use]map[*run]string{}
	shown := map[use]bool{}
	for _, r := range runs {
		for i, c := range r.calls {
			if !isWrite(h.model, c) {
				continue
			}
			subject := suite.Subject(h.model.Tool(c.Tool), check.Exactly(c.Tool, c.Args)).String()
			for name, v := range c.Args {
				u := use{argument{c.Tool, name}, subject}
				if values[u] == nil {
					values[u] = map[*run]string{}
				}
				values[u][r] += anyOrder(v).String()
				shown[u] = shown[u] || !r.invented[i][name]
			}
		}
	}
	for u, byRun := range values {
		distinct := len(slices.Compact(slices.Sorted(maps.Values(byRun))))
		if distinct < len(byRun) {
			h.varies[u.argument]--
		} else if distinct > 1 && !shown[u] {
			h.varies[u.argument]++
		}
	}
}

func (h *habits) learnLengths(runs []*run) {
	lengths := map[argument][]byte{}
	n := 0
	for _, r := range runs {
		for _, c := range writesOf(h.model, r.calls) {
			n++
			for name, v := range c.Args {
				if list, ok := v.([]any); ok {
					arg := argument{c.Tool, name}
					lengths[arg] = fmt.Appendf(lengths[arg], "%d:%d ", n, len(list))
				}
			}
		}
	}
	h.lengths = map[argument]string{}
	for arg, text := range lengths {
		h.lengths[arg] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
}

func (h *habits) learnHandOvers(runs []*run) {
	made := map[string]int{}
	last := map[string]int{}
	for _, r := range runs {
		for i, c := range r.calls {
			made[c.Tool]++
			if i == len(r.calls)-1 {
				last[c.Tool]++
			}
		}
	}
	h.handOvers = map[string]bool{}
	for _, tool := range h.model.Tools {
		ends := last[tool.Name] > 0 && float64(last[tool.Name]) >= handOverShare*float64(made[tool.Name])
		h.handOvers[tool.Name] = ends && !tool.Writes && !touchesState(tool)
	}
}

func touchesState(tool *policy.Tool) bool { return len(tool.Reveals)+len(tool.Effects) > 0 }

// orderEvidence compares the runs that made the same writes but for the order within
// lists. If both succeeded, that order does not matter. If one went wrong, it does.
func (h *habits) orderEvidence(runs []*run, wrong [][]policy.Call) tally {
	good := map[string]map[argument]map[string]bool{}
	evidence := tally{}
	for _, r := range runs {
		outcome, lists := h.spell(writesOf(h.model, r.calls))
		if good[outcome] == nil {
			good[outcome] = map[argument]map[string]bool{}
		}
		for arg, spelling := range lists {
			if good[outcome][arg] == nil {
				good[outcome][arg] = map[string]bool{}
			}
			good[outcome][arg][spelling] = true
			if len(good[outcome][arg]) > 1 {
				evidence[arg] = -1
			}
		}
	}
	for _, writes := range wrong {
		outcome, lists := h.spell(writes)
		for arg, spellings := range good[outcome] {
			if !spellings[lists[arg]] && evidence[arg] == 0 {
				evidence[arg] = 1
			}
		}
	}
	return evidence
}

// spell returns some writes as a text that no order changes, and each list argument as it was written.
func (h *habits) spell(writes []policy.Call) (outcome string, lists map[argument]string) {
	var calls []string
	written := map[argument][]string{}
	for _, c := range writes {
		args := maps.Clone(c.Args)
		maps.DeleteFunc(args, func(name string, _ any) bool { return h.varies[argument{c.Tool, name}] > 0 })
		calls = append(calls, c.Tool+h.unordered(c.Tool, args).String())
		for name, v := range args {
			if _, exact := anyOrder(v).Literal(); !exact {
				written[argument{c.Tool, name}] = append(written[argument{c.Tool, name}], jsonval.Key(v))
			}
		}
	}
	lists = map[argument]string{}
	for arg, texts := range written {
		slices.Sort(texts)
		lists[arg] = strings.Join(texts, "\n")
	}
	slices.Sort(calls)
	return strings.Join(calls, "\n"), lists
}

// unordered matches a tool's arguments with their lists in any order.
func (h *habits) unordered(tool string, args map[string]any) check.Args {
	return fieldsInAnyOrder(args, func(name string) string { return h.lengths[argument{tool, name}] })
}

// keepsOrder reports whether the order of a list matters in a task. A model
// that declares the fields of a list's items can read them only by position.
func (h *habits) keepsOrder(task string, tool *policy.Tool, name string) bool {
	byPosition := func(f policy.Field) bool { return len(f.Path) > 1 && f.Path[0].Key == name && f.Path[1].InList }
	arg := argument{tool.Name, name}
	return slices.ContainsFunc(tool.Args, byPosition) || cmp.Or(h.orderedIn[task][arg], h.ordered[arg]) > 0
}
