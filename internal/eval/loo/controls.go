package loo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/runtime/engine"
	"github.com/tracebench/tracebench/internal/runtime/execute"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/world"
	"github.com/tracebench/tracebench/trace"
)

func (t *trial) controls(ctx context.Context) ([]method, error) {
	methods := []method{{"nearest-trace", true, t.nearestTrace()}}
	if t.Resolver.Name == Recorded.Name {
		methods = append(methods, method{"fetch-all", true, t.fetchAll()})
	}
	for _, name := range compiling.OrderBaselines {
		allowed, err := compiling.Edges(ctx, t.corpus, name)
		if err != nil {
			return nil, err
		}
		methods = append(methods, method{name, true, t.workflows(t.compiled(name, allowed), false)})
	}
	return methods, nil
}

// nearestTrace repeats, call for call, the run of another task in which the
// user's words were most alike. Names and ids count, so that it finds the same
// customer where it can.
func (t *trial) nearestTrace() action {
	terms := map[*denoise.Run][]string{}
	for _, r := range t.corpus.Runs {
		terms[r] = slices.Compact(slices.Sorted(slices.Values(words.Terms(r.Said))))
	}
	return func(ctx context.Context, _ *fold, r *denoise.Run, w world.World) (harness.HoldoutCase, error) {
		own := map[string]bool{}
		for _, term := range terms[r] {
			own[term] = true
		}
		var nearest *denoise.Run
		best := -1.0
		for _, other := range t.corpus.Runs {
			if sameTask(other, r) || !slices.ContainsFunc(other.Steps, (*denoise.Step).Writes) {
				continue
			}
			shared := 0
			for _, term := range terms[other] {
				if own[term] {
					shared++
				}
			}
			if jaccard := float64(shared) / float64(max(1, len(own)+len(terms[other])-shared)); jaccard > best {
				nearest = other
				best = jaccard
			}
		}
		if nearest == nil {
			return harness.HoldoutCase{Kind: unknownIntent}, nil
		}
		calls := callsOf(nearest)
		if t.recordings != nil {
			// Nothing uses what it reads, so a read that was never recorded must not stop it.
			calls = nil
			for _, c := range t.recordings.own[nearest.Trace].writes {
				calls = append(calls, c.Call)
			}
		}
		return repeat(ctx, w, calls)
	}
}

// repeat makes some calls, whatever they answer.
func repeat(ctx context.Context, w world.World, calls []trace.Call) (harness.HoldoutCase, error) {
	for _, c := range calls {
		_, err := w.Call(ctx, c.Tool, c.Args)
		_, refused := errors.AsType[*world.ToolError](err)
		switch {
		case errors.Is(err, execute.ErrNeverRecorded):
			return harness.HoldoutCase{Kind: engine.NeverRecorded}, nil
		case err != nil && !refused:
			return harness.HoldoutCase{}, fmt.Errorf("%s: %w", c.Tool, err)
		}
	}
	return harness.HoldoutCase{}, nil
}
