package expr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/jsonval"
)

// Vars gives the JSON value of a name, if it has one.
type Vars func(name string) (any, bool)

// A Scope gives the JSON value of a reference, if it has one. Key is that of an OpEntry.
type Scope func(reference *Expr, key string) (any, bool)

// Eval returns the JSON value of a source.
func Eval(source string, vars Vars) (any, error) {
	e, err := Parse(source)
	if err != nil {
		return nil, err
	}
	return e.Eval(func(reference *Expr, _ string) (any, bool) { return vars(reference.Name) })
}

// Eval returns the JSON value of e. What stops a workflow is what a policy calls
// unknown: an error. Only &&, ||, ?:, all and exists can give a value in spite of
// one, and only if the value would be the same whatever had stood in its place.
func (e *Expr) Eval(scope Scope) (any, error) {
	ev := evaluator{scope: scope}
	v, err := ev.eval(e)
	if err == nil && ev.foreign {
		err = wantJSON(v)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

type evaluator struct {
	scope Scope
	// bound holds the variables of the loops under way, innermost last.
	bound []binding
	// foreign is set once a value that is not JSON has been made.
	foreign bool
}

type binding struct {
	name  string
	value any
}

// An unboundError is made often and seldom read, so it formats nothing until then.
type unboundError struct{ reference *Expr }

func (e unboundError) Error() string { return "no such attribute: " + e.reference.String() }

func (ev *evaluator) eval(e *Expr) (any, error) {
	switch {
	case e.Op == OpLiteral:
		ev.foreign = ev.foreign || isForeign(e.Value)
		return Read(e.Value, e.Type)
	case e.IsReference():
		return ev.reference(e)
	case e.Op == OpAnd, e.Op == OpOr:
		return connect(e.Op == OpOr, len(e.Args), func(i int) (any, error) { return ev.eval(e.Args[i]) })
	case e.Op == OpIf:
		return ev.choose(e)
	case e.Binds():
		return ev.loop(e)
	}
	args := make([]any, len(e.Args))
	for i, arg := range e.Args {
		v, err := ev.eval(arg)
		if err != nil {
			return nil, err
		}
		args[i] = v
	}
	v, err := e.Apply(args)
	ev.foreign = ev.foreign || isForeign(v)
	return v, err
}

func (ev *evaluator) reference(e *Expr) (any, error) {
	for _, b := range slices.Backward(ev.bound) {
		if b.name == e.Name {
			return b.value, nil
		}
	}
	key := ""
	if e.Op == OpEntry {
		v, err := ev.eval(e.Args[0])
		if err != nil {
			return nil, err
		}
		key, _ = jsonval.Scalar(v)
	}
	if v, ok := ev.scope(e, key); ok {
		return Read(v, e.Type)
	}
	if e.Type == "" && slices.Contains(typeNames, e.Name) {
		ev.foreign = true
		return delegate(e, nil)
	}
	return nil, unboundError{e}
}

// connect is || over n operands if decisive is true, and else &&.
func connect(decisive bool, n int, operand func(i int) (any, error)) (any, error) {
	var failure error
	for i := range n {
		holds, err := condition(operand(i))
		if err == nil && holds == decisive {
			return decisive, nil
		}
		failure = cmp.Or(failure, err)
	}
	return !decisive, failure
}

func condition(v any, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	return truth(v)
}

func (ev *evaluator) choose(e *Expr) (any, error) {
	holds, failure := condition(ev.eval(e.Args[0]))
	if failure == nil && holds {
		return ev.eval(e.Args[1])
	}
	no, err := ev.eval(e.Args[2])
	if failure == nil {
		return no, err
	}
	yes, yesErr := ev.eval(e.Args[1])
	if err == nil && yesErr == nil && !ev.foreign && jsonval.Equal(yes, no) {
		return yes, nil
	}
	return nil, failure
}

func (ev *evaluator) with(name string, value any, body *Expr) (any, error) {
	ev.bound = append(ev.bound, binding{name, value})
	v, err := ev.eval(body)
	ev.bound = ev.bound[:len(ev.bound)-1]
	return v, err
}

func (ev *evaluator) loop(e *Expr) (any, error) {
	over, err := ev.eval(e.Args[0])
	if err != nil {
		return nil, err
	}
	items, err := elements(over)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Op, err)
	}
	body := e.Args[len(e.Args)-1]
	if e.Op == OpAll || e.Op == OpExists {
		return connect(e.Op == OpExists, len(items), func(i int) (any, error) { return ev.with(e.Name, items[i], body) })
	}
	if e.Op == OpFilter || e.Op == OpExistsOne || len(e.Args) == 3 {
		items, err = ev.filter(e.Name, items, e.Args[1])
	}
	switch {
	case err != nil:
		return nil, err
	case e.Op == OpFilter:
		return items, nil
	case e.Op == OpExistsOne:
		return len(items) == 1, nil
	}
	results := make([]any, len(items))
	for i, item := range items {
		results[i], err = ev.with(e.Name, item, body)
		if err != nil {
			return nil, err
		}
	}
	if e.Op == OpSortBy {
		return sortBy(items, results)
	}
	return results, nil
}

func (ev *evaluator) filter(name string, items []any, test *Expr) ([]any, error) {
	kept := []any{}
	for _, item := range items {
		holds, err := condition(ev.with(name, item, test))
		if err != nil {
			return nil, err
		}
		if holds {
			kept = append(kept, item)
		}
	}
	return kept, nil
}
