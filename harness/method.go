// Package harness scores methods that recover dependencies from traces, and
// compares and gates results. A [Result] holds what any command found.
//
//	result, err := harness.Evaluate(ctx, sets, methods, harness.Options{})
//
// It may import the product, whose reports a result holds as they are. The product never imports it.
package harness

import (
	"context"
	"iter"

	"github.com/tracebench/tracebench/trace"
)

// A Method predicts which calls of a trace depend on which.
type Method interface {
	Name() string
	// Predict may be called from several goroutines, and must not change t.
	// An error marks that one trace as unanswered.
	Predict(ctx context.Context, t *trace.Trace) ([]trace.Link, error)
}

// A Learner is a method that reads a whole data set, without its answers,
// before it predicts on it.
type Learner interface {
	Method
	// Learn replaces whatever was learnt before. An error stops the evaluation.
	Learn(ctx context.Context, corpus iter.Seq[*trace.Trace]) error
}

// A Batcher is a method that works out all its answers first, as another
// program or a remote model does. Predict then looks them up.
type Batcher interface {
	Method
	// Prepare replaces the answers to any earlier batch. An error stops the
	// evaluation. The usage is nil unless a language model was asked.
	Prepare(ctx context.Context, b Batch) (*Usage, error)
}

// A Batch is the blind traces of one data set that are about to be scored.
type Batch struct {
	Dataset string
	// Repeat numbers the runs over the same traces, from 0.
	Repeat int
	Traces iter.Seq[*trace.Trace]
	// IDs are those of Traces. AllIDs adds the data set's unscored traces,
	// which have no key or are outside the sample.
	IDs, AllIDs []string
}
