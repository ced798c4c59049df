package symbolic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/tracebench/tracebench/internal/smt"
)

// List returns the list of the elements that are present.
func (s *Space) List(parts []*Part) *Value { return &Value{form: list, parts: parts} }

// Object returns an object. Of two elements with one key the later wins.
func (s *Space) Object(parts []*Part) *Value {
	var keyed []*Part
	for _, p := range slices.Backward(parts) {
		keyed = append(keyed, s.Map(p, func(_ smt.Term, e Element) Element {
			e.Key = s.asKey(e.Key)
			return e
		}))
	}
	return &Value{form: object, parts: s.unique(keyed, keyOfElement, false)}
}

func keyOfElement(e Element) *Value { return e.Key }

func valueOfElement(e Element) *Value { return e.Value }

// asKey spells a key as JSON must: as text.
func (s *Space) asKey(v *Value) *Value {
	if v.form == text {
		// A copy, by which a key that a loop takes from the object is known again.
		return &Value{form: text, term: v.term, known: v.known, isKnown: v.isKnown}
	}
	word := smt.Ite(s.IsTrue(v), s.intern("true"), s.intern("false"))
	return s.Text(s.script.Name(smt.Ite(s.IsBool(v), word, s.Key(v))))
}

// Size returns the length of a list, an object or a string. Lengths does not limit it.
func (s *Space) Size(v *Value) smt.Term {
	return s.property(v, "size", func(v *Value) smt.Term {
		if v.form == list || v.form == object {
			return s.total(v.parts)
		}
		size := s.apply("size", smt.Int, s.identity(v))
		s.assert(smt.Ge(size, smt.IntOf(0)))
		return size
	})
}

// Sized returns a list that may only be measured.
func (s *Space) Sized(size smt.Term) *Value {
	return &Value{form: list, properties: map[string]smt.Term{"size": size}}
}

func (s *Space) total(parts []*Part) smt.Term {
	total := smt.IntOf(0)
	for _, p := range parts {
		if p.IsFamily() {
			total = smt.Add(total, p.size())
		} else {
			total = smt.Add(total, smt.Ite(p.At(Only).Present, smt.IntOf(1), smt.IntOf(0)))
		}
	}
	return s.script.Name(total)
}

// Elements returns what a loop over v sees: a list's elements or an object's keys.
func (s *Space) Elements(v *Value) (parts []*Part, ok smt.Term) {
	switch {
	case v.form == list:
		return v.parts, smt.True
	case v.form == object:
		return s.Elements(s.entries(v, keyOfElement, "keys"))
	case v.form == choice:
		yes, yesOK := s.Elements(v.yes)
		no, noOK := s.Elements(v.no)
		return slices.Concat(s.onlyIf(v.term, yes), s.onlyIf(smt.Not(v.term), no)), smt.Ite(v.term, yesOK, noOK)
	case v.form != opaque || v.isKnown:
		return nil, smt.False
	}
	ok = smt.Not(s.IsNull(v))
	if !s.lengths.Any {
		s.cut = true
		ok = smt.And(ok, smt.Le(s.Size(v), smt.IntOf(s.lengths.Exact)))
	}
	if parts, seen := s.listed[v.term]; seen {
		return parts, ok
	}
	for i := range s.lengths.Exact {
		at := smt.IntOf(i)
		parts = append(parts, Single(Element{Present: smt.Lt(at, s.Size(v)), Value: s.item(v, at)}))
	}
	if s.lengths.Any {
		parts = append(parts, s.rest(v, s.lengths.Exact))
	}
	s.listed[v.term] = parts
	return parts, ok
}

// item is what a loop over an opaque value sees at an index.
func (s *Space) item(v *Value, index smt.Term) *Value {
	item := &Value{term: s.apply("item", smt.Int, v.term, index)}
	if of, ok := s.views[v.term]; ok {
		key := s.item(of.object, index)
		value, _ := s.Index(of.object, key)
		s.assert(s.Same(item, of.side(Element{Key: key, Value: value})))
	}
	return item
}

// A view is the keys or the values of an opaque object, in the order of a loop over it.
type view struct {
	object *Value
	side   func(Element) *Value
}

// entries lists an object's keys or its values. They come sorted by key, which
// for unknown keys is any order, the same one for both.
func (s *Space) entries(v *Value, side func(Element) *Value, name string) *Value {
	switch {
	case v.form == choice:
		return s.If(v.term, s.entries(v.yes, side, name), s.entries(v.no, side, name))
	case v.form == object && len(v.parts) <= 1:
		return s.List(s.replace(v.parts, side))
	case v.form != object || HasFamily(v.parts):
		all := s.opaqueResult(name, v)
		s.assert(smt.Eq(s.Size(all), s.Size(v)))
		if v.form == opaque {
			s.views[all.term] = view{v, side}
		}
		return all
	}
	unknownKey := func(p *Part) bool { return !p.At(Only).Key.isKnown }
	if slices.ContainsFunc(v.parts, unknownKey) {
		return s.List(s.shuffle(v, s.replace(v.parts, side)))
	}
	sorted := slices.SortedStableFunc(slices.Values(v.parts), func(a, b *Part) int {
		return cmp.Compare(a.At(Only).Key.known.(string), b.At(Only).Key.known.(string))
	})
	return s.List(s.replace(sorted, side))
}

// shuffle puts single elements in an unknown order, the same one for the same owner.
func (s *Space) shuffle(owner *Value, parts []*Part) []*Part {
	var shuffled []*Part
	var picks []smt.Term
	for place := range parts {
		pick := s.apply("place "+strconv.Itoa(place), smt.Int, smt.IntOf(s.serial(owner)))
		s.assert(smt.And(smt.Ge(pick, smt.IntOf(0)), smt.Lt(pick, smt.IntOf(len(parts)))))
		picked := parts[0].At(Only)
		for i := 1; i < len(parts); i++ {
			here, e := smt.Eq(pick, smt.IntOf(i)), parts[i].At(Only)
			picked.Present = s.script.Name(smt.Ite(here, e.Present, picked.Present))
			picked.Value = s.If(here, e.Value, picked.Value)
		}
		shuffled = append(shuffled, Single(picked))
		picks = append(picks, pick)
	}
	s.assert(smt.Distinct(picks...))
	return shuffled
}

type lookUp struct {
	in  *Value
	key smt.Term
}

// Index returns a field of an object or an element of a list, and says whether there is one.
func (s *Space) Index(v, key *Value) (part *Value, found smt.Term) {
	asked := lookUp{v, s.Key(key)}
	r, ok := s.lookUps[asked]
	if !ok {
		r.value, r.ok = s.index(v, key)
		s.lookUps[asked] = r
	}
	return r.value, r.ok
}

func (s *Space) index(v, key *Value) (*Value, smt.Term) {
	var e Element
	switch {
	case v.form == choice:
		yes, yesOK := s.Index(v.yes, key)
		no, noOK := s.Index(v.no, key)
		return s.If(v.term, yes, no), s.script.Name(smt.Ite(v.term, yesOK, noOK))
	case v.form == opaque && !v.isKnown:
		return s.indexOpaque(v, key)
	case v.form == object:
		e = s.field(v, key)
	case v.form == list && HasFamily(v.parts):
		wanted := s.opaqueResult("element", v, key)
		e = s.Some(v.parts, func(e Element) smt.Term { return s.Same(e.Value, wanted) })
	case v.form == list:
		var matches []Element
		for i, p := range v.parts {
			e := p.At(Only)
			e.Present = smt.And(e.Present, smt.Eq(s.Magnitude(key), s.total(v.parts[:i])))
			if e.Present != smt.False {
				matches = append(matches, e)
			}
		}
		e = s.firstOf(matches)
	default:
		return s.null, smt.False
	}
	return e.Value, e.Present
}

func (s *Space) field(v, key *Value) Element {
	// A key that came from the object needs no new witness.
	if len(v.parts) == 1 && v.parts[0].IsFamily() {
		for _, e := range v.parts[0].made {
			if e.Key == key {
				found := smt.Or(e.Present, s.script.Declare(smt.Bool, "the key is elsewhere"))
				return Element{Present: found, Value: s.If(e.Present, e.Value, s.Fresh("the value elsewhere"))}
			}
		}
	}
	name := s.asKey(key)
	return s.Some(v.parts, func(e Element) smt.Term { return s.Equal(e.Key, name) })
}

func (s *Space) indexOpaque(v, key *Value) (*Value, smt.Term) {
	part := &Value{term: s.apply("part", smt.Int, v.term, s.Key(key))}
	found := smt.And(smt.Not(s.IsNull(v)), s.apply("has", smt.Bool, v.term, s.Key(key)))
	if n, ok := key.known.(json.Number); ok {
		if i, err := strconv.Atoi(string(n)); err == nil && i >= 0 {
			at := smt.IntOf(i)
			listed := smt.And(s.Same(part, s.item(v, at)), smt.Eq(found, smt.Lt(at, s.Size(v))))
			s.assert(smt.Implies(smt.And(s.IsList(v), smt.Not(s.IsNull(v))), listed))
		}
	}
	return part, found
}

// flatten opens one level, and keeps an element that is no list.
func (s *Space) flatten(parts []*Part) (*Value, smt.Term) {
	var flat []*Part
	ok := smt.True
	for _, p := range parts {
		if p.IsFamily() {
			flat = append(flat, s.flattenFamily(p))
			continue
		}
		inner, within := s.open(p.At(Only))
		flat = append(flat, inner...)
		ok = smt.And(ok, within)
	}
	return s.List(flat), ok
}

func (s *Space) open(e Element) (parts []*Part, ok smt.Term) {
	nested := s.script.Name(smt.And(e.Present, s.IsList(e.Value)))
	itself := Single(Element{Present: smt.And(e.Present, smt.Not(nested)), Value: e.Value})
	if nested == smt.False {
		return []*Part{itself}, smt.True
	}
	inner, within := s.Elements(e.Value)
	return append(s.onlyIf(nested, inner), itself), smt.Implies(nested, within)
}

// flattenFamily numbers the inner elements in some way: an index stands for an
// outer index, one of that element's parts, and an index in that part.
func (s *Space) flattenFamily(outer *Part) *Part {
	coordinate := func(note string) func(smt.Term) smt.Term {
		f := s.script.Function(smt.Int, note, smt.Int)
		return func(index smt.Term) smt.Term { return s.script.Name(f(index)) }
	}
	outerIndex, partNumber, innerIndex := coordinate("outer index"), coordinate("part"), coordinate("inner index")
	flat := &Part{domain: s.newDomain()}
	flat.at = func(index smt.Term) Element {
		s.note(outer, outerIndex(index))
		parts, _ := s.open(outer.At(outerIndex(index)))
		var options []Element
		for i, p := range parts {
			at := Only
			if p.IsFamily() {
				at = innerIndex(index)
				s.note(p, at)
			}
			e := p.At(at)
			e.Present = smt.And(e.Present, smt.Eq(partNumber(index), smt.IntOf(i)))
			options = append(options, e)
		}
		return s.firstOf(options)
	}
	flat.size = sync.OnceValue(func() smt.Term { return s.count(flat) })
	return flat
}
