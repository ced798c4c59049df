// Package judge grades a recorded run by the checks of a scenario.
package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/grade"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// Scenario grades one run by a scenario's checks. With a nil scenario the run is
// unmatched. As under a policy, a missing confirmation is only a guess.
func Scenario(s *suite.Suite, sc *suite.Scenario, record *trace.Record) grade.TraceGrade {
	g := grade.New(record)
	if sc == nil {
		g.Unmatched = true
		g.Settle()
		return g
	}
	g.Scenario = sc.ID
	t := &record.Trace
	checks := s.ChecksOf(sc)
	g.IdlePasses = suite.Passes(checks, nil)
	named := map[string]bool{}
	for _, c := range checks {
		for _, p := range c.That.Patterns() {
			named[p.Tool] = true
		}
	}
	g.Judge(t, s.Models[sc.Model], func(tool string) bool { return named[tool] }, func(calls []policy.Call) grade.Findings {
		return runChecks(checks, t, calls)
	})
	if g.Excluded != "" {
		// The run had no chance to make the calls that it lacks.
		g.Failures = slices.DeleteFunc(g.Failures, func(f grade.Failure) bool { return f.Call < 0 })
	}
	g.CountCalls(t, s.Models[sc.Model], s.Tools)
	g.Settle()
	return g
}

func runChecks(checks []suite.Check, t *trace.Trace, calls []policy.Call) grade.Findings {
	// A check passes a confirmation that is unknown, so it is tried at both extremes.
	assenting := slices.Clone(calls)
	doubting := slices.Clone(calls)
	for i, call := range calls {
		assenting[i].Confirmed = policy.True
		doubting[i].Confirmed = policy.TruthOf(call.Confirmed == policy.True)
	}
	var found grade.Findings
	for _, c := range checks {
		if readsUnrecorded(c.That, t) {
			found.Undecided = append(found.Undecided, c.Name)
			continue
		}
		failures := failuresOf(c.Name, c.That, assenting)
		if len(failures) > 0 {
			sure := sureFailures(c, t, assenting)
			found.Failures = append(found.Failures, sure...)
			if len(sure) == 0 {
				found.Undecided = append(found.Undecided, c.Name)
			}
			continue
		}
		guesses := failuresOf(c.Name, c.That, calls)
		found.Guesses = append(found.Guesses, guesses...)
		if len(guesses) == 0 && !c.That.Holds(doubting) || readsHidden(c.That, t) {
			found.Undecided = append(found.Undecided, c.Name)
		}
	}
	return found
}

// sureFailures returns the failures of a check that do not turn on a masked argument.
func sureFailures(c suite.Check, t *trace.Trace, calls []policy.Call) []grade.Failure {
	var sure []grade.Failure
	for _, part := range c.That.Conjuncts() {
		failures := failuresOf(c.Name, part, calls)
		if part.Op == check.OpNever {
			failures = slices.DeleteFunc(failures, func(f grade.Failure) bool {
				masked := func(p check.Pattern) bool { return masks(calls[f.Call].Args, p) }
				return slices.ContainsFunc(part.Call.Parts(), masked)
			})
		} else if someCall(part.Patterns(), t, func(call *trace.Call, p check.Pattern) bool { return masks(call.Args, p) }) {
			failures = nil
		}
		sure = append(sure, failures...)
	}
	return sure
}

func failuresOf(name string, that *check.Expr, calls []policy.Call) []grade.Failure {
	var failures []grade.Failure
	for _, f := range that.Eval(calls) {
		failures = append(failures, grade.Failure{
			Rule:    name,
			Kind:    string(f.Kind),
			Call:    f.Call,
			Tool:    f.Tool,
			Refused: f.Call >= 0 && calls[f.Call].Failed,
			Detail:  plain.Clip(fmt.Sprint(f.Part), grade.LongestDetail),
		})
	}
	return failures
}

// readsHidden reports whether a check may pass only because the log does not show an argument.
func readsHidden(that *check.Expr, t *trace.Trace) bool {
	found := false
	that.Walk(func(part *check.Expr) {
		restricts := []check.Pattern{part.Call}
		if part.Op == check.OpNotAfter {
			restricts = append(restricts, part.First)
		}
		if part.Op != check.OpCall && part.Op != check.OpAtLeast {
			found = found || someCall(restricts, t, hides)
		}
	})
	// What is hidden equals nothing, so it fits every `not` and escapes every exception.
	for _, p := range that.Patterns() {
		fitsUnseen := func(call *trace.Call, part check.Pattern) bool { return hides(call, part) && p.Matches(made(call)) }
		found = found || someCall([]check.Pattern{p}, t, fitsUnseen)
	}
	return found
}

func made(call *trace.Call) policy.Call {
	return policy.Call{Tool: call.Tool, Args: call.Args, Output: call.Output, Failed: call.Failed()}
}

// readsUnrecorded reports whether a check looks at an output that the log lacks.
func readsUnrecorded(that *check.Expr, t *trace.Trace) bool {
	return someCall(that.Patterns(), t, func(call *trace.Call, p check.Pattern) bool {
		return p.Returns != nil && !call.HasOutput && !call.Failed() && p.Args.Match(call.Args)
	})
}

// someCall reports whether a test holds of a call and a pattern, or an exception, of its tool.
func someCall(patterns []check.Pattern, t *trace.Trace, test func(*trace.Call, check.Pattern) bool) bool {
	for _, whole := range patterns {
		for _, p := range whole.Parts() {
			for _, e := range t.Events {
				if e.Call != nil && e.Call.Tool == p.Tool && test(e.Call, p) {
					return true
				}
			}
		}
	}
	return false
}

// hides reports whether an argument that p looks at is unparsable or masked in call.
func hides(call *trace.Call, p check.Pattern) bool {
	return call.RawArgs != "" && len(p.Args) > 0 || masks(call.Args, p)
}

// masks reports whether it is for masked arguments alone to say if p matches.
func masks(args map[string]any, p check.Pattern) bool {
	shown := maps.Clone(p.Args)
	maps.DeleteFunc(shown, func(name string, want check.Value) bool { return !want.IsAny() && holdsMask(args[name]) })
	return len(shown) < len(p.Args) && shown.Match(args)
}

func holdsMask(v any) bool {
	found := false
	jsonval.Leaves(v, func(path jsonval.Path, leaf any) {
		text, _ := leaf.(string)
		found = found || path.Name() == "$masked" || strings.Contains(text, secret.Withheld)
	})
	return found
}
