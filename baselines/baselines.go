// Package baselines holds the simple and the published rules that a
// dependency method has to beat.
package baselines

import (
	"context"

	"github.com/tracebench/tracebench/trace"
)

// A Method is a baseline. It satisfies the harness's interface of that name.
type Method interface {
	Name() string
	Predict(ctx context.Context, t *trace.Trace) ([]trace.Link, error)
}

// Options hold the parameters of the baselines that have any.
type Options struct {
	// Threshold is the least number of traces in which a pair of tools must
	// occur to count as recurring. Zero means DefaultThreshold.
	Threshold int
	// Seed fixes the choices of the random baseline.
	Seed uint64
}

// DefaultThreshold is the paper's support floor for an intent. It gives none
// for pairs.
const DefaultThreshold = 5

func all(opts Options) []Method {
	return []Method{
		rule{"adjacency", adjacency},
		newRecurring("directly-follows", true, opts.Threshold),
		rule{"all-pairs", allPairs},
		newRecurring("recurring-pairs", false, opts.Threshold),
		rule{"value-match", valueMatch},
		traceRule{"last-output", lastOutput},
		traceRule{"schema-match", schemaMatch},
		rule{"most-recent", survivorRule(mostRecent)},
		rule{"second-recent", survivorRule(secondRecent)},
		rule{"earliest", survivorRule(earliest)},
		random{opts.Seed},
		rule{"unique", survivorRule(unique)},
		rule{"all-survivors", survivorRule(every)},
		rule{"same-app-login", loginRule(true, mostRecent)},
		rule{"nearest-login", loginRule(false, mostRecent)},
		rule{"first-login", loginRule(false, earliest)},
		rule{"all-logins", loginRule(false, every)},
	}
}

// Names lists the baselines.
func Names() []string {
	var names []string
	for _, m := range all(Options{}) {
		names = append(names, m.Name())
	}
	return names
}

// New returns the named baseline, if there is one.
func New(name string, opts Options) (Method, bool) {
	for _, m := range all(opts) {
		if m.Name() == name {
			return m, true
		}
	}
	return nil, false
}

// A rule is a baseline that needs nothing but a trace's calls.
type rule struct {
	name  string
	edges func(calls []*trace.Call) []trace.Edge
}

func (r rule) Name() string { return r.name }

func (r rule) Predict(_ context.Context, t *trace.Trace) ([]trace.Link, error) {
	return links(r.edges(t.Calls())), nil
}

// A traceRule is a baseline that also reads a trace's messages or tools.
type traceRule struct {
	name  string
	edges func(t *trace.Trace) []trace.Edge
}

func (r traceRule) Name() string { return r.name }

func (r traceRule) Predict(_ context.Context, t *trace.Trace) ([]trace.Link, error) {
	return links(r.edges(t)), nil
}

func links(edges []trace.Edge) []trace.Link {
	edges = trace.SortEdges(edges)
	out := make([]trace.Link, len(edges))
	for i, e := range edges {
		out[i].Edge = e
	}
	return out
}

func appendEdges(edges []trace.Edge, producers []int, consumer int) []trace.Edge {
	for _, p := range producers {
		edges = append(edges, trace.Edge{Producer: p, Consumer: consumer})
	}
	return edges
}
