package intents

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
)

// A Sign is a test of a read that every job of an intent passed before its
// first write, and that some contrary jobs failed.
type Sign struct {
	Tool  string
	Place denoise.Place
	// Test is the zero value if the read only has to succeed.
	Test
	// For has the jobs that passed, and Against those that failed.
	For, Against []*Job
	// Sure is set if luck is unlikely to have sorted the jobs so.
	Sure bool
}

// A Test compares a value, or with Size its length, with Operand.
type Test struct {
	Size    bool
	Op      string
	Operand any
}

// On returns the test of an expression's value.
func (t Test) On(value string) string {
	if t.Size {
		value = "size(" + value + ")"
	}
	return value + " " + t.Op + " " + expr.Literal(t.Operand)
}

func (t Test) passes(v any) bool {
	got, _ := expr.Eval(t.On("v"), func(name string) (any, bool) { return v, name == "v" })
	return got == true
}

// luckOneIn is how seldom chance may give a sign, among all that were tried, for it to be sure.
const luckOneIn = 20

// Signs returns all that tells contrary jobs from own. Several may explain the
// same jobs, and nothing says which of them the agent went by.
func Signs(own, contrary []*Job) []Sign {
	if len(contrary) == 0 {
		return nil
	}
	var signs []Sign
	tried := 0
	for _, tool := range usualReads(own) {
		readers := readersOf(tool, own)
		failed := slices.DeleteFunc(slices.Clone(contrary), func(j *Job) bool { return !j.failedAt(tool) })
		if len(failed) > 0 {
			signs = append(signs, Sign{Tool: tool, For: readers, Against: failed, Sure: true})
		}
		proposed := propose(tool, readers)
		tried += len(proposed)
		for _, sign := range proposed {
			sign.Against = sign.failing(contrary)
			if Tasks(readers) >= minHabit && Tasks(sign.Against) >= minHabit {
				signs = append(signs, sign)
			}
		}
	}
	for i, sign := range signs {
		signs[i].Sure = sign.Sure || ways(Tasks(sign.For), Tasks(sign.Against)) >= float64(luckOneIn*tried)
	}
	return signs
}

// Proposed returns every test that enough contrary jobs would make a sign.
func Proposed(own []*Job) []Sign {
	var signs []Sign
	for _, tool := range usualReads(own) {
		readers := readersOf(tool, own)
		signs = append(signs, Sign{Tool: tool})
		signs = append(signs, propose(tool, readers)...)
	}
	return signs
}

func readersOf(tool string, jobs []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool { return j.Consulted(tool) == nil })
}

// ways counts the orders of so many passes and failures. One of them has the failures last.
func ways(passes, failures int) float64 {
	n := 1.0
	for i := 1; i <= failures; i++ {
		n = n * float64(passes+i) / float64(i)
	}
	return n
}

// Unexplained returns the contrary jobs that fail none of the signs.
func Unexplained(contrary []*Job, signs []Sign) []*Job {
	explained := map[*Job]bool{}
	for _, sign := range signs {
		for _, j := range sign.Against {
			explained[j] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(contrary), func(j *Job) bool { return explained[j] })
}

// usualReads returns the tools that at least half of the jobs read before they wrote, in their usual order.
func usualReads(jobs []*Job) []string {
	readers := map[string]int{}
	places := map[string]int{}
	for _, j := range jobs {
		seen := map[string]bool{}
		for _, s := range j.opening() {
			if !seen[s.Tool] && !s.Guessed {
				seen[s.Tool] = true
				readers[s.Tool]++
				places[s.Tool] += len(seen)
			}
		}
	}
	maps.DeleteFunc(readers, func(_ string, n int) bool { return 2*n < len(jobs) })
	return slices.SortedFunc(maps.Keys(readers), func(a, b string) int {
		return cmp.Or(cmp.Compare(places[a]*readers[b], places[b]*readers[a]), cmp.Compare(a, b))
	})
}

// propose returns the tests of a tool's output that all the jobs pass.
func propose(tool string, jobs []*Job) []Sign {
	outputs := make([]any, len(jobs))
	for i, j := range jobs {
		outputs[i] = j.Consulted(tool).Output
	}
	var signs []Sign
	first := jobs[0].Consulted(tool)
	first.Visit(func(p denoise.Place, v any) {
		if slices.ContainsFunc(p.Hops, jsonval.Step.Any) {
			return
		}
		p = denoise.Place{Hops: slices.Clone(p.Hops)}
		values := make([]any, len(jobs))
		for i, output := range outputs {
			values[i] = p.In(output)
		}
		tests := []Test{{Op: "=="}, {Op: "!="}}
		if !jobs[0].Run.Identifies(v) {
			tests = append(tests, bounds(values, jobs)...)
		}
		for _, test := range tests {
			if !slices.ContainsFunc(values, func(v any) bool { return !test.passes(v) }) {
				signs = append(signs, Sign{Tool: tool, Place: p, Test: test, For: jobs})
			}
		}
	})
	return signs
}

// bounds returns the narrowest tests around the value that each job saw. So a
// number between the last that passed and the first that failed fails too.
func bounds(values []any, jobs []*Job) []Test {
	if _, isList := values[0].([]any); isList {
		return []Test{{true, "==", jsonval.Int(0)}, {true, ">", jsonval.Int(0)}}
	}
	if jsonval.Kind(values[0]) == "number" {
		byAmount := func(a, b any) int {
			x, _ := jsonval.AsFloat(a)
			y, _ := jsonval.AsFloat(b)
			return cmp.Compare(x, y)
		}
		return []Test{{false, "<=", slices.MaxFunc(values, byAmount)}, {false, ">=", slices.MinFunc(values, byAmount)}}
	}
	holders := map[string][]*Job{}
	byKey := map[string]any{}
	for i, v := range values {
		if !denoise.IsCategory(v) {
			return nil
		}
		key := jsonval.Key(v)
		holders[key] = append(holders[key], jobs[i])
		byKey[key] = v
	}
	var seen []any
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		// A word of few tasks may be somebody's name.
		if Tasks(holders[key]) < minHabit {
			return nil
		}
		seen = append(seen, byKey[key])
	}
	if len(seen) == 1 {
		return []Test{{false, "==", seen[0]}}
	}
	return []Test{{false, "in", seen}}
}

// Stops reports whether a job fails the sign.
func (s Sign) Stops(j *Job) bool {
	if s.Op == "" {
		return j.failedAt(s.Tool)
	}
	return len(s.failing([]*Job{j})) > 0
}

// failing returns the jobs that fail the sign. A missing value fails only the
// test for null at the outermost place that lacks it.
func (s Sign) failing(jobs []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *Job) bool {
		read := j.Consulted(s.Tool)
		if read == nil || read.Guessed {
			return true
		}
		v := s.Place.In(read.Output)
		depth := len(s.Place.Hops)
		inNothing := depth > 0 && jsonval.At(read.Output, s.Place.Hops[:depth-1]) == nil
		return v == nil && (s.Operand != nil || inNothing) || s.passes(v)
	})
}

// opening returns the steps before the job's first write.
func (j *Job) opening() []*denoise.Step {
	if i := slices.IndexFunc(j.Steps, (*denoise.Step).Writes); i >= 0 {
		return j.Steps[:i]
	}
	return j.Steps
}

// Consulted returns the read of a tool on which the job was decided, or nil: the
// last about what it then wrote, or else about what the user named, or else the last.
func (j *Job) Consulted(tool string) *denoise.Step {
	reads := slices.DeleteFunc(slices.Clone(j.opening()), func(s *denoise.Step) bool { return s.Tool != tool })
	if len(reads) == 0 {
		return nil
	}
	if len(reads) == 1 {
		return reads[0]
	}
	for _, s := range slices.Backward(reads) {
		if len(j.Goals) > 0 && s.SharesSubject(j.Goals[0][0]) {
			return s
		}
	}
	for _, s := range slices.Backward(reads) {
		if j.Run.States(len(j.Run.Said), s.Args) {
			return s
		}
	}
	return reads[len(reads)-1]
}

// failedAt reports whether the job's run called a tool, and the last such call failed.
func (j *Job) failedAt(tool string) bool {
	calls := j.Run.Trace.Calls()
	for i, s := range slices.Backward(j.Run.Calls) {
		if s.Tool == tool {
			return calls[i].Failed()
		}
	}
	return false
}
