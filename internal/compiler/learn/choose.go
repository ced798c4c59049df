package learn

import (
	"cmp"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/trace"
)

const (
	// mostRivals bounds the other terms that a workflow computes beside each one that it uses.
	mostRivals = 10
	// leastLearnt is the number of examples, on each side, behind a flag or a threshold.
	// Among a tool's many fields, one separates fewer by chance.
	leastLearnt = 3
)

// evidence pools what all wordings show of each role and shape.
type evidence struct {
	pools map[string]*pool
}

type pool struct {
	agree, decline map[*example]bool
	// varied is set once some wording has shown that the slots are slots.
	varied bool
}

func (d *draft) options() []*option {
	all := slices.Clone(d.tests)
	for _, w := range slices.Concat(d.layouts...) {
		for _, h := range w.args {
			all = append(all, h.options...)
		}
	}
	return all
}

func poolEvidence(drafts []*draft) *evidence {
	e := &evidence{pools: map[string]*pool{}}
	for _, d := range drafts {
		for _, o := range d.options() {
			p := e.of(o)
			if p == nil {
				p = &pool{agree: map[*example]bool{}, decline: map[*example]bool{}}
				e.pools[o.role+o.shape] = p
			}
			p.varied = p.varied || d.shownToVary(o)
			for _, in := range o.agree {
				p.agree[in.example] = true
			}
			for _, in := range o.decline {
				p.decline[in.example] = true
			}
		}
	}
	return e
}

func (e *evidence) of(o *option) *pool { return e.pools[o.role+o.shape] }

// shownToVary reports whether each slot of an option that only the examples
// marked out, and no quotes or digits, was filled in different ways.
func (d *draft) shownToVary(o *option) bool {
	for i, s := range d.slots {
		if o.slots&(1<<i) != 0 && (s.free() || s.table != nil) && !s.varies {
			return false
		}
	}
	return true
}

// believed returns the options with enough evidence, the best first.
func (e *evidence) believed(options []*option) []*option {
	kept := slices.DeleteFunc(slices.Clone(options), func(o *option) bool {
		p := e.of(o)
		return len(p.agree) < leastTasks || !p.varied
	})
	own := func(o *option) int { return len(o.agree) + len(o.decline) }
	pooled := func(o *option) int { return len(e.of(o).agree) + len(e.of(o).decline) }
	// A wording's own examples count for more than those of others.
	weight := func(o *option) int { return own(o) * own(o) * pooled(o) }
	most := 0
	for _, o := range kept {
		most = max(most, own(o))
	}
	// What the request says comes first. A look-up that fits as often as a constant is kept, though it never varied.
	rank := func(o *option) int {
		switch {
		case len(o.reads) == 0 && o.slots != 0 && own(o) == most:
			return 3
		case len(o.reads) > 0 && own(o) == most && slices.ContainsFunc(kept, (*option).constant):
			return 2
		case len(o.reads) == 0 && own(o) == most:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(kept, func(a, b *option) int {
		return cmp.Or(rank(b)-rank(a), weight(b)-weight(a), a.size-b.size)
	})
	return kept
}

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
	// kept are reads whose output no term needs.
	kept []*read
	// mayBeEmpty is set if a loop over nothing is known to be the whole job.
	mayBeEmpty bool
}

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
	unexplained := slices.Clone(d.negatives)
	for _, w := range writes {
		for _, h := range w.args {
			options := e.believed(h.options)
			if len(options) == 0 {
				return nil
			}
			p.chosen[h] = &choice{option: options[0], options: options}
			if h.loops {
				p.mayBeEmpty = len(e.of(options[0]).decline) > 0
				unexplained = without(unexplained, options[0].decline)
				if w.most == 1 && !p.mayBeEmpty {
					// It was taken for a loop only to explain the examples that wrote nothing.
					return nil
				}
			}
		}
	}
	// Once a loop or a stated condition is known, examples that it cannot judge are no sign of another.
	conditional := p.mayBeEmpty
	p.useEverySlot()
	if !conditional && (len(unexplained) > 0 || p.unused() != 0 || p.ignoresList()) {
		p.when = e.condition(p)
		conditional = p.when != nil
		p.useEverySlot()
	}
	if !conditional && !p.learnGuards(unexplained) || p.unused() != 0 || p.ignoresList() {
		return nil
	}
	p.keepHabits()
	p.heedFailures()
	for _, c := range p.choices() {
		c.findRivals()
	}
	if p.when != nil {
		p.when.findSecondOpinion()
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
			if o.slots&c.slots == c.slots && o.slots&p.unused() != 0 && !c.constant() {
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

// condition returns the test that the request states, which must have been seen both ways.
func (e *evidence) condition(p *plan) *choice {
	unused := p.unused()
	tests := slices.DeleteFunc(e.believed(p.tests), func(o *option) bool {
		least := 1
		if o.tree.Uses(expr.OpSize) {
			// A search that is wrong also finds nothing, so one example of each kind shows little.
			least = leastLearnt
		}
		seen := min(len(e.of(o).agree), len(e.of(o).decline))
		return o.learnt || seen < least || o.slots&unused != unused || o.slots == 0
	})
	if len(tests) == 0 {
		return nil
	}
	return &choice{option: tests[0], options: tests}
}

// learnGuards finds flags and thresholds that stop each example which wrote
// nothing, and reports whether they stop all of them.
func (p *plan) learnGuards(unexplained []*sample) bool {
	for len(unexplained) > 0 {
		var best *option
		most := 0
		for _, o := range p.tests {
			stops := len(unexplained) - len(without(slices.Clone(unexplained), o.decline))
			sure := len(o.agree) == len(p.positives) && len(o.agree) >= leastLearnt && len(o.decline) >= leastLearnt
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
			always := len(o.agree) == len(p.positives) && len(o.agree) >= leastLearnt
			if o.learnt && isFlag && always && slices.Contains(o.reads, h.read) {
				p.guards = union(p.guards, []*option{o})
			}
		}
	}
}

// heedFailures guards against what set apart the tasks in which the same write was a mistake.
func (p *plan) heedFailures() {
	for _, o := range p.tests {
		if o.learnt && len(o.agree) == len(p.positives) && len(o.agree) >= leastLearnt && len(o.mistakes) >= leastLearnt {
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
		asGood := len(o.agree)+len(o.decline) >= len(c.agree)+len(c.decline)
		if o != c.option && sameReads && asGood && !o.constant() && o.slots&c.slots == c.slots && len(c.rivals) < mostRivals {
			c.rivals = append(c.rivals, o)
		}
	}
}

// findSecondOpinion adds the best rival that needs another read. A wrong
// condition fails silently, where a wrong look-up mostly finds nothing.
func (c *choice) findSecondOpinion() {
	for _, o := range c.options {
		if len(union(c.reads, o.reads)) > len(c.reads) && len(o.decline) >= len(c.decline) {
			c.rivals = append(c.rivals, o)
			return
		}
	}
}

// couldEnd reports whether the plan can make an example's writes, as far as their tools tell.
func (p *plan) couldEnd(ex *example) bool {
	if ex.negative() {
		return p.when != nil || p.mayBeEmpty || len(p.guards) > 0
	}
	loops := p.writes[0].most > 0
	foreign := func(c *trace.Call) bool {
		return !slices.ContainsFunc(p.writes, func(w *write) bool { return w.tool == c.Tool })
	}
	return (loops || len(ex.writes) == len(p.writes)) && !slices.ContainsFunc(ex.writes, foreign)
}
