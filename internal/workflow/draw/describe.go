package draw

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/internal/expr"
	"github.com/tracebench/tracebench/internal/workflow"
	"github.com/tracebench/tracebench/trace"
)

// Describe returns what drawings show of a valid workflow, in the form that a result keeps.
func Describe(w *workflow.Workflow) Drawing {
	d := Drawing{Name: w.Name, Description: w.Description, Synthetic: w.Support.Synthetic, Traces: w.Support.Traces}
	drawn := map[string]bool{}
	for _, n := range w.Sorted() {
		for _, e := range edgesTo(w, n) {
			if !drawn[e.From] {
				drawn[e.From], d.Nodes = true, append(d.Nodes, DrawnNode{ID: e.From})
			}
			d.Edges = append(d.Edges, e)
		}
		drawn[n.ID], d.Nodes = true, append(d.Nodes, nodeOf(w, n))
	}
	return d
}

func nodeOf(w *workflow.Workflow, n *workflow.Node) DrawnNode {
	kind := string(n.Kind)
	if n.Tool != "" && n.Tool != n.ID {
		kind += " " + n.Tool
	}
	if effect := w.Effect(n); effect != trace.Read {
		kind += ", " + string(effect)
	}
	if n.Pages != nil {
		kind += ", every page"
	}
	d := DrawnNode{ID: n.ID, Kind: string(n.Kind), Details: []string{clip(kind)}, Irreversible: w.Effect(n) == trace.Irreversible, Rule: n.Rule}
	for _, detail := range [][2]string{{"for each ", n.ForEach}, {"when ", n.When}} {
		if detail[1] != "" {
			d.Details = append(d.Details, clip(detail[0]+detail[1]))
		}
	}
	return d
}

func edgesTo(w *workflow.Workflow, n *workflow.Node) []DrawnEdge {
	var edges []DrawnEdge
	roles := map[string][]string{}
	link := func(from, role string, ordering bool, evidence ...string) *DrawnEdge {
		i := slices.IndexFunc(edges, func(e DrawnEdge) bool { return e.From == from })
		if i < 0 {
			i, edges = len(edges), append(edges, DrawnEdge{From: from, To: n.ID, Ordering: ordering, Rule: n.Rule})
		}
		if role != "" && !slices.Contains(roles[from], role) {
			roles[from] = append(roles[from], role)
			edges[i].Label = clip(strings.Join(roles[from], ", "))
		}
		edges[i].Evidence = append(edges[i].Evidence, evidence...)
		return &edges[i]
	}
	// An argument that reads the item of a loop has its evidence on the loop's edge.
	var ofItem []string
	for _, arg := range slices.Sorted(maps.Keys(n.Args)) {
		b := n.Args[arg]
		for _, from := range sources(w, b.Expr) {
			link(from, arg, false, evidenceOf(arg, b)...)
		}
		if slices.Contains(expr.Names(b.Expr), workflow.ItemVar) {
			ofItem = append(ofItem, evidenceOf(arg, b)...)
		}
	}
	for _, from := range sources(w, n.ForEach) {
		link(from, "for each", false, append([]string{"Runs once for each item of " + n.ForEach}, ofItem...)...)
	}
	reads := [][3]string{{"when", "Runs only when ", n.When}, {"", "Its value is ", n.Expr}, {"candidates", "The answer is chosen from ", n.Candidates}}
	if n.Pages != nil {
		reads = append(reads, [3]string{"pages", "Fetches pages while ", n.Pages.More}, [3]string{"pages", "The next page is ", n.Pages.Next})
	}
	for _, read := range reads {
		for _, from := range sources(w, read[2]) {
			link(from, read[0], false, read[1]+read[2])
		}
	}
	for _, from := range w.Uses(n) {
		if slices.Contains(n.Context, from) || n.Kind == workflow.HumanNode {
			link(from, "shown", false, "Shown with the question: "+n.Question)
		}
	}
	for _, o := range n.After {
		if link(o.Node, o.Why, true, strings.TrimSuffix(o.Node+" must come first: "+o.Why, ": ")); o.Rule != "" {
			e := link(o.Node, "rule "+o.Rule, true)
			e.Rule = cmp.Or(e.Rule, o.Rule)
		}
	}
	return edges
}

func evidenceOf(arg string, b workflow.Binding) []string {
	lines := []string{fmt.Sprintf("%s = %s (%s)", arg, b.Expr, b.Class)}
	for _, e := range b.Evidence {
		line := fmt.Sprintf("Values of %s seen in %s: %d, of which %d had no other possible source", arg, e.From, e.Seen, e.Hard)
		if e.Example != "" {
			line += "; for example " + e.Example
		}
		lines = append(lines, line)
	}
	return lines
}

// sources lists the nodes, inputs and static context that an expression reads.
func sources(w *workflow.Workflow, source string) []string {
	return slices.DeleteFunc(slices.Clone(expr.Names(source)), func(name string) bool {
		return w.Node(name) == nil && !strings.HasPrefix(name, workflow.InputsVar+".") && !strings.HasPrefix(name, workflow.StaticVar+".")
	})
}
