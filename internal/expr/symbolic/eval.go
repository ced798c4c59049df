package symbolic

import (
	"fmt"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/smt"
)

// A Scope gives the value of a reference, or nil. Key is that of an expr.OpEntry.
type Scope func(reference *expr.Expr, key *Value) *Value

// With returns the scope with one more name.
func (scope Scope) With(name string, v *Value) Scope {
	return func(reference *expr.Expr, key *Value) *Value {
		if reference.Name == name {
			return v
		}
		return scope(reference, key)
	}
}

// Eval returns the value of an expression, and a condition that holds whenever
// its real evaluation succeeds on lists of the space's Lengths.
func (s *Space) Eval(e *expr.Expr, scope Scope) (v *Value, ok smt.Term) {
	// A policy's expression is typed throughout, and has no loop to keep.
	if e.Type != "" || len(e.Args) == 0 {
		return s.eval(e, scope)
	}
	key, known := s.closure(e, scope)
	r, seen := s.results[key]
	if seen {
		return r.value, r.ok
	}
	r.value, r.ok = s.fold(e, known)
	if r.value == nil {
		r.value, r.ok = s.eval(e, scope)
	}
	r.ok = s.script.Name(r.ok)
	s.results[key] = r
	return r.value, r.ok
}

// closure identifies an expression with the values of its names. It returns
// those too, if all are known.
func (s *Space) closure(e *expr.Expr, scope Scope) (key string, known map[string]any) {
	key, known = e.String(), map[string]any{}
	sure := true
	for _, name := range e.Names() {
		if strings.Contains(name, ".") {
			continue
		}
		v := scope(&expr.Expr{Op: expr.OpVar, Name: name}, nil)
		if v != nil {
			key += fmt.Sprint("\x00", s.serial(v))
			known[name] = v.known
		}
		sure = sure && v != nil && v.isKnown
	}
	if !sure {
		return key, nil
	}
	return key, known
}

// fold evaluates an expression of known values, or returns nil.
func (s *Space) fold(e *expr.Expr, known map[string]any) (*Value, smt.Term) {
	if known == nil {
		return nil, smt.False
	}
	v, err := e.Eval(func(reference *expr.Expr, _ string) (any, bool) { return known[reference.Name], true })
	if err != nil {
		// It may be a timestamp, which is a good operand but no result.
		return nil, smt.False
	}
	return s.Literal(v), smt.True
}

func (s *Space) eval(e *expr.Expr, scope Scope) (*Value, smt.Term) {
	if e.Binds() {
		return s.loop(e, scope)
	}
	args := make([]*Value, len(e.Args))
	oks := make([]smt.Term, len(e.Args))
	for i, arg := range e.Args {
		args[i], oks[i] = s.Eval(arg, scope)
	}
	switch {
	case e.Op == expr.OpLiteral:
		if v, err := expr.Read(e.Value, e.Type); err == nil && expr.IsJSON(v) {
			return s.Literal(v), smt.True
		}
		return s.Fresh("a literal that is not of its type"), smt.True
	case e.IsReference():
		return s.reference(e, args, scope), smt.And(oks...)
	case e.Op == expr.OpIf:
		return s.choose(args, oks)
	case e.Op == expr.OpAnd, e.Op == expr.OpOr:
		decisive := e.Op == expr.OpOr
		decided := smt.Or(s.decides(decisive, args[0], oks[0]), s.decides(decisive, args[1], oks[1]))
		return s.connect(decisive, decided, smt.And(oks[0], oks[1], s.IsBool(args[0]), s.IsBool(args[1])))
	}
	v, ok := s.operate(e, args)
	return v, smt.And(append(oks, ok)...)
}

func (s *Space) reference(e *expr.Expr, args []*Value, scope Scope) *Value {
	var key *Value
	if e.Op == expr.OpEntry {
		key = args[0]
	}
	if v := scope(e, key); v != nil {
		return v
	}
	// One of CEL's types, as in type(x) == string.
	return s.opaqueResult("the name " + e.Name)
}

func (s *Space) choose(a []*Value, oks []smt.Term) (*Value, smt.Term) {
	holds, decided := s.IsTrue(a[0]), smt.And(oks[0], s.IsBool(a[0]))
	ok := smt.And(decided, smt.Ite(holds, oks[1], oks[2]))
	if decided != smt.True {
		ok = smt.Or(ok, smt.And(oks[1], oks[2], s.Same(a[1], a[2])))
	}
	return s.If(holds, a[1], a[2]), ok
}

// decides says that an operand settles || if decisive is true, and else &&.
func (s *Space) decides(decisive bool, v *Value, ok smt.Term) smt.Term {
	return smt.And(ok, s.is(v, s.identity(s.Literal(decisive))))
}

// connect lets one decisive operand hide the failures of the others. An operand
// may have failed for a reason that is not encoded, but then the whole fails too
// unless another one decides it in the same way.
func (s *Space) connect(decisive bool, decided, allOK smt.Term) (*Value, smt.Term) {
	decided = s.script.Name(decided)
	return s.Bool(smt.Eq(decided, smt.BoolOf(decisive))), smt.Or(decided, allOK)
}

func (s *Space) loop(e *expr.Expr, scope Scope) (*Value, smt.Term) {
	over, ok := s.Eval(e.Args[0], scope)
	parts, within := s.Elements(over)
	ok = smt.And(ok, within)
	at := func(body *expr.Expr, item Element) (*Value, smt.Term) {
		return s.Eval(body, scope.With(e.Name, item.Value))
	}
	testable := func(item Element) smt.Term {
		v, ok := at(e.Args[1], item)
		return smt.And(ok, s.IsBool(v))
	}
	switch e.Op {
	case expr.OpSortBy:
		return s.Fresh("a sorted list"), ok
	case expr.OpAll, expr.OpExists:
		decisive := e.Op == expr.OpExists
		decided := s.Any(parts, func(item Element) smt.Term {
			v, ok := at(e.Args[1], item)
			return s.decides(decisive, v, ok)
		})
		v, settled := s.connect(decisive, decided, s.Every(parts, testable))
		return v, smt.And(ok, settled)
	}
	if e.Op != expr.OpMap || len(e.Args) == 3 {
		ok = smt.And(ok, s.Every(parts, testable))
		parts = s.Where(parts, func(item Element) smt.Term {
			v, _ := at(e.Args[1], item)
			return s.IsTrue(v)
		})
	}
	switch e.Op {
	case expr.OpFilter:
		return s.List(parts), ok
	case expr.OpExistsOne:
		return s.Bool(smt.Eq(s.total(parts), smt.IntOf(1))), ok
	}
	body := e.Args[len(e.Args)-1]
	computed := s.Every(parts, func(item Element) smt.Term {
		_, ok := at(body, item)
		return ok
	})
	results := s.replace(parts, func(item Element) *Value {
		v, _ := at(body, item)
		return v
	})
	return s.List(results), smt.And(ok, computed)
}
