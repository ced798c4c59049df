package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

// worldOf names the world in which a corpus was recorded.
func worldOf(c *corpus) string { return strings.TrimPrefix(c.name, "tau-") }

func holdoutTables(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "method"
	if c.absent() {
		e.Rows = []harness.Row{c.row("compiler", false, false)}
		return []harness.Experiment{e}, nil
	}
	source, err := worlds.Open(r.ctx, worldOf(c), worlds.Options{DataDir: datasets.DataDir(r.opts.Data.Dir)})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	result := harness.NewResult("loo", r.opts.Seed)
	if err := loo.Run(r.ctx, result, []*datasets.Dataset{c.data}, loo.Options{
		World: source.New, Compiler: compiler.Options{Workers: r.opts.Workers}, Resolver: loo.Recorded, Controls: true, Seed: r.opts.Seed,
	}); err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	r.result.Holdouts = append(r.result.Holdouts, result.Holdouts...)

	reasons := e
	reasons.Title, reasons.Heading = e.Title+": why the compiler's cases escalated", "reason"
	// CSV has no notes, so the title carries the caveat.
	e.Title += " (passes are an upper bound)"
	for _, h := range result.Holdouts {
		label := h.Method
		if h.Control {
			label += " (control)"
		}
		e.Rows = append(e.Rows, c.row(label, false, false, figure("passed", float64(h.Passed)), figure("escalated", float64(h.Escalated)),
			figure("wrong", float64(h.Wrong)), rateMeasure("pass rate", 0, h.PassedRate, nil), rateMeasure("wrong rate", 0, h.WrongRate, nil)))
	}
	own := result.Holdouts[0]
	for _, kind := range slices.Sorted(maps.Keys(own.Reasons)) {
		reasons.Rows = append(reasons.Rows, c.row(kind, false, false, figure("cases", float64(own.Reasons[kind]))))
	}
	e.Notes = []string{fmt.Sprintf("%d cases of %d tasks, with Wilson intervals. Inputs and choices are the held-out run's own, so this is an upper bound.", own.Cases, own.Tasks)}
	if own.Decided != nil {
		e.Notes = append(e.Notes, fmt.Sprintf("Those answers were %.0f%% of the arguments written.", 100*own.Decided.Value))
	}
	if !c.data.Synthetic {
		e.Notes = append(e.Notes, "The paper passed 15 of 21 state tests, on three instances of one AppWorld intent. That is different data.")
	}
	if len(reasons.Rows) == 0 {
		return []harness.Experiment{e}, nil
	}
	return []harness.Experiment{e, reasons}, nil
}
