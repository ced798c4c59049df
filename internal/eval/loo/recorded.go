package loo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/compiler/synth"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/text/dates"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/workflow"
)

// recorded answers with a held-out trace's own choices, so it is an upper bound
// on what any model could do. It may not bring in what the workflow lacks: each
// part of an answer must be a candidate, in an enum, or in the user's words.
// An input may also be in the context.
type recorded struct{ job *intents.Job }

var errUnfounded = errors.New("the recorded choice is not among what the workflow fetched, " +
	"the tool's enum or the user's words")

func (r recorded) Inputs(_ context.Context, w *workflow.Workflow) (map[string]any, error) {
	inputs := map[string]any{}
	numbers := r.statedNumbers(w)
	for _, in := range w.Inputs {
		// If no number fits, the usual one stands, so that a bad formula shows as wrong.
		v, ok := numbers[in.Name]
		if !ok {
			v, ok = synth.Answer(r.job, in.Source, in.Optional)
		}
		if !ok {
			continue
		}
		var enum any
		if in.Enum != "" {
			enum, _ = expr.Eval(in.Enum, func(string) (any, bool) { return nil, false })
		}
		// Leaving out an optional input would change the call, so this stops too.
		if v != nil && !r.founded(v, enum) && !r.known(v) {
			return nil, fmt.Errorf("input %s: %w", in.Name, errUnfounded)
		}
		inputs[in.Name] = v
	}
	return inputs, nil
}

// statedNumbers answers the inputs from which a formula works out an argument.
// No call shows them, and their usual place in the opening message may hold
// another job's number. So it looks for the user's numbers that give the job's
// own writes, and returns nil if there are none.
func (r recorded) statedNumbers(w *workflow.Workflow) map[string]any {
	const mostTries = 1000
	open := slices.DeleteFunc(slices.Clone(w.Inputs), func(in workflow.Input) bool {
		return in.Source == nil || in.Source.Number == 0
	})
	numbers := synth.Numbers(r.job.Run.Said)
	given := map[string]any{}
	tries := 0
	var fits func(open []workflow.Input) bool
	fits = func(open []workflow.Input) bool {
		if len(open) == 0 {
			tries++
			_, err := synth.Check(w, r.job, given)
			return err == nil
		}
		// The usual place comes first, as a recording with gaps accepts any number.
		usual := min(open[0].Source.Number-1, len(numbers))
		return slices.ContainsFunc(slices.Concat(numbers[usual:], numbers[:usual]), func(number json.Number) bool {
			given[open[0].Name] = number
			return tries < mostTries && fits(open[1:])
		})
	}
	if len(open) == 0 || !fits(open) {
		return nil
	}
	return given
}

func (r recorded) Answer(_ context.Context, q execute.Question) (any, error) {
	v, ok := synth.Choice(r.job, q.Node, q.Candidates)
	if !ok {
		return nil, errors.New("the trace has no such choice")
	}
	var offered any = q.Candidates
	if q.Node.Candidates == "" {
		offered = q.Context
	}
	if v != nil && !r.founded(v, offered) {
		return nil, errUnfounded
	}
	return v, nil
}

// known reports whether v is a text in the run's context, such as the id of the
// customer who is signed in. Whoever starts a workflow can give it as an input.
func (r recorded) known(v any) bool {
	return isText(v) && words.States(r.job.Run.Trace.Context, v)
}

// founded reports whether every part of v was on offer or said by the user.
func (r recorded) founded(v, offered any) bool {
	said := r.job.Run.Said
	ok := true
	onOffer := map[string]bool{}
	jsonval.Walk(offered, func(path jsonval.Path, part any) bool {
		if normal, scalar := denoise.Normal(part); scalar {
			onOffer[normal] = true
		}
		if len(path) > 1 {
			onOffer[words.Fold(path.Name())] = true
		}
		return true
	})
	jsonval.Leaves(v, func(_ jsonval.Path, leaf any) {
		normal, _ := denoise.Normal(leaf)
		text, _ := leaf.(string)
		_, dated := dates.In(said, text)
		ok = ok && (leaf == nil || onOffer[normal] || dated || words.States(said, leaf))
	})
	return ok
}

// decided counts a workflow's write arguments, and those that are a resolver's
// answer rather than something worked out from one.
func decided(w *workflow.Workflow) (byResolver, all int) {
	for i := range w.Nodes {
		if w.Effect(&w.Nodes[i]) == "read" {
			continue
		}
		for _, b := range w.Nodes[i].Args {
			all++
			if b.Class == workflow.UserInput || b.Class == workflow.Dynamic {
				byResolver++
			}
		}
	}
	return byResolver, all
}
