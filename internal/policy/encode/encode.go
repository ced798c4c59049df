// Package encode gives a world model's calls their meaning as SMT terms, the
// same meaning that policy.State gives to concrete calls.
//
// Ids and enums are Ints. A map is an unconstrained function for its initial
// contents under one if-then-else for each write, which lets the order of the
// writes be symbolic too.
package encode

import (
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
)

// firstCode keeps interned strings away from the small numbers that solvers
// favour, so that an id equals a literal in a counterexample only if it must.
const firstCode = 1_000_000

// An Encoder adds one model's calls to one script. All its runs start from the
// same initial state.
type Encoder struct {
	// Space translates the model's expressions, and any others in the same script.
	Space *symbolic.Space

	model   *policy.Model
	script  *smt.Script
	codes   map[string]smt.Term
	strings map[smt.Term]string
	facts   map[string]func(key smt.Term) smt.Term
	sizes   []smt.Term
}

// New returns an encoder. It declares a state variable only when a call uses it.
func New(m *policy.Model, script *smt.Script, lengths symbolic.Lengths) *Encoder {
	e := &Encoder{
		model: m, script: script,
		codes: map[string]smt.Term{}, strings: map[smt.Term]string{}, facts: map[string]func(smt.Term) smt.Term{},
	}
	e.Space = symbolic.New(script, e.Intern, lengths)
	return e
}

// Sort returns the sort of a value of type t. A list is known by its size.
func Sort(t expr.Type) smt.Sort {
	switch t {
	case expr.Bool:
		return smt.Bool
	case expr.Number:
		return smt.Real
	}
	return smt.Int
}

// ListsAtMost says that no list of the calls so far has more than n elements.
// Left alone, a solver may pick a size too large to decode. Add this to a goal
// to get a readable run; a proof under it holds for such lists only.
func (e *Encoder) ListsAtMost(n int) smt.Term {
	var short []smt.Term
	for _, size := range e.sizes {
		short = append(short, smt.Le(size, smt.IntOf(n)))
	}
	return smt.And(short...)
}

// Intern returns the Int literal that stands for a string.
func (e *Encoder) Intern(s string) smt.Term {
	code, ok := e.codes[s]
	if !ok {
		code = smt.IntOf(firstCode + len(e.codes))
		e.codes[s], e.strings[code] = code, s
	}
	return code
}

// Literal returns the term for a JSON value of type t, read as the concrete
// evaluator reads it. It returns false if the value is not of that type.
func (e *Encoder) Literal(value any, t expr.Type) (smt.Term, bool) {
	value, err := expr.Read(value, t)
	if err != nil {
		return smt.Term{}, false
	}
	return e.Term(e.Space.Literal(value), t), true
}

// initial returns what a place holds before any call.
func (e *Encoder) initial(p place) smt.Term {
	fact, ok := e.facts[p.v.Name]
	if !ok {
		var value smt.Term
		fact = func(smt.Term) smt.Term { return value }
		switch note := "initial " + p.v.Name; {
		case p.v.Initial != nil:
			value, _ = e.Literal(p.v.Initial, p.v.Type)
		case p.v.Map:
			entry := e.script.Function(Sort(p.v.Type), note, smt.Int)
			fact = func(key smt.Term) smt.Term { return entry(key) }
		default:
			value = e.script.Declare(Sort(p.v.Type), note)
		}
		e.facts[p.v.Name] = fact
	}
	return fact(p.key)
}

// noKey is the key of a variable that is no map.
var noKey = smt.IntOf(0)

// A place is a variable, or one entry of a map.
type place struct {
	v   *policy.Var
	key smt.Term
}

// A write puts a value at a place, if its condition holds.
type write struct {
	place
	when, value smt.Term
}
