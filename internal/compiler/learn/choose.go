package learn

import (
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/trace"
)

// mostRivals bounds the other terms that a workflow computes beside each one that it uses.
const mostRivals = 10

// A choice is the term that a workflow uses, and those that must give the same.
type choice struct {
	*option
	rivals  []*option
	options []*option
}

// A plan is a wording's program.
type plan struct {
	*draft
	writes []*write
	chosen map[*hole]*choice
	// when is what the request makes the writes depend on, or nil.
	when *choice
	// guards stop the run unless they hold.
	guards []*option
	// unguarded are the tests that more refusals would make guards, and words are the wording's.
	unguarded []*option
	words     []string
	// expected must hold too, but only if there is something to write.
	expected []*option
	// kept are reads whose output no term needs.
	kept []*read
	// mayBeEmpty is set if a loop over nothing is known to be the whole job.
	mayBeEmpty bool
	// mayDoNothing is set if a false condition is known to be the whole job.
	mayDoNothing bool
}

// model returns the sample whose request the pattern is made from.
func (d *draft) model() *sample { return slices.Concat(d.positives, d.negatives)[0] }

func (e *evidence) choose(d *draft) *plan {
	for _, writes := range d.layouts {
		if p := e.plan(d, writes); p != nil {
			return p
		}
	}
	return nil
}

func (e *evidence) plan(d *draft, writes []*write) *plan {
	p := &plan{draft: d, writes: writes, chosen: map[*hole]*choice{}}
	unexplained := slices.Concat(d.negatives, d.diverged)
	for _, w := range writes {
		for _, h := range w.args {
			options := e.believed(h.options)
			if len(options) == 0 {
				return nil
			}
			p.chosen[h] = &choice{option: options[0], options: options}
			if h.loops {
				p.mayBeEmpty = e.of(options[0]).decline.size() > 0
				unexplained = without(unexplained, options[0].decline)
				if w.most == 1 && !p.mayBeEmpty {
					// It was taken for a loop only to explain the examples that wrote nothing.
					return nil
				}
			}
		}
	}
	// Once a loop or a stated condition is known, examples that it cannot judge are no sign of another.
	conditional := p.mayBeEmpty && len(d.diverged) == 0
	p.useEverySlot()
	if !conditional && (len(unexplained) > 0 || p.unused() != 0 || p.ignoresList()) {
		e.findCondition(p)
		conditional = p.when != nil
		p.useEverySlot()
	}
	if !conditional && !p.learnGuards(unexplained) || p.unused()&^p.otherBranch() != 0 || p.ignoresList() {
		return nil
	}
	p.keepHabits()
	p.heedFailures()
	p.heedSuspects(e.suspects)
	p.keepUsuals()
	for _, c := range p.chosen {
		c.findRivals()
	}
	return p
}

func without(all, some []*sample) []*sample {
	return slices.DeleteFunc(all, func(in *sample) bool { return slices.Contains(some, in) })
}

// choices lists the plan's, in the order of the writes.
func (p *plan) choices() []*choice {
	var all []*choice
	if p.when != nil {
		all = append(all, p.when)
	}
	for _, w := range p.writes {
		for _, h := range w.args {
			all = append(all, p.chosen[h])
		}
	}
	return all
}

// unused returns the slots that nothing reads. To ignore one is to ignore a part of the request.
func (p *plan) unused() slotSet {
	left := slotSet(1)<<len(p.slots) - 1
	for _, c := range p.choices() {
		left &^= c.slots
	}
	for _, h := range p.habits {
		if h.read != nil && !h.lists {
			left &^= h.read.output.slots
		}
	}
	return left
}

// useEverySlot takes, where it can, a term that also reads a slot which is unused so far.
func (p *plan) useEverySlot() {
	for _, c := range p.choices() {
		for _, o := range c.options {
			if o.slots&c.slots == c.slots && o.slots&p.unused() != 0 && !c.constant() && o.own() >= c.own() && c != p.when {
				c.option = o
			}
		}
	}
}

func (p *plan) reads() []*read {
	var all []*read
	for _, c := range p.choices() {
		all = union(all, c.reads)
	}
	return all
}

func (r *read) calls(tool string) bool {
	for _, chosen := range r.tools {
		if chosen == tool {
			return true
		}
	}
	return r.tool == tool
}

// ignoresList reports whether every right run looked through a list that the
// plan does not. The writes may depend on it in a way that no example showed.
func (p *plan) ignoresList() bool {
	return slices.ContainsFunc(p.habits, func(h habit) bool {
		return h.lists && !slices.ContainsFunc(p.reads(), func(r *read) bool { return r.calls(h.tool) })
	})
}

// alwaysHeld reports whether a test passed in every example that wrote, and there are enough of them.
func (p *plan) alwaysHeld(o *option) bool {
	return len(o.agree) == len(p.positives) && len(o.agree) >= leastLearnt
}

// learnGuards finds flags and thresholds that stop each example which wrote
// nothing, and reports whether they stop all of them.
func (p *plan) learnGuards(unexplained []*sample) bool {
	for len(unexplained) > 0 {
		var best *option
		most := 0
		for _, o := range p.tests {
			stops := len(unexplained) - len(without(slices.Clone(unexplained), o.decline))
			sure := p.alwaysHeld(o) && len(o.decline) >= leastLearnt
			if o.learnt && sure && stops > most {
				best, most = o, stops
			}
		}
		if best == nil {
			return false
		}
		p.guards = append(p.guards, best)
		// Another test that stops the same examples may be the real reason.
		for _, o := range p.tests {
			if o != best && o.learnt && len(o.agree) == len(p.positives) && slices.Equal(o.decline, best.decline) {
				p.guards = append(p.guards, o)
			}
		}
		unexplained = without(unexplained, best.decline)
	}
	return true
}

// keepHabits keeps the other reads that every right run made, such as a login,
// and stops if one says otherwise than it always did.
func (p *plan) keepHabits() {
	for _, h := range p.habits {
		if h.read == nil || h.lists || slices.ContainsFunc(p.reads(), func(r *read) bool { return r.calls(h.tool) }) {
			continue
		}
		p.kept = append(p.kept, h.read)
		for _, o := range p.tests {
			isFlag := o.tree.Op != expr.OpLe && o.tree.Op != expr.OpGe
			if o.learnt && isFlag && p.alwaysHeld(o) && slices.Contains(o.reads, h.read) {
				p.guards = union(p.guards, []*option{o})
			}
		}
	}
}

// heedFailures guards against what set apart the tasks in which the same write was a mistake.
func (p *plan) heedFailures() {
	for _, o := range p.tests {
		if o.learnt && p.alwaysHeld(o) && len(o.mistakes) >= leastLearnt {
			p.guards = union(p.guards, []*option{o})
		}
	}
}

// findRivals keeps the other terms that the examples support as well, and that
// need no other read. The workflow stops when one of them disagrees.
func (c *choice) findRivals() {
	// The one that insists on a single match says most, so it is not left out for want of room.
	insists := func(o *option) bool { return o.tree.Uses("one") }
	others := slices.DeleteFunc(slices.Clone(c.options), insists)
	first := slices.DeleteFunc(slices.Clone(c.options), func(o *option) bool { return !insists(o) })
	// Nor is the one that checks whose record a tool's search found.
	if i := slices.IndexFunc(others, func(o *option) bool { return o.tree.Uses(hasWord) }); i >= 0 {
		first = append(first, others[i])
	}
	for _, o := range union(first, others) {
		sameReads := len(o.reads) == len(c.reads) && len(union(c.reads, o.reads)) == len(c.reads)
		asGood := o.own() >= c.own()
		if o != c.option && sameReads && asGood && !o.constant() && o.slots&c.slots == c.slots && len(c.rivals) < mostRivals {
			c.rivals = append(c.rivals, o)
		}
	}
}

// couldEnd reports whether the plan can make an example's writes, as far as their tools tell.
func (p *plan) couldEnd(ex *example) bool {
	if ex.negative() {
		return p.when != nil || p.mayBeEmpty || len(p.guards) > 0
	}
	if len(p.writes) == 0 || p.when != nil && !p.mayDoNothing {
		// It stops where other writes are due.
		return true
	}
	loops := p.writes[0].most > 0
	foreign := func(c *trace.Call) bool {
		return !slices.ContainsFunc(p.writes, func(w *write) bool { return w.tool == c.Tool })
	}
	return (loops || len(ex.writes) == len(p.writes)) && !slices.ContainsFunc(ex.writes, foreign)
}
