package loo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/runtime/route"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// NotHeldOut is the warning for a test of given workflows.
const NotHeldOut = "the given workflows were not compiled here, so no task was held out from them; " +
	"if they were made from these traces, their passes say little about new ones"

// given returns the supplier that picks among workflows that the user brings.
func (t *trial) given(ctx context.Context) supplier {
	t.warnings = append(t.warnings, NotHeldOut)
	ready := map[*workflow.Workflow]built{}
	for _, w := range t.Workflows {
		sourced, open := withSources(w)
		if open != nil && t.Resolver.Name == Recorded.Name {
			const format = "%s: the resolver recorded cannot answer %s; give each a source"
			t.warnings = append(t.warnings, fmt.Sprintf(format, w.Name, strings.Join(open, ", ")))
		}
		b := built{name: w.Name, workflow: sourced}
		if t.Amend != nil {
			b.workflow, b.err = t.Amend(ctx, sourced)
		}
		ready[w] = b
	}
	return func(_ context.Context, _ *fold, d *intents.Document) built {
		fitting := closest(t.Workflows, d.Job.Writes(false))
		if fitting == nil {
			reason := "no given workflow calls " + strings.Join(d.Job.Writes(false), " and ")
			return built{err: &Declined{unknownIntent, reason}}
		}
		if len(fitting) > 1 {
			if routed := route.New(fitting).Route(d.Job.Request); routed.Workflow != nil {
				i := slices.IndexFunc(fitting, func(w *workflow.Workflow) bool { return w.Name == routed.Best })
				return ready[fitting[i]]
			}
		}
		return ready[fitting[0]]
	}
}

// closest returns the workflows that have all the wanted writes, and the fewest others.
func closest(workflows []*workflow.Workflow, wanted []string) (best []*workflow.Workflow) {
	fewest := 0
	for _, w := range workflows {
		writes := map[string]bool{}
		for i, n := range w.Nodes {
			if n.Kind == workflow.ToolNode && w.Effect(&w.Nodes[i]) != trace.Read {
				writes[n.Tool] = true
			}
		}
		switch {
		case slices.ContainsFunc(wanted, func(tool string) bool { return !writes[tool] }):
		case best == nil || len(writes) < fewest:
			best = []*workflow.Workflow{w}
			fewest = len(writes)
		case len(writes) == fewest:
			best = append(best, w)
		}
	}
	return best
}

// withSources returns a copy in which an input or question with no source has
// the argument that it goes straight into. It names those that are left without.
func withSources(w *workflow.Workflow) (sourced *workflow.Workflow, open []string) {
	find := func(name, expr string) *workflow.Source {
		for _, n := range w.Nodes {
			for _, arg := range slices.Sorted(maps.Keys(n.Args)) {
				if strings.TrimSpace(n.Args[arg].Expr) == expr {
					return &workflow.Source{Tool: n.Tool, Arg: []string{arg}}
				}
			}
		}
		open = append(open, name)
		return nil
	}
	sourced = new(*w)
	sourced.Inputs = slices.Clone(w.Inputs)
	sourced.Nodes = slices.Clone(w.Nodes)
	for i, in := range w.Inputs {
		if in.Source == nil && !in.Secret {
			sourced.Inputs[i].Source = find(in.Name, workflow.InputsVar+"."+in.Name)
		}
	}
	for i, n := range w.Nodes {
		if n.Source == nil && n.Kind == workflow.LLMNode {
			sourced.Nodes[i].Source = find(n.ID, n.ID)
		}
	}
	return sourced, open
}
