package reports

import (
	"strconv"

	"github.com/tracebench/tracebench/harness"
)

func miningTables(r *harness.Result) []table {
	m := r.Mining
	if m == nil {
		return nil
	}
	t := table{title: labelled("Mined suite", anySynthetic(r)), kind: "mining", columns: []column{right("runs"), right("successful"), right("tasks"), right("scenarios"), right("checks")}}
	t.rows = [][]string{{strconv.Itoa(m.Runs), strconv.Itoa(m.Successful), strconv.Itoa(m.Tasks), strconv.Itoa(m.Scenarios), strconv.Itoa(m.Checks)}}
	t.records = [][]field{{
		countField("runs", m.Runs), countField("successful_runs", m.Successful), countField("tasks", m.Tasks),
		countField("scenarios", m.Scenarios), countField("checks", m.Checks), boolField("synthetic", anySynthetic(r)),
	}}
	t.note("The checks are what the successful traces had in common. To validate them, run tracebench suite check.")
	return []table{t}
}
