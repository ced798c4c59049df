package plots

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
)

var accuracy = []string{"precision", "recall", "F1"}

const accuracyCaption = "Bars are 95% intervals: Wilson for precision and recall, clustered by task for F1."

// accuracyPlots has a forest for each table of methods in which one was measured.
func accuracyPlots(r *harness.Result) []Plot {
	if len(r.Experiments) == 0 {
		return scorePlots(r.Scores)
	}
	var all []Plot
	for _, e := range r.Experiments {
		f := forest{columns: accuracy}
		measured, published := false, false
		for _, row := range e.Rows {
			precision, recall := measure(row, "precision"), measure(row, "recall")
			if precision.Name == "" || recall.Name == "" {
				continue
			}
			f.add(row.Label, precision, recall, measure(row, "F1"))
			measured = measured || recall.Value != nil
			published = published || recall.Published != nil
		}
		if !measured || e.Heading != "method" {
			continue
		}
		p := Plot{Name: e.Name + "-accuracy", Title: labelled(e.Title, e.Data == harness.SyntheticData),
			Experiment: e.Name, caption: accuracyCaption}
		if len(e.Details) > 0 {
			p.caption += " A best threshold was chosen with the answer key."
		}
		if published {
			p.keys = []key{{"measured", measuredGlyph}, {"published, on different data", publishedGlyph}}
			sameData := func(row harness.Row) bool { return row.Status == harness.Reproduced || row.Status == harness.Differs }
			if slices.ContainsFunc(e.Rows, sameData) {
				p.keys[1].label = "published"
			}
		}
		all = append(all, f.into(p))
	}
	return all
}

func scorePlots(scores []harness.Score) []Plot {
	var all []Plot
	for _, group := range grouped(scores, func(s harness.Score) string { return string(s.Unit) + " " + s.Dataset }) {
		f := forest{columns: accuracy}
		first := group[0]
		for _, s := range group {
			f.add(s.Method, markOf(s.Precision), markOf(s.Recall), markOf(s.F1))
		}
		title := fmt.Sprintf("Dependencies by %s in %s", first.Unit, first.Dataset)
		all = append(all, f.into(Plot{Name: first.Dataset + "-accuracy",
			Title: labelled(title, first.Synthetic), caption: accuracyCaption}))
	}
	return all
}

// differencePlots has a forest for each pair of sides that share a rate.
func differencePlots(r *harness.Result) []Plot {
	var all []Plot
	for _, c := range r.Comparisons {
		f := forest{columns: []string{"difference"}, signed: true}
		for _, m := range c.Metrics {
			if m.Difference != nil {
				f.add(m.Metric, markOf(m.Difference))
			}
		}
		if len(f.labels) == 0 {
			continue
		}
		base, changed := c.Base.Method, c.New.Method
		if base == changed {
			base, changed = cmp.Or(c.Base.Result, "base"), cmp.Or(c.New.Result, "new")
		}
		all = append(all, f.into(Plot{
			Name:  c.Dataset + "-differences",
			Title: labelled(fmt.Sprintf("%s less %s on %s", changed, base, c.Dataset), c.Synthetic),
			caption: fmt.Sprintf("Paired differences with %.4g%% intervals, clustered by task. Right of 0 is a gain.",
				100*c.Level),
		}))
	}
	return all
}

func holdoutPlots(r *harness.Result) []Plot {
	var all []Plot
	for _, group := range grouped(r.Holdouts, func(h harness.Holdout) string { return h.Dataset }) {
		f := forest{columns: []string{"passed", "escalated", "wrong"}}
		first := group[0]
		for _, h := range group {
			label := h.Method
			if h.Control {
				label += " (control)"
			}
			f.add(label, markOf(h.PassedRate), markOf(h.EscalatedRate), markOf(h.WrongRate))
		}
		caption := fmt.Sprintf("Shares of %d cases, with Wilson 95%% intervals. Resolver: %s", first.Cases, first.Resolver)
		if first.Resolver == "recorded" {
			caption += ", so passing is an upper bound"
		}
		all = append(all, f.into(Plot{
			Name: first.Dataset + "-loo-outcomes", Title: labelled("Leave-one-out outcomes on "+first.Dataset, first.Synthetic),
			Experiment: experimentOn(r, first.Dataset, "pass rate"), caption: caption + ".",
		}))
	}
	return all
}
