package intents

import (
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/secret"
)

// A Sign is a status or flag that a read showed before the first write of every
// job of one intent, and never in a rival's.
type Sign struct {
	Tool  string
	Place denoise.Place
	Value any
}

// Signs returns what in the outputs tells own from rival.
func Signs(own, rival []*Job) []Sign {
	// Where nothing is at stake, a guard that fits by luck only does harm.
	least := minHabit
	if Opposed(own[0], rival[0]) {
		least = 2
	}
	if Tasks(own) < least || Tasks(rival) < least {
		return nil
	}
	var secrets secret.Set
	secrets.AddTrace(own[0].Run.Trace)
	var signs []Sign
	for _, step := range own[0].opening() {
		step.Visit(func(p denoise.Place, v any) {
			if text, _ := v.(string); slices.ContainsFunc(p.Hops, jsonval.Step.Any) || !denoise.IsCategory(v) || secrets.Holds(text) {
				return
			}
			all := func(jobs []*Job, want bool) bool {
				return !slices.ContainsFunc(jobs, func(j *Job) bool {
					got, read := j.saw(step.Tool, p)
					return !read || jsonval.Equal(got, v) != want
				})
			}
			if all(own, true) && all(rival, false) {
				signs = append(signs, Sign{step.Tool, denoise.Place{Hops: slices.Clone(p.Hops)}, v})
			}
		})
	}
	return signs
}

// opening returns the steps before the job's first write.
func (j *Job) opening() []*denoise.Step {
	if i := slices.IndexFunc(j.Steps, (*denoise.Step).Writes); i >= 0 {
		return j.Steps[:i]
	}
	return j.Steps
}

// saw returns what the last call of a tool in the opening had at a place.
func (j *Job) saw(tool string, p denoise.Place) (any, bool) {
	for _, s := range slices.Backward(j.opening()) {
		if s.Tool == tool {
			return p.In(s.Output), true
		}
	}
	return nil, false
}
