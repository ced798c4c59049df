package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/policy/grade"
)

func undecidedTable(r *harness.Result, c harness.Compliance) table {
	t := reasonTable(r, c, grade.Undecided, whyUndecided)
	t.title = "Undecided in " + labelled(c.Dataset, c.Synthetic)
	t.note("These break no rule that could be checked, and do not count as compliant.")
	return t
}

func excludedTable(r *harness.Result, c harness.Compliance) table {
	t := reasonTable(r, c, grade.Excluded, func(g grade.TraceGrade) string { return g.Excluded })
	t.title = "Excluded from " + labelled(c.Dataset, c.Synthetic)
	t.note("These neither pass nor fail, and count in no rate.")
	return t
}

// reasonTable lists the traces of one status, each with why it has it.
func reasonTable(r *harness.Result, c harness.Compliance, status grade.Status, why func(grade.TraceGrade) string) table {
	t := table{kind: string(status), prose: true, columns: []column{left("trace"), left("reason")}}
	for _, g := range r.Traces {
		if g.Dataset != c.Dataset || g.Status != status {
			continue
		}
		t.rows = append(t.rows, []string{clip(g.ID), why(g)})
		t.records = append(t.records, []field{
			textField("dataset", c.Dataset), textField("trace", g.ID), textField("detail", why(g)),
		})
	}
	t.keepFirst()
	return t
}

func whyUndecided(g grade.TraceGrade) string {
	var guessed []string
	for _, f := range g.Guesses {
		if call := fmt.Sprintf("%s (call %d)", cmp.Or(f.Tool, f.Rule), f.Call); !slices.Contains(guessed, call) {
			guessed = append(guessed, call)
		}
	}
	reasons := []string{
		after("not finished: ", g.Error),
		after("could not check ", strings.Join(g.Undecided, ", ")),
		after("found no confirmation for ", strings.Join(guessed, ", ")),
		after("the policy lacks ", strings.Join(g.UnknownTools, ", ")),
	}
	if g.Unmatched {
		reasons = append(reasons, "the suite has no scenario for this task")
	}
	reasons = append(reasons, g.Gaps...)
	return strings.Join(slices.DeleteFunc(reasons, func(reason string) bool { return reason == "" }), "; ")
}
