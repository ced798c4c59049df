package bench

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/compiler"
	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/parallel"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/stats"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// routers are the product's router, and a control that shows what lookalikes are for.
var routers = []struct {
	label     string
	lookalike bool
}{{"default", true}, {"control: no lookalike", false}}

// A routed counts what one router did with the requests of one task.
type routed struct{ requests, dispatched, right int }

func routing(r *run, c *corpus, e harness.Experiment) ([]harness.Experiment, error) {
	e.Heading = "router"
	if c.absent() {
		e.Rows = []harness.Row{c.row(routers[0].label, false, false)}
		return []harness.Experiment{e}, nil
	}
	traces := make([]*trace.Trace, len(c.records))
	for i, record := range c.records {
		traces[i] = &record.Trace
	}
	prepared, err := compiler.Prepare(r.ctx, traces, compiler.Options{Workers: r.opts.Workers})
	if err != nil {
		return nil, err
	}
	compiled, err := workflowsByJob(prepared)
	if err != nil {
		return nil, err
	}
	tasks := map[string][]*denoise.Run{}
	for _, held := range prepared.Runs {
		tasks[held.Task] = append(tasks[held.Task], held)
	}
	tallies := make([][]routed, len(routers))
	for fold := range parallel.Map(slices.Values(slices.Sorted(maps.Keys(tasks))), r.opts.Workers, func(task string) []routed {
		return routeHeldOut(prepared, compiled, tasks[task])
	}) {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		for i, t := range fold {
			tallies[i] = append(tallies[i], t)
		}
	}
	for i, router := range routers {
		e.Rows = append(e.Rows, c.row(router.label, false, false, routingMeasures(tallies[i], r.opts.Seed)...))
	}
	e.Notes = []string{
		fmt.Sprintf("Each of %d tasks is held out with all its traces, and each one's opening message is routed. A dispatch is right only if every job of the trace belongs to that workflow's intent. Failed traces (%d) and runs without a useful call (%d) have no known intent and are left out.", len(tasks), prepared.Failed, prepared.Idle),
		"Intents and terms are learnt without the held-out task; which intents are refused is taken from the whole corpus. The 95% intervals are clustered by task.",
	}
	return []harness.Experiment{e}, nil
}

// workflowsByJob compiles once, which spares a synthesis for each held-out task.
func workflowsByJob(c *compiler.Corpus) (map[*intents.Job]*workflow.Workflow, error) {
	plan, compiled := c.Plan(nil), map[*intents.Job]*workflow.Workflow{}
	for _, in := range plan.Intents {
		out, err := plan.Compile(in, nil)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
		for _, j := range in.Jobs {
			compiled[j] = out.Workflow
		}
	}
	return compiled, nil
}

// routeHeldOut routes the runs of one task by what the other tasks teach.
func routeHeldOut(c *compiler.Corpus, compiled map[*intents.Job]*workflow.Workflow, held []*denoise.Run) []routed {
	plan := c.Plan(func(r *denoise.Run) bool { return r.Task != held[0].Task })
	offered := slices.DeleteFunc(slices.Clone(plan.Intents), func(in *compiler.Intent) bool { return compiled[in.Jobs[0]] == nil })
	profiles, tallies := plan.Profiles(offered...), make([]routed, len(routers))
	for i, variant := range routers {
		workflows := make([]*workflow.Workflow, len(offered))
		for k, in := range offered {
			workflows[k] = &workflow.Workflow{Name: in.Name, Terms: profiles[k].Terms, Tools: compiled[in.Jobs[0]].Tools}
			if variant.lookalike {
				workflows[k].Lookalike = profiles[k].Lookalike
			}
		}
		router := route.New(workflows)
		for _, r := range held {
			tallies[i].requests++
			w := router.Route(r.Opening).Workflow
			if w == nil {
				continue
			}
			tallies[i].dispatched++
			chosen := offered[slices.Index(workflows, w)]
			if !slices.ContainsFunc(c.Jobs(r), func(d *intents.Document) bool { return plan.Match(d) != chosen }) {
				tallies[i].right++
			}
		}
	}
	return tallies
}

func routingMeasures(tasks []routed, seed uint64) []harness.Measure {
	var sum routed
	var precision, coverage []stats.Cluster
	for _, t := range tasks {
		sum = routed{sum.requests + t.requests, sum.dispatched + t.dispatched, sum.right + t.right}
		coverage = append(coverage, stats.Cluster{Hits: t.dispatched, Trials: t.requests})
		if t.dispatched > 0 {
			precision = append(precision, stats.Cluster{Hits: t.right, Trials: t.dispatched})
		}
	}
	rate := func(name string, hits, trials int, clusters []stats.Cluster) harness.Measure {
		if trials == 0 {
			return rateMeasure(name, 0, nil, nil)
		}
		low, high := stats.ClusteredInterval(clusters, seed)
		return rateMeasure(name, 0, &harness.Rate{Value: float64(hits) / float64(trials), Low: low, High: high}, nil)
	}
	return []harness.Measure{
		figure("requests", float64(sum.requests)), figure("dispatched", float64(sum.dispatched)), figure("wrong", float64(sum.dispatched-sum.right)),
		rate("precision", sum.right, sum.dispatched, precision), rate("coverage", sum.dispatched, sum.requests, coverage),
	}
}
