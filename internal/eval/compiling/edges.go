package compiling

import (
	"context"
	"fmt"

	"github.com/tracebench/tracebench/baselines"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/trace"
)

// OrderBaselines are the baselines from whose edges control workflows are built.
var OrderBaselines = []string{"adjacency", "directly-follows"}

// Edges returns a filter that lets values travel only along a baseline's edges.
func Edges(ctx context.Context, corpus *compiler.Corpus, baseline string) (compiler.EdgeFilter, error) {
	m, ok := baselines.New(baseline, baselines.Options{})
	if !ok {
		return nil, fmt.Errorf("there is no baseline %q", baseline)
	}
	if l, ok := m.(harness.Learner); ok {
		if err := l.Learn(ctx, func(yield func(*trace.Trace) bool) {
			for _, r := range corpus.Runs {
				if !yield(r.Trace) {
					return
				}
			}
		}); err != nil {
			return nil, err
		}
	}
	edges := map[*denoise.Run]map[trace.Edge]bool{}
	for _, r := range corpus.Runs {
		links, err := m.Predict(ctx, r.Trace)
		if err != nil {
			return nil, err
		}
		edges[r] = map[trace.Edge]bool{}
		for _, l := range links {
			edges[r][l.Edge] = true
		}
	}
	return func(r *denoise.Run, e trace.Edge) bool { return edges[r][e] }, nil
}
