// Package draw draws a workflow as Mermaid, DOT or SVG.
package draw

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/internal/workflow"
)

// A Graph is what every drawing of a workflow shows.
type Graph struct {
	Name  string
	Edges []Edge
	boxes []box // Each comes after those with an edge to it.
}

// An Edge joins what expressions call From (a node, inputs.X or static.X) to the node To.
type Edge struct {
	DrawnEdge
	// ID is the id of the edge's element in DOT and SVG.
	ID       string
	label    string
	from, to int
}

type box struct {
	lines      []string
	kind, fill string
	// given marks an input or static context, heavy an irreversible call, added
	// what a policy asked for, and broken the call that can break a rule.
	given, heavy, added, broken bool
}

var fills = map[workflow.Kind]string{
	workflow.ToolNode: "#dbeafe", workflow.TransformNode: "#dcfce7", workflow.DecisionNode: "#fef9c3",
	workflow.LLMNode: "#f3e8ff", workflow.HumanNode: "#ffedd5",
}

// New returns the graph of a valid workflow. Edge ids start with prefix, which
// keeps them apart when one page holds several drawings.
func New(w *workflow.Workflow, prefix string) *Graph { return graphOf(Describe(w), prefix) }

// Saved is [New] for a drawing from a result, which may have been damaged.
func Saved(d Drawing, prefix string) (*Graph, error) {
	g, last := graphOf(d, prefix), 0
	if len(g.boxes) == 0 {
		return nil, fmt.Errorf("%s: got no nodes, want at least one", g.Name)
	}
	for _, e := range g.Edges {
		if e.from < 0 || e.from >= e.to || e.to < last {
			return nil, fmt.Errorf("%s: got an edge from %q to %q, want edges between nodes and in their order", g.Name, e.From, e.To)
		}
		last = e.to
	}
	return g, nil
}

func graphOf(d Drawing, prefix string) *Graph {
	g, place := &Graph{Name: plain.Line(d.Name)}, map[string]int{} // Places count from 1.
	for _, n := range d.Nodes {
		b := box{kind: n.Kind, fill: cmp.Or(fills[workflow.Kind(n.Kind)], "#f3f4f6"), given: n.Kind == "", heavy: n.Irreversible, added: n.Rule != ""}
		for _, line := range slices.Concat([]string{n.ID}, n.Details) {
			b.lines = append(b.lines, clip(line))
		}
		if b.added {
			b.lines = append(b.lines, clip("+ rule "+n.Rule))
		}
		if v := d.Verification; v != nil && v.Verdict == verify.Violated && v.Counterexample != nil && v.Counterexample.Node == n.ID {
			b.broken, b.lines = true, append(b.lines, clip("! breaks "+v.Counterexample.Rule))
		}
		g.boxes = append(g.boxes, b)
		place[n.ID] = len(g.boxes)
	}
	for i, e := range d.Edges {
		label := e.Label
		if e.Rule != "" {
			label = "+ " + cmp.Or(label, "rule")
		}
		g.Edges = append(g.Edges, Edge{e, fmt.Sprintf("%sedge-%d", prefix, i), clip(label), place[e.From] - 1, place[e.To] - 1})
	}
	return g
}

const maxLabel = 48

func clip(s string) string { return plain.Clip(plain.Line(s), maxLabel) }
