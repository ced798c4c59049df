package repair

import (
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/compiler/denoise"
	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/secret"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// read proposes a call of t that settles a place. It is never a write.
func (p *proposer) read(t *policy.Tool, place *expr.Expr) (edit, bool) {
	found := sources(t, place.Name)
	if len(found) == 0 || !p.onlyReads(t) {
		return edit{}, false
	}
	e := p.edit(verify.AddedRead, freshID(p.w, t.Name), p.call.ID)
	e.tool = &workflow.Tool{Name: t.Name, Effect: trace.Read, Fingerprint: workflow.Fingerprint(p.described(t.Name))}
	n := &workflow.Node{
		ID: e.Node, Kind: workflow.ToolNode, Tool: t.Name, Label: string(denoise.PolicyRequired), Rule: e.Rule,
		When: p.call.When, Args: map[string]workflow.Binding{},
	}
	if arg, keyed := found[0].keyArg(); keyed {
		key := p.key(place)
		if key == nil {
			return edit{}, false
		}
		n.Args[arg] = workflow.Binding{Class: workflow.TransformEdge, Expr: key.String()}
		if own, ok := p.call.Args[place.Args[0].Path.Name()]; ok && alike(parse(own.Expr), key) {
			n.Args[arg] = workflow.Binding{Class: own.Class, Expr: own.Expr}
		}
	}
	for _, arg := range p.required(t) {
		if _, bound := n.Args[arg]; !bound {
			n.Args[arg] = p.bind(t, arg, &e)
		}
	}
	if slices.ContainsFunc(n.Exprs(), func(source string) bool { return p.perItem(p.call, source) }) {
		n.ForEach = p.call.ForEach
	}
	// What was read before an earlier write would be out of date.
	earlier := p.w.Ancestors(p.call)
	for _, o := range p.w.Sorted() {
		if earlier[o.ID] && p.w.Effect(o) != trace.Read && p.touches(o) {
			n.After = append(n.After, workflow.Order{Node: o.ID, Why: why[verify.AddedOrder], Rule: e.Rule})
		}
	}
	var args []string
	for _, name := range slices.Sorted(maps.Keys(n.Args)) {
		args = append(args, name+"="+n.Args[name].Expr)
	}
	e.node, e.Detail = n, t.Name+"("+strings.Join(args, ", ")+")"
	return e, true
}

// onlyReads believes whoever says that t writes: the model, the world or the workflow.
func (p *proposer) onlyReads(t *policy.Tool) bool {
	if d := p.described(t.Name); t.Writes || d != nil && d.Effect != "" && d.Effect != trace.Read {
		return false
	}
	return !slices.ContainsFunc(p.w.Tools, func(own workflow.Tool) bool { return own.Name == t.Name && own.Effect != trace.Read })
}

// described returns the last description of a tool, as the compiler does, or nil.
func (p *proposer) described(name string) *trace.Tool {
	for i := range slices.Backward(p.tools) {
		if p.tools[i].Name == name {
			return &p.tools[i]
		}
	}
	return nil
}

// required lists the arguments that the model declares or the schema demands.
func (p *proposer) required(t *policy.Tool) (names []string) {
	for _, f := range t.Args {
		if len(f.Path) > 0 {
			names = append(names, f.Path[:1].Name())
		}
	}
	if d := p.described(t.Name); d != nil {
		schema, _ := any(d.InputSchema).(map[string]any)
		list, _ := schema["required"].([]any)
		for _, v := range list {
			if name, ok := v.(string); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// bind copies an argument, such as a token, from the call or from one that it
// follows. Failing that the user has to give it.
func (p *proposer) bind(t *policy.Tool, arg string, e *edit) workflow.Binding {
	if b, ok := p.call.Args[arg]; ok {
		return workflow.Binding{Class: b.Class, Expr: b.Expr}
	}
	earlier := p.w.Ancestors(p.call)
	for _, n := range slices.Backward(p.w.Sorted()) {
		if b, ok := n.Args[arg]; ok && earlier[n.ID] && n.When == "" && !p.perItem(n, b.Expr) {
			return workflow.Binding{Class: b.Class, Expr: b.Expr}
		}
	}
	e.inputs = append(e.inputs, workflow.Input{Name: arg, Secret: secret.Name(arg), Source: &workflow.Source{Tool: t.Name, Arg: []string{arg}}})
	return workflow.Binding{Class: workflow.UserInput, Expr: expr.Field(workflow.InputsVar, arg)}
}

// perItem reports whether an expression of n differs between the passes of its loop.
func (p *proposer) perItem(n *workflow.Node, source string) bool {
	return n.ForEach != "" && slices.ContainsFunc(expr.Names(source), func(name string) bool {
		used := p.w.Node(name)
		return name == workflow.ItemVar || used != nil && used.ForEach == n.ForEach
	})
}
