package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
)

// counterexample decodes the run that ends at a call, and has the concrete
// evaluator confirm that it breaks the obligation.
func (r *runs) counterexample(assignment *smt.Model, last int, o Obligation) (*Counterexample, error) {
	d := r.encoder.Decoder(assignment)
	order := d.Order(r.schedule, last)
	var events []*encode.Event
	for _, i := range order {
		events = append(events, r.schedule.Events[i])
	}
	facts, calls := d.Run(events...)
	if err := d.Err(); err != nil {
		return nil, err
	}
	if len(order) == 0 || order[len(order)-1] != last {
		return nil, errors.New("it does not end in that call")
	}
	final := calls[len(calls)-1]
	c := &Counterexample{Rule: o.Rule, Node: o.Node, Requirement: o.That.String(), Obligation: o}
	c.Initial = map[string]any{}
	if rule := r.model.Rule(o.Rule); rule != nil {
		c.Says, c.Passage = rule.Says, rule.Passage
	}
	state := r.model.Start(facts)
	for i, call := range calls {
		step := Step{Node: r.calls[order[i]].node.ID, Tool: call.Tool, Args: call.Args}
		if i < len(calls)-1 {
			state.Step(call)
			if call.Failed || len(state.Contradicted) > 0 {
				return nil, fmt.Errorf("the output of %s contradicts the state", step.Node)
			}
			step.Output = call.Output
		}
		c.Steps = append(c.Steps, step)
	}
	if holds := state.Check(final)[o.index].Holds; holds != policy.False {
		return nil, fmt.Errorf("got %s for %s on replaying it, want false", holds, o.That)
	}
	for p, value := range facts {
		name := p.Var
		if r.model.Var(name).Map {
			name += "[" + jsonval.Text(p.Key) + "]"
		}
		c.Initial[name] = value
	}
	return c, nil
}

// plainer returns a counterexample that is easier to read, or nil: each node
// calls once, and the enums that the call depends on start with declared values.
func (r *runs) plainer(ctx context.Context, solver smt.Solver, call int, o Obligation) *Counterexample {
	event := r.schedule.Events[call]
	goal := []smt.Term{smt.Not(event.Obligations[o.index].Holds)}
	for i := 1; i < len(r.calls); i++ {
		if r.calls[i].node == r.calls[i-1].node {
			goal = append(goal, smt.Not(r.schedule.Events[i].Active))
		}
	}
	prefer := func(e *expr.Expr) {
		if e.Op != expr.OpVar && e.Op != expr.OpEntry || len(r.model.Var(e.Name).Values) == 0 {
			return
		}
		key, known := smt.IntOf(0), smt.False
		if e.Op == expr.OpEntry {
			key = event.Eval(e.Args[0])
		}
		for _, value := range r.model.Var(e.Name).Values {
			known = smt.Or(known, smt.Eq(r.encoder.Read(r.encoder.Initial(), e.Name, key), r.encoder.Intern(value)))
		}
		goal = append(goal, known)
	}
	for _, other := range event.Obligations {
		other.That.Walk(prefer)
	}
	if result := solver.Check(ctx, r.script, smt.And(goal...)); result.Status == smt.Sat {
		if c, err := r.counterexample(result.Model, call, o); err == nil {
			return c
		}
	}
	return nil
}
