// Package check is the language in which a scenario says what a run must and
// must not do.
//
// A run is a list of calls. The user's confirmation covers the calls that follow
// it until the user speaks again, so each call carries it as a flag, which is
// also the world model's `confirmed`.
package check

import (
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
)

// An Op is the form of a check.
type Op string

// The forms. A call that failed can break a check, but cannot satisfy one.
const (
	OpCall      Op = "call"      // some call matches Call
	OpNever     Op = "never"     // no call matches Call
	OpOnce      Op = "once"      // no call matches Call after one that did
	OpBefore    Op = "before"    // each call that matches Call has an earlier one that matches First
	OpConfirmed Op = "confirmed" // each call that matches Call is confirmed
	OpAnd       Op = "&&"        // all of Args
	OpOr        Op = "||"        // one of Args
)

// An Expr is a check. Treat it as immutable: parts are shared.
type Expr struct {
	Op    Op
	Call  Pattern
	First Pattern
	Args  []*Expr
}

// A Pattern matches the calls of Tool whose arguments match Args and none of
// Except. Arguments that it does not name may be anything.
type Pattern struct {
	Tool   string
	Args   Args
	Except []Args
}

// Args says what some arguments must be.
type Args map[string]Value

// A Value matches an argument that is one of In or, with Not, is absent or none
// of them. With no In it matches any argument that is present.
type Value struct {
	In  []any
	Not bool
}

// Is matches one JSON value.
func Is(v any) Value { return Value{In: []any{v}} }

// Exactly returns the pattern that names each of the given arguments.
func Exactly(tool string, args map[string]any) Pattern {
	p := Pattern{Tool: tool, Args: Args{}}
	for name, v := range args {
		p.Args[name] = Is(v)
	}
	return p
}

// Matches reports whether a call fits the pattern.
func (p Pattern) Matches(tool string, args map[string]any) bool {
	matches := func(a Args) bool { return a.match(args) }
	return p.Tool == tool && matches(p.Args) && !slices.ContainsFunc(p.Except, matches)
}

func (a Args) match(args map[string]any) bool {
	for name, want := range a {
		got, ok := args[name]
		if ok && len(want.In) > 0 {
			ok = slices.ContainsFunc(want.In, func(v any) bool { return expr.Equal(v, got) })
		}
		if ok == want.Not {
			return false
		}
	}
	return true
}

// Walk visits e and its parts, parents first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Patterns returns every pattern in e.
func (e *Expr) Patterns() []Pattern {
	var all []Pattern
	e.Walk(func(part *Expr) {
		if part.Op == OpBefore {
			all = append(all, part.First)
		}
		if part.Op != OpAnd && part.Op != OpOr {
			all = append(all, part.Call)
		}
	})
	return all
}

// String returns the text that Parse reads.
func (e *Expr) String() string {
	switch e.Op {
	case OpCall:
		return e.Call.String()
	case OpBefore:
		return "before(" + e.First.String() + ", " + e.Call.String() + ")"
	case OpAnd, OpOr:
		parts := make([]string, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = arg.String()
			if arg.Op == OpOr && e.Op == OpAnd {
				parts[i] = "(" + parts[i] + ")"
			}
		}
		return strings.Join(parts, " "+string(e.Op)+" ")
	}
	return string(e.Op) + "(" + e.Call.String() + ")"
}

// String returns the text that ParsePattern reads.
func (p Pattern) String() string {
	text := "call(" + expr.Literal(p.Tool)
	if len(p.Args) > 0 {
		text += ", " + p.Args.String()
	}
	if len(p.Except) > 0 {
		text += ").except(" + join(p.Except, Args.String)
	}
	return text + ")"
}

func (a Args) String() string {
	var parts []string
	for name, v := range a {
		parts = append(parts, expr.Literal(name)+": "+v.String())
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ", ") + "}"
}

func (v Value) String() string {
	list := join(v.In, expr.Literal)
	switch {
	case v.Not:
		return "not(" + list + ")"
	case len(v.In) == 0:
		return "any()"
	case len(v.In) > 1:
		return "one_of(" + list + ")"
	}
	return list
}

func join[T any](items []T, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, ", ")
}
