package symbolic

import (
	"github.com/tracebench/tracebench/internal/smt"
)

// Lengths says how a list of unknown length is followed.
type Lengths struct {
	// Exact is the number of its first elements that are followed one by one.
	Exact int
	// Any makes the rest a family. Without it, a longer list fails to evaluate.
	Any bool
}

// A Space makes the values of one script.
type Space struct {
	script  *smt.Script
	intern  func(string) smt.Term
	lengths Lengths
	null    *Value

	functions map[string]func(...smt.Term) smt.Term
	asserted  map[smt.Term]bool
	// results, lookUps and listed keep what was made, so that an expression that
	// is written twice, as in a guard and in the call that it guards, has one value.
	results map[string]result
	lookUps map[lookUp]result
	listed  map[smt.Term][]*Part
	views   map[smt.Term]view
	serials int

	domains   []*domain
	shared    map[smt.Term]*domain
	depth     int
	instances int
	cut       bool
}

// A result is a value, and a condition that holds whenever the real evaluation
// succeeds on lists of the space's Lengths. It may hold more often.
type result struct {
	value *Value
	ok    smt.Term
}

// New returns a space. Intern gives each string its own literal, which is not negative.
func New(script *smt.Script, intern func(string) smt.Term, lengths Lengths) *Space {
	return &Space{
		script: script, intern: intern, lengths: lengths, null: &Value{term: nullID, isKnown: true},
		functions: map[string]func(...smt.Term) smt.Term{}, asserted: map[smt.Term]bool{},
		results: map[string]result{}, lookUps: map[lookUp]result{}, listed: map[smt.Term][]*Part{},
		views: map[smt.Term]view{}, shared: map[smt.Term]*domain{},
	}
}

// Cut reports whether anything has depended on a list's being short.
func (s *Space) Cut() bool { return s.cut }

// apply returns an unconstrained function of some terms: the same one for the same name.
func (s *Space) apply(name string, to smt.Sort, args ...smt.Term) smt.Term {
	if s.functions[name] == nil {
		from := make([]smt.Sort, len(args))
		for i, arg := range args {
			from[i] = arg.Sort()
		}
		s.functions[name] = s.script.Function(to, name, from...)
	}
	return s.script.Name(s.functions[name](args...))
}

func (s *Space) assert(t smt.Term) {
	if !s.asserted[t] {
		s.asserted[t] = true
		s.script.Assert(t)
	}
}

func (s *Space) serial(v *Value) int {
	if v.serial == 0 {
		s.serials++
		v.serial = s.serials
	}
	return v.serial
}
