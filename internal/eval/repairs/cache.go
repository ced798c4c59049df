// Package repairs shares the repair of a workflow among those that mean the same.
package repairs

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/tracebench/tracebench/internal/eval/loo"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/repair"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Cache repairs many workflows that mostly mean the same, as the folds of a
// leave-one-out test do. It is safe for concurrent use, and takes turns at the solver.
type Cache struct {
	Model *policy.Model
	repair.Options

	mu       sync.Mutex
	outcomes map[string]*repair.Outcome
}

// Repair is [repair.Workflow], asked once for each meaning.
func (c *Cache) Repair(ctx context.Context, w *workflow.Workflow) (*repair.Outcome, error) {
	key, err := meaning(w)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.outcomes[key]
	if known == nil {
		known, err = repair.Workflow(ctx, w, c.Model, c.Options)
		if err != nil {
			return nil, err
		}
		if c.outcomes == nil {
			c.outcomes = map[string]*repair.Outcome{}
		}
		c.outcomes[key] = known
	}
	return known.For(w), nil
}

// Amend suits [loo.Options]: it declines a workflow that cannot be proved.
func (c *Cache) Amend(ctx context.Context, w *workflow.Workflow) (*workflow.Workflow, error) {
	out, err := c.Repair(ctx, w)
	if err != nil {
		return nil, err
	}
	if out.Verdict != verify.Proved {
		return nil, &loo.Declined{Kind: "unproved workflow", Reason: w.Name + ": " + out.Reason}
	}
	return out.Workflow, nil
}

// meaning leaves out what only records where a workflow came from.
func meaning(w *workflow.Workflow) (string, error) {
	bare := workflow.Workflow{Inputs: w.Inputs, Tools: w.Tools}
	bare.Static = slices.Clone(w.Static)
	bare.Nodes = slices.Clone(w.Nodes)
	for i := range bare.Static {
		bare.Static[i].From = ""
		bare.Static[i].Scope = ""
	}
	for i := range bare.Nodes {
		n := &bare.Nodes[i]
		n.Args = maps.Clone(n.Args)
		for name, b := range n.Args {
			b.Evidence = nil
			n.Args[name] = b
		}
	}
	data, err := json.Marshal(bare)
	return string(data), err
}
