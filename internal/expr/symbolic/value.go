// Package symbolic translates expressions into SMT terms, on JSON values that
// are not known yet. It is the solver's side of package expr, for workflows and
// policies alike.
//
// Every value has an integer identity, and a key that it shares with all that
// are == to it. Fields, sizes and magnitudes are functions of these. Only what
// is true of this reading is ever asserted, so every real evaluation is among
// the solver's assignments. What is not encoded is left unconstrained.
package symbolic

import (
	"encoding/json"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/smt"
)

// A form is what is sure about a value.
type form int

const (
	opaque  form = iota // term is its identity
	boolean             // term is its truth
	number              // term is its magnitude
	text                // term is its key
	list                // it has parts
	object              // it has parts
	choice              // it is yes if term holds, and else no
)

// A Value is a JSON value. It belongs to one Space.
type Value struct {
	form    form
	term    smt.Term
	parts   []*Part
	yes, no *Value
	// known is the value itself, if isKnown.
	known   any
	isKnown bool

	serial     int
	properties map[string]smt.Term
}

// Known returns the JSON value that v is sure to be, if there is one.
func (v *Value) Known() (any, bool) { return v.known, v.isKnown }

// The identities, and keys, below those of interned strings.
var (
	nullID  = smt.IntOf(-1)
	falseID = smt.IntOf(-2)
	trueID  = smt.IntOf(-3)
)

// Null returns null.
func (s *Space) Null() *Value { return s.null }

// Fresh returns a value about which nothing is known.
func (s *Space) Fresh(note string) *Value { return &Value{term: s.script.Declare(smt.Int, note)} }

// Unknowns returns a value for each index, about which nothing else is known.
func (s *Space) Unknowns(note string) func(index smt.Term) *Value {
	f := s.script.Function(smt.Int, note, smt.Int)
	return func(index smt.Term) *Value { return &Value{term: s.script.Name(f(index))} }
}

// Bool returns true if t holds, and else false.
func (s *Space) Bool(t smt.Term) *Value {
	return &Value{form: boolean, term: s.script.Name(t), known: t == smt.True, isKnown: t == smt.True || t == smt.False}
}

// Number returns the number of a given magnitude.
func (s *Space) Number(magnitude smt.Term) *Value {
	v := &Value{form: number, term: s.script.Name(magnitude)}
	if r, ok := magnitude.Number(); ok {
		v.known, v.isKnown = expr.FromRat(r), true
	}
	return v
}

// Text returns the string that has a given key.
func (s *Space) Text(key smt.Term) *Value { return &Value{form: text, term: key} }

// Literal returns a known JSON value.
func (s *Space) Literal(known any) *Value {
	var v *Value
	switch known := known.(type) {
	case bool:
		return s.Bool(smt.BoolOf(known))
	case string:
		v = s.Text(s.intern(known))
	case json.Number:
		r, err := expr.Rat(known)
		if err != nil {
			return s.Fresh("a number too long to compute with")
		}
		return s.Number(smt.NumberOf(r))
	case []any:
		v = &Value{form: list}
		for _, item := range known {
			v.parts = append(v.parts, Single(Element{Present: smt.True, Value: s.Literal(item)}))
		}
	case map[string]any:
		v = &Value{form: object}
		for _, key := range jsonval.Keys(known) {
			v.parts = append(v.parts, Single(Element{smt.True, s.Literal(key), s.Literal(known[key])}))
		}
	default:
		return s.null
	}
	v.known, v.isKnown = known, true
	return v
}

// If returns yes if cond holds, and else no.
func (s *Space) If(cond smt.Term, yes, no *Value) *Value {
	switch {
	case cond == smt.True || yes == no:
		return yes
	case cond == smt.False:
		return no
	}
	cond = s.script.Name(cond)
	if yes.form != no.form || yes.form >= list {
		return &Value{form: choice, term: cond, yes: yes, no: no}
	}
	s.describe(yes)
	s.describe(no)
	return &Value{form: yes.form, term: s.script.Name(smt.Ite(cond, yes.term, no.term))}
}

// property computes something of a value once, and of a choice from its sides.
func (s *Space) property(v *Value, name string, of func(*Value) smt.Term) smt.Term {
	t, ok := v.properties[name]
	if ok {
		return t
	}
	if v.form == choice {
		t = smt.Ite(v.term, s.property(v.yes, name, of), s.property(v.no, name, of))
	} else {
		t = of(v)
	}
	t = s.script.Name(t)
	if v.properties == nil {
		v.properties = map[string]smt.Term{}
	}
	v.properties[name] = t
	return t
}

// identity is equal for values that are the same JSON. It is made only when it
// is needed, so that a policy's typed expressions stay plain arithmetic.
func (s *Space) identity(v *Value) smt.Term {
	return s.property(v, "identity", func(v *Value) smt.Term {
		var id smt.Term
		switch v.form {
		case opaque:
			return v.term
		case boolean:
			return smt.Ite(v.term, trueID, falseID)
		case number:
			id = s.apply("number", smt.Int, smt.ToReal(v.term))
			key := s.keyOf(id)
			s.assert(smt.And(s.numeric(key), smt.Eq(s.magnitude(key), v.term)))
		case text:
			id = s.apply("text", smt.Int, v.term)
		default:
			id = s.script.Declare(smt.Int, "a list or an object")
			s.assert(smt.Not(s.numeric(s.keyOf(id))))
		}
		if v.form == text || v.form == number && v.isKnown {
			s.assert(smt.Eq(s.keyOf(id), s.Key(v)))
		}
		if v.form != text {
			s.assert(smt.Gt(s.keyOf(id), nullID))
		}
		s.describe(v)
		s.assert(smt.Eq(s.apply("is a number", smt.Bool, id), smt.BoolOf(v.form == number)))
		s.assert(smt.Eq(s.apply("is a list", smt.Bool, id), smt.BoolOf(v.form == list)))
		return id
	})
}

// describe tells the solver whether a known text spells a number, for when an
// unknown value turns out to be that text.
func (s *Space) describe(v *Value) {
	if v.form != text || !v.isKnown || s.functions["key"] == nil {
		return
	}
	_, spells := expr.AsNumber(v.known)
	s.assert(smt.Eq(s.numeric(v.term), smt.BoolOf(spells)))
	if r, err := expr.Rat(v.known); err == nil {
		s.assert(smt.Eq(s.magnitude(v.term), smt.NumberOf(r)))
	}
}

func (s *Space) keyOf(id smt.Term) smt.Term {
	if s.functions["key"] == nil {
		for _, own := range []smt.Term{nullID, falseID, trueID} {
			s.assert(smt.Eq(s.apply("key", smt.Int, own), own))
			s.assert(smt.Not(s.numeric(own)))
		}
	}
	return s.apply("key", smt.Int, id)
}

func (s *Space) numeric(key smt.Term) smt.Term { return s.apply("spells a number", smt.Bool, key) }

func (s *Space) magnitude(key smt.Term) smt.Term { return s.apply("magnitude", smt.Real, key) }

// Key is equal for values that are ==. That of a string or a number is the
// interned code of its text.
func (s *Space) Key(v *Value) smt.Term {
	return s.property(v, "key", func(v *Value) smt.Term {
		switch spelled, ok := jsonval.Scalar(v.known); {
		case ok:
			return s.intern(spelled)
		case v.form == text:
			return v.term
		case v.form == boolean || v == s.null:
			return s.identity(v)
		}
		return s.keyOf(s.identity(v))
	})
}

// is says whether v is null, true or false, whichever has that identity.
func (s *Space) is(v *Value, id smt.Term) smt.Term {
	return s.property(v, "is "+id.String(), func(v *Value) smt.Term {
		switch {
		case v.form == opaque:
			return smt.Eq(s.Key(v), id)
		case v.form == boolean && id != nullID:
			return smt.Eq(v.term, smt.BoolOf(id == trueID))
		}
		return smt.False
	})
}

// IsNull says whether v is null.
func (s *Space) IsNull(v *Value) smt.Term { return s.is(v, nullID) }

// IsTrue says whether v is true.
func (s *Space) IsTrue(v *Value) smt.Term { return s.is(v, trueID) }

// IsBool says whether v is true or false.
func (s *Space) IsBool(v *Value) smt.Term {
	if v.form == boolean {
		return smt.True
	}
	return smt.Or(s.IsTrue(v), s.is(v, falseID))
}

// IsList says whether v is a list.
func (s *Space) IsList(v *Value) smt.Term {
	return s.property(v, "list", func(v *Value) smt.Term {
		if v.form == opaque && !v.isKnown {
			return s.apply("is a list", smt.Bool, v.term)
		}
		return smt.BoolOf(v.form == list)
	})
}

// IsNumber says whether v is a JSON number, and not just a text that spells one.
func (s *Space) IsNumber(v *Value) smt.Term {
	return s.property(v, "number", func(v *Value) smt.Term {
		if v.form == opaque && !v.isKnown {
			return smt.And(s.apply("is a number", smt.Bool, v.term), s.IsNumeric(v))
		}
		return smt.BoolOf(v.form == number)
	})
}

// IsNumeric says whether v is a number or spells one.
func (s *Space) IsNumeric(v *Value) smt.Term {
	return s.property(v, "numeric", func(v *Value) smt.Term {
		if _, spells := expr.AsNumber(v.known); spells || v.form == number {
			return smt.True
		}
		if v.isKnown || v.form != opaque && v.form != text {
			return smt.False
		}
		return s.numeric(s.Key(v))
	})
}

// Magnitude returns the value of v if it IsNumeric, and else anything.
func (s *Space) Magnitude(v *Value) smt.Term {
	return s.property(v, "magnitude", func(v *Value) smt.Term {
		if v.form == number {
			return v.term
		}
		if r, err := expr.Rat(v.known); err == nil {
			return smt.NumberOf(r)
		}
		return s.magnitude(s.Key(v))
	})
}

// Whole returns the magnitude of v as an Int, and says that it is one. The
// negation of that says nothing.
func (s *Space) Whole(v *Value) (whole, isWhole smt.Term) {
	whole = s.apply("whole", smt.Int, s.Key(v))
	return whole, smt.Eq(s.Magnitude(v), whole)
}

// Same says whether two values are the same JSON.
func (s *Space) Same(a, b *Value) smt.Term {
	if a.isKnown && b.isKnown {
		return smt.BoolOf(jsonval.Equal(a.known, b.known))
	}
	return smt.Eq(s.identity(a), s.identity(b))
}

// Equal is ==.
func (s *Space) Equal(a, b *Value) smt.Term {
	switch {
	case a.isKnown && b.isKnown:
		return smt.BoolOf(expr.Equal(a.known, b.known))
	case a == s.null:
		return s.IsNull(b)
	case b == s.null:
		return s.IsNull(a)
	case a.form == b.form && (a.form == boolean || a.form == number || a.form == text):
		return smt.Eq(a.term, b.term)
	}
	equal := smt.Eq(s.Key(a), s.Key(b))
	s.describe(a)
	s.describe(b)
	if numbers := smt.And(s.IsNumber(a), s.IsNumber(b)); numbers != smt.False {
		s.assert(smt.Implies(smt.And(numbers, smt.Eq(s.Magnitude(a), s.Magnitude(b))), equal))
	}
	for _, v := range []*Value{a, b} {
		if v.form == number {
			s.identity(v) // This ties its key to its magnitude.
		}
	}
	return equal
}
