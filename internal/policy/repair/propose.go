package repair

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// A proposer guesses at cures for one violation. The verifier judges them.
type proposer struct {
	model  *policy.Model
	tools  []trace.Tool
	w      *workflow.Workflow
	call   *workflow.Node
	broken verify.Obligation
	// hopeful lets a guard use a read that may not have been made, and stop the run if it was not.
	hopeful bool
}

// plans returns the alternatives, cheapest first.
func (p *proposer) plans() [][]edit {
	plans := p.orders()
	if p.broken.That.Uses(expr.OpConfirmed) {
		plans = append(plans, []edit{p.confirmation()})
	}
	// A guard on what is already read costs no call.
	plans = append(plans, p.guards(nil, false)...)
	var reads [][]edit
	for _, place := range places(p.broken.That) {
		for _, t := range p.model.Tools {
			if read, ok := p.read(t, place); ok {
				reads = append(reads, []edit{read})
				if p.model.Var(place.Name).Initial != nil {
					plans = append(plans, []edit{read})
				}
			}
		}
	}
	if all := p.readAll(); len(all) > 1 {
		reads = append(reads, all)
	}
	for _, read := range reads {
		plans = append(plans, p.guards(read, false)...)
	}
	// A guard that also stops some allowed runs is the last resort.
	for _, read := range append([][]edit{nil}, reads...) {
		plans = append(plans, p.guards(read, true)...)
	}
	return plans
}

// readAll reads each place that the workflow does not show yet.
func (p *proposer) readAll() (reads []edit) {
	for _, place := range places(p.broken.That) {
		next := p.after(reads)
		if next.lookUp(place) != nil {
			continue
		}
		for _, t := range p.model.Tools {
			if read, ok := next.read(t, place); ok {
				reads = append(reads, read)
				break
			}
		}
	}
	return reads
}

// after returns the proposer for the workflow as edits would leave it.
func (p *proposer) after(edits []edit) *proposer {
	next := *p
	next.w = apply(p.w, edits)
	next.call = next.w.Node(p.call.ID)
	return &next
}

func (p *proposer) edit(kind verify.AdditionKind, first, then string) edit {
	return edit{Addition: verify.Addition{Kind: kind, Rule: p.broken.Rule, Node: first, Before: then}}
}

// orders put the call after, or else before, the nodes that bear on the
// requirement and are not ordered with it.
func (p *proposer) orders() (plans [][]edit) {
	var all []edit
	var reversed [][]edit
	earlier := p.w.Ancestors(p.call)
	for _, n := range p.w.Sorted() {
		if n == p.call || earlier[n.ID] || p.w.Ancestors(n)[p.call.ID] {
			continue
		}
		touches := p.touches(n)
		approves := n.Kind == workflow.HumanNode && n.Confirms == "" && p.broken.That.Uses(expr.OpConfirmed)
		if touches || approves || n.Escalate != "" {
			order := p.edit(verify.AddedOrder, n.ID, p.call.ID)
			all, plans = append(all, order), append(plans, []edit{order})
		}
		if touches {
			reversed = append(reversed, []edit{p.edit(verify.AddedOrder, p.call.ID, n.ID)})
		}
	}
	// Of calls on different branches, no single one is sure to run.
	if len(all) > 1 {
		plans = append(plans, all)
	}
	return append(plans, reversed...)
}

// touches reports whether n changes a variable of the requirement.
func (p *proposer) touches(n *workflow.Node) bool {
	t := p.model.Tool(n.Tool)
	return t != nil && slices.ContainsFunc(places(p.broken.That), func(place *expr.Expr) bool {
		return slices.ContainsFunc(t.Effects, func(e policy.Effect) bool { return e.Set.Name == place.Name })
	})
}

func (p *proposer) confirmation() edit {
	e := p.edit(verify.AddedConfirmation, freshID(p.w, "confirm_"+p.call.ID), p.call.ID)
	e.node = &workflow.Node{ID: e.Node, Kind: workflow.HumanNode, Rule: e.Rule, Question: "Go ahead with this call?", Confirms: p.call.ID}
	return e
}

// guards returns the plan that makes some reads and then tests the requirement,
// if the workflow then has all its terms, or with stricter only some.
func (p *proposer) guards(reads []edit, stricter bool) [][]edit {
	next := p.after(reads)
	condition, partial := next.condition()
	if stricter && condition == nil {
		next.hopeful = true
		condition, _ = next.condition()
		partial = true
	}
	if partial != stricter || condition == nil || len(condition.Names()) == 0 {
		return nil
	}
	e := p.edit(verify.AddedGuard, freshID(next.w, "check_"+p.broken.Rule), p.call.ID)
	e.Detail = condition.String()
	e.node = &workflow.Node{
		ID: e.Node, Kind: workflow.DecisionNode, Rule: e.Rule, ForEach: p.call.ForEach, When: p.call.When,
		Expr: e.Detail, Escalate: cmp.Or(p.model.Rule(e.Rule).Says, "the policy's rule "+e.Rule+" does not allow this"),
	}
	if stricter {
		e.Detail += " (stricter than the rule)"
		e.node.Escalate = "This workflow cannot show that the rule is kept: " + e.node.Escalate
	}
	return [][]edit{append(slices.Clone(reads), e)}
}

// places lists the distinct parts of the state that e looks at.
func places(e *expr.Expr) (found []*expr.Expr) {
	e.Walk(func(part *expr.Expr) {
		isPlace := part.Op == expr.OpVar || part.Op == expr.OpEntry
		if isPlace && !slices.ContainsFunc(found, func(f *expr.Expr) bool { return f.String() == part.String() }) {
			found = append(found, part)
		}
	})
	return found
}

// A source says that after a call a place holds a value, in the call's terms.
type source struct{ place, value *expr.Expr }

// sources lists the ways in which a call of t settles a variable.
func sources(t *policy.Tool, variable string) (found []source) {
	for _, e := range t.Effects {
		if e.Set.Name == variable {
			found = append(found, source{e.Set, e.To})
		}
	}
	for _, r := range t.Reveals {
		if r.Fact.Name == variable {
			found = append(found, source{r.Fact, r.Is})
		}
	}
	return found
}

// keyArg names the argument that picks the entry of a map, if one does.
func (s source) keyArg() (string, bool) {
	if s.place.Op != expr.OpEntry || s.place.Args[0].Op != expr.OpArg || len(s.place.Args[0].Path) != 1 {
		return "", false
	}
	return s.place.Args[0].Path.Name(), true
}
