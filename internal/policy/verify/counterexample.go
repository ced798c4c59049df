package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	late := r.late(assignment, order, last)
	if err := d.Err(); err != nil {
		return nil, err
	}
	if len(order) == 0 || order[len(order)-1] != last {
		return nil, errors.New("it does not end in that call")
	}
	final := calls[len(calls)-1]
	c := &Counterexample{Obligation: o, Initial: map[string]any{}}
	if rule := r.model.Rule(o.Rule); rule != nil {
		c.Says, c.Passage = rule.Says, rule.Passage
	}
	state := r.model.Start(facts)
	for i, call := range calls {
		step := Step{Node: r.calls[order[i]].node.ID, Tool: call.Tool, Args: call.Args, Confirmed: call.Confirmed == policy.True}
		if i < len(calls)-1 {
			if state.Step(call); call.Failed || len(state.Contradicted) > 0 {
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
	c.Text = c.tell(values(o.That, state, final), late)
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

// late names the nodes whose calls this run makes after the last one, though
// nothing orders them so, and that change what that call's tool requires.
func (r *runs) late(assignment *smt.Model, order []int, last int) []string {
	needed := map[string]bool{}
	for _, req := range r.tool(r.calls[last].node.Node).Requires {
		req.That.Walk(func(e *expr.Expr) { needed[e.Name] = true })
	}
	var ids []string
	for i, c := range r.calls {
		n := c.node.Node
		matters := slices.ContainsFunc(r.tool(n).Effects, func(e policy.Effect) bool { return needed[e.Set.Name] })
		if matters && n != r.calls[last].node.Node && !slices.Contains(order, i) && !r.workflow.Ancestors(n)[r.calls[last].node.ID] &&
			assignment.Bool(r.schedule.Events[i].Active) {
			ids = append(ids, n.ID)
		}
	}
	return slices.Compact(ids)
}

// values says what each variable of a requirement is at a call.
func values(requirement *expr.Expr, state *policy.State, call policy.Call) []string {
	var said []string
	requirement.Walk(func(e *expr.Expr) {
		switch e.Op {
		case expr.OpVar, expr.OpEntry, expr.OpArg, expr.OpSize, expr.OpConfirmed:
			if v := state.Eval(e, call); v != nil && e.Type != expr.List {
				if line := e.String() + " is " + jsonval.Text(v); !slices.Contains(said, line) {
					said = append(said, line)
				}
			}
		}
	})
	return said
}

func (c *Counterexample) tell(values, late []string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s can break the rule %s", c.Node, c.Rule)
	if c.Says != "" {
		b.WriteString(": " + c.Says)
	}
	if c.Passage != "" {
		b.WriteString("\nManual: " + c.Passage)
	}
	var facts []string
	for _, name := range jsonval.Keys(c.Initial) {
		facts = append(facts, name+" is "+jsonval.Text(c.Initial[name]))
	}
	if len(facts) > 0 {
		b.WriteString("\nAt first " + strings.Join(facts, ", ") + ".")
	}
	for i, step := range c.Steps {
		var args []string
		for _, name := range jsonval.Keys(step.Args) {
			args = append(args, name+": "+jsonval.Text(step.Args[name]))
		}
		fmt.Fprintf(&b, "\n  %d. ", i+1)
		if step.Node != step.Tool {
			b.WriteString(step.Node + " calls ")
		}
		fmt.Fprintf(&b, "%s(%s)", step.Tool, strings.Join(args, ", "))
		if step.Output != nil {
			b.WriteString(" returns " + jsonval.Text(step.Output))
		}
	}
	fmt.Fprintf(&b, "\nCall %d requires %s", len(c.Steps), c.That)
	if len(values) > 0 {
		b.WriteString(", but " + strings.Join(values, ", "))
	}
	b.WriteString(".")
	if len(late) > 0 {
		b.WriteString("\nNothing makes it wait for " + strings.Join(late, ", ") + ".")
	}
	return b.String()
}
