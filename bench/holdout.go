package bench

import (
	"fmt"
	"maps"
	"math"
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

	plain := e
	reasons := e
	reasons.Title, reasons.Heading = e.Title+": why the compiler's cases escalated", "reason"
	// CSV has no notes, so the title carries the caveat.
	e.Title += " (passes are an upper bound)"
	for _, h := range result.Holdouts {
		e.Rows = append(e.Rows, c.row(methodLabel(h), false, false, figure("passed", float64(h.Passed)), figure("escalated", float64(h.Escalated)),
			figure("wrong", float64(h.Wrong)), rateMeasure("pass rate", 0, h.PassedRate, nil), rateMeasure("wrong rate", 0, h.WrongRate, nil)))
	}
	own := result.Holdouts[0]
	for _, kind := range slices.Sorted(maps.Keys(own.Reasons)) {
		reasons.Rows = append(reasons.Rows, c.row(kind, false, false, figure("cases", float64(own.Reasons[kind]))))
	}
	e.Notes = []string{fmt.Sprintf("%d cases of %d tasks, with Wilson intervals. Inputs and choices are the held-out trace's own, so this is an upper bound.", own.Cases, own.Tasks)}
	if own.Decided != nil {
		e.Notes = append(e.Notes, fmt.Sprintf("Those answers were %.0f%% of the arguments written.", 100*own.Decided.Value))
	}
	if !c.data.Synthetic {
		e.Notes = append(e.Notes, "The paper passed 15 of 21 state tests, on three instances of one AppWorld intent. That is different data.")
	}
	tables := []harness.Experiment{e}
	if len(reasons.Rows) > 0 {
		tables = append(tables, reasons)
	}
	return append(tables, costTables(c, plain, own)...), nil
}

// recordedTables tests a corpus's workflows on its own recordings, with no world.
func recordedTables(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "method"
	if c.absent() {
		e.Rows = []harness.Row{c.row("compiler", false, false)}
		return []harness.Experiment{e}, nil
	}
	result := harness.NewResult("loo", r.opts.Seed)
	opts := loo.Options{
		Compiler: compiler.Options{Workers: r.opts.Workers}, Resolver: loo.Recorded, Controls: true, Seed: r.opts.Seed,
	}
	if err := loo.Run(r.ctx, result, []*datasets.Dataset{c.data}, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	own := result.Holdouts[0]
	costs := costTables(c, e, own)
	e.Title += " (passes are an upper bound)"
	for _, h := range result.Holdouts {
		e.Rows = append(e.Rows, c.row(methodLabel(h), false, false,
			figure("passed", float64(h.Passed)), figure("escalated", float64(h.Escalated)),
			figure("wrong", float64(h.Wrong)), figure("unjudged", float64(h.Unjudged))))
	}
	const format = "%d cases of %d tasks. Inputs and choices are the held-out trace's own. " +
		"%d of the compiler's passes repeat a look-up after a write, and get the record as it was last seen."
	e.Notes = []string{fmt.Sprintf(format, own.Cases, own.Tasks, loo.Carried(own))}
	return append([]harness.Experiment{e}, costs...), nil
}

func methodLabel(h harness.Holdout) string {
	if h.Control {
		return h.Method + " (control)"
	}
	return h.Method
}

// costTables returns the table of a passed case's cost, or none if no case passed.
func costTables(c *corpus, e harness.Experiment, h harness.Holdout) []harness.Experiment {
	if h.Cost == nil {
		return nil
	}
	e.Title += ": mean cost of a passed case"
	e.Heading = "served by"
	row := func(label string, modelCalls, tokens, toolCalls float64) harness.Row {
		return c.row(label, false, false,
			figure("model calls", modelCalls), figure("prompt tokens", math.Round(tokens)), figure("tool calls", toolCalls))
	}
	e.Rows = []harness.Row{
		row("workflows", h.Cost.ModelCalls, h.Cost.PromptTokens, h.Cost.ToolCalls),
		row("agent", h.Cost.AgentModelCalls, h.Cost.AgentPromptTokens, h.Cost.AgentToolCalls),
	}
	if runs := h.Cost.PaybackRuns; runs != nil {
		e.Notes = []string{fmt.Sprintf("After %d requests, the prompt tokens saved equal those of all the traces.", *runs)}
	}
	return []harness.Experiment{e}
}
