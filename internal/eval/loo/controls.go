package loo

import (
	"context"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/eval/compiling"
	"github.com/tracebench/tracebench/internal/eval/replay"
	"github.com/tracebench/tracebench/internal/text/words"
	"github.com/tracebench/tracebench/internal/world"
)

func (t *trial) controls(ctx context.Context) ([]method, error) {
	methods := []method{{"nearest-trace", true, t.nearestTrace()}}
	for _, name := range compiling.OrderBaselines {
		allowed, err := compiling.Edges(ctx, t.corpus, name)
		if err != nil {
			return nil, err
		}
		methods = append(methods, method{name, true, t.workflows(name, allowed)})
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
			return harness.HoldoutCase{Kind: "unknown intent"}, nil
		}
		_, err := replay.Expected(ctx, w, callsOf(nearest))
		return harness.HoldoutCase{}, err
	}
}
