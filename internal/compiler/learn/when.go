package learn

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
)

const (
	// leastUnguided is the number of examples, on each side, behind a test for emptiness
	// in a wording with no known writes. Nothing else there narrows the many tests.
	leastUnguided = 5
	// mostLead is how many times as many examples another comparison may have, before it is taken for the right one.
	mostLead = 2
	// mostOpinions bounds a condition's rivals that need reads of their own. A wrong
	// condition fails silently, where a wrong look-up mostly finds nothing.
	mostOpinions = 2
)

// findCondition gives a plan the test that the request states, if one was seen both ways.
func (e *evidence) findCondition(p *plan) {
	unused := p.unused()
	tests := slices.DeleteFunc(e.sureTests(p.draft, leastLearnt), func(o *option) bool {
		left := unused &^ o.slots
		return left != 0 && (left == unused || left&^p.quoted() != 0 || len(p.negatives) > 0)
	})
	if len(tests) == 0 {
		return
	}
	p.when = e.chooseTest(tests)
	spared := slices.Contains(e.ofForm(p.when.option).spared, p.writes[0].tool)
	p.mayDoNothing = len(p.diverged) == 0 && p.unused() == 0 && spared && !p.limitsAnAmount()
}

// limitsAnAmount reports whether the condition's number is one to be written. The
// request then states no condition, and where it fails the agent refused.
func (p *plan) limitsAnAmount() bool {
	numbers := p.slotsWhere(func(s slot) bool { return s.kind == workflow.SlotNumber }) & p.when.slots
	for _, c := range p.chosen {
		numbers &^= c.slots
	}
	return p.when.cue != "" && numbers == 0
}

// planIdle returns a program for requests whose writes are unknown. It finishes
// those whose condition is false, and stops on the others.
func (e *evidence) planIdle(d *draft) *plan {
	if len(d.negatives) == 0 || len(d.diverged) > 0 {
		return nil
	}
	// The slots of the unknown writes stay unread. These may be the condition's, or hide a further wish.
	needed := d.slotsWhere(func(s slot) bool {
		return s.kind == workflow.SlotText || s.table != nil && (s.table.contrast || s.table.tools != nil)
	})
	tests := slices.DeleteFunc(e.sureTests(d, leastUnguided), func(o *option) bool {
		unread := (needed | o.slots.hull()) &^ o.slots
		return len(o.decline) == 0 || o.cue == "" && len(o.agree) == 0 || unread != 0
	})
	if len(tests) == 0 {
		return nil
	}
	return &plan{draft: d, when: e.chooseTest(tests)}
}

// sureTests returns the stated tests that were seen both ways, the best first.
// One that asks whether there is anything needs so many examples on each side.
func (e *evidence) sureTests(d *draft, leastForEmptiness int) []*option {
	tests := slices.DeleteFunc(slices.Clone(d.tests), func(o *option) bool {
		least := leastLearnt
		if o.tree.Uses(expr.OpSize) {
			least = leastForEmptiness
		}
		p := e.ofForm(o)
		bothWays := p.agree.size() >= least && p.decline.size() >= least
		// The same words mean the same comparison, so one that fits far more of their uses rules this out.
		outdone := p.size()*mostLead < e.strongest[o.cue]
		explained := !slices.ContainsFunc(d.diverged, func(in *sample) bool { return !slices.Contains(o.decline, in) })
		return o.learnt || !e.of(o).varied || e.pooled(o) < leastTasks || !bothWays || outdone || !explained
	})
	slices.SortStableFunc(tests, func(a, b *option) int {
		return cmp.Or(
			b.own()-a.own(), b.slots.count()-a.slots.count(),
			e.ofForm(b).size()-e.ofForm(a).size(), e.pooled(b)-e.pooled(a), a.size-b.size,
		)
	})
	return tests
}

// chooseTest takes the first, and as its rivals those that the examples do not tell from it.
func (e *evidence) chooseTest(tests []*option) *choice {
	c := &choice{option: tests[0], options: tests}
	opinions := 0
	for _, o := range tests[1:] {
		// Wordings with the same cue mean the same, so what they all show can rule a test out.
		outdone := o.cue != "" && o.cue == c.cue && e.ofForm(o).size() < e.ofForm(c.option).size()
		if o.own() < c.own() || outdone || len(c.rivals) == mostRivals {
			continue
		}
		if len(union(c.reads, o.reads)) > len(c.reads) {
			if opinions == mostOpinions {
				continue
			}
			opinions++
		}
		c.rivals = append(c.rivals, o)
	}
	return c
}

func (w *wording) slotsWhere(holds func(slot) bool) slotSet {
	var set slotSet
	for i, s := range w.slots {
		if holds(s) {
			set |= 1 << i
		}
	}
	return set
}

func (w *wording) quoted() slotSet {
	return w.slotsWhere(func(s slot) bool { return s.kind == workflow.SlotQuoted })
}

// otherBranch returns the slots that may be for the side of the condition on which the plan stops.
func (p *plan) otherBranch() slotSet {
	if p.when == nil || p.mayDoNothing {
		return 0
	}
	return p.quoted()
}
