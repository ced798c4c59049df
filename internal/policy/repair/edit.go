package repair

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow"
)

// An edit makes one node wait for another, which may be new. It refers to nodes
// by id alone, so it applies to any workflow with the same nodes.
type edit struct {
	verify.Addition
	// node is nil for an order. Only a read has a tool and inputs.
	node   *workflow.Node
	tool   *workflow.Tool
	inputs []workflow.Input
}

var why = map[verify.AdditionKind]string{
	verify.AddedOrder: "policy", verify.AddedRead: "policy", verify.AddedGuard: "guard", verify.AddedConfirmation: "approval",
}

// apply returns w with the edits made, and leaves w as it is.
func apply(w *workflow.Workflow, edits []edit) *workflow.Workflow {
	out := *w
	out.Nodes, out.Tools, out.Inputs = slices.Clone(w.Nodes), slices.Clone(w.Tools), slices.Clone(w.Inputs)
	for _, e := range edits {
		at := slices.IndexFunc(out.Nodes, func(n workflow.Node) bool { return n.ID == e.Before })
		if at < 0 {
			continue
		}
		waiting := &out.Nodes[at]
		waiting.After = append(slices.Clone(waiting.After), workflow.Order{Node: e.Node, Why: why[e.Kind], Rule: e.Rule})
		if e.node == nil {
			continue
		}
		// The file should read as it runs, and approval is asked last.
		for at > 0 && out.Nodes[at-1].Confirms == e.Before {
			at--
		}
		out.Nodes = slices.Insert(out.Nodes, at, *e.node)
		if e.tool != nil && !slices.ContainsFunc(out.Tools, func(t workflow.Tool) bool { return t.Name == e.tool.Name }) {
			out.Tools = append(out.Tools, *e.tool)
		}
		for _, in := range e.inputs {
			if !slices.ContainsFunc(out.Inputs, func(have workflow.Input) bool { return have.Name == in.Name }) {
				out.Inputs = append(out.Inputs, in)
			}
		}
	}
	return &out
}

// without drops the edit at i, with the later ones that name a node it added.
func without(edits []edit, i int) []edit {
	kept := slices.Clone(edits[:i])
	gone := map[string]bool{}
	for j, e := range edits[i:] {
		if j > 0 && !slices.ContainsFunc(e.names(), func(id string) bool { return gone[id] }) {
			kept = append(kept, e)
		} else if e.node != nil {
			gone[e.Node] = true
		}
	}
	return kept
}

func (e edit) names() []string {
	names := []string{e.Node, e.Before}
	if e.node != nil {
		for _, source := range e.node.Exprs() {
			names = append(names, expr.Names(source)...)
		}
	}
	return names
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// freshID makes text into an id that w does not use.
func freshID(w *workflow.Workflow, text string) string {
	base := notInName.ReplaceAllString(text, "_")
	reserved := []string{
		workflow.InputsVar, workflow.StaticVar, workflow.ItemVar, workflow.PageVar, workflow.CursorVar, workflow.NowVar,
	}
	if !expr.IsName(base) || slices.Contains(reserved, base) {
		base = "call_" + base
	}
	id := base
	for n := 2; w.Node(id) != nil; n++ {
		id = fmt.Sprintf("%s_%d", base, n)
	}
	return id
}
