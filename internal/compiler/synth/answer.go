package synth

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
)

// Answer returns a recorded job's own answer to an input or a question. If that
// is optional, a job that did without it answers null.
func Answer(j *intents.Job, s *workflow.Source, optional bool) (any, bool) {
	v, ok := answer(j, s, optional)
	return v, ok || optional && s != nil
}

func answer(j *intents.Job, s *workflow.Source, optional bool) (any, bool) {
	if s == nil {
		return nil, false
	}
	if s.Number > 0 {
		if numbers := words.Numbers(j.Run.Opening); s.Number <= len(numbers) {
			return stated(numbers[s.Number-1]), true
		}
		return nil, false
	}
	calls := callsOf(j, s.Tool)
	switch {
	case s.Field != "" && s.Arg == nil:
		return mentioned(j.Run, calls, s.Field)
	case s.Each != nil:
		list := make([]any, len(calls))
		for i, call := range calls {
			list[i] = pickArgs(call, s.Each)
		}
		return list, true
	case len(calls) == 0 && len(s.Arg) == 1 && !optional:
		// The agent skipped the call, but the user may still have given the value.
		return mentioned(j.Run, j.Steps, s.Arg[0])
	case len(calls) == 0 || s.Nth > len(calls):
		return nil, false
	}
	call := nth(j, calls, s.Nth)
	var v any = call.Args
	for _, key := range s.Arg {
		if list, _ := v.([]any); len(list) == 1 {
			v = list[0]
		}
		object, _ := v.(map[string]any)
		v = object[key]
	}
	if v == nil || optional && isDefault(call, s.Arg, v) {
		return nil, false
	}
	if s.Field != "" && !j.Run.States(len(j.Run.Said), v) {
		return nil, false
	}
	text, _ := v.(string)
	if s.Date {
		written, ok := dates.In(j.Run.Said, text)
		if !ok {
			return nil, false
		}
		return written, true
	}
	if s.Prefix != "" || s.Suffix != "" {
		return between(text, s.Prefix, s.Suffix), true
	}
	return v, true
}

// between cuts a prefix and a suffix from a text. What is withheld in them stands for any word.
func between(text, prefix, suffix string) string {
	if strings.Contains(prefix+suffix, secret.Withheld) {
		pattern := "(?s)^" + regexp.QuoteMeta(prefix) + "(.*?)" + regexp.QuoteMeta(suffix) + "$"
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(secret.Withheld), `\S+?`)
		if m := regexp.MustCompile(pattern).FindStringSubmatch(text); m != nil {
			return m[1]
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, prefix), suffix)
}

func stated(number string) json.Number {
	return json.Number(jsonval.Number(json.Number(number + "e0")))
}

// StatedNumbers answers the inputs from which a formula works out an argument.
// No call shows them, and their usual place in the opening message may hold
// another job's number. So it looks for the user's numbers that give the job's
// own writes, and returns nil if there are none.
func StatedNumbers(w *workflow.Workflow, j *intents.Job) map[string]any {
	const mostTries = 1000
	open := slices.DeleteFunc(slices.Clone(w.Inputs), func(in workflow.Input) bool { return in.Source == nil || in.Source.Number == 0 })
	if len(open) == 0 {
		return nil
	}
	numbers, sorted, given, tries := words.Numbers(j.Run.Said), w.Sorted(), map[string]any{}, 0
	var fits func(open []workflow.Input) bool
	fits = func(open []workflow.Input) bool {
		if len(open) == 0 {
			tries++
			_, err := check(w, sorted, j, given)
			return err == nil
		}
		// The usual place comes first, as a recording with gaps accepts any number.
		usual := min(open[0].Source.Number-1, len(numbers))
		return slices.ContainsFunc(slices.Concat(numbers[usual:], numbers[:usual]), func(number string) bool {
			given[open[0].Name] = stated(number)
			return tries < mostTries && fits(open[1:])
		})
	}
	if !fits(open) {
		return nil
	}
	return given
}

func callsOf(j *intents.Job, tool string) []*denoise.Step {
	var calls []*denoise.Step
	for _, s := range j.Steps {
		if s.Tool == tool {
			calls = append(calls, s)
		}
	}
	return calls
}

// nth counts from 1. For 0 it takes the last, or of several searches the last
// of those that found the most of what the job went on to write.
func nth(j *intents.Job, calls []*denoise.Step, n int) *denoise.Step {
	if n > 0 {
		return calls[n-1]
	}
	best := calls[len(calls)-1]
	if best.Writes() {
		return best
	}
	for _, call := range slices.Backward(calls[:len(calls)-1]) {
		if fed(j, call) > fed(j, best) {
			best = call
		}
	}
	return best
}

// fed counts the ids in a job's writes that a read's output has.
func fed(j *intents.Job, read *denoise.Step) (count int) {
	for _, goal := range j.Goals {
		for _, part := range (cell{value: goal[0].Args}).parts() {
			text, _ := part.(string)
			normal, _ := denoise.Normal(text)
			if read.Index < goal[0].Index && !denoise.IsCategory(text) && len(read.Find(normal)) > 0 {
				count++
			}
		}
	}
	return count
}

func pickArgs(s *denoise.Step, names []string) map[string]any {
	args := map[string]any{}
	for _, name := range names {
		args[name] = s.Args[name]
	}
	return args
}

func isDefault(s *denoise.Step, path []string, v any) bool {
	def, ok := s.Schema(path...)["default"]
	return ok && jsonval.Equal(def, v)
}

// mentioned returns the one value of an output field that the user named.
func mentioned(r *denoise.Run, calls []*denoise.Step, field string) (any, bool) {
	var named []string
	for _, call := range calls {
		named = append(named, r.Named(call, field)...)
	}
	slices.SortFunc(named, func(a, b string) int { return len(b) - len(a) })
	// "Work" is not named by "Work trips", but two unrelated names are ambiguous.
	if len(named) == 0 || slices.ContainsFunc(named, func(other string) bool { return !words.Contains(named[0], other) }) {
		return nil, false
	}
	return named[0], true
}
