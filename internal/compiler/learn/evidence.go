package learn

import (
	"cmp"
	"slices"
	"unique"
)

// leastLearnt is the number of examples, on each side, behind a flag or a threshold.
// Among a tool's many fields, one separates fewer by chance.
const leastLearnt = 3

// evidence pools what all wordings show of each role and shape, and of each cue and form.
type evidence struct {
	pools map[poolKey]*pool
	// strongest has, for each cue, the number of examples behind its best form.
	strongest map[string]int
	suspects  []*suspect
}

// A poolKey is a role with a shape or a form. These are long, so each is kept once.
type poolKey = unique.Handle[[2]string]

// setKeys is called once an option's role and form are final.
func (o *option) setKeys() {
	o.byShape = unique.Make([2]string{o.role, o.shape})
	o.byForm = unique.Make([2]string{o.role, cmp.Or(o.form, o.shape)})
}

type pool struct {
	agree, decline exampleSet
	// varied is set once some wording has shown that the slots are slots.
	varied bool
	// spared has the tools that a false test was seen to leave uncalled, with nothing done in their place.
	spared []string
}

func (p *pool) size() int { return p.agree.size() + p.decline.size() }

// An exampleSet is filled from lists, each without repeats. Most have only one.
type exampleSet struct {
	only []*sample
	all  map[*example]bool
}

func (s *exampleSet) add(samples []*sample) {
	switch {
	case len(samples) == 0:
	case s.size() == 0:
		s.only = samples
	default:
		if s.all == nil {
			s.all = map[*example]bool{}
		}
		for _, list := range [...][]*sample{s.only, samples} {
			for _, in := range list {
				s.all[in.example] = true
			}
		}
		s.only = nil
	}
}

func (s *exampleSet) size() int { return len(s.only) + len(s.all) }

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
	e := &evidence{pools: map[poolKey]*pool{}, strongest: map[string]int{}}
	for _, d := range drafts {
		tools := d.tools()
		for _, o := range d.options() {
			e.add(o.byShape, o, d, tools)
			if o.cue != "" {
				p := e.add(o.byForm, o, d, tools)
				e.strongest[o.cue] = max(e.strongest[o.cue], p.size())
			}
		}
	}
	return e
}

func (e *evidence) add(key poolKey, o *option, d *draft, tools []string) *pool {
	p := e.pools[key]
	if p == nil {
		p = &pool{}
		e.pools[key] = p
	}
	p.varied = p.varied || d.shownToVary(o)
	p.agree.add(o.agree)
	p.decline.add(o.decline)
	if len(o.decline) > 0 && len(d.diverged) == 0 {
		p.spared = union(p.spared, tools)
	}
	return p
}

func (e *evidence) of(o *option) *pool { return e.pools[o.byShape] }

// ofForm returns what is known of a test's comparison, whichever figures it compares.
func (e *evidence) ofForm(o *option) *pool { return e.pools[o.byForm] }

// own counts the examples of its wording that support an option, and pooled those of all wordings.
func (o *option) own() int { return len(o.agree) + len(o.decline) }

func (e *evidence) pooled(o *option) int { return e.of(o).size() }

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
		return p.agree.size() < leastTasks || !p.varied
	})
	// A wording's own examples count for more than those of others.
	weight := func(o *option) int { return o.own() * o.own() * e.pooled(o) }
	most := 0
	for _, o := range kept {
		most = max(most, o.own())
	}
	// What the request says comes first. A look-up that fits as often as a constant is kept, though it never varied.
	rank := func(o *option) int {
		switch {
		case len(o.reads) == 0 && o.slots != 0 && o.own() == most:
			return 3
		case len(o.reads) > 0 && o.own() == most && slices.ContainsFunc(kept, (*option).constant):
			return 2
		case len(o.reads) == 0 && o.own() == most:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(kept, func(a, b *option) int {
		return cmp.Or(rank(b)-rank(a), weight(b)-weight(a), a.size-b.size)
	})
	return kept
}
