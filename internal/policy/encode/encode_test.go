package encode_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/testenv"
)

// The solver is made to break and to keep each requirement after two free calls,
// and the concrete evaluator must say the same of the decoded run.
func TestSequencesReplayOnTheEvaluator(t *testing.T) {
	testenv.Long(t)
	solver := testenv.Solver(t, "z3")
	for _, name := range []string{"sandbox", "retail", "airline"} {
		m, err := policy.Load(name)
		require.NoError(t, err)
		var script smt.Script
		enc := encode.New(m, &script, symbolic.Lengths{})
		state := enc.Initial()
		var all, last []*encode.Event
		for range 3 {
			var calls []encode.Call
			for _, tool := range m.Tools {
				calls = append(calls, encode.Call{Tool: tool.Name, Active: script.Declare(smt.Bool, "")})
			}
			state, last = enc.Step(state, calls...)
			all = append(all, last...)
		}
		script.Assert(enc.ListsAtMost(8))
		replayed := map[bool]int{}
		for _, ev := range last {
			for i, o := range ev.Obligations {
				for _, holds := range []bool{false, true} {
					result := solver.Check(t.Context(), &script, smt.And(ev.Runs, smt.Eq(o.Holds, smt.BoolOf(holds))))
					require.NotEqual(t, smt.Unknown, result.Status, result.Reason)
					if result.Status == smt.Unsat {
						continue
					}
					d := enc.Decoder(result.Model)
					facts, calls := d.Run(all...)
					require.NoError(t, d.Err())
					require.LessOrEqual(t, len(calls), 3)
					concrete := m.Start(facts)
					var outcomes []policy.Outcome
					for _, c := range calls {
						outcomes = concrete.Step(c)
					}
					assert.Empty(t, concrete.Contradicted)
					assert.Equal(t, policy.TruthOf(holds), outcomes[i].Holds, "%s: %s after %v from %v", ev.Tool, o.That, calls, facts)
					replayed[holds]++
				}
			}
		}
		assert.Positive(t, replayed[false], name)
		assert.Positive(t, replayed[true], name)
	}
}

func door(t *testing.T) (*encode.Encoder, *smt.Script) {
	m, err := policy.Parse("door.yaml", []byte(`format: tracebench-policy
version: 1
name: door
state:
  open: {type: map, of: bool}
rules:
  open-only: {says: Enter by open doors., passage: Doors}
tools:
  enter: {args: {door: id}, requires: [{rule: open-only, that: 'open[args.door]'}]}
  see: {args: {door: id}, reveals: [{fact: 'open[args.door]', is: 'true'}]}
  shut: {args: {door: id}, effects: [{set: 'open[args.door]', to: 'false'}]}
`))
	require.NoError(t, err)
	script := &smt.Script{}
	return encode.New(m, script, symbolic.Lengths{}), script
}

func at(tool string, door smt.Term) encode.Call {
	return encode.Call{Tool: tool, Arg: func(jsonval.Path, expr.Type) smt.Term { return door }}
}

func TestScheduleCoversExactlyTheAllowedOrders(t *testing.T) {
	solver := testenv.Solver(t, "z3")
	const enter, see, shut = 0, 1, 2
	for name, c := range map[string]struct {
		before [][2]int
		run    []int // Nil if no order breaks the rule.
	}{
		"seen, entered, shut":                  {[][2]int{{see, enter}, {enter, shut}}, nil},
		"may be shut in between":               {[][2]int{{see, enter}, {see, shut}}, []int{see, shut, enter}},
		"a later impossible call is no excuse": {[][2]int{{shut, enter}, {enter, see}}, []int{shut, enter}},
	} {
		enc, script := door(t)
		front := enc.Intern("front")
		s := enc.Schedule([]encode.Call{at("enter", front), at("see", front), at("shut", front)}, c.before)
		result := solver.Check(t.Context(), script, smt.Not(s.Events[enter].Obligations[0].Holds))
		if c.run == nil {
			assert.Equal(t, smt.Unsat, result.Status, name)
			continue
		}
		require.Equal(t, smt.Sat, result.Status, name)
		assert.Equal(t, c.run, enc.Decoder(result.Model).Order(s, enter), name)
	}
}

func TestStringsStayOutOfQueriesAndInventedIDsAreNew(t *testing.T) {
	enc, script := door(t)
	odd, taken, free := enc.Intern("x\") (assert false)\n"), enc.Intern("id-1"), script.Declare(smt.Int, "")
	state, _ := enc.Step(enc.Initial(), at("shut", odd))
	goal := smt.And(smt.Distinct(odd, taken, free), enc.Read(state, "open", free))
	assert.NotContains(t, script.Query(goal), "assert false")
	solver := testenv.Solver(t, "z3")
	result := solver.Check(t.Context(), script, goal)
	require.Equal(t, smt.Sat, result.Status, result.Reason)
	d := enc.Decoder(result.Model)
	ids := []string{d.ID(odd), d.ID(taken), d.ID(free)}
	assert.Equal(t, []string{"x\") (assert false)\n", "id-1", "id-2"}, ids)
	assert.Equal(t, smt.Unsat, solver.Check(t.Context(), script, enc.Read(state, "open", odd)).Status)
}
