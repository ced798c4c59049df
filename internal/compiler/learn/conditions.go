package learn

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

const testRole = "when"

// conditions returns the tests that hold wherever something was written. Each
// lists under decline the examples that it explains: those that wrote nothing.
func (s *search) conditions(d *draft) []*option {
	solved := slices.Concat(d.positives, d.negatives)
	var stated, learnt []*term
	for _, in := range proposers(s.samples) {
		stated = append(stated, s.statedTests(in)...)
	}
	for _, in := range proposers(d.positives) {
		s.fields(in, func(t *term, v any) { learnt = append(learnt, s.learntTests(t, v, d.positives)...) })
	}
	for _, n := range s.slotsOf(workflow.SlotNumber) {
		learnt = append(learnt, s.learntTests(apply("amount", n), jsonval.Int(0), d.positives)...)
	}
	// What the request says decides alone. A learnt test may be one reason of several.
	alone := func(got any, in *sample) verdict {
		if got == in.positive() {
			return agrees
		}
		return contradicts
	}
	oneOfSeveral := func(got any, in *sample) verdict {
		if got == true && in.negative() {
			return silent
		}
		return alone(got, in)
	}
	// A failed run can show an output, but not which tool decides the job.
	unhelpful := func(r *read) bool {
		return !slices.ContainsFunc(solved, func(in *sample) bool { return slices.ContainsFunc(in.helpful, r.calls) })
	}
	stated = slices.DeleteFunc(stated, func(t *term) bool { return slices.ContainsFunc(t.reads, unhelpful) })
	tests := s.judge(testRole, stated, solved, alone)
	for _, o := range tests {
		o.role += d.positives[0].writes[0].Tool + s.cue(o.term)
	}
	for _, o := range s.judge(testRole, learnt, solved, oneOfSeveral) {
		o.learnt = true
		tests = append(tests, o)
	}
	return tests
}

// noteMistakes tries the learnt tests on the tasks whose runs wrote as the right ones did, and failed.
func (s *search) noteMistakes(d *draft) {
	tool := d.positives[0].writes[0].Tool
	var failed []*sample
	for _, in := range d.samples {
		if !in.solved && slices.Contains(in.wronglyUsed, tool) {
			failed = append(failed, in)
			s.noteOutputs(in)
		}
	}
	for _, o := range d.tests {
		for _, in := range failed {
			if got, err := s.eval(o.term, in); o.learnt && err == nil && got == false {
				o.mistakes = append(o.mistakes, in)
			}
		}
	}
}

// cue returns the words before the number that a test compares with, such as
// "more than". They choose the comparison, so only wordings that share them pool.
func (s *search) cue(test *term) string {
	const length = 2
	for test.tree.Op == expr.OpExists || len(test.operands) == 2 && test.slots != 0 && test.operands[1].slots != 0 {
		test = test.operands[1]
	}
	in := s.samples[0]
	for i, p := range in.parts {
		if test.tree.Op == "amount" && test.slots == 1<<i && p.from > 0 {
			return strings.ToLower(in.text(max(0, p.from-length), p.from))
		}
	}
	return ""
}

// statedTests proposes conditions that a request can state: that there is
// something or nothing, or that some number is beyond one in the request.
func (s *search) statedTests(in *sample) []*term {
	var tests []*term
	s.lists(in, func(list *term, items []any) {
		for i, view := range s.views(list, items, in) {
			for _, op := range []expr.Op{expr.OpGt, expr.OpEq} {
				test := apply(op, apply(expr.OpSize, view), whole(0))
				if i > 0 {
					test = needingWhole(test, list)
				}
				tests = append(tests, test)
			}
		}
	})
	s.fields(in, func(t *term, v any) {
		_, isNumber := v.(json.Number)
		for _, n := range s.slotsOf(workflow.SlotNumber) {
			for _, op := range []expr.Op{expr.OpGt, expr.OpLt, expr.OpGe, expr.OpLe} {
				if isNumber {
					tests = append(tests, apply(op, t, apply("amount", n)))
				} else if isSeries(v) {
					tests = append(tests, loop(expr.OpExists, apply("values", t), apply(op, variable(element), apply("amount", n))))
				}
			}
		}
	})
	return tests
}

// isSeries reports whether v is an object of numbers.
func isSeries(v any) bool {
	object, _ := v.(map[string]any)
	for _, value := range object {
		if _, ok := value.(json.Number); !ok {
			return false
		}
	}
	return len(object) > 0
}

// learntTests proposes that a value stays as it was wherever something was
// written: the same flag, or a number within those seen.
func (s *search) learntTests(t *term, v any, positives []*sample) []*term {
	if v == true {
		return []*term{t}
	}
	if isFlag(v) {
		return []*term{apply(expr.OpEq, t, literal(v))}
	}
	if _, isNumber := v.(json.Number); !isNumber {
		return nil
	}
	var seen []any
	for _, in := range positives {
		if n, err := s.eval(t, in); err == nil {
			seen = append(seen, n)
		}
	}
	ordered, err := expr.Apply("sort", seen)
	if err != nil || len(seen) == 0 {
		return nil
	}
	seen = ordered.([]any)
	return []*term{apply(expr.OpLe, t, literal(seen[len(seen)-1])), apply(expr.OpGe, t, literal(seen[0]))}
}

// A habit is a tool that every right run read before it wrote.
type habit struct {
	tool string
	// read is how the workflow can do the same, or nil.
	read *read
	// lists is set if the tool gave several things, among which the agent may have looked for a reason.
	lists bool
}

func (s *search) habits(d *draft) []habit {
	var habits []habit
	for _, tool := range d.positives[0].usual {
		if slices.ContainsFunc(d.positives, func(in *sample) bool { return !slices.Contains(in.usual, tool) }) {
			continue
		}
		h := habit{tool: tool}
		for _, c := range d.positives[0].reads {
			_, isList := c.Output.([]any)
			h.lists = h.lists || c.Tool == tool && (isList || isSeries(c.Output) && len(c.Output.(map[string]any)) > 1)
		}
		for _, r := range s.all {
			missing := func(in *sample) bool { return s.result(r, in).err != nil }
			if r.tool == tool && h.read == nil && !slices.ContainsFunc(d.positives, missing) {
				h.read = r
			}
		}
		habits = append(habits, h)
	}
	return habits
}
