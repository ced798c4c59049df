package plots

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tracebench/tracebench/harness"
)

const awkward = `</svg><script>é & "x" 日本` + "\x00"

func rate(v float64) *harness.Rate { return &harness.Rate{Value: v, Low: v - 0.05, High: v + 0.05} }

func everyKind() *harness.Result {
	row := harness.Row{Label: awkward, Status: harness.DifferentData, Measures: []harness.Measure{
		{Name: "threshold", Value: new(2.0)}, {Name: "precision", Value: new(0.5), Published: new(0.6)}, {Name: "recall", Value: new(0.25), Published: new(0.3)},
	}}
	kind := func(label string, published *float64) harness.Row {
		return harness.Row{Label: label, Measures: []harness.Measure{{Name: "failures", Value: new(3.0)}, {Name: "share", Published: published}}}
	}
	comparison := harness.Comparison{Dataset: "../d", Synthetic: true, Level: 0.95, Metrics: []harness.Change{{Metric: "f1", Difference: rate(-0.1)}, {Metric: "wrong"}}}
	return &harness.Result{
		Comparisons: []harness.Comparison{comparison, comparison},
		Experiments: []harness.Experiment{
			{Name: "e", Title: awkward, Heading: "method", Data: harness.SyntheticData, Rows: []harness.Row{row}, Details: []harness.Row{row}},
			{Name: "absent", Heading: "method", Rows: []harness.Row{{Measures: []harness.Measure{{Name: "precision"}, {Name: "recall", Published: new(0.3)}}}}},
			{Name: "k", Heading: "kind", Data: harness.SyntheticData, Rows: []harness.Row{kind("part", nil), kind("subtotal", new(0.76))}},
		},
		Holdouts:   []harness.Holdout{{Dataset: "d", Synthetic: true, PassedRate: rate(0.5), Reasons: map[string]int{"a": 1, "b": 1}}},
		Compliance: []harness.Compliance{{Dataset: "d", Synthetic: true, Kinds: map[string]int{"wrong_order": 2, "none": 0}}},
	}
}

func TestEveryKind(t *testing.T) {
	var names []string
	again := Of(everyKind())
	for i, p := range Of(everyKind()) {
		names = append(names, p.Name)
		assert.Contains(t, p.Title, "(synthetic data)")
		assert.NotContains(t, p.Alt, "subtotal")
		for _, render := range []func(Plot) ([]byte, error){Plot.InlineSVG, Plot.SVG, Plot.PDF} {
			first, err := render(p)
			require.NoError(t, err)
			second, err := render(again[i])
			require.NoError(t, err)
			assert.True(t, string(first) == string(second), "%s gave other bytes", p.Name)
			if strings.HasPrefix(string(first), "%PDF") {
				assert.True(t, strings.Contains(string(first), "/CreationDate (D:19700101"), "%s holds the time", p.Name)
				continue
			}
			require.NoError(t, xml.Unmarshal(first, new(struct{})), p.Name)
			assert.NotContains(t, string(first), "<script")
		}
		inline, err := p.InlineSVG()
		require.NoError(t, err)
		assert.Regexp(t, `^<svg [^>]*viewBox=[^>]*fill="currentColor"`, string(inline))
		assert.NotRegexp(t, `#000000|#FFFFFF`, string(inline))
	}
	assert.Equal(t, []string{"d-differences", "d-differences-2", "e-accuracy", "e-sweep", "d-loo-outcomes", "d-loo-escalations", "d-failures", "k-failures"}, names)
	assert.Empty(t, Of(&harness.Result{}))
}

func TestPublishedFiguresSayWhoseDataTheyAre(t *testing.T) {
	r := &harness.Result{Experiments: everyKind().Experiments[:1]}
	assert.Equal(t, "published, on different data", Of(r)[0].keys[1].label)
	r.Experiments[0].Rows[0].Status = harness.Differs
	assert.Equal(t, "published", Of(r)[0].keys[1].label)
}

func TestMarksStandAtTheirValues(t *testing.T) {
	r := &harness.Result{}
	for _, v := range []float64{0.1, 0.3, 0.9} {
		r.Scores = append(r.Scores, harness.Score{Dataset: "d", Method: "m", Precision: rate(v)})
	}
	svg, err := Of(r)[0].SVG()
	require.NoError(t, err)
	var x []float64
	for _, m := range regexp.MustCompile(`d="M([\d.]+),[^"]*A`).FindAllSubmatch(svg, -1) {
		v, err := strconv.ParseFloat(string(m[1]), 64)
		require.NoError(t, err)
		x = append(x, v)
	}
	require.Len(t, x, 3, "a rate that does not exist has no mark")
	assert.Greater(t, x[2], x[0])
	assert.InDelta(t, 0.25, (x[1]-x[0])/(x[2]-x[0]), 0.001)
}

func TestLongPlotSaysWhatItLeftOut(t *testing.T) {
	r := &harness.Result{}
	for i := range 50 {
		r.Scores = append(r.Scores, harness.Score{Method: fmt.Sprint(strings.Repeat("long", 50), i)})
	}
	svg, err := Of(r)[0].SVG()
	require.NoError(t, err)
	assert.Contains(t, string(svg), ">The first 40 of 50 rows.")
	assert.Regexp(t, `…[a-z]+39</text>`, string(svg))
}
