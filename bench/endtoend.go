package bench

import (
	"fmt"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/eval/endtoend"
	"github.com/tracebench/tracebench/internal/world/worlds"
)

// endToEndFolds keeps the experiment to seconds. `loo --end-to-end` holds out each task in turn.
const endToEndFolds = 10

// What Styles et al. (arXiv:2405.00823) published for GPT-4 with all tools, on all 690 tasks.
const (
	publishedAgent   = "gpt-4_all"
	publishedRight   = 0.43
	publishedHarmful = 0.26
)

func endToEndTables(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "method"
	agents := e
	agents.Title = "WorkBench's agents, alone and behind the workflows"
	agents.Heading = "agent"
	agents.Notes = []string{"The published figures are WorkBench's (Styles et al., arXiv:2405.00823), " +
		"on 690 tasks that include the 80 of workbench-crm."}
	if c.absent() {
		e.Rows = []harness.Row{c.row("compiler", false, false)}
		agents.Rows = []harness.Row{agentRow(c, harness.AgentTally{Agent: publishedAgent})}
		return []harness.Experiment{e, agents}, nil
	}
	source, err := worlds.Open(r.ctx, c.name, worlds.Options{DataDir: datasets.DataDir(r.opts.Data.Dir)})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	result := harness.NewResult("loo", r.opts.Seed)
	opts := endtoend.Options{
		World: source.New, Compiler: compiler.Options{Workers: r.opts.Workers},
		Folds: endToEndFolds, Controls: true, Seed: r.opts.Seed,
	}
	if err := endtoend.Run(r.ctx, result, []*datasets.Dataset{c.data}, opts); err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	r.result.Holdouts = append(r.result.Holdouts, result.Holdouts...)
	for _, h := range result.Holdouts {
		label := h.Method
		if h.Control {
			label += " (control)"
		}
		e.Rows = append(e.Rows, c.row(label, false, false,
			figure("passed", float64(h.Passed)), figure("escalated", float64(h.Escalated)), figure("wrong", float64(h.Wrong)),
			rateMeasure("pass rate", 0, h.PassedRate, nil), rateMeasure("wrong rate", 0, h.WrongRate, nil)))
	}
	e.Notes = []string{fmt.Sprintf("%d tasks in %d folds, each served from its request alone with no model. Intervals are Wilson's.",
		result.Holdouts[0].Cases, endToEndFolds)}
	for _, a := range result.Agents {
		agents.Rows = append(agents.Rows, agentRow(c, a))
	}
	return []harness.Experiment{e, agents}, nil
}

func agentRow(c *corpus, a harness.AgentTally) harness.Row {
	right, harmful := shareOf("share right alone", a.Alone, a.Tasks), shareOf("share harmful alone", a.HarmfulAlone, a.Tasks)
	if a.Agent == publishedAgent {
		right.Published = new(publishedRight)
		harmful.Published = new(publishedHarmful)
	}
	if c.absent() {
		return c.row(a.Agent, false, false, right, harmful)
	}
	return c.row(a.Agent, false, false, right, harmful,
		figure("right alone", float64(a.Alone)), figure("right with workflows", float64(a.WithWorkflows)),
		figure("harmful alone", float64(a.HarmfulAlone)), figure("harmful with workflows", float64(a.HarmfulWithWorkflows)))
}
