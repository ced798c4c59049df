// Package compiling feeds data sets to the compiler, and accounts for what came of it.
package compiling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"runtime/debug"
	"slices"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/trace"
)

const (
	// MostHeld is the number of traces that are compiled all at once. Long conversations then take up to about 1 GiB.
	MostHeld = 10_000
	// sampled is the number from which the first workflows of a longer log come.
	sampled = 1_000
)

var errTooMany = errors.New("too many traces to hold")

// Compile compiles the data sets, taken together.
func Compile(ctx context.Context, sets []*datasets.Dataset, opts compiler.Options) (*compiler.Build, error) {
	most := MostHeld
	if opts.Embed != nil {
		// Embeddings are asked for in batches, before any clustering.
		most = math.MaxInt
	}
	traces, origins, err := pool(sets, false, most)
	if errors.Is(err, errTooMany) {
		return stream(ctx, sets, opts)
	}
	if err != nil {
		return nil, err
	}
	synthetic := map[*trace.Trace]bool{}
	for t, origin := range origins {
		synthetic[t] = origin.Dataset.Synthetic
	}
	return compiler.Compile(ctx, traces, synthetic, opts)
}

// stream keeps no list of ids or origins. So each id of several sets gets its
// set's name in front, and one synthetic set marks every workflow.
func stream(ctx context.Context, sets []*datasets.Dataset, opts compiler.Options) (*compiler.Build, error) {
	traces := func(yield func(*trace.Trace, error) bool) {
		for _, set := range sets {
			for r, err := range usable(set, new(leftOut)) {
				if err != nil {
					yield(nil, err)
					return
				}
				t := r.Trace
				if len(sets) > 1 {
					t.ID = set.Name + "/" + t.ID
				}
				if !yield(&t, nil) {
					return
				}
			}
		}
	}
	b, err := compiler.Stream(ctx, compiler.Log{Traces: traces, Sample: sampled, Keep: newSharer().compact}, opts)
	if err != nil {
		return nil, err
	}
	for _, w := range b.Workflows() {
		w.Support.Synthetic = slices.ContainsFunc(sets, func(set *datasets.Dataset) bool { return set.Synthetic })
	}
	return b, nil
}

// AllowGarbage lets the heap grow by a percentage between collections, unless
// the user has set GOGC.
func AllowGarbage(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}

// An Origin is where a pooled trace came from.
type Origin struct {
	Dataset *datasets.Dataset
	// Actions are those of the record's key, if they were asked for.
	Actions []trace.Call
}

// Pool reads the traces of all sets. An id that several sets use gets its
// set's name in front, since support is counted by id.
func Pool(sets []*datasets.Dataset, withActions bool) ([]*trace.Trace, map[*trace.Trace]Origin, error) {
	return pool(sets, withActions, math.MaxInt)
}

func pool(sets []*datasets.Dataset, withActions bool, most int) ([]*trace.Trace, map[*trace.Trace]Origin, error) {
	var traces []*trace.Trace
	origins := map[*trace.Trace]Origin{}
	uses := map[string]int{}
	shared := newSharer()
	var left leftOut
	for _, set := range sets {
		for r, err := range usable(set, &left) {
			if err != nil {
				return nil, nil, err
			}
			if len(traces) == most {
				return nil, nil, errTooMany
			}
			t := r.Trace
			origin := Origin{Dataset: set}
			if withActions {
				origin.Actions = r.Key.Actions
			}
			shared.compact(&t)
			traces = append(traces, &t)
			origins[&t] = origin
			uses[t.ID]++
		}
	}
	if len(traces) == 0 && left.count > 0 {
		const format = "%w: got %d traces, and each is incomplete or ended in an outage (the first is %s)"
		return nil, nil, fmt.Errorf(format, compiler.ErrNothing, left.count, left.first)
	}
	for _, t := range traces {
		if uses[t.ID] > 1 {
			t.ID = origins[t].Dataset.Name + "/" + t.ID
		}
	}
	return traces, origins, nil
}

// leftOut counts the runs that cannot be used, and says why the first cannot.
type leftOut struct {
	count int
	first string
}

func (l *leftOut) add(t *trace.Trace) {
	l.count++
	l.first = cmp.Or(l.first, t.Excluded())
}

// usable leaves out traces that ended in an outage and incomplete ones, with a warning on their set.
func usable(set *datasets.Dataset, left *leftOut) iter.Seq2[*trace.Record, error] {
	return func(yield func(*trace.Record, error) bool) {
		outages := 0
		incomplete := 0
		for r, err := range set.Records {
			switch {
			case err == nil && r.Trace.Outage != "":
				outages++
				left.add(&r.Trace)
			case err == nil && r.Trace.Incomplete != "":
				incomplete++
				left.add(&r.Trace)
			case !yield(r, err):
				return
			}
		}
		warnLeftOut(set, "traces that ended in an outage", outages)
		warnLeftOut(set, "incomplete traces", incomplete)
	}
}

func warnLeftOut(set *datasets.Dataset, what string, count int) {
	warning := fmt.Sprintf("%s, left out: %d", what, count)
	if count > 0 && !slices.Contains(set.Warnings, warning) {
		set.Warnings = append(set.Warnings, warning)
	}
}
