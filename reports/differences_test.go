package reports

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tracebench/tracebench/harness"
)

func TestCompareShowsRawAndAdjustedPApart(t *testing.T) {
	change := harness.Change{
		Metric: "f1", Kind: harness.RateMeasure, Base: new(0.5), New: new(0.75),
		Difference: &harness.Rate{Value: 0.25, Low: 0.1, High: 0.4}, P: new(0.02), PHolm: new(0.06),
	}
	undefined := harness.Change{Metric: "precision", Kind: harness.RateMeasure}
	metrics := []harness.Change{change, undefined}
	step := harness.TrendStep{New: harness.Side{Result: "<script>"}, Metrics: metrics}
	r := harness.NewResult("compare", 0)
	r.Comparisons = []harness.Comparison{{
		Item: "trace", New: harness.Side{Method: "m"}, Metrics: metrics, Trend: []harness.TrendStep{step, step},
	}}
	text := render(t, r, "text")
	assert.Regexp(t, `f1 +m +0\.500 +0\.750 +\+0\.2500 \[\+0\.1000, \+0\.4000\] +0\.020 +0\.060 `, text)
	assert.Regexp(t, `f1 +<script> +0\.750 +\+0\.2500 \S+ \S+ +0\.020 +0\.060 `, text)
	assert.Regexp(t, `precision +m +n/a +n/a +n/a\n`, text)
	page := render(t, r, "html")
	assert.Contains(t, page, "f1: 0.5 0.75 0.75. precision: n/a n/a n/a.")
	assert.NotContains(t, page, "to <script>")
}
