package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/harness"
)

func trendTables(r *harness.Result) []table {
	var tables []table
	for _, c := range r.Comparisons {
		if len(c.Trend) > 0 {
			tables = append(tables, trendTable(c))
		}
	}
	if len(tables) > 0 {
		tables[len(tables)-1].note("Each step is from the result before. Holm p is adjusted for the steps of all trends.")
	}
	return tables
}

// trendTable has a row for each metric and result, in the order that the results were given.
func trendTable(c harness.Comparison) table {
	t := table{
		kind:  "trend",
		title: fmt.Sprintf("%s: trend of %s", labelled(c.Dataset, c.Synthetic), c.New.Method),
		columns: []column{
			left("metric"), left("result"), right("value"), right("step"), right("p"), right("Holm p"),
			right(c.Item + "s"), right("broken"), right("fixed"),
		},
	}
	first := c.Trend[0]
	for place, start := range first.Metrics {
		row := make([]string, len(t.columns))
		copy(row, []string{start.Metric, clip(first.Base.Result), orAbsent(start.Kind, start.Base)})
		t.rows = append(t.rows, row)
		t.records = append(t.records, trendRecord(c, first.Base, harness.Change{Metric: start.Metric, New: start.Base}))
		for _, step := range c.Trend {
			at := slices.IndexFunc(step.Metrics, func(m harness.Change) bool { return m.Metric == start.Metric })
			if at < 0 {
				continue
			}
			m := step.Metrics[at]
			t.rows = append(t.rows, slices.Concat(
				[]string{m.Metric, clip(step.New.Result)}, t.changeCells(m)[1:],
				[]string{strconv.Itoa(step.Items)}, movedCells(place, step.Broken, step.Fixed)))
			t.records = append(t.records, trendRecord(c, step.New, m))
		}
	}
	for _, step := range c.Trend {
		if step.Base.Method != step.New.Method {
			t.note(fmt.Sprintf("%s holds %s, where %s holds %s.",
				step.New.Result, clip(step.New.Method), step.Base.Result, clip(step.Base.Method)))
		}
		if step.Items != first.Items {
			t.note(fmt.Sprintf("Each value and step is on the %ss that a result shares with the one before.", c.Item))
		}
	}
	return t
}

func trendRecord(c harness.Comparison, side harness.Side, m harness.Change) []field {
	return slices.Concat(
		[]field{
			textField("dataset", c.Dataset), boolField("synthetic", c.Synthetic),
			textField("new_result", side.Result), textField("new_method", side.Method),
			textField("metric", m.Metric), numberField("base", m.Base), numberField("new", m.New),
		},
		rateFields("difference", m.Difference),
		[]field{numberField("p", m.P), numberField("p_holm", m.PHolm)},
	)
}

// trendSuites holds each table as output. It has no tests, since a trend decides nothing.
func trendSuites(r *harness.Result) []testSuite {
	var all []testSuite
	for _, t := range trendTables(r) {
		header, rows := t.escaped(clip)
		lines := []string{strings.Join(header, " | ")}
		for _, row := range rows {
			lines = append(lines, strings.Join(row, " | "))
		}
		all = append(all, testSuite{Name: t.title, Out: plainLines(append(lines, t.notes...))})
	}
	return all
}
