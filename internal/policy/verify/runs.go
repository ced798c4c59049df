package verify

import (
	"fmt"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/expr/symbolic"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/encode"
	"github.com/tracebench/tracebench/internal/smt"
	"github.com/tracebench/tracebench/internal/workflow"
)

// runs encodes every run of a workflow at once. It follows workflow.State and
// the executor, except that a failure stops only the descendants of its node.
type runs struct {
	workflow *workflow.Workflow
	model    *policy.Model
	lengths  symbolic.Lengths
	script   *smt.Script
	encoder  *encode.Encoder
	space    *symbolic.Space
	schedule *encode.Schedule

	globals map[string]*symbolic.Value
	loops   map[string]loop
	nodes   map[string]*node
	calls   []call
	// paged is set once a listing's number of pages has been limited.
	paged bool
	err   error
}

// A loop is the value of one for_each, which nodes share pass by pass.
type loop struct {
	items []*symbolic.Part
	ok    smt.Term
}

// A node is what the nodes after it can know of a workflow's node.
type node struct {
	*workflow.Node
	loop
	// unknowns gives the answers or the outputs, for each part of the loop.
	unknowns []func(index smt.Term) *symbolic.Value
	passes   map[position]*pass
	whole    *symbolic.Value
	// ready says that no ancestor stopped, and that every pass can start.
	ready smt.Term
	// finished says that the node did not stop either.
	finished smt.Term
}

// A position names an item of a loop: its part, and its index there.
type position struct {
	part  int
	index smt.Term
}

// A pass is a node's only one, or one item of its loop.
type pass struct {
	position
	scope symbolic.Scope
	// due says that the item exists and the node is not skipped for it.
	due smt.Term
	// starts says that nothing fails before the first call, and ends nothing after it.
	starts, ends smt.Term
	args         map[string]*symbolic.Value
	// fetches has an element for each call: its cursor, if any, and its output.
	fetches []*symbolic.Part
	result  *symbolic.Value
	// value is null if the pass is not due.
	value *symbolic.Value
}

func encodeRuns(w *workflow.Workflow, m *policy.Model, lengths symbolic.Lengths) (*runs, error) {
	start, err := workflow.NewState(w)
	if err != nil {
		return nil, err
	}
	r := &runs{
		workflow: w, model: m, lengths: lengths, script: &smt.Script{},
		globals: map[string]*symbolic.Value{}, loops: map[string]loop{}, nodes: map[string]*node{},
	}
	r.encoder = encode.New(m, r.script, lengths)
	r.space = r.encoder.Space
	r.globals[workflow.StaticVar] = r.space.Literal(start.Static)
	started := r.inputs()
	if w.UsesNow() {
		started = smt.And(started, r.clock())
	}
	for _, n := range w.Sorted() {
		r.add(n, started)
		if r.err != nil {
			return nil, fmt.Errorf("node %s: %w", n.ID, r.err)
		}
	}
	r.space.Settle()
	r.order()
	return r, r.err
}

// cut reports whether some runs were left out for the length of a list.
func (r *runs) cut() bool { return r.space.Cut() || r.paged }

// inputs declares the inputs, and says whether the executor accepts them.
func (r *runs) inputs() smt.Term {
	var fields []*symbolic.Part
	ok := smt.True
	for _, in := range r.workflow.Inputs {
		v := r.space.Fresh("input " + in.Name)
		fields = append(fields, symbolic.Single(symbolic.Element{Present: smt.True, Key: r.space.Literal(in.Name), Value: v}))
		question := &workflow.Node{Type: in.Type, Candidates: in.Enum, Optional: in.Optional}
		ok = smt.And(ok, r.accepts(question, v, r.scope("", position{})))
	}
	r.globals[workflow.InputsVar] = r.space.Object(fields)
	return r.script.Name(ok)
}

// clock declares now, and says that it is a whole number.
func (r *runs) clock() smt.Term {
	now := r.space.Fresh("the request's time")
	r.globals[workflow.NowVar] = now
	return r.script.Name(r.accepts(&workflow.Node{Type: "integer"}, now, r.scope("", position{})))
}

// scope gives the names of one pass of a loop, or of none.
func (r *runs) scope(forEach string, at position) symbolic.Scope {
	return func(reference *expr.Expr, _ *symbolic.Value) *symbolic.Value {
		switch n := r.nodes[reference.Name]; {
		case reference.Name == workflow.ItemVar && forEach != "":
			return r.loops[forEach].items[at.part].At(at.index).Value
		case n == nil:
			return r.globals[reference.Name]
		case forEach != "" && n.ForEach == forEach:
			return r.pass(n, at).value
		default:
			return n.whole
		}
	}
}

func (r *runs) eval(source string, scope symbolic.Scope) (*symbolic.Value, smt.Term) {
	e, err := expr.Parse(source)
	if err != nil {
		r.err = err
		return r.space.Null(), smt.False
	}
	return r.space.Eval(e, scope)
}

func (r *runs) test(condition string, scope symbolic.Scope) (holds, ok smt.Term) {
	if condition == "" {
		return smt.True, smt.True
	}
	v, ok := r.eval(condition, scope)
	return r.space.IsTrue(v), smt.And(ok, r.space.IsBool(v))
}

func (r *runs) loop(forEach string) loop {
	if forEach == "" {
		return loop{[]*symbolic.Part{symbolic.Single(symbolic.Element{Present: smt.True})}, smt.True}
	}
	if _, seen := r.loops[forEach]; !seen {
		v, ok := r.eval(forEach, r.scope("", position{}))
		items, within := r.space.Elements(v)
		r.loops[forEach] = loop{items, r.script.Name(smt.And(ok, within))}
	}
	return r.loops[forEach]
}

func (r *runs) add(source *workflow.Node, started smt.Term) {
	n := &node{Node: source, loop: r.loop(source.ForEach), passes: map[position]*pass{}}
	var results []*symbolic.Part
	for part, items := range n.items {
		n.unknowns = append(n.unknowns, r.space.Unknowns("what comes back to "+n.ID))
		results = append(results, r.space.Map(items, func(index smt.Term, item symbolic.Element) symbolic.Element {
			p := r.pass(n, position{part, index})
			present := smt.And(p.due, smt.Not(r.space.IsNull(p.result)))
			return symbolic.Element{Present: present, Key: item.Value, Value: p.result}
		}))
	}
	// The arguments of every pass are computed before the first call is made.
	ready := []smt.Term{started, n.ok, r.everyPass(n, func(p *pass) smt.Term { return p.starts })}
	for _, id := range r.workflow.Needs(source) {
		ready = append(ready, r.nodes[id].finished)
	}
	n.ready = r.script.Name(smt.And(ready...))
	n.finished = n.ready
	if n.Pages != nil {
		n.finished = r.script.Name(smt.And(n.ready, r.everyPass(n, func(p *pass) smt.Term { return p.ends })))
	}
	switch {
	case n.ForEach == "":
		n.whole = r.pass(n, position{0, symbolic.Only}).value
	case n.Keyed:
		n.whole = r.space.Object(results)
	default:
		n.whole = r.space.List(results)
	}
	r.nodes[n.ID] = n
	if n.Kind == workflow.ToolNode {
		r.addCalls(n)
	}
}

func (r *runs) everyPass(n *node, holds func(*pass) smt.Term) smt.Term {
	var all []smt.Term
	for part, items := range n.items {
		all = append(all, r.space.EveryIndex(items, func(index smt.Term) smt.Term {
			return holds(r.pass(n, position{part, index}))
		}))
	}
	return smt.And(all...)
}

// pass encodes one pass of a node, the first time that it is asked for.
func (r *runs) pass(n *node, at position) *pass {
	if p := n.passes[at]; p != nil {
		return p
	}
	p := &pass{position: at, scope: r.scope(n.ForEach, at), ends: smt.True}
	exists := n.items[at.part].At(at.index).Present
	holds, tested := r.test(n.When, p.scope)
	p.due = r.script.Name(smt.And(exists, holds))
	if n.Keyed {
		_, isKey := r.read(n.items[at.part].At(at.index).Value, expr.ID)
		tested = smt.And(tested, isKey)
	}
	p.starts = smt.And(smt.Implies(exists, tested), smt.Implies(p.due, r.evaluate(n, p)))
	p.value = r.space.If(p.due, p.result, r.space.Null())
	n.passes[at] = p
	return p
}

// evaluate sets a pass's result, and says whether the run can go on.
func (r *runs) evaluate(n *node, p *pass) (ok smt.Term) {
	switch n.Kind {
	case workflow.ToolNode:
		ok = r.arguments(n, p)
		r.fetch(n, p)
		return ok
	case workflow.LLMNode:
		p.result = n.unknowns[p.part](p.index)
		return r.accepts(n.Node, p.result, p.scope)
	case workflow.HumanNode:
		p.result = r.space.Bool(smt.True)
		return smt.True
	}
	p.result, ok = r.eval(n.Expr, p.scope)
	switch {
	case n.Escalate != "":
		return smt.And(ok, r.space.IsTrue(p.result))
	case n.Kind == workflow.DecisionNode:
		return smt.And(ok, r.space.IsBool(p.result))
	}
	return ok
}

// accepts is Node.Accept for an answer that is not known.
func (r *runs) accepts(n *workflow.Node, answer *symbolic.Value, scope symbolic.Scope) smt.Term {
	s, ok := r.space, smt.True
	many := s.IsList(answer)
	if n.Type != "" {
		many = smt.BoolOf(n.Type == "array")
		ok = smt.Eq(s.IsList(answer), many)
	}
	switch n.Type {
	case "boolean":
		ok = smt.And(ok, s.IsBool(answer))
	case "integer":
		_, isWhole := s.Whole(answer)
		ok = smt.And(ok, s.IsNumber(answer), isWhole)
	case "number":
		ok = smt.And(ok, s.IsNumber(answer))
	}
	if n.Candidates != "" && !n.OrStated {
		ok = smt.And(ok, r.chosen(n, answer, many, scope))
	}
	return smt.Ite(s.IsNull(answer), smt.BoolOf(n.Optional), ok)
}

// chosen says that an answer is one of the candidates, or with many a list of them.
func (r *runs) chosen(n *workflow.Node, answer *symbolic.Value, many smt.Term, scope symbolic.Scope) smt.Term {
	s := r.space
	v, found := r.eval(n.Candidates, scope)
	candidates, within := s.Elements(v)
	listed := func(v *symbolic.Value) smt.Term {
		return s.Any(candidates, func(c symbolic.Element) smt.Term { return s.Same(c.Value, v) })
	}
	one, several := smt.False, smt.False
	if many != smt.True {
		one = listed(answer)
	}
	if many != smt.False {
		picked, _ := s.Elements(answer)
		all := s.Every(picked, func(e symbolic.Element) smt.Term { return listed(e.Value) })
		several = smt.And(smt.Gt(s.Size(answer), smt.IntOf(0)), all)
	}
	return smt.And(found, within, smt.Ite(many, several, one))
}
