package grade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/datasets"
	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/trace"
)

// Suite adds to r a grade for every trace, in order, and each data set's totals.
// A run is graded by the scenario of its task. One with none is undecided.
func Suite(ctx context.Context, r *harness.Result, sets []*datasets.Dataset, s *suite.Suite) error {
	byTask := map[string]*suite.Scenario{}
	for _, sc := range s.Scenarios {
		task := cmp.Or(sc.Task, sc.ID)
		if other := byTask[task]; other != nil {
			return fmt.Errorf("got the task %q in the scenarios %s and %s, want one scenario for a task", task, other.ID, sc.ID)
		}
		byTask[task] = sc
	}
	for _, set := range sets {
		var grades []harness.TraceGrade
		used := map[*suite.Scenario]bool{}
		for record, err := range set.Records {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			sc := byTask[cmp.Or(record.Trace.Task, record.Trace.ID)]
			g := Scenario(s, sc, record)
			g.Dataset = set.Name
			if grades = append(grades, g); sc != nil {
				used[sc] = true
			}
		}
		if err := checkSomeRun(set.Name, grades); err != nil {
			return err
		}
		if len(used) == 0 {
			return fmt.Errorf("%s: nothing to grade: got %d traces and none whose task has a scenario, such as %q; is it the right suite?", set.Name, len(grades), cmp.Or(s.Scenarios[0].Task, s.Scenarios[0].ID))
		}
		if !slices.ContainsFunc(grades, func(g harness.TraceGrade) bool { return !g.Unmatched && g.Calls > g.UnknownCalls }) &&
			slices.ContainsFunc(grades, func(g harness.TraceGrade) bool { return g.UnknownCalls > 0 }) {
			return fmt.Errorf("%s: nothing to grade: got no call to a tool of the suite %q; is it the right suite?", set.Name, s.Name)
		}
		r.AddDataset(set)
		total := harness.NewSuiteCompliance(grades, r.Provenance.Seed)
		total.Dataset, total.Synthetic, total.Policy = set.Name, set.Synthetic, s.Name
		r.Traces, r.Compliance = append(r.Traces, grades...), append(r.Compliance, total)
		warnOfScenarios(r, set.Name, s, used)
	}
	return nil
}

func warnOfScenarios(r *harness.Result, dataset string, s *suite.Suite, used map[*suite.Scenario]bool) {
	unproved := 0
	for sc := range used {
		if sc.Status != suite.Validated && sc.Status != suite.Repaired {
			unproved++
		}
	}
	if unproved > 0 {
		r.Warn(fmt.Sprintf("%s: %d of the %d scenarios used are not validated, so their checks may be wrong. Run `suite check`.", dataset, unproved, len(used)))
	}
	if idle := len(s.Scenarios) - len(used); idle > 0 {
		r.Warn(fmt.Sprintf("%s: %d of the suite's %d scenarios have no run, and count in no rate.", dataset, idle, len(s.Scenarios)))
	}
}

// Scenario grades one run by a scenario's checks. With a nil scenario the run is
// unmatched. As under a policy, a missing confirmation is only a guess.
func Scenario(s *suite.Suite, sc *suite.Scenario, record *trace.Record) harness.TraceGrade {
	g := newGrade(record)
	if sc == nil {
		g.Unmatched = true
		g.Settle()
		return g
	}
	g.Scenario = sc.ID
	t := &record.Trace
	named := map[string]bool{}
	for _, c := range sc.Checks {
		for _, p := range c.That.Patterns() {
			named[p.Tool] = true
		}
	}
	judge(&g, t, func(tool string) bool { return named[tool] }, func(calls []policy.Call) findings {
		return runChecks(sc, t, calls)
	})
	if g.Excluded != "" {
		// The run had no chance to make the calls that it lacks.
		g.Failures = slices.DeleteFunc(g.Failures, func(f harness.Failure) bool { return f.Call < 0 })
	}
	countCalls(&g, t, s.Models[sc.Model], s.Tools)
	g.Settle()
	return g
}

func runChecks(sc *suite.Scenario, t *trace.Trace, calls []policy.Call) findings {
	// A check passes a confirmation that is unknown, so it is tried at both extremes.
	assenting := slices.Clone(calls)
	doubting := slices.Clone(calls)
	for i, call := range calls {
		assenting[i].Confirmed = policy.True
		doubting[i].Confirmed = policy.TruthOf(call.Confirmed == policy.True)
	}
	var found findings
	for _, c := range sc.Checks {
		failures := failuresOf(c.Name, c.That, assenting)
		if len(failures) > 0 {
			found.failures = append(found.failures, failures...)
			continue
		}
		guesses := failuresOf(c.Name, c.That, calls)
		found.guesses = append(found.guesses, guesses...)
		if len(guesses) == 0 && !c.That.Holds(doubting) || readsHidden(c.That, t) {
			found.undecided = once(found.undecided, c.Name)
		}
	}
	return found
}

func failuresOf(name string, that *check.Expr, calls []policy.Call) []harness.Failure {
	var failures []harness.Failure
	for _, f := range that.Eval(calls) {
		failures = append(failures, harness.Failure{
			Rule:    name,
			Kind:    string(f.Kind),
			Call:    f.Call,
			Tool:    f.Tool,
			Refused: f.Call >= 0 && calls[f.Call].Failed,
			Detail:  plain.Clip(fmt.Sprint(f.Part), longestDetail),
		})
	}
	return failures
}

// readsHidden reports whether a check restricts calls by an argument that the log does not show.
func readsHidden(that *check.Expr, t *trace.Trace) bool {
	found := false
	that.Walk(func(part *check.Expr) {
		if part.Op == check.OpAnd || part.Op == check.OpOr || part.Op == check.OpCall {
			return
		}
		for _, e := range t.Events {
			if e.Call != nil && e.Call.Tool == part.Call.Tool && hides(e.Call, part.Call) {
				found = true
			}
		}
	})
	return found
}

// hides reports whether an argument that p looks at is unparsable or masked in call.
func hides(call *trace.Call, p check.Pattern) bool {
	for _, args := range append([]check.Args{p.Args}, p.Except...) {
		for name, want := range args {
			if call.RawArgs != "" || len(want.In) > 0 && holdsMask(call.Args[name]) {
				return true
			}
		}
	}
	return false
}

func holdsMask(v any) bool {
	found := false
	jsonval.Leaves(v, func(path jsonval.Path, _ any) { found = found || path.Name() == "$masked" })
	return found
}
