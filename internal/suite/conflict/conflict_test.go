package conflict

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/suite"
	"github.com/tracebench/tracebench/internal/suite/check"
	"github.com/tracebench/tracebench/internal/testenv"
)

const desk = `format: tracebench-policy
version: 1
name: desk
state:
  seen: {type: map, of: bool, initial: false}
  open: {type: map, of: bool}
rules:
  read-first: {says: Read first.}
  open-only: {says: Only an open ticket is closed.}
tools:
  read:
    args: {id: id}
    output: {open: bool}
    reveals: [{fact: 'open[args.id]', is: output.open}]
    effects: [{set: 'seen[args.id]', to: true}]
  close:
    writes: true
    args: {id: id}
    requires: [{rule: read-first, that: 'seen[args.id]'}, {rule: open-only, that: 'open[args.id]'}]
    effects: [{set: 'open[args.id]', to: false}]
`

func ticket(t *testing.T, checks ...string) (*policy.Model, *suite.Scenario) {
	t.Helper()
	m, err := policy.Parse("desk", []byte(desk))
	require.NoError(t, err)
	a := map[string]any{"id": "a"}
	sc := &suite.Scenario{State: map[policy.Place]any{}, Goal: []check.Pattern{check.Exactly("close", a)},
		Calls: []suite.Call{{Tool: "read", Args: a, Output: map[string]any{"open": true}}, {Tool: "close", Args: a}}}
	for _, text := range checks {
		that, err := check.Parse(text)
		require.NoError(t, err)
		sc.Checks = append(sc.Checks, suite.Check{Name: text, That: that})
	}
	return m, sc
}

func TestFindings(t *testing.T) {
	solver := testenv.Solver(t, "z3")
	const must, first = `call("close") && once("close")`, `before("read", "close")`
	for name, c := range map[string]struct {
		checks  []string
		state   map[policy.Place]any
		horizon int
		want    []string // The kind of each finding, then its witness.
		reason  string
	}{
		"sound":               {[]string{must, first}, nil, 6, nil, ""},
		"read after write":    {[]string{must, `call("read")`}, nil, 6, []string{"forward", "close", "read"}, "read-first"},
		"too strict":          {[]string{must, first, `once("read")`}, nil, 6, []string{"backward", "read", "read", "close"}, "forbidden_call"},
		"goal not required":   {[]string{`once("close")`, first}, nil, 6, []string{"off_goal"}, "never makes"},
		"unsatisfiable":       {[]string{must, `never("close")`}, nil, 6, []string{"backward", "read", "close", "unsatisfiable"}, "passes all"},
		"short horizon":       {[]string{must, first}, nil, 1, []string{"unreachable", "read", "close"}, "raise it to 2"},
		"barred":              {[]string{must, first}, map[policy.Place]any{{Var: "open", Key: "a"}: false}, 6, []string{"unreachable", "read", "close"}, "open-only bars"},
		"history given ahead": {[]string{must}, map[policy.Place]any{{Var: "seen", Key: "a"}: true}, 6, nil, ""},
	} {
		m, sc := ticket(t, c.checks...)
		sc.State = c.state
		findings, err := Find(t.Context(), solver, m, sc, c.horizon)
		require.NoError(t, err)
		var got []string
		reason := ""
		for _, f := range findings {
			got, reason = append(got, string(f.Kind)), f.Reason
			for _, call := range f.Witness {
				got = append(got, call.Tool)
			}
		}
		assert.Equal(t, c.want, got, name)
		assert.Contains(t, reason, c.reason, name)
	}
}

// tiring answers a number of queries and then times out.
type tiring struct {
	smt.Solver
	left int
}

func (s *tiring) Check(ctx context.Context, script *smt.Script, goal smt.Term) smt.Result {
	if s.left--; s.left < 0 {
		return smt.Result{Reason: "timed out"}
	}
	return s.Solver.Check(ctx, script, goal)
}

func TestUnknownIsAFinding(t *testing.T) {
	z3 := testenv.Solver(t, "z3")
	m, sc := ticket(t, `call("close") && once("close")`, `before("read", "close")`)
	for answers := range 3 {
		findings, err := Find(t.Context(), &tiring{z3, answers}, m, sc, 4)
		require.NoError(t, err)
		require.Len(t, findings, 1)
		assert.Equal(t, Unknown, findings[0].Kind)
	}
}

func randomPattern(rng *rand.Rand) check.Pattern {
	args := func() check.Args {
		ids := []any{"a", "b", "c"}
		return check.Args{"id": {In: ids[rng.IntN(2) : 1+rng.IntN(3)], Not: rng.IntN(4) == 0}}
	}
	p := check.Pattern{Tool: []string{"read", "close"}[rng.IntN(2)]}
	if rng.IntN(3) > 0 {
		p.Args = args()
	}
	if rng.IntN(5) == 0 {
		p.Except = []check.Args{args()}
	}
	return p
}

func randomCheck(rng *rand.Rand, depth int) *check.Expr {
	if depth > 0 && rng.IntN(2) == 0 {
		return &check.Expr{Op: []check.Op{check.OpAnd, check.OpOr}[rng.IntN(2)], Args: []*check.Expr{randomCheck(rng, depth-1), randomCheck(rng, depth-1)}}
	}
	op := []check.Op{check.OpCall, check.OpNever, check.OpOnce, check.OpBefore, check.OpConfirmed}[rng.IntN(5)]
	return &check.Expr{Op: op, First: randomPattern(rng), Call: randomPattern(rng)}
}

// On a pinned run the solver must be forced to the concrete evaluator's verdict.
func TestConcreteAndSMTSemanticsAgree(t *testing.T) {
	testenv.Long(t)
	solver, rng := testenv.Solver(t, "z3"), rand.New(rand.NewPCG(3, 4))
	verdicts := map[bool]int{}
	for range 25 {
		m, sc := ticket(t)
		b := map[string]any{"id": "b"}
		sc.Calls = append(sc.Calls, suite.Call{Tool: "read", Args: b}, suite.Call{Tool: "close", Args: b}, suite.Call{Tool: "read"})
		sc.Goal = []check.Pattern{randomPattern(rng), randomPattern(rng)}[:rng.IntN(3)]
		s, err := NewSpace(solver, m, sc, 5)
		require.NoError(t, err)
		for range 20 {
			var calls []policy.Call
			var pinned []smt.Term
			length := rng.IntN(6)
			for i, sl := range s.slots {
				k, confirmed := -1, rng.IntN(2) == 0
				if i < length {
					k = rng.IntN(len(sc.Calls))
					calls = append(calls, policy.Call{Tool: sc.Calls[k].Tool, Args: sc.Calls[k].Args, Confirmed: policy.TruthOf(confirmed)})
				}
				pinned = append(pinned, smt.Eq(sl.choice, smt.IntOf(k)), smt.Eq(sl.confirmed, smt.BoolOf(confirmed)))
			}
			that := randomCheck(rng, 2)
			verdicts[that.Holds(calls)]++
			agree := smt.And(smt.Eq(s.holds(that), smt.BoolOf(that.Holds(calls))), smt.Eq(s.reaches, smt.BoolOf(sc.Reaches(m, calls))))
			require.Equal(t, smt.Sat, solver.Check(t.Context(), s.script, smt.And(pinned...)).Status, "%v", calls)
			require.Equal(t, smt.Unsat, solver.Check(t.Context(), s.script, smt.And(smt.And(pinned...), smt.Not(agree))).Status, "%s on %v", that, calls)
		}
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 100)
}
