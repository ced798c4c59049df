package route

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/workflow"
)

// An index holds patterns by the folded text before their first slot, so that a
// request is tried only against those that open as it does.
type index struct {
	byOpening map[string][]*pattern
	// longest is the length of the longest opening.
	longest int
}

func (x *index) add(w *workflow.Workflow) {
	sources := slices.Clone(w.Patterns)
	for _, courtesy := range w.Courtesies {
		for _, p := range w.Patterns {
			sources = append(sources, p.Within(courtesy))
		}
	}
	for _, source := range sources {
		p := newPattern(w, source)
		if p == nil {
			continue
		}
		opening := ""
		if p.parts[0].slot == literal {
			opening = p.parts[0].texts[0]
		}
		if x.byOpening == nil {
			x.byOpening = map[string][]*pattern{}
		}
		x.byOpening[opening] = append(x.byOpening[opening], p)
		x.longest = max(x.longest, len(opening))
	}
}

func (x *index) matches(w *wording) []match {
	var found []match
	// A pattern with no slot opens with all of the request but its full stop.
	cuts := append(slices.Clone(w.cuts), len(trimStop(w.folded)))
	slices.Sort(cuts)
	for _, cut := range slices.Compact(cuts) {
		if cut > x.longest {
			break
		}
		for _, p := range x.byOpening[w.folded[:cut]] {
			if m, ok := p.match(w); ok {
				found = append(found, m)
			}
		}
	}
	return found
}

// decide picks among the patterns that match. Its reasons quote none of the
// request, which may hold a secret.
func decide(matches []match) Decision {
	if i := slices.IndexFunc(matches, func(m match) bool { return m.ambiguous }); i >= 0 {
		m := matches[i]
		return Decision{Best: m.workflow.Name, Reason: fmt.Sprintf("the request fits %s in more than one way", m.name())}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.literals, a.literals) })
	best := matches[0]
	d := Decision{Best: best.workflow.Name}
	for _, other := range matches[1:] {
		agrees := other.workflow == best.workflow && maps.Equal(other.inputs, best.inputs)
		if !agrees && !best.narrows(other) {
			d.RunnerUp = other.workflow.Name
			d.Reason = fmt.Sprintf("the request fits both %s and %s", best.name(), other.name())
			return d
		}
	}
	d.Workflow = best.workflow
	d.Pattern = best.text
	d.Inputs = best.inputs
	d.Reason = "a pattern accounts for all of the request"
	return d
}

func (p *pattern) name() string { return fmt.Sprintf("%q of %s", p.text, p.workflow.Name) }

// narrows reports whether m spells out what other takes as any words, and not the other way round too.
func (m match) narrows(other match) bool {
	for i, ours := range m.slots {
		theirs := other.slots[i]
		if ours == literal && theirs != literal && !takesAnyWord(theirs) {
			return false
		}
		if theirs == literal && takesAnyWord(ours) {
			return false
		}
	}
	return m.literals > other.literals
}

func takesAnyWord(slot string) bool { return slot == workflow.SlotText || slot == workflow.SlotWord }
