package synth

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// mostExamples bounds the traces that a guard or a note names.
const mostExamples = 5

func examples(jobs []*intents.Job) []string {
	ids := intents.Traces(jobs)
	return ids[:min(len(ids), mostExamples)]
}

// heed guards the first write with each sign, and keeps the contrary jobs that no sure guard stops.
func (b *builder) heed(t target) {
	var sure []intents.Sign
	for _, sign := range b.opts.Signs {
		if b.guard(t, sign, "like requests then led to other writes or to none") && sign.Sure {
			sure = append(sure, sign)
		}
	}
	b.unexplained = intents.Unexplained(b.opts.Contrary, sure)
	if len(b.unexplained) > 0 {
		b.note(fmt.Sprintf("needs approval: no guard explains why like requests ended otherwise in %v", examples(b.unexplained)))
	}
}

// guard makes the writes from here on wait for a read that shows the sign.
func (b *builder) guard(t target, sign intents.Sign, why string) bool {
	t, s, _ := b.siteAt(t, sign.Tool, sign.Place)
	if s == nil || !b.public(sign.Operand) {
		return false
	}
	t.arg = []string{cmp.Or(sign.Place.Name(), "answer")}
	earlier := b.guards()
	nodes := len(b.w.Nodes)
	v, ok := b.attempt(func() (term, bool) {
		v, ok := b.follow(t, s)
		if !ok || sign.Op == "" {
			return v, ok
		}
		return v.with(sign.On(v.cel)), !v.plural && t.always(true).holds(sign.On(v.cel))
	})
	// An agent that had declined, as after a failed login, read no further.
	for i := nodes; i < len(b.w.Nodes); i++ {
		if n := &b.w.Nodes[i]; n.Kind == workflow.ToolNode {
			n.After = append(n.After, earlier...)
		}
	}
	if !ok || sign.Op == "" {
		return ok
	}
	n := workflow.Node{ID: "check_" + t.name(), Expr: v.cel, Escalate: sign.On(s.String()) + " is false, and " + why}
	if sign.Against != nil {
		n.Seen = &workflow.Seen{For: examples(sign.For), Against: examples(sign.Against)}
	}
	b.require(n)
	return true
}

// require adds a node that stops the run unless its expression holds.
func (b *builder) require(n workflow.Node) {
	n.Kind = workflow.DecisionNode
	if !slices.ContainsFunc(b.w.Nodes, func(o workflow.Node) bool { return o.Escalate != "" && o.Expr == n.Expr }) {
		b.add(n, target{})
	}
}

// guards returns what a write waits for: every guard so far.
func (b *builder) guards() []workflow.Order {
	var orders []workflow.Order
	for _, n := range b.w.Nodes {
		if n.Escalate != "" {
			orders = append(orders, workflow.Order{Node: n.ID, Why: "guard"})
		}
	}
	return orders
}

// await guards a write with the status that agents polled for before they made it.
func (b *builder) await(t target) {
	for _, last := range b.producers(t.cells[0]) {
		var pending []any
		waited, _ := t.split(func(c cell) bool {
			before := len(pending)
			for _, s := range b.producers(c) {
				if s.Tool == last.Tool {
					pending = append(pending, s.Pending...)
				}
			}
			return len(pending) > before
		})
		done := t.only(waited).tasks() < tasksForRule
		last.Visit(func(p denoise.Place, v any) {
			unchanged := func(output any) bool { return p.In(output) == nil || jsonval.Equal(p.In(output), v) }
			if done || inCollection(p) || !b.isCategory(v) || slices.ContainsFunc(pending, unchanged) {
				return
			}
			place := denoise.Place{Hops: slices.Clone(p.Hops)}
			sign := intents.Sign{Tool: last.Tool, Place: place, Test: intents.Test{Op: "==", Operand: v}}
			done = b.guard(t, sign, "the agent waited until it was true")
		})
	}
}

// doubt stops a run in which the field that a write copies differs from another
// that gave the same value in every recording. Nothing shows which the agent meant.
func (b *builder) doubt(t target, v term, chosen *site, sites []*site) {
	if !t.writes() || t.secret() || t.optional || t.guard != "" || t.loop != "" || chosen.namedLike(t) {
		return
	}
	for _, s := range sites {
		if s == chosen || inCollection(s.place) || len(s.wants) < len(t.cells) || s.tool != chosen.tool {
			continue
		}
		rival, ok := b.attempt(func() (term, bool) {
			rival, ok := b.follow(t, s)
			return rival, ok && t.holds(rival.cel)
		})
		if ok {
			why := fmt.Sprintf("%s and %s differ, and either may be the %s of %s", chosen, s, t.name(), t.tool())
			b.require(workflow.Node{ID: "agree_" + t.name(), Expr: v.cel + " == " + rival.cel, Escalate: why})
		}
	}
}
