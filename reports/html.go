package reports

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/text/plain"
	"github.com/tracebench/tracebench/reports/plots"
)

var (
	//go:embed page/page.html
	pageSource string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// mostLines bounds the rows of a table on the page, and its notes.
const mostLines = 500

// A page is a result as the HTML template wants it.
type page struct {
	Command string
	Opening opening
	// Plots are those that belong beside no table.
	Plots []template.HTML
	// Closing holds the warnings and the provenance.
	Tables, Closing []pageTable
	Workflows       *pageWorkflows
	Traces          *pageTraces
	Style           template.CSS
	Script          template.JS
	// ScriptHash lets the browser refuse every script but ours.
	ScriptHash string
}

type pageTable struct {
	ID, Title string
	Head      []pageCell
	Rows      [][]pageCell
	Notes     []string
	Plots     []template.HTML
	// Prose is set if the rows end in sentences, which a narrow screen stacks.
	Prose bool
	// Score leads to the traces behind the table. See [pageCell].
	Score int
}

type pageCell struct {
	Text, Class string
	// Score is the place in the result, from 1, of the score that the cell names.
	Score int
}

func writeHTML(b *bytes.Buffer, r *harness.Result) error {
	// A checkout may have changed the line ends, and a browser hashes them as LF.
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	p := page{
		Command: r.Provenance.Command, Workflows: workflowsOf(r), Traces: tracesOf(r),
		Style: template.CSS(pageStyle), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	places := p.addTables(r)
	p.Opening = openingOf(r, places)
	for _, plot := range plots.Of(r) {
		svg, err := plot.InlineSVG()
		if err != nil {
			return err
		}
		list := &p.Plots
		if i := slices.IndexFunc(r.Experiments, func(e harness.Experiment) bool { return e.Name == plot.Experiment }); i >= 0 {
			list = &p.Tables[places[i]].Plots
		}
		*list = append(*list, template.HTML(svg))
	}
	t, err := template.New("page").Funcs(template.FuncMap{"line": plain.Line}).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(b, p)
}

// addTables adds all that the opening does not say, and returns where in
// p.Tables each experiment went.
func (p *page) addTables(r *harness.Result) (places []int) {
	tables := layOut(r)[len(errorTables(r))+len(verdictTables(r)):]
	closing := len(tables) - len(warningTables(r)) - len(provenanceTables(r))
	scores := 0
	for _, t := range tables[:closing] {
		if t.kind == "step" && len(r.Drawings) > 0 && r.Undrawn == 0 {
			continue // It is beside its drawing.
		}
		shown := tableOf(t, tableID(len(p.Tables)))
		switch t.kind {
		case "experiment":
			shown.linkExperiment(r, r.Experiments[len(places)])
			places = append(places, len(p.Tables))
		case "score":
			for i := range shown.Rows {
				shown.Rows[i][0].Score = scores + i + 1
			}
			scores += len(t.rows)
		}
		p.Tables = append(p.Tables, shown)
	}
	for _, t := range tables[closing:] {
		p.Closing = append(p.Closing, tableOf(t, strings.ToLower(t.title)))
	}
	return places
}

func tableID(place int) string { return fmt.Sprintf("table-%d", place+1) }

func tableOf(t table, id string) pageTable {
	shown := pageTable{ID: id, Title: t.title, Prose: t.prose, Notes: slices.Clone(t.notes[:min(len(t.notes), mostLines)])}
	for _, c := range t.columns {
		cell := pageCell{Text: c.head}
		if c.numeric {
			cell.Class = "number"
		}
		shown.Head = append(shown.Head, cell)
	}
	for _, row := range t.rows[:min(len(t.rows), mostLines)] {
		cells := slices.Clone(shown.Head[:min(len(row), len(shown.Head))])
		for i := range cells {
			cells[i].Text = row[i]
			if len(row[i]) > 60 {
				cells[i].Class = "prose"
			}
		}
		shown.Rows = append(shown.Rows, cells)
	}
	if more := len(t.rows) - len(shown.Rows) + len(t.notes) - len(shown.Notes); more > 0 {
		shown.Notes = append(shown.Notes, fmt.Sprintf("Left out here: %s. The format json holds them all.", count(more, "more line")))
	}
	return shown
}

// linkExperiment leads from a table of precisions to the scores behind it.
func (t *pageTable) linkExperiment(r *harness.Result, e harness.Experiment) {
	if !has(e, "precision", func(m harness.Measure) bool { return m.Value != nil }) {
		return
	}
	for i, row := range t.Rows {
		method, _, _ := strings.Cut(e.Rows[i].Label, " (default: ")
		row[0].Score = 1 + slices.IndexFunc(r.Scores, func(s harness.Score) bool { return s.Dataset == e.Dataset && s.Method == method })
		if t.Score == 0 {
			t.Score = row[0].Score
		}
	}
}
