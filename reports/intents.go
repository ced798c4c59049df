package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tracebench/tracebench/harness"
)

// mostRare bounds the names of rare clusters in a table. Records hold them all.
const mostRare = 5

func intentTables(r *harness.Result) []table {
	c := r.Compilation
	if c == nil {
		return nil
	}
	t := table{
		title: intentsTitle(r), kind: "intent", prose: true,
		columns: []column{left("intent"), left("status"), right("traces"), right("tasks"), right("tool calls"), right("model calls"), left("file or reason")},
	}
	var rare []string
	var short [][]string
	for _, in := range r.Intents {
		t.records = append(t.records, intentRecord(r, in))
		tool, model := callChanges(in.Calls)
		row := []string{
			in.Name, string(in.Status), strconv.Itoa(in.Traces), strconv.Itoa(in.Tasks), tool, model, in.File + in.Reason,
		}
		t.rows = append(t.rows, row)
		if in.Status == harness.Compiled {
			t.link(0, link{workflow: in.Name})
		}
		if in.Rare {
			rare = append(rare, fmt.Sprintf("%s (%s)", in.Name, in.Reason))
		} else {
			short = append(short, row)
		}
	}
	more := ""
	if len(rare) > mostRare {
		more = fmt.Sprintf(", and %d more that --format json lists", len(rare)-mostRare)
	}
	t.abridge(short, fmt.Sprintf("Refused as too rare: %s%s.", strings.Join(rare[:min(len(rare), mostRare)], ", "), more))
	if c.Calls != nil {
		t.note("Calls are per job: recorded → estimated for the workflow from the same recordings, with no credentials held.")
	}
	return []table{t, compilationTable(r)}
}

func intentsTitle(r *harness.Result) string { return labelled("Intents", anySynthetic(r)) }

func anySynthetic(r *harness.Result) bool {
	return slices.ContainsFunc(r.Provenance.Datasets, func(d harness.DatasetInfo) bool { return d.Synthetic })
}

func callChanges(c *harness.Calls) (tool, model string) {
	if c == nil {
		return "", ""
	}
	return fmt.Sprintf("%.1f → %.1f", c.Before.Tool, c.Cold.Tool), fmt.Sprintf("%.1f → %.1f", c.Before.Model, c.Cold.Model)
}

func compilationTable(r *harness.Result) table {
	c := r.Compilation
	t := table{title: labelled("Coverage", anySynthetic(r)), kind: "compilation", columns: []column{
		right("traces"), right("failed"), right("idle"), right("traces that write"), right("covered"), right("coverage"),
	}}
	t.rows = [][]string{{strconv.Itoa(c.Traces), strconv.Itoa(c.Failed), strconv.Itoa(c.Idle), strconv.Itoa(c.Writing), strconv.Itoa(c.Covered), rate(c.Coverage)}}
	t.note("Failed traces, and idle ones with no useful call, are left out. A trace is covered when each of its jobs supports a workflow. Brackets hold a 95% interval, clustered by task.",
		"Calls by label: "+pairs(c.Labels)+".", "Repeated calls: "+pairs(c.Repeats)+".")
	t.records = [][]field{slices.Concat([]field{
		boolField("synthetic", anySynthetic(r)), countField("traces", c.Traces), countField("failed", c.Failed), countField("idle", c.Idle),
		countField("writing", c.Writing), countField("covered", c.Covered),
	}, rateFields("coverage", c.Coverage), callFields(c.Calls))}
	return t
}

func intentRecord(r *harness.Result, in harness.Intent) []field {
	return append([]field{
		textField("name", in.Name), boolField("synthetic", anySynthetic(r)), textField("status", string(in.Status)),
		countField("traces", in.Traces), countField("tasks", in.Tasks), countField("jobs", in.Jobs), countField("supported", in.Supported),
		textField("file", in.File), textField("cause", in.Cause), textField("reason", in.Reason),
	}, callFields(in.Calls)...)
}

func callFields(c *harness.Calls) []field {
	if c == nil {
		return nil
	}
	return []field{
		numberField("tool_before", &c.Before.Tool), numberField("tool_cold", &c.Cold.Tool), numberField("tool_warm", &c.Warm.Tool),
		numberField("model_before", &c.Before.Model), numberField("model_cold", &c.Cold.Model), numberField("model_warm", &c.Warm.Model),
	}
}

// intentSuites skips a refused intent, which is a normal outcome.
func intentSuites(r *harness.Result) []testSuite {
	if r.Compilation == nil {
		return nil
	}
	s := testSuite{Name: intentsTitle(r)}
	for _, in := range r.Intents {
		tc := testCase{Name: in.Name, Out: in.File}
		if in.Status != harness.Compiled {
			tc.Skipped = because(string(in.Status) + after(": ", in.Reason))
		}
		s.Cases = append(s.Cases, tc)
	}
	return []testSuite{s}
}
