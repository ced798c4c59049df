package reports

import (
	"strconv"

	"github.com/tracebench/tracebench/harness"
)

func agentTables(r *harness.Result) []table {
	if len(r.Agents) == 0 || len(r.Experiments) > 0 {
		return nil
	}
	t := table{title: labelled("Recorded agents, alone and behind the workflows", anySynthetic(r)), kind: "agent"}
	t.columns = []column{
		left("agent"), right("tasks"), right("right alone"), right("with workflows"), right("harmful alone"), right("with workflows"),
	}
	for _, a := range r.Agents {
		row := []string{a.Agent}
		for _, n := range []int{a.Tasks, a.Alone, a.WithWorkflows, a.HarmfulAlone, a.HarmfulWithWorkflows} {
			row = append(row, strconv.Itoa(n))
		}
		t.rows = append(t.rows, row)
		t.records = append(t.records, []field{
			textField("agent", a.Agent), countField("tasks", a.Tasks),
			countField("alone", a.Alone), countField("with_workflows", a.WithWorkflows),
			countField("harmful_alone", a.HarmfulAlone), countField("harmful_with_workflows", a.HarmfulWithWorkflows),
		})
	}
	t.note("Where the workflows stop, the agent's trace counts. A harmful one changed the state to a wrong one.")
	return []table{t}
}
