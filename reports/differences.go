package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tracebench/tracebench/harness"
)

// differenceTables lays out what compare found: one table for each data set,
// then the trends.
func differenceTables(r *harness.Result) []table {
	var tables []table
	for _, group := range byDataset(r.Comparisons) {
		tables = append(tables, differenceTable(r, group))
	}
	if slices.ContainsFunc(r.Comparisons, hasInterval) {
		tables[len(tables)-1].note(
			fmt.Sprintf("Brackets hold %.4g%% paired intervals, clustered by task.", 100*r.Comparisons[0].Level),
			"p is from a paired permutation test. Holm p is adjusted for every rate that changed.",
			"Detectable is about the least drop that this data would confirm four times in five.")
	}
	if slices.ContainsFunc(r.Comparisons, func(c harness.Comparison) bool { return len(c.Broken)+len(c.Fixed) > 0 }) {
		tables[len(tables)-1].note("The formats json and csv list what was broken and fixed.")
	}
	return append(tables, trendTables(r)...)
}

// byDataset groups comparisons in order of first appearance.
func byDataset(all []harness.Comparison) [][]harness.Comparison {
	var groups [][]harness.Comparison
	for _, c := range all {
		i := slices.IndexFunc(groups, func(g []harness.Comparison) bool {
			return g[0].Dataset == c.Dataset && g[0].Item == c.Item
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// differenceTable keeps each metric's rows together, to be read down a column.
func differenceTable(r *harness.Result, group []harness.Comparison) table {
	title, names := differenceNames(group)
	t := table{
		kind:  "change",
		title: labelled(group[0].Dataset, group[0].Synthetic) + ": " + title,
		columns: []column{
			left("metric"), left("method"), right("base"), right("new"), right("difference"),
			right("p"), right("Holm p"), right("detectable"), right("broken"), right("fixed"),
		},
	}
	for place, metric := range metricNames(group) {
		for i, c := range group {
			at := slices.IndexFunc(c.Metrics, func(m harness.Change) bool { return m.Metric == metric })
			if at < 0 {
				continue
			}
			m := c.Metrics[at]
			row := slices.Concat([]string{metric, names[i]}, t.changeCells(m), []string{t.detectable(m)})
			t.rows = append(t.rows, append(row, movedCells(place, len(c.Broken), len(c.Fixed))...))
		}
	}
	evenly := !slices.ContainsFunc(group, func(c harness.Comparison) bool {
		return c.Items != group[0].Items || c.Tasks != group[0].Tasks
	})
	for i, c := range group {
		size := fmt.Sprintf("%s in %s.", count(c.Items, c.Item), count(c.Tasks, "task"))
		if !evenly {
			size = names[i] + ": " + size
		}
		t.note(size, resolverNotes[c.Base.Resolver], resolverNotes[c.New.Resolver])
		if c.Base.Unanswered+c.New.Unanswered > 0 {
			t.note(fmt.Sprintf("%s: unanswered, %d in base and %d in new.", names[i], c.Base.Unanswered, c.New.Unanswered))
		}
		t.records = append(t.records, changeTable(r, c).records...)
	}
	for _, c := range group {
		t.addItemRecords(c, "broken", c.Broken)
		t.addItemRecords(c, "fixed", c.Fixed)
	}
	return t
}

// differenceNames says in the title what all rows share, and names each row by the rest.
func differenceNames(group []harness.Comparison) (title string, names []string) {
	first := group[0]
	oneBase := !slices.ContainsFunc(group, func(c harness.Comparison) bool { return c.Base.Method != first.Base.Method })
	oneNew := !slices.ContainsFunc(group, func(c harness.Comparison) bool { return c.New.Result != first.New.Result })
	base := first.Base.Result
	if oneBase {
		base = first.Base.Method + " in " + base
	}
	title = "against " + base
	if oneNew && first.New.Result != first.Base.Result {
		title = first.New.Result + " " + title
	}
	for _, c := range group {
		name := c.New.Method
		if !oneNew {
			name += " in " + c.New.Result
		}
		names = append(names, clip(name))
	}
	return title, names
}

func metricNames(group []harness.Comparison) []string {
	var names []string
	for _, c := range group {
		for _, m := range c.Metrics {
			if !slices.Contains(names, m.Metric) {
				names = append(names, m.Metric)
			}
		}
	}
	return names
}

// changeCells gives base, new, difference, p and Holm's p, and notes what they lack.
func (t *table) changeCells(m harness.Change) []string {
	cells := []string{orAbsent(m.Kind, m.Base), orAbsent(m.Kind, m.New)}
	switch d := m.Difference; {
	case d != nil:
		return append(cells, fmt.Sprintf("%+.4f [%+.4f, %+.4f]", d.Value, d.Low, d.High), pValue(m.P), pValue(m.PHolm))
	case m.Kind == harness.RateMeasure:
		t.note(absent + " marks a rate whose denominator is 0, which is not compared.")
		return append(cells, absent, "", "")
	}
	return append(cells, "", "", "")
}

func (t *table) detectable(m harness.Change) string {
	switch {
	case m.Difference == nil:
		return ""
	case m.Detectable == nil:
		t.note("There are too few tasks to confirm any drop.")
		return "none"
	}
	return fmt.Sprintf("%.4f", *m.Detectable)
}

// movedCells gives the counts beside the first metric only, since they belong to no one metric.
func movedCells(place, broken, fixed int) []string {
	if place > 0 {
		return []string{"", ""}
	}
	return []string{strconv.Itoa(broken), strconv.Itoa(fixed)}
}

// addItemRecords lists items for programs alone. The field record replaces the table's kind.
func (t *table) addItemRecords(c harness.Comparison, kind string, items []harness.ItemChange) {
	if len(items) == 0 {
		return
	}
	for _, record := range itemTable(c, kind, items, 0).records {
		t.records = append(t.records, append(record, textField("record", kind)))
	}
}
