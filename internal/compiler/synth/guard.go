package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/compiler/intents"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Separator is an output field that has one value in an intent's runs, and
// never that value in a rival's.
type Separator struct {
	intents.Sign
	// Rival names the effects that the other runs had.
	Rival string
	// vital is set when the intent may not be compiled without the guard.
	vital bool
}

// Separate looks for something in the outputs that tells two intents apart.
func Separate(own, rival []*intents.Job) (Separator, bool) {
	signs := intents.Signs(own, rival)
	if len(signs) == 0 {
		return Separator{}, false
	}
	vital := intents.Opposed(own[0], rival[0])
	return Separator{signs[0], cmp.Or(strings.Join(rival[0].Writes(vital), ", "), "no change"), vital}, true
}

// require adds the guard that a separator gives, and returns its node, if any.
func (b *builder) require(t target, sep Separator) (string, error) {
	id, ok := b.guard(t, sep.Sign, "like requests then led to "+sep.Rival)
	if !ok && sep.vital {
		return "", &Refusal{Reason: fmt.Sprintf("like requests also led to %s, and the output of %s that tells them apart cannot be fetched", sep.Rival, sep.Tool)}
	}
	return id, nil
}

// guard adds a node that escalates unless an output shows the sign.
func (b *builder) guard(t target, sign intents.Sign, why string) (string, bool) {
	s, _ := b.siteAt(t, sign.Tool, sign.Place)
	if s == nil || !b.public(sign.Value) {
		return "", false
	}
	t.arg = []string{cmp.Or(sign.Place.Name(), "answer")}
	v, ok := b.attempt(func() (term, bool) {
		v, ok := b.follow(t, s)
		return v, ok && !v.plural
	})
	if !ok {
		return "", false
	}
	test := v.cel + " == " + expr.Literal(sign.Value)
	if i := slices.IndexFunc(b.w.Nodes, func(n workflow.Node) bool { return n.Escalate != "" && n.Expr == test }); i >= 0 {
		return b.w.Nodes[i].ID, true
	}
	return b.add(workflow.Node{
		ID: "check_" + t.name(), Kind: workflow.DecisionNode, Expr: test,
		Escalate: fmt.Sprintf("%s is not %s, and %s", s, jsonval.Text(sign.Value), why),
	}, target{}), true
}

// awaited guards a write with the status that agents polled for before they made it.
func (b *builder) awaited(t target) []workflow.Order {
	var guards []workflow.Order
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
			if done || slices.ContainsFunc(p.Hops, jsonval.Step.Any) || !b.isCategory(v) ||
				slices.ContainsFunc(pending, func(output any) bool { return p.In(output) == nil || jsonval.Equal(p.In(output), v) }) {
				return
			}
			p = denoise.Place{Hops: slices.Clone(p.Hops)}
			if _, final := b.siteAt(t, last.Tool, p); final == nil || !includes([]any{v}, final...) {
				return
			}
			var id string
			if id, done = b.guard(t, intents.Sign{Tool: last.Tool, Place: p, Value: v}, "the recorded runs waited until it was"); done {
				guards = append(guards, workflow.Order{Node: id, Why: "guard"})
			}
		})
	}
	return guards
}
