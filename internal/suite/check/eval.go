package check

import (
	"slices"

	"github.com/tracebench/tracebench/internal/policy"
)

// A Failure is one way in which a run breaks a check.
type Failure struct {
	Kind policy.Kind
	// Call counts from 0, and is -1 for a call that was never made.
	Call int
	Tool string
	// Part is the part of the check that failed.
	Part *Expr
}

// Holds reports whether a run passes the check.
func (e *Expr) Holds(calls []policy.Call) bool { return len(e.Eval(calls)) == 0 }

// Eval returns the failures of a run. An unknown confirmation does not count as a failure.
// If every alternative of an "or" fails, it reports the one that came nearest to passing.
func (e *Expr) Eval(calls []policy.Call) []Failure {
	var failures []Failure
	switch e.Op {
	case OpAnd:
		for _, arg := range e.Args {
			failures = append(failures, arg.Eval(calls)...)
		}
	case OpOr:
		for i, arg := range e.Args {
			if found := arg.Eval(calls); i == 0 || distance(found) < distance(failures) {
				failures = found
			}
		}
	case OpCall:
		if e.Call.first(calls) < 0 {
			failures = []Failure{{policy.MissingRequiredCall, -1, e.Call.Tool, e}}
		}
	default:
		for i, c := range calls {
			if !e.Call.Matches(c.Tool, c.Args) {
				continue
			}
			if kind := e.fault(calls, i); kind != "" {
				failures = append(failures, Failure{kind, i, c.Tool, e})
			}
		}
	}
	return failures
}

// fault says what is wrong with call i, which matches e.Call.
func (e *Expr) fault(calls []policy.Call, i int) policy.Kind {
	switch {
	case e.Op == OpNever, e.Op == OpOnce && e.Call.first(calls[:i]) >= 0:
		return policy.ForbiddenCall
	case e.Op == OpConfirmed && calls[i].Confirmed == policy.False:
		return policy.MissingAnchor
	case e.Op != OpBefore || e.First.first(calls[:i]) >= 0:
		return ""
	case e.First.first(calls[i+1:]) >= 0:
		return policy.WrongOrder
	}
	return policy.MissingAnchor
}

// first returns the index of the first match that succeeded, or -1.
func (p Pattern) first(calls []policy.Call) int {
	return slices.IndexFunc(calls, func(c policy.Call) bool { return !c.Failed && p.Matches(c.Tool, c.Args) })
}

// distance counts a call made late as nearer than one never made.
func distance(failures []Failure) int {
	d := len(failures)
	for _, f := range failures {
		if f.Kind != policy.WrongOrder {
			d++
		}
	}
	return d
}
