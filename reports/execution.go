package reports

import (
	"fmt"
	"slices"

	"github.com/tracebench/tracebench/harness"
	"github.com/tracebench/tracebench/internal/jsonval"
	"github.com/tracebench/tracebench/internal/runtime/running"
)

func executionTables(r *harness.Result) []table {
	e := r.Execution
	if e == nil {
		return nil
	}
	head := table{title: executionTitle(e), kind: "run"}
	head.note(executionNotes(e)...)
	var stop running.Escalation
	if e.Escalation != nil {
		stop = *e.Escalation
	}
	head.records = [][]field{{
		textField("workflow", e.Workflow), textField("status", string(e.Status)), countField("calls", e.Calls),
		textField("node", stop.Node), textField("escalation", stop.Kind), textField("reason", stop.Reason),
	}}
	writes := table{title: "Writes", kind: "write", prose: true, columns: []column{left("node"), left("tool"), left("status"), left("arguments")}}
	for _, w := range slices.Concat(e.Done, e.NotDone) {
		args := "not known yet"
		if w.Args != nil {
			args = jsonval.Text(w.Args)
		}
		writes.rows = append(writes.rows, []string{w.Node, w.Tool, w.Status, args})
		writes.records = append(writes.records, []field{textField("node", w.Node), textField("tool", w.Tool), textField("status", w.Status), textField("args", args)})
	}
	outputs := table{title: "Outputs", kind: "output", prose: true, columns: []column{left("output"), left("value")}}
	for _, name := range jsonval.Keys(e.Outputs) {
		value := jsonval.Text(e.Outputs[name])
		outputs.rows = append(outputs.rows, []string{name, value})
		outputs.records = append(outputs.records, []field{textField("name", name), textField("value", value)})
	}
	return slices.DeleteFunc([]table{head, writes, outputs}, func(t table) bool { return t.records == nil })
}

func executionTitle(e *running.Report) string {
	if e.Status == running.RunUnrouted {
		return "The general agent is needed"
	}
	return fmt.Sprintf("%s: %s", e.Workflow, e.Status)
}

func executionNotes(e *running.Report) (notes []string) {
	if d := e.Routing; d != nil && e.Status == running.RunUnrouted {
		notes = append(notes, "No workflow was chosen: "+d.Reason+".")
	} else if d != nil && d.Pattern != "" {
		notes = append(notes, "Chosen by the pattern: "+d.Pattern)
	} else if d != nil {
		notes = append(notes, fmt.Sprintf("Chosen with a similarity of %s and a margin of %s.", decimal(d.Similarity), decimal(d.Margin)))
	}
	if stop := e.Escalation; stop != nil {
		notes = append(notes, fmt.Sprintf("Stopped%s (%s%s): %s", after(" at ", stop.Node), stop.Kind, after(", rule ", stop.Rule), stop.Reason), stop.Cure)
	}
	if e.Status != running.RunUnrouted {
		notes = append(notes, fmt.Sprintf("Tool calls: %d.", e.Calls))
	}
	switch {
	case e.DryRun:
		notes = append(notes, "Dry run: nothing was changed.")
	case len(e.Done) == 0:
		notes = append(notes, "Nothing was changed.")
	case e.Escalation != nil:
		notes = append(notes, "Writes were sent before the stop, and are not undone.")
	}
	if e.Fallback {
		notes = append(notes, "The request goes to the fallback command.")
	}
	return slices.DeleteFunc(notes, func(n string) bool { return n == "" })
}

// executionSuites skips a request that was handed back, which is a normal outcome.
func executionSuites(r *harness.Result) []testSuite {
	e := r.Execution
	if e == nil {
		return nil
	}
	c := testCase{Name: executionTitle(e)}
	if e.Status != running.RunCompleted {
		c.Skipped = because(string(e.Status), executionNotes(e)...)
	}
	return []testSuite{{Name: "Run", Cases: []testCase{c}}}
}
