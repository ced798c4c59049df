package draw

import (
	"encoding/xml"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/internal/workflow"
)

func example(t *testing.T) *workflow.Workflow {
	t.Helper()
	w, err := workflow.Load("../testdata/refund.yaml")
	require.NoError(t, err)
	return w
}

func TestEveryNeedIsAnEdge(t *testing.T) {
	w := example(t)
	drawn := map[[2]string]Edge{}
	for _, e := range New(w, "").Edges {
		drawn[[2]string{e.From, e.To}] = e
	}
	for _, n := range w.Sorted() {
		for _, id := range w.Needs(n) {
			assert.Contains(t, drawn, [2]string{id, n.ID})
		}
	}
	assert.Equal(t, []string{"id = order (llm_or_dynamic)"}, drawn[[2]string{"order", "refund"}].Evidence)
	assert.Contains(t, drawn[[2]string{"orders", "details"}].Evidence,
		"Values of id seen in list_orders $.ids[*]: 9, of which 8 had no other possible source; for example t1, call 0 to call 1")
	assert.Equal(t, "refund_limit", drawn[[2]string{"allowed", "refund"}].Rule)
	assert.False(t, drawn[[2]string{"order", "refund"}].Ordering)
	assert.True(t, drawn[[2]string{"approval", "refund"}].Ordering)
}

func TestDamagedDrawingIsRefused(t *testing.T) {
	_, err := Saved(Describe(example(t)), "")
	require.NoError(t, err)
	for name, damage := range map[string]func(*Drawing){
		"no nodes":     func(d *Drawing) { d.Nodes, d.Edges = nil, nil },
		"unknown node": func(d *Drawing) { d.Edges[0].From = "nowhere" },
		"loop":         func(d *Drawing) { d.Edges[0].From = d.Edges[0].To },
		"out of order": func(d *Drawing) { slices.Reverse(d.Edges) },
	} {
		d := Describe(example(t))
		damage(&d)
		_, err := Saved(d, "")
		assert.Error(t, err, name)
	}
}

func TestNothingOverlaps(t *testing.T) {
	l, err := New(example(t), "").layOut()
	require.NoError(t, err)
	for _, row := range l.rows {
		edge := 0.0
		for _, s := range row {
			assert.Greater(t, s.x-s.width/2, edge)
			edge = s.x + s.width/2
		}
		assert.Less(t, edge, l.width)
	}
}

func TestTextStaysText(t *testing.T) {
	w, text := example(t), `"]<b>&\`
	w.Name, w.Node("refund").After[0].Why = text, text
	g := New(w, "w1-")
	assert.Contains(t, g.Mermaid(), `-.->|"#34;#93;#60;b#62;#38;#92;"|`)
	assert.Contains(t, g.DOT(), `label="\"]<b>&amp;\\", style=dashed`)

	svg, err := g.SVG()
	require.NoError(t, err)
	type group struct {
		ID   string `xml:"id,attr"`
		Text string `xml:"text"`
	}
	var doc struct {
		Title  string  `xml:"title"`
		Groups []group `xml:"g"`
	}
	require.NoError(t, xml.Unmarshal([]byte(svg), &doc))
	assert.Equal(t, text, doc.Title)
	for _, e := range g.Edges {
		assert.Contains(t, doc.Groups, group{e.ID, e.label})
	}
}
