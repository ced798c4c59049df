package synth

import (
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A cell is one recorded value that an expression has to produce.
type cell struct {
	*recording
	frame workflow.Frame
	// step is the call that took the value.
	step  *denoise.Step
	value any
}

func (c cell) eval(source string) (any, error) { return c.Values.Eval(source, c.frame) }

// parts returns the scalars in the cell's value.
func (c cell) parts() []any {
	var parts []any
	jsonval.Leaves(c.value, func(_ jsonval.Path, v any) {
		if v != nil && v != "" {
			parts = append(parts, v)
		}
	})
	return parts
}

// heard returns what the agent had been told by the time of the call.
func (c cell) heard() string { return c.job.Run.Said[:c.step.Heard] }

// said reports whether the user had given a value by then.
func (c cell) said(v any) bool { return c.job.Run.States(c.step.Heard, v) }

// A target is an argument to be explained, across all recordings.
type target struct {
	cells []cell
	// arg is the path of keys to the argument.
	arg []string
	// loop is the for_each in which the argument is evaluated, and guard the
	// condition of the branch that it is in.
	loop, guard string
	// optional is set when some calls leave the argument out, and omitted has those.
	optional bool
	omitted  []cell
	// set is set when each value lists the values of several calls, in any order.
	set bool
	// walked is set when the target stands for the list that a loop of writes walks.
	walked bool
}

func (t target) name() string { return t.arg[len(t.arg)-1] }
func (t target) tool() string { return t.cells[0].step.Tool }

func (t target) schema() map[string]any { return t.cells[0].step.Schema(t.arg...) }

func (t target) writes() bool { return t.cells[0].step.Writes() }

func (t target) irreversible() bool { return t.cells[0].step.Effect() == trace.Irreversible }

func (t target) secret() bool { return slices.ContainsFunc(t.arg, secret.Name) }

func (t target) only(cells []cell) target {
	t.cells = cells
	return t
}

// mapped returns the target with other values.
func (t target) mapped(f func(cell) any) target {
	t.cells = slices.Clone(t.cells)
	for i, c := range t.cells {
		t.cells[i].value = f(c)
	}
	return t
}

// split returns the cells that pass a test, and the rest.
func (t target) split(test func(cell) bool) (pass, rest []cell) {
	for _, c := range t.cells {
		if test(c) {
			pass = append(pass, c)
		} else {
			rest = append(rest, c)
		}
	}
	return pass, rest
}

func (t target) all(test func(cell) bool) bool {
	return !slices.ContainsFunc(t.cells, func(c cell) bool { return !test(c) })
}

// named keeps the cells whose value the user had said, even if after an output.
func (t target) named() target {
	cells, _ := t.split(func(c cell) bool { return len(c.parts()) > 0 && c.said(c.value) })
	return t.only(cells)
}

func (t target) tasks() int {
	tasks := map[string]bool{}
	for _, c := range t.cells {
		tasks[c.job.Run.Task] = true
	}
	return len(tasks)
}

// several reports whether enough tasks passed a list of more than one.
func (t target) several() bool {
	long, _ := t.split(func(c cell) bool { list, _ := c.value.([]any); return len(list) > 1 })
	return t.only(long).tasks() >= tasksForRule
}

// chosen reports whether users pick a write's value: it is from a menu, a word or
// a quantity, and they have named it.
func (t target) chosen() bool {
	open := len(t.enum()) > 1 || t.enum() == nil && !t.secret() && !words.Related(t.name(), "id") &&
		(t.kind() == "number" || t.kind() == "integer" || t.kind() == "string" && t.all(func(c cell) bool { return denoise.IsCategory(c.value) }))
	return t.writes() && open && len(t.named().cells) > 0
}

func (t target) distinct() int {
	values := map[string]bool{}
	for _, c := range t.cells {
		values[jsonval.Key(c.value)] = true
	}
	return len(values)
}

// steady reports whether the value is the same throughout each recording.
func (t target) steady() bool {
	first := map[*recording]any{}
	return t.all(func(c cell) bool {
		if _, ok := first[c.recording]; !ok {
			first[c.recording] = c.value
		}
		return jsonval.Equal(first[c.recording], c.value)
	})
}

// kind returns the argument's JSON Schema type, or "" if it varies.
func (t target) kind() string {
	kind := jsonval.Kind(t.cells[0].value)
	if !t.all(func(c cell) bool { return jsonval.Kind(c.value) == kind }) {
		return ""
	}
	if kind == "number" && t.schema()["type"] == "integer" {
		return "integer"
	}
	return kind
}

// enum returns the values that the schema allows for the argument or its elements.
func (t target) enum() []any {
	schema := t.schema()
	if schema["items"] != nil {
		var path jsonval.Path
		for _, key := range t.arg {
			path = append(path, jsonval.Step{Key: key})
		}
		schema = jsonval.SchemaAt(t.cells[0].step.Spec.InputSchema, append(path, jsonval.Step{InList: true}))
	}
	enum, _ := schema["enum"].([]any)
	return enum
}

// coarse reports whether the argument has so few values that a rule could fit
// several recordings by luck.
func (t target) coarse() bool {
	return len(t.enum()) > 1 || t.all(func(c cell) bool {
		text, _ := jsonval.Scalar(c.value)
		return len(text) < 3 && len(c.parts()) <= 1 && jsonval.Kind(c.value) != "array" && !words.Related(t.name(), "id")
	})
}

// The distinct tasks on which a rule must hold before a write relies on it.
const (
	tasksForRule   = 2
	tasksForGuess  = 3
	tasksForCoarse = 5
)

// proven reports whether there are enough tasks to bind the argument by a rule.
func (t target) proven(least int) bool {
	switch {
	case !t.writes():
		least = min(least, tasksForRule)
	case t.coarse():
		least = tasksForCoarse
	}
	return t.tasks() >= least
}

// holds reports whether an expression gives every cell's value, where the
// recording shows what it needs, and those are at least half.
func (t target) holds(source string) bool {
	seen := 0
	for _, c := range t.cells {
		v, err := c.eval(source)
		switch {
		case err != nil && c.Tainted(source):
		case err != nil || !t.equal(v, c.value):
			return false
		default:
			seen++
		}
	}
	return 2*seen >= len(t.cells)
}

func (t target) nearlyHolds(source string) bool {
	_, rest := t.split(func(c cell) bool { return t.only([]cell{c}).holds(source) })
	return rareOneIn*len(rest) <= len(t.cells)
}

func (t target) equal(got, want any) bool {
	if !t.set {
		return jsonval.Equal(got, want)
	}
	list, _ := got.([]any)
	wanted, _ := want.([]any)
	return includes(list, wanted...) && includes(wanted, list...)
}

func includes(list []any, values ...any) bool {
	return !slices.ContainsFunc(values, func(v any) bool {
		return !slices.ContainsFunc(list, func(item any) bool { return jsonval.Equal(item, v) })
	})
}

// source says where a recording shows the argument.
func (t target) source() *workflow.Source {
	best, most := 0, 0
	for n := range 4 {
		pass, _ := t.split(func(c cell) bool {
			calls := callsOf(c.job, t.tool())
			return n <= len(calls) && len(calls) > 0 && jsonval.Equal(nth(c.job, calls, n).Args[t.arg[0]], c.step.Args[t.arg[0]])
		})
		if len(pass) > most {
			best, most = n, len(pass)
		}
	}
	return &workflow.Source{Tool: t.tool(), Nth: best, Arg: t.arg}
}
