package verify_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
)

// An answer is a verdict and every "node: requirement" that some run breaks.
type answer struct {
	Verdict verify.Verdict
	Broken  []string
}

// An enumeration plays every run of a puzzle on the concrete evaluator. It shares
// no code with the encoding. A value is chosen when it is first needed, and an
// id is a literal, one chosen before, or one new id, which stands for all others.
type enumeration struct {
	puzzle
	world           *policy.Model
	needs           map[string][]string
	broken, reached map[string]bool
}

// A partialRun is never changed: each choice makes a new one.
type partialRun struct {
	ids    []any
	values map[string]any // By operand.
	facts  map[policy.Place]any
	calls  []policy.Call
	state  *policy.State
	passes map[string]int // How many each node has made, or finished.
	human  bool
}

const finished = -1

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	next := make(map[K]V, len(m)+1)
	maps.Copy(next, m)
	next[key] = value
	return next
}

func enumerate(p puzzle, m *policy.Model) answer {
	e := enumeration{p, m, map[string][]string{}, map[string]bool{}, map[string]bool{}}
	w := p.workflow()
	for _, n := range w.Sorted() {
		e.needs[n.ID] = w.Needs(n)
	}
	e.explore(partialRun{ids: []any{"a", "b"}, state: m.Start(nil)})
	if len(e.broken) > 0 {
		return answer{verify.Violated, slices.Sorted(maps.Keys(e.broken))}
	}
	for _, n := range p.nodes {
		if n.kind == workflow.ToolNode && m.Tool(n.tool).Writes && !e.reached[n.id] {
			return answer{Verdict: verify.Unknown}
		}
	}
	return answer{Verdict: verify.Proved}
}

func (e *enumeration) explore(r partialRun) {
	var ready []puzzleNode
	for _, n := range e.nodes {
		waits := slices.ContainsFunc(e.needs[n.id], func(id string) bool { return r.passes[id] != finished })
		if r.passes[n.id] != finished && !waits {
			ready = append(ready, n)
		}
	}
	for _, n := range ready {
		done := r
		done.passes = with(r.passes, n.id, finished)
		switch n.kind {
		case workflow.HumanNode:
			done.human = true
			e.explore(done)
		case workflow.LLMNode:
			for _, candidate := range n.operands {
				done.operand(candidate, func(r partialRun, v any) {
					r.values = with(r.values, n.id, v)
					e.explore(r)
				})
			}
		default:
			done.decide(n.test, func(next partialRun, holds bool) {
				switch pass := r.passes[n.id]; {
				case holds && n.kind == workflow.ToolNode:
					if pass+1 < len(n.operands) {
						next.passes = with(next.passes, n.id, pass+1)
					}
					next.operand(n.operands[pass], func(r partialRun, k any) {
						e.call(r, n, policy.Call{Tool: n.tool, Args: map[string]any{"k": k}, Confirmed: policy.TruthOf(r.human)})
					})
				case holds || n.kind == workflow.ToolNode:
					e.explore(next)
				}
			})
		}
	}
}

// call chooses the facts and outputs that the tool looks at, then makes the call.
func (e *enumeration) call(r partialRun, n puzzleNode, c policy.Call) {
	output, _ := c.Output.(map[string]any)
	var open *expr.Expr
	for _, x := range e.world.Tool(c.Tool).Exprs() {
		x.Walk(func(x *expr.Expr) {
			if (x.Op == expr.OpVar || x.Op == expr.OpEntry || x.Op == expr.OpOutput) && r.state.Eval(x, c) == nil {
				open = x
			}
		})
	}
	if open != nil {
		r.choose(open.Type, func(r partialRun, v any) {
			c := c
			if open.Op == expr.OpOutput {
				c.Output, r.values = with(output, open.Path.Name(), v), with(r.values, n.id+"."+open.Path.Name(), v)
			} else {
				place := policy.Place{Var: open.Name}
				if open.Op == expr.OpEntry {
					place.Key = r.state.Eval(open.Args[0], c).(string)
				}
				r.facts = with(r.facts, place, v)
				r.state = e.world.Start(r.facts)
				for _, earlier := range r.calls {
					r.state.Step(earlier)
				}
			}
			e.call(r, n, c)
		})
		return
	}
	e.reached[n.id] = true
	r.state, r.calls = r.state.Clone(), append(slices.Clip(r.calls), c)
	for _, outcome := range r.state.Step(c) {
		if outcome.Holds != policy.True {
			e.broken[n.id+": "+outcome.That.String()] = true
		}
	}
	if len(r.state.Contradicted) == 0 {
		e.explore(r)
	}
}

func (r partialRun) choose(t expr.Type, then func(partialRun, any)) {
	if t == expr.Bool {
		then(r, false)
		then(r, true)
		return
	}
	for _, id := range r.ids {
		then(r, id)
	}
	fresh := "new" + strconv.Itoa(len(r.ids))
	r.ids = append(slices.Clip(r.ids), fresh)
	then(r, fresh)
}

func (r partialRun) operand(name string, then func(partialRun, any)) {
	if literal, err := strconv.Unquote(name); err == nil {
		then(r, literal)
		return
	}
	if v, ok := r.values[name]; ok {
		then(r, v)
		return
	}
	t := expr.ID
	if strings.HasSuffix(name, ".ok") {
		t = expr.Bool
	}
	r.choose(t, func(r partialRun, v any) {
		r.values = with(r.values, name, v)
		then(r, v)
	})
}

func (r partialRun) decide(t *puzzleTest, then func(partialRun, bool)) {
	if t == nil {
		then(r, true)
		return
	}
	r.operand(t.left, func(r partialRun, left any) {
		if t.right == "" {
			then(r, left != t.negated)
			return
		}
		r.operand(t.right, func(r partialRun, right any) { then(r, (left == right) != t.negated) })
	})
}
