package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
)

// An opening is what a reader must know before any figure.
type opening struct {
	Headline string
	// Tone is "good", "bad", "open" or empty. The headline says the same in words.
	Tone     string
	Notes    []string
	Statuses []statusGroup
	Warnings string
}

// A statusGroup lists the experiments that have rows of one status.
type statusGroup struct {
	Status, Meaning, Tone string
	Rows                  int
	// Folded keeps a long list closed until it is asked for.
	Folded      bool
	Experiments []statusEntry
}

type statusEntry struct{ Target, Title, Detail string }

var verdictTones = map[harness.Verdict]string{harness.OK: "good", harness.Regressed: "bad", harness.Inconclusive: "open"}

// openingOf takes the place of each experiment among the page's tables.
func openingOf(r *harness.Result, places []int) opening {
	o := opening{Tone: "open"}
	switch verdicts := append(errorTables(r), decisionTables(r)...); {
	case len(verdicts) > 0:
		o.Headline, o.Notes, o.Tone = verdicts[0].title, verdicts[0].notes, verdictTones[r.Verdict]
	case len(r.Experiments) > 0:
		o.Statuses = statusGroups(r, places)
		o.Headline = fmt.Sprintf("Rows: %d reproduced, %d differ, %d not run, %d on different data",
			o.Statuses[0].Rows, o.Statuses[1].Rows, o.Statuses[2].Rows, o.Statuses[3].Rows)
	default:
		o.Headline, o.Notes, o.Tone = headline(r), caveats(r), ""
	}
	if r.Error != "" || r.Finding() {
		o.Tone = "bad"
	}
	if len(r.Warnings) > 0 {
		o.Warnings = count(len(r.Warnings), "warning")
	}
	return o
}

// caveats say what would mislead a reader of the headline alone.
func caveats(r *harness.Result) []string {
	var t table
	if anySynthetic(r) {
		t.note("Figures on synthetic data say nothing about real agents.")
	}
	for _, h := range r.Holdouts {
		t.note(resolverNotes[h.Resolver])
	}
	if s := r.SuiteRun; s != nil && len(s.Escalations) > 0 {
		t.note(fmt.Sprintf("%d of %s escalated. Such a run is graded on the calls that it made, so it can comply without doing the job.",
			len(s.Escalations), count(len(r.Traces), "run")))
	}
	return t.notes
}

func statusGroups(r *harness.Result, places []int) []statusGroup {
	groups := []statusGroup{
		{Status: string(harness.Reproduced), Tone: "good", Meaning: "Measured on the paper's own data, and agrees with the published figure."},
		{Status: string(harness.Differs), Tone: "bad", Meaning: "Measured on the paper's own data, and does not agree."},
		{Status: string(harness.NotRun), Tone: "open", Meaning: "Not measured: the data or a program is missing."},
		{Status: string(harness.DifferentData), Meaning: "Measured on other data, so it neither confirms nor refutes a published figure."},
	}
	for i := range groups {
		g := &groups[i]
		for j, e := range r.Experiments {
			var labels, remedies []string
			for _, row := range e.Rows {
				if string(row.Status) == g.Status {
					labels, remedies = append(labels, row.Label), append(remedies, row.Remedy)
				}
			}
			if len(labels) == 0 {
				continue
			}
			detail := strings.Join(labels, ", ")
			if len(labels) == len(e.Rows) {
				detail = count(len(labels), "row")
			}
			g.Rows += len(labels)
			g.Experiments = append(g.Experiments, statusEntry{
				tableID(places[j]), labelled(e.Title, e.Data == harness.SyntheticData), detail + after(". To run: ", strings.Join(slices.Compact(remedies), "; ")),
			})
		}
		g.Folded = g.Status == string(harness.DifferentData) || g.Status == string(harness.NotRun) && len(g.Experiments) > 3
	}
	return groups
}

// headline counts the outcomes of a result that has no verdict of its own.
func headline(r *harness.Result) string {
	var parts []string
	tally := func(noun string, n int, outcome func(int) string) {
		counts, order := map[string]int{}, []string{}
		for i := range n {
			if counts[outcome(i)]++; counts[outcome(i)] == 1 {
				order = append(order, outcome(i))
			}
		}
		slices.Sort(order)
		for i, name := range order {
			order[i] = fmt.Sprintf("%d %s", counts[name], name)
		}
		if n > 0 {
			parts = append(parts, count(n, noun)+": "+strings.Join(order, ", "))
		}
	}
	tally("intent", len(r.Intents), func(i int) string { return string(r.Intents[i].Status) })
	tally("workflow", len(r.Workflows), func(i int) string { return string(r.Workflows[i].Verdict) })
	tally("scenario", len(r.Scenarios), func(i int) string { return r.Scenarios[i].Status })
	tally("trace", len(r.Traces), func(i int) string { return string(r.Traces[i].Status) })
	if s := r.Summary; s != nil && s.LOOSummary != nil {
		parts = append(parts, fmt.Sprintf("%s: %d passed, %d escalated, %d wrong", count(s.Cases, "case"), s.Passed, s.Escalated, s.Wrong))
	}
	if s := r.Summary; s != nil && s.ReplaySummary != nil {
		parts = append(parts, fmt.Sprintf("%d of %s matched", s.Matched, count(s.Calls, "call")))
	}
	if len(r.Comparisons) > 0 {
		parts = append(parts, count(len(r.Comparisons), "paired comparison"))
	}
	if len(r.Scores) > 0 {
		parts = append(parts, count(len(r.Scores), "score")+" of dependency recovery on "+count(len(r.Provenance.Datasets), "data set"))
	}
	if len(parts) == 0 {
		return layOut(r)[0].title
	}
	return strings.Join(parts, ". ")
}
