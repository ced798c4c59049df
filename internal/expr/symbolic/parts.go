package symbolic

import (
	"slices"
	"sync"

	"github.com/tracebench/tracebench/internal/smt"
)

// A list of any length is a family: a function from an index to an element.
// "Some element" gets a new index, a witness, and "every element" is asserted
// of the witnesses alone. That leaves out truths and adds no falsehood, so a
// proof holds for every length, while a satisfying assignment may be no real run.

const (
	// maxDepth stops the chain in which a fact about one witness asks for
	// another. One step reaches the record that a loop's guard looks up.
	maxDepth = 1
	// maxInstances bounds the size of a query.
	maxInstances = 5000
)

// An Element belongs to its list or object only if Present holds.
type Element struct {
	Present smt.Term
	Key     *Value // nil in a list
	Value   *Value
}

// A Part of a list or an object is one element, or a family of any number. The
// parts of a list are in order, but the indices of a family say nothing of theirs.
type Part struct {
	domain *domain // nil for one element
	at     func(index smt.Term) Element
	made   map[smt.Term]Element
	size   func() smt.Term // of a family
}

// A domain has the witnesses that the families over one list share.
type domain struct {
	witnesses []witness
	facts     []*fact
}

type witness struct {
	index smt.Term
	depth int
}

// A fact holds of every index. It has been stated of the first done witnesses.
type fact struct {
	state func(index smt.Term)
	depth int
	done  int
}

// Only is the index of a part that is one element.
var Only = smt.IntOf(0)

// Single returns the part that is e.
func Single(e Element) *Part { return &Part{at: func(smt.Term) Element { return e }} }

// IsFamily reports whether p stands for any number of elements.
func (p *Part) IsFamily() bool { return p.domain != nil }

// HasFamily reports whether some part is a family.
func HasFamily(parts []*Part) bool { return slices.ContainsFunc(parts, (*Part).IsFamily) }

// At returns the element at an index, the same one each time.
func (p *Part) At(index smt.Term) Element {
	e, ok := p.made[index]
	if !ok {
		e = p.at(index)
		if p.made == nil {
			p.made = map[smt.Term]Element{}
		}
		p.made[index] = e
	}
	return e
}

// Map changes each element of a part. It may take one away, but add none.
func (s *Space) Map(p *Part, change func(index smt.Term, e Element) Element) *Part {
	mapped := &Part{domain: p.domain}
	mapped.at = func(index smt.Term) Element {
		e := change(index, p.At(index))
		e.Present = s.script.Name(e.Present)
		return e
	}
	mapped.size = sync.OnceValue(func() smt.Term {
		size := s.count(mapped)
		s.assert(smt.Le(size, p.size()))
		return size
	})
	return mapped
}

// count returns a size for a family of which only the elements are known.
func (s *Space) count(p *Part) smt.Term {
	size := s.script.Declare(smt.Int, "the size of a family")
	s.assert(smt.Ge(size, smt.IntOf(0)))
	s.assert(smt.Eq(smt.Gt(size, smt.IntOf(0)), s.Any([]*Part{p}, always)))
	return size
}

func always(Element) smt.Term { return smt.True }

// replace gives each element another value, and so keeps the size.
func (s *Space) replace(parts []*Part, value func(Element) *Value) []*Part {
	replaced := make([]*Part, len(parts))
	for i, p := range parts {
		replaced[i] = s.Map(p, func(_ smt.Term, e Element) Element { return Element{Present: e.Present, Value: value(e)} })
		replaced[i].size = p.size
	}
	return replaced
}

// Where keeps the elements that pass a test.
func (s *Space) Where(parts []*Part, test func(Element) smt.Term) []*Part {
	kept := make([]*Part, len(parts))
	for i, p := range parts {
		kept[i] = s.Map(p, func(_ smt.Term, e Element) Element {
			if e.Present != smt.False {
				e.Present = smt.And(e.Present, test(e))
			}
			return e
		})
	}
	return kept
}

// onlyIf keeps all the elements or none.
func (s *Space) onlyIf(cond smt.Term, parts []*Part) []*Part {
	if cond == smt.False {
		return nil
	}
	kept := s.Where(parts, func(Element) smt.Term { return cond })
	for i, p := range parts {
		kept[i].size = func() smt.Term { return smt.Ite(cond, p.size(), smt.IntOf(0)) }
	}
	return kept
}

func (s *Space) newDomain() *domain {
	d := &domain{}
	s.domains = append(s.domains, d)
	return d
}

// domainOf lets an object, its keys and its values share their witnesses.
func (s *Space) domainOf(v *Value) *domain {
	if of, ok := s.views[v.term]; ok {
		v = of.object
	}
	if s.shared[v.term] == nil {
		s.shared[v.term] = s.newDomain()
	}
	return s.shared[v.term]
}

// Family returns a family of unknown values, of any size.
func (s *Space) Family(note string) *Part { return s.rest(s.Fresh(note), 0) }

// rest returns the family of an opaque list's elements from an index on.
func (s *Space) rest(v *Value, from int) *Part {
	size, first := s.Size(v), smt.IntOf(from)
	p := &Part{domain: s.domainOf(v)}
	p.at = func(index smt.Term) Element {
		return Element{Present: smt.And(smt.Le(first, index), smt.Lt(index, size)), Value: s.item(v, index)}
	}
	p.size = func() smt.Term { return smt.Ite(smt.Gt(size, first), smt.Sub(size, first), smt.IntOf(0)) }
	// The first element is the witness that there is one.
	s.note(p, first)
	return p
}

// note makes an index a witness of a family.
func (s *Space) note(p *Part, index smt.Term) {
	noted := func(w witness) bool { return w.index == index }
	if p.IsFamily() && s.depth <= maxDepth && !slices.ContainsFunc(p.domain.witnesses, noted) {
		p.domain.witnesses = append(p.domain.witnesses, witness{index, s.depth})
	}
}

// Witness returns an index that may be any of a part's.
func (s *Space) Witness(p *Part) smt.Term {
	if !p.IsFamily() {
		return Only
	}
	index := s.script.Declare(smt.Int, "a witness")
	s.note(p, index)
	return index
}

// ForEach calls state with the index of one element at once, and with those of
// a family's witnesses during Settle.
func (s *Space) ForEach(p *Part, state func(index smt.Term)) {
	if !p.IsFamily() {
		state(Only)
	} else if s.depth <= maxDepth {
		p.domain.facts = append(p.domain.facts, &fact{state: state, depth: s.depth})
	}
}

// Settle states what holds of every element, of each witness so far.
func (s *Space) Settle() {
	for before := -1; s.instances > before; {
		before = s.instances
		// Stating a fact can add domains, facts and witnesses.
		for i := 0; i < len(s.domains); i++ {
			s.settle(s.domains[i])
		}
	}
	s.depth = 0
}

func (s *Space) settle(d *domain) {
	for i := 0; i < len(d.facts); i++ {
		f := d.facts[i]
		for ; f.done < len(d.witnesses) && s.instances < maxInstances; f.done++ {
			w := d.witnesses[f.done]
			s.instances++
			s.depth = max(f.depth, w.depth) + 1
			f.state(w.index)
		}
	}
}

// EveryIndex says that a condition holds at each index of a part. Its negation says nothing.
func (s *Space) EveryIndex(p *Part, holds func(index smt.Term) smt.Term) smt.Term {
	if !p.IsFamily() {
		return holds(Only)
	}
	all := s.script.Declare(smt.Bool, "every element")
	s.ForEach(p, func(index smt.Term) { s.assert(smt.Implies(all, holds(index))) })
	return all
}

// Every says that all the elements pass a test. Its negation says nothing.
func (s *Space) Every(parts []*Part, test func(Element) smt.Term) smt.Term {
	var all []smt.Term
	for _, p := range parts {
		all = append(all, s.EveryIndex(p, func(index smt.Term) smt.Term {
			e := p.At(index)
			if e.Present == smt.False {
				return smt.True
			}
			return smt.Implies(e.Present, test(e))
		}))
	}
	return s.script.Name(smt.And(all...))
}

// find returns, for each part, an element that passes a test if the part has one.
func (s *Space) find(parts []*Part, test func(Element) smt.Term) []Element {
	var found []Element
	for _, p := range s.Where(parts, test) {
		e := p.At(s.Witness(p))
		if p.IsFamily() {
			s.ForEach(p, func(index smt.Term) { s.assert(smt.Implies(p.At(index).Present, e.Present)) })
		}
		if e.Present != smt.False {
			found = append(found, e)
		}
	}
	return found
}

// Any says whether some element passes a test.
func (s *Space) Any(parts []*Part, test func(Element) smt.Term) smt.Term {
	var present []smt.Term
	for _, e := range s.find(parts, test) {
		present = append(present, e.Present)
	}
	return s.script.Name(smt.Or(present...))
}

// Some returns an element that passes a test, which is Present if there is one.
func (s *Space) Some(parts []*Part, test func(Element) smt.Term) Element {
	return s.firstOf(s.find(parts, test))
}

func (s *Space) firstOf(elements []Element) Element {
	first := Element{Present: smt.False, Value: s.null}
	for i, e := range slices.Backward(elements) {
		if i < len(elements)-1 {
			e.Value = s.If(e.Present, e.Value, first.Value)
		}
		first = Element{Present: s.script.Name(smt.Or(e.Present, first.Present)), Value: e.Value}
	}
	return first
}

// unique keeps one element of those with the same key: that of the earliest part.
// With traced, the element kept in place of a witness is a witness too.
func (s *Space) unique(parts []*Part, keyOf func(Element) *Value, traced bool) []*Part {
	kept := make([]*Part, len(parts))
	for i, p := range parts {
		if p.IsFamily() {
			p = s.uniqueWithin(p, keyOf, traced)
		}
		kept[i] = s.Where([]*Part{p}, func(e Element) smt.Term {
			return smt.Not(s.Any(parts[:i], func(earlier Element) smt.Term { return s.Equal(keyOf(earlier), keyOf(e)) }))
		})[0]
	}
	return kept
}

func (s *Space) uniqueWithin(p *Part, keyOf func(Element) *Value, traced bool) *Part {
	survivors := map[smt.Term]bool{}
	survivor := s.script.Function(smt.Int, "the index kept for a key", smt.Int)
	return s.Map(p, func(index smt.Term, e Element) Element {
		key := s.Key(keyOf(e))
		at := s.script.Name(survivor(key))
		kept := p.At(at)
		survivors[at] = true
		if traced && !survivors[index] {
			s.note(p, at)
		}
		s.assert(smt.Implies(e.Present, smt.And(kept.Present, smt.Eq(s.Key(keyOf(kept)), key))))
		e.Present = smt.And(e.Present, smt.Eq(at, index))
		return e
	})
}
