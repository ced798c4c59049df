package reports

import (
	"fmt"
	"html/template"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/verify"
	"github.com/tracebench/tracebench/internal/workflow/draw"
)

type pageWorkflows struct {
	Note     string
	Drawings []pageDrawing
}

type pageDrawing struct {
	ID, Title, Description, Status string
	Open                           bool
	// SVG is empty if there is a Problem.
	SVG     template.HTML
	Problem string
	Edges   []draw.Edge
	Run     *pageRun
}

// A pageRun is a counterexample. Its last step breaks the rule.
type pageRun struct {
	Title string
	Steps []pageStep
	Notes []string
}

type pageStep struct {
	Node, Call string
	Breaks     bool
}

func workflowsOf(r *harness.Result) *pageWorkflows {
	if len(r.Drawings) == 0 {
		if len(r.Workflows) == 0 && !slices.ContainsFunc(r.Intents, func(in harness.Intent) bool { return in.Status == harness.Compiled }) {
			return nil
		}
		return &pageWorkflows{Note: "This result holds no drawings. Run " + r.Provenance.Command + " again, or tracebench show WORKFLOW --format svg."}
	}
	w := &pageWorkflows{}
	if r.Undrawn > 0 {
		w.Note = fmt.Sprintf("Left out: %s. tracebench show WORKFLOW --format svg draws any one.", count(r.Undrawn, "more workflow"))
	}
	for i, d := range r.Drawings {
		w.Drawings = append(w.Drawings, drawingOf(d, fmt.Sprintf("workflow-%d", i+1)))
	}
	// The first that broke a rule, or else the first, shows what the rest hold.
	w.Drawings[max(0, slices.IndexFunc(w.Drawings, func(d pageDrawing) bool { return d.Run != nil }))].Open = true
	return w
}

func drawingOf(d draw.Drawing, id string) pageDrawing {
	p := pageDrawing{ID: id, Title: labelled(d.Name+after(" in ", d.Dataset), d.Synthetic), Description: d.Description, Status: "not verified"}
	if v := d.Verification; v != nil {
		if p.Status = string(v.Verdict); len(v.Additions) > 0 {
			p.Status += " after " + count(len(v.Additions), "addition")
		}
		p.Run = runOf(v)
	}
	if d.Traces > 0 {
		p.Status += ", learnt from " + count(d.Traces, "trace")
	}
	var svg string
	g, err := draw.Saved(d, id+"-")
	if err == nil {
		svg, err = g.InlineSVG()
		p.SVG, p.Edges = template.HTML(svg), g.Edges
	}
	if err != nil {
		p.Problem = err.Error()
	}
	return p
}

func runOf(v *verify.Verification) *pageRun {
	c := v.Counterexample
	if c == nil {
		return nil
	}
	run := &pageRun{Title: "A run that breaks " + c.Rule, Notes: counterexampleNotes(c)}
	if len(v.Additions) > 0 {
		run.Title = "Before the repair, a run that broke " + c.Rule
	}
	for i, s := range c.Steps {
		run.Steps = append(run.Steps, pageStep{s.Node, stepText(s), i == len(c.Steps)-1})
	}
	return run
}
