package bench

import (
	"fmt"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/trace"
)

// The paper's figures for intent discovery on T1.
const (
	t1Purity = 0.930
	t1Rand   = 0.235
)

func t1Intents(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"The paper embeds with all-mpnet-base-v2 and ours is lexical, so this row gets no verdict even on the paper's data."}
	return r.discover(c, e, "domains", t1Purity, t1Rand)
}

func t1SampleIntents(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Notes = []string{"The sample has one domain, so the labels are its templates. The figures cannot be set beside the published ones."}
	return r.discover(c, e, "templates", 0, 0)
}

func sandboxIntents(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	return r.discover(c, e, "scripted intents", 0, 0)
}

// discover scores the compiler's clusters against the records' true intents.
func (r *run) discover(c *corpus, e harness.Experiment, against string, purity, rand float64) ([]harness.Experiment, error) {
	e.Heading = "against"
	measures := []harness.Measure{rateMeasure("purity", purity, nil, nil), rateMeasure("coverage", 0, nil, nil), rateMeasure("adjusted Rand index", rand, nil, nil)}
	if !c.absent() {
		traces, truth := make([]*trace.Trace, len(c.records)), map[string]string{}
		for i, record := range c.records {
			traces[i], truth[record.Trace.ID] = &record.Trace, record.Key.Intent
		}
		prepared, err := compiler.Prepare(r.ctx, traces, compiler.Options{Workers: r.opts.Workers})
		if err != nil {
			return nil, err
		}
		plan := prepared.Plan(nil)
		table, placed, covered := contingency{}, map[string]int{}, 0
		for _, in := range plan.Intents {
			for _, j := range in.Jobs {
				id := j.Run.Trace.ID
				table[cell{in.Name, truth[id]}]++
				if placed[id]++; placed[id] == j.Parts {
					covered++
				}
			}
		}
		measures[0].Value, measures[1].Value, measures[2].Value = table.purity(), ratio(covered, len(traces)-prepared.Failed), table.adjustedRand()
		measures = append(measures, figure("intents", float64(len(plan.Intents))), figure("traces", float64(len(traces)-prepared.Failed)))
		e.Notes = append(e.Notes, fmt.Sprintf("An intent is a cluster of at least %d traces at similarity %v. Purity and the index are over the jobs in intents. Coverage is the share of traces with every job in one; failed traces (%d) are left out.",
			compiler.DefaultSupport, compiler.DefaultSimilarity, prepared.Failed))
	}
	e.Rows = []harness.Row{c.row(against, false, false, measures...)}
	return []harness.Experiment{e}, nil
}

// A contingency counts the items that have each cluster and true class.
type contingency map[cell]int

type cell struct{ cluster, class string }

// purity is the share of items that are of their cluster's commonest class.
func (t contingency) purity() *float64 {
	largest, items, pure := map[string]int{}, 0, 0
	for c, n := range t {
		largest[c.cluster], items = max(largest[c.cluster], n), items+n
	}
	for _, n := range largest {
		pure += n
	}
	return ratio(pure, items)
}

// adjustedRand is Hubert and Arabie's index. It is nil where chance alone would
// give full agreement.
func (t contingency) adjustedRand() *float64 {
	clusters, classes, items := map[string]int{}, map[string]int{}, 0
	for c, n := range t {
		clusters[c.cluster] += n
		classes[c.class] += n
		items += n
	}
	both, a, b, all := pairsWithin(t), pairsWithin(clusters), pairsWithin(classes), float64(items*(items-1)/2)
	if a == b && (a == 0 || a == all) {
		return nil
	}
	chance := a * b / all
	return new((both - chance) / ((a+b)/2 - chance))
}

func pairsWithin[K comparable](sizes map[K]int) float64 {
	pairs := 0
	for _, n := range sizes {
		pairs += n * (n - 1) / 2
	}
	return float64(pairs)
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func figure(name string, v float64) harness.Measure {
	return harness.Measure{Name: name, Kind: harness.NumberMeasure, Value: &v}
}

func shareOf(name string, part, whole int) harness.Measure {
	return harness.Measure{Name: name, Kind: harness.ShareMeasure, Value: ratio(part, whole)}
}
