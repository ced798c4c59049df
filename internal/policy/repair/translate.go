package repair

import (
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
)

// condition returns the requirement as an expression over the workflow's values,
// or nil. It leaves out the alternatives that they cannot tell, and is then stricter.
func (p *proposer) condition() (guard *expr.Expr, stricter bool) {
	t := translator{proposer: p, node: p.call, state: true}
	for _, alternative := range alternatives(p.broken.That) {
		switch e := t.condition(alternative); {
		case e == nil:
			stricter = true
		case guard == nil:
			guard = e
		default:
			guard = expr.Call(expr.OpOr, guard, e)
		}
	}
	return guard, stricter
}

func alternatives(e *expr.Expr) []*expr.Expr {
	if e.Op == expr.OpOr {
		return slices.Concat(alternatives(e.Args[0]), alternatives(e.Args[1]))
	}
	return []*expr.Expr{e}
}

// A translator puts an expression that speaks of one node's call in the
// workflow's terms. Its methods return nil for what the workflow cannot tell.
type translator struct {
	*proposer
	node *workflow.Node
	// output is the call's result, or nil.
	output *expr.Expr
	// state is set if variables may be looked up.
	state bool
}

// condition is typed for a test that has to be true. Equality with a literal id
// needs no conversion then: a value of another type makes it false.
func (t translator) condition(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.OpAnd || e.Op == expr.OpOr:
		return rebuild(e, t.condition)
	case e.Op != expr.OpEq && e.Op != expr.OpIn || e.Args[0].Type.Sort() != expr.ID:
	case e.Op == expr.OpIn || e.Args[0].Op == expr.OpLiteral || e.Args[1].Op == expr.OpLiteral:
		return rebuild(e, t.raw)
	}
	return t.typed(e)
}

// typed reads each value as the type that the policy declares, so that the guard
// fails wherever the policy would not know.
func (t translator) typed(e *expr.Expr) *expr.Expr {
	v := t.raw(e)
	needsReading := e.IsReference() || e.Op == expr.OpLiteral && e.Type == expr.Time
	if v == nil || !needsReading || e.Type.Reader() == "" || t.has(v, e.Type) {
		return v
	}
	return expr.Call(e.Type.Reader(), v)
}

// has reports whether an expression of the workflow is sure to be read as a type already.
func (t translator) has(v *expr.Expr, want expr.Type) bool {
	kind := ""
	for _, in := range t.w.Inputs {
		if !in.Optional && v.String() == expr.Field(workflow.InputsVar, in.Name) {
			kind = in.Type
		}
	}
	switch want.Reader() {
	case v.Op:
		return true
	case expr.OpNumber:
		return kind == "number" || kind == "integer" || v.Op == expr.OpSize || v.Op == expr.OpLiteral && v.Type != ""
	case expr.OpText:
		return kind == "string"
	}
	return false
}

func (t translator) raw(e *expr.Expr) *expr.Expr {
	switch e.Op {
	case expr.OpLiteral:
		return parse(e.String())
	case expr.OpArg:
		return t.argument(e)
	case expr.OpOutput:
		if t.output != nil {
			return expr.Select(t.output, e.Path)
		}
	case expr.OpVar, expr.OpEntry:
		if t.state {
			return t.lookUp(e)
		}
	case expr.OpConfirmed:
	default:
		return rebuild(e, t.typed)
	}
	return nil
}

// rebuild applies e's operator to its translated operands.
func rebuild(e *expr.Expr, translate func(*expr.Expr) *expr.Expr) *expr.Expr {
	built := expr.Call(e.Op)
	for _, arg := range e.Args {
		built.Args = append(built.Args, translate(arg))
	}
	if slices.Contains(built.Args, nil) {
		return nil
	}
	return built
}

// parse returns nil for a source that is missing. Those of a valid workflow parse.
func parse(source string) *expr.Expr {
	e, _ := expr.Parse(source)
	return e
}

func (t translator) argument(e *expr.Expr) *expr.Expr {
	if len(e.Path) == 0 {
		return nil
	}
	whole := parse(t.node.Args[e.Path[:1].Name()].Expr)
	if whole == nil {
		return nil
	}
	return expr.Select(whole, e.Path[1:])
}

// key returns the key of a map's entry at the broken call.
func (p *proposer) key(place *expr.Expr) *expr.Expr {
	return translator{proposer: p, node: p.call, state: true}.raw(place.Args[0])
}

// lookUp returns an expression for what a place holds when the call is made,
// from the latest node that settles it. If that node may be skipped, earlier
// ones stand in. One that may be skipped and has no other branch settles nothing.
func (p *proposer) lookUp(place *expr.Expr) *expr.Expr {
	var key *expr.Expr
	if place.Op == expr.OpEntry {
		key = p.key(place)
		if key == nil {
			return nil
		}
	}
	var found *expr.Expr
	sure := false
	branches := 0
	for _, n := range p.w.Sorted() {
		if n == p.call || n.Pages != nil || p.w.Ancestors(n)[p.call.ID] {
			continue
		}
		value := p.settled(n, place.Name, key)
		if value == nil {
			continue
		}
		always := n.When == "" || n.When == p.call.When
		if found != nil && !always {
			ran := expr.Call(expr.OpNe, variable(n.ID), &expr.Expr{Op: expr.OpLiteral})
			value = expr.Call(expr.OpIf, ran, value, found)
		}
		found = value
		sure = sure || always
		// A read that was added for another call is no branch of the workflow's own.
		if n.Rule == "" {
			branches++
		}
	}
	if !sure && branches < 2 && !p.hopeful {
		return nil
	}
	return found
}

func variable(name string) *expr.Expr { return &expr.Expr{Op: expr.OpVar, Name: name} }

// settled returns the value that n shows a variable to have, at key if it is a map.
func (p *proposer) settled(n *workflow.Node, name string, key *expr.Expr) *expr.Expr {
	tool := p.model.Tool(n.Tool)
	if tool == nil {
		return nil
	}
	for _, s := range sources(tool, name) {
		t := translator{proposer: p, node: n, output: variable(n.ID)}
		var own *expr.Expr
		if key != nil {
			own = t.raw(s.place.Args[0])
		}
		switch inStep := n.ForEach == "" || n.ForEach == p.call.ForEach; {
		case inStep && (key == nil || alike(own, key)):
		case !inStep && n.Keyed && alike(own, variable(workflow.ItemVar)) && !s.value.Uses(expr.OpArg):
			if !p.hopeful && !p.drawnFrom(n, key) {
				continue
			}
			t.output = expr.Call(expr.OpIndex, t.output, key)
		default:
			continue
		}
		if value := t.raw(s.value); value != nil {
			return value
		}
	}
	return nil
}

// drawnFrom reports whether a key comes from a keyed loop or from what it goes
// through. The loop need not have read any other key.
func (p *proposer) drawnFrom(loop *workflow.Node, key *expr.Expr) bool {
	origins := key.Names()
	if slices.Contains(origins, workflow.ItemVar) {
		origins = append(origins, expr.Names(p.call.ForEach)...)
	}
	for _, n := range slices.Backward(p.w.Sorted()) {
		if !slices.Contains(origins, n.ID) {
			continue
		}
		for _, source := range n.Exprs() {
			origins = append(origins, expr.Names(source)...)
		}
	}
	lists := append(expr.Names(loop.ForEach), loop.ID)
	return slices.ContainsFunc(lists, func(name string) bool {
		return name != workflow.InputsVar && slices.Contains(origins, name)
	})
}

func alike(a, b *expr.Expr) bool { return a != nil && b != nil && a.String() == b.String() }
