package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tracebench/tracebench/internal/stats"
)

// A match pairs the items that two series share, pooled over their repeats.
type match struct {
	pairing
	// wholeBase and wholeNext hold the other items too.
	wholeBase, wholeNext *series
	added, removed       []item
}

// matchAll finds the rows to gate, or says why the results are not comparable.
func (r *Result) matchAll(base, next Input) ([]match, error) {
	before, err := gatedSeries(base, next)
	if err != nil {
		return nil, err
	}
	after, err := gatedSeries(next, base)
	if err != nil {
		return nil, err
	}
	if len(ofSection(before, after[0].section)) == 0 && len(ofSection(after, before[0].section)) == 0 {
		return nil, notComparable([]error{fmt.Errorf("got a result of %s in %s, want one of %s as in %s",
			after[0].command, next.Name, before[0].command, base.Name)})
	}

	var matches []match
	var problems []error
	used := map[*series]bool{}
	for _, n := range after {
		b := rowFor(n, ofSection(before, n.section), ofSection(after, n.section))
		if b == nil {
			if failing := n.section.failingAmong(n.items); len(failing) > 0 && !r.Thresholds.AllowAddedFailures {
				problems = append(problems, fmt.Errorf("%s: the row for %s is new in %s, and %s: %s",
					n.dataset, n.method, n.source, addedAndFailed(failing, n.section.noun), addedCure))
				continue
			}
			r.Warn(fmt.Sprintf("%s: the row for %s is new in %s, and was not gated", n.dataset, n.method, n.source))
			continue
		}
		used[b] = true
		m, err := r.matchRow(b, n)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", n.dataset, err))
			continue
		}
		matches = append(matches, m)
	}
	for _, b := range before {
		if used[b] {
			continue
		}
		gone := fmt.Sprintf("%s: %s has a row for %s and %s has none", b.dataset, b.source, b.method, next.Name)
		if r.Thresholds.AllowRemoved && len(matches) > 0 {
			r.Warn(gone)
		} else {
			problems = append(problems, errors.New(gone+": evaluate it in both, or accept that with --allow-removed"))
		}
	}
	for _, s := range slices.Concat(before, after) {
		if err := s.checkAnswered(r.Thresholds.MaxUnanswered); err != nil {
			problems = append(problems, err)
		}
	}
	if len(problems) > 0 {
		return nil, notComparable(problems)
	}
	return matches, nil
}

// gatedSeries lists the rows of in, as they are to be set against those of other.
func gatedSeries(in, other Input) ([]*series, error) {
	all := compileSeries(in, other.Result)
	rest, err := allSeries(in)
	if len(all) == 0 && err != nil {
		return nil, err
	}
	for _, s := range rest {
		all = append(all, s.pool())
	}
	return all, nil
}

func ofSection(all []*series, sec *section) []*series {
	return slices.DeleteFunc(slices.Clone(all), func(s *series) bool { return s.section != sec })
}

// rowFor finds the counterpart of n, one of after. Two lone rows are paired
// whatever their names, and their items then show whether they belong together.
func rowFor(n *series, before, after []*series) *series {
	if len(before) == 1 && len(after) == 1 {
		return before[0]
	}
	return counterpart(n, before, len(methodsOf(before)) > 1 || len(methodsOf(after)) > 1)
}

func (r *Result) matchRow(base, next *series) (match, error) {
	if err := r.checkAlike(base, next); err != nil {
		return match{}, err
	}
	noun := base.section.noun
	sameData := base.data.Digest == next.data.Digest
	waiting := map[[2]string][]int{}
	for i, it := range next.items {
		waiting[it.key()] = append(waiting[it.key()], i)
	}

	m := match{wholeBase: base, wholeNext: next}
	var kept, partners []item
	taken := make([]bool, len(next.items))
	unverified := false
	for _, it := range base.items {
		queue := waiting[it.key()]
		if len(queue) == 0 {
			m.removed = append(m.removed, it)
			continue
		}
		waiting[it.key()] = queue[1:]
		partner := next.items[queue[0]]
		resized := base.keySize(it) != next.keySize(partner)
		if resized && sameData {
			return m, differs(base, next, fmt.Sprintf("an answer key for %s %s of size", noun, it.id),
				next.keySize(partner), base.keySize(it), "evaluate both again, with one version of tracebench")
		}
		known := it.digest != "" && partner.digest != ""
		// A trace's digest may change with tracebench's readers, though its file did not.
		edited := known && it.digest != partner.digest && (!sameData || base.mayDiffer)
		if resized || edited || partner.void && !it.void {
			m.removed = append(m.removed, it)
			continue
		}
		unverified = unverified || !known
		taken[queue[0]] = true
		kept = append(kept, it)
		partners = append(partners, partner)
	}
	for i, it := range next.items {
		if !taken[i] {
			m.added = append(m.added, it)
		}
	}
	if len(kept) == 0 {
		return m, fmt.Errorf("got no %s that is the same in %s and %s: evaluate both on the same data",
			noun, base.source, next.source)
	}
	if unverified && !sameData && !base.mayDiffer {
		// With no item added or removed, one was edited, and nothing says which.
		if len(m.added)+len(m.removed) == 0 || base.scenarios {
			return m, differs(base, next, "other data, with digest", short(next.data.Digest), short(base.data.Digest),
				"evaluate both on the same data")
		}
		// An edit to an answer key could hide behind an added trace.
		if base.section.reference != nil && len(m.removed) == 0 && !r.Thresholds.AllowRemoved {
			return m, fmt.Errorf("got other data in %s than in %s, and a result too old to show an edited %s: "+
				"evaluate it again, or accept that with --allow-removed", next.source, base.source, noun)
		}
		r.Warn(fmt.Sprintf("%s: the data changed and a result has no digest of each %s, so an edit to one would not show",
			next.dataset, noun))
	}
	m.pairing = pairUp(base, next, kept, partners)
	return m, nil
}

// checkAlike refuses two rows that were not measured in one way.
func (r *Result) checkAlike(base, next *series) error {
	switch {
	case base.data.Digest == "" || next.data.Digest == "":
		return errors.New("got a result whose provenance has no digest of this data: evaluate again")
	case base.unit != next.unit:
		return differs(base, next, "unit", next.unit, base.unit, "evaluate both with the same --unit")
	case base.scenarios != next.scenarios:
		return differs(base, next, "a result of", next.command, base.command, "make both with one command")
	case !base.scenarios && !maps.Equal(base.data.Parameters, next.data.Parameters):
		return differs(base, next, "data drawn with", settings(next.data.Parameters), settings(base.data.Parameters),
			"evaluate both on the same sample, with the same flags")
	}
	was, now := base.policy, next.policy
	if (was == "") != (now == "") || was == "" && base.rules != "" {
		r.Warn(next.dataset + ": a result has no digest of its policy, so only the names of the rules were compared")
		was, now = base.rules, next.rules
	} else {
		was, now = short(was), short(now)
	}
	if was == now {
		return nil
	}
	if !r.Thresholds.AllowPolicyChange {
		return differs(base, next, "the policy", now, was,
			"use one policy for both, or accept that with --allow-policy-change")
	}
	r.Grounds.noteSettings(map[string]string{"policy rules": was}, map[string]string{"policy rules": now})
	return nil
}

func differs[T string | int](base, next *series, what string, got, want T, cure string) error {
	return fmt.Errorf("got %s %v in %s, want %v as in %s: %s", what, got, next.source, want, base.source, cure)
}

func short(digest string) string { return fmt.Sprintf("%.12s", digest) }

// keySize is that of the item's answer key, or 0 if it has none.
func (s *series) keySize(it item) int {
	if s.section.reference == nil {
		return 0
	}
	return s.section.reference(it.runs[0])
}

// pairUp pairs two lists of items that are in one order.
func pairUp(base, next *series, kept, partners []item) pairing {
	p := pairing{base: new(*base), next: new(*next), partner: make([]int, len(kept))}
	p.base.items = kept
	p.next.items = partners
	for i := range p.partner {
		p.partner[i] = i
	}
	p.tasks = p.byTask(true)
	return p
}

// answered leaves out the items that some run of either side did not answer.
func (p pairing) answered() pairing {
	var kept, partners []item
	for i, it := range p.base.items {
		if partner := p.next.items[p.partner[i]]; it.failure == "" && partner.failure == "" {
			kept = append(kept, it)
			partners = append(partners, partner)
		}
	}
	return pairUp(p.base, p.next, kept, partners)
}

func (s *series) checkAnswered(most float64) error {
	n := s.unanswered()
	total := len(s.items)
	noun := s.section.noun
	if s.asked > 0 {
		n = s.lapses
		total = s.asked
		noun += " run"
	}
	if float64(n) <= most*float64(total)+stats.Slack {
		return nil
	}
	example := ""
	if i := slices.IndexFunc(s.items, func(it item) bool { return it.failure != "" }); i >= 0 {
		example = fmt.Sprintf(" (the first is %s: %s)", s.items[i].id, s.items[i].failure)
	}
	return fmt.Errorf("%s: %s in %s left %d of %d %ss unanswered, want a share of at most %g: "+
		"evaluate again, or raise --max-unanswered%s", s.dataset, s.method, s.source, n, total, noun, most, example)
}

func idsOf(items []item) []string {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.id
	}
	return ids
}
