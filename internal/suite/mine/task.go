package mine

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/trace"
)

// A step stands for the calls that do the same thing: reads that agree on the
// arguments that the model declares, or writes that agree on all but the order
// within lists.
type step struct {
	tool    *policy.Tool
	pattern check.Pattern
	// example has its secrets withheld.
	example suite.Call
	// made counts, for each run, the calls that succeeded.
	made []int
	// takes and gives hold the texts in its arguments and outputs.
	takes, gives map[string]bool
}

func (s *step) always() bool { return !slices.Contains(s.made, 0) }
func (s *step) ever() bool   { return slices.Max(s.made) > 0 }

// A task holds the successful runs of one problem.
type task struct {
	model   *policy.Model
	runs    [][]policy.Call
	prompt  string
	secrets secret.Set
	// steps are in the order of their first call.
	steps []*step
	byKey map[string]*step
	// openings are the reads that the runs began with.
	openings []*step
	unknown  map[string]bool
}

func newTask(m *policy.Model, traces []*trace.Trace) *task {
	t := &task{model: m, byKey: map[string]*step{}, unknown: map[string]bool{}}
	for _, run := range traces {
		t.secrets.AddTrace(run)
		t.addUnexplained(run)
		t.runs = append(t.runs, grade.Calls(run))
	}
	t.prompt = strings.Join(t.userMessages(traces[0]), "\n\n")
	for i, calls := range t.runs {
		opened := false
		for _, c := range calls {
			s := t.note(i, c)
			if s == nil || c.Failed || opened || s.tool.Writes {
				continue
			}
			opened = true
			if !slices.Contains(t.openings, s) {
				t.openings = append(t.openings, s)
			}
		}
	}
	return t
}

// bareAssent is a reply that tells an agent nothing about the task.
var bareAssent = regexp.MustCompile(`(?i)^\W*((yes|ok|okay|sure|please|proceed|go ahead|(i )?confirm(ed)?|thanks|thank you)\W*)*$`)

// userMessages returns the user's first message and the later ones that a call followed,
// since an agent that is given a prompt cannot ask for the rest.
func (t *task) userMessages(run *trace.Trace) []string {
	var messages []string
	used := 1
	needed := neededBy(run)
	for _, e := range run.Events {
		if e.Call != nil {
			used = max(used, len(messages))
		} else if e.Role == trace.User && !bareAssent.MatchString(e.Text) {
			messages = append(messages, secret.Impersonal(t.secrets.Scrub(e.Text), needed))
		}
	}
	return messages[:min(used, len(messages))]
}

// neededBy returns a test of whether a run's calls hold a text. An agent could
// not do the task without such a word, even if it is a name or an id.
func neededBy(run *trace.Trace) func(string) bool {
	var held strings.Builder
	for _, c := range run.Calls() {
		fmt.Fprintln(&held, c.Tool)
		jsonval.Leaves([]any{c.Args, c.Output}, func(path jsonval.Path, leaf any) {
			text, _ := jsonval.Scalar(leaf)
			if !embedsOpaque(text) {
				fmt.Fprintln(&held, path, text)
			}
		})
	}
	folded := words.Fold(strings.ReplaceAll(held.String(), "_", " "))
	return func(text string) bool {
		// People write #1234 for 1234.
		text = strings.TrimFunc(text, unicode.IsPunct)
		return words.Contains(folded, words.Fold(strings.ReplaceAll(text, "_", " ")))
	}
}

// embedsOpaque reports whether a URL or a command has an opaque part. An opaque
// identifier by itself is what a check is about.
func embedsOpaque(text string) bool {
	return (strings.Contains(text, "://") || strings.Contains(text, " -")) && len(secret.Find(text)) > 0
}

// note files a call of one run under its step.
func (t *task) note(run int, c policy.Call) *step {
	tool := t.model.Tool(c.Tool)
	if tool == nil {
		t.unknown[c.Tool] = true
		return nil
	}
	shown := map[string]any{}
	identity := map[string]any{}
	for name, v := range c.Args {
		shown[name] = v
		if t.hidden(name, v) {
			shown[name] = secret.Withheld
		}
		if tool.Writes || declares(tool, name) {
			identity[name] = unordered(shown[name])
		}
	}
	key := c.Tool + jsonval.Key(identity)
	s := t.byKey[key]
	if s == nil {
		s = &step{
			tool: tool, pattern: check.Pattern{Tool: c.Tool, Args: check.Args{}}, made: make([]int, len(t.runs)),
			takes: map[string]bool{}, gives: map[string]bool{},
		}
		t.byKey[key] = s
		t.steps = append(t.steps, s)
	}
	for name := range identity {
		want := s.pattern.Args[name]
		v := shown[name]
		same := func(old any) bool { return jsonval.Equal(old, v) }
		if v != secret.Withheld && !slices.ContainsFunc(want.In, same) {
			want.In = append(want.In, v)
		}
		s.pattern.Args[name] = want
	}
	if !s.ever() {
		s.example = suite.Call{Tool: c.Tool, Args: shown}
	}
	if !c.Failed {
		if !s.ever() {
			s.example.Output = t.output(tool, c.Output)
		}
		s.made[run]++
		texts(c.Args, s.takes)
		texts(c.Output, s.gives)
	}
	return s
}

// hidden reports whether a value holds a credential or an opaque token.
func (t *task) hidden(name string, v any) bool {
	found := secret.Name(name)
	jsonval.Leaves(v, func(path jsonval.Path, leaf any) {
		text, _ := jsonval.Scalar(leaf)
		found = found || secret.Path(path) || path.Name() == "$masked" || t.secrets.Scrub(text) != text
		found = found || embedsOpaque(text)
	})
	return found
}

func declares(tool *policy.Tool, arg string) bool {
	return slices.ContainsFunc(tool.Args, func(f policy.Field) bool { return len(f.Path) > 0 && f.Path[0].Key == arg })
}

func unordered(v any) any {
	list, ok := v.([]any)
	if !ok {
		return v
	}
	keys := make([]string, len(list))
	for i, item := range list {
		keys[i] = jsonval.Key(item)
	}
	slices.Sort(keys)
	sorted := make([]any, len(keys))
	for i, key := range keys {
		sorted[i] = key
	}
	return sorted
}

func texts(v any, into map[string]bool) {
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		if text, ok := jsonval.Scalar(leaf); ok {
			into[text] = true
		}
	})
}

// feeds reports whether s returned a value that next was called with.
func (s *step) feeds(next *step) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(next.takes)), func(text string) bool { return s.gives[text] })
}

func (t *task) where(keep func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(t.steps), func(s *step) bool { return !keep(s) })
}

// writesOf lists the writes that succeeded in one run, with repeats.
func (t *task) writesOf(run int) []*step {
	var writes []*step
	for _, s := range t.where(func(s *step) bool { return s.tool.Writes }) {
		writes = append(writes, slices.Repeat([]*step{s}, s.made[run])...)
	}
	return writes
}

// goal returns the writes on which most runs agree, and of those the fewest.
func (t *task) goal() []*step {
	var best []*step
	most := 0
	for i := range t.runs {
		writes := t.writesOf(i)
		n := 0
		for j := range t.runs {
			if slices.Equal(writes, t.writesOf(j)) {
				n++
			}
		}
		if n > most || n == most && len(writes) < len(best) {
			best = writes
			most = n
		}
	}
	return best
}
