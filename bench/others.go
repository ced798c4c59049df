package bench

import (
	"slices"

	"github.com/tracebench/tracebench/harness"
)

// maskedMethods are the methods that apply to plans whose values are masked.
var maskedMethods = slices.Concat(orderMethods, survivorMethods, []string{"schema-match"}, compilerMethods)

func t1Sample(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"The published figures are for T1's whole training split. This sample is one domain of nine and cannot stand for it."}
	err := r.compare(c, &e, comparison{methods: maskedMethods, published: t1Published})
	return []harness.Experiment{e}, err
}

func otherCorpus(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"The paper has no figures for this corpus."}
	err := r.compare(c, &e, comparison{methods: maskedMethods})
	return []harness.Experiment{e}, err
}

func sandbox(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"Synthetic: a scripted agent in a world of our own, with planted decoys. These figures say nothing about real agents."}
	// The sandbox records outputs and masks nothing, so there are no survivors.
	methods := slices.Concat(orderMethods, []string{"value-match", "last-output"}, compilerMethods)
	err := r.compare(c, &e, comparison{methods: methods})
	return []harness.Experiment{e}, err
}
